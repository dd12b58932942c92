"""Tone: the feeling that no listed word carries, read by a linear model over the tokens."""

import re
from collections.abc import Sequence
from functools import cache
from math import exp
from pathlib import Path

from mlask.emotions import Emotion
from mlask.errors import LexiconError
from mlask.language import Language
from mlask.linear import EDGE, LinearModel, LinearScore, is_word, read_weights
from mlask.tables import read_text
from mlask.tokens import TaggedText, Word

# The heads give the log-odds of positive and of negative against neutral; of anger, fear and
# dislike against sorrow; and of relief against joy.
HEADS = ("positive", "negative", "ikari", "kowa", "iya", "yasu")
NEGATIVE_TYPES = (Emotion.AWARE, Emotion.IKARI, Emotion.KOWA, Emotion.IYA)
POSITIVE_TYPES = (Emotion.YOROKOBI, Emotion.YASU)
_YASU = HEADS.index(Emotion.YASU)
_FAINTEST_CUE = 0.3  # a word that favours a side by less would be misleading as evidence
_LANGUAGE_LINE = re.compile(r'^"?# language: *(\w+)', re.MULTILINE)
_UNSTATED_LANGUAGE = "ja"  # the first release knew no other, and wrote no such line

Cue = tuple[int, int, str]  # start, end, feature


def likeliest_side(score: LinearScore) -> tuple[int, float]:
    """The sign of the likeliest polarity, and its probability."""
    positive, negative = score.first, score.second
    if positive <= 0.0 and negative <= 0.0:
        return 0, 1.0 / (1.0 + exp(positive) + exp(negative))
    if positive >= negative:
        return 1, 1.0 / (1.0 + exp(negative - positive) + exp(-positive))
    return -1, 1.0 / (1.0 + exp(positive - negative) + exp(-negative))


def likeliest_emotion(model: LinearModel, score: LinearScore, sign: int) -> Emotion:
    if sign > 0:
        return POSITIVE_TYPES[model.log_odds(score, _YASU) > 0.0]
    ikari = kowa = iya = 0.0
    for term in score.terms:  # one pass for the three heads
        _, _, angry, afraid, averse, _ = term.weights
        ikari += angry
        kowa += afraid
        iya += averse
    bias, scale = model.bias.weights, score.scale
    odds = [0.0, bias[2] + ikari * scale, bias[3] + kowa * scale, bias[4] + iya * scale]
    return NEGATIVE_TYPES[odds.index(max(odds))]


def strongest_cue(
    utterance: TaggedText, words: list[str], score: LinearScore, sign: int
) -> Cue | None:
    """The word that most favours this side, with the word before it if the two form a pair.

    Punctuation and grammar words alone are never cited: です or よ carries no feeling by itself.
    """
    side, best, last = float(sign), _FAINTEST_CUE, -1
    index = -1
    for term in score.terms:
        index += 1
        if term.lead * side > best and _pair_has_content(utterance, words, index, score):
            best, last = term.lead * side, index
    if last < 0:
        return None
    first = last
    if last < len(words) and is_word(words[last]):
        last += 1
    if first and is_word(words[first - 1]):
        first -= first == last or words[first] in score.terms[first - 1].after
    return utterance.starts[first], utterance.ends[last], " ".join(words[first:last])


def has_content(utterance: TaggedText, words: list[str]) -> bool:
    """Marks, numbers and grammar words alone have no tone."""
    pairs = zip(words, utterance.words, strict=True)
    return any(is_word(name) and not word.grammatical for name, word in pairs)


def _pair_has_content(
    utterance: TaggedText, words: list[str], index: int, score: LinearScore
) -> bool:
    """Whether the word at this index, or the one that it forms a pair with, has a meaning."""
    word = words[index] if index < len(words) else EDGE
    if index < len(words) and _is_citable(utterance.words[index], word):
        return True
    return (
        index > 0
        and word in score.terms[index - 1].after
        and _is_citable(utterance.words[index - 1], words[index - 1])
    )


def _is_citable(word: Word, name: str) -> bool:
    return not (word.grammatical or word.particle) and is_word(name)


def load(languages: Sequence[Language], paths: Sequence[Path]) -> dict[Language, LinearModel]:
    """For each language, the model in the file that is for it, or else the one that ships."""
    own: dict[str, Path] = {}
    for path in paths:
        stated = _LANGUAGE_LINE.search(read_text(path))
        code = stated[1] if stated else _UNSTATED_LANGUAGE
        if all(code != language.code for language in languages):
            raise LexiconError(f"{path}: these weights are for {code!r}, which is not enabled")
        if own.setdefault(code, path) != path:
            raise LexiconError(f"{path}: {own[code]} already holds the weights for {code!r}")
    return {
        each: _read(own[each.code]) if each.code in own else _shipped(each) for each in languages
    }


def _read(path: Path) -> LinearModel:
    return LinearModel(read_weights(path, HEADS))


@cache
def _shipped(language: Language) -> LinearModel:
    return _read(language.directory / "tone.tsv")
