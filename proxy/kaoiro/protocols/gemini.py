"""Gemini's generateContent, on the Gemini API and Vertex AI.

The server takes every key in camelCase or snake_case, and a lone object where an array belongs.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, TypeVar
from urllib.parse import parse_qs

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.protocols.base import Exchange, Listener, Request, Response, Unreadable, json_response
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import event_stream, framing_of
from kaoiro.protocols.history import EVERY_ACTION, NO_REPLY, Entry, newest_speech
from kaoiro.protocols.listening import ReplyListener
from kaoiro.protocols.posted import PostAdapter
from kaoiro.protocols.splicing import insert, put

T = TypeVar("T")


class _Part(Struct, gc=False):
    text: str | None = None
    thought: bool | None = None
    functionCall: Any = None
    function_call: Any = None
    functionResponse: Any = None
    function_response: Any = None


class _Content(Struct, gc=False):
    role: str | None = None
    parts: list[_Part] | _Part | None = None


class _Body(Struct, gc=False):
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


class _Answer(Struct, gc=False):
    candidates: list[_Candidate] | None = None
    promptFeedback: _Feedback | None = None
    usageMetadata: Any = None
    error: Any = None


_BODY = Decoder(_Body)
_ANSWERS: Decoder[list[_Answer] | _Answer] = Decoder(list[_Answer] | _Answer)


class GenerateContent(PostAdapter):
    name = "gemini"
    path = r"(:|%3[Aa])(generateContent|streamGenerateContent)$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _Exchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        names = {504: "DEADLINE_EXCEEDED", 429: "RESOURCE_EXHAUSTED"}
        name = names.get(status, "UNAVAILABLE" if status >= 500 else "INVALID_ARGUMENT")
        error = {"code": status, "message": message, "status": name}
        return json_response({"error": error}, status)


class _Exchange(Exchange):
    def __init__(self, request: Request, position: str) -> None:
        self._request = request
        self._position = position
        self._asked = asked = decode(request.body, _BODY)
        self._streamed = request.path.endswith("streamGenerateContent")
        self._events = self._streamed and parse_qs(request.query).get("alt") == ["sse"]
        if speech := newest_speech(_entries(_each(asked.contents)), request):
            self.speeches = (speech,)
            form = _setting(asked.generationConfig or asked.generation_config, "responsemimetype")
            calling = _setting(asked.toolConfig or asked.tool_config, "functioncallingconfig")
            prose = form in (None, "text/plain") and _setting(calling, "mode") not in ("ANY", "any")
            self.abilities = EVERY_ACTION if prose else NO_REPLY

    def hint(self, text: str) -> bytes | None:
        asked, body = self._asked, self._request.body
        path: tuple[str | int, ...]
        # A cached prompt holds its own system instruction, and a second one is refused.
        if self._position == "user" or asked.cachedContent or asked.cached_content:
            contents = _each(asked.contents)
            users = [index for index, content in enumerate(contents) if _role(content) == "user"]
            if not users:
                return None
            content: _Content | None = contents[users[-1]]
            path = ("contents", users[-1]) if isinstance(asked.contents, list) else ("contents",)
        elif asked.system_instruction:
            content, path = asked.system_instruction, ("system_instruction",)
        else:
            content, path = asked.systemInstruction, ("systemInstruction",)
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

    def listen(self, headers: Mapping[str, str]) -> Listener | None:
        return _Listener(framing_of(headers, self._events)) if self.speeches else None


class _Listener(ReplyListener):
    closing = (b"finishReason", b"blockReason")

    def hear(self, document: bytes) -> None:
        for answer in _each(decode(document, _ANSWERS, halves=True)):
            if answer.error:
                self.failed = True
            elif answer.promptFeedback and answer.promptFeedback.blockReason:
                self.failed = self.done = True
            elif answer.candidates is None and answer.usageMetadata is None:
                raise Unreadable("unknown_shape")
            for candidate in answer.candidates or ():
                if candidate.index == 0:
                    self._hear_candidate(candidate)

    def _hear_candidate(self, candidate: _Candidate) -> None:
        self.done |= bool(candidate.finishReason)
        for part in _each(candidate.content.parts if candidate.content else None):
            if part.functionCall:
                self.calls_tool = True
            elif part.text is None:
                self.wordless = True
            elif not part.thought:
                self.say(part.text)


def _entries(contents: Sequence[_Content]) -> list[Entry]:
    entries = []
    for role, run in groupby(contents, _role):
        if role == "assistant":
            # Google's libraries store each chunk of a streamed reply as an entry of its own.
            parts = [part for content in run for part in _each(content.parts)]
            calls = any(part.functionCall or part.function_call for part in parts)
            entries.append(Entry(role, _text(parts, ""), calls))
        else:
            entries += [Entry(role, _text(_each(content.parts), "\n")) for content in run]
    return entries


def _role(content: _Content) -> str:
    if content.role == "model":
        return "assistant"
    for part in _each(content.parts):
        if part.functionResponse or part.function_response:
            return "user" if _text(_each(content.parts), "") else "tool"
    return content.role or "user"


def _text(parts: Sequence[_Part], separator: str) -> str:
    return separator.join([part.text for part in parts if part.text and not part.thought])


def _each(value: list[T] | T | None) -> Sequence[T]:
    return value if isinstance(value, list) else () if value is None else (value,)


def _setting(settings: object, name: str) -> object:
    if isinstance(settings, dict):
        for key, value in settings.items():
            if key.replace("_", "").lower() == name:
                return value
    return None
