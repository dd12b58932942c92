"""Objections that no listed phrase carries, read by a linear model over a user turn's words.

People object in too many ways to list, and mostly without an emotion word.
`benchmarks/attitude_objections.py` trains the weights.
"""

from collections.abc import Iterable
from functools import cache
from math import exp

from kaoiro.conversation.turn import Signal
from mlask import Analysis, tone
from mlask.tables import SHIPPED, read_table

WEIGHTS = SHIPPED / "objections.tsv"
HEADS = ("mild", "annoyed")  # log-odds against calm
# An objection is a short remark. In a long text it opens or closes it, and the rest is pasted.
_MOST_TOKENS = 60


def features(analysis: Analysis, cues: Iterable[Signal]) -> set[str]:
    tokens = analysis.tokens
    if len(tokens) > _MOST_TOKENS:
        tokens = tokens[: _MOST_TOKENS // 2] + tokens[-_MOST_TOKENS // 2 :]
    present = tone.features(tone.words_of(tokens, ()), analysis.evidence)
    present.discard(tone.BIAS)
    present.update([f"<{cue.name}>" for cue in cues])
    return present


def objection(present: set[str], weights: dict[str, complex]) -> float:
    """0 for a calm turn, 0.5 for a flat correction and 1 for plain annoyance, in expectation."""
    known = sum(filter(None, map(weights.get, present)), 0j)
    odds = weights[tone.BIAS] + known * tone.damping(len(present))
    mild, annoyed = exp(odds.real), exp(odds.imag)
    return (mild / 2 + annoyed) / (1 + mild + annoyed)


@cache
def shipped_weights() -> dict[str, complex]:
    """Each feature's two weights as one complex number, so that one `sum` adds up both."""
    return {
        cells["feature"]: complex(*[float(cells[head]) for head in HEADS])
        for _, cells in read_table(WEIGHTS, ("feature", *HEADS), ())
    }
