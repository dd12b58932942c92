"""The admin port: health, metrics, the desk, its console, and the operator's controls."""

import asyncio
from collections.abc import Callable, Iterable

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, StrictBool

from kaoiro.console.routes import console_routes
from kaoiro.desk.errors import DeskError
from kaoiro.desk.routes import desk_routes
from kaoiro.errors import UsageError
from kaoiro.history.storage import HistoryError
from kaoiro.json_api import body_of
from kaoiro.pipeline.posted import PostedTurn
from kaoiro.pipeline.record import UnreadableRecord
from kaoiro.server.guard import bears, guard, problem
from kaoiro.service import Service
from kaoiro.stores.base import StoreError


class _Switch(BaseModel):
    paused: StrictBool


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except UsageError as error:
        return problem(400, str(error))
    except DeskError as error:
        return problem(error.status, str(error), code=error.code)
    except UnreadableRecord:
        return problem(409, "a newer kaoiro, or one with another secret, has this conversation")
    except StoreError as error:
        return problem(
            503, str(error), code="history" if isinstance(error, HistoryError) else "store"
        )
    except web.HTTPClientError as error:
        response = problem(error.status, error.reason.lower())
        if "Allow" in error.headers:
            response.headers["Allow"] = error.headers["Allow"]
        return response


def admin_app(
    service: Service, ready: Callable[[], bool], more_routes: Iterable[web.AbstractRouteDef]
) -> web.Application:
    settings, routes = service.started_with, web.RouteTableDef()

    @routes.get("/healthz")
    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    @routes.get("/readyz")
    async def readiness(_: web.Request) -> web.Response:
        # A dead store or broker leaves us ready: the chat must go on.
        return (
            web.Response(text="ready\n") if ready() else web.Response(status=503, text="stopping\n")
        )

    @routes.get("/metrics")
    async def metrics(_: web.Request) -> web.Response:
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        await service.desk_metrics.refresh()
        return web.Response(body=service.exposition(), headers=headers)

    @routes.post("/api/turns")
    async def turn(request: web.Request) -> web.Response:
        await asyncio.sleep(0)  # or pipelined requests would keep the event loop
        posted = await body_of(request, PostedTurn)
        posted.version = posted.version or request.headers.get("X-Agent-Version")
        posted.traceparent = posted.traceparent or request.headers.get("traceparent")
        assessment = await service.assess(posted)
        return web.json_response(text=assessment.model_dump_json())

    @routes.get("/api/counteractions")
    async def switch(_: web.Request) -> web.Response:
        return web.json_response(
            {"paused": service.store.paused, "act": service.pipeline.stages.acting}
        )

    @routes.put("/api/counteractions")
    async def turn_switch(request: web.Request) -> web.StreamResponse:
        await service.pause((await body_of(request, _Switch)).paused)
        return await switch(request)

    @routes.delete("/api/conversations/{id:.+}")
    async def forget(request: web.Request) -> web.Response:
        deleted = await service.forget(request.match_info["id"], request.query.get("tenant", ""))
        return web.json_response({"deleted": deleted})

    @routes.post("/api/reload")
    async def reload(_: web.Request) -> web.Response:
        return web.json_response({"restart_needed_for": await service.reload()})

    token, desk_token = (
        secret.get_secret_value() if secret else None
        for secret in (settings.admin_token, settings.desk_token)
    )
    desk = desk_routes(service.history, service.cases, service.actions)
    console = console_routes(
        history=service.history,
        analyze=lambda text: service.current.analyzer.analyze(text),
        agents=service.agents,
        unread=service.metrics.unread,
        is_staff=lambda request: bears(request, desk_token),
        store_up=lambda: service.store.up,
        has_chat=bool(more_routes),
    )
    shared = [*desk, *console, *more_routes]
    for_staff = {switch, *(each.handler for each in shared if isinstance(each, web.RouteDef))}
    app = web.Application(
        middlewares=[
            guard(token, desk_token, for_staff, metrics_open=settings.metrics_open),
            _explain,
        ],
        client_max_size=settings.limits.body_bytes,
    )
    app.add_routes([*shared, *routes])  # in this order, because any path may be a bot's id
    return app
