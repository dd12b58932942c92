"""Objections that no listed phrase carries, read by a linear model over a user turn's words.

People object in too many ways to list, and mostly without an emotion word.
`benchmarks/attitude_objections.py` trains the weights.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import exp
from sys import intern

from kaoiro.conversation.turn import Signal
from mlask import Analysis, tone
from mlask.tables import SHIPPED, read_table

WEIGHTS = SHIPPED / "objections.tsv"
HEADS = ("mild", "annoyed")  # log-odds against calm
# An objection is a short remark. In a long text it opens or closes it, and the rest is pasted.
_MOST_WORDS = 60

Weights = dict[str, complex]
"""Each feature's two weights as one complex number, so that one addition takes both."""


def features(analysis: Analysis, cues: Sequence[Signal]) -> list[str]:
    words, others = _parts(analysis, cues)
    return [*words, *map(" ".join, pairwise([tone.EDGE, *words, tone.EDGE])), *others]


def _parts(analysis: Analysis, cues: Sequence[Signal]) -> tuple[list[str], list[str]]:
    words = tone.words_of(analysis.words, ())
    if len(words) > _MOST_WORDS:
        del words[_MOST_WORDS // 2 : -_MOST_WORDS // 2]
    return words, tone.summary(words, analysis.evidence) + [f"<{cue.name}>" for cue in cues]


class ObjectionModel:
    """Sums the weights of `features`, without spelling out the pairs."""

    def __init__(self, weights: Weights) -> None:
        self._bias = weights[tone.BIAS]
        after: dict[str, Weights] = {}
        for name, weight in weights.items():
            if len(pair := name.split(" ")) == 2:
                after.setdefault(pair[0], {})[intern(pair[1])] = weight
        self._known = {
            intern(name): (weights.get(name, 0j), after.get(name))
            for name in (tone.EDGE, *weights, *after)
        }

    def score(self, analysis: Analysis, cues: Sequence[Signal]) -> float:
        """0 for a calm turn, 0.5 for a flat correction and 1 for annoyance, in expectation."""
        words, others = _parts(analysis, cues)
        total, pairs = 0j, self._known[tone.EDGE][1]
        for name in (*words, tone.EDGE, *others):
            if pairs and name in pairs:
                total += pairs[name]
            if known := self._known.get(name):
                weight, pairs = known
                total += weight
            else:
                pairs = None
        odds = self._bias + total * tone.damping(2 * len(words) + 1 + len(others))
        mild, annoyed = exp(odds.real), exp(odds.imag)
        return (mild / 2 + annoyed) / (1 + mild + annoyed)


def shipped_weights() -> Weights:
    return {
        cells["feature"]: complex(*[float(cells[head]) for head in HEADS])
        for _, cells in read_table(WEIGHTS, ("feature", *HEADS), ())
    }


@cache
def shipped_model() -> ObjectionModel:
    return ObjectionModel(shipped_weights())
