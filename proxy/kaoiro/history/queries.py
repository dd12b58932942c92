"""Finds conversations in the history."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    func,
    or_,
    select,
    tuple_,
    union_all,
)

from kaoiro.conversation import AlarmKind
from kaoiro.errors import UsageError
from kaoiro.history import words
from kaoiro.history.entries import EntryKind, HistoryEntry, decode
from kaoiro.history.schema import TagKind, conversations, entries, tags, tallies
from kaoiro.history.summary import RANKS, TAKEN_OVER_RANK, ConversationState, ConversationSummary
from kaoiro.history.writes import decode_summary, id_starts_with
from kaoiro.transcripts.period import ALL_TIME, Period

_OUR_ID = re.compile("[0-9a-f]{8,32}")  # the console shows the first eight characters
_SCANNED = 1000, 6000  # conversations that are read for a common word, before the index is asked
_Cursor = tuple[
    Annotated[int, msgspec.Meta(ge=0, le=100)],
    float,
    Annotated[str, msgspec.Meta(pattern=r"\A\w+\Z")],
]

_c = conversations.c
_ORDER = _c.rank, _c.sort_time, _c.id


@dataclass(frozen=True)
class Names:
    """The keyed hashes that an id would have as a conversation's name, an alias, or a user's."""

    keys: Sequence[str] = ()
    aliases: Sequence[str] = ()
    users: Sequence[str] = ()


@dataclass(frozen=True)
class Filter:
    query: str = ""
    names: Names = field(default_factory=Names)
    """Those of the query."""
    state: ConversationState | None = None
    agent: str | None = None
    version: str | None = None
    period: Period = ALL_TIME
    reason: str | None = None
    cause: str | None = None
    topic: str | None = None
    rating: int | None = None
    alarmed: bool = False


class Tally(NamedTuple):
    agent: str
    start: float
    utterances: int
    attitude: float
    emotive: int


class QueuePart(NamedTuple):
    agent: str
    need: AlarmKind | None
    """The most urgent one of each conversation. None for those that are taken over."""
    conversations: int
    waiting_since: float


def page(
    connection: Connection, wanted: Filter, limit: int, cursor: str | None, *, by_words: bool
) -> tuple[list[ConversationSummary], str | None]:
    """Those who wait come first. Also gives the cursor of the next page, if there is one."""
    listed = select(*_ORDER).where(*conditions(wanted)).order_by(*(c.desc() for c in _ORDER))
    if cursor:
        listed = listed.where(tuple_(*_ORDER) < _position(cursor))
    if wanted.query:
        rows = _search(connection, listed, wanted, limit + 1, by_words=by_words)
    else:
        rows = connection.execute(listed.limit(limit + 1)).all()
    found = {each.id: each for each in summaries(connection, _c.id.in_([r.id for r in rows]))}
    last = tuple(rows[limit - 1]) if len(rows) > limit else None
    following = last and base64.urlsafe_b64encode(msgspec.json.encode(last)).decode().rstrip("=")
    return [found[row.id] for row in rows[:limit] if row.id in found], following or None


def conditions(wanted: Filter) -> list[ColumnElement[bool]]:
    """All but the query. A conversation belongs to the period in which it began."""
    equal = {
        _c.state: wanted.state and str(wanted.state),
        _c.agent: wanted.agent,
        _c.version: wanted.version,
        _c.topic: wanted.topic,
    }
    found = [column == value for column, value in equal.items() if value is not None]
    if wanted.period.since is not None:
        found.append(_c.started_at >= wanted.period.since)
    if wanted.period.until is not None:
        found.append(_c.started_at < wanted.period.until)
    if wanted.rating is not None:
        found += [_c.rating >= wanted.rating - 0.5, _c.rating < wanted.rating + 0.5]
    if wanted.alarmed:
        found.append(_c.alarms > 0)
    for kind, value in (TagKind.REASON, wanted.reason), (TagKind.CAUSE, wanted.cause):
        if value is not None:
            found.append(_c.id.in_(_tagged(kind, [value])))
    return found


def summaries(connection: Connection, which: ColumnElement[bool]) -> list[ConversationSummary]:
    return [*map(decode_summary, connection.scalars(select(_c.summary).where(which)))]


def with_id(connection: Connection, name: str) -> ConversationSummary | None:
    return next(iter(summaries(connection, _c.id == name)), None)


def named(connection: Connection, names: Names) -> list[ConversationSummary]:
    return summaries(connection, _c.id.in_(union_all(*_by_names(names))))


def with_alarm(connection: Connection, alarm: str) -> str | None:
    return connection.scalars(_tagged(TagKind.ALARM, [alarm])).first()


def taken_over(connection: Connection) -> list[ConversationSummary]:
    return summaries(connection, _c.rank == TAKEN_OVER_RANK)


def open_counts(connection: Connection) -> dict[tuple[str, ConversationState], int]:
    """How many of each agent's conversations are waiting, and how many are taken over."""
    counted = select(_c.agent, _c.state, func.count()).where(_c.rank > 0)
    rows = connection.execute(counted.group_by(_c.agent, _c.state))
    return {(agent, ConversationState(state)): count for agent, state, count in rows}


