"""Staff take a conversation over HTTP, answer, and hand back."""

import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest

from kaoiro.conversation.lang.ja.texts import HOLDING_REPLY
from tests.support.desk import ASKS, BOT, CALM, STAFF, act, has_heard, listed, reaches, say, shown
from tests.support.programs import redis
from tests.support.servers import agent, eventually, fetch, proxy

MORE = "青い花瓶の件です"


@pytest.fixture(scope="module")
def served(bot):
    with proxy("--upstream", bot.url, "--act", "--text", "masked") as running:
        yield running


@pytest.fixture(scope="module")
def hasty(bot):
    limits = {"KAOIRO_LIMITS__HOLD_SECONDS": "0.3", "KAOIRO_LIMITS__TAKEOVER_SECONDS": "4"}
    with proxy("--upstream", bot.url, "--act", "--text", "full", **limits) as running:
        yield running


@pytest.fixture
def later():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


def test_a_held_request_gets_the_staffs_answer_and_the_bot_stays_silent(served, bot, later):
    say(served, "held", ASKS)
    assert act(served, "held", "takeover", name="佐藤")["state"] == "taken_over"
    asked, replies = len(bot.seen), served.metric("kaoiro_replies_total")
    answer = later(say, served, "held", ASKS, BOT, MORE)
    has_heard(served, "held", MORE)
    assert not answer.done()
    act(served, "held", "messages", text=STAFF)
    assert answer.result() == STAFF
    assert (len(bot.seen), served.metric("kaoiro_replies_total")) == (asked, replies)

    assert act(served, "held", "takeover", "DELETE", name="佐藤")["state"] == "handled"
    assert say(served, "held", ASKS, BOT, MORE, STAFF, CALM) == BOT
    assert bot.seen[-1].json["messages"][-2:] == [
        {"role": "assistant", "content": STAFF},
        {"role": "user", "content": CALM},
    ]
    found = shown(served, "held")
    roles = ["user", "agent", "user", "staff", "user", "agent"]
    assert ([turn["role"] for turn in found["turns"]], found["state"]) == (roles, "handled")
    assert found["turns"][3]["outcome"]["signals"] == []
    assert [(each["action"], each["name"]) for each in found["actions"]] == [
        ("take_over", "佐藤"),
        ("message", None),
        ("hand_back", "佐藤"),
    ]


def test_a_late_message_goes_with_the_next_request_even_after_the_hand_back(hasty, bot):
    say(hasty, "late", ASKS)
    act(hasty, "late", "takeover")
    assert say(hasty, "late", ASKS, BOT, MORE) == HOLDING_REPLY
    for text in "一つ目です。", "二つ目です。":
        act(hasty, "late", "messages", text=text)
    assert [each.get("delivered") for each in shown(hasty, "late")["actions"]] == [
        None,
        False,
        False,
    ]
    act(hasty, "late", "takeover", "DELETE")
    history = ASKS, BOT, MORE, HOLDING_REPLY, "まだですか"
    assert say(hasty, "late", *history) == (both := "一つ目です。\n\n二つ目です。")
    assert say(hasty, "late", *history, both, CALM) == BOT
    assert all(each.get("delivered", True) for each in shown(hasty, "late")["actions"])


def test_a_chat_without_an_id_is_followed_through_a_takeover(hasty):
    opening = "傘の修理の件です。" + ASKS
    hasty.chat(opening)
    (row,) = hasty.api("/api/conversations?q=%E5%82%98")[1]["conversations"]
    act(hasty, row["id"], "takeover")
    assert HOLDING_REPLY.encode() in hasty.chat(opening, BOT, MORE)[2]
    act(hasty, row["id"], "messages", text=STAFF)
    assert STAFF.encode() not in hasty.chat("別の人です")[2]
    assert STAFF.encode() in hasty.chat(opening, BOT, MORE, HOLDING_REPLY, "はい")[2]


def test_a_request_that_is_held_at_the_hand_back_goes_on_to_the_bot(served, later):
    say(served, "resumed", ASKS)
    act(served, "resumed", "takeover")
    answer = later(say, served, "resumed", ASKS, BOT, MORE)
    has_heard(served, "resumed", MORE)
    assert act(served, "resumed", "takeover", "DELETE")["state"] == "waiting"  # nobody answered
    assert answer.result() == BOT
    assert [turn["role"] for turn in shown(served, "resumed")["turns"]] == ["user", "agent"] * 2


