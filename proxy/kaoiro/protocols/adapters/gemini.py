"""Gemini's generateContent, on the Gemini API and Vertex AI.

The server takes every key in camelCase or snake_case, and a lone object where an array belongs.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, TypeVar
from urllib.parse import parse_qs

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
from kaoiro.protocols.json_edit import insert, put
from kaoiro.protocols.message_list import (
    EVERY_ACTION,
    NO_REPLY,
    ListExchange,
    WireMessage,
    newest_message,
)
from kaoiro.protocols.post_adapter import PostAdapter, model_in
from kaoiro.protocols.unread import check_understood

T = TypeVar("T")

_PLAIN_TEXT = (None, "", "text/plain", "TEXT_PLAIN", "MIME_TYPE_UNSPECIFIED")
_MUST_CALL = ("ANY", "any", 2)  # an enum may come as its number


class _GeminiPart(Struct, gc=False):
    text: str | None = None
    thought: bool | None = None
    functionCall: Any = None
    function_call: Any = None
    functionResponse: Any = None
    function_response: Any = None


class _Content(Struct, gc=False):
    role: str | None = None
    parts: list[_GeminiPart] | _GeminiPart | None = None


class _GeminiRequest(Struct, gc=False):
    contents: list[_Content] | _Content
    systemInstruction: _Content | None = None
    system_instruction: _Content | None = None
    cachedContent: Any = None
    cached_content: Any = None
    generationConfig: Any = None
    generation_config: Any = None
    toolConfig: Any = None
    tool_config: Any = None


class _Candidate(Struct, gc=False):
    index: int = 0
    content: _Content | None = None
    finishReason: str | int | None = None


class _Feedback(Struct, gc=False):
    blockReason: Any = None


class _GeminiAnswer(Struct, gc=False):
    candidates: list[_Candidate] | None = None
    promptFeedback: _Feedback | None = None
    usageMetadata: Any = None
    error: Any = None


_BODY = Decoder(_GeminiRequest)
_ANSWERS: Decoder[list[_GeminiAnswer] | _GeminiAnswer] = Decoder(
    list[_GeminiAnswer] | _GeminiAnswer
)


class GeminiAdapter(PostAdapter):
    name = "gemini"
    path = r"(:|%3[Aa])(generateContent|streamGenerateContent)$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _GeminiExchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        return google_error(status, message)


def google_error(status: int, message: str) -> Response:
    names = {504: "DEADLINE_EXCEEDED", 429: "RESOURCE_EXHAUSTED"}
    name = names.get(status, "UNAVAILABLE" if status >= 500 else "INVALID_ARGUMENT")
    return json_response({"error": {"code": status, "message": message, "status": name}}, status)


def wants_structure(text_format: object, prefix: str = "") -> bool:
    """Whether settings give a schema, or a MIME type other than plain text."""
    mime_type = _setting(text_format, f"{prefix}mimetype")
    return mime_type not in _PLAIN_TEXT or any(
        _setting(text_format, prefix + name) for name in ("schema", "jsonschema")
    )


class _GeminiExchange(ListExchange):
    list_path = ("contents",)

    def __init__(self, request: Request, position: str) -> None:
        self._request = request
        self._position = position
        self._fields = fields = decode(request.body, _BODY)
        self._streamed = request.path.endswith("streamGenerateContent")
        self._events = self._streamed and parse_qs(request.query).get("alt") == ["sse"]
        entries = _entries(each(fields.contents))
        if message := newest_message(entries, request):
            self.messages = (message,)
            config = fields.generationConfig or fields.generation_config
            calling = _setting(fields.toolConfig or fields.tool_config, "functioncallingconfig")
            structured = (
                _setting(calling, "mode") in _MUST_CALL
                or wants_structure(config, "response")
                or any(
                    wants_structure(_setting(form, "text"))
                    for form in each(_setting(config, "responseformat"))
                )
            )
            media = [str(kind).upper() for kind in each(_setting(config, "responsemodalities"))]
            no_text = media and "TEXT" not in media and "1" not in media
            self.abilities = NO_REPLY if structured or no_text else EVERY_ACTION
            system = fields.systemInstruction or fields.system_instruction or _Content()
            self.call = ModelCall(
                _text(each(system.parts), "\n"), structured, model_in(request.path)
            )
        else:
            check_understood(request, entries)

    def hint(self, text: str) -> bytes | None:
        fields, body = self._fields, self._request.body
        path: tuple[str | int, ...]
        # A cached prompt holds its own system instruction, and a second one is refused.
        if self._position == "user" or fields.cachedContent or fields.cached_content:
            contents = each(fields.contents)
            users = [index for index, content in enumerate(contents) if _role(content) == "user"]
            if not users:
                return None
            content: _Content | None = contents[users[-1]]
            path = ("contents", users[-1]) if isinstance(fields.contents, list) else ("contents",)
        elif fields.system_instruction:
            content, path = fields.system_instruction, ("system_instruction",)
        else:
            content, path = fields.systemInstruction, ("systemInstruction",)
        parts = content.parts if content else None
        if parts is None:
            return put(body, (*path, "parts"), [{"text": text}])
        if isinstance(parts, list):
            return insert(body, (*path, "parts"), len(parts), {"text": text})
        return (
            put(body, (*path, "parts", "text"), f"{parts.text}\n\n{text}") if parts.text else None
        )

    def reply(self, text: str) -> Response:
        content = {"role": "model", "parts": [{"text": text}]}
        answer = {
            "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 0, "totalTokenCount": 0},
        }
        if self._events:
            return event_stream([answer])
        return json_response([answer] if self._streamed else answer)

    def turn_answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        return _GeminiAnswerParser(framing_of(headers, self._events))


class _GeminiAnswerParser(DocumentAnswerParser):
    end_markers = (b"finishReason", b"blockReason")

    def parse(self, document: bytes) -> None:
        for answer in each(decode(document, _ANSWERS, halves=True)):
            if answer.error:
                self.failed = True
            elif answer.promptFeedback and answer.promptFeedback.blockReason:
                self.failed = self.done = True
            elif answer.candidates is None and answer.usageMetadata is None:
                raise Unreadable("unknown_shape")
            for candidate in answer.candidates or ():
                if candidate.index == 0:
                    self._parse_candidate(candidate)

    def _parse_candidate(self, candidate: _Candidate) -> None:
        self.done |= bool(candidate.finishReason)
        for part in each(candidate.content.parts if candidate.content else None):
            if part.functionCall:
                self.calls_tool = True
                self.add_arguments(_setting(part.functionCall, "args"))
            elif part.text is None:
                self.wordless = True
            elif not part.thought:
                self.add_text(part.text)


def _entries(contents: Sequence[_Content]) -> list[WireMessage]:
    """One entry for each content, so that their indexes agree."""
    entries = []
    for role, group in groupby(contents, _role):
        run = list(group)
        if role == "assistant":
            # Google's libraries store each chunk of a streamed reply as an entry of its own.
            parts = [part for content in run for part in each(content.parts)]
            calls = any(part.functionCall or part.function_call for part in parts)
            entries.append(WireMessage(role, _text(parts, ""), calls))
            entries += [WireMessage()] * (len(run) - 1)
        else:
            entries += [WireMessage(role, _text(each(content.parts), "\n")) for content in run]
    return entries


def _role(content: _Content) -> str:
    if content.role == "model":
        return "assistant"
    for part in each(content.parts):
        if part.functionResponse or part.function_response:
            return "user" if _text(each(content.parts), "") else "tool"
    return content.role or "user"


def _text(parts: Sequence[_GeminiPart], separator: str) -> str:
    return separator.join([part.text for part in parts if part.text and not part.thought])


def each(value: list[T] | T | None) -> Sequence[T]:
    return value if isinstance(value, list) else () if value is None else (value,)


def _setting(settings: object, name: str) -> object:
    if isinstance(settings, dict):
        for key, value in settings.items():
            if key.replace("_", "").lower() == name:
                return value
    return None
