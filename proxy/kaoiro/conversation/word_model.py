"""The first learned layer: what a turn's own words suggest, whatever came before it.

There is one linear model for each role, and `training/word_models.py` makes the weights. Each head
gives the log-odds that a turn has one of the labels of the training text.
"""

from collections.abc import Sequence
from functools import cache

from kaoiro.conversation.turn import Role, Signal
from mlask import Analysis
from mlask.features import labels_of, words_of
from mlask.lang.ja import JAPANESE
from mlask.linear import LinearModel, read_weights

OBJECTIONS = ("repeats", "corrects", "puzzled", "complains", "cold", "gives_up")
"""A turn with any of these labels also has the label `objects`."""
WORD_HEADS = {
    Role.USER: (
        *("objects", *OBJECTIONS, "asks_for_person", "abusive"),
        *("negative", "confides", "thanks", "approves"),
    ),
    Role.AGENT: ("misunderstands", "deflects", "fails", "repeats", "declines", "consoles", "chats"),
}
# An objection or a request is a short remark. In a long text it comes at the start or the end,
# and the middle is usually pasted.
_WORDS_AT_EACH_END = 30

ModelInput = tuple[Sequence[str], list[str]]
"""Words and labels, as `mlask.linear.LinearModel.score` takes them."""


def user_input(analysis: Analysis, cues: Sequence[Signal], quoted: Sequence[range]) -> ModelInput:
    """The words at the `quoted` indices are hidden, because they are not the user's own."""
    words = words_of(analysis.words, quoted)
    del words[_WORDS_AT_EACH_END:-_WORDS_AT_EACH_END]
    return words, labels_of(words, analysis.evidence) + _cue_labels(cues)


def agent_input(terms: Sequence[str], cues: Sequence[Signal]) -> ModelInput:
    """An agent's turn is not tokenized, which would double the cost of an exchange."""
    return terms, _cue_labels(cues)


def _cue_labels(cues: Sequence[Signal]) -> list[str]:
    return [f"<{cue.name}>" if cue.strength == 1 else f"<weak {cue.name}>" for cue in cues]


@cache
def word_model(role: Role) -> LinearModel:
    return LinearModel(read_weights(JAPANESE.directory / f"{role}_words.tsv", WORD_HEADS[role]))
