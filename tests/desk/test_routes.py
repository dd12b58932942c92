"""Finding a customer, states, feedback and roles, through the public routes."""

import json
import subprocess
import time
from datetime import datetime, timedelta, timezone

import pytest

from tests.support.desk import ABUSE, ASKS, BOT, CALM, STAFF, act, listed, say, shown
from tests.support.programs import mosquitto
from tests.support.servers import KAOIRO, agent, environment, eventually, fetch, proxy
from tests.support.subscriber import subscriber


@pytest.fixture(scope="module")
def served(bot):
    with proxy("--upstream", bot.url, "--act", "--text", "full") as running:
        yield running


def ids(served, **query):
    return [row["id"] for row in listed(served, **query)]


def test_a_customer_is_found_by_any_id_though_none_is_stored(bot, tmp_path):
    flags = "--upstream", bot.url, "--history", tmp_path / "desk" / "h.db"
    with proxy(*flags) as served:
        say(served, "order/77 ü", ASKS, X_User_Id="hanako@example.com")
        say(served, "order-78", CALM, X_User_Id="taro")
        served.chat(CALM, user="hanako@example.com")
        served.stop()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "desk").iterdir())
    assert b"hanako" not in stored and b"order" not in stored
    assert {path.stat().st_mode & 0o77 for path in (tmp_path / "desk").iterdir()} == {0}
    with proxy(*flags) as served:
        found = shown(served, "order-78")
        assert (found["state"], found["reference"], found["link"]) == ("calm", None, None)
        for q in "order-78", "taro", found["id"], found["id"][:8], found["user"]:
            assert ids(served, q=q) == [found["id"]]
        assert [row["state"] for row in listed(served, q="hanako@example.com")] == [
            "waiting",
            "calm",
        ]
        assert ids(served, q="order") == ids(served, q="営業") == []
        assert served.api("/api/conversations/order-78", method="DELETE")[0] == 200
        assert served.api(f"/api/conversations/{found['id']}")[0] == 404


def test_an_id_that_the_bot_gave_finds_and_deletes_after_the_store_has_forgotten(tmp_path):
    answer = json.dumps({"event": "message", "answer": BOT, "conversation_id": "dify-1"}).encode()
    with agent(lambda _: (200, {"Content-Type": "application/json"}, answer)) as bot:
        flags = "--upstream", bot.url, "--history", tmp_path / "h.db"
        with proxy(*flags) as served:
            fetch(served.url + "/v1/chat-messages", {"query": CALM, "user": "u"})
            served.stop()
        with proxy(*flags) as served:
            assert ids(served, q="dify-1") == [shown(served, "dify-1")["id"]]
            served.api("/api/conversations/dify-1", method="DELETE")
            assert ids(served) == []


def test_ids_and_a_link_are_shown_where_the_operator_opts_in(bot):
    settings = {
        "KAOIRO_HISTORY__REFERENCE": "true",
        "KAOIRO_HISTORY__LINK": "https://crm.example/{user}?chat={reference}",
    }
    with proxy("--upstream", bot.url, **settings) as served:
        say(served, "a/b&c", CALM, X_User_Id="../u")
        say(served, "nobody", CALM)
        found = shown(served, "a/b&c")
        assert (found["reference"], found["user_reference"]) == ("a/b&c", "../u")
        assert found["link"] == "https://crm.example/..%2Fu?chat=a%2Fb%26c"
        assert shown(served, "nobody")["link"] is None


def test_an_id_that_two_people_share_is_not_guessed(served):
    for user in "hanako", "taro":
        say(served, "room", ASKS, X_User_Id=user)
    refused = act(served, "room", "takeover", expect=409)
    assert all(each in refused["error"] for each in ids(served, q="room"))


def test_filters_by_version_and_time(served):
    say(served, "old", CALM, X_Agent_Version="prompt 1")
    between = time.time()
    say(served, "new", CALM, X_Agent_Version="prompt 2")
    old, new = (shown(served, name)["id"] for name in ("old", "new"))
    assert (ids(served, version="prompt 1"), ids(served, since=between)) == ([old], [new])
    moment = datetime.fromtimestamp(between, timezone(timedelta(hours=9)))
    assert ids(served, until=moment.isoformat(), state="calm")[0] == old
    assert (
        served.api(f"/api/conversations?since={moment.isoformat()}")[1]["conversations"][0]["id"]
        == new
    )
    assert {old, new} <= {*ids(served, since=moment.date(), until=moment.date() + timedelta(1))}
    assert (
        ids(served, until=moment.date() - timedelta(1), q="new") == ids(served, agent="other") == []
    )
    assert "prompt" not in served.metrics()
    say(served, "unversioned", CALM)
    assert shown(served, "unversioned")["version"] == "m"


