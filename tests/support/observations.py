"""Observations for the tests of sinks, and a way to run a sink."""

import asyncio
import contextlib
import time

from prometheus_client import CollectorRegistry

from kaoiro.conversation.outcome import (
    Action,
    Alarm,
    AlarmKind,
    Arm,
    Counteraction,
    Outcome,
    Tendency,
)
from kaoiro.conversation.turn import Affect, Phrase, Role, Signal, Turn
from kaoiro.observation import Decision, Observation, Status
from kaoiro.sinks.metrics import Metrics
from mlask import Emotion, Polarity
from tests.support.programs import PATIENCE

ANGRY = Affect(
    emotive=True,
    polarity=Polarity.NEGATIVE,
    emotions=(Emotion.IKARI,),
    valence=-0.7,
    arousal=0.7,
    phrases=(Phrase("腹が立つ", "expression", (Emotion.IKARI,)),),
)
CALM = Affect()


def observed(
    index=0, *, role=Role.USER, affect=CALM, text="こんにちは", outcome=None, failed=False, **fields
):
    figures = {"attitude": 0.0, "engagement": 0.0, "tendency": Tendency.UNDETERMINED}
    return Observation(
        **{"agent": "support", "conversation": "c1", "at": time.time()} | fields,
        index=index,
        text=text,
        turn=Turn(role, len(text), affect, failed=failed),
        outcome=Outcome(**figures | {"arm": Arm.TREATED} | (outcome or {})),
    )


def alarmed(index=0, *, actions=(), status=Status.TAKEN, outcome=None, **fields):
    """An angry turn that raises a drift alarm."""
    reasons = ("agent_repeats", "user_negative")
    figures = {
        "attitude": -0.6,
        "tendency": Tendency.NEGATIVE,
        "signals": (Signal("user_negative", 1.0, "腹が立つ"),),
        "alarms": (Alarm(AlarmKind.DRIFT, reasons),),
    }
    decisions = tuple(
        Decision(Counteraction(Action(action), "ladder", reasons, "確認してください"), status)
        for action in actions
    )
    fields = {"text": "腹が立つ。090-1234-5678に電話して"} | fields
    outcome = figures | (outcome or {})
    return observed(index, affect=ANGRY, outcome=outcome, decisions=decisions, **fields)


class Scraped(Metrics):
    """Metrics that a test can read as a scraper would."""

    def __init__(self, agents=("support",), **options):
        self.registry = CollectorRegistry()
        super().__init__(self.registry, agents, **options)

    def value(self, name, **labels):
        return self.registry.get_sample_value(f"kaoiro_{name}", labels)

    def drops(self, sink, kind):
        return self.value("dropped_events_total", sink=sink, kind=kind)

    def is_down(self, sink):
        return self.value("sink_up", sink=sink) == 0


@contextlib.asynccontextmanager
async def running(sink):
    task = asyncio.create_task(sink.run())
    try:
        yield sink
    finally:
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task


async def flushed(sink):
    await asyncio.wait_for(sink.flush(), PATIENCE)


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result
