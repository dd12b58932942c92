"""Reads a history as the commands read a log."""

from collections.abc import Iterator
from contextlib import closing

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from kaoiro.conversation import Turn
from kaoiro.errors import UsageError
from kaoiro.history.database import Database
from kaoiro.history.entries import HistoryEntry, decode
from kaoiro.history.queries import Filter, conditions
from kaoiro.history.schema import conversations, entries
from kaoiro.transcripts.log import LoggedTurn
from kaoiro.transcripts.period import Period
from kaoiro.transcripts.types import Judged, Line, Recorded


def read_history(location: str, period: Period) -> Iterator[LoggedTurn]:
    """The entries of the conversations that began in the period. The proxy may be writing."""
    query = select(entries.c.record).order_by(entries.c.number)
    if within := conditions(Filter(period=period)):
        query = query.where(entries.c.conversation.in_(select(conversations.c.id).where(*within)))
    with closing(Database(location, create=False)) as database:
        database.open()
        try:
            with database.reading() as connection:
                for record in connection.execution_options(yield_per=1000).scalars(query):
                    yield _logged(decode(record))
        except (DBAPIError, ValueError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            raise UsageError(f"cannot read the history {database.name}: {cause}") from None


def _logged(entry: HistoryEntry) -> LoggedTurn:
    outcome = entry.outcome
    turn = Turn(
        entry.role, entry.length, entry.affect, entry.latency, entry.failed, outcome.signals
    )
    decisions = [
        {
            "action": each.counteraction.action,
            "rule": each.counteraction.rule,
            "status": each.status,
        }
        for each in entry.decisions
    ]
    line = Line(
        entry.role,
        entry.text or "",
        time=entry.at,
        latency=entry.latency,
        failed=entry.failed,
        recorded=Recorded(turn, outcome, entry.paper, entry.text is not None),
        counts=entry.counts,
        extra={"decisions": decisions} if decisions else {},
        verdicts=(Judged(entry.verdict, outcome),) if entry.verdict else (),
    )
    named = entry.agent, entry.conversation, entry.index, entry.user
    return LoggedTurn(*named, line, entry.agent_version, entry.action)
