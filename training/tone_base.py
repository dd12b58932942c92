"""Builds tone_base.tsv, the weights that `kaoiro lexicon train --fresh` starts from.

The file stands in for the model-written text, which is not installed. It holds the weights that
the text teaches, and for each feature how firmly it teaches them (a diagonal Laplace
approximation). Without the second part, a user's text from one domain would overwrite what the
model knows of the others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from mlask import tone_fit
from mlask.lang import LANGUAGES
from mlask.language import Language
from mlask.linear import BIAS, damping, write_weights
from mlask.tone_examples import ToneExample
from training.tone import model_written

# Stands for p(1 - p) in the loss's second derivative. With this value, training on parts of
# NAIST's training set scored as it did when the model-written text itself was added to them.
_CURVATURE = 0.15

_CREDIT = """\
Where `kaoiro lexicon train --fresh` starts. Written by training/tone_base.py.
Learned from model-written text alone. Licence: BSD-3-Clause."""


def build(language: str, output: Path) -> None:
    examples = [example for domain in model_written(language).values() for example in domain]
    precisions = _precisions(examples, LANGUAGES[language])
    rows = {
        name: (*weights, round(precisions[name] ** -0.5, 2))
        for name, weights in tone_fit.fit(examples, language=LANGUAGES[language]).items()
    }
    write_weights(output, _CREDIT, tone_fit.BASE_COLUMNS, rows)


def _precisions(examples: Iterable[ToneExample], language: Language) -> dict[str, float]:
    precisions = defaultdict[str, float](lambda: tone_fit.PENALTY)
    for example in examples:
        present = tone_fit.features_of(example.text, language)
        precisions[BIAS] += _CURVATURE * example.weight
        for name, count in Counter(present).items():
            precisions[name] += _CURVATURE * example.weight * (count * damping(len(present))) ** 2
    return precisions
