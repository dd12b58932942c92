"""A linear model over a user turn's words, pairs of words and listed phrases."""

from collections.abc import Sequence
from pathlib import Path
from sys import intern

from kaoiro.conversation.turn import Signal
from mlask import Analysis, tone
from mlask.tables import read_table

# What we look for is a short remark. It opens or closes a long text, whose rest is pasted.
_MOST_WORDS = 60

Weights = dict[str, complex]
"""Each feature's one or two weights as one complex number, so that one addition takes both."""


def features(analysis: Analysis, cues: Sequence[Signal]) -> list[str]:
    return tone.counted_features(_words(analysis), analysis.evidence) + _labels(cues)


def _words(analysis: Analysis) -> list[str]:
    words = tone.words_of(analysis.words, ())
    if len(words) > _MOST_WORDS:
        del words[_MOST_WORDS // 2 : -_MOST_WORDS // 2]
    return words


def _labels(cues: Sequence[Signal]) -> list[str]:
    return [f"<{cue.name}>" for cue in cues]


class WordModel:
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

    def log_odds(self, analysis: Analysis, cues: Sequence[Signal]) -> complex:
        words = _words(analysis)
        others = tone.summary(words, analysis.evidence) + _labels(cues)
        total, pairs = 0j, self._known[tone.EDGE][1]
        for name in (*words, tone.EDGE, *others):
            if pairs and name in pairs:
                total += pairs[name]
            if known := self._known.get(name):
                weight, pairs = known
                total += weight
            else:
                pairs = None
        return self._bias + total * tone.damping(2 * len(words) + 1 + len(others))


def read_weights(path: Path, heads: Sequence[str]) -> Weights:
    return {
        cells["feature"]: complex(*[float(cells[head]) for head in heads])
        for _, cells in read_table(path, ("feature", *heads), ())
    }
