"""The desk's public routes. docs/reference/api.md describes them."""

import contextlib
from dataclasses import replace
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel
from sqlalchemy import Connection

from kaoiro.desk import requests, views
from kaoiro.desk.actions import Actions
from kaoiro.desk.cases import Cases, DeskCase, case_from_history
from kaoiro.desk.errors import not_found
from kaoiro.history import queries
from kaoiro.history.entries import HistoryEntry
from kaoiro.history.overview import overview
from kaoiro.history.sink import History
from kaoiro.history.summary import ConversationSummary
from kaoiro.history.writes import entries_of
from kaoiro.json_api import answer, body_of, validated
from kaoiro.staff import AlarmReview
from kaoiro.stores.base import StoreError
from kaoiro.transcripts import Columns
from kaoiro.transcripts.period import period_of

_Model = TypeVar("_Model", bound=BaseModel)

_ONE = "/api/conversations/{id:.+}"
_MOST_ENTRIES = 2000  # of one conversation, the latest
_UNREADABLE = "staff cannot read what the user writes; start kaoiro with --text masked or full"


def _query(request: web.Request, model: type[_Model]) -> _Model:
    """An empty parameter was not given."""
    return validated({name: value for name, value in request.query.items() if value}, model)


def _selected(query: requests.Selection) -> queries.Filter:
    period = period_of(query.since, query.until, Columns())
    return queries.Filter(agent=query.agent, version=query.version, period=period)


def desk_routes(history: History, cases: Cases, actions: Actions) -> web.RouteTableDef:
    routes = web.RouteTableDef()

    async def case_in(request: web.Request) -> DeskCase:
        scope = _query(request, requests.Scope)
        return await cases.find(request.match_info["id"], scope.tenant, scope.agent)

    async def done(case: DeskCase, **more: object) -> web.Response:
        """The action has been taken, even if the history cannot show it yet."""
        summary = None
        with contextlib.suppress(StoreError):
            if not history.failure:
                summary = await history.read(lambda db: queries.with_id(db, case.id))
        found = views.row(summary, history) if summary else {"id": case.id, "agent": case.agent}
        return answer(found | {"queued": bool(history.failure) or not summary} | more)

    @routes.get("/api/conversations")
    async def search(request: web.Request) -> web.Response:
        query = _query(request, requests.Search)
        words = query.q.strip()
        wanted = replace(
            _selected(query),
            query=words,
            names=cases.names(words, query.tenant),
            **query.model_dump(include={"state", "reason", "cause", "topic", "rating", "alarmed"}),
        )
        found, following = await history.read(
            lambda db: queries.page(
                db, wanted, query.limit, query.cursor, by_words=history.keeps_text
            )
        )
        return answer({"conversations": [views.row(s, history) for s in found], "next": following})

    @routes.get("/api/overview")
    async def figures(request: web.Request) -> web.Response:
        wanted = _selected(_query(request, requests.Selection))
        return answer(
            await history.read(lambda db: overview(db, wanted, all_topics=history.keeps_text))
        )

    @routes.post(f"{_ONE}/takeover")
    async def take_over(request: web.Request) -> web.Response:
        body, case = await body_of(request, requests.Named), await case_in(request)
        await actions.take_over(case, body.name or "")
        return await done(case, warning=None if history.keeps_text else _UNREADABLE)

    @routes.delete(f"{_ONE}/takeover")
    async def hand_back(request: web.Request) -> web.Response:
        body, case = await body_of(request, requests.Named), await case_in(request)
        await actions.hand_back(case, body.name or "")
        return await done(case)

    @routes.post(f"{_ONE}/messages")
    async def send(request: web.Request) -> web.Response:
        body, case = await body_of(request, requests.StaffMessage), await case_in(request)
        await actions.send(case, body.name or "", body.text)
        return await done(case)

    @routes.post(f"{_ONE}/hint")
    async def hint(request: web.Request) -> web.Response:
        body, case = await body_of(request, requests.StaffHint), await case_in(request)
        await actions.hint(case, body.name or "", body.text)
        return await done(case)

    @routes.post(f"{_ONE}/handled")
    async def mark_handled(request: web.Request) -> web.Response:
        body, case = await body_of(request, requests.Named), await case_in(request)
        await actions.mark_handled(case, body.name or "")
        return await done(case)

    @routes.delete(f"{_ONE}/handled")
    async def undo_handled(request: web.Request) -> web.Response:
        body, case = await body_of(request, requests.Named), await case_in(request)
        actions.undo_handled(case, body.name or "")
        return await done(case)

    @routes.post(f"{_ONE}/rating")
    async def rate(request: web.Request) -> web.Response:
        body, case = await body_of(request, requests.Rating), await case_in(request)
        actions.rate(case, body.name or "", body.rating)
        return await done(case)

    @routes.post("/api/alarms/{id:[0-9a-f]+}/review")
    async def review(request: web.Request) -> web.Response:
        body, name = await body_of(request, requests.ReviewRequest), request.match_info["id"]
        summary, entries = await history.read(
            lambda db: _read(db, queries.with_alarm(db, name), None)
        )
        alarm = next((found for entry in entries if (found := entry.alarms.get(name))), None)
        if not (summary and alarm):
            raise not_found("alarm")
        case = case_from_history(summary)
        actions.review(
            case, body.name or "", AlarmReview(name, alarm.kind, alarm.tier, body.correct)
        )
        return await done(case)

    @routes.get(_ONE)
    async def conversation(request: web.Request) -> web.Response:
        case = await case_in(request)
        summary, entries = await history.read(lambda db: _read(db, case.id, _MOST_ENTRIES))
        if summary is None:
            raise not_found("conversation")
        return answer(views.detail(case, summary, entries, history, actions.obstacle(case)))

    return routes


def _read(
    connection: Connection, name: str | None, last: int | None
) -> tuple[ConversationSummary | None, list[HistoryEntry]]:
    if name is None:
        return None, []
    return queries.with_id(connection, name), entries_of(connection, name, last)
