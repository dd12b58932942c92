"""OpenAI Responses, over HTTP and WebSocket."""

import secrets
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder
from msgspec.structs import replace

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.adapters.openai_chat import Constraints, Format, openai_error
from kaoiro.protocols.answers import DocumentAnswerParser
from kaoiro.protocols.base import (
    Exchange,
    FrameParser,
    Message,
    ModelCall,
    Request,
    Response,
    Unreadable,
    json_response,
)
from kaoiro.protocols.chains import following, provider_id, reply_id
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import Framing, event_stream, framing_of
from kaoiro.protocols.json_edit import extend, put
from kaoiro.protocols.message_list import (
    CALL_ITEMS,
    EVERY_ACTION,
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
from kaoiro.staff import Obstacle

_OURS = "resp_kaoiro"
_MOST_UNANSWERED = 4096
_ENDS = ("response.completed", "response.incomplete", "response.failed")


class _ResponsesConversation(Struct, gc=False):
    id: str


class _Text(Struct, gc=False):
    format: Format | None = None


class _ResponsesRequest(Constraints, gc=False):
    type: str | None = None
    stream_id: str | None = None
    input: str | list[WireMessage] | None = None
    instructions: Any = None
    prompt: Any = None
    model: Any = None
    stream: bool | None = None
    store: bool | None = None
    background: bool | None = None
    generate: bool | None = None
    conversation: str | _ResponsesConversation | None = None
    previous_response_id: str | None = None
    user: Any = None
    safety_identifier: Any = None
    text: _Text | None = None


class _OutputItem(WireMessage, gc=False):
    arguments: Any = None
    call_id: str | None = None
    execution: str | None = None


class _ResponsesAnswer(Struct, gc=False):
    id: str | None = None
    status: str | None = None
    output: list[_OutputItem] | None = None
    error: Any = None


class _ResponsesEvent(_ResponsesAnswer, gc=False):
    type: str | None = None
    delta: Any = None
    item: _OutputItem | None = None
    response: _ResponsesAnswer | None = None


class _LaneEvent(Struct, gc=False):
    type: str | None = None
    stream_id: str | None = None


_LANE_EVENT = Decoder(_LaneEvent)
_BODY = Decoder(_ResponsesRequest)
_EVENT = Decoder(_ResponsesEvent)


class ResponsesAdapter(PostAdapter):
    name = "responses"
    path = r"/responses/?$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _ResponsesExchange(request, self.options.hint_position)

    def frame_parser(self, request: Request) -> FrameParser | None:
        return (
            _ResponsesFrameParser(request, self.options.hint_position)
            if self.on_path(request.path)
            else None
        )

    def error(self, status: int, message: str) -> Response:
        return openai_error(status, message)


class _ResponsesExchange(ListExchange):
    list_path = ("input",)

    def __init__(self, request: Request, position: str) -> None:
        self._position = position
        self._raw = request.body
        self.fields = fields = decode(request.body, _BODY)
        if fields.input is None and not (fields.model or fields.prompt or fields.type):
            raise Unreadable("unknown_shape")
        given = fields.input or []
        self._entries = entries = [WireMessage("user", given)] if isinstance(given, str) else given
        named = fields.conversation
        conversation = named.id if isinstance(named, _ResponsesConversation) else named
        parent = fields.previous_response_id
        self._parent = provider_id(_OURS, parent)
        if self._parent != parent:
            self.body = put(request.body, ("previous_response_id",), self._parent)
            self._raw = self.body or request.body
        if fields.generate is False:
            self.internal = True  # it only prepares the provider for a later request
            return

        message = newest_message(entries, request, fields.safety_identifier or fields.user)
        # The first request of a chain looks like any other, and the agent keeps its input.
        self._stateless = not (conversation or parent) and (
            fields.store is False or any(entry.role == "assistant" for entry in entries)
        )
        if parent:
            message = replace(following(message, parent), conversation=conversation)
        elif conversation:
            message = message or Message(Role.USER, "", silent=True)
            # With no response to follow, a retry is told as for any lone, named message.
            earlier = None if message.silent else ()
            message = replace(message, earlier=earlier, conversation=conversation)
        elif message and (reference := _last_reference(entries[: message.index])):
            message = replace(message, alias=reference)
        if message:
            self.messages = (message,)
            abilities = {Action.HINT}
            prose = fields.allow_prose(fields.text.format if fields.text else None)
            if prose and not fields.background:
                abilities.add(Action.REPLY)
            if self._stateless:
                abilities.add(Action.REROUTE)
            self.abilities = frozenset(abilities)
            system = fields.instructions if isinstance(fields.instructions, str) else ""
            self.call = ModelCall(system + system_prompt(entries), not prose, fields.model)
        else:
            check_understood(request, entries)

    def hint(self, text: str) -> bytes | None:
        fields = self.fields
        if self._stateless:
            index = None
            if self._position == "user":
                if isinstance(fields.input, str):
                    return extend(self._raw, ("input",), text)
                index = newest_user_index(self._entries)
            elif not fields.instructions:
                index = last_system_index(self._entries)
            if index is not None:
                return extend_entry(self._raw, "input", index, text, "input_text")
        if fields.prompt and not fields.instructions:
            return None  # Instructions might displace those of the stored prompt.
        return extend(self._raw, ("instructions",), text)

    def reply(self, text: str) -> Response:
        token = secrets.token_hex(8)
        part = {"type": "output_text", "text": text, "annotations": []}
        item = {
            "id": f"msg_kaoiro{token}",
            "type": "message",
            "role": "assistant",
            "status": "completed",
            "content": [part],
        }
        response = {
            "id": reply_id(_OURS, self._parent),
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": self.fields.model or "kaoiro",
            "output": [item],
            "parallel_tool_calls": False,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 0,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": 0,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 0,
            },
        }
        if not self.fields.stream:
            return json_response(response)
        begun = {"status": "in_progress"}
        at = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        steps: dict[str, Mapping[str, object]] = {
            "created": {"response": {**response, **begun, "output": []}},
            "output_item.added": {"output_index": 0, "item": {**item, **begun, "content": []}},
            "content_part.added": {**at, "part": {**part, "text": ""}},
            "output_text.delta": {**at, "delta": text, "logprobs": []},
            "output_text.done": {**at, "text": text, "logprobs": []},
            "content_part.done": {**at, "part": part},
            "output_item.done": {"output_index": 0, "item": item},
            "completed": {"response": response},
        }
        events = [
            {"type": f"response.{name}", "sequence_number": number, **fields}
            for number, (name, fields) in enumerate(steps.items())
        ]
        return event_stream(events, name_key="type")

    def turn_answer_parser(self, headers: Mapping[str, str]) -> DocumentAnswerParser:
        return _ResponsesAnswerParser(framing_of(headers, bool(self.fields.stream)))


