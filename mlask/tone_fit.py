"""Fits the tone model to labelled text, for `kaoiro lexicon train`. Needs numpy and scipy."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from mlask import loader, tone
from mlask.emotions import Emotion, Polarity
from mlask.errors import LexiconError
from mlask.expressions import read_symbols
from mlask.features import COMPLAINTS, labels_of, words_of
from mlask.lang.ja import JAPANESE
from mlask.language import Language
from mlask.language_choice import choose
from mlask.linear import BIAS, Weights, counted_features, damping, read_weights, write_weights
from mlask.tone_examples import ToneExample, read_examples, read_user_turns

SHIPPED_WEIGHTS = "tone.tsv"
BASE_WEIGHTS = "tone_base.tsv"  # learned from model-written text alone
# `spread` is how far new text may move a feature's polarity weights, as a standard deviation.
BASE_COLUMNS = (*tone.HEADS, "spread")
SMALLEST_WEIGHT = 0.05  # a feature whose weights are all smaller is left out of the file

# The next five were chosen with `python -m training.cross_validation tone`.
PENALTY = 1.2  # how strongly each weight is drawn toward its prior
_FEWEST_UTTERANCES = 2  # a rarer feature is noise, and might be someone's own words
_CALM = 2.0  # the weight of a turn from a dialogue in which nobody is upset
_SMALL_TALK = 0.6  # lower, because everyday chat is only mostly calm
_FEELING = 1.25  # raises positive and negative examples, to offset all that calm text

_UNLABELLED = 0.25  # what a calm turn counts toward _FEWEST_UTTERANCES, as it has no label
_CONVERGED = 1e-10  # tight enough for two machines to agree on the two decimals that are written
_POLARITY_HEADS, _NEGATIVE_HEADS, _POSITIVE_HEADS = slice(0, 2), slice(2, 5), slice(5, 6)
_SIDES = {
    Polarity.NEUTRAL: [True, False, False],
    Polarity.POSITIVE: [False, True, False],
    Polarity.NEGATIVE: [False, False, True],
    None: [True, True, False],
}

_TITLE = "Weights of the tone model, written by `kaoiro lexicon train`."
_LICENCES = {
    "en": """\
The shipped weights, and any adapted from them, are learned from GoEmotions (Demszky et al. 2020,
Google; Apache-2.0) and model-written text.""",
    "ja": """\
