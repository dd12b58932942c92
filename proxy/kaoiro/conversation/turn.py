"""What `step` takes: one turn, already read. A turn holds no text beyond matched phrases."""

from enum import StrEnum

from msgspec import Struct

from mlask import Emotion, Polarity
from mlask.language_choice import FOREIGN


class Role(StrEnum):
    USER = "user"
    AGENT = "agent"


class Phrase(Struct, frozen=True):
    """A piece of the analyzer's evidence: a lexicon match, or the word or two that showed tone."""

    text: str
    kind: str
    emotions: tuple[Emotion, ...] = ()
    weight: float = 0.0


class Affect(Struct, frozen=True):
    """The analyzer's reading of an utterance."""

    emotive: bool = False
    polarity: Polarity = Polarity.NEUTRAL
    emotions: tuple[Emotion, ...] = ()
    valence: float = 0.0
    arousal: float = 0.0
    foreign: bool = False
    phrases: tuple[Phrase, ...] = ()


class Signal(Struct, frozen=True):
    """A named sign of how the dialogue is going, such as `agent_repeats`."""

    name: str
    strength: float = 1.0
    phrase: str = ""
    """The lexicon phrase that showed it, if one did."""


Strengths = dict[str, float]
"""The strengths of signals, by name."""


class TurnDigest(Struct, frozen=True, array_like=True):
    """Hashes of a turn's text, by which it is compared with other turns."""

    terms: tuple[int, ...] = ()
    """A 16-bit hash of each distinct term, in the order of the text."""
    text_hash: int = 0
    """The CRC-32 of the whole text without its punctuation, or 0 if it has nothing else."""
    asks: bool = False
    """The turn holds a question or a request."""


class Turn(Struct, frozen=True):
    role: Role
    length: int
    affect: Affect = Affect()
    latency: float | None = None
    """Seconds that the user waited for the start of an agent's turn."""
    failed: bool = False
    """The agent answered with an error, or not at all."""
    signals: tuple[Signal, ...] | None = None
    """Signals recorded earlier. When given, `step` uses them and needs none of the fields below."""
    cues: tuple[Signal, ...] = ()
    """The listed phrases and the emotions in the turn."""
    digest: TurnDigest = TurnDigest()
    odds: tuple[float, ...] = ()
    """From the word model, for each of its heads. Empty if the turn has nothing to read."""
    sentences: tuple[tuple[int, tuple[int, ...]], ...] = ()
    """Of an agent's turn: each sentence's hash, with those of its terms."""
    rule_phrases: tuple[str, ...] = ()
    """The phrases of the operator's rules that a user's turn holds."""
    language: str | None = "ja"
    """The code of the language that it was read in, or None for a foreign turn."""
    shows_language: bool = False
    """The conversation takes this user turn's language, which a mere "ok" does not make it do."""


def language_after(so_far: str | None, turn: Turn) -> str | None:
    """The conversation's language, given the one that it had before this turn."""
    return (turn.language or FOREIGN) if turn.shows_language else so_far
