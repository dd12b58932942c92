"""What `step` returns. These are only values: the caller publishes them and carries them out."""

from enum import StrEnum

from msgspec import Struct

from kaoiro.conversation.turn import Signal
from kaoiro.conversation.verdict import Cause


class Tendency(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    UNDETERMINED = "undetermined"


class AlarmKind(StrEnum):
    DRIFT = "drift"
    HANDOFF_REQUEST = "handoff_request"
    ABUSE = "abuse"


class Action(StrEnum):
    HINT = "hint"
    NOTIFY = "notify"
    REPLY = "reply"
    REROUTE = "reroute"


class Arm(StrEnum):
    TREATED = "treated"
    HOLDOUT = "holdout"


class Tier(StrEnum):
    FAST = "fast"
    JUDGE = "judge"


class Alarm(Struct, frozen=True):
    kind: AlarmKind
    reasons: tuple[str, ...]
    """Signal names, the most important first."""
    tier: Tier = Tier.FAST


class Counteraction(Struct, frozen=True):
    action: Action
    rule: str
    reasons: tuple[str, ...] = ()
    text: str = ""
    """The hint, the reply or the message to staff."""
    upstream: str = ""
    """The name of a reroute's target."""
    held_out: bool = False
    urgent: bool = False
    """It answers a request for a person or abuse, and so goes before others of its action."""
    tier: Tier = Tier.FAST


class Outcome(Struct, frozen=True):
    """The conversation's figures after one turn or verdict, and what it set off."""

    attitude: float
    engagement: float | None
    """None until the user has said something in one of the enabled languages."""
    tendency: Tendency
    arm: Arm
    signals: tuple[Signal, ...] = ()
    trouble: float | None = None
    """On an agent's turn, a first estimate. On the user's next turn, the final figure for the
    agent's turn before it, judged with this reaction."""
    risk: float = 0.0
    """The pressure as a share of the threshold, from 0 to 1. It is 1 while `drifting`."""
    drifting: bool = False
    recovered: bool = False
    """This turn ended an episode of drift."""
    alarms: tuple[Alarm, ...] = ()
    counteractions: tuple[Counteraction, ...] = ()
    new_causes: tuple[Cause, ...] = ()
    """Those of a verdict that no earlier verdict on the conversation named."""
    new_topic: bool = False
