"""What a shelf does, and the one in this process's memory.

A full shelf gives up its oldest calm conversation. One that needs a person goes only when the
calm ones are down to their reserve, so neither kind can push the other out of sight.
"""

from collections import OrderedDict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from msgspec import Struct

from kaoiro.conversation import AlarmKind

NEEDS = {AlarmKind.HANDOFF_REQUEST: 4, AlarmKind.ABUSE: 2, AlarmKind.DRIFT: 1}
"""Each need's bit. A higher sum ranks first."""
DRIFT = NEEDS[AlarmKind.DRIFT]


@dataclass(frozen=True, slots=True)
class Caps:
    conversations: int = 2000
    total_bytes: int = 16 * 2**20
    conversation_bytes: int = 64 * 2**10
    seconds: float = 3600
    """How long a conversation stays after its latest turn."""

    @property
    def calm_reserve(self) -> int:
        return self.conversations // 20


class Head(Struct, array_like=True, gc=False):
    id: str
    agent: str
    at: float
    risk: float = 0.0
    needs: int = 0


class Addition(Struct, gc=False):
    """New records of one conversation. The head's needs are those that they raise."""

    head: Head
    since: float
    """The time of the first of them."""
    records: list[bytes]
    calmed: bool = False
    """Drift was over at one of them."""


class Tally(Struct, array_like=True, gc=False):
    agent: str
    start: float
    utterances: int = 0
    attitude: float = 0.0
    emotive: int = 0


class Shelf(Protocol):
    """Every method may raise StoreError."""

    async def add(self, additions: Sequence[Addition], tallies: Sequence[Tally]) -> None: ...

    async def expire(self, conversations_before: float, tallies_before: float) -> None: ...

    async def index(self) -> tuple[list[Head], list[Tally]]: ...

    async def records(self, ids: Sequence[str], last: int) -> Mapping[str, Sequence[bytes]]:
        """The latest records of those conversations that are here, in order of arrival."""

    async def settle(self, conversation: str) -> None:
        """A person has seen to the conversation's needs."""

    async def forget(self, key: str, now: float) -> None: ...


@dataclass(slots=True)
class _Kept:
    head: Head
    records: deque[bytes] = field(default_factory=deque)
    size: int = 0


class MemoryShelf:
    def __init__(self, caps: Caps) -> None:
        self._caps = caps
        self._calm: OrderedDict[str, _Kept] = OrderedDict()
        self._urgent: OrderedDict[str, _Kept] = OrderedDict()
        self._size = 0
        self._tallies: dict[tuple[str, float], Tally] = {}

    async def add(self, additions: Sequence[Addition], tallies: Sequence[Tally]) -> None:
        caps = self._caps
        for addition in additions:
            new = addition.head
            kept = self._take(new.id) or _Kept(new)
            if kept.head is not new:
                new.needs |= kept.head.needs & ~(DRIFT if addition.calmed else 0)
                kept.head = new
            kept.records += addition.records
            kept.size += sum(map(len, addition.records))
            while kept.size > caps.conversation_bytes and len(kept.records) > 1:
                kept.size -= len(kept.records.popleft())
            self._put(kept)
        while (
            len(self._calm) + len(self._urgent) > caps.conversations
            or self._size > caps.total_bytes
        ):
            spare = len(self._calm) > caps.calm_reserve or not self._urgent
            self._take(next(iter(self._calm if spare else self._urgent)))
        for tally in tallies:
            total = self._tallies.setdefault((tally.agent, tally.start), tally)
            if total is not tally:
                total.utterances += tally.utterances
                total.attitude += tally.attitude
                total.emotive += tally.emotive

    async def expire(self, conversations_before: float, tallies_before: float) -> None:
        for head in self._heads():
            if head.at < conversations_before:
                self._take(head.id)
        self._tallies = {k: t for k, t in self._tallies.items() if t.start >= tallies_before}

    async def index(self) -> tuple[list[Head], list[Tally]]:
        return self._heads(), list(self._tallies.values())

    async def records(self, ids: Sequence[str], last: int) -> Mapping[str, Sequence[bytes]]:
        found = (self._calm.get(name) or self._urgent.get(name) for name in ids)
        return {kept.head.id: list(kept.records)[-last:] for kept in found if kept}

    async def settle(self, conversation: str) -> None:
        if kept := self._take(conversation):
            kept.head.needs, kept.head.risk = 0, 0.0
            self._put(kept)

    async def forget(self, key: str, now: float) -> None:
        for head in self._heads():
            if head.id.startswith(key):
                self._take(head.id)

    def _heads(self) -> list[Head]:
        return [kept.head for kept in (*self._calm.values(), *self._urgent.values())]

    def _take(self, conversation: str) -> _Kept | None:
        kept = self._calm.pop(conversation, None) or self._urgent.pop(conversation, None)
        if kept:
            self._size -= kept.size
        return kept

    def _put(self, kept: _Kept) -> None:
        (self._urgent if kept.head.needs else self._calm)[kept.head.id] = kept
        self._size += kept.size
