"""What the release stored opens whole, and what it began goes on."""

import base64
import contextlib
import gzip
import json
import os
import shutil
import time
from pathlib import Path

import pytest
from redis import Redis

from kaoiro.transcripts import read_conversations
from tests.released import scenario
from tests.released.scenario import ANSWER, CALM, FILES, FOR_A_PERSON, OUTBURST, QUESTIONS
from tests.support.command import kaoiro
from tests.support.programs import redis
from tests.support.servers import eventually


def stored(name):
    return json.loads((FILES / name).read_bytes())


VALKEY = stored("valkey.json")
IDS = VALKEY["conversations"]
LOG = scenario.records(FILES / "chat.jsonl")
FIRST_HINT, SECOND_HINT = "一段目の助言です。", "二段目の助言です。"


def logged(name):
    return [record for record in LOG if record["conversation"] == IDS[name]]


def assert_holds(new, old, path=""):
    """`new` has everything in `old`, and may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{path}.{key}"
            assert_holds(new[key], value, f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, f"{path}[{index}]")
    else:
        assert new == (pytest.approx(old, abs=1e-4) if isinstance(old, float) else old), path


def test_the_log_gives_the_report_that_it_gave():
    ran = kaoiro("report", FILES / "chat.jsonl", "--json")
    assert ran.err == ""
    assert_holds(ran.json, stored("report.json"))


def test_every_record_of_the_log_is_read():
    conversations = {each.id: each for each in read_conversations([FILES / "chat.jsonl"])}
    assert conversations.keys() == {*IDS.values()}
    for record in LOG:
        conversation = conversations[record["conversation"]]
        line = conversation.lines[record["index"]]
        assert (line.role, line.text, line.time) == (record["role"], record["text"], record["at"])
        assert (conversation.user, line.latency) == (record.get("user"), record.get("latency"))
        assert line.recorded.outcome.attitude == record["outcome"]["attitude"]


def test_the_log_that_replay_wrote():
    first, second = read_conversations([FILES / "replayed.jsonl"])
    assert [line.text for line in first.lines[1::2]] == [f"前回の答え：{q}" for q in QUESTIONS[:2]]
    assert (first.agent, second.lines[1].failed) == ("m", True)


def test_a_profile_keeps_every_weight(tmp_path):
    """Without ratings, `calibrate` copies the profile that it is given but for the threshold."""
    out, old = tmp_path / "copy.json", stored("profile.json")
    log = tmp_path / "log.csv"
    rows = "".join(f"{number},user,{CALM}\n" for number in range(20))
    log.write_text(f"conversation,speaker,text\n{rows}", encoding="utf-8")
    arguments = "--profile", FILES / "profile.json", "-o", out, "--json"
    ran = kaoiro("calibrate", log, *arguments)
    assert ran.json["threshold_before"] == old.pop("threshold")
    del old["note"], old["format"]
    assert_holds(json.loads(out.read_bytes()), old)


@pytest.mark.parametrize(
    ("text", "kind", "phrase", "polarity"),
    [
        ("怒りの激辛を一つ", "formula", "怒りの激辛", "neutral"),
        ("動きがモッサリ", "evaluation", "もっさり", "negative"),
        ("神アプデ", "expression", "神アプデ", "positive"),
        ("ぬはは", "interjection", "ぬはは", "neutral"),
    ],
)
def test_each_row_of_an_overlay(text, kind, phrase, polarity):
    analysis = kaoiro("analyze", "--json", "--overlay", FILES / "words.tsv", text).json
    assert (kind, phrase) in [(each["kind"], each["phrase"]) for each in analysis["evidence"]]
    assert analysis["polarity"] == polarity


def test_tone_weights_read_as_they_did(tmp_path):
    weights = tmp_path / "tone.tsv"
    weights.write_bytes(gzip.decompress((FILES / "tone.tsv.gz").read_bytes()))
    assert_holds(scenario.tones(weights), stored("tones.json"))


@pytest.mark.parametrize("kind", scenario.REPLAYS)
def test_a_replay_resumes_from_its_journal(kind, tmp_path):
    shutil.copy(FILES / f"{kind}.journal", tmp_path / f".{kind}.jsonl.journal")
    with scenario.replayed_agent(lambda asked: "今回の答え") as bot:
        assert kaoiro(*scenario.replay_arguments(kind, tmp_path)).code == 0
    assert len(bot.seen) == 1
    chats = scenario.records(tmp_path / f"{kind}.jsonl")
    answers = [turn["text"] for chat in chats for turn in chat["turns"][1::2]]
    assert answers == [*(f"前回の答え：{asked}" for asked in QUESTIONS[:2]), "今回の答え"]


@contextlib.contextmanager
def upgraded(directory, keys):
    """Today's proxy on the release's config file and keys, a few seconds after they were saved."""
    clock = {
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(Path(__file__).with_name("clock")), os.environ.get("PYTHONPATH")])
        ),
        "CLOCK_BEHIND": str(time.time() - VALKEY["time"]),
    }
    with redis(directory) as store:
        scenario.load(store, keys)
        with scenario.serving(store, directory / "chat.jsonl", **clock) as running:
            running.store = store
            running.records = lambda: scenario.records(directory / "chat.jsonl")
            yield running


def test_the_console_shows_its_history_and_the_switch_stays_off(tmp_path):
    with upgraded(tmp_path, VALKEY["keys"]) as running:
        eventually(lambda: running.api("/api/counteractions")[1]["paused"])
        for name, id in IDS.items():
            turns = running.api(f"/api/conversations/{id}")[1]["turns"]
            shared = "index", "role", "text", "at", "affect", "outcome"
            assert_holds(turns, [{k: r[k] for k in shared if k in r} for r in logged(name)])
        overview = running.api("/api/console/live")[1]
        rows = running.api("/api/conversations")[1]["conversations"]
        running.api("/api/conversations/waiting-1?tenant=acme", method="DELETE")
        left = Redis.from_url(running.store.url).hkeys("kaoiro:{console}:1:records")
    assert {*map(bytes.decode, left)} == {*IDS.values()} - {IDS["waiting"]}
    needs = {each["id"]: each["needs"] for each in rows}
    assert (needs[IDS["waiting"]], needs[IDS["glad"]]) == (["handoff_request"], [])
    gauges = {each["name"]: each for each in overview["agents"]}
    for summary in stored("report.json")["agents"]:
        gauge = gauges[summary["agent"]]
        assert gauge["utterances"] == summary["utterances"]
        assert gauge["attitude"] == pytest.approx(summary["turn_attitude"], abs=1e-3)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    keys = {key: value for key, value in VALKEY["keys"].items() if key != "kaoiro:paused"}
    with upgraded(tmp_path_factory.mktemp("upgraded"), keys) as running:
        yield running


def next_turn(running, name, after=0):
    """The log's record of a turn that carries on a conversation of the release."""
    place = IDS[name], len(logged(name)) + after
    return eventually(
        lambda: [r for r in running.records() if (r["conversation"], r["index"]) == place]
    )[0]


