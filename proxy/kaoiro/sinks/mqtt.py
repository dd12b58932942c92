"""Publishes events to an MQTT broker at least once. During an outage they wait in the queue."""

import asyncio
import contextlib
import logging
import math
import os
import socket
import time
from collections.abc import Sequence
from typing import Literal
from urllib.parse import unquote, urlsplit

import aiomqtt

from kaoiro.conversation.turn import Role
from kaoiro.events import StatusEvent, TrendEvent, desk_event, staff_event, stamp, turn_event
from kaoiro.observation import Observation
from kaoiro.privacy import TextPolicy
from kaoiro.retry import Backoff
from kaoiro.sinks.backlog import Backlog, QueueItem, staff_items
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.options import MqttOptions
from kaoiro.sinks.tls import client_context
from kaoiro.sinks.trend import Trend

_BATCH = 500  # unacknowledged at once
_FEW, _GATHER_SECONDS = 20, 0.01  # events cost less when they are sent together
_TREND_SECONDS = 0.2
_KEEPALIVE_SECONDS = 10
_CLEAR_SECONDS = 0.5
_BACKOFF = Backoff(first=0.5, longest=5.0)
# What cannot stand in one level of a topic. Brokers hang up on control characters.
_ESCAPES = {code: f"%{code:02X}" for code in (*b"%/+#", *range(0x20), *range(0x7F, 0xA0))}

# The libraries log each failed attempt, where one line for the outage is enough.
_UNHEARD = logging.Logger("aiomqtt", logging.CRITICAL)


