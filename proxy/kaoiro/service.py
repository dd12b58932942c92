"""The pipeline with its store and sinks, built from settings. It listens on no port."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from typing import NamedTuple

from prometheus_client import CollectorRegistry, generate_latest

from kaoiro.config import Settings
from kaoiro.conversation import Action, Reader, Role, load_profile
from kaoiro.desk.actions import Actions, observation_of
from kaoiro.desk.cases import Cases, case_of
from kaoiro.desk.courier import Courier
from kaoiro.desk.metrics import DeskMetrics
from kaoiro.errors import UsageError
from kaoiro.history import queries
from kaoiro.history.console_keys import ConsoleKeys
from kaoiro.history.database import Database
from kaoiro.history.entries import current_turns
from kaoiro.history.secret import secret_beside
from kaoiro.history.sink import History
from kaoiro.history.storage import Storage
from kaoiro.history.stream import EntryStream
from kaoiro.history.writes import entries_of
from kaoiro.judge.worker import Judge
from kaoiro.observation import KEY_LENGTH, Sink
from kaoiro.pipeline.deletion import delete
from kaoiro.pipeline.pipeline import Pipeline
from kaoiro.pipeline.posted import Assessment, PostedTurn, assess
from kaoiro.pipeline.record import Record
from kaoiro.pipeline.route import LiveRoute
from kaoiro.privacy import TextPolicy
from kaoiro.sinks.log import LogSink
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.mqtt import MqttSink
from kaoiro.sinks.otlp.choice import otlp_sink
from kaoiro.sinks.webhook import WebhookSink
from kaoiro.staff import StaffAction, StaffActionKind
from kaoiro.stores.base import Store, StoreError
from kaoiro.stores.encryption import RecordCipher
from kaoiro.stores.memory import MemoryStore
from kaoiro.stores.valkey import ValkeyStore
from mlask import Analyzer, LexiconError

logger = logging.getLogger(__name__)

_FLUSH_SECONDS = 4
_RECALLED = 400  # entries; the judge is shown fewer turns than these
_NEED_RESTART = (
    *("host", "port", "admin_host", "admin_port", "admin_token", "metrics_open", "secret"),
    *("upstream_ca", "paper", "text", "window_seconds", "mqtt", "webhook", "log", "store"),
    *("log_format", "limits", "judge", "history", "desk_token", "otlp"),
)
_READ_BY_ROUTES = "paper", "text", "limits"


class _Reloadable(NamedTuple):
    settings: Settings
    analyzer: Analyzer
    reader: Reader
    routes: tuple[LiveRoute, ...]


class Service:
    def __init__(self, load: Callable[[], Settings], more_sinks: Sequence[Sink] = ()) -> None:
        self._load = load
        self._reloading = asyncio.Lock()
        settings = self.started_with = load()
        database = _database(settings)
        self._secret = _secret(settings, database)
        self.current = self._prepare(settings)
        self.registry = CollectorRegistry()
        self.metrics = Metrics(self.registry, self.agents(), window=settings.window_seconds)
        limits = settings.limits
        self.store: Store
        stream = console_keys = None
        if settings.store:
            url = settings.store.get_secret_value()
            self.store = ValkeyStore(url, self._secret, limits.conversation_seconds)
            shared = self.store.client, RecordCipher(self._secret)
            stream = EntryStream(*shared) if database.in_memory else None
            console_keys = ConsoleKeys(*shared)
        else:
            self.store = MemoryStore(limits.conversations, limits.conversation_seconds)
        storage = Storage(database, settings.window_seconds, stream)
        self.history = History(storage, settings.history, settings.text, self.metrics, console_keys)
        self.otlp = otlp_sink(settings.otlp, self.metrics, settings.text)
        self.sinks: list[Sink] = [self.history, *self._configured_sinks(settings), *more_sinks]
        self.history.paper = settings.paper
        self.history.has_destination = bool(settings.mqtt) or any(
            isinstance(sink, WebhookSink) and sink.takes(Action.NOTIFY) for sink in self.sinks
        )
        self.pipeline = Pipeline(
            self.store,
            self.current.reader,
            self.metrics,
            self.sinks,
            self._withdraw,
            limits,
            acting=settings.act,
        )
        self.cases = Cases(self.store, self.history, lambda: self.current.routes)
        self.actions = Actions(self.pipeline, self.cases)
        self.desk_metrics = DeskMetrics(self.history, self.agents)
        self.registry.register(self.desk_metrics)
        self.judge: Judge | None = None
        if settings.judge.url:
            shares_text = settings.store and settings.text != TextPolicy.PHRASES
            recall = self._kept_turns if shares_text else None
            self.judge = Judge(settings.judge, self.metrics, recall, limits.conversation_seconds)
            self.pipeline.stages.judge = self.judge

    def agents(self) -> list[str]:
        return list(dict.fromkeys(route.agent for route in self.current.routes))

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if isinstance(self.store, ValkeyStore):
            await self.store.check()
        await self.history.start()
        courier = Courier(self.pipeline, self.history, self.cases, self.actions)
        work = [self.store.run(), courier.run(), *(sink.run() for sink in self.sinks)]
        work += [self.judge.run()] if self.judge else []
        tasks = [asyncio.create_task(job) for job in work]
        try:
            yield
        finally:
            try:
                async with asyncio.timeout(_FLUSH_SECONDS):
                    await self.pipeline.paragraphs.flush()
                    await self.pipeline.budget.flush()
                    if self.judge:
                        await self.judge.flush()
                    await asyncio.gather(*(sink.flush() for sink in self.sinks))
            except TimeoutError:
                logger.warning("stopping with events undelivered")
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=1)

    async def assess(self, turn: PostedTurn) -> Assessment:
        agents = self.agents()
        if turn.agent not in agents and (turn.agent or len(agents) > 1):
            raise UsageError(f"agent must be one of: {', '.join(agents)}")
        route = next(r for r in self.current.routes if turn.agent in (None, r.agent))
        return await assess(self.pipeline, route, turn)

    async def forget(self, name: str, tenant: str = "") -> int:
        """Delete a conversation by the bot's id or by ours. Returns how many were still live."""
        hashers = [route.hasher(tenant) for route in self.current.routes]
        keys, live = await delete(self.store, hashers, name)
        for key in keys:
            self._erase(key)
        # The store has forgotten the names of older conversations, but the history has not.
        names = queries.Names(aliases=self.cases.names(name, tenant).aliases)
        try:
            older = await self.history.read(lambda db: queries.named(db, names))
        except StoreError as error:
            raise StoreError(f"{error}; delete it again once the history is back") from None
        for key in {summary.id[:KEY_LENGTH] for summary in older} - keys:
            await self.store.delete(key, ())
            self._erase(key)
        await self.history.confirm()
        return live

    async def _kept_turns(self, name: str) -> list[tuple[int, Role, str, bool]]:
        turns = current_turns(await self.history.read(lambda db: entries_of(db, name, _RECALLED)))
        return [(t.index, t.role, t.text, t.failed) for t in turns if t.text is not None]

    def _withdraw(self, record: Record) -> None:
        """The user took a message back. The desk must still show that the bot is silent."""
        self._erase(record.key)
        if held := record.takeover:
            action = StaffAction(StaffActionKind.TAKE_OVER, held.name, held.until)
            self.history.publish(observation_of(case_of(record), action))

    def _erase(self, key: str) -> None:
        if self.judge:
            self.judge.forget(key)
        self.history.delete(key)

    async def reload(self) -> list[str]:
        """Returns the changed settings that need a restart. A bad file changes nothing."""
        async with self._reloading:
            try:
                settings = await asyncio.to_thread(self._load)
                stale = [
                    name
                    for name in _NEED_RESTART
                    if getattr(settings, name) != getattr(self.started_with, name)
                ]
                settings = settings.model_copy(
                    update={name: getattr(self.started_with, name) for name in _READ_BY_ROUTES}
                )
                self.current = await asyncio.to_thread(self._prepare, settings)
            except UsageError as error:
                self.metrics.reloaded(False)
                logger.error("not reloaded, the old settings stay in force: %s", error)
                raise
        self.pipeline.stages.reader, self.pipeline.stages.acting = self.current.reader, settings.act
        for agent in self.agents():
            self.metrics.add_agent(agent)
        self.metrics.reloaded(True)
        logger.info("reloaded%s", f"; a restart is needed for {', '.join(stale)}" if stale else "")
        return stale

    async def pause(self, paused: bool) -> None:
        await self.store.pause(paused)
        logger.warning("counteractions are %s", "paused" if paused else "resumed")

    def exposition(self) -> bytes:
        self.metrics.store_up(self.store.up)
        self.metrics.paused(self.store.paused)
        for agent in self.agents():
            self.metrics.blind(agent, any(r.blind for r in self.current.routes if r.agent == agent))
        return generate_latest(self.registry)

    def _prepare(self, settings: Settings) -> _Reloadable:
        try:
            analyzer = Analyzer(
                mode="paper" if settings.paper else "default",
                overlays=settings.overlays,
                tone=settings.tone,
                language=settings.language,
            )
        except LexiconError as error:
            raise UsageError(str(error)) from None
        profile = load_profile(settings.profile)
        routes = tuple(LiveRoute(r, settings, profile, self._secret) for r in settings.all_routes)
        rules = [rule for route in settings.all_routes for rule in route.rules]
        if not self.started_with.judge.url and (idle := [r.name for r in rules if r.needs_judge]):
            logger.warning("rule %r never acts, because there is no --judge", idle[0])
        reader = Reader(analyzer, (phrase for rule in rules for phrase in rule.phrases))
        return _Reloadable(settings, analyzer, reader, routes)

    def _configured_sinks(self, settings: Settings) -> list[Sink]:
        sinks: list[Sink] = []
        if settings.mqtt:
            sinks.append(MqttSink(settings.mqtt, self.metrics, text_policy=settings.text))
        if settings.webhook:
            if not (settings.secret or settings.webhook.secret):
                logger.warning("set KAOIRO_SECRET, or the webhook's signature cannot be checked")
            sinks.append(
                WebhookSink(
                    settings.webhook, self.metrics, secret=self._secret, text_policy=settings.text
                )
            )
        if self.otlp:
            sinks.append(self.otlp)
        if settings.log:
            sinks.append(LogSink(settings.log, self.metrics, mode=self.current.analyzer.mode))
        return sinks


def _database(settings: Settings) -> Database:
    """A fault in a file is an error now. PostgreSQL may be down, and the chat must start anyway."""
    location = settings.history.database
    database = Database(location.get_secret_value() if location else None)
    if database.in_memory or database.path:
        database.open()
    elif settings.act and not settings.store:
        logger.warning("if there are several replicas, a takeover needs --store to reach them all")
    return database


def _secret(settings: Settings, database: Database) -> str:
    if settings.secret:
        return settings.secret.get_secret_value()
    if database.path:
        return secret_beside(database.path)
    if not database.in_memory:
        logger.warning("set KAOIRO_SECRET, or ids are not found after a restart or on a replica")
    return secrets.token_hex()
