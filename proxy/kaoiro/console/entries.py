"""The history's record of one turn or verdict."""

from collections.abc import Iterable
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kaoiro.conversation import Affect, Outcome, Role, Verdict
from kaoiro.observation import Decision, Observation
from kaoiro.privacy import TextPolicy

VERSION = 2
"""A verdict has this version. A turn is still written as version 1, which has no verdicts."""


class HistoryEntry(Struct, gc=False):
    """It leaves out who the user is, the bot's own id, and the hashes of the turn's wording."""

    version: int
    conversation: str
    agent: str
    index: int
    at: float
    role: Role
    text: str | None
    length: int
    affect: Affect
    latency: float | None
    failed: bool
    outcome: Outcome
    decisions: tuple[Decision, ...]
    counts: bool
    verdict: Verdict | None = None

    @classmethod
    def of(cls, seen: Observation, text: str | None) -> Self:
        turn, outcome = seen.turn, seen.outcome
        return cls(
            VERSION if seen.verdict else 1,
            seen.conversation,
            seen.agent,
            seen.index,
            seen.at,
            turn.role,
            text,
            turn.length,
            turn.affect,
            turn.latency,
            turn.failed,
            replace(outcome, counteractions=()) if outcome.counteractions else outcome,
            seen.decisions,
            seen.counts,
            seen.shown_verdict(TextPolicy.PHRASES),
        )


class _Versioned(Struct):
    version: int


encode = msgspec.msgpack.Encoder().encode
_entry, _versioned = msgspec.msgpack.Decoder(HistoryEntry), msgspec.msgpack.Decoder(_Versioned)


def decode(record: bytes) -> HistoryEntry:
    """Raises ValueError, with the cause, for a record that this release cannot read."""
    try:
        if (version := _versioned.decode(record).version) > VERSION:
            raise ValueError(f"a record has version {version}, from a newer kaoiro: upgrade")
        return _entry.decode(record)
    except msgspec.DecodeError:
        raise ValueError("a record is damaged, or was encrypted with another secret") from None


def current_turns(entries: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """The turns in order, without those that an edit or a regenerated reply superseded.

    Each verdict follows the turn after which it came, and supersedes nothing. Replicas write in
    their own time, so the order of arrival only breaks ties.
    """
    turns: list[HistoryEntry] = []
    for entry in sorted(entries, key=lambda entry: (entry.at, entry.index)):
        if not entry.verdict and turns and turns[-1].index >= entry.index:
            turns = [each for each in turns if each.verdict or each.index < entry.index]
        turns.append(entry)
    return turns