@pytest.mark.parametrize("again", [ASKS, ABUSE])
def test_handled_can_be_undone_and_a_new_request_or_abuse_raises_it_at_once(served, again):
    say(served, again_id := f"again-{len(again)}", again)
    assert act(served, again_id, "handled")["state"] == "handled"
    assert act(served, again_id, "handled", "DELETE")["state"] == "waiting"
    act(served, again_id, "handled")
    say(served, again_id, again, BOT, CALM)
    assert shown(served, again_id)["state"] == "handled"
    say(served, again_id, again, BOT, CALM, BOT, again)
    found = shown(served, again_id)
    assert found["state"] == "waiting"
    first, _, last = (turn for turn in found["turns"] if turn["role"] == "user")
    for turn in first, last:  # staff are notified again too, but nothing is set up to carry it
        assert "no_destination" in [decision["status"] for decision in turn["decisions"]]


def test_ratings_and_reviews_are_kept_and_summed(bot):
    with proxy("--upstream", bot.url) as served:
        say(served, "a", ASKS)
        (alarm,) = shown(served, "a")["alarms"]
        assert (alarm["kind"], alarm["correct"], shown(served, "a")["rating"]) == (
            "handoff_request",
            None,
            None,
        )
        for correct, rating in (True, 1), (False, 2):
            assert served.api(f"/api/alarms/{alarm['id']}/review", {"correct": correct})[0] == 200
            act(served, "a", "rating", rating=rating)
            found = shown(served, "a")
            assert (found["alarms"][0]["correct"], found["rating"]) == (correct, rating)
        figures = served.api("/api/overview")[1]
        assert (figures["reviews"]["wrong"], figures["reviews"]["share_right"]) == (1, 0)
        assert figures["ratings"]["by_rating"][1]["conversations"] == 1


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("conversations?limit=0", None, 400, "limit"),
        ("conversations?state=angry", None, 400, "state"),
        ("conversations?since=soon", None, 400, "since"),
        ("conversations?since=2026-02-02&until=2026-01-01", None, 400, "later"),
        ("conversations?cursor=abc", None, 400, "cursor"),
        ("conversations?q=" + "a" * 600, None, 400, "512"),
        ("conversations?q=a+b+c+d+e+f+g+h+i", None, 400, "8 words"),
        ("overview?until=99999999999999999999", None, 400, "until"),
        ("conversations/nobody", None, 404, "no such"),
        ("conversations/nobody/takeover", {}, 404, "no such"),
        ("conversations/bad/takeover", [], 400, "body"),
        ("conversations/bad/takeover", {"name": "a" * 65}, 400, "64"),
        ("conversations/bad/messages", {"text": " "}, 400, "no words"),
        ("conversations/bad/messages", {"text": "あ" * 2001}, 400, "2000"),
        ("conversations/bad/messages", {"text": "あ"}, 409, "take the conversation over"),
        ("conversations/bad/hint", {}, 400, "text"),
        *(
            ("conversations/bad/rating", {"rating": r}, 400, "rating")
            for r in (0, 6, "5", True, None)
        ),
        ("alarms/abc/review", {"correct": True}, 404, "no such alarm"),
        ("alarms/abc/review", {"correct": "yes"}, 400, "correct"),
    ],
)
def test_bad_input_is_refused_with_its_cause(served, path, body, status, cause):
    say(served, "bad", CALM)
    got, answer = served.api(f"/api/{path}", body)
    assert (got, cause in answer["error"]) == (status, True), answer


