"""Append every turn to the log that `kaoiro report` reads, without ever waiting for the disk."""

import asyncio
import logging
import sys
from functools import partial
from pathlib import Path

from kaoiro.errors import UsageError
from kaoiro.observation import Observation
from kaoiro.outage import Outage
from kaoiro.retry import Backoff
from kaoiro.sinks.backlog import Backlog, QueueItem
from kaoiro.sinks.logfile import LogFile
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.options import LogOptions
from kaoiro.transcripts.log import action_record, record
from kaoiro.worker_thread import WorkerThread

_logger = logging.getLogger(__name__)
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
        self._thread = WorkerThread("kaoiro-log")

    @property
    def path(self) -> Path:
        """The file that this replica writes."""
        return self._file.path

    def publish(self, observation: Observation) -> None:
        self._backlog.put(QueueItem("record", observation))

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._write())
                tasks.create_task(self._tidy())
        finally:
            self._thread.stop(self._file.close)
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
                written, error = await self._thread.run(partial(self._file.append, lines))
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
                await self._thread.run(self._file.tidy)
                outage.ended()
            except OSError as error:
                outage.failed(error)
            await asyncio.sleep(_TIDY_SECONDS)

    def _build(self, item: QueueItem) -> bytes:
        seen, policy = item.observation, self._policy
        if seen.action:
            return action_record(seen, seen.shown(policy))
        return record(seen, seen.shown(policy), self._mode, seen.shown_verdict(policy))
