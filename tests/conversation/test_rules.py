"""The default ladders, an operator's rules, and the hold-out."""

import pytest
from pydantic import ValidationError

from kaoiro import UsageError
from kaoiro.conversation import Policy, Rule, start
from kaoiro.conversation.lang.ja import texts
from tests.support.chats import CALM, LOST
from tests.support.talking import showing, talk

BAD = "user_objects user_remarks user_repeats"


def rules_by_turn(outcomes):
    return [[each.rule for each in outcome.counteractions] for outcome in outcomes]


def under(*rules, **policy):
    return Policy(rules=[Rule(**rule) for rule in rules], **policy)


def test_the_ladder_clarifies_then_changes_approach_then_tells_staff_once():
    assert rules_by_turn(showing(*[BAD] * 4)) == [
        ["clarify"],
        ["change-approach"],
        ["change-approach", "notify-staff"],
        ["change-approach"],
    ]


def test_the_ladder_waits_while_nothing_gets_worse():
    assert rules_by_turn(showing(BAD, "", BAD)) == [["clarify"], [], ["change-approach"]]


def test_a_request_for_a_person_skips_the_ladder():
    outcomes = showing(f"{BAD} user_asks_for_person")
    assert rules_by_turn(outcomes) == [["offer-person", "call-staff"]]


def test_abuse_has_its_own_ladder_and_never_blocks():
    outcomes = showing(*["user_abusive"] * 3)
    assert rules_by_turn(outcomes) == [
        ["stay-calm", "report-abuse"],
        ["set-boundary"],
        ["set-boundary"],
    ]
    assert {c.action for each in outcomes for c in each.counteractions} == {"hint", "notify"}


def test_a_hint_fits_its_reason_and_holds_none_of_the_users_words():
    [hint] = talk(CALM, LOST, "桜餅の件、全然話が通じない！")[-1].counteractions
    assert texts.ADVICE[hint.reasons[0]] in hint.text
    assert "桜餅" not in hint.text
    assert "{" not in hint.text


def test_conditions_cooldown_and_limit():
    rule = {"name": "r", "on": "turn", "signals": ["user_curt"], "notify": "{reasons}"}
    outcomes = showing("", *["user_curt"] * 6, policy=under(rule | {"cooldown": 1, "limit": 2}))
    assert rules_by_turn(outcomes) == [[], ["r"], [], ["r"], [], [], []]
    assert outcomes[1].counteractions[0].text == "そっけない返事"


def test_a_rule_can_watch_the_attitude_and_recovery():
    policy = under(
        {"name": "low", "on": "turn", "attitude_below": -0.2, "limit": 1, "notify": True},
        {"name": "back", "on": "recovery", "notify": "戻りました"},
    )
    acted = rules_by_turn(showing("", BAD, "user_thanks", "user_thanks", policy=policy))
    assert acted[:2] == [[], ["low"]]
    assert ["back"] in acted[2:]


def test_of_two_hints_the_first_wins_and_every_notice_goes():
    rules = [{"name": name, "on": "drift", "hint": name, "notify": name} for name in "ab"]
    [outcome] = showing(BAD, policy=under(*rules))
    assert [(each.action, each.text) for each in outcome.counteractions] == [
        ("hint", "a"),
        ("notify", "a"),
        ("notify", "b"),
    ]


def test_the_hold_out_is_sticky_and_of_its_share():
    policy = Policy(holdout=0.2)
    arms = [start(str(number), policy).arm for number in range(2000)]
    assert arms == [start(str(number), policy).arm for number in range(2000)]
    assert 0.17 < arms.count("holdout") / len(arms) < 0.23


def test_the_hold_out_keeps_notices_requests_for_a_person_and_abuse():
    exchanges = (*[BAD] * 3, "user_asks_for_person", "user_abusive")
    outcomes = showing(*exchanges, policy=Policy(holdout=1))
    held = {c.rule for each in outcomes for c in each.counteractions if c.held_out}
    free = {c.rule for each in outcomes for c in each.counteractions if not c.held_out}
    assert held == {"clarify", "change-approach"}
    assert free == {"notify-staff", "offer-person", "call-staff", "stay-calm", "report-abuse"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "no action"),
        ({"on": "anger", "hint": "x"}, "on: "),
        ({"hint": "x", "colldown": 1}, "colldown: a rule has no such key"),
        ({"hint": "x", "signals": ["user_sighs"]}, "'user_sighs' is not a signal"),
        ({"hint": "x", "signals": ["user_thanks"]}, "never a reason"),
        ({"on": "abuse", "hint": "x", "signals": ["agent_repeats"]}, "never a reason"),
        ({"hint": "{text}"}, "{text} is unknown"),
        ({"hint": " "}, "hint: "),
        ({"hint": "x", "reply": "y"}, "reach nobody"),
        ({"hint": "x", "min_level": 3, "max_level": 2}, "never act"),
        ({"hint": "x", "attitude_above": 0.5, "attitude_below": 0}, "never act"),
        ({"on": "recovery", "hint": True}, "no default text"),
    ],
)
def test_an_invalid_rule_is_refused_by_name_and_cause(fields, cause):
    with pytest.raises(ValidationError) as refused:
        Rule.model_validate({"name": "mine", "on": "drift", **fields})
    assert "rule 'mine'" in str(refused.value)
    assert cause in str(refused.value)


def test_two_rules_of_one_name_are_refused():
    with pytest.raises(UsageError, match="'a': 2 rules"):
        under(*[{"name": "a", "on": "drift", "hint": True}] * 2)
