"""Gauges of who is waiting. They come from the history, and so are alike on every replica."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence

from prometheus_client.core import GaugeMetricFamily

from kaoiro.conversation import AlarmKind
from kaoiro.history import queries
from kaoiro.history.sink import History
from kaoiro.stores.base import StoreError

_MOST_SECONDS = 1  # a slow database must not cost the scrape of all the other metrics


class DeskMetrics:
    def __init__(self, history: History, agents: Callable[[], Sequence[str]]) -> None:
        self._history, self._agents = history, agents
        self._queue: list[queries.QueuePart] | None = None

    async def refresh(self) -> None:
        """If the history does not answer, the gauges have no sample, rather than a false 0."""
        queue = None
        if not self._history.failure:
            with contextlib.suppress(StoreError, TimeoutError):
                async with asyncio.timeout(_MOST_SECONDS):
                    queue = await self._history.read(queries.queue)
        self._queue = queue

    def collect(self) -> Iterator[GaugeMetricFamily]:
        waiting, longest, taken_over = (
            GaugeMetricFamily(f"kaoiro_{name}", meaning, labels=labels)
            for name, meaning, labels in (
                ("waiting_conversations", "Conversations with an open alarm.", ["agent", "kind"]),
                (
                    "longest_wait_seconds",
                    "How long the first of them has waited.",
                    ["agent", "kind"],
                ),
                ("taken_over_conversations", "Conversations that staff have.", ["agent"]),
            )
        )
        parts = {(part.agent, part.need): part for part in self._queue or ()}
        now = self._history.storage.clock()
        for agent in self._agents() if self._queue is not None else ():
            held = parts.get((agent, None))
            taken_over.add_metric([agent], held.conversations if held else 0)
            for kind in AlarmKind:
                part = parts.get((agent, kind))
                waiting.add_metric([agent, kind], part.conversations if part else 0)
                longest.add_metric([agent, kind], max(now - part.waiting_since, 0) if part else 0)
        yield from (waiting, longest, taken_over)
