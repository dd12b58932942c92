"""Tone: the feeling that no listed word carries, read by a linear model over the tokens."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mlask.analysis import Evidence
from mlask.emotions import Emotion
from mlask.errors import LexiconError
from mlask.matching import BREAKS
from mlask.tables import SHIPPED, read_table
from mlask.tokens import PAUSE, QUESTION, STOP, Token

# A feature's log-odds: positive and negative against neutral; anger, fear and dislike against
# sorrow; and relief against joy.
HEADS = ("positive", "negative", "ikari", "kowa", "iya", "yasu")
NEGATIVE_TYPES = (Emotion.AWARE, Emotion.IKARI, Emotion.KOWA, Emotion.IYA)
POSITIVE_TYPES = (Emotion.YOROKOBI, Emotion.YASU)
BIAS = "<bias>"
COMPLAINTS = frozenset({"<-strong>", "<-weak>"})
_EDGE = "<>"
_FAINTEST_CUE = 0.2
_BY_SURFACE = frozenset({"助詞", "助動詞"})
_MARKS = frozenset("！…〜・♪")
_HIDDEN = frozenset({"固有名詞", "数詞"})

Cue = tuple[int, int, str]  # start, end, feature
Weights = dict[str, tuple[float, ...]]


class Tone(NamedTuple):
    sign: int  # of the likeliest polarity
    probability: float
    emotion: Emotion | None


def words_of(tokens: Sequence[Token], overruled: Sequence[range]) -> list[str]:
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
    for span in overruled:
        words[span.start : span.stop] = ["<phrase>"] * len(span)
    return words


def features(words: Sequence[str], found: Sequence[Evidence]) -> set[str]:
    """Words, pairs of words, and what the lexicon found."""
    present = {BIAS, *words, *map(" ".join, zip([_EDGE, *words], [*words, _EDGE], strict=True))}
    present.add(" ".join([*words[-3:], _EDGE]))
    present.add(f"<length {len(words).bit_length()}>")
    for each in found:
        present.update([f"<{shift}>" for shift in each.shifts])
        if each.weight:
            side = "+" if each.weight > 0 else "-"
            present.add(f"<{side}{'strong' if abs(each.weight) > 0.6 else 'weak'}>")
            present.update([f"<{emotion}>" for emotion in each.emotions])
    return present


class ToneModel:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    def read(self, present: set[str]) -> Tone:
        known = filter(None, map(self.weights.get, present))
        scale = damping(len(present))
        positive, negative, ikari, kowa, iya, yasu = [
            bias + (math.fsum(column) - bias) * scale
            for bias, column in zip(self.weights[BIAS], zip(*known, strict=True), strict=True)
        ]
        top = max(positive, negative, 0.0)
        probability = 1 / (math.exp(positive - top) + math.exp(negative - top) + math.exp(-top))
        if top == 0:
            return Tone(0, probability, None)
        if top == positive:
            return Tone(1, probability, POSITIVE_TYPES[yasu > 0])
        odds = [0.0, ikari, kowa, iya]
        return Tone(-1, probability, NEGATIVE_TYPES[odds.index(max(odds))])

    def cue(self, tokens: Sequence[Token], words: list[str], sign: int) -> Cue | None:
        """The word or pair of words that speaks most for one side."""
        if not sign:
            return None
        head = 0 if sign > 0 else 1
        weights = self.weights
        best, start, end, phrase = _FAINTEST_CUE, 0, 0, ""
        previous, carried = "<", 0.0
        for index, word in enumerate(words):
            single = weights.get(word)
            own = single[head] if single else 0.0
            if tokens[index].pos in BREAKS:
                word = "<"  # punctuation may stand for a line that was left out
            if word[0] != "<":
                if own > best:
                    best, start, end, phrase = own, tokens[index].start, tokens[index].end, word
                pair = previous[0] != "<" and weights.get(f"{previous} {word}")
                if pair and pair[head] + carried + own > best:
                    best, phrase = pair[head] + carried + own, f"{previous} {word}"
                    start, end = tokens[index - 1].start, tokens[index].end
            previous, carried = word, own
        return (start, end, phrase) if phrase else None


def damping(size: int) -> float:
    """What each of an utterance's `size` features counts for: length alone is no emotion."""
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