def test_the_desk_token_works_conversations_and_nothing_else(bot):
    tokens = {"KAOIRO_ADMIN_TOKEN": "admin", "KAOIRO_DESK_TOKEN": "desk"}
    with proxy("--upstream", bot.url, "--act", **tokens) as served:
        say(served, "a", ASKS)

        def status(method, path, body=None, token="desk"):
            headers = {"Authorization": f"Bearer {token}"}
            return fetch(served.admin + path, body, method=method, headers=headers)[0]

        one = "/api/conversations/a"
        for path in "/api/conversations", one, "/api/overview", "/api/counteractions":
            assert (status("GET", path), status("GET", path, token="x")) == (200, 401)
        for method in "POST", "DELETE":
            assert status(method, f"{one}/takeover", {"name": "佐藤"}) == 200
        assert status("DELETE", f"{one}/handled") == 200
        refused = [
            status("DELETE", one),
            status("DELETE", f"{one}/messages"),
            status("DELETE", f"{one}%2Ftakeover"),
            status("POST", "/api/reload", {}),
            status("PUT", "/api/counteractions", {"paused": True}),
            status("POST", "/api/turns", {"conversation": "a", "text": CALM}),
            status("GET", "/metrics"),
        ]
        assert refused == [403] * 7
        assert shown(served, "a")["actions"][0]["name"] == "佐藤"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"KAOIRO_DESK_TOKEN": "d"}, "needs KAOIRO_ADMIN_TOKEN"),
        ({"KAOIRO_DESK_TOKEN": "d", "KAOIRO_ADMIN_TOKEN": "d"}, "must differ"),
        ({"KAOIRO_HISTORY": "mysql://root:hunter2@db/x"}, "postgresql://"),
        ({"KAOIRO_HISTORY": "notes.txt"}, "not a database"),
        ({"KAOIRO_HISTORY": "notes.txt/h.db"}, "cannot open the history"),
        ({"KAOIRO_LINE_CHANNEL_TOKEN": "t"}, "line_channel_secret"),
    ],
)
def test_a_bad_setting_stops_the_start(settings, cause, tmp_path):
    (tmp_path / "notes.txt").write_text("These are my own notes. " * 20)
    command = [*KAOIRO, "serve", "--no-proxy", "--admin-port", "0"]
    ran = subprocess.run(
        command,
        env=environment(**settings),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (ran.returncode, cause in ran.stderr, "hunter2" in ran.stderr) == (2, True, False), (
        ran.stderr
    )
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_every_action_is_published_and_logged(bot, tmp_path):
    with mosquitto(tmp_path) as broker, agent() as hook, subscriber(broker) as heard:
        sinks = "--mqtt", broker.url, "--webhook", hook.url, "--log", tmp_path / "chat.jsonl"
        with proxy("--upstream", bot.url, "--act", "--text", "masked", *sinks) as served:
            say(served, "a", ASKS)
            act(served, "a", "takeover", name="佐藤")
            act(served, "a", "messages", name="佐藤", text="090-1234-5678へお電話ください")
            say(served, "a", ASKS, BOT, "はい")
            act(served, "a", "hint", name="佐藤", text=STAFF)
            act(served, "a", "handled", name="佐藤")
            alarm = eventually(lambda: [s.json for s in hook.seen if s.json["type"] == "alarm"])[0]
            assert (
                served.api(f"/api/alarms/{alarm['id']}/review", {"correct": True, "name": "佐藤"})[
                    0
                ]
                == 200
            )
            assert served.metric("kaoiro_desk_actions_total", action="message") == 1
            assert "no_destination" not in json.dumps(shown(served, "a"))
            served.stop()
        done = ["take_over", "message", "hint", "hand_back", "mark_handled", "review"]
        posted = [seen.json for seen in hook.seen if seen.json["type"] == "desk"]
        eventually(lambda: len(heard.on("desk")) == len(done))
        assert heard.on("desk") == posted
    logged = [json.loads(line) for line in (tmp_path / "chat.jsonl").read_text().splitlines()]
    for records in posted, [record for record in logged if record["kaoiro_log"] == 3]:
        assert [(each["action"], each["name"]) for each in records] == [
            (each, "佐藤") for each in done
        ]
        assert records[1]["text"] == "[電話番号]へお電話ください"
    assert [record["speaker"] for record in logged if "speaker" in record] == ["staff"]


def test_one_handoff_is_one_post_to_slack(bot):
    with agent() as slack:
        settings = {"KAOIRO_WEBHOOK__FORMAT": "slack"}
        with proxy("--upstream", bot.url, "--act", "--webhook", slack.url, **settings) as served:
            say(served, "a", ASKS)
            act(served, "a", "handled")
            say(served, "a", ASKS, BOT, ASKS)
            served.stop()
    assert len(slack.seen) == 2
    for post in slack.seen:
        assert "有人対応を求めています" in post.json["text"]
        assert "人による対応を希望しています" in post.json["text"]
