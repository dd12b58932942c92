"""What the monitor hands to the sinks after each turn is saved."""

from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from kaoiro.conversation.outcome import Counteraction, Outcome, Tendency
from kaoiro.conversation.turn import Turn


class Status(StrEnum):
    """What became of a counteraction."""

    TAKEN = "taken"
    OBSERVED = "observed"  # would have been taken with --act
    HELD_OUT = "held_out"
    PAUSED = "paused"
    UNSUPPORTED = "unsupported"  # the protocol cannot carry it


class Decision(Struct, frozen=True):
    counteraction: Counteraction
    status: Status


class Observation(Struct, frozen=True):
    """One turn of one conversation. `text` is raw: a sink applies the privacy setting to it."""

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


class Sink(Protocol):
    def publish(self, observation: Observation) -> None:
        """Take an observation without blocking."""

    async def run(self) -> None:
        """Deliver in the background until cancelled, surviving any outage."""

    async def flush(self) -> None:
        """Return once the queue is empty. The caller bounds the wait."""
