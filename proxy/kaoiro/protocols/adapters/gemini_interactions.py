"""Gemini's Interactions API, on the Gemini API and Vertex AI."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.conversation.outcome import Action
from kaoiro.protocols.adapters.gemini import each, google_error, wants_structure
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
from kaoiro.protocols.chains import following, provider_id, reply_id
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import event_stream, framing_of
from kaoiro.protocols.json_edit import extend, put
from kaoiro.protocols.message_list import EVERY_ACTION, ListExchange, WireMessage, newest_message
from kaoiro.protocols.post_adapter import PostAdapter
from kaoiro.protocols.unread import check_understood

_OURS = "kaoiro"
_MEDIA = ("image", "audio", "video", "document")
_UNFINISHED = ("queued", "in_progress", "requires_action", "requires_continuation", "cancelled")


class _Step(Struct, gc=False):
    """A step, a content block or a stream's delta. An input lists either steps or blocks."""

    type: str = ""
    text: str | None = None
    content: "str | list[_Step] | None" = None
    arguments: Any = None
    error: Any = None


class _InteractionRequest(Struct, gc=False):
    input: str | list[_Step] | _Step | None = None
    model: Any = None
    agent: Any = None
    system_instruction: str | None = None
    previous_interaction_id: str | None = None
    continuation_token: str | None = None
    stream: bool | None = None
    store: bool | None = None
    background: bool | None = None
    response_format: Any = None
    response_mime_type: Any = None
    response_modalities: list[Any] | None = None
    generation_config: dict[str, Any] | None = None


class _Interaction(Struct, gc=False):
    id: str | None = None
    status: str | None = None
    steps: list[_Step] | None = None
    outputs: Any = None


class _InteractionEvent(_Interaction, gc=False):
    event_type: str | None = None
    interaction: _Interaction | None = None
    step: _Step | None = None
    delta: _Step | None = None
    error: Any = None


_BODY = Decoder(_InteractionRequest)
_EVENT = Decoder(_InteractionEvent)


class InteractionsAdapter(PostAdapter):
    name = "interactions"
    path = r"/v1(alpha|beta)?\d?(/projects/[^/]+/locations/[^/]+)?/interactions/?$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _InteractionExchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        return google_error(status, message)


class _InteractionExchange(ListExchange):
    list_path = ("input",)

    def __init__(self, request: Request, position: str) -> None:
        self._position = position
        self._fields = fields = decode(request.body, _BODY)
        if not (fields.model or fields.agent):
            raise Unreadable("unknown_shape")
        parent = fields.previous_interaction_id
        self._parent = provider_id(_OURS, parent)
        if self._parent != parent:
            self.body = put(request.body, ("previous_interaction_id",), self._parent)
        self._raw = self.body or request.body

        entries = _entries(fields)
        if fields.continuation_token:
            entries.append(WireMessage("assistant"))  # the answer to this turn has begun
        message = newest_message(entries, request)
        if parent:
            message = following(message, parent)
        if message is None:
            check_understood(request, entries)
            return
        self.messages = (message,)
        structured = _wants_structure(fields)
        abilities = {Action.HINT}
        if not (structured or fields.background or _wants_media(fields)):
            abilities.add(Action.REPLY)
        # The first request of a chain looks like any other, and the provider keeps its input.
        self._stateless = not parent and (
            fields.store is False or any(step.type == "model_output" for step in _steps(fields))
        )
        if self._stateless:
            abilities.add(Action.REROUTE)
        self.abilities = frozenset(abilities)
        self.call = ModelCall(fields.system_instruction or "", structured, fields.model)

    def hint(self, text: str) -> bytes | None:
        given, index = self._fields.input, self.messages[0].index
        if self._position != "user" or not self._stateless or index is None:
            return extend(self._raw, ("system_instruction",), text)  # which the provider forgets
        if isinstance(given, str):
            return extend(self._raw, ("input",), text)
        path = ("input", index) if isinstance(given, list) else ("input",)
        field = "text" if each(given)[index].type == "text" else "content"
        return extend(self._raw, (*path, field), text, {"type": "text", "text": text})

    def reply(self, text: str) -> Response:
        fields, now = self._fields, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        block = {"type": "text", "text": text}
        head = {
            "id": reply_id(_OURS, self._parent),
            "object": "interaction",
            **({"model": fields.model} if fields.model else {"agent": fields.agent}),
            "created": now,
            "updated": now,
        }
        usage = {"total_input_tokens": 0, "total_output_tokens": 0, "total_tokens": 0}
        completed = {**head, "status": "completed", "usage": usage}
        if not fields.stream:
            step = {"type": "model_output", "content": [block]}
            return json_response({**completed, "steps": [step]})
        events: dict[str, Mapping[str, object]] = {
            "interaction.created": {"interaction": {**head, "status": "in_progress"}},
            "step.start": {"index": 0, "step": {"type": "model_output"}},
            "step.delta": {"index": 0, "delta": block},
            "step.stop": {"index": 0},
            "interaction.completed": {"interaction": completed},
        }
        return event_stream(
            [{"event_type": name, **rest} for name, rest in events.items()],
            name_key="event_type",
            last=b"event: done\ndata: [DONE]\n\n",
        )

    def turn_answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        return _InteractionAnswerParser(framing_of(headers, bool(self._fields.stream)))


