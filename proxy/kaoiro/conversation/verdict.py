"""The judge's answer about a conversation, which `step` takes as it takes a turn."""

from enum import StrEnum

from msgspec import Struct


class Cause(StrEnum):
    """Why an agent's turn failed. Each but the last is also a signal, such as `agent_repeats`."""

    REPEATS = "repeats"
    IGNORES = "ignores"
    MISUNDERSTANDS = "misunderstands"
    DEFLECTS = "deflects"
    MISINFORMS = "misinforms"
    FAILS = "fails"
    OFFENDS = "offends"
    OTHER = "other"

    @property
    def signal(self) -> str:
        return UNEXPLAINED if self is Cause.OTHER else f"agent_{self}"


UNEXPLAINED = "user_dissatisfied"
"""The reason that an alarm gives when the judge names no cause for a bad attitude."""


class Resolution(StrEnum):
    """A verdict's `outcome`: whether the user got what they came for."""

    RESOLVED = "resolved"
    UNRESOLVED = "unresolved"
    HANDED_OFF = "handed_off"
    ONGOING = "ongoing"
    UNKNOWN = "unknown"


class Failure(Struct, frozen=True):
    turn: int | None
    """None if the judge named a turn that is not one of the agent's."""
    cause: Cause


class Verdict(Struct, frozen=True):
    """`why` and `topic` may quote the user, so they are treated as the user's text."""

    attitude: float
    why: str = ""
    failures: tuple[Failure, ...] = ()
    wants_person: bool = False
    abusive: bool = False
    outcome: Resolution = Resolution.UNKNOWN
    topic: str = ""
    listed_topic: bool = False
    """The topic is one that the operator listed, so it is not the user's text."""
    turns: int = 0
    """How many turns the conversation had when the judge was asked."""
    late: bool = False
    """The conversation had gone on when the answer came."""

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Each once, that of the latest failure first."""
        ordered = sorted(self.failures, key=lambda each: -(each.turn or 0))
        return tuple(dict.fromkeys(each.cause for each in ordered))


class JudgeState(Struct, frozen=True, array_like=True):
    """What the state keeps of earlier verdicts. Each reads the whole chat, and says it again."""

    turns: int = 0
    user_turns: int = 0
    causes: tuple[Cause, ...] = ()
    urgent: tuple[str, ...] = ()
    """The signals of a request for a person and of abuse, if the last verdict found them."""
    topic_hash: int = 0
