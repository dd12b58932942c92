"""What `calibrate` learns from the desk's feedback."""

import random

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import matthews_corrcoef

from kaoiro.conversation import AlarmKind, Role, Signal, load_profile
from kaoiro.conversation.outcome import Tier
from kaoiro.evaluation.scoring import score
from kaoiro.evaluation.stats.calibration import SignalTrace, calibrate
from kaoiro.evaluation.stats.calibration.feedback import Labelled, should_alarm
from kaoiro.evaluation.stats.calibration.pressure import fit_pressure
from kaoiro.evaluation.stats.calibration.traces import alarmed, trace_of
from kaoiro.transcripts.types import Review
from tests.support.chats import OUTBURST
from tests.support.feedback import (
    CONTENT,
    CORRECTS,
    GIVES_UP,
    MISUNDERSTOOD,
    REVIEWED,
    RIGHT,
    WRONG,
    chats,
    scored,
    shuffled,
)

PRIOR = load_profile()
KINDS = GIVES_UP, MISUNDERSTOOD, CORRECTS, CONTENT
OTHERS = (
    Review(AlarmKind.ABUSE, Tier.FAST, correct=False),
    Review(AlarmKind.HANDOFF_REQUEST, Tier.FAST, correct=True),
    Review(AlarmKind.DRIFT, Tier.JUDGE, correct=False),
)
RATED = chats(20, GIVES_UP, rating=1) + chats(25, CORRECTS, rating=2) + chats(30, CONTENT, rating=5)


def learn(conversations, share=None):
    return calibrate(scored(conversations), PRIOR, share)


def alarming(profile):
    conversations = [chats(1, kind)[0] for kind in KINDS]
    results = score(conversations, profile=profile)
    return {kind for kind, each in zip(KINDS, results, strict=True) if each.alarms}


def pressure(profile, name):
    return profile.weights[name].pressure


def said(result, words):
    return any(words in note for note in result.notes)


@pytest.mark.parametrize(
    ("reviews", "rating", "label"),
    [
        ((), 2, True),
        ((), 3, None),
        ((), 4, False),
        ((RIGHT,), 5, True),
        ((WRONG,), 1, False),
        ((WRONG, RIGHT), None, True),
        (OTHERS, None, None),
        (OTHERS, 1, True),
    ],
)
def test_a_review_of_a_drift_alarm_outranks_a_rating(reviews, rating, label):
    assert should_alarm(*chats(1, CONTENT, *reviews, rating=rating)) is label


def test_a_rating_from_elsewhere_is_no_label():
    assert should_alarm(replace(*chats(1, CONTENT, rating=1), has_feedback=False)) is None


def test_reviews_alone_take_pressure_from_the_signals_of_wrong_alarms():
    result = learn(REVIEWED)
    assert result.written
    assert (result.alarm_refit.before, result.alarm_refit.after) == (0, 1)
    assert (alarming(PRIOR), alarming(result.profile)) == ({GIVES_UP, MISUNDERSTOOD}, {GIVES_UP})
    assert (result.share_before, result.share) == (1, 0.5)
    assert pressure(result.profile, "agent_misunderstands") < 0.2
    assert pressure(result.profile, "user_gives_up") == pressure(PRIOR, "user_gives_up")


def test_reviews_alone_add_no_alarm_where_nobody_could_check_it():
    result = learn(REVIEWED + chats(30, CORRECTS))
    assert result.alarm_refit.adopted
    assert said(result, "may only take alarms away")
    assert result.profile.threshold >= PRIOR.threshold
    assert all(pressure(result.profile, name) <= pressure(PRIOR, name) for name in PRIOR.weights)


def test_ratings_alone_teach_an_alarm_that_was_missed():
    result = learn(RATED)
    assert result.alarm_refit.adopted
    assert alarming(result.profile) == {GIVES_UP, MISUNDERSTOOD, CORRECTS}


def test_a_better_attitude_alone_is_written_with_the_same_threshold():
    result = learn(chats(25, MISUNDERSTOOD, rating=4) + chats(25, CORRECTS, rating=3))
    assert (result.refit.adopted, result.alarm_refit, result.written) == (True, None, True)
    assert result.profile.threshold == PRIOR.threshold


def test_reviews_and_ratings_teach_together():
    assert alarming(learn(REVIEWED + RATED).profile) == {GIVES_UP, CORRECTS}


