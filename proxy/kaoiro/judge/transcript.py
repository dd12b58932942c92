"""The turns that the judge is shown. Their size is bounded, and so is the cost of a call."""

from collections.abc import Iterator

from msgspec import Struct

from kaoiro.conversation import Role
from kaoiro.privacy import clipped, mask
from kaoiro.text import encodable

_HEAD, _TAIL = 900, 300  # characters of a long turn
_MOST_CHARACTERS = 12_000
_TURN_CHARACTERS = 30  # what a turn costs beside its text
_OPENING = 2  # turns that are always kept, because they say what the user came for


class TranscriptTurn(Struct):
    role: Role
    text: str
    failed: bool = False
    prepared: bool = False
    """The text is as the judge gets it."""

    @property
    def size(self) -> int:
        return min(len(self.text), _HEAD + _TAIL) + _TURN_CHARACTERS

    def prepare(self, *, masked: bool) -> None:
        """Masks before it cuts, so that a cut cannot leave half of a number to be sent."""
        if not self.prepared:
            text = mask(encodable(self.text)) if masked else encodable(self.text)
            self.text = f"{text[:_HEAD]}…{text[-_TAIL:]}" if len(text) > _HEAD + _TAIL else text
            self.prepared = True


class Transcript:
    """Turns by their index. A long conversation loses the turns after its opening."""

    def __init__(self) -> None:
        self._turns: dict[int, TranscriptTurn] = {}

    def __iter__(self) -> Iterator[tuple[int, TranscriptTurn]]:
        return iter(sorted(self._turns.items()))

    @property
    def turns(self) -> int:
        """How many the conversation has had."""
        return max(self._turns, default=-1) + 1

    @property
    def characters(self) -> int:
        return sum(len(turn.text) + _TURN_CHARACTERS for turn in self._turns.values())

    @property
    def has_gaps(self) -> bool:
        return len(self._turns) < self.turns

    def indices(self, role: Role) -> frozenset[int]:
        return frozenset(index for index, turn in self._turns.items() if turn.role is role)

    def add(self, index: int, role: Role, text: str, failed: bool = False) -> None:
        """The newest turn. It replaces those from its index on, as a regenerated reply does."""
        for later in [each for each in self._turns if each >= index]:
            del self._turns[later]
        self._turns[index] = TranscriptTurn(role, clipped(text), failed)
        self._trim()

    def fill(self, index: int, role: Role, text: str, failed: bool = False) -> None:
        """An earlier turn, in case it went through another replica."""
        if 0 <= index < self.turns and index not in self._turns:
            self._turns[index] = TranscriptTurn(role, clipped(text), failed)
            self._trim()

    def _trim(self) -> None:
        excess = sum(turn.size for turn in self._turns.values()) - _MOST_CHARACTERS
        for index in sorted(self._turns)[_OPENING:] if excess > 0 else ():
            excess -= self._turns.pop(index).size
            if excess <= 0:
                break