class _InteractionAnswerParser(DocumentAnswerParser):
    end_markers = (b"interaction.completed",)
    _in_output = True

    def parse(self, document: bytes) -> None:
        if document == b"[DONE]":
            return
        event = decode(document, _EVENT, halves=True)
        if event.delta:
            self._parse_block(event.delta)
        elif event.step:
            self._parse_step(event.step)
        elif event.interaction:
            self._parse_interaction(event.interaction)
            self.done = event.event_type == "interaction.completed"
        elif event.error or event.event_type == "error":
            self.failed = True
        elif event.event_type is None:
            # `outputs` is the preview's schema, whose answer must not be taken for an empty one.
            if event.outputs or not (event.status or event.steps):
                raise Unreadable("unknown_shape")
            self._parse_interaction(event)
        if self.done or event.event_type is None:
            self.wordless |= (event.interaction or event).status in _UNFINISHED

    def _parse_interaction(self, interaction: _Interaction) -> None:
        if interaction.id:
            self.new_aliases = (interaction.id,)
        self.failed |= interaction.status == "failed"
        if interaction.steps:
            self.clear_text()  # The closing event may repeat the text.
        for step in interaction.steps or ():
            self._parse_step(step)

    def _parse_step(self, step: _Step) -> None:
        self._in_output = step.type == "model_output"
        if step.type == "user_input":
            self.clear_text()
        elif step.type == "function_call":
            self.calls_tool = True
            self.add_arguments(step.arguments)
        elif self._in_output:
            self.failed |= bool(step.error)
            for block in _blocks(step):
                self._parse_block(block)

    def _parse_block(self, block: _Step) -> None:
        if block.type == "arguments_delta":
            self.add_arguments(block.arguments)
        elif self._in_output and block.type == "text":
            self.add_text(block.text or "")
        elif self._in_output and block.type in _MEDIA:
            self.wordless = True


def _wants_structure(fields: _InteractionRequest) -> bool:
    choice = (fields.generation_config or {}).get("tool_choice")
    if isinstance(choice, dict) and isinstance(allowed := choice.get("allowed_tools"), dict):
        choice = allowed.get("mode")
    formats = [form for form in each(fields.response_format) if isinstance(form, dict)]
    return (
        choice == "any"
        or wants_structure({"mime_type": fields.response_mime_type})
        or any(
            # Anything but a medium or text is a bare JSON schema.
            wants_structure(form) if form.get("type") == "text" else form.get("type") not in _MEDIA
            for form in formats
        )
    )


def _wants_media(fields: _InteractionRequest) -> bool:
    kinds = [form.get("type") for form in each(fields.response_format) if isinstance(form, dict)]
    kinds += fields.response_modalities or ()
    return bool(kinds) and "text" not in [str(kind).lower() for kind in kinds]


def _steps(fields: _InteractionRequest) -> Sequence[_Step]:
    return [_Step("text", fields.input)] if isinstance(fields.input, str) else each(fields.input)


def _entries(fields: _InteractionRequest) -> list[WireMessage]:
    """One entry for each item of the input, so that their indexes agree."""
    steps = _steps(fields)
    if steps and all(step.type == "text" or step.type in _MEDIA for step in steps):
        # Content blocks make one message, which stands at the place of its last text.
        last = max((at for at, block in enumerate(steps) if block.type == "text"), default=0)
        return [*[WireMessage()] * last, WireMessage("user", _text(steps, "\n"))]
    entries, answer = [], None
    for step in steps:
        entry = WireMessage(type=step.type)
        if step.type == "user_input":
            entry, answer = WireMessage("user", _text(_blocks(step), "\n")), None
        elif step.type == "system_input":
            entry.role = "system"
        elif step.type == "function_call":
            answer = None
        elif step.type == "model_output" and answer:  # after a search, say, the same answer goes on
            answer.content = f"{answer.content}{_text(_blocks(step), '')}"
        elif step.type == "model_output":
            entry = answer = WireMessage("assistant", _text(_blocks(step), ""))
        entries.append(entry)
    return entries


def _blocks(step: _Step) -> Sequence[_Step]:
    return [_Step("text", step.content)] if isinstance(step.content, str) else step.content or ()


def _text(blocks: Sequence[_Step], separator: str) -> str:
    return separator.join([block.text for block in blocks if block.type == "text" and block.text])
