"""Scores the training chats with models that did not learn from them, a fold at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from kaoiro.conversation import AlarmKind, Outcome, Profile, load_profile
from kaoiro.evaluation.stats.calibration import SignalTrace, replay
from training import attitude_profile, signal_models
from training.attitude_profile import SignalledChat
from training.labelled_text import FOLDS
from training.word_models import read_unseen

_WANTED = {"handoff": AlarmKind.HANDOFF_REQUEST, "abuse": AlarmKind.ABUSE, "alarm": AlarmKind.DRIFT}


class UnseenChat(NamedTuple):
    signalled: SignalledChat
    outcomes: list[Outcome]
    profile: Profile


def score_unseen(language: str) -> Iterator[UnseenChat]:
    chats = read_unseen(language)
    for fold in range(FOLDS):
        others = [each for each in chats if each[0].fold != fold]
        models = signal_models.fit_both(others, language)
        profile = load_profile()  # it learns from Japanese alone
        if language == "ja":
            profile = attitude_profile.fit(attitude_profile.signalled(others, models))
        own = (each for each in chats if each[0].fold == fold)
        for each in attitude_profile.signalled(own, models):
            steps = replay(SignalTrace(each.turns, {}, None), profile)
            yield UnseenChat(each, [outcome for _, outcome in steps], profile)


def as_expected(expect: str, outcomes: list[Outcome]) -> bool:
    kinds = {alarm.kind for outcome in outcomes for alarm in outcome.alarms}
    return _WANTED[expect] in kinds if expect in _WANTED else not kinds
