"""The page, its files, and the JSON under /api/console/, which only the page may rely on."""

from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files

from aiohttp import web
from pydantic import BaseModel, Field

from kaoiro.console import gauges
from kaoiro.conversation import SIGNALS
from kaoiro.desk.requests import LONGEST_MESSAGE
from kaoiro.history.sink import History
from kaoiro.json_api import answer, body_of
from kaoiro.pipeline.staff_hints import LONGEST_HINT
from mlask import Analysis

_API = "/api/console"
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# Trusted types make the browser itself refuse any string assigned as markup.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}


class _Sentence(BaseModel):
    text: str = Field(max_length=2000)


def console_routes(
    *,
    history: History,
    analyze: Callable[[str], Analysis],
    agents: Callable[[], Sequence[str]],
    unread: Callable[[str], Mapping[str, int]],
    is_staff: Callable[[web.Request], bool],
    store_up: Callable[[], bool],
    has_chat: bool,
) -> web.RouteTableDef:
    """The app must guard /api/, and answer UsageError and StoreError. Only the demo has a chat."""
    routes = web.RouteTableDef()
    assets = {
        file.name: (file.read_bytes(), kind)
        for file in files(__package__).joinpath("static").iterdir()
        if (kind := _TYPES.get(file.name.rpartition(".")[2]))
    }

    @routes.get("/")
    @routes.get("/static/{name}")
    async def asset(request: web.Request) -> web.Response:
        if not (found := assets.get(request.match_info.get("name", "index.html"))):
            raise web.HTTPNotFound
        return web.Response(body=found[0], content_type=found[1], charset="utf-8", headers=_HEADERS)

    @routes.get(f"{_API}/setup")
    async def setup(request: web.Request) -> web.Response:
        signals = {name: {"en": s.en, "ja": s.ja, "good": s.good} for name, s in SIGNALS.items()}
        return answer(
            {
                "text": history.text_policy,
                "window": history.storage.window,
                "kept": history.options.keep_seconds,
                "lasting": not history.storage.database.in_memory,
                "admin": not is_staff(request),
                "chat": has_chat,
                "longest": {"message": LONGEST_MESSAGE, "hint": LONGEST_HINT},
                "signals": signals,
            }
        )

    @routes.get(f"{_API}/live")
    async def live(_: web.Request) -> web.Response:
        storage, names = history.storage, agents()
        view = await history.read(
            lambda db: gauges.live(
                db, names, storage.clock(), storage.window, with_text=history.keeps_text
            )
        )
        for agent in view["agents"]:
            agent["unread"] = unread(agent["name"])
        health = {"store_up": store_up(), "history_failure": history.failure}
        return answer(view | health | {"queued": history.queued})

    @routes.post(f"{_API}/analyze")
    async def try_sentence(request: web.Request) -> web.Response:
        return answer(analyze((await body_of(request, _Sentence)).text).as_dict())

    return routes
