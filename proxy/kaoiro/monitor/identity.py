"""Decides which conversation a user's turn belongs to, and what in it is new. Pure."""

from collections.abc import Sequence

from msgspec import Struct

from kaoiro.monitor.fingerprints import History
from kaoiro.monitor.record import Progress, Record, last_exchange


class Placement(Struct, frozen=True):
    record: Record | None
    """None: a conversation that we do not know."""
    start: int
    """The first message that the record has not seen. The length of the history for a repeat."""


def links_to_try(history: History) -> list[str]:
    return list(filter(None, (last_exchange(history.recent), *reversed(history.prefixes))))


def place_unnamed(history: History, retry: bool | None, records: Sequence[Record]) -> Placement:
    """The likeliest reading comes first. Users with the same history are interchangeable."""
    end = len(history.messages)
    same = [record for record in records if record.asked == history.asked]
    same.sort(key=lambda record: record.progress is Progress.ANSWERED)
    for record in same:
        if retry or record.progress is Progress.FAILED:
            return Placement(record, end)
    for record in records:
        if history.prefixes.get(record.answered) == history.fresh:
            return Placement(record, history.fresh)
    for record in same:
        # Half of all chats share their opening, so once it is answered it starts another one.
        if not history.opening or (record.progress is Progress.WAITING and retry is None):
            return Placement(record, end)
    for record in records:
        start = history.prefixes.get(record.asked, end)
        unanswered = record.progress is not Progress.ANSWERED
        if start < end and (unanswered or (start < history.fresh and not record.answered)):
            return Placement(record, start)
    for record in records:
        if _was_trimmed(history, record):
            return Placement(record, history.fresh)
    for record in records:
        # The client reworded the reply or chose another. After one turn that proves too little.
        start = history.prefixes.get(record.asked, end)
        if 2 < start < end:
            return Placement(record, start)
    return Placement(None, 0)


def place_named(history: History, retry: bool | None, record: Record | None) -> Placement:
    if record is None:
        return Placement(None, 0)
    end = len(history.messages)
    answered = record.progress is Progress.ANSWERED
    if record.asked == history.asked:
        # A client that sends only the newest message may well send the same words twice.
        return Placement(record, 0 if end == 1 and answered and not retry else end)
    if history.prefixes.get(record.answered) != history.fresh:
        start = history.prefixes.get(record.asked)
        if start is not None:
            return Placement(record, start)
    return Placement(record, history.fresh)


def _was_trimmed(history: History, record: Record) -> bool:
    shared = min(len(history.recent), len(record.recent))
    return (
        shared > 1
        and history.fresh < record.now.turns
        and history.recent[-shared:] == record.recent[-shared:]
    )
