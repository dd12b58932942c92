"""Queues each closed exchange and each verdict, and sends them to the collector in batches."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

from opentelemetry.sdk.trace import ReadableSpan

from kaoiro.observation import Observation
from kaoiro.privacy import TextPolicy
from kaoiro.retry import Backoff, RequestError
from kaoiro.sinks.backlog import Backlog, QueueItem
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.options import OtlpOptions
from kaoiro.sinks.otlp.client import CollectorClient
from kaoiro.sinks.otlp.exchanges import OpenExchanges, PendingSpan
from kaoiro.sinks.otlp.spans import SpanBuilder, current_traceparent
from kaoiro.worker_thread import WorkerThread

_BATCH = 64  # the exporter encodes a batch in Python, and competes with the chat for the GIL
_BACKOFF = Backoff(first=0.5, longest=10.0)
_TICK_SECONDS = 0.1
_RETRYABLE = (None, 429, 502, 503, 504)  # OTLP forbids sending again after any other status


@dataclass(slots=True, eq=False)
class _SpanItem(QueueItem):
    pending: PendingSpan = field(kw_only=True)


class OtlpSink:
    """`url` is the whole URL for traces."""

    current_traceparent = staticmethod(current_traceparent)

    def __init__(
        self,
        url: str,
        options: OtlpOptions,
        metrics: Metrics,
        *,
        text_policy: TextPolicy = TextPolicy.PHRASES,
    ) -> None:
        self._builder = SpanBuilder(text_policy, reference=options.reference)
        self._client = CollectorClient(url)
        self._thread = WorkerThread("kaoiro-otlp")
        self._open = OpenExchanges(options.queue, options.wait, self._enqueue)
        what = f"The OTLP collector at {urlsplit(url).hostname}"
        self._backlog = Backlog("otlp", what, options.queue, metrics, self._build)

    def publish(self, observation: Observation) -> None:
        if observation.counts:
            self._open.add(observation.bounded(), time.monotonic())

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._close_exchanges())
                tasks.create_task(self._send())
        finally:
            self._thread.stop(self._client.close)
            self._open.close_due(math.inf)
            self._backlog.abandon()

    async def flush(self) -> None:
        self._open.close_due(math.inf)
        await self._backlog.emptied()

    def _enqueue(self, pending: PendingSpan) -> None:
        first = pending.observations[0]
        kind = "verdict" if first.verdict else "exchange"
        alarmed = any(seen.outcome.alarms for seen in pending.observations)
        self._backlog.put(_SpanItem(kind, first, 0 if alarmed else None, pending=pending))

    def _build(self, item: QueueItem) -> list[ReadableSpan]:
        assert isinstance(item, _SpanItem)
        return self._builder.build(item.pending)

    async def _close_exchanges(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._open.close_due(time.monotonic())

    async def _send(self) -> None:
        backlog, failures = self._backlog, 0
        while True:
            batch = await backlog.take(_BATCH)
            sampled = [item for item, built in batch if built]
            try:
                rejected = await self._post([span for _, built in batch for span in built])
            except RequestError as error:
                backlog.failed(str(error))
                if error.status in _RETRYABLE:
                    backlog.settle(item for item, built in batch if not built)
                    failures += 1
                    await asyncio.sleep(max(error.retry_after, _BACKOFF.delay(failures)))
                    continue
                rejected = len(sampled)
            for item in sampled[:rejected]:  # a collector says how many it rejected, not which
                backlog.drop(item)
            backlog.settle(item for item, _ in batch)
            failures = 0

    async def _post(self, spans: list[ReadableSpan]) -> int:
        if not spans:
            return 0
        if rejected := await self._thread.run(partial(self._client.send, spans)):
            self._backlog.failed("it rejected some spans")
        else:
            self._backlog.worked()
        return rejected
