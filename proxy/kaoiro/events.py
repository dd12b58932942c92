"""The JSON events that MQTT and webhooks carry. docs/reference/events.md describes every field.

Within a version, fields are only ever added. An event's id depends on its turn alone, so a
redelivery has the same id.
"""

from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from kaoiro.conversation.outcome import Action, AlarmKind, Arm, Tendency, Tier
from kaoiro.conversation.turn import Role
from kaoiro.conversation.verdict import Cause, Resolution
from kaoiro.observation import Observation, Status
from kaoiro.privacy import TextPolicy
from kaoiro.staff import Obstacle, Speaker, StaffActionKind
from mlask import Emotion, Polarity


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class MatchedPhrase(_Model):
    text: str
    kind: str
    emotions: tuple[Emotion, ...]


class SeenSignal(_Model):
    name: str
    strength: float
    phrase: str


class SeenFailure(_Model):
    turn: int | None
    cause: Cause


class SeenVerdict(_Model):
    attitude: float
    why: str
    failures: tuple[SeenFailure, ...]
    wants_person: bool
    abusive: bool
    outcome: Resolution
    topic: str
    turns: int
    late: bool


class Event(_Model):
    version: Literal[1] = 1
    type: str
    id: str
    time: datetime


class TurnEvent(Event):
    """What every event about one turn says."""

    agent: str
    conversation: str
    user: str | None
    turn: int
    arm: Arm
    attitude: float
    engagement: float | None
    tendency: Tendency
    phrases: tuple[MatchedPhrase, ...]
    signals: tuple[SeenSignal, ...]
    text: str | None
    agent_version: str | None = None
    language: str | None = None


class UtteranceEvent(TurnEvent):
    type: Literal["utterance"] = "utterance"
    emotive: bool
    polarity: Polarity
    emotions: tuple[Emotion, ...]
    valence: float
    arousal: float
    foreign: bool
    risk: float
    drifting: bool
    recovered: bool
    trouble: float | None


class ReplyEvent(TurnEvent):
    type: Literal["reply"] = "reply"
    trouble: float | None
    latency: float | None
    failed: bool
    speaker: Speaker | None = None


class VerdictEvent(TurnEvent):
    type: Literal["verdict"] = "verdict"
    verdict: SeenVerdict
    risk: float
    drifting: bool
    recovered: bool


class StaffEvent(TurnEvent):
    """An event that a person may act on. A sink fills `reference` and `link` if told to."""

    reasons: tuple[str, ...]
    tier: Tier = Tier.FAST
    verdict: SeenVerdict | None = None
    reference: str | None = None
    link: str | None = None


class AlarmEvent(StaffEvent):
    type: Literal["alarm"] = "alarm"
    kind: AlarmKind


class CounteractionEvent(StaffEvent):
    type: Literal["counteraction"] = "counteraction"
    action: Action
    rule: str
    status: Status
    message: str
    upstream: str | None


class DeskEvent(Event):
    type: Literal["desk"] = "desk"
    agent: str
    conversation: str
    user: str | None
    action: StaffActionKind
    name: str | None
    text: str | None
    rating: float | None
    alarm: str | None
    correct: bool | None
    obstacle: Obstacle | None


class TrendEvent(Event):
    type: Literal["trend"] = "trend"
    agent: str
    instance: str
    window: float
    utterances: int
    attitude: float | None
    engagement: float | None


class StatusEvent(Event):
    type: Literal["status"] = "status"
    instance: str
    status: Literal["online", "offline"]


def stamp(at: float, *identity: object) -> dict[str, Any]:
    """The `id` and `time` of the event that happened at this time to this identity."""
    digest = blake2b(ascii((at, *identity)).encode(), digest_size=16)
    return {"id": digest.hexdigest(), "time": datetime.fromtimestamp(at, UTC)}


def _stamp_of(seen: Observation, part: int | str) -> dict[str, Any]:
    # The time is part of the id because an edited turn takes the index of the one it replaces.
    return stamp(seen.at, seen.agent, seen.conversation, seen.index, part)


