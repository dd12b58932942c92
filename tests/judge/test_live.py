"""The real command, between a stand-in agent and a stand-in model."""

import json
import threading
import time

import pytest

from kaoiro.conversation.lang.ja.texts import ADVICE
from tests.support.command import kaoiro
from tests.support.judge import FAILING, flags, model, transcript
from tests.support.programs import free_port, mosquitto, redis
from tests.support.servers import eventually, proxy
from tests.support.subscriber import subscriber

ASKS, ANSWER = "電話は090-1234-5678です。返品できますか", "承知しました。"


def post(served, conversation, *texts):
    """Turns that alternate from the user's."""
    for index, text in enumerate(texts):
        turn = {"conversation": conversation, "text": text, "role": ("user", "agent")[index % 2]}
        assert served.api("/api/turns", turn)[0] == 200


def counted(served, result, count=1):
    eventually(lambda: served.metric("kaoiro_judgements_total", result=result) >= count)


def test_a_verdict_alarms_hints_and_reaches_every_sink_and_the_report(tmp_path, bot):
    log = tmp_path / "chat.jsonl"
    with (
        mosquitto(tmp_path) as broker,
        subscriber(broker) as events,
        model() as judge,
        proxy(
            *("--upstream", bot.url, "--act", "--mqtt", broker.url, "--log", log, *flags(judge)),
            KAOIRO_JUDGE__API_KEY="sk-judge",
        ) as served,
    ):
        served.chat(ASKS, headers={"Authorization": "Bearer sk-user"})
        [alarm] = eventually(lambda: events.on("alarm"))
        # The client holds another answer than the one that we saw, which must not lose the hint.
        served.chat(ASKS, ANSWER + "\n出典なし", "期限はいつですか")
        hinted = json.dumps(bot.seen[-1].json, ensure_ascii=False)
        eventually(lambda: len(events.on("verdict")) == 2)
        totals = {
            name: served.metric(f"kaoiro_{name}_total")
            for name in ("judge_tokens", "alarms", "judge_alarms", "judge_causes", "replies")
        }
        served.stop()

    asked = judge.seen[0]
    assert (asked.path, asked.headers["Authorization"]) == (
        "/v1/chat/completions",
        "Bearer sk-judge",
    )
    assert [turn["text"] for turn in transcript(asked)] == [
        "電話は[電話番号]です。返品できますか",
        ANSWER,
    ]
    assert (alarm["kind"], alarm["tier"], alarm["reasons"]) == (
        "drift",
        "judge",
        ["agent_deflects"],
    )
    assert ADVICE["agent_deflects"] in hinted and "同じ案内" not in hinted
    assert totals == {
        "judge_tokens": 200,
        "alarms": 1,
        "judge_alarms": 1,
        "judge_causes": 1,
        "replies": 2,
    }
    published = json.dumps(events, ensure_ascii=False)
    assert "同じ案内" not in published and "返品" not in published

    report = kaoiro("report", log, "--json").json
    [chat], [summary] = report["conversations"], report["agents"]
    assert chat["attitude"] == events.on("verdict")[-1]["attitude"] == -0.9
    assert chat["verdict"]["why"] == "[氏名]さんに同じ案内を二度しました。"
    assert (len(chat["turns"]), chat["tier"]) == (4, "judge")
    assert (summary["alarms"]["drift"], summary["causes"]) == (1, {"deflects": 1})


def test_one_call_is_in_flight_and_the_turns_that_came_meanwhile_are_merged():
    release = threading.Event()
    with (
        model(lambda _: release.wait(30) and {"attitude": 0.5}) as judge,
        proxy("--no-proxy", *flags(judge)) as served,
    ):
        post(served, "c", "一", "二")
        eventually(lambda: judge.seen)
        post(served, "c", "三", "四", "五", "六")  # the chat does not wait
        release.set()
        counted(served, "ok", 2)
        served.stop()
    assert [len(transcript(seen)) for seen in judge.seen] == [2, 6]


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("ええと、よい会話だと思います。", "invalid"),
        ({"attitude": -7}, "invalid"),
        ((200, {}, b"<html>"), "invalid"),
        ((200, {}, b" " * 300_000), "invalid"),
        ((500, {}, ASKS.encode()), "error"),
        ((307, {"Location": "/elsewhere"}, b""), "error"),
        (lambda _: time.sleep(3) or FAILING, "error"),
    ],
    ids=["babbles", "off-scale", "html", "endless", "fails", "redirects", "slow"],
)
def test_a_bad_judge_is_counted_and_changes_no_chat(bot, answer, result):
    with (
        model(answer) as judge,
        proxy("--upstream", bot.url, "--act", *flags(judge), KAOIRO_JUDGE__TIMEOUT="1") as served,
    ):
        served.chat(ASKS)
        counted(served, result)
        assert len(judge.seen) == 1
        assert served.chat(ASKS, ANSWER, "期限は？")[0] == 200
        assert len(bot.seen[-1].json["messages"]) == 3
        assert (
            served.metric("kaoiro_sink_up", sink="judge")
            == served.metric("kaoiro_alarms_total")
            == 0
        )
        eventually(lambda: "The judge is failing" in served.log)
        assert "返品" not in served.log


def test_a_dead_judge_is_counted():
    with proxy(
        "--no-proxy", "--judge", f"http://127.0.0.1:{free_port()}/v1", "--judge-model", "m"
    ) as served:
        post(served, "c", ASKS, ANSWER)
        counted(served, "error")