Licence: CC BY-SA 4.0 (https://creativecommons.org/licenses/by-sa/4.0/). The shipped weights, and
any adapted from them, are learned from the NAIST emotional dialogue corpus (Yoshino, Ishikawa,
Mizukami, Sakti, Suzuki and Nakamura, LREC 2018; JST PRESTO JPMJPR165B; CC BY-SA 4.0), the
Accommodation Search Dialog Corpus (Megagon Labs; CC BY 4.0), RealPersonaChat (nu-dialogue;
CC BY-SA 4.0) and model-written text.""",
}


def calm_examples(texts: Iterable[str]) -> list[ToneExample]:
    """Examples from turns in which nobody is upset."""
    return [ToneExample(text, None, (), _CALM) for text in texts]


def small_talk_examples(texts: Iterable[str], language: Language = JAPANESE) -> list[ToneExample]:
    """Examples from everyday chat. A turn is taken as calm unless it holds a negative phrase."""
    quiet = [text for text in texts if COMPLAINTS.isdisjoint(features_of(text, language))]
    return [ToneExample(text, None, (), _SMALL_TALK) for text in quiet]


def fit(
    examples: Sequence[ToneExample],
    prior: Weights | None = None,
    spreads: Mapping[str, float] | None = None,
    language: Language = JAPANESE,
) -> Weights:
    """Logistic regression, drawn toward `prior`, so that a little text changes it only a little.

    A feature with a small spread keeps its polarity weights more firmly than the others do.
    """
    prior, spreads = prior or {}, spreads or {}
    present = [features_of(example.text, language) for example in examples]
    counts: defaultdict[str, float] = defaultdict(float)
    for example, each in zip(examples, present, strict=True):
        for feature in set(each):
            counts[feature] += 1 if example.polarity else _UNLABELLED
    learned = {feature for feature, count in counts.items() if count >= _FEWEST_UTTERANCES}
    names = sorted({BIAS, *learned, *prior})
    design = _design(present, names)
    start = np.array([prior.get(name, (0.0,) * len(tone.HEADS)) for name in names])
    even = np.full((len(names), 1), PENALTY)
    firm = np.array([[spreads[name] ** -2 if name in spreads else PENALTY] for name in names])
    felt = (Polarity.POSITIVE, Polarity.NEGATIVE)
    weights = np.array([e.weight * (_FEELING if e.polarity in felt else 1) for e in examples])

    # The classes that each example allows, with each head's reference class first.
    heads = (
        (_POLARITY_HEADS, firm, [_SIDES[example.polarity] for example in examples]),
        (_NEGATIVE_HEADS, even, [_has(example, *tone.NEGATIVE_TYPES) for example in examples]),
        (_POSITIVE_HEADS, even, [_has(example, *tone.POSITIVE_TYPES) for example in examples]),
    )
    fitted = start.copy()
    for columns, penalties, classes in heads:
        allowed = np.array(classes, dtype=bool)
        told = allowed.any(axis=1)
        if told.any():
            fitted[:, columns] = _regress(
                design[told], allowed[told], weights[told], start[:, columns], penalties
            )
    return {
        name: tuple(round(float(value), 2) + 0.0 for value in values)
        for name, values in zip(names, fitted, strict=True)
        if name == BIAS or np.abs(values).max() >= SMALLEST_WEIGHT
    }


def train(
    paths: Iterable[Path],
    output: Path,
    calm: Iterable[Path] = (),
    small_talk: Iterable[Path] = (),
    fresh: bool = False,
    language: Language = JAPANESE,
) -> tuple[int, int]:
    """Writes weights, and returns the numbers of examples and of features.

    It adapts the shipped weights, or with `fresh` the base weights, which no corpus has shaped.
    """
    examples = [example for path in paths for example in read_examples(path)]
    _check_language(examples, language)
    examples += calm_examples(text for path in calm for text in read_user_turns(path))
    everyday = [text for path in small_talk for text in read_user_turns(path)]
    examples += small_talk_examples(everyday, language)
    if fresh:
        base = read_weights(language.directory / BASE_WEIGHTS, BASE_COLUMNS)
        prior = {name: row[:-1] for name, row in base.items()}
        weights = fit(examples, prior, {name: row[-1] for name, row in base.items()}, language)
    else:
        shipped = read_weights(language.directory / SHIPPED_WEIGHTS, tone.HEADS)
        weights = fit(examples, shipped, language=language)
    write(weights, output, language)
    return len(examples), len(weights)


def write(weights: Weights, output: Path, language: Language = JAPANESE) -> None:
    comment = f"language: {language.code}\n{_TITLE}\n{_LICENCES[language.code]}"
    write_weights(output, comment, tone.HEADS, weights)


def features_of(text: str, language: Language = JAPANESE) -> list[str]:
    lexicon = loader.load(language)
    normalized = language.normalize(text)
    utterance = language.tag(text, normalized)
    matches = lexicon.expressions.find(utterance.words)
    phrases, overruled = language.read_in_context(utterance, matches)
    symbols = read_symbols(text, normalized, lexicon.emoticons, felt=True)
    words = words_of(utterance.words, overruled)
    return counted_features(words, labels_of(words, phrases + symbols))


def _check_language(examples: Sequence[ToneExample], language: Language) -> None:
    foreign = sum(choose([language], each.text, None)[0] is None for each in examples)
    if foreign * 2 > len(examples):
        raise LexiconError(f"most of the text is not {language.name}; name its language")


def _has(example: ToneExample, *emotions: Emotion) -> list[bool]:
    return [each in example.emotions for each in emotions]


def _design(present: Sequence[list[str]], names: Sequence[str]) -> Any:
    index = {name: column for column, name in enumerate(names)}
    cells = [
        (1.0 if name == BIAS else damping(len(each)), row, index[name])
        for row, each in enumerate(present)
        for name in (BIAS, *sorted(each))
        if name in index
    ]
    values, rows, columns = zip(*cells, strict=True)
    return sparse.csr_matrix((values, (rows, columns)), shape=(len(present), len(names)))


def _regress(design: Any, allowed: Any, weights: Any, start: Any, penalties: Any) -> Any:
    """Multinomial logistic regression, with a penalty on the distance from `start`.

    scikit-learn can draw weights only toward zero, and cannot take an example with two classes.
    """

    # Each weight moves in units of its own spread. Otherwise unequal penalties slow the solver.
    unit = np.sqrt(PENALTY / penalties)

    def loss(flat: Any) -> tuple[float, Any]:
        change = unit * flat.reshape(start.shape)
        logits = np.pad(design @ (start + change), ((0, 0), (1, 0)))
        possible = np.where(allowed, logits, -np.inf)
        surprise = special.logsumexp(logits, axis=1) - special.logsumexp(possible, axis=1)
        value = (surprise * weights).sum() + (penalties * change**2).sum() / 2
        error = special.softmax(logits, axis=1) - special.softmax(possible, axis=1)
        error = error[:, 1:] * weights[:, None]
        return value, (unit * (design.T @ error + penalties * change)).ravel()

    result = optimize.minimize(
        loss, np.zeros(start.size), jac=True, method="L-BFGS-B", tol=_CONVERGED
    )
    return start + unit * result.x.reshape(start.shape)
