"""kaoiro inside a Python bot's own process, with no proxy."""

import contextlib
from pathlib import Path
from typing import Any, Self

from kaoiro.config import load_settings
from kaoiro.pipeline.posted import Assessment, PostedTurn
from kaoiro.service import Service


class Monitor:
    """Takes the settings of `kaoiro serve`, as a TOML file or as keywords.

    async with Monitor(act=True) as monitor:
        assessment = await monitor.observe("chat-1", "さっきも言いましたけど")
        if assessment.hint:
            ...
    """

    def __init__(self, config: Path | str | None = None, **settings: Any) -> None:
        self._service = Service(lambda: load_settings(config, **settings))
        self._exits = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._exits.enter_async_context(self._service.running())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    async def observe(self, conversation: str, text: str, **details: Any) -> Assessment:
        """`details` are those of a posted turn: role, agent, user, id and so on."""
        if otlp := self._service.otlp:
            details.setdefault("traceparent", otlp.current_traceparent())
        return await self._service.assess(
            PostedTurn(conversation=conversation, text=text, **details)
        )

    async def forget(self, conversation: str, tenant: str = "") -> None:
        await self._service.forget(conversation, tenant)

    def metrics(self) -> bytes:
        """Prometheus's text format, for the bot's own /metrics route."""
        return self._service.exposition()
