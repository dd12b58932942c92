"""OpenAI Chat Completions, and the many servers that imitate it."""

import secrets
import time
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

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
from kaoiro.protocols.framing import event_stream, framing_of
from kaoiro.protocols.json_edit import insert
from kaoiro.protocols.message_list import (
    EVERY_ACTION,
    NO_REPLY,
    ListExchange,
    WireMessage,
    extend_entry,
    last_system_index,
    newest_message,
    newest_user_index,
    system_prompt,
    text_of,
)
from kaoiro.protocols.post_adapter import PostAdapter
from kaoiro.protocols.unread import check_understood


class Format(Struct, gc=False):
    type: str | None = None


class _StreamOptions(Struct, gc=False):
    include_usage: bool | None = None


class Constraints(Struct, gc=False, kw_only=True):
    """The ways to demand a tool call or a format that Chat Completions and Responses share."""

    tool_choice: Any = None
    function_call: Any = None
    # vLLM, and its names before 0.12
    structured_outputs: Any = None
    structural_tag: Any = None
    guided_json: Any = None
    guided_regex: Any = None
    guided_choice: Any = None
    guided_grammar: Any = None
    # llama.cpp and SGLang
    json_schema: Any = None
    grammar: Any = None
    regex: Any = None
    ebnf: Any = None

    def allow_prose(self, answer_format: Format | None) -> bool:
        choice = self.tool_choice
        if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
            allowed = choice.get("allowed_tools")
            choice = (allowed if isinstance(allowed, dict) else choice).get("mode")
        return (
            (answer_format is None or answer_format.type in (None, "text"))
            and choice in (None, "auto", "none")
            and self.function_call in (None, "auto", "none")
            # An empty schema still demands JSON.
            and self.guided_json is None
            and self.json_schema is None
            and not (self.structured_outputs or self.structural_tag or self.grammar or self.ebnf)
            and not (self.guided_regex or self.guided_choice or self.guided_grammar or self.regex)
        )


class _ChatRequest(Constraints, gc=False):
    messages: list[WireMessage]
    model: Any = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    user: Any = None
    safety_identifier: Any = None
    response_format: Format | None = None
    audio: Any = None


class _ChatMessage(WireMessage, gc=False):
    audio: Any = None
    images: Any = None


class _Choice(Struct, gc=False):
    index: int | None = 0
    delta: _ChatMessage | None = None
    message: _ChatMessage | None = None


class _ChatAnswer(Struct, gc=False):
    choices: list[_Choice] | None = None
    error: Any = None


_BODY = Decoder(_ChatRequest)
_ANSWER = Decoder(_ChatAnswer)


def openai_error(status: int, message: str) -> Response:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": kind, "param": None, "code": None}
    return json_response({"error": error}, status)


def tool_arguments(message: WireMessage) -> list[object]:
    calls = message.tool_calls if isinstance(message.tool_calls, list) else []
    functions = [call.get("function") for call in calls if isinstance(call, dict)]
    return [f.get("arguments") for f in (*functions, message.function_call) if isinstance(f, dict)]


def hint_messages(
    body: bytes, messages: list[WireMessage], hint: str, position: str
) -> bytes | None:
    """Hints a `messages` array in which the system prompt is one of the entries."""
    user = newest_user_index(messages)
    if user is None:
        return None
    if position == "user":
        return extend_entry(body, "messages", user, hint)
    message = {"role": "system", "content": hint}
    if position == "late":
        return insert(body, ("messages",), user + 1, message)
    system = last_system_index(messages)
    if system is None:
        return insert(body, ("messages",), 0, message)
    return extend_entry(body, "messages", system, hint)


class ChatCompletionsAdapter(PostAdapter):
    name = "openai"
    path = r"/chat/completions/?$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _ChatExchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        return openai_error(status, message)


class _ChatExchange(ListExchange):
    list_path = ("messages",)

    def __init__(self, request: Request, position: str) -> None:
        self._raw = request.body
        self._position = position
        self._fields = fields = decode(request.body, _BODY)
        if message := newest_message(
            fields.messages, request, fields.safety_identifier or fields.user
        ):
            self.messages = (message,)
            prose = fields.allow_prose(fields.response_format)
            self.abilities = EVERY_ACTION if prose and not fields.audio else NO_REPLY
            self.call = ModelCall(
                system_prompt(fields.messages), structured=not prose, model=fields.model
            )
        else:
            check_understood(request, fields.messages)

    def hint(self, text: str) -> bytes | None:
        return hint_messages(self._raw, self._fields.messages, text, self._position)

    def reply(self, text: str) -> Response:
        fields = self._fields
        head = {
            "id": f"chatcmpl-kaoiro{secrets.token_hex(12)}",
            "object": "chat.completion.chunk" if fields.stream else "chat.completion",
            "created": int(time.time()),
            "model": fields.model or "kaoiro",
        }
        message = {"role": "assistant", "content": text}
        usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
        if not fields.stream:
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            return json_response({**head, "choices": [choice], "usage": usage})
        chunks = [
            {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        ]
        if fields.stream_options and fields.stream_options.include_usage:
            chunks.append({**head, "choices": [], "usage": usage})
        return event_stream(chunks, last=b"data: [DONE]\n\n")

    def turn_answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        return _ChatAnswerParser(framing_of(headers, bool(self._fields.stream)))


class _ChatAnswerParser(DocumentAnswerParser):
    end_markers = (b"[DONE]",)

    def parse(self, document: bytes) -> None:
        if document[:6] == b"[DONE]":
            self.done = True
            return
        answer = decode(document, _ANSWER, halves=True)
        if answer.error:
            self.failed = True
        elif answer.choices is None:
            raise Unreadable("unknown_shape")
        for choice in answer.choices or ():
            message = choice.delta or choice.message
            if message is None or choice.index:
                continue
            if message.tool_calls or message.function_call:
                self.calls_tool = True
                for arguments in tool_arguments(message):
                    self.add_arguments(arguments)
            elif message.audio or message.images:
                self.wordless = True
            self.add_text(text_of(message))
