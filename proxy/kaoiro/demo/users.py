"""Scripted customers."""

import asyncio
import contextlib
import itertools
import secrets

from aiohttp import ClientSession

from kaoiro.conversation.translations import in_language
from kaoiro.demo.scripts import CUSTOMERS
from kaoiro.desk.errors import DeskError
from kaoiro.pipeline.record import Record
from kaoiro.service import Service
from kaoiro.stores.base import StoreError

_LOOK_SECONDS, _TYPING_SECONDS = 0.3, 1.5
_numbers = itertools.count(1001)


class Customer:
    """Chats as a stateless client does, resending the whole history each time."""

    def __init__(self, session: ClientSession, url: str, pause: float) -> None:
        self._session, self._url, self._pause = session, url, pause
        number, self._messages = next(_numbers), list[object]()
        self.conversation = f"chat-{number}-{secrets.token_hex(2)}"
        self._headers = {
            "X-Conversation-Id": self.conversation,
            "X-User-Id": f"member-{number}",
            "X-Agent-Version": f"v{1 + number % 2}",
        }

    async def say(self, *texts: str) -> str:
        """Returns the last answer."""
        for text in texts:
            self._messages.append({"role": "user", "content": text})
            body = {"model": "demo", "messages": self._messages}
            async with self._session.post(self._url, json=body, headers=self._headers) as response:
                response.raise_for_status()
                answer = (await response.json())["choices"][0]["message"]
            self._messages.append(answer)
            await asyncio.sleep(self._pause)
        return str(answer["content"])

    async def rate(self, service: Service, rating: int) -> None:
        with contextlib.suppress(DeskError, StoreError):
            service.actions.rate(await service.cases.find(self.conversation), "", rating)

    async def wait_for_staff(self, service: Service, language: str) -> None:
        """Answers whoever takes over, and goes on with the bot after the hand-back."""
        record = None
        while not (record and record.takeover):
            await asyncio.sleep(_LOOK_SECONDS)
            record = await self._record(service)
        script = CUSTOMERS[language]
        lines = list(script.to_staff)
        holding = in_language(service.started_with.holding_reply, language)
        was_answered = await self.say(lines.pop(0)) != holding
        while (record := await self._record(service)) and (record.takeover or record.outbox):
            if was_answered and lines:
                await asyncio.sleep(_TYPING_SECONDS)
                await self.say(lines.pop(0))
            elif record.outbox:  # over HTTP, only another request can fetch it
                was_answered = await self.say(script.while_waiting) != holding
            await asyncio.sleep(_LOOK_SECONDS)
        await self.say(script.to_the_bot)
        await self.rate(service, 5 if was_answered else 2)

    async def _record(self, service: Service) -> Record | None:
        with contextlib.suppress(DeskError, StoreError):
            return (await service.cases.find(self.conversation)).record
        return None
