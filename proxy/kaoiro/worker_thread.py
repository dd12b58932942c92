"""A thread for calls that may block on a disk or a database."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")
_Jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


class WorkerThread:
    """An executor's threads are joined at exit, so with one a hung call would block shutdown."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: _Jobs | None = None

    async def run(self, job: Callable[[], _T]) -> _T:
        """Jobs run one at a time. One that is cancelled before its turn never runs."""
        return await asyncio.wrap_future(self._submit(job))

    def stop(self, last_job: Callable[[], object]) -> Future[object]:
        """A later job starts another thread."""
        future = self._submit(last_job)
        if self._jobs:
            self._jobs.put(None)
        self._jobs = None
        return future

    def _submit(self, job: Callable[[], _T]) -> Future[_T]:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            threading.Thread(target=_work, args=[self._jobs], name=self._name, daemon=True).start()
        future: Future[_T] = Future()
        self._jobs.put((job, future))
        return future


def _work(jobs: _Jobs) -> None:
    for job, future in iter(jobs.get, None):
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
        del job, future  # they may hold text that is about to be deleted
