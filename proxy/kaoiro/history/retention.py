"""What time and lack of room take from the history. Each runs in a writer's transaction."""

from sqlalchemy import ColumnElement, Connection, delete, func, select

from kaoiro.conversation import AlarmKind
from kaoiro.history.queries import summaries
from kaoiro.history.schema import conversations, deletions, tallies
from kaoiro.history.summary import RANKS, ConversationState
from kaoiro.history.writes import remove, save_summaries

AT_ONCE = 500
"""The most conversations that expire in one transaction, so that no writer waits for long."""
_DELETION_SECONDS = 86400  # longer than a replica's queue outlasts an outage

_c = conversations.c
_SETTLED = _c.rank == 0
_ENDED = ConversationState.HANDLED.value, ConversationState.CALM.value


def expire(connection: Connection, before: float) -> tuple[int, list[str]]:
    """Never removes a conversation that is waiting or taken over. Also says how many went."""
    old = select(_c.id).where(_c.started_at < before, _c.changed_at < before, _c.state.in_(_ENDED))
    ids = connection.scalars(old.limit(AT_ONCE)).all()
    return len(ids), remove(connection, ids)


def tidy(connection: Connection, now: float, tallies_before: float) -> list[str]:
    """Takes drifting users who have left off the waiting list, and drops old tallies."""
    drifting = summaries(connection, _c.rank == RANKS[AlarmKind.DRIFT])
    save_summaries(connection, [each for each in drifting if not each.open_needs(now)], now)
    connection.execute(delete(tallies).where(tallies.c.start < tallies_before))
    old = deletions.c.at < now - _DELETION_SECONDS
    dropped = connection.scalars(select(deletions.c.stream_id).where(old)).all()
    connection.execute(delete(deletions).where(old))
    return [*filter(None, dropped)]


def evict(connection: Connection, settled_bytes: int, open_bytes: int) -> list[str]:
    """For a history in memory. Calm traffic cannot push out someone who is waiting."""
    ids = _beyond(connection, _SETTLED, settled_bytes) + _beyond(connection, ~_SETTLED, open_bytes)
    return remove(connection, ids)


def _beyond(connection: Connection, which: ColumnElement[bool], room: int) -> list[str]:
    newer = func.sum(_c.size).over(order_by=(_c.changed_at.desc(), _c.id)).label("total")
    ranked = select(_c.id, newer).where(which).subquery()
    return [*connection.scalars(select(ranked.c.id).where(ranked.c.total > room))]