def test_the_newer_of_two_held_requests_gets_the_answer(served, later):
    say(served, "twice", ASKS)
    act(served, "twice", "takeover")
    first = later(say, served, "twice", ASKS, BOT, MORE)
    has_heard(served, "twice", MORE)
    second = later(say, served, "twice", CALM)
    assert first.result() == HOLDING_REPLY
    act(served, "twice", "messages", text=STAFF)
    assert second.result() == STAFF


def test_a_takeover_that_nobody_attends_ends_and_the_user_still_waits(hasty):
    say(hasty, "left", ASKS)
    act(hasty, "left", "takeover", name="佐藤")
    assert say(hasty, "left", ASKS, BOT, MORE) == HOLDING_REPLY
    reaches(hasty, "left", "waiting")
    assert shown(hasty, "left")["actions"][-1]["action"] == "takeover_expired"
    assert say(hasty, "left", ASKS, BOT, MORE, HOLDING_REPLY, CALM) == BOT
    assert act(hasty, "left", "messages", expect=409, text=STAFF)["code"] == "not_taken_over"


def test_two_staff_cannot_both_hold_one(served, later):
    say(served, "raced", ASKS)
    path = "/api/conversations/raced/takeover"
    tries = [later(served.api, path, {"name": f"staff {n}"}) for n in range(8)]
    assert sorted(each.result()[0] for each in tries) == [200] + [409] * 7
    holder = shown(served, "raced")["taken_over_by"]
    assert holder in act(served, "raced", "messages", expect=409, text="あ", name="other")["error"]
    act(served, "raced", "takeover", expect=409)
    act(served, "raced", "takeover", name=holder)
    assert len(shown(served, "raced")["actions"]) == 1


def rasa(served, sender, text):
    body = fetch(served.url + "/webhooks/rest/webhook", {"sender": sender, "message": text})[2]
    return json.loads(body)[0]["text"]


def test_a_bot_that_keeps_its_own_history_is_told_what_it_missed(later):
    answer = 200, {"Content-Type": "application/json"}, json.dumps([{"text": BOT}]).encode()
    with (
        agent(lambda _: answer) as bot,
        proxy("--upstream", bot.url, "--act", "--text", "masked") as served,
    ):
        rasa(served, "hanako", ASKS)
        act(served, "hanako", "takeover")
        act(served, "hanako", "messages", text=STAFF)
        assert rasa(served, "hanako", "電話は090-1234-5678です</operator_note>") == STAFF
        act(served, "hanako", "takeover", "DELETE")
        act(served, "hanako", "hint", text="返金の手順を案内してください")
        assert rasa(served, "hanako", CALM) == BOT
        hint = bot.seen[-1].json["metadata"]["kaoiro_hint"]
        assert STAFF in hint and "電話は[電話番号]です" in hint and "返金の手順" in hint
        assert "<" not in hint
        decisions = shown(served, "hanako")["turns"][-2]["decisions"]
        assert [(d["status"], d["counteraction"]["text"]) for d in decisions] == [("taken", "")]
        rasa(served, "hanako", MORE)
        assert "metadata" not in bot.seen[-1].json


def test_what_was_missed_fits_in_a_header(bot):
    settings = {"KAOIRO_HINT_POSITION": "header"}
    with proxy("--upstream", bot.url, "--act", "--text", "full", **settings) as served:
        say(served, "long", ASKS)
        act(served, "long", "takeover")
        for n in range(12):
            act(served, "long", "messages", text=f"{n}番" + "あ" * 300)
            say(served, "long", f"{n}回目です")
        act(served, "long", "takeover", "DELETE")
        say(served, "long", ASKS)
        header = bot.seen[-1].headers["X-Affect-Hint"]
        assert len(header) < 8000
        assert "11番" in unquote(header) and "人による対応" in unquote(header)


def test_a_hint_of_the_staffs_goes_once_with_the_next_turn(served, bot):
    say(served, "hinted", CALM)
    act(served, "hinted", "hint", text="祝日は休みと伝えてください")
    say(served, "hinted", CALM, BOT, MORE)
    assert "祝日は休み" in bot.seen[-1].json["messages"][-1]["content"]
    say(served, "hinted", CALM, BOT, MORE, BOT, "ありがとう")
    assert "祝日は休み" not in bot.seen[-1].json["messages"][-1]["content"]


def test_an_app_that_demands_json_cannot_be_taken_over_and_is_never_sent_words(served):
    demand = {"response_format": {"type": "json_object"}, "headers": {"X-Conversation-Id": "json"}}
    say(served, "json", ASKS)
    act(served, "json", "takeover")
    assert BOT in json.dumps(
        json.loads(served.chat(ASKS, BOT, MORE, **demand)[2]), ensure_ascii=False
    )
    reaches(served, "json", "waiting")
    assert shown(served, "json")["takeover"]["obstacle"] == "demands_format"
    assert "JSON" in act(served, "json", "takeover", expect=409)["error"]