def sent(running):
    return json.dumps(running.agent.seen[-1].json, ensure_ascii=False)


def check_named(running):
    scenario.named(running, "named-1", OUTBURST)
    turn = next_turn(running, "named")
    assert SECOND_HINT in sent(running)
    assert (turn["user"], turn["outcome"].get("alarms")) == (logged("named")[0]["user"], None)
    assert turn["outcome"]["engagement"] == pytest.approx(2 / 3, abs=1e-3)
    for record, signal in (turn, "user_repeats"), (next_turn(running, "named", 1), "agent_repeats"):
        assert signal in [each["name"] for each in record["outcome"]["signals"]]


def test_a_named_conversation_keeps_its_episode_ladder_and_wording(running):
    check_named(running)


def test_the_plain_record_is_all_that_its_conversation_needs(tmp_path):
    key, nonce = IDS["named"][:24], bytes(12)
    plain = (FILES / "record.msgpack").read_bytes()
    encrypted = b"\x01" + nonce + scenario.CIPHER.encrypt(nonce, plain, key.encode())
    with upgraded(
        tmp_path, {f"kaoiro:record:{key}": ["SET", base64.b64encode(encrypted)]}
    ) as alone:
        check_named(alone)


@pytest.mark.parametrize(
    ("name", "go_on"),
    [
        ("resent", lambda running: running.chat(*scenario.RESENT, OUTBURST)),
        ("trimmed", lambda running: running.chat(*scenario.TRIMMED[2:], OUTBURST)),
        ("responses", lambda r: scenario.responses(r, OUTBURST, previous_response_id="resp_1")),
        ("dify", lambda running: scenario.dify(running, OUTBURST, "dify-1")),
    ],
)
def test_a_conversation_is_found_by_its_history_or_the_agents_id(name, go_on, running):
    go_on(running)
    assert [each["rule"] for each in next_turn(running, name)["decisions"]] == ["second"]


def test_a_turn_posted_again_still_counts_once(running):
    again = scenario.posted(running, OUTBURST, id="m1", user="jiro")
    assert (again["conversation"], again["alarms"]) == (IDS["posted"], [])
    scenario.posted(running, CALM, id="m2")
    assert next_turn(running, "posted")["text"] == CALM


def test_a_rerouted_conversation_stays_rerouted(running):
    scenario.named(running, "rerouted-1", CALM)
    seen = running.agent.seen[-1]
    assert (seen.path, seen.json["model"]) == ("/desk/v1/chat/completions", "a-stronger-model")
    assert seen.headers["Authorization"] == "Bearer desk-key"


def test_a_held_out_conversation_stays_held_out(running):
    scenario.named(running, "held-1", OUTBURST, "/beta/v1/chat/completions")
    assert running.agent.seen[-1].path == "/v1/chat/completions"
    [decision] = next_turn(running, "held out")["decisions"]
    assert (decision["rule"], decision["status"]) == ("second", "held_out")


def test_a_rule_that_reached_its_limit_stays_silent(running):
    assert ANSWER in json.dumps(
        json.loads(scenario.named(running, "waiting-1", FOR_A_PERSON)[2]), ensure_ascii=False
    )
    assert "おつなぎします".encode() in scenario.named(running, "waiting-2", FOR_A_PERSON)[2]


def test_the_config_file_gives_its_rules_and_overlay(running):
    scenario.named(running, "new-1", OUTBURST)
    assert FIRST_HINT in sent(running)
    assert scenario.posted(running, "神アプデ", conversation="new-2")["tendency"] == "positive"