def queue(connection: Connection) -> list[QueuePart]:
    """Each agent's conversations that wait or are taken over, by rank."""
    counted = select(_c.agent, _c.rank, func.count(), func.max(_c.sort_time)).where(_c.rank > 0)
    rows = connection.execute(counted.group_by(_c.agent, _c.rank))
    needs = {rank: need for need, rank in RANKS.items()}
    # Those who wait are sorted by the negative of the time since when.
    return [QueuePart(agent, needs.get(rank), count, -first) for agent, rank, count, first in rows]


def tallies_since(connection: Connection, since: float) -> list[Tally]:
    recent = select(tallies).where(tallies.c.start > since).order_by(tallies.c.start)
    return [Tally(*row) for row in connection.execute(recent)]


def latest_utterances(connection: Connection, most: int) -> list[HistoryEntry]:
    said = select(entries.c.record).where(entries.c.kind == EntryKind.USER.value)
    records = connection.scalars(said.order_by(entries.c.number.desc()).limit(most))
    return [entry for entry in map(decode, records) if entry.is_scored]


def _tagged(kind: TagKind, values: Sequence[str]) -> Select[Any]:
    return select(tags.c.conversation).where(tags.c.kind == kind.value, tags.c.value.in_(values))


def _by_names(names: Names) -> list[Select[Any]]:
    # Apart from the enclosing query, which reads the same table.
    ids = select(_c.id).correlate(None)
    return [
        _tagged(TagKind.NAME, names.aliases),
        ids.where(_c.user_hash.in_(names.users)),
        *(ids.where(id_starts_with(key)) for key in names.keys),
    ]


def _search(
    connection: Connection,
    listed: "Select[int, float, str]",
    wanted: Filter,
    most: int,
    *,
    by_words: bool,
) -> Sequence[Any]:
    """The query is one of the conversation's ids, or each of its words is in one of the turns."""
    names, query = wanted.names, wanted.query
    if _OUR_ID.fullmatch(query):
        names = Names([*names.keys, query], names.aliases, [*names.users, query])
    by_name = _by_names(names)
    sought = words.rarest_first(connection, query) if by_words else {}

    def find(*said: ColumnElement[bool], end: Any = None) -> Sequence[Any]:
        scan = listed.where(or_(_c.id.in_(union_all(*by_name)), and_(*said)))
        scan = scan.where(tuple_(*_ORDER) > tuple(end)) if end else scan
        return connection.execute(scan.limit(most)).all()

    if sought and min(sought.values()) >= words.COMMON:
        # Common words soon fill the page, unless they seldom meet, or were common only long ago.
        said = [words.said_in(_c.id, word) for word in sought]
        for scanned in _SCANNED:
            end = connection.execute(listed.offset(scanned).limit(1)).first()
            if len(rows := find(*said, end=end)) == most or end is None:
                return rows
            if len(rows) * _SCANNED[-1] < most * scanned:
                break
        if not words.grams(rarest := next(iter(sought))):
            return find(*said)
        if len(sought) > 1:
            unindexed = _c.id + ""  # so that the list is read in order, and no further than needed
            return find(unindexed.in_(words.conversations_with(connection, [rarest])), *said[1:])
    by_word = [words.conversations_with(connection, [*sought])] if sought else []
    found = _c.id.in_(union_all(*by_name, *by_word))
    return connection.execute(listed.where(found).limit(most)).all()


def _position(cursor: str) -> tuple[int, float, str]:
    try:
        position: _Cursor = msgspec.json.decode(
            base64.urlsafe_b64decode(cursor + "=="), type=_Cursor
        )
    except (ValueError, msgspec.DecodeError):
        raise UsageError("cursor: give the value of `next` from the page before") from None
    return position