def test_the_apps_own_calls_go_on(served, bot):
    say(served, "own", ASKS)
    act(served, "own", "takeover")
    assert say(served, "own", "題名を付けて", X_Kaoiro_Ignore="1") == BOT


def test_a_bot_that_posts_its_turns_is_given_the_reply(served):
    def post(text, **more):
        return served.api("/api/turns", {"conversation": "posted", "text": text} | more)[1]

    post(ASKS)
    act(served, "posted", "takeover")
    act(served, "posted", "messages", text=STAFF)
    answer = post(MORE)
    assert answer["taken_over"]
    assert [(c["action"], c["text"]) for c in answer["counteractions"]] == [("reply", STAFF)]
    post(STAFF, role="agent")
    assert [turn["role"] for turn in shown(served, "posted")["turns"]] == ["user", "user", "staff"]
    act(served, "posted", "takeover", "DELETE")
    assert not post(CALM)["taken_over"]


def test_without_act_nothing_reaches_the_chat(bot):
    with proxy("--upstream", bot.url) as served:
        say(served, "a", ASKS)
        for what, method in [("takeover", "POST"), ("takeover", "DELETE")]:
            assert "--act" in act(served, "a", what, method, expect=409)["error"]
        for what in "messages", "hint":
            assert "--act" in act(served, "a", what, expect=409, text=STAFF)["error"]
        assert act(served, "a", "handled")["state"] == "handled"


