"""The history of a running proxy: through an outage, and read by the commands."""

import contextlib
import time

import pytest

from kaoiro import Monitor
from tests.support.command import kaoiro
from tests.support.desk import ASKS, BOT, CALM, STAFF, act, listed, say, shown
from tests.support.programs import postgres, redis
from tests.support.servers import eventually, proxy

SECRET = {"KAOIRO_SECRET": "s" * 32}


@pytest.fixture(scope="module")
def server():
    with postgres() as running:
        yield running


def is_failing(served):
    return served.metric("kaoiro_sink_up", sink="history") == 0


def test_replicas_share_postgresql_and_the_chat_never_waits_for_it(bot, server, tmp_path):
    with contextlib.ExitStack() as stack:
        url, store = server.new_database(), stack.enter_context(redis(tmp_path))
        flags = (
            "--upstream",
            bot.url,
            "--act",
            "--text",
            "full",
            "--history",
            url,
            "--store",
            store.url,
        )
        server.kill()
        one, other = (stack.enter_context(proxy(*flags, **SECRET)) for _ in "12")
        say(one, "a", ASKS)
        eventually(lambda: is_failing(one) and is_failing(other))
        status, answer = one.api("/api/conversations")
        assert (status, answer["code"]) == (503, "history")
        assert act(other, "a", "takeover", name="佐藤")["queued"]
        act(other, "a", "messages", text=STAFF)
        assert say(one, "a", ASKS, BOT, CALM) == STAFF

        server.start()
        eventually(lambda: not (is_failing(one) or is_failing(other)))
        eventually(lambda: len(shown(other, "a")["turns"]) == 4)
        assert shown(one, "a")["taken_over_by"] == "佐藤"

        server.freeze()
        try:
            assert [say(other, f"frozen-{n}", CALM) for n in range(20)] == [BOT] * 20
            assert other.api("/api/conversations")[0] == 503
        finally:
            server.thaw()
        eventually(
            lambda: [row["turn_count"] for row in listed(one, q="営業", state="calm")] == [2] * 20
        )
        assert "The history is failing" in one.log and "The history works again" in one.log


def test_a_frozen_database_does_not_hold_up_the_shutdown(bot, server):
    with proxy("--upstream", bot.url, "--history", server.new_database(), **SECRET) as served:
        assert listed(served) == []
        server.freeze()
        try:
            say(served, "a", CALM)
            assert served.stop() == 0
        finally:
            server.thaw()
        assert "left in the queue for the history" in served.log


@pytest.fixture(scope="module", params=["file", "postgresql"])
def worked(request, bot, server, tmp_path_factory):
    """A running proxy, with two versions, ratings and reviews in its history and its log."""
    home = tmp_path_factory.mktemp("worked")
    history = home / "h.db" if request.param == "file" else server.new_database()
    flags = "--history", history, "--log", home / "chat.jsonl", "--text", "masked"
    with proxy("--upstream", bot.url, *flags) as served:
        served.history, served.home = history, home
        for n in range(60):
            served.middle = time.time() if n == 20 else getattr(served, "middle", None)
            said = "全然だめ。腹が立つ！" + ASKS if n % 2 else "助かりました、ありがとう！"
            say(served, f"c{n}", said, X_Agent_Version=f"v{n % 2}")
            act(served, f"c{n}", "rating", rating=1 if n % 2 else 5)
        served.api(
            f"/api/alarms/{shown(served, 'c1')['alarms'][0]['id']}/review", {"correct": True}
        )
        eventually(lambda: '"review"' in (home / "chat.jsonl").read_text())
        yield served


def summary(*arguments):
    ran = kaoiro("report", *arguments, "--json")
    assert (ran.code, ran.err) == (0, "")
    return ran.json["agents"][0]


def test_the_report_of_a_history_agrees_with_the_log_and_the_console(worked):
    reported = summary(worked.history)
    assert reported == summary("--history", worked.history) == summary(worked.home / "chat.jsonl")
    assert reported == summary(worked.home, "--history", worked.history)
    assert reported["attitude"] == pytest.approx(
        worked.api("/api/overview")[1]["attitude"], abs=1e-3
    )
    (gauge,) = worked.api("/api/console/live")[1]["agents"]
    assert reported["turn_attitude"] == pytest.approx(gauge["attitude"], abs=1e-3)


def test_since_and_until(worked):
    for source in worked.history, worked.home / "chat.jsonl":
        assert summary(source, "--since", worked.middle)["conversations"] == 40
        assert summary(source, "--until", worked.middle)["conversations"] == 20


def test_versions_are_compared_and_feedback_reaches_calibrate(worked, tmp_path):
    compared = kaoiro(
        "compare", worked.history, "--by", "version", "--baseline", "v0", "--json"
    ).json
    assert (compared["by"], compared["regression"]) == ("version", True)
    for source in worked.history, worked.home / "chat.jsonl":
        result = kaoiro("calibrate", source, "-o", tmp_path / "profile.json", "--json").json
        assert result["refit"]["conversations"] == 60
        assert result["reviews"] == {"right": 0, "wrong": 0, "other": 1}
        assert not result["written"] and not (tmp_path / "profile.json").exists()  # it fits already


async def test_a_monitor_keeps_a_history_and_can_be_entered_again(tmp_path):
    monitor = Monitor(history=tmp_path / "h.db")
    for name in "ab":
        async with monitor:
            await monitor.observe(name, ASKS, version="v1")
    ran = kaoiro("report", tmp_path, "--json")
    assert [each["version"] for each in ran.json["conversations"]] == ["v1", "v1"]


def test_what_is_no_history_is_refused_and_left_alone(server, tmp_path):
    secret_url = server.url.replace("kaoiro@", "kaoiro:hunter2@")
    for location, cause in (tmp_path / "none.db", "No such file"), (secret_url, "holds no history"):
        ran = kaoiro("report", "--history", location)
        assert (ran.code, cause in ran.err, "hunter2" in ran.err) == (2, True, False), ran.err
    assert list(tmp_path.iterdir()) == []
    assert "--history" in kaoiro("report").err