def _last_reference(entries: Sequence[WireMessage]) -> str | None:
    """Some clients send the id of each earlier answer in place of its text."""
    for entry in reversed(entries):
        if entry.role == "assistant":
            break
        if entry.type in ("item_reference", None) and str(entry.id).startswith("msg_"):
            return str(entry.id)
    return None


class _ResponsesAnswerParser(DocumentAnswerParser):
    end_markers = tuple(name.encode() for name in _ENDS)
    _commentary = False
    _open_calls: frozenset[str | None] = frozenset()

    def parse(self, document: bytes) -> None:
        if document[:6] == b"[DONE]":
            return
        event = decode(document, _EVENT, halves=True)
        if event.type in ("response.output_text.delta", "response.refusal.delta"):
            if isinstance(event.delta, str) and not self._commentary:
                self.add_text(event.delta)
        elif event.item:
            self._note(event.item)
        elif event.response:
            self._parse_answer(event.response)
            self.done = event.type in _ENDS
        elif event.output is not None:
            self._parse_answer(event)
            self.wordless |= event.status in ("queued", "in_progress")
        elif event.type == "error" or event.error:
            self.failed = True
        elif event.type is None:
            raise Unreadable("unknown_shape")

    def _note(self, item: _OutputItem) -> None:
        self._commentary = item.phase == "commentary"
        if item.type in CALL_ITEMS:
            self.clear_text()
            if item.execution != "server":
                self._open_calls |= {item.call_id}
        elif item.call_id and str(item.type).endswith("_output"):
            self._open_calls -= {item.call_id}  # the provider ran the tool itself
        self.calls_tool = bool(self._open_calls)
        self.wordless |= item.type == "image_generation_call"

    def _parse_answer(self, answer: _ResponsesAnswer) -> None:
        if answer.id:
            self.new_aliases = (answer.id,)
        self.failed |= answer.status == "failed"
        if answer.output:
            self.clear_text()  # The closing event repeats the text.
        for item in answer.output or ():
            if item.type == "message" and isinstance(item.id, str):
                self.new_aliases = (*self.new_aliases, item.id)
            self._note(item)
            self.add_arguments(item.arguments)
            if item.type == "message" and not self._commentary:
                self.add_text(text_of(item))


