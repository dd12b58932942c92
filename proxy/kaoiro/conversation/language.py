"""What the dialogue signals need from a language. `lang/en` is the shorter example."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from kaoiro.conversation.patterns import Notation
from mlask import Analysis
from mlask.language import Language


class Clauses(NamedTuple):
    """A turn as the signal phrases and the word model read it."""

    text: str
    """A line break or ? stands around each sentence."""
    own: str
    """The same without quotations, which are not the speaker's own words."""
    edges: Sequence[int]
    """Where in `own` a phrase may start. If this is empty, it may start anywhere."""
    words: list[str]


class Texts(Protocol):
    """A module with all that kaoiro writes in one language."""

    CLARIFY: str
    CHANGE_APPROACH: str
    OFFER_PERSON: str
    STAY_CALM: str
    SET_BOUNDARY: str
    NOTIFY_DRIFT: str
    NOTIFY_HANDOFF: str
    NOTIFY_ABUSE: str
    NOTIFY: str
    HOLDING_REPLY: str
    UNATTENDED_REPLY: str
    OPERATOR_NOTE: str
    MISSED_NOTE: str
    MISSED_SPEAKERS: dict[str, str]
    ADVICE: dict[str, str]
    LABELS: dict[str, str]
    LABEL_SEPARATOR: str


@dataclass(frozen=True, slots=True, eq=False)
class DialogueLanguage:
    analyzer: Language
    texts: Texts
    notation: Notation
    letters_per_unit: float
    """Lengths are compared in units of one Japanese character."""
    valence_counts: bool
    """The valence of a user's turn is a signal. In Japanese it says little about their rating."""
    sentence_ends: Sequence[str]
    """The words that end a sentence. The full stop is first."""
    user_clauses: Callable[[Analysis], Clauses]
    agent_clauses: Callable[[str], Clauses]
    terms_of: Callable[[str], Iterable[str]]
    """The units by which turns are compared. Empty ones are ignored."""
    sentences_of: Callable[[str], list[str]]
    letters_of: Callable[[str], str]
    """Clause text without what two sendings of the same message may differ in."""
    asks: Callable[[str], bool]
    """Whether clause text holds a question or a request."""
    names_a_topic: Callable[[Analysis], bool]
    """Whether the turn names something, beside its emotion words, that a feeling may be about."""