class _MqttClient(aiomqtt.Client):
    async def send(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        # aiomqtt's own timeout is `wait_for`, which can swallow a cancellation in Python 3.11.
        async with asyncio.timeout(self.timeout):
            await self.publish(topic, payload, qos=1, retain=retain, timeout=math.inf)

    async def send_all(self, messages: Sequence[tuple[str, bytes]]) -> list[bool]:
        """Whether each was acknowledged. Acknowledgements come in order, so await only the last."""
        if not messages:
            return []
        sent = [self._client.publish(*message, qos=1) for message in messages[:-1]]
        await self.send(*messages[-1])
        return [not info.rc and info.is_published() for info in sent] + [True]

    async def lost(self) -> None:
        """Raise as soon as the connection is gone."""
        await asyncio.shield(self._disconnected)
        raise aiomqtt.MqttError("the broker closed the connection")

    def hang_up(self) -> None:
        """Close without waiting, which also has the broker publish the last will.

        aiomqtt's own exit waits on a frozen broker, and after a connect that timed out it leaves
        the socket open, which would take over our new session when the broker recovers.
        """
        for future in self._connected, self._disconnected:
            future.add_done_callback(lambda done: done.cancelled() or done.exception())
        connection = self._client.socket()
        if isinstance(connection, socket.socket):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class MqttSink:
    """Give `metrics` each observation too: trends are read from it."""

    def __init__(
        self,
        options: MqttOptions,
        metrics: Metrics,
        *,
        text_policy: TextPolicy = TextPolicy.PHRASES,
        instance: str | None = None,
        timeout: float = 10.0,
    ) -> None:
        self._options = options
        self._metrics = metrics
        self._policy = text_policy
        self._instance = instance or f"{socket.gethostname()}-{os.getpid()}"
        self._timeout = timeout
        self._url = url = urlsplit(options.url.get_secret_value())
        self._tls = None
        if url.scheme == "mqtts":
            self._tls = client_context(options.ca_file, options.cert_file, options.key_file)
        self._port = url.port or (8883 if self._tls else 1883)
        what = f"The MQTT broker {url.hostname}:{self._port}"
        self._backlog = Backlog("mqtt", what, options.queue, metrics, self._build)
        self._agents: set[str] = set()
        self._retained: dict[str, Trend] = {}
        self._client: _MqttClient | None = None
        self._failures = 0
        self._subscribe_failed = False

    def publish(self, observation: Observation) -> None:
        if observation.action:
            self._backlog.put(QueueItem("desk", observation, 0))
        if not observation.counts:
            return
        self._agents.add(observation.agent)
        kind = "utterance" if observation.turn.role is Role.USER else "reply"
        self._backlog.put(QueueItem("verdict" if observation.verdict else kind, observation))
        if observation.outcome.alarms or observation.decisions:
            for item in staff_items(observation):
                self._backlog.put(item)

    async def run(self) -> None:
        try:
            while True:
                try:
                    await self._connect_and_deliver()
                except* Exception as errors:
                    self._backlog.failed(errors.exceptions[0])
                self._failures += 1
                await asyncio.sleep(_BACKOFF.delay(self._failures))
        finally:
            self._backlog.abandon()

    async def flush(self) -> None:
        await self._backlog.emptied()
        if self._client:
            with contextlib.suppress(aiomqtt.MqttError, TimeoutError):
                await self._send_trends(self._client)

    async def _connect_and_deliver(self) -> None:
        url, status = self._url, self._topic("status", self._instance)
        client = _MqttClient(
            url.hostname or "",
            self._port,
            username=unquote(url.username) if url.username else None,
            password=unquote(url.password) if url.password else None,
            identifier=f"kaoiro-{self._instance}",
            will=aiomqtt.Will(status, self._status("offline"), qos=1, retain=True),
            tls_context=self._tls,
            timeout=self._timeout,
            keepalive=_KEEPALIVE_SECONDS,
            max_inflight_messages=0,  # the batch is the limit
            logger=_UNHEARD,
        )
        try:
            await client.__aenter__()
            await client.send(status, self._status("online"), retain=True)
            self._backlog.worked()
            self._client, self._failures = client, 0
            self._retained.clear()  # a restarted broker may have forgotten them
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(client.lost())
                tasks.create_task(self._deliver_events(client))
                tasks.create_task(self._deliver_trends(client))
                tasks.create_task(self._notice_cleared_trends(client))
        except asyncio.CancelledError:
            if self._client:
                await self._clear_trends(client)
            raise
        finally:
            self._client = None
            client.hang_up()

    async def _notice_cleared_trends(self, client: _MqttClient) -> None:
        """Replicas share the topic. When one that stops has cleared it, ours are sent again."""
        # Some brokers hang up on a client that may only publish. The next connection does not ask.
        if self._subscribe_failed:
            self._subscribe_failed = False
            return
        self._subscribe_failed = True
        await client.subscribe(f"{self._options.prefix}/+/trend", timeout=math.inf)
        self._subscribe_failed = False
        async for message in client.messages:
            if not message.payload:
                self._retained.clear()

    async def _clear_trends(self, client: _MqttClient) -> None:
        """An empty retained message removes the retained one, which would otherwise never age."""
        with contextlib.suppress(aiomqtt.MqttError, TimeoutError):
            async with asyncio.timeout(_CLEAR_SECONDS):
                for agent in self._agents:
                    await client.send(self._topic(agent, "trend"), b"", retain=True)

    async def _deliver_events(self, client: _MqttClient) -> None:
        while True:
            done: list[QueueItem] = []
            try:
                batch = await self._backlog.take(_BATCH)
                acknowledged = await client.send_all(
                    [(self._topic(p.observation.agent, p.kind), payload) for p, payload in batch]
                )
                done = [item for (item, _), ok in zip(batch, acknowledged, strict=True) if ok]
            finally:
                self._backlog.settle(done)
            if len(batch) < _FEW:
                await asyncio.sleep(_GATHER_SECONDS)

    async def _deliver_trends(self, client: _MqttClient) -> None:
        # A trend also changes with no traffic, as turns leave the window.
        while True:
            await self._send_trends(client)
            await asyncio.sleep(_TREND_SECONDS)

    async def _send_trends(self, client: _MqttClient) -> None:
        for agent in tuple(self._agents):
            trend = self._metrics.trend(agent)
            if trend != self._retained.get(agent, Trend()):
                event = TrendEvent(
                    **stamp(time.time(), self._instance, agent),
                    agent=agent,
                    instance=self._instance,
                    window=self._metrics.window,
                    utterances=trend.utterances,
                    attitude=trend.attitude,
                    engagement=trend.engagement,
                )
                topic = self._topic(agent, "trend")
                self._retained[agent] = trend  # first, because it may be cleared while we wait
                await client.send(topic, event.model_dump_json(), retain=True)

    def _build(self, item: QueueItem) -> bytes:
        seen = item.observation
        if seen.action:
            return desk_event(seen, self._policy).model_dump_json().encode()
        if item.n is None:
            return turn_event(seen, self._policy).model_dump_json().encode()
        event = staff_event(seen, self._policy, item.n)
        return self._options.referring(event, seen.reference).model_dump_json().encode()

    def _status(self, status: Literal["online", "offline"]) -> str:
        identity = stamp(time.time(), self._instance, status)
        return StatusEvent(**identity, instance=self._instance, status=status).model_dump_json()

    def _topic(self, *levels: str) -> str:
        return "/".join([self._options.prefix, *(level.translate(_ESCAPES) for level in levels)])
