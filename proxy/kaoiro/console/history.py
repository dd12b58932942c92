"""The sink behind the console. `publish` only queues; the rest happens in the background."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence

from kaoiro.console.entries import HistoryEntry, current_turns, decode, encode
from kaoiro.console.storage import (
    DRIFT,
    NEEDS,
    ConversationHead,
    GaugeTally,
    HistoryLimits,
    HistoryStorage,
    MemoryStorage,
    NewEntries,
)
from kaoiro.console.valkey_storage import ClientGetter, ValkeyStorage
from kaoiro.conversation import Role
from kaoiro.observation import Observation, shown_verdict
from kaoiro.outage import Outage
from kaoiro.privacy import TextPolicy
from kaoiro.sinks.metrics import Metrics
from kaoiro.text import shortened

logger = logging.getLogger(__name__)

WINDOWS = 4
"""How many of the gauges' windows the tallies cover."""
QUEUE = 4096
"""Calm turns are dropped when so many wait, and turns with an alarm at twice that."""
_SLICES = 60  # tallies in one window, as in the metrics
_TEXT_LIMIT = 1000
_BATCH = 128
_GATHER_SECONDS = 0.1
_SWEEP_SECONDS = 15.0
_LIMITS = HistoryLimits()


class History:
    def __init__(
        self,
        storage: HistoryStorage,
        text_policy: TextPolicy,
        metrics: Metrics,
        limits: HistoryLimits,
        clock: Callable[[], float],
    ) -> None:
        self.text_policy, self.window = text_policy, metrics.window
        self.limits, self.clock = limits, clock
        self._storage, self._metrics = storage, metrics
        self._keeps_text = text_policy != TextPolicy.PHRASES
        # Each comes with the observation whose raw text it has yet to be given, if text is kept.
        self._arrived: list[tuple[HistoryEntry, Observation | None]] = []
        self._ready: list[HistoryEntry] = []
        self._waiting = 0
        self._tallies: dict[tuple[str, float], GaugeTally] = {}
        self._traces: dict[str | None, list[Observation]] = {}
        self._filled = asyncio.Event()
        self._writing = asyncio.Lock()
        self._outage = Outage(logger, "the console's history")
        self._unreadable = Outage(logger, "reading the console's history")

    def publish(self, observation: Observation) -> None:
        if self._traces and observation.reference in self._traces:
            self._traces[observation.reference].append(observation)
        turn, outcome = observation.turn, observation.outcome
        if observation.counts and turn.role is Role.USER and not turn.affect.foreign:
            key = observation.agent, observation.at - observation.at % (self.window / _SLICES)
            tally = self._tallies.get(key) or self._tallies.setdefault(key, GaugeTally(*key))
            tally.utterances += 1
            tally.attitude += outcome.attitude
            tally.emotive += turn.affect.emotive
        if self._waiting >= (2 * QUEUE if outcome.alarms else QUEUE):
            self._metrics.dropped("console", "record")
            return
        source = observation.bounded() if self._keeps_text else None
        self._arrived.append((HistoryEntry.of(observation, None), source))
        self._waiting += 1
        self._filled.set()

    async def run(self) -> None:
        swept = time.monotonic()
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_SWEEP_SECONDS):
                    await self._filled.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            if await self._deliver() and time.monotonic() - swept >= _SWEEP_SECONDS:
                swept = time.monotonic()
                with self._logging_failures():
                    await self.sweep()
                    self._outage.ended()

    async def flush(self) -> None:
        while not await self._deliver():  # noqa: ASYNC110 - nothing tells us that the store is back
            await asyncio.sleep(_GATHER_SECONDS)

    async def sweep(self) -> None:
        now = self.clock()
        await self._storage.expire(now - self.limits.seconds, now - WINDOWS * self.window)

    async def forget(self, key: str) -> None:
        """Delete every conversation whose id starts with the key, queued turns included."""
        async with self._writing:
            self._arrived = [
                pair for pair in self._arrived if not pair[0].conversation.startswith(key)
            ]
            self._ready = [entry for entry in self._ready if not entry.conversation.startswith(key)]
            self._waiting = len(self._arrived) + len(self._ready)
            await self._storage.forget(key, self.clock())

    async def mark_handled(self, conversation: str) -> None:
        await self._storage.mark_handled(conversation)

    async def index(self) -> tuple[list[ConversationHead], list[GaugeTally]]:
        heads, tallies = await self._storage.index()
        since = self.clock() - self.limits.seconds
        return [head for head in heads if head.at >= since], tallies

    async def turns(self, ids: Sequence[str], last: int = 10_000) -> dict[str, list[HistoryEntry]]:
        """The latest turns of each of these conversations that has any we can read."""
        found = await self._storage.records(ids, last)
        errors: list[str] = []
        read = {name: current_turns(self._decoded(kept, errors)) for name, kept in found.items()}
        if errors:
            self._unreadable.failed(errors[0])
        else:
            self._unreadable.ended()
        return {name: turns for name, turns in read.items() if turns}

    async def texts(self, name: str) -> list[tuple[int, Role, str, bool]]:
        """The index, role, text and failure of each turn whose text is kept."""
        turns = (await self.turns([name])).get(name, ())
        return [(t.index, t.role, t.text, t.failed) for t in turns if t.text is not None]

    @contextlib.contextmanager
    def tracing(self, reference: str) -> Iterator[list[Observation]]:
        """Gather what is observed meanwhile in the conversation that a client gave this name."""
        try:
            yield self._traces.setdefault(reference, [])
        finally:
            self._traces.pop(reference, None)

    def _decoded(self, records: Sequence[bytes], errors: list[str]) -> Iterator[HistoryEntry]:
        for record in records:
            try:
                entry = decode(record)
            except ValueError as error:
                errors.append(str(error))
                continue
            if not self._keeps_text:  # written before the setting changed, or by another replica
                entry.text = None
                entry.verdict = entry.verdict and shown_verdict(entry.verdict, self.text_policy)
            yield entry

    async def _deliver(self) -> bool:
        """Write what waits. What the store does not take stays queued, with no raw text."""
        async with self._writing:
            self._filled.clear()
            arrived, self._arrived = self._arrived, []
            for entry, source in arrived:
                if source:
                    await asyncio.sleep(0)  # the chat goes first
                    self._add_text(entry, source)
                self._ready.append(entry)
            arrived, source = [], None  # so that no raw text waits for a slow store
            with self._logging_failures():
                while self._ready:
                    batch = self._ready[:_BATCH]
                    # A record that is written twice is shown once, but a tally would count twice.
                    tallies, self._tallies = list(self._tallies.values()), {}
                    await self._storage.add(self._additions(batch), tallies)
                    del self._ready[:_BATCH]
                    self._waiting -= len(batch)
                    self._outage.ended()
                    await asyncio.sleep(0)
                return True
            self._filled.set()
            return False

    def _add_text(self, entry: HistoryEntry, seen: Observation) -> None:
        try:
            if seen.verdict:
                entry.verdict = seen.shown_verdict(self.text_policy)
            else:
                entry.text = shortened(seen.shown(self.text_policy) or "", _TEXT_LIMIT)
        except Exception as error:
            self._outage.failed(type(error).__name__)  # its message may quote the user

    def _additions(self, entries: Sequence[HistoryEntry]) -> list[NewEntries]:
        additions: dict[str, NewEntries] = {}
        for entry in entries:
            try:
                record = encode(entry)
            except UnicodeEncodeError:  # half an emoji in a matched phrase
                self._metrics.dropped("console", "record")
                continue
            name, outcome = entry.conversation, entry.outcome
            if name not in additions:
                additions[name] = NewEntries(
                    ConversationHead(name, entry.agent, entry.at), entry.at, []
                )
            addition = additions[name]
            addition.records.append(record)
            head = addition.head
            head.at, head.risk = entry.at, outcome.risk
            if entry.counts:
                for alarm in outcome.alarms:
                    head.needs |= NEEDS[alarm.kind]
            if outcome.drifting and (entry.role is Role.USER or outcome.alarms):
                head.needs |= DRIFT
            elif entry.role is Role.USER or outcome.recovered:
                head.needs &= ~DRIFT
                addition.calmed = True
        return list(additions.values())

    @contextlib.contextmanager
    def _logging_failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._outage.failed(error.__cause__ or error)


class MemoryHistory(History):
    def __init__(
        self,
        text_policy: TextPolicy,
        metrics: Metrics,
        *,
        limits: HistoryLimits = _LIMITS,
        clock: Callable[[], float] = time.time,
    ) -> None:
        super().__init__(MemoryStorage(limits), text_policy, metrics, limits, clock)


class ValkeyHistory(History):
    def __init__(
        self,
        client: ClientGetter,
        text_policy: TextPolicy,
        metrics: Metrics,
        *,
        secret: str,
        limits: HistoryLimits = _LIMITS,
        clock: Callable[[], float] = time.time,
    ) -> None:
        storage = ValkeyStorage(client, secret, limits, WINDOWS * metrics.window)
        super().__init__(storage, text_policy, metrics, limits, clock)
