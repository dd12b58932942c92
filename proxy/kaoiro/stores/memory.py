"""Conversations in this process, bounded in count."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence

from kaoiro.stores.base import LINK_CANDIDATES, LINK_CAPACITY, Change, StoredRecord

_SWEEP_BATCH = 500


class MemoryStore:
    remote = False
    up = True

    def __init__(
        self, capacity: int, idle: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.paused = False
        self._capacity, self._idle, self._clock = capacity, idle, clock
        # Oldest first. Plain tuples of strings and bytes are left alone by the garbage collector.
        self._records: OrderedDict[str, tuple[float, bytes, tuple[str, ...]]] = OrderedDict()
        self._links: dict[str, tuple[str, ...]] = {}
        self._watched: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._records)

    async def find(self, links: Sequence[str]) -> list[str]:
        return [key for link in links for key in self._links.get(link, ())[:LINK_CANDIDATES]]

    async def load(self, keys: Sequence[str]) -> dict[str, StoredRecord]:
        return {key: StoredRecord(record, record) for key in keys if (record := self._live(key))}

    async def save(self, change: Change) -> bytes | None:
        key, now = change.key, self._clock()
        expires, record, links = self._records.get(key) or (now, None, ())
        if (record if expires > now else None) != change.revision:
            return None
        self._records[key] = (now + self._idle, change.record, change.links)
        self._records.move_to_end(key)
        for link in links:
            if link not in change.links:
                self._unlink(link, key)
        for link in change.links:
            if link not in links:
                self._links[link] = (key, *self._links.get(link, ())[: LINK_CAPACITY - 1])
        if len(self._records) > self._capacity:
            self._drop(next(iter(self._records)))
        return change.record

    async def delete(self, key: str, links: Sequence[str]) -> None:
        self._drop(key)

    async def pause(self, paused: bool) -> None:
        self.paused = paused

    async def watch(self, key: str, seconds: float) -> None:
        self._watched[key] = max(self._clock() + seconds, self._watched.get(key, 0.0))

    async def watched(self) -> list[str]:
        now = self._clock()
        self._watched = {key: until for key, until in self._watched.items() if until > now}
        return [*self._watched]

    async def run(self) -> None:
        while True:
            more = self.sweep() == _SWEEP_BATCH
            await asyncio.sleep(0 if more else 1)

    def sweep(self) -> int:
        """Drop a batch of expired records, and say how many."""
        for dropped in range(_SWEEP_BATCH):
            oldest = next(iter(self._records), None)
            if oldest is None or self._live(oldest):
                return dropped
            self._drop(oldest)
        return _SWEEP_BATCH

    def _live(self, key: str) -> bytes | None:
        entry = self._records.get(key)
        return entry[1] if entry and entry[0] > self._clock() else None

    def _drop(self, key: str) -> None:
        if entry := self._records.pop(key, None):
            for link in entry[2]:
                self._unlink(link, key)

    def _unlink(self, link: str, key: str) -> None:
        keys = self._links.pop(link, ())
        if key in keys:
            at = keys.index(key)
            keys = keys[:at] + keys[at + 1 :]
        if keys:
            self._links[link] = keys
