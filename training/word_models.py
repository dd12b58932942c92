"""Builds user_words.tsv and agent_words.tsv: one logistic regression for each label."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from kaoiro.conversation import Role, Turn
from kaoiro.conversation.reader import with_odds
from kaoiro.conversation.word_model import WORD_HEADS
from mlask.linear import BIAS, LinearModel, Weights, counted_features, damping, write_weights
from training.corpus_text import labelled_chats
from training.labelled_text import FOLDS, LabelledChat, LabelledTurn

SMALLEST_WEIGHT = 0.3  # a feature whose weights are all smaller is left out of the file
_INVERSE_PENALTY = 1.5  # scikit-learn's C
_FEWEST_TEXTS = 3  # a rarer feature is noise
# At scikit-learn's default the fit stops early, at a point that differs from machine to machine.
_CONVERGED = 1e-7

CREDITS = {
    "en": """\
Weights made by training/{script}.py.
Learned from model-written text, GoEmotions (Demszky et al. 2020, Google; Apache-2.0), ConvAbuse
(Cercas Curry, Abercrombie and Rieser 2021; CC BY 4.0), Bitext's support requests
(CDLA-Sharing-1.0), AB-ReDial (Siro, Aliannejadi and de Rijke; MIT, on ReDial, CC BY 4.0), DBDC3
(its organisers; MIT) and DUO (Numaya et al. 2025; Apache-2.0).""",
    "ja": """\
Weights made by training/{script}.py. CC BY-SA 4.0.
Learned from model-written text, RealPersonaChat (nu-dialogue; CC BY-SA 4.0), NAIST's dialogues
with a robot (Yoshino et al., LREC 2018; CC BY-SA 4.0), the Accommodation Search Dialog Corpus
(Megagon Labs; CC BY 4.0), the Japanese Toxic Dataset (inspection-ai; Apache-2.0), the Dialogue
System Live Competition 3 (Higashinaka et al. 2020; MIT), DBDC3 (its organisers; MIT) and DUO
(Numaya et al. 2025; Apache-2.0).""",
}

ReadChat = tuple[LabelledChat, list[Turn]]


def build(language: str, role: Role, output: Path) -> None:
    credit = CREDITS[language].format(script="word_models")
    write_weights(output, credit, WORD_HEADS[role], fit(role, labelled_chats(language)))


def fit(role: Role, chats: Iterable[LabelledChat]) -> Weights:
    rows = [
        (counted_features(*given), turn)
        for chat in chats
        for turn in chat.turns
        if turn.reading[0].role is role and (given := turn.reading[1])
    ]
    texts = Counter(name for present, _ in rows for name in set(present))
    vectorizer = DictVectorizer()
    design = vectorizer.fit_transform(
        {
            name: count * damping(len(present))
            for name, count in Counter(present).items()
            if texts[name] >= _FEWEST_TEXTS
        }
        for present, _ in rows
    )
    turns = [turn for _, turn in rows]
    table = regress(design, turns, WORD_HEADS[role], _INVERSE_PENALTY).round(2) + 0.0  # no -0.0
    return {
        name: tuple(values)
        for name, values in zip([BIAS, *vectorizer.feature_names_], table.tolist(), strict=True)
        if name == BIAS or max(map(abs, values)) >= SMALLEST_WEIGHT
    }


def regress(
    design: Any, turns: Sequence[LabelledTurn], heads: Sequence[str], inverse_penalty: float
) -> Any:
    """The biases, and then each column's weights. A head learns from the turns that know it."""
    columns = []
    weights = np.array([turn.weight for turn in turns])
    for head in heads:
        known = np.array([head in turn.known for turn in turns])
        labels = np.array([head in turn.labels for turn in turns])
        model = LogisticRegression(C=inverse_penalty, solver="newton-cg", tol=_CONVERGED)
        model.fit(design[known], labels[known], sample_weight=weights[known])
        columns.append([*model.intercept_, *model.coef_[0]])
    return np.array(columns).T


@cache
def read_unseen(language: str) -> list[ReadChat]:
    """Each chat, read by word models that did not learn from its fold.

    The later layers learn from these. A model's odds on its own training text are far too sure.
    """
    chats, read = labelled_chats(language), []
    for fold in range(FOLDS):
        others = [chat for chat in chats if chat.fold != fold]
        models = {role: LinearModel(fit(role, others)) for role in Role}
        for chat in (chat for chat in chats if chat.fold == fold):
            read.append(
                (
                    chat,
                    [with_odds(turn.reading, models[turn.reading[0].role]) for turn in chat.turns],
                )
            )
    return read
