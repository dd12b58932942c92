"""How pressure and attitude rise and fade. A small profile keeps the arithmetic easy to follow."""

from math import atanh

import pytest
from msgspec.structs import replace
from pytest import approx

from kaoiro.conversation import Policy, Profile, Role, Rule, Signal, Turn, step
from kaoiro.conversation.profile import SignalWeights
from tests.support.talking import READER, alarms, read, run, showing, talk

PROFILE = Profile(
    threshold=1.0,
    trouble_bias=0.0,
    weights={
        "user_curt": SignalWeights(attitude=-0.1, pressure=0.1),
        "user_repeats": SignalWeights(pressure=0.35),
        "user_corrects": SignalWeights(pressure=0.5),
        "user_remarks": SignalWeights(attitude=-1.0, pressure=2.0),
        "user_complains": SignalWeights(pressure=0.1),
        "user_thanks": SignalWeights(attitude=0.5, pressure=-0.3),
        "agent_repeats": SignalWeights(attitude=-0.2, pressure=0.2),
    },
)
POLICY = Policy(PROFILE)
ENGLISH = READER.read(Role.USER, "Where is your nearest store?")


def turn(role=Role.USER, **strengths):
    return Turn(role, 10, signals=tuple(Signal(*each) for each in strengths.items()))


def play(*exchanges):
    return showing(*exchanges, policy=POLICY)


def drift_after(*exchanges):
    turns = [turn(**dict.fromkeys(names.split(), 1.0)) for names in exchanges]
    return run(turns, POLICY)[0].drift


def acted(outcomes):
    return [bool(outcome.counteractions) for outcome in outcomes]


def test_a_fifth_of_the_pressure_leaks_away_and_a_trace_is_dropped():
    risks = [outcome.risk for outcome in play("user_curt", *[""] * 9)]
    assert risks[:3] == [0.1, 0.08, 0.064]
    assert risks[-3:] == [0.021, 0.0168, 0]


def test_thanks_take_pressure_away_but_build_up_no_credit():
    assert play("user_corrects user_thanks")[-1].risk == 0.2
    assert [each.risk for each in play("user_thanks", "user_curt")] == [0, 0.1]
    assert drift_after("user_curt", "user_thanks").causes == {}


def test_thanks_count_double_during_drift():
    assert drift_after("user_remarks", "user_thanks").pressure == approx(0.8 * 1.6 - 0.6)


def test_pressure_has_a_ceiling_so_that_a_long_bad_stretch_can_end():
    assert drift_after(*["user_remarks"] * 20).pressure == approx(1.6)


def test_an_episode_lasts_until_the_pressure_is_well_below_the_threshold():
    outcomes = play("user_remarks", *[""] * 7)  # 1.6, 1.28, 1.02, 0.82, 0.66, 0.52, 0.42, 0.34
    assert [each.risk for each in outcomes] == [1] * 7 + [0.3355]
    assert [each.recovered for each in outcomes] == [False] * 7 + [True]


@pytest.mark.parametrize("name", ["user_complains", "user_abusive"])
def test_an_outburst_starts_drift_whatever_its_weight_and_whatever_comes_with_it(name):
    assert play(f"{name} user_thanks")[-1].drifting


def test_a_doubtful_complaint_is_no_outburst():
    assert not run([turn(user_complains=0.89)], POLICY)[1][-1].drifting


def test_an_outburst_with_a_large_weight_keeps_all_of_it():
    heavy = Profile(threshold=1, trouble_bias=0, weights={"user_abusive": SignalWeights(0, 2)})
    assert run([turn(user_abusive=1)], Policy(heavy))[0].drift.pressure == approx(1.6)


@pytest.mark.parametrize(("strength", "listed"), [(0.4, True), (0.3, False)])
def test_a_cause_under_a_tenth_of_the_pressure_is_no_reason(strength, listed):
    [outcome] = run([turn(user_remarks=0.5, user_repeats=strength)], POLICY)[1]
    assert outcome.alarms[0].reasons == ("user_remarks", *["user_repeats"] * listed)


def test_the_next_hint_waits_for_a_turn_that_adds_much_pressure():
    assert acted(play("user_remarks", "user_curt", "user_corrects")) == [1, 0, 1]
    assert acted(play("user_remarks", "user_repeats")) == [1, 0]
    assert acted(play("user_remarks", "user_corrects user_thanks")) == [1, 0]
    assert acted(play("user_remarks", "user_complains")) == [1, 1]


def test_a_slow_slide_gets_a_hint_when_it_starts_an_episode():
    assert acted(play(*["user_repeats"] * 6)) == [0, 0, 0, 1, 0, 0]


