"""Turns that the bot posts itself, to `POST /api/turns` or to `kaoiro.Monitor`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from kaoiro.conversation import Action, AlarmKind, Arm, Counteraction, Role, Tendency
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.parse import version_name
from kaoiro.pipeline.pipeline import Pipeline
from kaoiro.pipeline.route import LiveRoute
from kaoiro.protocols import Message
from kaoiro.staff import STAFF_RULE
from kaoiro.text import encodable


class PostedTurn(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    conversation: str = Field(min_length=1, coerce_numbers_to_str=True)
    text: str
    role: Literal["user", "agent"] = "user"
    agent: str | None = None
    tenant: str = ""
    user: str | None = Field(default=None, coerce_numbers_to_str=True)
    id: str | None = Field(default=None, coerce_numbers_to_str=True)
    """A turn that is posted again with the same id counts once."""
    version: str | None = Field(default=None, coerce_numbers_to_str=True)
    failed: bool = False
    latency: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    traceparent: str | None = None
    """The trace that the turn's span joins."""


class AssessedAlarm(BaseModel):
    kind: AlarmKind
    reasons: list[str]


class AssessedCounteraction(BaseModel):
    action: Action
    rule: str
    text: str
    upstream: str | None


class Assessment(BaseModel):
    """A conversation after one turn. When the turn was `skipped`, nothing else is known."""

    skipped: bool = False
    conversation: str | None = None
    attitude: float | None = None
    engagement: float | None = None
    tendency: Tendency | None = None
    arm: Arm | None = None
    signals: list[str] = []
    alarms: list[AssessedAlarm] = []
    counteractions: list[AssessedCounteraction] = []
    """To be carried out by the bot. Empty unless acting, and in the hold-out arm."""
    taken_over: bool = False
    """Staff have the conversation. The bot says only the text of the `reply` counteraction."""

    @property
    def hint(self) -> str | None:
        return "\n".join(c.text for c in self.counteractions if c.action is Action.HINT) or None


async def assess(pipeline: Pipeline, route: LiveRoute, turn: PostedTurn) -> Assessment:
    message = Message(
        Role(turn.role),
        encodable(turn.text),
        conversation=turn.conversation,
        message_id=turn.id,
        user=turn.user,
        failed=turn.failed,
        latency=turn.latency,
    )
    flow = Flow(route, route.hasher(turn.tenant), abilities=frozenset(Action))
    flow.agent_version = version_name(turn.version or route.settings.agent_version)
    flow.traceparent = turn.traceparent
    await pipeline.run(flow, [message])
    if flow.withheld:
        await pipeline.wait_for_staff(flow)
    due = flow.plan.counteractions if flow.plan else ()
    if flow.reply:
        due = [Counteraction(Action.REPLY, STAFF_RULE, text=flow.reply.text)]
        await pipeline.delivered(route, flow.key, flow.reply)
    record, outcomes = flow.record, [seen.outcome for seen in flow.observations]
    if record is None or flow.late:
        return Assessment(skipped=True)
    return Assessment(
        conversation=record.id,
        attitude=record.attitude,
        engagement=record.engagement,
        tendency=record.tendency,
        arm=record.arm,
        signals=[signal.name for outcome in outcomes for signal in outcome.signals],
        alarms=[
            AssessedAlarm(kind=a.kind, reasons=list(a.reasons)) for o in outcomes for a in o.alarms
        ],
        counteractions=[
            AssessedCounteraction(
                action=c.action, rule=c.rule, text=c.text, upstream=c.upstream or None
            )
            for c in due
        ],
        taken_over=flow.reply is not None,
    )
