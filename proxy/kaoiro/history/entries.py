"""The history's record of one turn, verdict, staff action or deletion."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kaoiro.conversation import Affect, Alarm, Outcome, Role, Verdict
from kaoiro.events import event_id
from kaoiro.observation import NO_OUTCOME, Decision, Observation
from kaoiro.privacy import TextPolicy
from kaoiro.staff import Contact, Speaker, StaffAction

VERSION = 3
"""Version 1 has only turns, 2 adds verdicts, and 3 adds staff actions and deletions."""


class EntryKind(StrEnum):
    USER = "user"
    AGENT = "agent"
    VERDICT = "verdict"
    ACTION = "action"
    DELETION = "deletion"


class HistoryEntry(Struct, gc=False, omit_defaults=True):
    """The names of the fields are part of the stored format."""

    version: int
    conversation: str
    """Of a deletion, the key."""
    agent: str
    index: int
    at: float
    role: Role = Role.AGENT
    text: str | None = None
    length: int = 0
    affect: Affect = Affect()
    latency: float | None = None
    failed: bool = False
    outcome: Outcome = NO_OUTCOME
    decisions: tuple[Decision, ...] = ()
    counts: bool = True
    verdict: Verdict | None = None
    action: StaffAction | None = None
    deletion: bool = False
    speaker: Speaker | None = None
    staff: str = ""
    delivers: tuple[float, ...] = ()
    agent_version: str | None = None
    user: str | None = None
    contact: Contact | None = None
    reference: str | None = None
    user_reference: str | None = None
    paper: bool = False
    no_destination: bool = False
    """Nothing was set up to carry its notice to staff."""
    language: str | None = "ja"
    """Entries from before English was read lack it."""

    def __post_init__(self) -> None:
        if self.affect.foreign:
            self.language = None

    @classmethod
    def of(cls, seen: Observation) -> Self:
        """With no text, and no id but hashed ones."""
        turn, outcome = seen.turn, seen.outcome
        return cls(
            VERSION,
            seen.conversation,
            seen.agent,
            seen.index,
            seen.at,
            turn.role,
            None,
            turn.length,
            turn.affect,
            turn.latency,
            turn.failed,
            replace(outcome, counteractions=()) if outcome.counteractions else outcome,
            seen.decisions,
            seen.counts,
            seen.shown_verdict(TextPolicy.PHRASES),
            seen.action,
            False,
            seen.speaker,
            seen.staff,
            seen.delivers,
            seen.agent_version,
            seen.user,
            seen.contact,
            language=turn.language,
        )

    @property
    def kind(self) -> EntryKind:
        if self.verdict:
            return EntryKind.VERDICT
        if self.action:
            return EntryKind.ACTION
        if self.deletion:
            return EntryKind.DELETION
        return EntryKind.USER if self.role is Role.USER else EntryKind.AGENT

    @property
    def is_scored(self) -> bool:
        """It is one of the user's turns that the gauges count."""
        return self.role is Role.USER and self.counts and not self.affect.foreign

    @property
    def alarms(self) -> dict[str, Alarm]:
        """Those that were published, by the ids of their events."""
        return {
            event_id(self.at, self.agent, self.conversation, self.index, n): alarm
            for n, alarm in enumerate(self.outcome.alarms if self.counts else ())
        }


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


def in_order(entries: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """Replicas write in their own time, so the order of arrival only breaks ties."""
    return sorted(entries, key=lambda entry: (entry.at, entry.index))


def current_turns(entries: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """The turns in order, without those that an edit or a regenerated reply superseded."""
    turns: list[HistoryEntry] = []
    for entry in in_order(entries):
        if not (entry.verdict or entry.action):
            if turns and turns[-1].index >= entry.index:  # but what staff said was said
                turns = [
                    t
                    for t in turns
                    if t.index < entry.index or t.delivers not in ((), entry.delivers)
                ]
            turns.append(entry)
    return turns