def event_id(at: float, agent: str, conversation: str, index: int, n: int) -> str:
    """Of a turn's nth alarm or counteraction. A staff action has one event, whose `n` is 0."""
    return str(stamp(at, agent, conversation, index, n)["id"])


def _about(seen: Observation, policy: TextPolicy, part: int | str) -> dict[str, Any]:
    outcome = seen.outcome
    return _stamp_of(seen, part) | {
        "agent": seen.agent,
        "conversation": seen.conversation,
        "user": seen.user,
        "turn": seen.index,
        "arm": outcome.arm,
        "attitude": outcome.attitude,
        "engagement": outcome.engagement,
        "tendency": outcome.tendency,
        "phrases": seen.turn.affect.phrases,
        "signals": outcome.signals,
        "text": seen.shown(policy),
        "agent_version": seen.agent_version,
        "language": seen.turn.language,
    }


def turn_event(seen: Observation, policy: TextPolicy) -> UtteranceEvent | ReplyEvent | VerdictEvent:
    turn, affect, outcome = seen.turn, seen.turn.affect, seen.outcome
    about = _about(seen, policy, "verdict" if seen.verdict else turn.role.value)
    if seen.verdict:
        return VerdictEvent(
            **about,
            verdict=seen.shown_verdict(policy),
            risk=outcome.risk,
            drifting=outcome.drifting,
            recovered=outcome.recovered,
        )
    if turn.role is Role.AGENT:
        return ReplyEvent(
            **about,
            trouble=outcome.trouble,
            latency=turn.latency,
            failed=turn.failed,
            speaker=seen.speaker,
        )
    return UtteranceEvent(
        **about,
        emotive=affect.emotive,
        polarity=affect.polarity,
        emotions=affect.emotions,
        valence=affect.valence,
        arousal=affect.arousal,
        foreign=affect.foreign,
        risk=outcome.risk,
        drifting=outcome.drifting,
        recovered=outcome.recovered,
        trouble=outcome.trouble,
    )


def staff_event(seen: Observation, policy: TextPolicy, n: int) -> AlarmEvent | CounteractionEvent:
    """The turn's nth alarm or counteraction, counting the alarms first."""
    about, alarms = _about(seen, policy, n), seen.outcome.alarms
    about["verdict"] = seen.shown_verdict(policy)
    if n < len(alarms):
        alarm = alarms[n]
        return AlarmEvent(**about, kind=alarm.kind, reasons=alarm.reasons, tier=alarm.tier)
    decision = seen.decisions[n - len(alarms)]
    counteraction = decision.counteraction
    return CounteractionEvent(
        **about,
        reasons=counteraction.reasons,
        tier=counteraction.tier,
        action=counteraction.action,
        rule=counteraction.rule,
        status=decision.status,
        message=counteraction.text,
        upstream=counteraction.upstream or None,
    )


def desk_event(seen: Observation, policy: TextPolicy) -> DeskEvent:
    action = seen.action
    assert action, "only a staff action has such an event"
    return DeskEvent(
        **_stamp_of(seen, 0),
        agent=seen.agent,
        conversation=seen.conversation,
        user=seen.user,
        action=action.kind,
        name=action.name or None,
        text=seen.shown(policy),
        rating=action.rating,
        alarm=action.review.alarm if action.review else None,
        correct=action.review.correct if action.review else None,
        obstacle=action.obstacle,
    )


def events_of(observation: Observation, text_policy: TextPolicy) -> list[Event]:
    """The turn, then its alarms, then its counteractions. A turn that does not count has none."""
    if observation.action:
        return [desk_event(observation, text_policy)]
    if not observation.counts:
        return []
    count = len(observation.outcome.alarms) + len(observation.decisions)
    return [
        turn_event(observation, text_policy),
        *(staff_event(observation, text_policy, n) for n in range(count)),
    ]
