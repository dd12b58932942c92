"""Anthropic Messages."""

import secrets
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.protocols.base import Exchange, Listener, Request, Response, Unreadable, json_response
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import event_stream, framing_of
from kaoiro.protocols.history import (
    EVERY_ACTION,
    NO_REPLY,
    Entry,
    Part,
    extend_entry,
    newest_speech,
    newest_user_index,
    text_of,
)
from kaoiro.protocols.listening import ReplyListener
from kaoiro.protocols.posted import PostAdapter
from kaoiro.protocols.splicing import extend


class _Metadata(Struct, gc=False):
    user_id: Any = None


class _ToolChoice(Struct, gc=False):
    type: str = "auto"


class _Output(Struct, gc=False):
    format: Any = None


class _Body(Struct, gc=False):
    messages: list[Entry]
    model: Any = None
    stream: bool | None = None
    metadata: _Metadata | None = None
    tool_choice: _ToolChoice | None = None
    output_config: _Output | None = None
    output_format: Any = None


class _Event(Struct, gc=False):
    type: str = ""
    content: list[Part] | None = None
    content_block: Part | None = None
    delta: Part | None = None


_BODY = Decoder(_Body)
_EVENT = Decoder(_Event)


class Messages(PostAdapter):
    name = "anthropic"
    path = r"/v1/messages/?$|/anthropic/models/(?!count-tokens)[^/]+:(rawPredict|streamRawPredict)$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _Exchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        error = {"type": "api_error" if status >= 500 else "invalid_request_error"}
        return json_response(
            {"type": "error", "error": {**error, "message": message}, "request_id": None}, status
        )


class _Exchange(Exchange):
    _prefill = ""

    def __init__(self, request: Request, position: str) -> None:
        self._raw = request.body
        self._position = position
        self._asked = asked = decode(request.body, _BODY)
        user = asked.metadata.user_id if asked.metadata else None
        if speech := newest_speech(asked.messages, request, user, prefill=True):
            self.speeches = (speech,)
            if asked.messages[-1].role == "assistant":
                self._prefill = text_of(asked.messages[-1])
            constrained = (
                self._prefill
                or asked.output_format
                or (asked.output_config and asked.output_config.format)
                or (asked.tool_choice and asked.tool_choice.type not in ("auto", "none"))
            )
            self.abilities = NO_REPLY if constrained else EVERY_ACTION

    def hint(self, text: str) -> bytes | None:
        user = newest_user_index(self._asked.messages)
        if self._position == "user" and user is not None:
            return extend_entry(self._raw, "messages", user, text)
        return extend(self._raw, ("system",), text, {"type": "text", "text": text})

    def reply(self, text: str) -> Response:
        stop = {"stop_reason": "end_turn", "stop_sequence": None}
        message = {
            "id": f"msg_kaoiro{secrets.token_hex(8)}",
            "type": "message",
            "role": "assistant",
            "model": self._asked.model or "kaoiro",
            "content": [{"type": "text", "text": text}],
            **stop,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        if not self._asked.stream:
            return json_response(message)
        steps: dict[str, Mapping[str, object]] = {
            "message_start": {"message": {**message, "content": [], "stop_reason": None}},
            "content_block_start": {"index": 0, "content_block": {"type": "text", "text": ""}},
            "content_block_delta": {"index": 0, "delta": {"type": "text_delta", "text": text}},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": stop, "usage": {"output_tokens": 0}},
            "message_stop": {},
        }
        return event_stream([{"type": name, **rest} for name, rest in steps.items()], named=True)

    def listen(self, headers: Mapping[str, str]) -> Listener | None:
        if not self.speeches:
            return None
        listener = _Listener(framing_of(headers, bool(self._asked.stream)))
        listener.say(self._prefill)
        return listener


class _Listener(ReplyListener):
    closing = (b"message_stop",)

    def hear(self, document: bytes) -> None:
        event = decode(document, _EVENT, halves=True)
        if event.type == "message_stop":
            self.done = True
        elif event.type == "error":
            self.failed = True
        elif not event.type and event.content is None:
            raise Unreadable("unknown_shape")
        for part in event.content or (event.delta or event.content_block,):
            if part is None:
                continue
            if part.type == "tool_use":
                self.calls_tool = True
            elif part.text and part.type in ("text", "text_delta"):
                self.say(part.text)
