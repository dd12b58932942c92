"""The history as a sink. `publish` only queues; the rest happens in the background."""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from sqlalchemy import Connection

from kaoiro.history.console_keys import ConsoleKeys
from kaoiro.history.entries import VERSION, HistoryEntry, encode
from kaoiro.history.options import HistoryOptions
from kaoiro.history.storage import BATCH, HistoryError, Refused, Storage
from kaoiro.history.writes import NewEntry
from kaoiro.logs import locate
from kaoiro.observation import Observation
from kaoiro.outage import Outage
from kaoiro.privacy import TextPolicy
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.options import shown_reference
from kaoiro.stores.base import StoreError

logger = logging.getLogger(__name__)

_T = TypeVar("_T")

_GATHER_SECONDS, _RETRY_SECONDS, _STREAM_SECONDS, _SWEEP_SECONDS = 0.1, 0.5, 0.5, 15.0
_PRIVATE_GATHER_SECONDS = 0.5
_CATCH_UP_SECONDS = 1.0  # the longest that a reader waits for the queue
_DELETE_SECONDS = 5.0


class History:
    def __init__(
        self,
        storage: Storage,
        options: HistoryOptions,
        text_policy: TextPolicy,
        metrics: Metrics,
        console_keys: ConsoleKeys | None = None,
    ) -> None:
        self.storage, self.options, self.text_policy = storage, options, text_policy
        self.keeps_text = text_policy != TextPolicy.PHRASES
        self.paper = False
        self.has_destination = True
        """Whether any sink carries notices to staff."""
        self.failure: str | None = None
        """Why entries cannot be written just now."""
        self._metrics, self._console_keys = metrics, console_keys
        self._keeps_reference, self._keeps_user = options.keeps("reference"), options.keeps("user")
        # Each comes with the observation whose raw text it has yet to be given, if text is kept.
        self._arrived: deque[tuple[HistoryEntry, Observation | None]] = deque()
        self._ready: deque[NewEntry] = deque()
        self._filled, self._writing = asyncio.Event(), asyncio.Lock()
        self._hurried: set[asyncio.Task[bool]] = set()
        self._outage = Outage(logger, "The history")
        self._refusals = Outage(logger, "Writing to the history")
        self._unreadable = Outage(logger, "Reading the history of release 0.1.0")
        metrics.sink_up("history", True)

    @property
    def queued(self) -> int:
        return len(self._arrived) + len(self._ready)

    def publish(self, seen: Observation) -> None:
        is_urgent = seen.outcome.alarms or seen.action
        if self.queued >= self.options.queue * (2 if is_urgent else 1):
            self._metrics.dropped("console", "record")
            return
        entry = HistoryEntry.of(seen)
        entry.paper = self.paper
        entry.no_destination = bool(seen.decisions) and not self.has_destination
        if self._keeps_reference:
            entry.reference = shown_reference(seen.reference)
        if self._keeps_user:
            entry.user_reference = shown_reference(seen.user_reference)
        self._arrived.append((entry, seen.bounded() if self.keeps_text else None))
        self._filled.set()

    def delete(self, key: str) -> None:
        """Queues the deletion of every conversation whose id starts with the key."""
        # Its turns that are still queued go no further than this deletion does.
        entry = HistoryEntry(VERSION, key, "", 0, self.storage.clock(), deletion=True)
        self._arrived.append((entry, None))
        self._filled.set()

    async def confirm(self) -> None:
        """Returns once all that was queued is written. Otherwise it stays queued."""
        if not await self._hurry(_DELETE_SECONDS):
            cause = self.failure or "the history's database does not answer"
            raise HistoryError(f"{cause}; the change is queued until it is back")

    async def read(self, query: Callable[[Connection], _T]) -> _T:
        """The query sees what this replica has published, unless the database lags."""
        if not self.failure and (self.queued or self.storage.stream):
            await self._hurry(_CATCH_UP_SECONDS)
        return await self.storage.read(query)

    async def start(self) -> None:
        """Gives a new replica a moment to load what the others have, before anyone asks."""
        if self._console_keys:
            with self._noting_failures():
                await self._copy_console_keys()
            await self._hurry(_DELETE_SECONDS if self.storage.stream else _CATCH_UP_SECONDS)

    async def run(self) -> None:
        # Large batches cost less. A read here writes first, so only other replicas need haste.
        is_private = self.storage.database.in_memory and not self.storage.stream
        gather, next_sweep = _PRIVATE_GATHER_SECONDS if is_private else _GATHER_SECONDS, 0.0
        try:
            while True:
                if await self._deliver() and time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + _SWEEP_SECONDS
                    with self._noting_failures():
                        if await self.sweep():
                            next_sweep = 0.0
                        self._worked()
                    next_sweep = 0.0 if self.failure else next_sweep
                idle = _STREAM_SECONDS if self.storage.stream else next_sweep - time.monotonic()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(idle):
                        await self._filled.wait()
                await asyncio.sleep(_RETRY_SECONDS if self.failure else gather)
        finally:
            if self.queued:
                logger.warning("Stopped with %d left in the queue for the history", self.queued)
            await self.storage.close()

    async def flush(self) -> None:
        while not await self._deliver():  # noqa: ASYNC110 - nothing tells us that it is back
            await asyncio.sleep(_GATHER_SECONDS)

    async def sweep(self) -> bool:
        """Returns whether there is more to remove."""
        with contextlib.suppress(StoreError):  # the store's outage is not the history's
            await self._copy_console_keys()
        async with self._writing:
            return await self.storage.sweep(self.options.keep_seconds)

    async def _hurry(self, seconds: float) -> bool:
        self._hurried.add(task := asyncio.create_task(self._deliver()))
        task.add_done_callback(self._hurried.discard)
        await asyncio.wait([task], timeout=seconds)
        return task.done() and task.result()

    async def _deliver(self) -> bool:
        """Writes what waits. What the database does not take stays queued, with no raw text."""
        self._filled.clear()
        await self._prepare()
        async with self._writing:
            with self._noting_failures():
                left = len(self._ready)
                while left > 0:
                    await self._write(batch := [*islice(self._ready, BATCH)])
                    for _ in batch:
                        self._ready.popleft()
                    left -= len(batch)
                    self._worked()
                if self.storage.stream:
                    await self.storage.catch_up()
                    self._worked()
                return True
        self._filled.set()
        return False

    async def _prepare(self) -> None:
        for _ in range(len(self._arrived)):
            if self.keeps_text:
                await asyncio.sleep(0)  # masking takes time, and the chat goes first
            if not self._arrived:
                return
            entry, seen = self._arrived.popleft()
            try:
                if seen:
                    entry.text = seen.shown(self.text_policy)
                    entry.verdict = seen.shown_verdict(self.text_policy)
                self._ready.append(NewEntry(entry, encode(entry)))
            except Exception:  # such as half an emoji in a matched phrase
                self._metrics.dropped("console", "record")

    async def _write(self, batch: list[NewEntry]) -> None:
        try:
            await self.storage.add(batch)
        except Refused:  # such as an emoji, in a database that is not in UTF-8
            if len(batch) == 1:
                self._refusals.failed("its database refuses an entry; is its encoding UTF-8?")
                self._metrics.dropped("console", "record")
                return
            await self._write(batch[: len(batch) // 2])
            await self._write(batch[len(batch) // 2 :])
            return
        for new in batch:
            if new.entry.deletion and self._console_keys:
                with contextlib.suppress(StoreError):  # they expire within the hour
                    await self._console_keys.forget(new.entry.conversation)

    async def _copy_console_keys(self) -> None:
        if keys := self._console_keys:
            for entry in await keys.changed():
                if not self.keeps_text:
                    entry.text = None
                self._ready.append(NewEntry(entry, encode(entry)))
                self._filled.set()
            if keys.unreadable:
                self._unreadable.failed(keys.unreadable)

    @contextlib.contextmanager
    def _noting_failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Only our own errors are sure to quote no user.
            self.failure = str(error) if isinstance(error, StoreError) else locate(error)
            self._outage.failed(self.failure)
            self._metrics.sink_up("history", False)

    def _worked(self) -> None:
        if self.failure:
            self.failure = None
            self._outage.ended()
            self._metrics.sink_up("history", True)
