"""Anthropic Messages."""

import secrets
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.conversation.outcome import Action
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
from kaoiro.protocols.chains import following
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import event_stream, framing_of
from kaoiro.protocols.json_edit import extend
from kaoiro.protocols.message_list import (
    EVERY_ACTION,
    NO_REPLY,
    ContentPart,
    ListExchange,
    WireMessage,
    extend_entry,
    newest_message,
    newest_user_index,
    text_of,
)
from kaoiro.protocols.post_adapter import PostAdapter, model_in
from kaoiro.protocols.unread import check_understood


class _Metadata(Struct, gc=False):
    user_id: Any = None


class _ToolChoice(Struct, gc=False):
    type: str = "auto"


class _Output(Struct, gc=False):
    format: Any = None


class _Thread(Struct, gc=False):
    previous_message_id: str | None = None


class _AnthropicRequest(Struct, gc=False):
    messages: list[WireMessage]
    system: str | list[ContentPart] | None = None
    model: Any = None
    stream: bool | None = None
    metadata: _Metadata | None = None
    tool_choice: _ToolChoice | None = None
    output_config: _Output | None = None
    output_format: Any = None
    max_tokens: Any = None
    compaction: Any = None
    thread: _Thread | None = None


class _AnthropicBlock(ContentPart, gc=False):
    input: Any = None
    partial_json: str | None = None
    stop_reason: str | None = None


class _AnthropicMessage(Struct, gc=False):
    id: str | None = None


class _AnthropicEvent(_AnthropicMessage, gc=False):
    type: str = ""
    message: _AnthropicMessage | str | None = None
    stop_reason: str | None = None
    content: list[_AnthropicBlock] | None = None
    content_block: _AnthropicBlock | None = None
    delta: _AnthropicBlock | None = None


_BODY = Decoder(_AnthropicRequest)
_EVENT = Decoder(_AnthropicEvent)


class AnthropicAdapter(PostAdapter):
    name = "anthropic"
    path = r"/v1/messages/?$|/anthropic/models/(?!count-tokens)[^/]+:(rawPredict|streamRawPredict)$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _AnthropicExchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        error = {"type": "api_error" if status >= 500 else "invalid_request_error"}
        return json_response(
            {"type": "error", "error": {**error, "message": message}, "request_id": None}, status
        )


class _AnthropicExchange(ListExchange):
    list_path = ("messages",)
    _prefill = ""

    def __init__(self, request: Request, position: str) -> None:
        self._raw = request.body
        self._position = position
        self._fields = fields = decode(request.body, _BODY)
        if fields.max_tokens == 0 or fields.compaction:
            self.internal = True  # it warms the prompt cache, or summarises the history
            return
        user = fields.metadata.user_id if fields.metadata else None
        message = newest_message(fields.messages, request, user, prefill=True)
        if fields.thread and fields.thread.previous_message_id:
            message = following(message, fields.thread.previous_message_id)
        if message is None:
            check_understood(request, fields.messages)
            return
        self.messages = (message,)
        if fields.messages and fields.messages[-1].role == "assistant":
            self._prefill = text_of(fields.messages[-1])
        constrained = (
            self._prefill
            or fields.output_format
            or (fields.output_config and fields.output_config.format)
            or (fields.tool_choice and fields.tool_choice.type not in ("auto", "none"))
        )
        self.abilities = NO_REPLY if constrained else EVERY_ACTION
        if fields.thread:  # the next request must name an answer that this provider gave
            self.abilities = frozenset({Action.HINT})
        system = text_of(WireMessage(content=fields.system), "\n")
        self.call = ModelCall(system, bool(constrained), fields.model or model_in(request.path))

    def hint(self, text: str) -> bytes | None:
        user = newest_user_index(self._fields.messages)
        # The provider refuses a change to a thread's system prompt.
        if self._position == "user" or self._fields.thread:
            return None if user is None else extend_entry(self._raw, "messages", user, text)
        return extend(self._raw, ("system",), text, {"type": "text", "text": text})

    def reply(self, text: str) -> Response:
        stop = {"stop_reason": "end_turn", "stop_sequence": None}
        message = {
            "id": f"msg_kaoiro{secrets.token_hex(8)}",
            "type": "message",
            "role": "assistant",
            "model": self._fields.model or "kaoiro",
            "content": [{"type": "text", "text": text}],
            **stop,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        if not self._fields.stream:
            return json_response(message)
        steps: dict[str, Mapping[str, object]] = {
            "message_start": {"message": {**message, "content": [], "stop_reason": None}},
            "content_block_start": {"index": 0, "content_block": {"type": "text", "text": ""}},
            "content_block_delta": {"index": 0, "delta": {"type": "text_delta", "text": text}},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": stop, "usage": {"output_tokens": 0}},
            "message_stop": {},
        }
        return event_stream(
            [{"type": name, **rest} for name, rest in steps.items()], name_key="type"
        )

    def turn_answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        parser = _AnthropicAnswerParser(framing_of(headers, bool(self._fields.stream)))
        parser.in_thread = self._fields.thread is not None
        parser.add_text(self._prefill)
        return parser


class _AnthropicAnswerParser(DocumentAnswerParser):
    end_markers = (b"message_stop",)
    in_thread = False

    def parse(self, document: bytes) -> None:
        event = decode(document, _EVENT, halves=True)
        if event.type == "message_stop":
            self.done = True
        elif event.type == "error":
            self.failed = True
        elif not event.type and event.content is None:
            raise Unreadable("unknown_shape")
        if self.in_thread:
            answer = event.message if isinstance(event.message, _AnthropicMessage) else event
            self.new_aliases = (answer.id,) if answer.id else self.new_aliases
        # The client sends such an answer back, and the model then goes on.
        self.wordless |= (event.delta or event).stop_reason in ("pause_turn", "compaction")
        for part in event.content or (event.delta or event.content_block,):
            if part is None:
                continue
            if part.type == "tool_use":
                self.calls_tool = True
                self.add_arguments(part.input)
            elif part.partial_json:
                self.add_arguments(part.partial_json)
            elif part.text and part.type in ("text", "text_delta"):
                self.add_text(part.text)
