"""Attitude and trouble: each a weighted sum of signals, squashed into its range."""

from collections.abc import Iterable
from math import tanh

from kaoiro.conversation.profile import Profile
from kaoiro.conversation.turn import Signal

REMEMBERED = 0.95
"""The share of the impression that outlasts one exchange: a half-life of 14 exchanges."""


def impression_of(signals: Iterable[Signal], profile: Profile) -> float:
    weights = profile.weights
    return sum([weights[s.name].attitude * s.strength for s in signals if s.name in weights])


def attitude_of(impression: float) -> float:
    return round(tanh(impression), 4) + 0.0  # never -0.0


def trouble_of(signals: Iterable[Signal], profile: Profile) -> float:
    weights = profile.weights
    logit = sum([weights[s.name].trouble * s.strength for s in signals if s.name in weights])
    return round(0.5 + 0.5 * tanh((profile.trouble_bias + logit) / 2), 4)
