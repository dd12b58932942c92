"""The stages that every turn goes through, in order. Start reading here.

Before them, `parse` has turned the request's bytes into messages. After them, `rewrite` turns what
was decided into headers, a hint or a reply. The agent's answer then goes through the same stages.
pipeline.py makes those calls for HTTP, WebSockets, `POST /api/turns` and `kaoiro.Monitor`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from kaoiro.conversation import Reader, Verdict
from kaoiro.judge.worker import Judge
from kaoiro.observation import Observation, Sink
from kaoiro.pipeline.commit import ATTEMPTS, commit
from kaoiro.pipeline.decide import decide
from kaoiro.pipeline.faults import Faults
from kaoiro.pipeline.fingerprints import Hasher
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.identify import identify, identify_verdict
from kaoiro.pipeline.publish import publish
from kaoiro.pipeline.read import read
from kaoiro.pipeline.record import Record, UnreadableRecord
from kaoiro.pipeline.route import LiveRoute
from kaoiro.pipeline.step import step, step_verdict
from kaoiro.pipeline.takeover import takeover
from kaoiro.protocols import Message
from kaoiro.stores.base import Store, StoreError


@dataclass
class Stages:
    store: Store
    reader: Reader
    sinks: Sequence[Sink]
    erase_history: Callable[[Record], None]
    faults: Faults
    acting: bool
    judge: Judge | None = None

    async def run(self, flow: Flow, messages: Sequence[Message]) -> None:
        """Never raises. If a stage fails, the cause is counted and the original bytes go on."""
        flow.start(messages, acting=self.acting, paused=self.store.paused)
        try:
            for _ in range(ATTEMPTS):
                await identify(flow, self.store)  # whose conversation is it, and what is new?
                if flow.shed:  # under load we only find the earlier hints, which must go back in
                    return flow.abandon()
                takeover(flow)  # do staff have it, so that the agent must not answer?
                read(flow, self.reader)  # what does each new turn say?
                step(flow)  # what is the new state, and which counteractions are due?
                if await commit(flow, self.store):  # fails if another turn was saved meanwhile
                    break
            else:
                raise StoreError("too many turns of one conversation at once")
            decide(flow)  # is each counteraction taken?
            publish(flow.observations, self.sinks, self.faults)  # to Prometheus, MQTT and the rest
            if self.judge and flow.observations:  # it is asked later, in the background
                deliver = partial(self.run_verdict, flow.route, flow.hasher)
                self.judge.observe(flow.observations, messages[0].earlier or (), deliver)
            if flow.record and messages[0].withdraws:
                self.erase_history(flow.record)
            if flow.socket and flow.record and flow.record.outbox:  # the user is back for it
                await self.store.watch(flow.record.key, flow.route.limits.hold_seconds)
        except Exception as error:
            flow.abandon()
            self.faults.skipped(flow, "analysis", error)
        else:
            self.faults.ended("analysis")

    async def run_verdict(
        self, route: LiveRoute, hasher: Hasher, judged: Observation, verdict: Verdict
    ) -> bool:
        """A verdict takes the same stages, with nothing to read. False if it is of no more use."""
        flow = Flow(route, hasher, verdict=verdict, acting=self.acting, paused=self.store.paused)
        with suppress(StoreError, UnreadableRecord):
            for _ in range(ATTEMPTS):
                await identify_verdict(flow, self.store, verdict, judged.conversation)
                if flow.record is None:
                    break
                step_verdict(flow, verdict, judged)
                if await commit(flow, self.store):
                    decide(flow)
                    publish(flow.observations, self.sinks, self.faults)
                    return True
        return False
