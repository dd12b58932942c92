"""Append every turn to the log that `kaoiro report` reads, without ever waiting for the disk."""

import asyncio
import logging
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from kaoiro.errors import UsageError
from kaoiro.observation import Observation
from kaoiro.outage import Outage
from kaoiro.retry import Backoff
from kaoiro.sinks.backlog import Backlog, QueueItem
from kaoiro.sinks.logfile import LogFile
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.options import LogOptions
from kaoiro.transcripts.log import record

_logger = logging.getLogger(__name__)
_T = TypeVar("_T")
_BATCH = 1000
_BACKOFF = Backoff(first=0.5, longest=2.0)
_FROZEN_SECONDS = 5.0
_TIDY_SECONDS = 600.0


class LogSink:
    """`mode` names the analyzer's mode, "default" or "paper", in each record."""

    def __init__(self, options: LogOptions, metrics: Metrics, *, mode: str = "default") -> None:
        if sys.platform == "win32":
            raise UsageError("--log needs POSIX file locks, which Windows does not have")
        self._policy = options.text
        self._mode = mode
        try:
            self._file = LogFile(options)
            if not self._file.is_stream:  # a pipe would wait here for its reader
                self._file.open()
        except OSError as error:
            raise UsageError(f"cannot write the log {options.path}: {error.strerror}") from error
        self._backlog = Backlog("log", f"The log {self.path}", options.queue, metrics, self._build)
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()

    @property
    def path(self) -> Path:
        """The file that this replica writes."""
        return self._file.path

    def publish(self, observation: Observation) -> None:
        self._backlog.put(QueueItem("record", observation))

    async def run(self) -> None:
        # An executor's threads are joined at exit, so a hung disk would block the shutdown.
        threading.Thread(target=self._work, name="kaoiro-log", daemon=True).start()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._write())
                tasks.create_task(self._tidy())
        finally:
            self._jobs.put(None)
            self._backlog.abandon()

    async def flush(self) -> None:
        await self._backlog.emptied()

    async def _write(self) -> None:
        backlog, failures = self._backlog, 0
        loop = asyncio.get_running_loop()
        while True:
            batch = await backlog.take(_BATCH)
            frozen = loop.call_later(_FROZEN_SECONDS, backlog.failed, "the disk does not answer")
            try:
                lines = [line for _, line in batch]
                written, error = await self._in_thread(partial(self._file.append, lines))
            finally:
                frozen.cancel()
            backlog.settle(item for item, _ in batch[:written])
            if error:
                backlog.failed(error)
                failures += 1
                await asyncio.sleep(_BACKOFF.delay(failures))
            else:
                backlog.worked()
                failures = 0

    async def _tidy(self) -> None:
        outage = Outage(_logger, "Deleting expired logs")
        while True:
            try:
                await self._in_thread(self._file.tidy)
                outage.ended()
            except OSError as error:
                outage.failed(error)
            await asyncio.sleep(_TIDY_SECONDS)

    async def _in_thread(self, job: Callable[[], _T]) -> _T:
        future: Future[_T] = Future()
        self._jobs.put((job, future))
        return await asyncio.wrap_future(future)

    def _work(self) -> None:
        for job, future in iter(self._jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
        self._file.close()

    def _build(self, item: QueueItem) -> bytes:
        seen, policy = item.observation, self._policy
        return record(seen, seen.shown(policy), self._mode, seen.shown_verdict(policy))
