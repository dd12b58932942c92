"""Rasa's Socket.IO channel, over long polling and WebSocket.

The agent's events name no conversation. They find it through the transport's `sid`, which each
user event and each `session_confirm` adds as an alias, and which survives the upgrade to WebSocket.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from msgspec import json
from msgspec.structs import replace

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.adapters.rasa import HINT_FIELD, typed_words
from kaoiro.protocols.answers import MAX_DOCUMENT, MAX_TEXT
from kaoiro.protocols.base import (
    Adapter,
    AnswerParser,
    Exchange,
    FrameParser,
    Message,
    Request,
    Response,
    Unreadable,
    json_response,
)
from kaoiro.protocols.documents import ANY, decode
from kaoiro.protocols.fields import Field
from kaoiro.protocols.json_edit import put
from kaoiro.protocols.options import ProtocolOptions
from kaoiro.protocols.unread import looks_like_chat
from kaoiro.staff import Obstacle

_SEPARATOR = b"\x1e"
_EVENT = re.compile(rb"42(/[^,]*,)?(\d*)(?=\[)")


class _SocketIOEvent(NamedTuple):
    name: object
    data: Any
    namespace: bytes
    ack: bytes
    """The number under which the sender awaits an acknowledgement, if it does."""
    start: int
    """Where the JSON begins in the packet."""


def _event(packet: bytes) -> _SocketIOEvent | None:
    head = _EVENT.match(packet)
    if head is None:
        return None
    items: list[Any] = decode(packet[head.end() :], ANY)
    name, data, *_ = [*items, None, None]
    return _SocketIOEvent(name, data, head[1] or b"", head[2], head.end())


class SocketIOAdapter(Adapter):
    name = "rasa"
    abilities = frozenset({Action.HINT, Action.REPLY})

    def __init__(self, options: ProtocolOptions) -> None:
        self._options = options

    def claims(self, request: Request) -> bool:
        # The query is Engine.IO's own mark, whatever path the server chose.
        query = request.query
        return request.method in ("GET", "POST") and "EIO=" in query and "=polling" in query

    def read(self, request: Request) -> Exchange:
        if parse_qs(request.query).get("EIO") != ["4"]:
            raise Unreadable("unknown_shape")  # Older versions count characters to frame packets.
        transport = _SocketIOFrameParser(self._options, request)
        if request.method == "GET":
            return _Poll(transport)
        packets = _Packets(transport, request.body.split(_SEPARATOR), can_reply=False)
        if not packets.messages and looks_like_chat(request, request.body):
            raise Unreadable("unknown_shape")  # the user's event has another name
        return packets

    def frame_parser(self, request: Request) -> FrameParser | None:
        return _SocketIOFrameParser(self._options, request) if "EIO=" in request.query else None

    def error(self, status: int, message: str) -> Response:
        return json_response({"code": 3, "message": message}, status)


class _SocketIOFrameParser(FrameParser):
    def __init__(self, options: ProtocolOptions, request: Request) -> None:
        self.options = options
        self._sid: object = parse_qs(request.query).get("sid", [None])[0]

    def from_user(self, frame: str) -> Exchange | None:
        packets = _Packets(self, [frame.encode()], can_reply=True)
        return packets if packets.messages else None

    def from_agent(self, frame: str) -> Sequence[Message]:
        return self.parse(frame.encode())

    def parse(self, packet: bytes) -> Sequence[Message]:
        if packet.startswith(b"0{"):
            self._sid = decode(packet[1:], ANY).get("sid")
        event = _event(packet)
        if event is None:
            return ()
        if event.name == "session_confirm":
            return (self.turn(Role.AGENT, "", event.data),)
        if event.name == self.options.socketio_bot_event and isinstance(event.data, dict):
            text = event.data.get("text")
            if isinstance(text, str) and text.strip():
                # Rasa sends each paragraph of an answer as an event of its own.
                return (replace(self.turn(Role.AGENT, text[:MAX_TEXT], None), paragraph=True),)
        return ()

    def turn(self, role: Role, text: str, session: object) -> Message:
        name = f"socketio:{self._sid}" if self._sid else None
        # Also without a session, because a header may rename the user's conversation.
        new_aliases = (name,) if name else ()
        if session and isinstance(session, str | int):
            return Message(role, text, str(session), new_aliases=new_aliases, silent=not text)
        return Message(role, text, name, alias=name, new_aliases=new_aliases, silent=not text)


class _Packets(Exchange):
    """What the user sent: one frame, or the packets of one POST."""

    def __init__(
        self, transport: _SocketIOFrameParser, packets: list[bytes], *, can_reply: bool
    ) -> None:
        self._options = options = transport.options
        self._packets, self._can_reply = packets, can_reply
        messages = []
        for index, packet in enumerate(packets):
            event = _event(packet)
            if event is None or event.name != options.socketio_user_event:
                continue
            message = event.data.get("message") if isinstance(event.data, dict) else None
            if not isinstance(message, str):
                raise Unreadable("unknown_shape")
            session = event.data.get("session_id")
            messages.append(transport.turn(Role.USER, typed_words(message), session))
            self._index, self._event = index, event
        self.messages = messages
        if messages:
            self._field = Field(options.hint_field or HINT_FIELD)
            if self._field.can_be_set(self._event.data):
                self.abilities |= {Action.HINT}
            # A reply is one frame, which leaves no room for an acknowledgement.
            if can_reply and not self._event.ack:
                self.abilities |= {Action.REPLY}

    def hint(self, text: str) -> bytes | None:
        packets, start = list(self._packets), self._event.start
        packet = packets[self._index]
        hinted = put(packet[start:], (1, *self._field.steps), text)
        if hinted is None:
            return None
        packets[self._index] = packet[:start] + hinted
        return _SEPARATOR.join(packets)

    def reply(self, text: str) -> Response:
        event = json.encode([self._options.socketio_bot_event, {"text": text}])
        return Response(200, "text/plain", b"42" + self._event.namespace + event)

    def obstacle(self) -> Obstacle | None:
        return None if self._can_reply else Obstacle.POLLING

    def receipt(self) -> Response | None:
        namespace, ack = self._event.namespace, self._event.ack
        return Response(200, "text/plain", b"43%b%b[]" % (namespace, ack)) if ack else None


class _Poll(Exchange):
    """A GET that waits for the agent's packets."""

    def __init__(self, transport: _SocketIOFrameParser) -> None:
        self._transport = transport

    def answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        return _SocketIOAnswerParser(self._transport)


class _SocketIOAnswerParser(AnswerParser):
    def __init__(self, transport: _SocketIOFrameParser) -> None:
        self._transport = transport
        self._body = bytearray()

    def feed(self, data: bytes) -> None:
        if len(self._body) <= MAX_DOCUMENT:
            self._body += data

    def close(self) -> Sequence[Message]:
        if len(self._body) > MAX_DOCUMENT:
            raise Unreadable("too_large")
        packets = bytes(self._body).split(_SEPARATOR)
        messages = [turn for packet in packets for turn in self._transport.parse(packet)]
        return sorted(messages, key=lambda message: message.paragraph)  # as the pipeline expects