def test_a_few_ratings_stand_for_all_the_quiet_conversations():
    quiet = chats(20, CONTENT, rating=5) + chats(5, CONTENT, rating=1) + chats(75, CONTENT)
    result = learn(REVIEWED + quiet)
    labels, before, counts = [1, 0, 0, 1], [1, 1, 0, 0], [30, 30, 80, 20]
    expected = matthews_corrcoef(labels, before, sample_weight=counts)
    assert result.alarm_refit.before == pytest.approx(expected)


def test_the_gain_holds_on_new_conversations_despite_wrong_labels():
    chance = random.Random(0)
    names = "user_cold", "agent_deflects", "agent_fails", "user_puzzled", "user_thanks"
    truth = replace(
        PRIOR, weights={k: v for k, v in PRIOR.weights.items() if k != "agent_deflects"}
    )

    def trace():
        turns = []
        for role in (Role.AGENT, Role.USER) * chance.randint(1, 6):
            own = [name for name in names if name.startswith(role) and chance.random() < 0.3]
            signals = tuple(Signal(name, chance.uniform(0.5, 1)) for name in own)
            turns.append(replace(blank, role=role, signals=signals))
        return SignalTrace(tuple(turns), {}, None)

    blank = trace_of(next(scored(chats(1, CONTENT)))).turns[0]
    seen, new = [trace() for _ in range(400)], [trace() for _ in range(1000)]
    labels = alarmed(seen, truth) ^ np.array([chance.random() < 0.1 for _ in seen])
    labelled = list(map(Labelled, seen, labels, alarmed(seen, PRIOR)))
    fitted = fit_pressure(labelled, PRIOR, only_quieter=False)
    old, now = (matthews_corrcoef(alarmed(new, truth), alarmed(new, p)) for p in (PRIOR, fitted))
    assert now > old + 0.1


def test_one_label_moves_the_profile_little_and_many_move_it_more():
    trace = trace_of(next(scored(chats(1, MISUNDERSTOOD))))
    one, many = (
        fit_pressure([Labelled(trace, False, True)] * count, PRIOR, only_quieter=False)
        for count in (1, 100)
    )
    assert all(abs(pressure(one, name) - pressure(PRIOR, name)) < 0.05 for name in PRIOR.weights)
    assert alarmed([trace], one).all()
    assert not alarmed([trace], many).any()


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_feedback_is_not_adopted(seed):
    result = learn(shuffled(REVIEWED, seed) + shuffled(RATED[20:], seed))
    assert not result.alarm_refit.adopted
    assert not result.written
    assert result.profile == PRIOR


def test_silence_is_no_win_over_an_alarm_that_is_worse_than_chance():
    quiet = chats(25, CONTENT, rating=1) + chats(25, CONTENT, rating=5)
    refit = learn(chats(40, MISUNDERSTOOD, WRONG) + quiet).alarm_refit
    assert refit.gain_low > 0
    assert (refit.after, refit.adopted) == (0, False)


def test_what_one_person_alone_says_is_not_adopted():
    result = learn(chats(30, GIVES_UP, RIGHT) + chats(30, MISUNDERSTOOD, WRONG, user="one"))
    assert not result.alarm_refit.adopted


@pytest.mark.parametrize(("review", "counts"), [(RIGHT, "60 and 0"), (WRONG, "0 and 60")])
def test_reviews_that_are_all_one_way_ask_for_the_other_kind(review, counts):
    result = learn(chats(30, GIVES_UP, review) + chats(30, MISUNDERSTOOD, review))
    assert (result.written, result.alarm_refit) == (False, None)
    assert said(result, "needs 40 labelled conversations")
    assert said(result, f"The logs have {counts}")


def test_outbursts_alarm_whatever_staff_say():
    result = learn(chats(25, [OUTBURST], WRONG) + chats(25, [OUTBURST], RIGHT))
    assert (result.alarm_refit.after, result.written) == (0, False)


def test_reviews_of_other_alarms_are_counted_and_change_nothing():
    result = learn(REVIEWED + chats(20, CORRECTS, *OTHERS))
    assert (result.reviews.right, result.reviews.wrong, result.reviews.other) == (30, 30, 60)
    assert said(result, "change no weight")
    assert result.profile.weights == learn(REVIEWED).profile.weights


def test_feedback_only_on_chats_in_another_language_writes_nothing():
    result = learn(chats(3, ["When do you open on Saturday?"], rating=1))
    assert (result.conversations, result.share, result.written) == (0, 0, False)


def test_a_share_overrides_the_learned_threshold_and_keeps_the_weights():
    learned, result = learn(REVIEWED), learn(REVIEWED, share=0.05)
    assert result.share <= 0.05
    assert result.profile.weights == learned.profile.weights
    assert said(result, f"overrides the learned threshold of {learned.profile.threshold:g}")