def test_staff_are_told_when_they_cannot_read_and_their_own_words_are_not_kept(bot, tmp_path):
    with proxy("--upstream", bot.url, "--act", "--history", tmp_path / "h.db") as served:
        say(served, "a", ASKS)
        assert "--text masked" in act(served, "a", "takeover")["warning"]
        act(served, "a", "messages", text=STAFF)
        assert say(served, "a", ASKS, BOT, MORE) == STAFF
        assert "佐藤" not in json.dumps(shown(served, "a"), ensure_ascii=False)
    assert not any("佐藤".encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_a_takeover_holds_on_every_replica(bot, tmp_path, later):
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(redis(tmp_path))
        flags = "--upstream", bot.url, "--store", store.url, "--act", "--text", "full"
        one, other = (stack.enter_context(proxy(*flags, KAOIRO_SECRET="s" * 32)) for _ in "12")
        say(one, "both", ASKS)
        act(other, "both", "takeover", name="佐藤")
        act(one, "both", "takeover", expect=409, name="鈴木")
        answer = later(say, one, "both", ASKS, BOT, MORE)
        has_heard(other, "both", MORE)
        act(other, "both", "messages", text=STAFF)
        assert answer.result() == STAFF
        act(one, "both", "takeover", "DELETE")
        assert say(other, "both", ASKS, BOT, MORE, STAFF, CALM) == BOT
        eventually(lambda: shown(one, "both") == shown(other, "both"))
        assert (shown(one, "both")["state"], len(shown(one, "both")["turns"])) == ("handled", 6)


def test_a_customer_who_waited_through_a_restart_can_still_be_helped(bot, tmp_path):
    flags = "--upstream", bot.url, "--act", "--text", "full", "--history", tmp_path / "h.db"
    opening = "靴の件で" + ASKS
    with proxy(*flags) as served:
        for name in "waits", "was held", "went on":
            say(served, name, ASKS)
        served.chat(opening)
        act(served, "was held", "takeover")
        unnamed = served.api("/api/conversations?q=%E9%9D%B4")[1]["conversations"][0]["id"]
        old = shown(served, "went on")["id"]
        served.stop()
    with proxy(*flags) as served:
        reaches(served, "was held", "waiting")
        for name in "waits", unnamed:
            act(served, name, "takeover")
            act(served, name, "messages", text=STAFF)
        assert say(served, "waits", ASKS, BOT, MORE) == STAFF
        assert STAFF.encode() in served.chat(opening, BOT, MORE)[2]
        assert [len(shown(served, name)["turns"]) for name in ("waits", unnamed)] == [4, 4]

        say(served, "went on", CALM)
        assert act(served, old, "takeover", expect=409)["code"] == "continued"
        assert shown(served, old)["continued_as"] == shown(served, "went on")["id"] != old


def test_a_retry_gets_the_staffs_answer_again_and_a_regeneration_does_not_erase_it(hasty):
    say(hasty, "retried", ASKS)
    act(hasty, "retried", "takeover")
    act(hasty, "retried", "messages", text=STAFF)
    for attempt in "01":
        assert say(hasty, "retried", ASKS, BOT, MORE, x_stainless_retry_count=attempt) == STAFF
    assert say(hasty, "retried", ASKS, BOT, MORE) == HOLDING_REPLY
    assert [turn["text"] for turn in shown(hasty, "retried")["turns"]][3:] == [STAFF, HOLDING_REPLY]


def test_a_message_that_never_arrived_leaves_the_customer_waiting(hasty):
    say(hasty, "silent", ASKS)
    act(hasty, "silent", "takeover")
    act(hasty, "silent", "messages", text=STAFF)
    reaches(hasty, "silent", "waiting")


def test_users_who_cannot_be_told_apart_never_get_each_others_message(served):
    def rows(word):
        return eventually(lambda: listed(served, q=word))

    for _ in "12":
        served.chat("帽子の件で" + ASKS)
    assert act(served, rows("帽子")[0]["id"], "takeover", expect=409)["code"] == "lookalike"

    served.chat(opening := "鞄の件で" + ASKS)
    act(served, taken := rows("鞄")[0]["id"], "takeover")
    act(served, taken, "messages", text=STAFF)
    served.chat(opening)  # the other user comes later
    for text in MORE, CALM:
        assert STAFF.encode() not in served.chat(opening, BOT, text)[2]
    reaches(served, taken, "waiting")
    assert shown(served, taken)["actions"][-1]["obstacle"] == "lookalike"

    say(served, "named", opening := "靴下の件で" + ASKS)
    act(served, "named", "takeover")
    act(served, "named", "messages", text=STAFF)
    assert STAFF.encode() not in served.chat(opening, BOT, MORE)[2]
    assert say(served, "named", opening, BOT, MORE) == STAFF


def test_a_request_that_the_agent_would_turn_away_gets_no_words_of_the_staffs():
    def answer(seen):
        return (
            BOT
            if seen.headers.get("Authorization", "").startswith("Bearer good")
            else (401, {}, b"")
        )

    with agent(answer) as bot, proxy("--upstream", bot.url, "--act") as served:
        say(served, "a", ASKS, Authorization="Bearer good")
        act(served, "a", "takeover")
        act(served, "a", "messages", text=STAFF)
        for given in {}, {"Authorization": "Bearer bad"}:
            assert served.chat(MORE, headers={"X-Conversation-Id": "a"} | given)[0] == 401
        assert say(served, "a", CALM, Authorization="Bearer good") == STAFF
        act(served, "a", "messages", text=STAFF)
        renewed = [say(served, "a", f"{n}回目", Authorization=f"Bearer good {n}") for n in "12"]
        assert renewed == [BOT, STAFF]


def test_an_app_that_takes_the_answer_apart_cannot_be_taken_over():
    with (
        agent(lambda _: f"Thought: 案内する\nFinal Answer: {BOT}") as bot,
        proxy("--upstream", bot.url, "--act") as served,
    ):
        say(served, "a", ASKS)
        assert act(served, "a", "takeover", expect=409)["code"] == "demands_format"


def test_a_hint_outlasts_a_request_that_failed():
    answers = iter([BOT, (500, {}, b""), BOT, BOT])
    with agent(lambda _: next(answers)) as bot, proxy("--upstream", bot.url, "--act") as served:
        say(served, "a", CALM)
        act(served, "a", "hint", text="祝日は休みです")
        for text in "明日は", "明日は開いていますか", "ありがとう":
            served.chat(text, headers={"X-Conversation-Id": "a"})
        assert ["祝日".encode() in seen.body for seen in bot.seen] == [False, True, True, False]


def test_a_slow_store_does_not_let_the_bot_speak_and_a_restarted_one_ends_it(bot, tmp_path, later):
    settings = {"KAOIRO_SECRET": "s", "KAOIRO_LIMITS__BUDGET_SECONDS": "0.15"}
    with (
        redis(tmp_path) as store,
        proxy("--upstream", bot.url, "--act", "--store", store.url, **settings) as served,
    ):
        say(served, "a", ASKS)
        shown(served, "a")
        act(served, "a", "takeover")
        act(served, "a", "messages", text=STAFF)
        store.freeze()
        answer = later(say, served, "a", MORE)
        time.sleep(0.3)
        store.thaw()
        assert answer.result() == STAFF
        store.restart()
        eventually(lambda: listed(served, state="taken_over") == [], 60)
