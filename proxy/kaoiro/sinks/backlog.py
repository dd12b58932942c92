"""The bounded queue between the chat and a sink's destination."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from kaoiro.observation import Observation
from kaoiro.outage import Outage
from kaoiro.sinks.metrics import Metrics

_logger = logging.getLogger(__name__)
_SHORTEST_SLICE, _LONGEST_SLICE = 0.001, 0.02
_Payload = TypeVar("_Payload")


@dataclass(slots=True, eq=False)
class QueueItem:
    """One event or record. Its payload is built in the background, once."""

    kind: str
    observation: Observation
    n: int | None = None
    """For an alarm or counteraction, its place among those of its turn. 0 for a staff action."""
    payload: Any = None
    attempts: int = 0


def staff_items(observation: Observation) -> Iterator[QueueItem]:
    alarms = len(observation.outcome.alarms)
    for n in range(alarms + len(observation.decisions)):
        yield QueueItem("alarm" if n < alarms else "counteraction", observation, n)


async def _yield_to_loop() -> float:
    """Yield to the event loop, and return the time until which building may then continue.

    Building gets as much time as the other tasks just took. With a fixed share, a busy proxy
    would add items faster than they were built.
    """
    before = time.monotonic()
    await asyncio.sleep(0)
    now = time.monotonic()
    return now + min(max(now - before, _SHORTEST_SLICE), _LONGEST_SLICE)


class Backlog(Generic[_Payload]):
    """Items in order of arrival. One consumer takes a batch, and settles it before the next."""

    def __init__(
        self,
        sink: str,
        what: str,
        size: int,
        metrics: Metrics,
        build: Callable[[QueueItem], _Payload],
    ) -> None:
        self._sink = sink
        self._size = size
        self._metrics = metrics
        self._build = build
        self._ordinary: deque[QueueItem] = deque()
        self._urgent: deque[QueueItem] = deque()
        self._taken: list[QueueItem] = []
        self._filled = asyncio.Event()
        self._emptied = asyncio.Event()
        self._emptied.set()
        self._outage = Outage(_logger, what)
        self._overflow = Outage(_logger, f"The queue for {sink}")
        self._fault = Outage(_logger, f"Building an event for {sink}")
        metrics.sink_up(sink, True)

    def put(self, item: QueueItem) -> None:
        # Long texts are cut, so that the limit on items also limits memory.
        item.observation = item.observation.bounded()
        self._queue_of(item).append(item)
        self._trim()
        self._filled.set()
        self._emptied.clear()

    def _queue_of(self, item: QueueItem) -> deque[QueueItem]:
        return self._ordinary if item.n is None else self._urgent

    def _trim(self) -> None:
        while len(self._ordinary) + len(self._urgent) > self._size:
            self.drop((self._ordinary or self._urgent).popleft())
            self._overflow.failed("it is full, so the oldest entries are being dropped")

    def drop(self, item: QueueItem) -> None:
        self._metrics.dropped(self._sink, item.kind)

    async def take(self, most: int) -> list[tuple[QueueItem, _Payload]]:
        """Wait for items and build them. Alarms and counteractions get the first places."""
        await self._filled.wait()
        urgent = [self._urgent.popleft() for _ in range(min(most, len(self._urgent)))]
        room = min(most - len(urgent), len(self._ordinary))
        # Within the batch, a turn still comes before the alarms that it raised.
        self._taken = [self._ordinary.popleft() for _ in range(room)] + urgent
        until = time.monotonic() + _SHORTEST_SLICE
        for item in tuple(self._taken):
            if item.payload is None:
                if time.monotonic() > until:
                    until = await _yield_to_loop()
                try:
                    item.payload = self._build(item)
                except Exception as error:
                    self._fault.failed(type(error).__name__)  # its message may quote the user
                    self._taken.remove(item)
                    self.drop(item)
                else:
                    self._fault.ended()
        return [(item, item.payload) for item in self._taken if item.payload is not None]

    def settle(self, done: Iterable[QueueItem] = (), *, last: bool = False) -> None:
        """End the batch. Items not `done` return to the queue's front, or its end if `last`."""
        finished = set(done)
        for item in reversed(self._taken):
            if item not in finished:
                queue = self._queue_of(item)
                queue.insert(len(queue) if last else 0, item)
        self._taken = []
        self._trim()
        if not (self._ordinary or self._urgent):
            self._filled.clear()
            self._emptied.set()
        # Under steady traffic the queue may never be quite empty.
        if len(self._ordinary) + len(self._urgent) <= self._size // 2:
            self._overflow.ended()

    def failed(self, error: BaseException | str) -> None:
        self._outage.failed(error)
        self._metrics.sink_up(self._sink, False)

    def worked(self) -> None:
        self._outage.ended()
        self._metrics.sink_up(self._sink, True)

    async def emptied(self) -> None:
        await self._emptied.wait()

    def abandon(self) -> None:
        """Drop what is left at shutdown, and log it, since nobody will scrape the metrics again."""
        left = [*self._taken, *self._ordinary, *self._urgent]
        for item in left:
            self.drop(item)
        if left:
            _logger.warning("Stopped with %d left in the queue for %s", len(left), self._sink)
        self._ordinary.clear()
        self._urgent.clear()
        self.settle(left)