class _FrameExchange(_ResponsesExchange):
    def obstacle(self) -> Obstacle:
        return Obstacle.RESPONSES_SOCKET


class _Lane:
    """The requests of one `stream_id`, which the provider answers in their order."""

    def __init__(self) -> None:
        self.numbers: deque[int] = deque()
        self.parser: _ResponsesAnswerParser | None = None
        self.created = False


class _ResponsesFrameParser(FrameParser):
    def __init__(self, request: Request, position: str) -> None:
        self._request = request
        self._position = position
        self._lanes: dict[str | None, _Lane] = {}
        self._asked = self._unanswered = 0

    def from_user(self, frame: str) -> Exchange | None:
        exchange = _FrameExchange(replace(self._request, body=frame.encode()), self._position)
        if exchange.fields.type != "response.create":
            return None
        # A frame has no headers, so it can carry only a hint that fits in the body.
        displaces = exchange.fields.prompt and exchange.messages and self._position != "append"
        in_body = exchange.hint("") is not None if displaces else True
        exchange.abilities &= {Action.HINT} if in_body else set()
        self._asked += 1
        self._unanswered += 1
        if self._unanswered > _MOST_UNANSWERED:
            self._lanes.clear()  # for good, since a lost place would give answers to other turns
        else:
            self._lanes.setdefault(exchange.fields.stream_id, _Lane()).numbers.append(self._asked)
        exchange.messages = [replace(m, request_number=self._asked) for m in exchange.messages]
        return exchange

    def from_agent(self, frame: str) -> Sequence[Message]:
        if not self._lanes:
            return ()
        document = frame.encode()
        event = decode(document, _LANE_EVENT)
        lane = self._lanes.get(event.stream_id)
        if lane is None:
            return ()
        if event.type == "response.created":
            if lane.created and len(lane.numbers) > 1:
                self._finish(event.stream_id, lane)  # the answer before it never ended
            lane.created = True
        parser = lane.parser = lane.parser or _ResponsesAnswerParser(Framing.WHOLE)
        parser.feed_document(document)
        # An error inside a response is followed by its closing event, which must not be taken for
        # the answer to the next request.
        if not (parser.done or (parser.failed and not (lane.created and len(lane.numbers) > 1))):
            return ()
        number = self._finish(event.stream_id, lane)
        return [replace(message, request_number=number) for message in parser.close()]

    def _finish(self, name: str | None, lane: _Lane) -> int:
        number, lane.parser, lane.created = lane.numbers.popleft(), None, False
        self._unanswered -= 1
        if not lane.numbers:
            del self._lanes[name]
        return number
