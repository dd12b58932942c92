"""Pushes messages to users, and ends the takeovers that nobody attends. Every replica runs one.

A change to the record is atomic, so only one courier sends a message or ends a takeover.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterator

from msgspec.structs import replace

from kaoiro.desk import line_push
from kaoiro.desk.actions import Actions
from kaoiro.desk.cases import Cases, case_from_history, case_of
from kaoiro.desk.errors import DeskError
from kaoiro.history import queries
from kaoiro.history.sink import History
from kaoiro.history.summary import ConversationSummary
from kaoiro.logs import locate
from kaoiro.observation import KEY_LENGTH
from kaoiro.outage import Outage
from kaoiro.pipeline.hold import take_outbox
from kaoiro.pipeline.lookup import load
from kaoiro.pipeline.pipeline import Pipeline
from kaoiro.pipeline.record import Record, StaffReply
from kaoiro.pipeline.route import LiveRoute
from kaoiro.pipeline.takeover import is_taken_over
from kaoiro.pipeline.update import update
from kaoiro.staff import Channel, Speaker, StaffAction, StaffActionKind
from kaoiro.stores.base import StoreError

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_LOST_SECONDS = 3.0  # between looks for takeovers that only the history still knows of


class Courier:
    def __init__(
        self, pipeline: Pipeline, history: History, cases: Cases, actions: Actions
    ) -> None:
        self._pipeline, self._store, self._history = pipeline, pipeline.stages.store, history
        self._cases, self._actions = cases, actions
        self._started_at = time.time()
        self._busy: set[str] = set()
        self._outage = Outage(logger, "Looking after takeovers")

    async def run(self) -> None:
        # Each conversation has a task of its own, so that a slow user holds up no other.
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._end_lost_takeovers())
            while True:
                with self._surviving():
                    watched = self._pipeline.budget.watched = {*await self._store.watched()}
                    for key in watched - self._busy:
                        self._busy.add(key)
                        tasks.create_task(self._attend(key))
                await asyncio.sleep(_POLL_SECONDS)

    async def _attend(self, key: str) -> None:
        try:
            with self._surviving():
                record, expired = await update(self._store, key, self._keep_time)
                if record and expired:
                    kind, obstacle = StaffActionKind.TAKEOVER_EXPIRED, record.reach.obstacle
                    self._actions.publish(case_of(record), StaffAction(kind, obstacle=obstacle))
                if record and record.outbox and (route := self._cases.route(record.agent)):
                    await self._push(route, record)
        finally:
            self._busy.discard(key)

    def _keep_time(self, record: Record | None) -> tuple[Record | None, bool]:
        """Also says whether it ended the takeover."""
        if not (record and (held := record.takeover)):
            return record, False
        route = self._cases.route(record.agent)
        # A request that is held gets its answer by itself. A user on another channel has none.
        waited = time.time() - held.asked_at if held.asked_at else None
        if route is None or record.reach.channel is Channel.REQUEST or record.reach.obstacle:
            waited = None
        if not (is_taken_over(record) and self._pipeline.stages.acting):
            self._actions.end_takeover(record, record.agent)
            if route and waited is not None:
                text = route.worded(route.settings.unattended_reply, record)
                record.outbox += (StaffReply(text, Speaker.KAOIRO),)
            return record, True
        if route and waited and waited >= route.limits.hold_seconds and not held.told:
            record.takeover = replace(held, told=True)
            text = route.worded(route.settings.holding_reply, record)
            record.outbox += (StaffReply(text, Speaker.KAOIRO),)
        return record, False

    async def _push(self, route: LiveRoute, record: Record) -> None:
        """Of the user's sockets, only the one on which they last spoke is sure to be alive."""
        channel, key = record.reach.channel, record.key
        socket = self._pipeline.sockets.get(record.reach.address)
        if not (socket or channel is Channel.LINE):
            return
        if not (reply := await update(self._store, key, lambda now: now and take_outbox(now))):
            return

        def put_back(now: Record | None) -> None:
            if now:
                now.outbox = (reply, *now.outbox)

        if not socket:
            await line_push.push(route, record, reply.text)  # only a notice, which may be lost
        elif not await socket.push(key, reply.text):
            await update(self._store, key, put_back)
            return
        await self._pipeline.delivered(route, key, reply)

    async def _end_lost_takeovers(self) -> None:
        """The store loses a takeover in a restart. The desk must not go on showing it."""
        missing: set[str] = set()
        while True:
            with self._surviving():
                held = await self._history.storage.read(queries.taken_over)
                found = await load(self._store, [each.id[:KEY_LENGTH] for each in held])
                live = {each.record.id for each in found.values() if each.record.takeover}
                # At the first look, the entry of a takeover's end may only be on its way.
                before, missing = missing, {each.id for each in held} - live
                for each in held:
                    if each.id in missing and self._is_lost(each, twice=each.id in before):
                        case = case_from_history(each)
                        self._actions.publish(case, StaffAction(StaffActionKind.TAKEOVER_EXPIRED))
            await asyncio.sleep(_LOST_SECONDS)

    def _is_lost(self, summary: ConversationSummary, *, twice: bool) -> bool:
        """Without a shared store, a newer takeover may be that of another process."""
        holder = summary.holder
        assert holder, "it is taken over"
        if self._store.remote:
            return twice
        return holder.since < self._started_at or (twice and holder.until < time.time())

    @contextlib.contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            pass  # the store and the history tell of their own outages
        except Exception as error:
            self._outage.failed(str(error) if isinstance(error, DeskError) else locate(error))
        else:
            self._outage.ended()
