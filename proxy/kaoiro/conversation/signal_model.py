"""The second learned layer: how likely each signal is, given the turn and those before it.

`user_signals` and `agent_signals` measure the features. `training/signal_models.py` makes the
weights, one logistic regression for each signal.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from math import dist, hypot, tanh
from operator import itemgetter

from kaoiro.conversation.turn import Role, Signal
from kaoiro.conversation.word_model import OBJECTIONS
from mlask.lang import LANGUAGES
from mlask.linear import BIAS, Weights, read_weights

SIGNAL_HEADS = {
    Role.USER: (
        *("objects", *OBJECTIONS),
        *("asks_for_person", "abusive", "negative", "thanks", "approves"),
    ),
    Role.AGENT: ("repeats", "ignores", "misunderstands", "deflects", "fails"),
}
LIKELY = 0.5
"""A signal is given only if it is more likely true than not, since staff read it as a reason."""
_DECIMALS = 2  # of a strength, as events publish it

Features = dict[str, float]
"""By name. Every turn of a role has the same features, in the same order."""


class SignalModel:
    def __init__(self, role: Role, weights: Weights) -> None:
        self.features = [name for name in weights if name != BIAS]
        self._values = itemgetter(*self.features)
        columns = zip(*(weights[name] for name in self.features), strict=True)
        self._heads = [
            (f"{role}_{head}", bias + hypot(*column) ** 2 / 2, column)
            for head, bias, column in zip(SIGNAL_HEADS[role], weights[BIAS], columns, strict=True)
        ]

    def likelihoods(self, features: Features) -> dict[str, float]:
        # w·x is (|w|² + |x|² - |w - x|²) / 2. Python 3.11 has no math.sumprod, and `dist` is
        # several times faster than a sum of products.
        values = tuple(map(float, self._values(features)))
        own = hypot(*values) ** 2 / 2
        return {
            name: probability(fixed + own - dist(column, values) ** 2 / 2)
            for name, fixed, column in self._heads
        }


def probability(log_odds: float) -> float:
    return (1 + tanh(log_odds / 2)) / 2  # the logistic function, which cannot overflow


def signals_of(strengths: Mapping[str, float], cues: Sequence[Signal]) -> tuple[Signal, ...]:
    """A signal cites a phrase only if the lexicon lists that phrase for that very signal."""
    phrases = {cue.name: cue.phrase for cue in cues}
    return tuple(
        [
            Signal(name, min(round(strength, _DECIMALS), 1.0), phrases.get(name, ""))
            for name, strength in strengths.items()
        ]
    )


@cache
def signal_model(role: Role, language: str) -> SignalModel:
    path = LANGUAGES[language].directory / f"{role}_signals.tsv"
    return SignalModel(role, read_weights(path, SIGNAL_HEADS[role]))
