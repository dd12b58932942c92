"""Adds entries, and removes conversations. Each function runs in a writer's transaction.

Each returns the stream ids of the entries that it did not keep, so that the stream drops them too.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from kaoiro.history import words
from kaoiro.history.database import upsert
from kaoiro.history.entries import HistoryEntry, decode, in_order
from kaoiro.history.schema import TagKind, conversations, deletions, entries, tags, tallies, texts
from kaoiro.history.summary import ConversationSummary
from kaoiro.observation import KEY_LENGTH
from kaoiro.staff import StaffActionKind

_AT_ONCE = 500  # ids in one statement

encode_summary = msgspec.msgpack.Encoder().encode
decode_summary = msgspec.msgpack.Decoder(ConversationSummary).decode


class NewEntry(NamedTuple):
    entry: HistoryEntry
    record: bytes
    stream_id: str | None = None


def add(
    connection: Connection, batch: Sequence[NewEntry], now: float, tally_seconds: float
) -> list[str]:
    """An entry that is added twice counts once, so a write may always be tried again."""
    dropped: list[str] = []
    for new in batch:
        if new.entry.deletion:
            dropped += _delete(connection, new)
    batch = [new for new in batch if not new.entry.deletion]
    fresh = _fresh(connection, batch) if batch else []
    kept = {new.stream_id for new in fresh}
    dropped += [new.stream_id for new in batch if new.stream_id and new.stream_id not in kept]
    if fresh:
        rows = [
            {
                "conversation": entry.conversation,
                "at": entry.at,
                "turn": entry.index,
                "kind": entry.kind.value,
                "stream_id": stream_id,
                "record": record,
            }
            for entry, record, stream_id in fresh
        ]
        connection.execute(insert(entries), rows)
        save_summaries(connection, _summaries(connection, fresh), now)
        added = [new.entry for new in fresh]
        _add_texts(connection, added)
        _add_tags(connection, added)
        _add_tallies(connection, added, tally_seconds)
    return dropped


def remove(connection: Connection, ids: Sequence[str]) -> list[str]:
    dropped: list[str] = []
    for start in range(0, len(ids), _AT_ONCE):
        some = ids[start : start + _AT_ONCE]
        streamed = entries.c.conversation.in_(some), entries.c.stream_id.is_not(None)
        dropped += connection.scalars(select(entries.c.stream_id).where(*streamed))
        for table in entries, texts, tags:
            connection.execute(delete(table).where(table.c.conversation.in_(some)))
        connection.execute(delete(conversations).where(conversations.c.id.in_(some)))
    return dropped


def id_starts_with(start: str) -> ColumnElement[bool]:
    """A range of hexadecimal ids, which every database finds in its index."""
    return conversations.c.id.between(start, start.ljust(2 * KEY_LENGTH, "f"))


def save_summaries(
    connection: Connection, summaries: Iterable[ConversationSummary], now: float
) -> None:
    if rows := [_row(summary, now) for summary in summaries]:
        statement = upsert(connection, conversations)
        changes = {name: statement.excluded[name] for name in rows[0] if name != "id"}
        connection.execute(
            statement.on_conflict_do_update(index_elements=["id"], set_=changes), rows
        )


def _delete(connection: Connection, new: NewEntry) -> list[str]:
    key, at = new.entry.conversation, new.entry.at
    row = {"key": key, "at": at, "stream_id": new.stream_id}
    connection.execute(upsert(connection, deletions).on_conflict_do_nothing(), row)
    # One that began after the deletion is a new conversation under the same name.
    doomed = select(conversations.c.id).where(id_starts_with(key), conversations.c.started_at <= at)
    return remove(connection, connection.scalars(doomed).all())


def _fresh(connection: Connection, batch: Sequence[NewEntry]) -> list[NewEntry]:
    """Those that are not here yet, and whose conversation has not been deleted since."""
    since = min(new.entry.at for new in batch)
    ids = list({new.entry.conversation for new in batch})
    recent = select(deletions.c.key, deletions.c.at).where(deletions.c.at >= since)
    deleted = {row.key: row.at for row in connection.execute(recent.order_by(deletions.c.at))}
    identity = select(entries.c.conversation, entries.c.at, entries.c.turn, entries.c.kind)
    found = connection.execute(
        identity.where(entries.c.conversation.in_(ids), entries.c.at >= since)
    )
    known, fresh = set(map(tuple, found)), []
    for new in batch:
        entry = new.entry
        name = entry.conversation, entry.at, entry.index, entry.kind
        if name not in known and entry.at > deleted.get(entry.conversation[:KEY_LENGTH], 0):
            known.add(name)
            fresh.append(new)
    return fresh


def _summaries(connection: Connection, fresh: Sequence[NewEntry]) -> Iterator[ConversationSummary]:
    by_id: dict[str, list[NewEntry]] = defaultdict(list)
    for new in fresh:
        by_id[new.entry.conversation].append(new)
    stored = select(conversations.c.summary).where(conversations.c.id.in_(list(by_id)))
    known = {each.id: each for each in map(decode_summary, connection.scalars(stored))}
    for name, news in by_id.items():
        summary, added = known.get(name), in_order(new.entry for new in news)
        size = sum(len(new.record) for new in news) + (summary.size if summary else 0)
        if summary and added[0].at < summary.changed_at:  # a replica was late, so start again
            summary, added = None, in_order(entries_of(connection, name))
        summary = summary or ConversationSummary(name, added[0].agent, added[0].at)
        summary.size = size
        for entry in added:
            summary.add(entry)
        yield summary


def entries_of(connection: Connection, name: str, last: int | None = None) -> list[HistoryEntry]:
    """Those that this release can read, the oldest first."""
    newest_first = entries.c.at.desc(), entries.c.number.desc()
    records = select(entries.c.record).where(entries.c.conversation == name)
    found = []
    for record in connection.scalars(records.order_by(*newest_first).limit(last)):
        with contextlib.suppress(ValueError):
            found.append(decode(record))
    return found[::-1]


def _row(summary: ConversationSummary, now: float) -> dict[str, Any]:
    rank, sort_time = summary.position(now)
    right = sum(summary.reviews.values())
    return {
        "id": summary.id,
        "agent": summary.agent,
        "version": summary.version,
        "user_hash": summary.user,
        "state": summary.state(now).value,
        "rank": rank,
        "sort_time": sort_time,
        "started_at": summary.started_at,
        "changed_at": summary.changed_at,
        "attitude": summary.attitude,
        "alarms": summary.alarms,
        "right_alarms": right,
        "wrong_alarms": len(summary.reviews) - right,
        "rating": summary.rating,
        "response_seconds": summary.response_seconds,
        "topic": summary.topic.replace("\0", "") or None,
        "listed_topic": summary.listed_topic,
        "size": summary.size,
        "summary": encode_summary(summary),
    }


def _add_texts(connection: Connection, added: Sequence[HistoryEntry]) -> None:
    rows = []
    for entry in added:
        # A message of the staff's becomes a turn once it is delivered.
        if entry.text and not (entry.action and entry.action.kind is StaffActionKind.MESSAGE):
            text = words.folded(entry.text)
            rows.append(
                {"conversation": entry.conversation, "folded": text, "grams": words.grams(text)}
            )
    if rows:
        connection.execute(insert(texts), rows)


def _add_tags(connection: Connection, added: Sequence[HistoryEntry]) -> None:
    found: set[tuple[TagKind, str, str]] = set()
    for entry in added:
        name = entry.conversation
        if entry.contact and entry.contact.aliases:
            found.update((TagKind.NAME, alias, name) for alias in entry.contact.aliases)
        if entry.verdict:
            found.update((TagKind.CAUSE, cause.value, name) for cause in entry.verdict.causes)
        for alarm_id, alarm in entry.alarms.items() if entry.outcome.alarms else ():
            found.add((TagKind.ALARM, alarm_id, name))
            found.update((TagKind.REASON, reason, name) for reason in alarm.reasons)
    if found:
        rows = [{"kind": k.value, "value": value, "conversation": c} for k, value, c in found]
        connection.execute(upsert(connection, tags).on_conflict_do_nothing(), rows)


def _add_tallies(connection: Connection, added: Sequence[HistoryEntry], seconds: float) -> None:
    slices: dict[tuple[str, float], list[HistoryEntry]] = defaultdict(list)
    for entry in added:
        if entry.is_scored:
            slices[entry.agent, entry.at - entry.at % seconds].append(entry)
    rows = [
        {
            "agent": agent,
            "start": start,
            "utterances": len(within),
            "attitude": sum(entry.outcome.attitude for entry in within),
            "emotive": sum(entry.affect.emotive for entry in within),
        }
        for (agent, start), within in slices.items()
    ]
    if rows:
        statement = upsert(connection, tallies)
        sums = {
            name: tallies.c[name] + statement.excluded[name]
            for name in ("utterances", "attitude", "emotive")
        }
        connection.execute(
            statement.on_conflict_do_update(index_elements=["agent", "start"], set_=sums), rows
        )
