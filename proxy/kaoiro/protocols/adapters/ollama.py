"""Ollama's own chat API."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.protocols.adapters.openai_chat import hint_messages, tool_arguments
from kaoiro.protocols.answers import DocumentAnswerParser
from kaoiro.protocols.base import (
    AnswerParser,
    Exchange,
    ModelCall,
    Request,
    Response,
    Unreadable,
    json_response,
)
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import Framing, json_lines
from kaoiro.protocols.message_list import (
    EVERY_ACTION,
    NO_REPLY,
    ListExchange,
    WireMessage,
    last_system_index,
    newest_message,
    system_prompt,
    text_of,
)
from kaoiro.protocols.post_adapter import PostAdapter
from kaoiro.protocols.unread import check_understood


class _OllamaRequest(Struct, gc=False):
    model: str
    """Required, which keeps out the many other apps that chose /api/chat."""
    messages: list[WireMessage] | None = None
    stream: bool | None = None
    format: Any = None


class _OllamaAnswer(Struct, gc=False):
    message: WireMessage | None = None
    done: bool = False
    error: Any = None


_BODY = Decoder(_OllamaRequest)
_ANSWER = Decoder(_OllamaAnswer)


class OllamaAdapter(PostAdapter):
    name = "ollama"
    path = r"/api/chat/?$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _OllamaExchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        return json_response({"error": message}, status)


class _OllamaExchange(ListExchange):
    list_path = ("messages",)

    def __init__(self, request: Request, position: str) -> None:
        self._raw = request.body
        self._position = position
        fields = decode(request.body, _BODY)
        self._model, self._messages = fields.model, fields.messages or []
        self._streamed = fields.stream is not False
        if message := newest_message(self._messages, request):
            self.messages = (message,)
            self.abilities = NO_REPLY if fields.format else EVERY_ACTION
            self.call = ModelCall(system_prompt(self._messages), bool(fields.format), fields.model)
        else:
            check_understood(request, self._messages)

    def hint(self, text: str) -> bytes | None:
        position = self._position
        if position in ("system", "append") and last_system_index(self._messages) is None:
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

    def turn_answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        return _OllamaAnswerParser(Framing.LINES if self._streamed else Framing.WHOLE)


class _OllamaAnswerParser(DocumentAnswerParser):
    end_markers = (b"true",)

    def parse(self, document: bytes) -> None:
        answer = decode(document, _ANSWER, halves=True)
        if answer.message:
            self.calls_tool |= bool(answer.message.tool_calls)
            for arguments in tool_arguments(answer.message):
                self.add_arguments(arguments)
            self.add_text(text_of(answer.message))
        elif answer.error:
            self.failed = True
        elif not answer.done:
            raise Unreadable("unknown_shape")
        self.done = answer.done
