"""The console's chat with the sample bot. It speaks through the proxy, as any client would."""

from typing import Literal

from aiohttp import ClientError, ClientSession, ClientTimeout, web
from pydantic import BaseModel, Field

from kaoiro.json_api import answer, body_of

_PATIENCE = ClientTimeout(60)  # a takeover holds the request


class _ChatLine(BaseModel):
    role: Literal["user", "assistant"]
    content: str = Field(max_length=50_000)


class _Chat(BaseModel):
    name: str = Field(pattern=r"^[0-9a-z-]{8,64}$")
    messages: list[_ChatLine] = Field(min_length=1)


class SampleChat:
    def __init__(self) -> None:
        self.url = ""
        """Known once the proxy listens."""
        self.routes = [web.post("/api/console/chat", self._chat)]

    async def _chat(self, request: web.Request) -> web.Response:
        chat = await body_of(request, _Chat)
        body = {"model": "demo", "messages": [each.model_dump() for each in chat.messages]}
        headers = {"X-Conversation-Id": chat.name, "X-Agent-Version": "v2"}
        try:
            async with (
                ClientSession(timeout=_PATIENCE, raise_for_status=True) as session,
                session.post(self.url, json=body, headers=headers) as response,
            ):
                reply = (await response.json())["choices"][0]["message"]["content"]
        except (ClientError, TimeoutError):
            return answer({"error": "the sample bot did not answer"}, 502)
        return answer({"reply": reply})
