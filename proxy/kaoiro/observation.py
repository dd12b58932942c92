"""What the pipeline hands to the sinks after each turn, verdict or staff action."""

from enum import StrEnum
from functools import cached_property
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from kaoiro.conversation.outcome import Arm, Counteraction, Outcome, Tendency
from kaoiro.conversation.turn import Role, Turn
from kaoiro.conversation.verdict import Verdict
from kaoiro.privacy import TEXT_LIMIT, TextPolicy, clipped, mask
from kaoiro.staff import Contact, Speaker, StaffAction
from kaoiro.text import encodable

KEY_LENGTH = 24
"""A conversation's id starts with its key, which a later conversation of that name shares."""
NO_TURN = Turn(Role.AGENT, 0)
NO_OUTCOME = Outcome(0.0, None, Tendency.UNDETERMINED, Arm.TREATED)


class Status(StrEnum):
    """What became of a counteraction."""

    TAKEN = "taken"
    OBSERVED = "observed"  # would have been taken with --act
    HELD_OUT = "held_out"
    PAUSED = "paused"
    UNSUPPORTED = "unsupported"  # the request cannot carry it, or has already left


class Decision(Struct, frozen=True):
    counteraction: Counteraction
    status: Status


class Observation(Struct, frozen=True, dict=True):
    """One turn of one conversation. `text` is raw, so a sink publishes `shown` in its place."""

    agent: str
    conversation: str
    """A keyed hash, never used again for another conversation."""
    index: int
    """The turn's place in the conversation, from 0. It supersedes earlier observations of this
    conversation with the same index or a higher one, as when a reply is regenerated."""
    at: float
    """Unix time."""
    text: str
    turn: Turn
    outcome: Outcome
    previous_tendency: Tendency = Tendency.UNDETERMINED
    decisions: tuple[Decision, ...] = ()
    opens: bool = False
    """The first turn of this conversation that counts."""
    counts: bool = True
    """False for a regenerated reply, and for history that only restores a conversation's state.
    Such a turn is logged, so that a report reaches the same state, but is not counted again."""
    user: str | None = None
    """A keyed hash of the person, where the protocol names one."""
    reference: str | None = None
    """The bot's own conversation id. Only a sink whose operator opted in may show it."""
    verdict: Verdict | None = None
    """If given, this is the judge's answer and not a turn. `index` is then that of the latest turn,
    which it does not supersede, and `turn` and `text` are empty. Publish `shown_verdict`."""
    action: StaffAction | None = None
    """If given, this is no turn either. `counts` is false, `turn` and `outcome` are empty, and
    `text` is that of a message or a hint."""
    speaker: Speaker | None = None
    """Set on an agent's turn that staff or kaoiro gave during a takeover."""
    staff: str = ""
    """The name of the person who gave it."""
    delivers: tuple[float, ...] = ()
    """The times of the staff's messages that it holds."""
    agent_version: str | None = None
    user_reference: str | None = None
    """The user's own id. As with `reference`, the operator must opt in."""
    contact: Contact | None = None
    traceparent: str | None = None
    """The W3C trace context of the request that brought the turn. It may be malformed."""

    def shown(self, policy: TextPolicy) -> str | None:
        """The text as the policy lets it be published, or None if it lets none be."""
        if policy == TextPolicy.PHRASES or self.verdict or (self.action and not self.text):
            return None
        return self._masked if policy == TextPolicy.MASKED else encodable(clipped(self.text))

    def shown_verdict(self, policy: TextPolicy) -> Verdict | None:
        return self.verdict and shown_verdict(self.verdict, policy)

    def bounded(self) -> "Observation":
        """This observation with no more text than is ever shown, to be held in a queue."""
        return self if len(self.text) <= TEXT_LIMIT else self._clipped

    # The sinks share these two results. They are kept here, and in no cache, so that they are
    # freed with the observation and cannot outlive a deleted conversation.
    @cached_property
    def _masked(self) -> str:
        return mask(encodable(clipped(self.text)), self.turn.language)

    @cached_property
    def _clipped(self) -> "Observation":
        return replace(self, text=clipped(self.text))


def shown_verdict(verdict: Verdict, policy: TextPolicy) -> Verdict:
    """The verdict with as much of its text as the policy lets be published."""

    def shown(text: str) -> str:
        if policy == TextPolicy.PHRASES:
            return ""
        return mask(text) if policy == TextPolicy.MASKED else text

    topic = verdict.topic if verdict.listed_topic else shown(verdict.topic)
    return replace(verdict, why=shown(verdict.why), topic=topic)


class Sink(Protocol):
    def publish(self, observation: Observation) -> None:
        """Take an observation without blocking."""

    async def run(self) -> None:
        """Deliver in the background until cancelled, surviving any outage."""

    async def flush(self) -> None:
        """Return once the queue is empty. The caller bounds the wait."""
