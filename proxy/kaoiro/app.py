"""Opens the two ports, and runs until told to stop."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
from collections.abc import AsyncIterator, Coroutine, Iterable
from typing import Any, NamedTuple

from aiohttp import web
from aiohttp.http import HttpProcessingError
from yarl import URL

from kaoiro.errors import UsageError
from kaoiro.forward_proxy import proxy_for
from kaoiro.server.admin import admin_app
from kaoiro.server.client.pool import tls_context
from kaoiro.server.guard import is_loopback
from kaoiro.server.relay import Relay
from kaoiro.service import Service
from kaoiro.sinks.metrics import Metrics

logger = logging.getLogger(__name__)

# Requests leave few cycles, so collecting after Python's 700 new objects finds next to nothing.
_YOUNG_OBJECTS = 10_000


class Addresses(NamedTuple):
    proxy: str
    admin: str


class _ServerLog(logging.LoggerAdapter[logging.Logger]):
    """Counts malformed requests. aiohttp would log an error for each, at any stranger's will."""

    def __init__(self, metrics: Metrics) -> None:
        super().__init__(logging.getLogger("aiohttp.server"))
        self._metrics = metrics

    def log(self, level: int, msg: object, *args: object, **details: Any) -> None:
        if isinstance(details.get("exc_info"), HttpProcessingError):
            self._metrics.refused("malformed")
        else:
            super().log(level, msg, *args, **details)


def run(main: Coroutine[Any, Any, None]) -> None:
    # The event loop gives up the interpreter's lock at each system call. While a thread parses a
    # large body, getting it back would take the default 5 ms each time.
    sys.setswitchinterval(0.0005)
    if sys.platform == "win32":
        asyncio.run(main)
        return
    import resource

    import uvloop

    # Each stream takes two descriptors, and the usual soft limit is 1,024.
    with contextlib.suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (65_536 if hard < 0 else hard, hard))
    uvloop.run(main)


async def serve(service: Service, *, relaying: bool) -> None:
    stop = on_signals(service)
    async with listening(service, relaying=relaying) as addresses:
        logger.info(
            "relaying on %s; console and metrics on %s; %s",
            addresses.proxy or "no port",
            addresses.admin,
            "acting" if service.pipeline.stages.acting else "observing only",
            extra={"fields": addresses._asdict()},
        )
        await stop.wait()
        logger.info("stopping: waiting for open requests")


def on_signals(service: Service) -> asyncio.Event:
    """SIGHUP reloads. The event is set by SIGTERM or Ctrl-C; a second one does not wait."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    reloads: set[asyncio.Task[None]] = set()

    async def reload() -> None:
        with contextlib.suppress(UsageError):
            await service.reload()

    def start_reload() -> None:
        reloads.add(task := loop.create_task(reload()))
        task.add_done_callback(reloads.discard)

    if sys.platform != "win32":
        loop.add_signal_handler(signal.SIGHUP, start_reload)
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, lambda: os._exit(1) if stop.is_set() else stop.set())
    return stop


@contextlib.asynccontextmanager
async def listening(
    service: Service, *, relaying: bool = True, more_routes: Iterable[web.AbstractRouteDef] = ()
) -> AsyncIterator[Addresses]:
    settings, limits = service.started_with, service.started_with.limits
    if not (is_loopback(settings.admin_host) or settings.admin_token):
        raise UsageError("an admin port beyond loopback needs KAOIRO_ADMIN_TOKEN")
    if settings.desk_token and not settings.admin_token:
        raise UsageError("KAOIRO_DESK_TOKEN needs KAOIRO_ADMIN_TOKEN too, or it would limit nobody")
    upstreams = [route.upstream for route in settings.all_routes if route.upstream]
    for url in (*upstreams, *(upstream.url for upstream in settings.upstreams.values())):
        proxy_for(url, os.environ)  # so that an unusable proxy is an error now, and not a 502 later
    relay = Relay(service, tls_context(settings.upstream_ca))
    service.metrics.connections(lambda: relay.open)
    server = web.Server(
        relay.handle,
        handler_cancellation=True,
        logger=_ServerLog(service.metrics),
        access_log=None,
        auto_decompress=False,
        keepalive_timeout=limits.client_seconds,
        max_line_size=limits.header_bytes,
        max_field_size=limits.header_bytes,
        max_headers=limits.headers,
    )
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(relay.close)
        await stack.enter_async_context(service.running())
        # What was loaded stays for good: spare the collector from walking it during requests.
        gc.collect()
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        site, proxy = None, ""
        if relaying:
            runner = web.ServerRunner(server, shutdown_timeout=0.1)
            site, proxy = await _listen(stack, runner, settings.host, settings.port, "--port")
        app = admin_app(service, lambda: not relay.draining, more_routes)
        admin_runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        _, admin = await _listen(
            stack, admin_runner, settings.admin_host, settings.admin_port, "--admin-port"
        )
        yield Addresses(proxy, admin)
        relay.draining = True
        if site:
            await site.stop()
        await relay.drain(limits.drain_seconds)


async def _listen(
    stack: contextlib.AsyncExitStack,
    runner: web.ServerRunner | web.AppRunner,
    host: str,
    port: int,
    flag: str,
) -> tuple[web.TCPSite, str]:
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    site = web.TCPSite(runner, host, port, backlog=2048)
    try:
        await site.start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UsageError(f"cannot listen on {host}:{port} ({flag}): {cause}") from None
    except UnicodeError:
        raise UsageError(f"cannot listen on {host}: it is not a host name or address") from None
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return site, str(URL.build(scheme="http", host=reachable, port=runner.addresses[0][1]))
