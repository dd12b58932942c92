"""OpenAI Responses, over HTTP and WebSocket."""

import secrets
import time
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder
from msgspec.structs import replace

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.base import (
    Exchange,
    Request,
    Response,
    Socket,
    Speech,
    Unreadable,
    json_response,
)
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import event_stream, framing_of
from kaoiro.protocols.history import (
    CALL_ITEMS,
    EVERY_ACTION,
    Entry,
    extend_entry,
    last_system_index,
    newest_speech,
    newest_user_index,
    text_of,
)
from kaoiro.protocols.listening import ReplyListener
from kaoiro.protocols.openai_chat import Format, openai_error, wants_prose
from kaoiro.protocols.posted import PostAdapter
from kaoiro.protocols.splicing import extend, put

_OURS = "resp_kaoiro"
"""Opens the id of a `reply`. After the next underscore comes the last id that the agent knows."""
_ENDS = ("response.completed", "response.incomplete", "response.failed")


class _Conversation(Struct, gc=False):
    id: str


class _Text(Struct, gc=False):
    format: Format | None = None


class _Body(Struct, gc=False):
    type: str | None = None
    input: str | list[Entry] | None = None
    instructions: Any = None
    prompt: Any = None
    model: Any = None
    stream: bool | None = None
    store: bool | None = None
    background: bool | None = None
    generate: bool | None = None
    conversation: str | _Conversation | None = None
    previous_response_id: str | None = None
    user: Any = None
    safety_identifier: Any = None
    text: _Text | None = None
    tool_choice: Any = None


class _Answer(Struct, gc=False):
    id: str | None = None
    status: str | None = None
    output: list[Entry] | None = None
    error: Any = None


class _Event(_Answer, gc=False):
    type: str | None = None
    delta: Any = None
    item: Entry | None = None
    response: _Answer | None = None


_BODY = Decoder(_Body)
_EVENT = Decoder(_Event)


class Responses(PostAdapter):
    name = "responses"
    path = r"/responses/?$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _Exchange(request, self.options.hint_position)

    def open_socket(self, request: Request) -> Socket | None:
        return _Socket(request, self.options.hint_position) if self.on_path(request.path) else None

    def error(self, status: int, message: str) -> Response:
        return openai_error(status, message)


class _Exchange(Exchange):
    def __init__(self, request: Request, position: str) -> None:
        self._position = position
        self._raw = request.body
        self.asked = asked = decode(request.body, _BODY)
        if asked.input is None and not (asked.model or asked.prompt or asked.type):
            raise Unreadable("unknown_shape")
        given = asked.input or []
        self._entries = entries = [Entry("user", given)] if isinstance(given, str) else given
        named = asked.conversation
        conversation = named.id if isinstance(named, _Conversation) else named
        self._parent = parent = asked.previous_response_id
        if parent and parent.startswith(_OURS):
            self._parent = parent.removeprefix(_OURS).partition("_")[2] or None
            self.body = put(request.body, ("previous_response_id",), self._parent)
            self._raw = self.body or request.body

        speech = newest_speech(entries, request, asked.safety_identifier or asked.user)
        # The first request of a chain looks like any other, and the agent keeps its input.
        self._stateless = not (conversation or parent) and (
            asked.store is False or any(entry.role == "assistant" for entry in entries)
        )
        if conversation or parent:
            speech = speech or Speech(Role.USER, "", silent=True)
            # The same words after the same response are a retry.
            digest = blake2b(speech.text.encode(), digest_size=8).hexdigest()
            speech = replace(
                speech,
                # With no response to follow, a retry is told as for any lone, named message.
                history=None if parent or speech.silent else (),
                conversation=conversation,
                alias=parent,
                message_id=f"{parent}:{digest}" if parent and not speech.silent else None,
            )
        if speech:
            self.speeches = (speech,)
            abilities = {Action.HINT}
            prose = wants_prose(asked.text.format if asked.text else None, asked.tool_choice)
            if prose and not asked.background:
                abilities.add(Action.REPLY)
            if self._stateless:
                abilities.add(Action.REROUTE)
            self.abilities = frozenset(abilities)

    def hint(self, text: str) -> bytes | None:
        asked = self.asked
        if self._stateless:
            index = None
            if self._position == "user":
                if isinstance(asked.input, str):
                    return extend(self._raw, ("input",), text)
                index = newest_user_index(self._entries)
            elif not asked.instructions:
                index = last_system_index(self._entries)
            if index is not None:
                return extend_entry(self._raw, "input", index, text, "input_text")
        if asked.prompt and not asked.instructions:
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
            "id": f"{_OURS}{token}_{self._parent or ''}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": self.asked.model or "kaoiro",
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
        if not self.asked.stream:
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
        return event_stream(events, named=True)

    def listen(self, headers: Mapping[str, str]) -> ReplyListener | None:
        if not self.speeches:
            return None
        return _Listener(framing_of(headers, bool(self.asked.stream)))


class _Listener(ReplyListener):
    closing = tuple(name.encode() for name in _ENDS)
    _commentary = False

    def hear(self, document: bytes) -> None:
        if document[:6] == b"[DONE]":
            return
        event = decode(document, _EVENT, halves=True)
        if event.type in ("response.output_text.delta", "response.refusal.delta"):
            if isinstance(event.delta, str) and not self._commentary:
                self.say(event.delta)
        elif event.item:
            self._note(event.item)
        elif event.response:
            self._hear_answer(event.response)
            self.done = event.type in _ENDS
        elif event.output is not None:
            self._hear_answer(event)
            self.wordless |= event.status in ("queued", "in_progress")
        elif event.type == "error" or event.error:
            self.failed = True
        elif event.type is None:
            raise Unreadable("unknown_shape")

    def _note(self, item: Entry) -> None:
        self._commentary = item.phase == "commentary"
        self.calls_tool |= item.type in CALL_ITEMS
        self.wordless |= item.type == "image_generation_call"

    def _hear_answer(self, answer: _Answer) -> None:
        if answer.id:
            self.teaches = (answer.id,)
        self.failed |= answer.status == "failed"
        if answer.output:
            self.unsay()  # The closing event repeats the text.
        for item in answer.output or ():
            self._note(item)
            if item.type == "message" and not self._commentary:
                self.say(text_of(item))


class _Socket(Socket):
    def __init__(self, request: Request, position: str) -> None:
        self._request = request
        self._position = position
        self._listener: ReplyListener | None = None

    def from_user(self, frame: str) -> Exchange | None:
        exchange = _Exchange(replace(self._request, body=frame.encode()), self._position)
        if exchange.asked.type != "response.create" or exchange.asked.generate is False:
            return None
        exchange.abilities &= {Action.HINT}
        self._listener = exchange.listen({})
        return exchange

    def from_agent(self, frame: str) -> Sequence[Speech]:
        listener = self._listener
        if listener is None:
            return ()
        listener.take(frame.encode())
        if not (listener.done or listener.failed):
            return ()
        self._listener = None
        return listener.close()
