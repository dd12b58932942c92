"""The form of the labelled chats and turns that the word models and the signal models learn from.

Some text says nothing about some labels. A corpus of calm talk, for one, shows what is no
objection, but does not say which of its turns are thanks. So each turn also has *known* labels.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from kaoiro.conversation import Role
from kaoiro.conversation.lang import DIALOGUE_LANGUAGES
from kaoiro.conversation.reader import Reading, read_agent, read_user
from kaoiro.conversation.signal_model import SIGNAL_HEADS
from kaoiro.conversation.word_model import OBJECTIONS, WORD_HEADS
from mlask import Analyzer
from training.corpora import Row

FOLDS = 3
_ALL = frozenset(label for heads in (WORD_HEADS, SIGNAL_HEADS) for r in Role for label in heads[r])
OBJECTING = frozenset({"objects", *OBJECTIONS, "abusive"})
BAD = _ALL - {"confides", "thanks", "approves", "engaged", "declines", "consoles", "negative"}
SMALL_TALK = 0.3
"""The weight of text that was not written for these models, and whose labels are inferred."""


class LabelledTurn(NamedTuple):
    reading: Reading
    labels: frozenset[str]
    known: frozenset[str]
    weight: float


class LabelledChat(NamedTuple):
    source: str
    fold: int
    """Chats from one brief or with one bot are much alike, so they share a fold."""
    turns: list[LabelledTurn]
    row: Row | None = None
    """None for a single turn."""

    @property
    def expect(self) -> str:
        """`calm`, `alarm`, `handoff` or `abuse`. Empty if the chat does not say."""
        return str(self.row.get("expect", "")) if self.row else ""

    @property
    def is_written(self) -> bool:
        """It is one of the project's own chats."""
        return bool(self.row and "labels" in self.row["turns"][0])


def labels_of(role: str, given: Iterable[str]) -> frozenset[str]:
    labels = frozenset(given)
    objects = role == Role.USER and not labels.isdisjoint(OBJECTIONS)
    return labels | {"objects"} if objects else labels


def bot_of(row: Row) -> str:
    """The three variants in DUO are one model."""
    return str(row["agent"]).partition("-")[0]


def labelled(
    language: str, role: str, text: str, given: Iterable[str], weight: float = 1.0
) -> LabelledTurn:
    labels = labels_of(role, given)
    # Writers gave an abusive turn, or a request for a person, no second label for its objection.
    urgent = not labels.isdisjoint({"abusive", "asks_for_person"})
    known = _ALL - ({"objects", "complains", "negative"} - labels) if urgent else _ALL
    return LabelledTurn(read_turn(language, role, text), labels, known, weight)


def partly_labelled(
    language: str, text: str, labels: Iterable[str], known: Iterable[str], weight: float
) -> LabelledTurn:
    reading = read_turn(language, Role.USER, text)
    return LabelledTurn(reading, frozenset(labels), frozenset(known), weight)


def line(source: str, number: int, turn: LabelledTurn) -> LabelledChat:
    return LabelledChat(source, number % FOLDS, [turn])


def read_turn(language: str, role: str, text: str) -> Reading:
    if role == Role.USER:
        return read_user(_analyzer(language).analyze(text, language))
    return read_agent(text, DIALOGUE_LANGUAGES[language])


@cache
def _analyzer(language: str) -> Analyzer:
    """It is made on first use, which is after tone has been rebuilt."""
    return Analyzer(language=language)
