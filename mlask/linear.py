"""The one linear scorer, and its weight files. Tone and kaoiro's word models both use it.

An utterance's *features* are its words, its pairs of adjacent words, and some labels that describe
it as a whole. A model has one or more *heads*. Each head has a weight for every feature, and
gives the log-odds of one class against a reference class.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from operator import add
from pathlib import Path
from sys import intern

from msgspec import Struct

from mlask.errors import LexiconError
from mlask.tables import read_table, write_table

BIAS = "<bias>"
EDGE = "<>"  # stands before the first word and after the last, so that each is in two pairs
LONG = 70  # words; more than the utterances that the models learned from
_MOST_FEATURES = 2 * LONG  # each word brings one pair
_DAMPING = 4  # an utterance of 12 features counts each in full, and a longer one for less
_LARGEST_WEIGHT = 100  # training gives less than 10, so a larger one is a damaged file

Weights = dict[str, tuple[float, ...]]
"""For each feature, its weight in each head."""


def counted_features(words: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Every feature, as often as it occurs. Training uses this, and `LinearModel` sums the same."""
    return [*words, *map(" ".join, pairwise([EDGE, *words, EDGE])), *labels]


def damping(size: int) -> float:
    """What each of an utterance's `size` features counts for, so that length alone says nothing.

    Beyond the lengths in the training text, the features are averaged.
    """
    if size < _MOST_FEATURES:
        return _DAMPING / sqrt(size + _DAMPING)
    return _DAMPING * sqrt(_MOST_FEATURES + _DAMPING) / (size + _DAMPING)


def is_word(feature: str) -> bool:
    """False for punctuation, labels, pairs and placeholders such as `<word>`."""
    return feature[:1].isalpha() and " " not in feature


class Term(Struct, gc=False):
    """What one word or label adds to the sums, together with the pair that it ends."""

    first: float  # the first two heads are summed for every utterance, so they have fields
    second: float
    weights: tuple[float, ...]
    lead: float  # first less second; 0 if neither half of the pair is a word that could be cited
    after: dict[str, "Term"]  # the term of each word that forms a known pair with this one


class LinearScore(Struct, gc=False):
    first: float  # the log-odds of the first head
    second: float  # 0 in a model with one head
    scale: float
    terms: list[Term]  # of each word, of the closing EDGE, and of each label that the model knows


class LinearModel:
    """Sums the weights of `counted_features` word by word, without building the pairs' names."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        nothing = (0.0,) * len(weights[BIAS])
        pairs = [pair for name in weights if len(pair := name.split(" ")) == 2]
        after: dict[str, dict[str, Term]] = {before: {} for before, _ in pairs}
        no_pairs: dict[str, Term] = {}
        # Equal numbers and words share one object, so that the model fits the processor's cache.
        share = dict[float, float]().setdefault

        def term(values: Sequence[float], name: str, has_word: bool) -> Term:
            row = tuple(map(share, values, values))
            first, second = row[0], row[1] if len(row) > 1 else 0.0
            lead = first - second if has_word else 0.0
            return Term(first, second, row, share(lead, lead), after.get(name, no_pairs))

        self.bias = term(weights[BIAS], "", False)
        self._unknown = term(nothing, "", False)
        self._terms = {
            intern(name): term(weights.get(name, nothing), name, is_word(name))
            for name in (EDGE, *weights, *after)
            if " " not in name or name.endswith(">")  # words and labels, but not pairs
        }
        self._edge = self._terms[EDGE]
        for before, word in pairs:
            both = list(map(add, weights[f"{before} {word}"], weights.get(word, nothing)))
            after[before][intern(word)] = term(both, word, is_word(before) or is_word(word))

    def score(self, words: Sequence[str], labels: Sequence[str]) -> LinearScore:
        known, unknown = self._terms, self._unknown
        term = self._edge
        terms = []
        first = second = 0.0
        for word in words:
            after = term.after
            term = after[word] if word in after else known.get(word, unknown)
            terms.append(term)
            first += term.first
            second += term.second
        term = term.after.get(EDGE, self._edge)
        terms.append(term)
        first += term.first
        second += term.second
        for label in labels:
            if label in known:
                term = known[label]
                terms.append(term)
                first += term.first
                second += term.second
        scale, bias = damping(2 * len(words) + 1 + len(labels)), self.bias
        return LinearScore(bias.first + first * scale, bias.second + second * scale, scale, terms)

    def all_log_odds(self, score: LinearScore) -> tuple[float, ...]:
        """The log-odds of every head."""
        totals = map(sum, zip(*[term.weights for term in score.terms], strict=False))
        scale = score.scale
        return tuple([b + t * scale for b, t in zip(self.bias.weights, totals, strict=False)])

    def log_odds(self, score: LinearScore, head: int) -> float:
        """The log-odds of any head, by its column."""
        total = 0.0
        for term in score.terms:
            total += term.weights[head]
        return self.bias.weights[head] + total * score.scale


def read_weights(path: Path, heads: Sequence[str]) -> Weights:
    weights: Weights = {}
    for place, cells in read_table(path, ["feature", *heads], ()):
        try:
            values = tuple([float(cells[head]) for head in heads])
        except ValueError:
            raise LexiconError(f"{place}: every weight must be a number") from None
        if not all(abs(value) < _LARGEST_WEIGHT for value in values):
            raise LexiconError(
                f"{place}: every weight must lie between -{_LARGEST_WEIGHT} and {_LARGEST_WEIGHT}"
            )
        weights[cells["feature"]] = values
    if BIAS not in weights:
        raise LexiconError(f"{path}: no {BIAS} row; make the file with `kaoiro lexicon train`")
    return weights


def write_weights(path: Path, comment: str, heads: Sequence[str], weights: Weights) -> None:
    rows = ([name, *(f"{value:g}" for value in values)] for name, values in weights.items())
    write_table(path, comment, ["feature", *heads], rows)
