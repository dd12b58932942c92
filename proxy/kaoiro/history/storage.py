"""The database as the event loop uses it: in threads, with a time limit, and behind any stream."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, SQLAlchemyError

from kaoiro.history import retention, writes
from kaoiro.history.database import Database, NewerVersion
from kaoiro.history.entries import decode
from kaoiro.history.stream import EntryStream
from kaoiro.history.writes import NewEntry
from kaoiro.outage import Outage
from kaoiro.stores.base import StoreError
from kaoiro.worker_thread import WorkerThread

logger = logging.getLogger(__name__)

_T = TypeVar("_T")

BATCH = 500
WINDOWS = 4
"""How many of the gauges' windows the tallies cover."""
SETTLED_BYTES, OPEN_BYTES = 16 * 2**20, 64 * 2**20
"""The room in memory for the entries of conversations that need nobody, and for the others."""
_SLICES = 60  # tallies in one window, as in the metrics
_READ_SECONDS, _WRITE_SECONDS = 5.0, 15.0


class HistoryError(StoreError):
    """The history's database cannot be used just now."""


class Refused(HistoryError):
    """The database will never take one of these entries."""


class Storage:
    """Every method may raise StoreError."""

    def __init__(
        self,
        database: Database,
        window: float,
        stream: EntryStream | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.database, self.stream, self.clock, self.window = database, stream, clock, window
        self._writer = WorkerThread("kaoiro-history-writer")
        # A database in memory has a single connection.
        self._reader = self._writer if database.in_memory else WorkerThread("kaoiro-history-reader")
        self._added = 0
        self._unreadable = Outage(logger, "Reading the history's stream")

    async def read(self, query: Callable[[Connection], _T]) -> _T:
        def job() -> _T:
            with self.database.reading() as connection:
                return query(connection)

        return await self._run(self._reader, job, _READ_SECONDS)

    async def add(self, batch: Sequence[NewEntry]) -> None:
        if self.stream:
            await self.stream.append(new.record for new in batch)
        else:
            await self._add(batch)

    async def catch_up(self) -> None:
        """Reads what the replicas, this one among them, have appended to the stream."""
        while self.stream and (records := await self.stream.read(BATCH)):
            batch = []
            for stream_id, record in records:
                try:
                    batch.append(NewEntry(decode(record), record, stream_id))
                except ValueError as error:
                    self._unreadable.failed(error)
            dropped = await self._add(batch)
            self.stream.position = records[-1][0]
            await self.stream.drop(dropped)
            if len(records) < BATCH:
                return

    async def sweep(self, keep_seconds: float | None) -> bool:
        """Returns whether more has expired than one sweep removes."""
        now = self.clock()

        def job(connection: Connection) -> tuple[int, list[str]]:
            dropped = retention.tidy(connection, now, now - WINDOWS * self.window)
            count, old = (
                retention.expire(connection, now - keep_seconds) if keep_seconds else (0, [])
            )
            return count, dropped + old

        count, dropped = await self._write(job)
        if self.stream:
            await self.stream.drop(dropped)
            await self.stream.renew()
        return count == retention.AT_ONCE

    async def close(self) -> None:
        if self._reader is not self._writer:
            self._reader.stop(lambda: None)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(self._writer.stop(self.database.close)), 0.5)

    async def _add(self, batch: Sequence[NewEntry]) -> list[str]:
        now, slice_seconds = self.clock(), self.window / _SLICES
        self._added += sum(len(new.record) for new in batch)
        evicts = self.database.in_memory and self._added > SETTLED_BYTES // 8

        def job(connection: Connection) -> list[str]:
            dropped = writes.add(connection, batch, now, slice_seconds)
            return dropped + (
                retention.evict(connection, SETTLED_BYTES, OPEN_BYTES) if evicts else []
            )

        dropped = await self._write(job)
        self._added = 0 if evicts else self._added
        if any(new.entry.deletion for new in batch):
            await self._run(self._writer, self.database.scrub, _WRITE_SECONDS)
        return dropped

    async def _write(self, change: Callable[[Connection], _T]) -> _T:
        def job() -> _T:
            with self.database.writing() as connection:
                return change(connection)

        return await self._run(self._writer, job, _WRITE_SECONDS)

    async def _run(self, thread: WorkerThread, job: Callable[[], _T], seconds: float) -> _T:
        try:
            async with asyncio.timeout(seconds):
                return await thread.run(job)
        except TimeoutError:
            raise HistoryError("the history's database does not answer") from None
        except SQLAlchemyError as error:
            # The driver's further lines may quote a row.
            cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
            kind = Refused if isinstance(error, DataError | IntegrityError) else HistoryError
            raise kind(f"the history's database failed: {cause}") from None
        except NewerVersion as error:
            raise HistoryError(str(error)) from None