def test_a_bad_turn_outside_an_episode_gets_no_hint():
    rules = [Rule(name="hint", on="drift", hint=True), Rule(name="tell", on="turn", notify=True)]
    [outcome] = showing("user_corrects", policy=Policy(PROFILE, rules))
    assert [each.rule for each in outcome.counteractions] == ["tell"]


def test_drift_in_replayed_turns_gets_the_first_hint_at_the_next_turn():
    state, _ = run([turn(user_remarks=1)] * 2, Policy(PROFILE, rules=()))
    assert [each.rule for each in step(state, turn(), POLICY)[1].counteractions] == ["clarify"]


@pytest.mark.parametrize(("between", "again"), [(4, False), (5, True)])
def test_a_request_for_a_person_alarms_again_after_five_turns_without_one(between, again):
    outcomes = play("user_asks_for_person", *[""] * between, "user_asks_for_person")
    assert bool(outcomes[-1].alarms) == again


def impressions(outcomes):
    return approx([atanh(outcome.attitude) for outcome in outcomes], abs=5e-4)


def test_the_attitude_fades_by_a_twentieth_each_exchange():
    assert [each.attitude for each in play("user_thanks", "")] == [0.4621, 0.4422]
    assert impressions(play("user_curt", "", "")) == [-0.1, -0.095, -0.0902]


def test_drift_cancels_goodwill_and_keeps_a_grudge():
    assert impressions(play("user_thanks", "user_remarks", "")) == [0.5, -1, -0.95]


def test_a_recovery_halves_the_grudge():
    before, after = play("user_remarks", *[""] * 7)[-2:]
    assert impressions([after]) == [0.5 * 0.95 * atanh(before.attitude)]


def test_the_strongest_of_an_answers_messages_counts():
    messages = [turn(Role.AGENT, agent_repeats=strength) for strength in (0.5, 1.0, 0.2)]
    assert impressions(run(messages, POLICY)[1]) == [-0.1, -0.2, -0.2]


def test_an_answer_to_another_language_does_not_count():
    repeats = turn(Role.AGENT, agent_repeats=1.0)
    assert impressions(run([repeats, ENGLISH, repeats, ENGLISH], POLICY)[1]) == [-0.2] * 4


def test_a_signal_that_the_profile_leaves_out_moves_nothing():
    outcome = run([turn(Role.AGENT, agent_slow=1.0), turn(user_cold=1.0)], POLICY)[1][-1]
    assert (outcome.attitude, outcome.risk, outcome.trouble) == (0, 0, 0.5)


def test_paper_mode_follows_the_polarity_of_the_users_turns_alone():
    texts = ("明日です", "はい。", "悲しい", "はい。", "三人です", "はい。", "嬉しい")
    outcomes = talk(*texts, policy=Policy(paper=True))
    assert [each.attitude for each in outcomes] == [0, 0, -1, -1, -1, -1, 1]
    assert [each.trouble for each in outcomes] == [None, 0.5, 1, 0.5, 0.5, 0.5, 0]
    assert alarms(outcomes) == [(2, "drift")]
    assert acted(outcomes) == [0, 0, 1, 0, 0, 0, 0]
    assert outcomes[-1].recovered


def test_the_agents_last_sixteen_turns_are_known_again():
    def repeats(between):
        others = [text for number in range(between) for text in (f"{number}番", "うん")]
        turns = read(["やあ", "今日は晴れです。", "うん", *others, "今日は晴れです。"])
        return "agent_repeats" in run(turns)[0].pending

    assert repeats(15)
    assert not repeats(16)


def test_the_risk_stops_at_one_when_a_reload_lowers_the_threshold():
    state, _ = run([turn(user_corrects=1.0)], POLICY)
    stricter = Policy(replace(PROFILE, threshold=0.5))
    assert step(state, turn(Role.AGENT), stricter)[1].risk == 1


def test_trouble_is_the_logistic_function_of_the_answers_and_the_reactions_signals():
    weights = {"agent_repeats": SignalWeights(trouble=1.0), "user_curt": SignalWeights(trouble=2.0)}
    policy = Policy(replace(PROFILE, trouble_bias=-1.0, weights=weights))
    outcomes = run([turn(Role.AGENT, agent_repeats=1.0), turn(user_curt=0.5)], policy)[1]
    assert [each.trouble for each in outcomes] == [0.5, 0.7311]


def test_the_stored_counts_are_bounded_and_the_usual_length_is_rounded():
    state, _ = run(read(["皿が割れてた", "申し訳ありません。"] * 5))
    assert state.context.user.story_turns_left == 0
    assert (state.context.agent.apologies, state.context.user.usual_log_length) == (3, 1.946)
