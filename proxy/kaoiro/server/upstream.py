"""The client that talks to agents, with each of aiohttp's conveniences turned off."""

import ssl
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiohttp import (
    ClientRequest,
    ClientResponse,
    ClientSession,
    ClientTimeout,
    DummyCookieJar,
    TCPConnector,
)

from kaoiro.config import Limits
from kaoiro.errors import UsageError

# Below uvicorn's 5 s: a POST that meets the upstream's idle close fails, and is never replayed.
_KEEPALIVE_SECONDS = 2


class Refusal(Exception):
    """The upstream answered a WebSocket handshake with an ordinary response."""

    def __init__(self, response: ClientResponse) -> None:
        self.response = response


async def _keep_refusal(
    request: ClientRequest, send: Callable[[ClientRequest], Awaitable[ClientResponse]]
) -> ClientResponse:
    # ws_connect would follow a redirect, and lose the body of a refusal.
    response = await send(request)
    if response.status != 101:
        raise Refusal(response)
    return response


def trust(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise UsageError(f"upstream_ca: cannot use {ca_file}: {error.strerror}") from None
    return context


def session(limits: Limits, context: ssl.SSLContext, *, sockets: bool = False) -> ClientSession:
    return ClientSession(
        connector=TCPConnector(limit=0, keepalive_timeout=_KEEPALIVE_SECONDS, ssl=context),
        cookie_jar=DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        timeout=ClientTimeout(
            total=None, sock_connect=limits.connect_seconds, sock_read=limits.idle_seconds
        ),
        max_line_size=limits.header_bytes,
        max_field_size=limits.header_bytes,
        max_headers=limits.headers,
        middlewares=(_keep_refusal,) if sockets else (),
    )
