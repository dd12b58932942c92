"""Tone: the feeling that no listed word carries, read by a linear model over the tokens."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mlask.analysis import Evidence, Kind, cite
from mlask.emotions import Emotion
from mlask.errors import LexiconError
from mlask.lexicon import Row
from mlask.matching import Match
from mlask.tables import SHIPPED, read_table
from mlask.tokens import PAUSE, QUESTION, STOP, Token

# Each feature has four log-odds: positive and negative against neutral, anger against sorrow,
# and relief against joy.
HEADS = ("positive", "negative", "ikari", "yasu")
BIAS = "<bias>"
_EDGE = "<>"
_BY_SURFACE = frozenset({"助詞", "助動詞"})
_MARKS = frozenset("！…〜・♪")
_HIDDEN = frozenset({"固有名詞", "数詞"})

Weights = dict[str, tuple[float, ...]]


class Tone(NamedTuple):
    positive: float  # probabilities
    negative: float
    anger: float  # log-odds
    relief: float

    def emotion(self, sign: float) -> Emotion:
        if sign > 0:
            return Emotion.YASU if self.relief > 0 else Emotion.YOROKOBI
        return Emotion.IKARI if self.anger > 0 else Emotion.AWARE


def words_of(
    tokens: Sequence[Token], matches: Sequence[Match[Row]], found: Sequence[Evidence]
) -> list[str]:
    """One word for each token, as the model sees it.

    Names, numbers and unknown words are hidden, so that they are neither learned nor published.
    So is a phrase that grammar has ruled out or reversed, so that tone cannot bring it back.
    """
    words = [
        token.surface
        if token.pos in _BY_SURFACE or token.surface in _MARKS
        else token.key
        if token.key in (STOP, PAUSE, QUESTION) or (token.reading and token.subpos not in _HIDDEN)
        else "<word>"
        for token in tokens
    ]
    for match, each in zip(matches, found, strict=True):
        if each.shifts and (not each.weight or each.weight * match.value.sign < 0):
            words[match.first : match.last] = ["<phrase>"] * (match.last - match.first)
    return words


def features(words: Sequence[str], found: Sequence[Evidence]) -> set[str]:
    """Words, pairs of words, and what the lexicon found."""
    present = {BIAS, *words, *map(" ".join, zip([_EDGE, *words], [*words, _EDGE], strict=True))}
    for each in found:
        if each.weight:
            side = "+" if each.weight > 0 else "-"
            present.add(f"<{side}{'strong' if abs(each.weight) > 0.6 else 'weak'}>")
            present.update([f"<{emotion}>" for emotion in each.emotions])
    return present


class ToneModel:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    def read(self, present: set[str]) -> Tone:
        known = list(filter(None, map(self.weights.get, present)))
        positive, negative, anger, relief = map(math.fsum, zip(*known, strict=True))
        # A long text would otherwise be called emotional for its length alone.
        scale = damping(len(present))
        bias = self.weights[BIAS]
        positive = math.exp(min(bias[0] + (positive - bias[0]) * scale, 50))
        negative = math.exp(min(bias[1] + (negative - bias[1]) * scale, 50))
        total = 1 + positive + negative
        anger = bias[2] + (anger - bias[2]) * scale
        relief = bias[3] + (relief - bias[3]) * scale
        return Tone(positive / total, negative / total, anger, relief)

    def cue(self, text: str, tokens: Sequence[Token], words: list[str], sign: float) -> Evidence:
        """The word or pair of words that speaks most for one side; empty if none can be shown."""
        head = 0 if sign > 0 else 1
        weights = self.weights
        best, start, end, phrase = 0.0, 0, 0, ""
        previous, carried = "<", 0.0
        for index, word in enumerate(words):
            single = weights.get(word)
            own = single[head] if single else 0.0
            if word[0] != "<":
                if own > best:
                    best, start, end, phrase = own, tokens[index].start, tokens[index].end, word
                pair = previous[0] != "<" and weights.get(f"{previous} {word}")
                if pair and pair[head] + carried + own > best:
                    best, phrase = pair[head] + carried + own, f"{previous} {word}"
                    start, end = tokens[index - 1].start, tokens[index].end
            previous, carried = word, own
        return cite(text, Kind.TONE, start, end, phrase)


def damping(size: int) -> float:
    """What each of an utterance's `size` features counts for."""
    return 4 / math.sqrt(size + 4)


def load(path: Path | None = None) -> ToneModel:
    return _read(path) if path else _shipped()


@cache
def _shipped() -> ToneModel:
    return _read(SHIPPED / "tone.tsv")


def _read(path: Path) -> ToneModel:
    weights: Weights = {}
    for place, cells in read_table(path, ["feature", *HEADS], ()):
        try:
            values = tuple([float(cells[head]) for head in HEADS])
        except ValueError:
            raise LexiconError(f"{place}: every weight must be a number") from None
        if not all(abs(value) < 1000 for value in values):
            raise LexiconError(f"{place}: every weight must lie between -1000 and 1000")
        weights[cells["feature"]] = values
    if BIAS not in weights:
        raise LexiconError(f"{path}: no {BIAS} row; make the file with `kaoiro lexicon train`")
    return ToneModel(weights)
