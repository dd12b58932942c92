"""Keeps strangers, and pages on other origins, away from the admin port."""

import hmac
import ipaddress
import re
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_HEALTH = ("/healthz", "/readyz")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def problem(status: int, message: str, **more: str) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return web.json_response({"error": message} | more, status=status, headers=headers)


def bears(request: web.Request, token: str | None) -> bool:
    given = request.headers.get("Authorization", "").encode("utf-8", "surrogateescape")
    return token is not None and hmac.compare_digest(given, f"Bearer {token}".encode())


def guard(
    token: str | None, desk_token: str | None, for_staff: Collection[object], *, metrics_open: bool
) -> Middleware:
    """`for_staff` are the handlers that the desk's token reaches."""

    def refusal(request: web.Request) -> web.StreamResponse | None:
        path, host = request.path, request.headers.get("Host", "")
        if path in _HEALTH or (path == "/metrics" and metrics_open):
            return None
        # A page that points its own name at loopback still sends that name.
        if token is None and host and not is_loopback(re.sub(r":\d+$", "", host)):
            return problem(403, "without an admin token, only loopback names are served")
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return problem(403, "requests from other origins are refused")
        if path == "/" or path.startswith("/static/"):
            return None  # the console's files hold no data, and the page asks for the token
        if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
            return problem(403, "requests from other origins are refused")
        if bears(request, desk_token):
            found = request.match_info
            if not found.http_exception and found.handler not in for_staff:
                return problem(403, "this needs the admin token, and not the desk's")
        elif token is not None and not bears(request, token):
            return problem(401, "send the admin token as Authorization: Bearer TOKEN")
        if request.body_exists and request.content_type != "application/json":
            return problem(415, "send the body with Content-Type: application/json")
        return None

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        response = refusal(request)
        if response is None:
            response = await handler(request)
        if not response.prepared:
            response.headers.setdefault("X-Frame-Options", "DENY")
            response.headers.setdefault("X-Content-Type-Options", "nosniff")
            response.headers.setdefault("Cache-Control", "no-store")
        return response

    return check
