"""The ways into the stages, which stages.py lists.

The HTTP relay calls `begin`, `request`, `answer` and `end`. The WebSocket relay calls `user_frame`
and `agent_frame`. `POST /api/turns` and `kaoiro.Monitor` have no bytes to parse, and call `run`.
None of these raises. If a stage fails, the original bytes go on and the cause is counted.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Protocol

from kaoiro.config import Limits
from kaoiro.conversation import Reader, Role
from kaoiro.observation import Sink
from kaoiro.pipeline import parse
from kaoiro.pipeline.budget import Budget
from kaoiro.pipeline.faults import Faults
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.hold import hold
from kaoiro.pipeline.memory import MemoryBudget
from kaoiro.pipeline.open_flows import OpenFlows
from kaoiro.pipeline.paragraphs import Paragraphs
from kaoiro.pipeline.record import Record, StaffReply
from kaoiro.pipeline.response_copy import ResponseCopy
from kaoiro.pipeline.rewrite import UNCHANGED, Rewrite, rewrite
from kaoiro.pipeline.route import LiveRoute
from kaoiro.pipeline.stages import Stages
from kaoiro.pipeline.unread import UnreadChat
from kaoiro.protocols import FrameParser, Message, Request
from kaoiro.protocols.unread import SAMPLE_BYTES
from kaoiro.sinks.metrics import Metrics
from kaoiro.staff import Channel
from kaoiro.stores.base import Store


class UserSocket(Protocol):
    """A WebSocket on which a user can be sent a message that they did not ask for."""

    async def push(self, key: str, text: str) -> bool:
        """False if it is closing, or if the conversation with this key is not spoken on it."""


class Pipeline:
    def __init__(
        self,
        store: Store,
        reader: Reader,
        metrics: Metrics,
        sinks: Sequence[Sink],
        erase_history: Callable[[Record], None],
        limits: Limits,
        *,
        acting: bool,
    ) -> None:
        self._metrics, self._limits = metrics, limits
        self.faults = Faults(metrics)
        self.stages = Stages(store, reader, [metrics, *sinks], erase_history, self.faults, acting)
        self.memory = MemoryBudget(limits.parsed_bytes)
        self.budget = Budget(limits.budget_seconds, store, metrics, self.memory)
        self.unread, self._open_flows = UnreadChat(metrics), OpenFlows()
        self.paragraphs = Paragraphs(partial(self.budget.run, self.stages.run))
        self.sockets: dict[bytes, UserSocket] = {}
        """By the numbers that flows and records know them by."""
        self._bodies = parse.BodyParser(limits, self.memory)

    async def run(self, flow: Flow, messages: Sequence[Message]) -> None:
        """Sends the messages through the stages, and waits no longer than the budget allows."""
        if messages and (messages[-1].paragraph or self.paragraphs.waiting):
            messages = await self.paragraphs.hold(flow, messages)
        await self.budget.run(self.stages.run, flow, messages)

    async def wait_for_staff(self, flow: Flow) -> None:
        """For a withheld turn. It then has a `reply`, will get one by push, or is the agent's."""
        if flow.task:  # it may be past the budget, but the agent must not answer
            await asyncio.shield(flow.task)
        if flow.withheld and flow.record and flow.record.reach.channel is Channel.REQUEST:
            flow.late = False
            flow.reply, flow.withheld = await hold(flow, self.stages.store), ()

    async def delivered(self, route: LiveRoute, key: str, reply: StaffReply) -> None:
        """A reply that went to the user by another way than an answer is a turn too."""
        flow = Flow(route, route.hasher(""), key=key, reply=reply)
        await self.stages.run(flow, [Message(Role.AGENT, reply.text)])

    def begin(self, route: LiveRoute, request: Request) -> Flow:
        """Makes the flow of a request whose body is still to come."""
        flow = Flow(route, route.hasher(route.tenant(request.headers)), request)
        flow.internal = parse.is_ignored(request)
        with self.faults.guard(flow, "choosing an adapter"):
            flow.adapters = [adapter for adapter in route.adapters if adapter.claims(request)]
        return flow

    async def request(self, flow: Flow, body: bytes) -> Rewrite:
        """Takes an HTTP request's body, and returns what to change before it is relayed."""
        with self.faults.guard(flow, "parsing a request"):
            messages = await self._bodies.request(flow, body)
            await self.run(flow, messages)
            if flow.withheld:
                await self.wait_for_staff(flow)
            # A late turn, or the rest of a batch, would change the flow under the thread.
            if flow.reserved and parse.is_slow(flow) and len(messages) == 1 and not flow.late:
                await asyncio.sleep(parse.PAUSE_SECONDS)
                return await self._bodies.in_thread(partial(self._rewrite, flow))
            return self._rewrite(flow)
        return UNCHANGED

    def copy(self, flow: Flow, headers: Mapping[str, str]) -> ResponseCopy:
        """Something to feed the answer's bytes to, and then to give to `answer`."""
        return ResponseCopy(flow, headers, self._limits, self.memory)

    async def hint_answered(self, flow: Flow, *, accepted: bool) -> None:
        """Notes in the record whether the agent took the request that had a new hint."""
        flow.hint_accepted = accepted
        if not accepted:
            flow.new_hint = None
            self._metrics.hint_refused(flow.route.agent)
        await self.run(flow, [parse.NO_WORDS])

    async def answer(self, flow: Flow, copy: ResponseCopy, *, complete: bool = True) -> None:
        with self.faults.guard(flow, "parsing an answer"):
            await self.run(flow, parse.answer(flow, copy, complete=complete))

    def end(self, flow: Flow) -> None:
        """The exchange is over, so what its bodies took is free for others."""
        self.memory.release(flow.reserved)

    async def user_frame(self, flow: Flow, parser: FrameParser | None, frame: str) -> Rewrite:
        with self.faults.guard(flow, "parsing a user's frame"):
            messages = parse.user_frame(flow, parser, frame, self._limits)
            if flow.exchange is None and not flow.internal:
                self.unread.check(flow, frame[:SAMPLE_BYTES].encode())
            self._open_flows.add(parser, flow, messages)
            await self.run(flow, messages)
            if flow.withheld:
                await self.wait_for_staff(flow)
            return self._rewrite(flow)
        return UNCHANGED

    async def agent_frame(self, flow: Flow, parser: FrameParser, frame: str) -> None:
        with self.faults.guard(flow, "parsing an agent's frame"):
            messages = parse.agent_frame(parser, frame, self._limits)
            if asker := self._open_flows.take(parser, flow, messages):
                await self.run(asker, parse.for_the_user(asker, messages))

    def _rewrite(self, flow: Flow) -> Rewrite:
        if flow.internal:
            self._metrics.skipped(flow.route.agent, "internal")
        return rewrite(flow, acting=self.stages.acting)
