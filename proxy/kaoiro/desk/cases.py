"""Finds the conversation that an id means, in the store and in the history."""

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kaoiro.desk.errors import DeskError, not_found
from kaoiro.history import queries
from kaoiro.history.sink import History
from kaoiro.history.summary import ConversationSummary
from kaoiro.observation import KEY_LENGTH
from kaoiro.pipeline.lookup import load
from kaoiro.pipeline.record import Record, UnreadableRecord
from kaoiro.pipeline.route import LiveRoute
from kaoiro.stores.base import Store, StoreError

_OUR_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class DeskCase:
    id: str
    agent: str
    user: str | None
    record: Record | None = None
    """None once the store has forgotten the conversation."""
    summary: ConversationSummary | None = None
    """None until the history has it, and while the history cannot be read."""
    successor: str | None = None
    """The id of a newer conversation that has the same name."""

    @property
    def key(self) -> str:
        return self.id[:KEY_LENGTH]


def case_of(record: Record) -> DeskCase:
    return DeskCase(record.id, record.agent, record.user, record)


def case_from_history(summary: ConversationSummary, successor: str | None = None) -> DeskCase:
    return DeskCase(summary.id, summary.agent, summary.user, None, summary, successor)


class Cases:
    def __init__(
        self, store: Store, history: History, routes: Callable[[], Sequence[LiveRoute]]
    ) -> None:
        self._store, self._history, self._routes = store, history, routes

    def route(self, agent: str) -> LiveRoute | None:
        """An agent may have several routes. Only one that has LINE's token can push there."""
        routes = [route for route in self._routes() if route.agent == agent]
        return max(routes, key=lambda route: bool(route.settings.line_channel_token), default=None)

    def names(self, name: str, tenant: str = "", agent: str | None = None) -> queries.Names:
        hashers = [r.hasher(tenant) for r in self._routes() if agent in (None, r.agent)]
        keys, aliases, users = (
            [*{hasher.name(purpose, name) for hasher in hashers}]
            for purpose in ("conversation", "alias", "user")
        )
        return queries.Names(keys, aliases, users)

    async def find(self, name: str, tenant: str = "", agent: str | None = None) -> DeskCase:
        """By our id or the bot's. One of the store and the history may be down."""
        names = self.names(name, tenant, agent)
        keys = [*names.keys, name[:KEY_LENGTH]] if _OUR_ID.fullmatch(name) else [*names.keys]
        records: list[Record] = []
        summaries: list[ConversationSummary] = []
        outage: StoreError | None = None
        try:
            with contextlib.suppress(UnreadableRecord):
                found = await load(self._store, [*await self._store.find(names.aliases), *keys])
                records = [each.record for each in found.values() if each.record.now.turns]
        except StoreError as error:
            outage = error
        try:
            if not (self._history.failure and records):  # staff must not wait for it in vain
                wanted = queries.Names(keys, names.aliases)
                summaries = await self._history.read(lambda db: queries.named(db, wanted))
        except StoreError as error:
            outage = error
        cases = _cases(records, summaries)
        meant = [case for case in cases if case.id == name] or [
            case for case in cases if case.key != name[:KEY_LENGTH]
        ]
        if not meant:
            raise outage or not_found("conversation")
        return _only(meant)


def _cases(records: Sequence[Record], summaries: Sequence[ConversationSummary]) -> list[DeskCase]:
    """Those that are live first, and then the newest."""
    known = {each.id: each for each in sorted(summaries, key=lambda each: -each.started_at)}
    live = {record.key: record.id for record in records}
    cases = []
    for record in records:
        summary = known.pop(record.id, None)
        if agent := record.agent or (summary and summary.agent):
            cases.append(DeskCase(record.id, agent, record.user, record, summary))
    return cases + [
        case_from_history(each, live.get(each.id[:KEY_LENGTH])) for each in known.values()
    ]


def _only(cases: Sequence[DeskCase]) -> DeskCase:
    """A guess between two people could send one of them the other's answer."""
    if len({case.agent for case in cases}) > 1 or len({case.user for case in cases} - {None}) > 1:
        ids = ", ".join(case.id for case in cases[:10])
        raise DeskError(409, "ambiguous", f"several conversations have this id; use one of {ids}")
    return cases[0]
