"""The stored form of a conversation."""

import secrets
from collections.abc import Sequence
from enum import StrEnum

import msgspec
from msgspec import Struct

from kaoiro.conversation import Arm, Counteraction, Policy, State, Tendency, start
from kaoiro.observation import KEY_LENGTH
from kaoiro.staff import Contact, Reach, Speaker

VERSION = 1
# A record has a bounded size, so it keeps only this many of the newest aliases and message ids.
_ALIASES = 8
_MESSAGE_IDS = 24


class UnreadableRecord(Exception):
    """A record that this release cannot read."""


class Progress(StrEnum):
    """How far the agent got with the user's latest turn."""

    WAITING = "waiting"
    FAILED = "failed"
    ANSWERED = "answered"


class Point(Struct, frozen=True, array_like=True):
    """A conversation after some number of turns."""

    state: State
    turns: int = 0


class AppendedHint(Struct, frozen=True, array_like=True):
    """A hint that the agent accepted. Every later request gets it back at the same place."""

    text: str
    said: str
    """The hash of the words that it follows."""
    place: int
    """How many user messages stood before those in the message list."""
    user_turn: int
    asked: str
    """The fingerprint of the list at that time."""


class Takeover(Struct, frozen=True):
    name: str
    until: float
    """When it ends by itself, unless staff act before."""
    asked_at: float | None = None
    """Since when the user has been waiting for an answer."""
    told: bool = False
    """Since then a holding reply has been pushed."""


class StaffReply(Struct, frozen=True):
    """Words for the user in the agent's place."""

    text: str
    speaker: Speaker
    name: str = ""
    written: tuple[float, ...] = ()
    """The times of the staff's messages that it holds, by which the history knows them."""


class Record(Struct, omit_defaults=True):
    """The names of the fields are part of the stored format."""

    version: int
    id: str
    """The record's key and a random ending, because a name may be used again once it expires."""
    now: Point
    before_reply: Point | None = None
    """The conversation before the agent's latest answer, in case that answer is replaced."""
    progress: Progress = Progress.WAITING
    reply_counted: bool = False
    tendency: Tendency = Tendency.UNDETERMINED
    attitude: float = 0.0
    engagement: float | None = None
    arm: Arm = Arm.TREATED
    counteractions: tuple[Counteraction, ...] = ()
    """Those taken on the latest turn, to take again on its retries and tool calls."""
    rerouted: str = ""
    user: str | None = None
    asked: str = ""
    """Fingerprint of the history up to the user's latest turn."""
    answered: str = ""
    """Fingerprint of that history and the reply."""
    recent: tuple[str, ...] = ()
    """Hashes of the last few messages, for clients that trim their history."""
    aliases: tuple[str, ...] = ()
    message_ids: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    """What `asked` would be if the app takes its own text off the user's message afterwards."""
    partial: bool = False
    """`asked` is that of a list without the earlier turns, so it looks like anyone's opening."""
    kind: int | None = None
    """The kind of the model calls that answer the user."""
    kind_varies: bool = False
    asked_at: int = 0
    said: str = ""
    """A hash of the user's latest words that ignores markup. The next four are hashed alike."""
    said_before: str = ""
    answer: str = ""
    """Of the first line of the agent's answer."""
    outputs: tuple[str, ...] = ()
    """What the model has written for the app since then: tool arguments, rewrites and the like."""
    summaries: tuple[str, ...] = ()
    deferred: bool = False
    """An internal call showed the latest turn, and the call that answers it is still to come."""
    provisional: bool = False
    """The answer may have been for the app, so another call may yet give the real one."""
    hints: tuple[AppendedHint, ...] = ()
    refuses_hints: bool = False

    agent: str = ""
    reach: Reach = Reach()
    takeover: Takeover | None = None
    outbox: tuple[StaffReply, ...] = ()
    """Not delivered yet."""
    given: StaffReply | None = None
    """What the user's latest turn got from the outbox, in case its request is sent again."""
    delivered: str = ""
    """The hash of the last reply that was pushed, or given to a bot that posts its turns."""
    missed: tuple[tuple[str, str], ...] = ()
    """Who said what during a takeover, until the agent has been told."""
    staff_hint: str = ""

    @property
    def is_staffed(self) -> bool:
        """It is taken over, or there are words of the staff's that its user may still be given."""
        return bool(self.takeover or self.outbox or self.given)

    @property
    def contact(self) -> Contact:
        return Contact(self.reach, self.asked, self.answered, self.aliases)

    @property
    def key(self) -> str:
        return self.id[:KEY_LENGTH]

    @property
    def links(self) -> tuple[str, ...]:
        links = [self.asked, last_exchange(self.recent), self.said, self.answer, *self.aliases]
        if self.variants or self.outputs or self.summaries or self.hints:
            links += [*self.variants, *self.outputs, *self.summaries]
            links += [hint.asked for hint in self.hints[:1]]
        return tuple(filter(None, dict.fromkeys(links)))

    @property
    def answer_index(self) -> int:
        """The index of the turn that follows the user's latest."""
        return (self.before_reply or self.now).turns

    @property
    def is_placeholder(self) -> bool:
        """It only notes a doubtful call, in case the app goes on with it as a conversation."""
        return self.kind is not None and not self.now.turns

    def drop_answer(self) -> None:
        """Go back to the state after the user's latest turn."""
        self.now, self.before_reply = self.before_reply or self.now, None

    def remember(self, aliases: Sequence[str], message_id: str | None) -> None:
        self.aliases = newest(self.aliases, aliases, _ALIASES)
        if message_id:
            self.message_ids = newest(self.message_ids, [message_id], _MESSAGE_IDS)


class LoadedRecord(Struct, frozen=True):
    record: Record
    revision: bytes
    links: tuple[str, ...] = ()
    """`record.links`, if they have been worked out."""


def new_record(key: str, policy: Policy) -> Record:
    # The arm follows the key, so a named conversation keeps it even when its record is lost.
    return Record(VERSION, key + secrets.token_hex(4), Point(start(key, policy)))


def newest(old: Sequence[str], new: Sequence[str], count: int) -> tuple[str, ...]:
    return (*(item for item in old if item not in new), *new)[-count:]


def last_exchange(hashes: tuple[str, ...]) -> str:
    return "".join(hashes[-2:]) if len(hashes) > 1 else ""


encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Record).decode


def decode(data: bytes) -> Record:
    """Refuses what a later release wrote, so that a rolling upgrade never overwrites it."""
    try:
        record = _decode(data)
    except msgspec.DecodeError:
        raise UnreadableRecord from None
    if record.version > VERSION:
        raise UnreadableRecord
    return record
