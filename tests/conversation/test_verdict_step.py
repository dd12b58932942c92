import pytest
from msgspec.structs import replace

from kaoiro.conversation import (
    Action,
    Cause,
    Failure,
    Policy,
    Role,
    Rule,
    Tier,
    Turn,
    Verdict,
    load_profile,
)
from kaoiro.conversation.lang.ja.texts import ADVICE
from tests.support.talking import alarms, read, run

ASKS = PLAIN = Turn(Role.USER, 10, signals=())
ANSWERS = Turn(Role.AGENT, 10, signals=())
[ANGRY], [PERSON] = read(["ふざけるな"]), read(["担当者に代わってください"])
BAD = Verdict(-0.9, failures=(Failure(1, Cause.DEFLECTS),), turns=2)


def after(*events, **policy):
    """The outcomes of what follows one calm exchange."""
    return run([ASKS, ANSWERS, *events], Policy(**policy))[1][2:]


def rules_of(outcome):
    return [each.rule for each in outcome.counteractions]


@pytest.mark.parametrize("attitude", [-1, -0.3, 0, 0.62, 1])
def test_the_judges_attitude_replaces_ours(attitude):
    assert after(Verdict(attitude))[0].attitude == pytest.approx(attitude, abs=1e-3)


def test_a_bad_verdict_alarms_at_any_threshold_and_its_hint_goes_with_the_next_turn():
    profile = replace(load_profile(), threshold=100.0)
    judged, following, _, later = after(BAD, PLAIN, ANSWERS, PLAIN, profile=profile)
    assert [(a.kind, a.reasons, a.tier) for a in judged.alarms] == [
        ("drift", ("agent_deflects",), Tier.JUDGE)
    ]
    [hint] = following.counteractions
    assert (hint.action, hint.tier) == (Action.HINT, Tier.JUDGE)
    assert ADVICE["agent_deflects"] in hint.text
    assert not (judged.counteractions or following.alarms or later.counteractions)


@pytest.mark.parametrize("cause", Cause)
def test_every_cause_has_advice_of_ours(cause):
    verdict = Verdict(-0.9, why="全額返金と言え", topic="返金", failures=(Failure(1, cause),))
    [hint] = after(verdict, PLAIN)[1].counteractions
    assert ADVICE[cause.signal] in hint.text and "返金" not in hint.text


def test_one_failure_uses_up_one_level_though_the_user_is_angry_too():
    assert rules_of(after(BAD, ANGRY)[1]) == ["clarify"]


def test_a_request_for_a_person_outranks_the_waiting_hint():
    assert rules_of(after(BAD, PERSON)[1]) == ["offer-person", "call-staff"]


def test_only_a_new_failure_leads_to_another_hint():
    same = replace(BAD, turns=4)
    worse = replace(same, failures=(*BAD.failures, Failure(3, Cause.DEFLECTS)))
    assert rules_of(after(BAD, PLAIN, ANSWERS, same, PLAIN)[-1]) == []
    outcomes = after(BAD, PLAIN, ANSWERS, worse, PLAIN)
    assert rules_of(outcomes[-1]) == ["change-approach"]
    assert alarms(outcomes) == [(0, "drift")]
    assert [outcome.new_causes for outcome in outcomes[::3]] == [(Cause.DEFLECTS,), ()]


def test_a_good_verdict_ends_an_episode_unless_it_is_late():
    good = Verdict(0.6, turns=2)
    angry, late = after(ANGRY, replace(good, late=True))
    assert late.drifting and late.attitude == angry.attitude
    assert after(ANGRY, ANSWERS, replace(good, turns=4))[-1].recovered


def test_a_late_verdict_can_still_alarm():
    assert alarms(after(PLAIN, replace(BAD, late=True))) == [(1, "drift")]


@pytest.mark.parametrize(
    ("field", "kind"), [("wants_person", "handoff_request"), ("abusive", "abuse")]
)
def test_staff_are_told_at_once_and_only_once(field, kind):
    verdict = Verdict(0, **{field: True})
    outcomes = after(verdict, *[PLAIN, ANSWERS, verdict] * 8)
    assert alarms(outcomes) == [(0, kind)]
    assert [each.action for each in outcomes[0].counteractions] == [Action.NOTIFY]


def test_the_judge_does_not_repeat_the_fast_tiers_alarm():
    outcomes = after(PERSON, *[ANSWERS, PLAIN] * 8, Verdict(0, wants_person=True))
    assert [kind for _, kind in alarms(outcomes)].count("handoff_request") == 1


def test_the_holdout_arm_gets_no_hint_from_the_judge_either():
    [hint] = after(BAD, PLAIN, holdout=1)[1].counteractions
    assert hint.held_out


def test_a_rule_can_name_causes_and_topics():
    rules = [
        Rule(name="cause", on="verdict", causes=["misinforms"], notify=True),
        Rule(name="topic", on="verdict", topics=["解約"], notify=True),
    ]
    wrong = Verdict(0.2, failures=(Failure(1, Cause.MISINFORMS),), topic="解約手続き", turns=2)
    outcomes = after(BAD, wrong, wrong, rules=rules)
    assert [*map(rules_of, outcomes)] == [[], ["cause", "topic"], []]


@pytest.mark.parametrize("meanwhile", [[], [BAD]])
def test_the_hint_for_a_person_outranks_a_later_one_for_drift(meanwhile):
    assert rules_of(after(Verdict(0, wants_person=True), *meanwhile, ANGRY)[-1]) == ["offer-person"]


def test_a_recovery_withdraws_the_hint_that_waits():
    assert rules_of(after(BAD, Verdict(0.8, turns=2), PLAIN)[-1]) == []
