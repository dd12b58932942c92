"""The stored form of a conversation."""

from enum import StrEnum

import msgspec
from msgspec import Struct

from kaoiro.conversation import Arm, Counteraction, State, Tendency

VERSION = 1
KEY_LENGTH = 24


class ForeignRecord(Exception):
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


class Record(Struct, frozen=True, omit_defaults=True):
    version: int
    id: str
    """The record's key and a random ending, because a name may be used again once it expires."""
    now: Point
    before_reply: Point | None = None
    """Where to start from when the reply is replaced."""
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

    @property
    def key(self) -> str:
        return self.id[:KEY_LENGTH]

    @property
    def links(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.asked, last_exchange(self.recent), *self.aliases)))


def last_exchange(hashes: tuple[str, ...]) -> str:
    return "".join(hashes[-2:]) if len(hashes) > 1 else ""


encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Record).decode


def decode(data: bytes) -> Record:
    """Refuses what a later release wrote, so that a rolling upgrade never overwrites it."""
    try:
        record = _decode(data)
    except msgspec.DecodeError:
        raise ForeignRecord from None
    if record.version > VERSION:
        raise ForeignRecord
    return record