def test_retry_after_holds_back_every_conversation():
    times = []

    def answer(_):
        times.append(time.monotonic())
        return (429, {"Retry-After": "2"}, b"") if len(times) == 1 else FAILING

    with model(answer) as judge, proxy("--no-proxy", *flags(judge)) as served:
        post(served, "a", ASKS, ANSWER)
        counted(served, "error")
        post(served, "b", ASKS, ANSWER)
        counted(served, "ok", 2)
    assert min(times[1:]) - times[0] >= 2


def test_a_server_without_structured_output_is_asked_for_it_only_once():
    def answer(seen):
        return (400, {}, b"") if "response_format" in seen.json else FAILING

    with model(answer) as judge, proxy("--no-proxy", *flags(judge)) as served:
        for count in 1, 2:
            post(served, count, ASKS, ANSWER)
            counted(served, "ok", count)
    formats = [seen.json.get("response_format", {}).get("type") for seen in judge.seen]
    assert formats == ["json_schema", "json_object", None, None]


@pytest.mark.parametrize(("cap", "value"), [("CALLS_PER_MINUTE", "2"), ("TOKENS_PER_HOUR", "150")])
def test_a_cap_stops_the_calls(cap, value):
    with (
        model() as judge,
        proxy("--no-proxy", *flags(judge), **{f"KAOIRO_JUDGE__{cap}": value}) as served,
    ):
        for count in 1, 2:
            post(served, count, "営業時間は？", "営業時間は18時までです。")
            counted(served, "ok", count)
        post(served, 3, "営業時間は？", "営業時間は18時までです。")
        counted(served, "dropped")
    assert len(judge.seen) == 2


def test_a_small_share_goes_to_the_doubtful_conversation():
    with model() as judge, proxy("--no-proxy", *flags(judge), KAOIRO_JUDGE__SHARE="0.1") as served:
        for number in range(5):
            post(served, number, "営業時間は？", "営業時間は18時までです。")
        post(served, "angry", "ふざけるな", ANSWER)
        counted(served, "ok")
        served.stop()
    assert [transcript(seen)[0]["text"] for seen in judge.seen] == ["ふざけるな"]


def test_a_verdict_does_not_bring_a_deleted_conversation_back():
    release = threading.Event()
    with (
        model(lambda _: release.wait(30) and FAILING) as judge,
        proxy("--no-proxy", *flags(judge)) as served,
    ):
        post(served, "c", ASKS, ANSWER)
        eventually(lambda: judge.seen)
        served.api("/api/conversations/c", method="DELETE")
        post(served, "c", "こんにちは", "いらっしゃいませ")
        release.set()
        counted(served, "dropped")
        counted(served, "ok")
    assert [turn["text"] for turn in transcript(judge.seen[1])] == [
        "こんにちは",
        "いらっしゃいませ",
    ]


@pytest.mark.parametrize(
    ("text", "resends", "shown"),
    [("phrases", True, 4), ("masked", False, 4), ("phrases", False, 2)],
)
def test_replicas_share_the_verdict_and_as_much_text_as_they_may(
    tmp_path, bot, text, resends, shown
):
    with redis(tmp_path) as store, model() as judge:
        arguments = (
            "--upstream",
            bot.url,
            "--act",
            "--store",
            store.url,
            "--text",
            text,
            *flags(judge),
        )
        with (
            proxy(*arguments, KAOIRO_SECRET="s") as one,
            proxy(*arguments, KAOIRO_SECRET="s") as two,
        ):
            named = {"X-Conversation-Id": "c"}
            one.chat(ASKS, headers=named)
            eventually(lambda: two.api("/api/overview")[1]["causes"])
            two.chat(*[ASKS, ANSWER] * resends, "期限は？", headers=named)
            assert ADVICE["agent_deflects"] in json.dumps(bot.seen[-1].json, ensure_ascii=False)
            counted(two, "ok")
    assert len(transcript(judge.seen[1])) == shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--judge", "http://127.0.0.1:1/v1"], "--judge-model"),
        (["--judge", "localhost:8080", "--judge-model", "m"], "must be a URL"),
        (["--judge", "http://127.0.0.1:1/v1", "--judge-model", "m", "--paper"], "takes no --judge"),
        (["--judge-model", "m"], "needs --judge"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    ran = kaoiro("serve", "--no-proxy", "--admin-port", "0", *arguments)
    assert ran.code == 2 and cause in ran.err


def test_a_regenerated_answer_gets_the_hint(bot):
    with model() as judge, proxy("--upstream", bot.url, "--act", *flags(judge)) as served:
        served.chat("こんにちは", "いらっしゃいませ", ASKS)
        counted(served, "ok")
        served.chat("こんにちは", "いらっしゃいませ", ASKS)
    assert ADVICE["agent_deflects"] in json.dumps(bot.seen[-1].json, ensure_ascii=False)


def test_a_verdict_on_an_answer_that_was_replaced_is_dropped(bot):
    release, verdicts = threading.Event(), [{"attitude": 0.5}, FAILING]
    with (
        model(lambda _: release.wait(30) and verdicts.pop()) as judge,
        proxy("--upstream", bot.url, *flags(judge)) as served,
    ):
        served.chat("こんにちは", "いらっしゃいませ", ASKS)
        eventually(lambda: judge.seen)
        served.chat("こんにちは", "いらっしゃいませ", ASKS)
        release.set()
        counted(served, "dropped")
        counted(served, "ok")
        assert served.metric("kaoiro_alarms_total") == 0


def test_a_call_that_timed_out_counts_toward_the_tokens():
    with (
        model(lambda _: time.sleep(1) or FAILING) as judge,
        proxy("--no-proxy", *flags(judge), KAOIRO_JUDGE__TIMEOUT="0.2") as served,
    ):
        post(served, "c", ASKS, ANSWER)
        counted(served, "error")
        assert served.metric("kaoiro_judge_tokens_total") > 900
