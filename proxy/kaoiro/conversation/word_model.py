"""The first learned layer: what a turn's own words suggest, whatever came before it.

There is one linear model for each role and language, and `training/word_models.py` makes the
weights. Each head gives the log-odds that a turn has one of the labels of the training text.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from kaoiro.conversation.turn import Role, Signal
from mlask import Analysis
from mlask.features import labels_of
from mlask.lang import LANGUAGES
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
# One sentence is enough for these, so an order number or a story beside it must not dilute it.
_SENTENCE_HEADS = {
    f"<user_{head}>": WORD_HEADS[Role.USER].index(head) for head in ("asks_for_person", "abusive")
}

ModelInput = tuple[Sequence[str], list[str]]
"""Words and labels, as `mlask.linear.LinearModel.score` takes them."""


def user_input(
    words: list[str], analysis: Analysis, cues: Sequence[Signal], stop: str
) -> ModelInput:
    # Polite writers end with a full stop more often, but 死ね。 is no milder than 死ね.
    if len(words) > 1 and words[-1] == stop:
        words.pop()
    del words[_WORDS_AT_EACH_END:-_WORDS_AT_EACH_END]
    return words, labels_of(words, analysis.evidence) + _cue_labels(cues)


def agent_input(terms: Sequence[str], cues: Sequence[Signal]) -> ModelInput:
    return terms, _cue_labels(cues)


def turn_odds(
    model: LinearModel, words: Sequence[str], labels: list[str], sentence_ends: Sequence[str]
) -> tuple[float, ...]:
    """The log-odds of each head.

    With a listed request for a person or a listed insult, that head takes the odds of the
    likeliest sentence if they are higher than those of the whole turn.
    """
    odds = model.all_log_odds(model.score(words, labels))
    for label, head in _SENTENCE_HEADS.items():
        if label in labels:
            findings = labels[len(labels_of(words, ())) :]  # without the turn's ending and length
            scores = (
                model.score(each, labels_of(each, ()) + findings)
                for each in _sentences(words, sentence_ends)
            )
            best = max(odds[head], *(model.log_odds(score, head) for score in scores))
            odds = (*odds[:head], best, *odds[head + 1 :])
    return odds


def _sentences(words: Sequence[str], sentence_ends: Sequence[str]) -> list[Sequence[str]]:
    """Each as if it were the whole turn, and so without its full stop."""
    ends = [index + 1 for index, word in enumerate(words[:-1]) if word in sentence_ends]
    spans = pairwise([0, *ends, len(words)])
    return [words[start : end - (words[end - 1] == sentence_ends[0])] for start, end in spans]


def _cue_labels(cues: Sequence[Signal]) -> list[str]:
    return [f"<{cue.name}>" if cue.strength == 1 else f"<weak {cue.name}>" for cue in cues]


@cache
def word_model(role: Role, language: str) -> LinearModel:
    path = LANGUAGES[language].directory / f"{role}_words.tsv"
    return LinearModel(read_weights(path, WORD_HEADS[role]))
