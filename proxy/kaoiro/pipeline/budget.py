"""Keeps the chat from waiting longer than the time budget, which runs from a turn's arrival.

A turn that cannot be analysed in time is shed: it is relayed, and only counted. The turns of a
batch are deferred instead, because no later request would bring them again.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from kaoiro.conversation import Role
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.memory import MemoryBudget, batch_bytes
from kaoiro.protocols import Message
from kaoiro.sinks.metrics import Metrics
from kaoiro.stores.base import Store

_Stages = Callable[[Flow, Sequence[Message]], Awaitable[None]]

# The shares of the budget that a request, and later its answer, may spend waiting.
REQUEST_SHARE, _ANSWER_SHARE = 0.6, 0.2
# Past this many turns that wait for the store, it is too slow to catch up.
_MOST_TASKS = 500
_TAKEN_OVER_SECONDS = 5.0  # the store's own time limit ends a wait sooner


class _Deferred(NamedTuple):
    stages: _Stages
    flow: Flow
    groups: Sequence[Sequence[Message]]
    names: Counter[object]
    size: int


class Budget:
    def __init__(
        self, seconds: float, store: Store, metrics: Metrics, memory: MemoryBudget
    ) -> None:
        self.seconds, self._store, self._metrics, self._memory = seconds, store, metrics, memory
        self.watched: set[str] = set()
        """The keys of conversations that staff may have. For those, the agent must not answer."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._deferred: deque[_Deferred] = deque()
        self._deferred_names: Counter[object] = Counter()

    async def run(self, stages: _Stages, flow: Flow, messages: Sequence[Message]) -> None:
        if not messages:
            return
        groups = _groups(messages) if len(messages) > 1 else [messages]
        if messages[0].role is Role.USER:
            if flow.internal:  # if every call is taken for an internal one, the operator must know
                flow.route.saw_no_turn()
            else:
                flow.route.saw_turn()
            deadline = flow.started_at + self.seconds * REQUEST_SHARE
        else:
            deadline = self._answer_deadline()
        for done, group in enumerate(groups):
            if done:
                await asyncio.sleep(0)  # other chats go on between the turns of a batch
            out_of_time = len(groups) > 1 and time.perf_counter() > deadline
            if out_of_time or (self._deferred and self._follows_deferred(flow, group)):
                await self._defer(stages, flow, groups[done:])
                return
            if group[0].role is Role.USER:
                await self._run_turn(stages, flow, group[0], deadline)
            elif _has_conversation(flow, group):
                await self._wait(stages, flow, group, deadline)

    async def flush(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def _answer_deadline(self) -> float:
        return time.perf_counter() + self.seconds * _ANSWER_SHARE

    async def _shed(self, stages: _Stages, flow: Flow, message: Message, reason: str) -> None:
        """The one place where a parsed message is given up. Its request has not left yet."""
        self._metrics.skipped(flow.route.agent, reason)
        if reason != "store" and flow.route.appends_hints and message.earlier:
            flow.shed = True
            await self._wait(stages, flow, [message], self._answer_deadline())

    async def _run_turn(
        self, stages: _Stages, flow: Flow, message: Message, deadline: float
    ) -> None:
        name = message.conversation if self.watched else None
        if name and flow.hasher.name("conversation", name) in self.watched:
            await self._wait(stages, flow, [message], deadline + _TAKEN_OVER_SECONDS)
        elif flow.queued > self.seconds * REQUEST_SHARE:
            await self._shed(stages, flow, message, "overload")
        elif time.perf_counter() - flow.started_at > self.seconds:
            await self._shed(stages, flow, message, "budget")
        else:
            await self._wait(stages, flow, [message], deadline)
        self._metrics.analysed(flow.route.agent, time.perf_counter() - flow.started_at)

    async def _wait(
        self, stages: _Stages, flow: Flow, messages: Sequence[Message], deadline: float
    ) -> None:
        if not self._store.remote:
            await stages(flow, messages)
            return
        if not self._store.up or len(self._tasks) >= _MOST_TASKS:
            await self._shed(stages, flow, messages[0], "store")
            return

        async def after(earlier: asyncio.Task[None] | None) -> None:
            if earlier:
                await earlier  # the answer needs the record that the user's turn saved
            await stages(flow, messages)

        # The task goes on when we stop waiting, so a turn that is saved late is still published.
        task = flow.task = self._start(after(flow.task))
        try:
            await asyncio.wait([task], timeout=max(deadline - time.perf_counter(), 0))
        finally:
            flow.late |= not task.done()

    def _follows_deferred(self, flow: Flow, group: Sequence[Message]) -> bool:
        """A later turn or an answer must not overtake a deferred turn of its conversation."""
        # A message that brings its history along needs no earlier turn to have been read.
        return group[0].earlier is None and any(
            name in self._deferred_names for name in _names(flow, [group])
        )

    async def _defer(
        self, stages: _Stages, flow: Flow, groups: Sequence[Sequence[Message]]
    ) -> None:
        size = batch_bytes(flow, groups)
        if not self._memory.reserve(size):
            for group in groups:
                await self._shed(stages, flow, group[0], "overload")
            return
        names = Counter(_names(flow, groups))
        self._deferred_names.update(names)
        self._deferred.append(_Deferred(stages, flow, groups, names, size))
        if len(self._deferred) == 1:
            self._start(self._run_deferred())

    async def _run_deferred(self) -> None:
        """Takes one turn at a time, so that a backlog never has more than one chat's share."""
        while self._deferred:
            stages, flow, groups, names, size = self._deferred[0]
            if flow.task:
                await flow.task
            flow.late = True
            for group in groups:
                if group[0].role is Role.USER or _has_conversation(flow, group):
                    await stages(flow, group)
                    await asyncio.sleep(0)
            self._deferred.popleft()
            for name, count in names.items():
                self._deferred_names[name] -= count
                if not self._deferred_names[name]:
                    del self._deferred_names[name]
            self._memory.release(size)

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _groups(messages: Sequence[Message]) -> list[Sequence[Message]]:
    """Each of the user's messages goes alone, and the agent's go by conversation."""
    groups: list[Sequence[Message]] = []
    for (role, *_), run in groupby(messages, lambda m: (m.role, m.conversation, m.alias)):
        group = [*run]
        groups += [group] if role is Role.AGENT else [[message] for message in group]
    return groups


def _has_conversation(flow: Flow, answer: Sequence[Message]) -> bool:
    return bool(flow.key or flow.late or answer[0].conversation or answer[0].alias)


def _names(flow: Flow, groups: Sequence[Sequence[Message]]) -> Iterator[object]:
    """Everything by which a later message could belong with these."""
    yield id(flow)
    for message, *_ in groups:
        yield from filter(None, (message.conversation, message.alias, *message.new_aliases))
