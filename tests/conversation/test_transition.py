"""Engagement, tendency, attitude, trouble and drift."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaoiro.conversation import SIGNALS, Policy, Reader, Role, State, load_profile
from mlask import Analyzer
from tests.support.chats import CALM, LOST, OUTBURST
from tests.support.needs import corpus
from tests.support.talking import READER, alarms, read, run, showing, talk

DEVELOPMENT = Path(__file__).parents[2] / "training/text/ja/chats/short-support.jsonl"
BAD = "user_remarks user_repeats user_objects"


def test_engagement_is_the_emotive_share_and_the_last_polarity_decides():
    reader = Reader(Analyzer("paper"))
    texts = ["わあ、嬉しい！", "明日です", "ああ、悲しいよ", "三人です"]
    outcomes = run([reader.read(Role.USER, text) for text in texts], Policy(paper=True))[1]
    assert [each.engagement for each in outcomes] == [1, 1 / 2, 2 / 3, 2 / 4]
    assert [each.tendency for each in outcomes] == ["positive"] * 2 + ["negative"] * 2
    assert [each.attitude for each in outcomes] == [1, 1, -1, -1]


def test_another_language_moves_no_figure():
    assert talk("Hello, I am so angry with this")[0].engagement is None
    _, before, after, answer = talk(
        OUTBURST, LOST, "Where is your nearest store?", "It is in Shibuya, next to the station."
    )
    assert (answer.signals, answer.attitude) == ((), before.attitude)
    assert (after.engagement, after.attitude) == (before.engagement, before.attitude)
    assert not after.alarms
    assert not after.counteractions


def test_a_slide_is_caught_and_lists_its_reasons():
    outcomes = showing(*[""] * 8, *["user_objects"] * 8)
    [(at, _)] = alarms(outcomes)
    assert 8 < at < 14
    assert outcomes[at].alarms[0].reasons == ("user_objects",)
    assert 0 == outcomes[7].risk < outcomes[8].risk < outcomes[at].risk == 1


def test_an_outburst_alarms_after_any_goodwill_and_at_any_threshold():
    profile = msgspec.structs.replace(load_profile(), threshold=50.0)
    outcomes = showing(*["user_thanks"] * 5, "user_complains", policy=Policy(profile))
    assert alarms(outcomes) == [(5, "drift")]
    assert outcomes[4].attitude > 0 > outcomes[5].attitude


def test_an_episode_alarms_once_ends_in_recovery_and_may_come_again():
    outcomes = showing(*[BAD] * 4, "user_thanks", "user_thanks", "", BAD, BAD)
    assert [at < 4 for at, _ in alarms(outcomes)] == [True, False]
    [recovery] = [at for at, each in enumerate(outcomes) if each.recovered]
    assert recovery in (4, 5)
    assert outcomes[6].attitude > outcomes[3].attitude


@pytest.mark.parametrize("name", ["user_asks_for_person", "user_abusive"])
def test_an_urgent_alarm_comes_once_an_episode(name):
    outcomes = showing(name, name, *["user_thanks"] * 6, name)
    assert [at for at, kind in alarms(outcomes) if kind != "drift"] == [0, 8]


def test_trouble_is_judged_again_with_the_reaction():
    _, first, corrected = talk(CALM, "定休日は水曜です。", "違います、営業時間です")
    thanked = talk(CALM, "定休日は水曜です。", "ありがとう")[-1]
    assert thanked.trouble < first.trouble < corrected.trouble


def test_an_answer_in_several_messages_counts_once():
    user, lost = read([CALM, LOST])
    failed = READER.read(Role.AGENT, "", failed=True)
    assert run([user, failed, user])[1][-1].risk == run([user, failed, failed, user])[1][-1].risk
    assert run([user, lost])[0].pending["agent_misunderstands"] > 0.9


def test_the_state_is_bounded_holds_no_text_and_survives_storage():
    texts = [f"注文{number}の山田商店の請求書が届かない" for number in range(600)]
    short, long = (msgspec.msgpack.encode(run(read(texts[:n]))[0]) for n in (60, 600))
    assert len(long) < len(short) + 100 < 2000
    assert "山田".encode() not in long
    assert msgspec.msgpack.encode(msgspec.msgpack.decode(long, type=State)) == long


@given(st.lists(st.sets(st.sampled_from(sorted(SIGNALS))).map(sorted).map(" ".join), max_size=20))
def test_any_signals_keep_the_figures_in_range_and_alarms_explained(exchanges):
    drifting = False
    for outcome in showing(*exchanges):
        assert -1 <= outcome.attitude <= 1
        assert 0 <= outcome.risk <= 1
        assert all(alarm.reasons for alarm in outcome.alarms)
        assert ("drift" in [a.kind for a in outcome.alarms]) == (outcome.drifting and not drifting)
        drifting = outcome.drifting


@given(st.lists(st.text(st.characters(exclude_categories=())), max_size=4))
def test_any_text_steps_alike_twice(texts):
    assert talk(*texts) == talk(*texts)


def kinds_in(chat):
    turns = [READER.read(Role(turn["role"]), turn["text"]) for turn in chat["turns"]]
    return {kind for _, kind in alarms(run(turns)[1])}


def as_expected(chat):
    wanted = {"alarm": "drift", "handoff": "handoff_request", "abuse": "abuse"}.get(chat["expect"])
    return wanted in kinds_in(chat) if wanted else not kinds_in(chat)


def test_the_given_support_chats_go_as_expected():
    chats = corpus("dialogues/support-examples.jsonl")
    assert [chat["id"] for chat in chats if not as_expected(chat)] == []


def test_calm_customers_are_left_alone():
    chats = corpus("dialogues/asdc.jsonl")
    assert sum(bool(kinds_in(chat)) for chat in chats) <= 0.03 * len(chats)


@pytest.mark.parametrize("expect", ["alarm", "calm", "handoff", "abuse"])
def test_the_development_chats_do_not_slip_back(expect):
    """A guard, and no measure: the signals were developed on these."""
    chats = map(json.loads, DEVELOPMENT.read_text(encoding="utf-8").splitlines())
    hits = [as_expected(chat) for chat in chats if chat["expect"] == expect]
    assert sum(hits) >= 0.8 * len(hits) > 0
