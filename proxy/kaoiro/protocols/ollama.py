"""Ollama's own chat API."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.protocols.base import Exchange, Listener, Request, Response, Unreadable, json_response
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import Framing, json_lines
from kaoiro.protocols.history import (
    EVERY_ACTION,
    NO_REPLY,
    Entry,
    last_system_index,
    newest_speech,
    text_of,
)
from kaoiro.protocols.listening import ReplyListener
from kaoiro.protocols.openai_chat import hint_messages
from kaoiro.protocols.posted import PostAdapter


class _Body(Struct, gc=False):
    model: str
    """Required, which keeps out the many other apps that chose /api/chat."""
    messages: list[Entry] | None = None
    stream: bool | None = None
    format: Any = None


class _Answer(Struct, gc=False):
    message: Entry | None = None
    done: bool = False
    error: Any = None


_BODY = Decoder(_Body)
_ANSWER = Decoder(_Answer)


class Ollama(PostAdapter):
    name = "ollama"
    path = r"/api/chat/?$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _Exchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        return json_response({"error": message}, status)


class _Exchange(Exchange):
    def __init__(self, request: Request, position: str) -> None:
        self._raw = request.body
        self._position = position
        asked = decode(request.body, _BODY)
        self._model, self._messages = asked.model, asked.messages or []
        self._streamed = asked.stream is not False
        if speech := newest_speech(self._messages, request):
            self.speeches = (speech,)
            self.abilities = NO_REPLY if asked.format else EVERY_ACTION

    def hint(self, text: str) -> bytes | None:
        position = self._position
        if position == "system" and last_system_index(self._messages) is None:
            position = "user"  # An opening system message would displace the Modelfile's.
        return hint_messages(self._raw, self._messages, text, position)

    def reply(self, text: str) -> Response:
        head = {"model": self._model, "created_at": datetime.now(UTC)}
        said = {**head, "message": {"role": "assistant", "content": text}, "done": False}
        end = {"done": True, "done_reason": "stop"}
        if not self._streamed:
            return json_response({**said, **end})
        last = {**head, "message": {"role": "assistant", "content": ""}, **end}
        return json_lines([said, last], "application/x-ndjson")

    def listen(self, headers: Mapping[str, str]) -> Listener | None:
        if not self.speeches:
            return None
        return _Listener(Framing.LINES if self._streamed else Framing.WHOLE)


class _Listener(ReplyListener):
    closing = (b"true",)

    def hear(self, document: bytes) -> None:
        answer = decode(document, _ANSWER, halves=True)
        if answer.message:
            self.calls_tool |= bool(answer.message.tool_calls)
            self.say(text_of(answer.message))
        elif answer.error:
            self.failed = True
        elif not answer.done:
            raise Unreadable("unknown_shape")
        self.done = answer.done
