"""What the pipeline needs of a store."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

# Users who open with the same words share a link. Any of its newest records will do.
LINK_CANDIDATES = 4
LINK_CAPACITY = 1000


class StoreError(Exception):
    """The store cannot be used just now."""


class StoredRecord(Struct, frozen=True):
    data: bytes
    revision: bytes


class Change(Struct, frozen=True):
    key: str
    revision: bytes | None
    """None: the record must not exist yet."""
    record: bytes
    links: tuple[str, ...]
    previous_links: tuple[str, ...] = ()


class Store(Protocol):
    remote: bool
    """Whether a call can keep its caller waiting."""
    paused: bool
    """Whether the operator has paused counteractions, when we last looked."""

    @property
    def up(self) -> bool: ...

    async def find(self, links: Sequence[str]) -> list[str]:
        """The keys that these links lead to, each link's newest first."""

    async def load(self, keys: Sequence[str]) -> dict[str, StoredRecord]: ...

    async def save(self, change: Change) -> bytes | None:
        """Apply the change atomically, and give the new revision. None if it is out of date."""

    async def delete(self, key: str, links: Sequence[str]) -> None: ...

    async def pause(self, paused: bool) -> None: ...

    async def watch(self, key: str, seconds: float) -> None:
        """For at least this long, every replica finds the key among `watched`."""

    async def watched(self) -> list[str]: ...

    async def run(self) -> None:
        """Do background work, such as expiry, until cancelled."""
