"""Rasa's Socket.IO channel, over long polling and WebSocket.

The agent's events name no conversation. They find it through the transport's `sid`, which each
user event and each `session_confirm` teaches, and which survives the upgrade to WebSocket.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from msgspec import json

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.base import (
    Adapter,
    Exchange,
    Listener,
    Request,
    Response,
    Socket,
    Speech,
    Unreadable,
    json_response,
)
from kaoiro.protocols.documents import ANY, decode
from kaoiro.protocols.fields import Field
from kaoiro.protocols.listening import MAX_DOCUMENT, MAX_TEXT
from kaoiro.protocols.options import ProtocolOptions
from kaoiro.protocols.rasa import HINT_FIELD, typed_words
from kaoiro.protocols.splicing import put

_SEPARATOR = b"\x1e"
_EVENT = re.compile(rb"42(/[^,]*,)?(\d*)(?=\[)")


class _Event(NamedTuple):
    name: object
    data: Any
    namespace: bytes
    wants_ack: bool
    start: int
    """Where the JSON begins in the packet."""


def _event(packet: bytes) -> _Event | None:
    head = _EVENT.match(packet)
    if head is None:
        return None
    items: list[Any] = decode(packet[head.end() :], ANY)
    name, data, *_ = [*items, None, None]
    return _Event(name, data, head[1] or b"", bool(head[2]), head.end())


class SocketIO(Adapter):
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
        transport = _Transport(self._options, request)
        if request.method == "GET":
            return _Poll(transport)
        return _Packets(transport, request.body.split(_SEPARATOR), can_reply=False)

    def open_socket(self, request: Request) -> Socket | None:
        return _Transport(self._options, request) if "EIO=" in request.query else None

    def error(self, status: int, message: str) -> Response:
        return json_response({"code": 3, "message": message}, status)


class _Transport(Socket):
    def __init__(self, options: ProtocolOptions, request: Request) -> None:
        self.options = options
        self._sid: object = parse_qs(request.query).get("sid", [None])[0]

    def from_user(self, frame: str) -> Exchange | None:
        packets = _Packets(self, [frame.encode()], can_reply=True)
        return packets if packets.speeches else None

    def from_agent(self, frame: str) -> Sequence[Speech]:
        return self.hear(frame.encode())

    def hear(self, packet: bytes) -> Sequence[Speech]:
        if packet.startswith(b"0{"):
            self._sid = decode(packet[1:], ANY).get("sid")
        event = _event(packet)
        if event is None:
            return ()
        if event.name == "session_confirm":
            return (self.speech(Role.AGENT, "", event.data),)
        if event.name == self.options.socketio_bot_event and isinstance(event.data, dict):
            text = event.data.get("text")
            if isinstance(text, str) and text.strip():
                return (self.speech(Role.AGENT, text[:MAX_TEXT], None),)
        return ()

    def speech(self, role: Role, text: str, session: object) -> Speech:
        name = f"socketio:{self._sid}" if self._sid else None
        if session and isinstance(session, str | int):
            teaches = (name,) if name else ()
            return Speech(role, text, str(session), teaches=teaches, silent=not text)
        return Speech(role, text, name, alias=name, silent=not text)


class _Packets(Exchange):
    """What the user sent: one frame, or the packets of one POST."""

    def __init__(self, transport: _Transport, packets: list[bytes], *, can_reply: bool) -> None:
        self._options = options = transport.options
        self._packets = packets
        speeches = []
        for index, packet in enumerate(packets):
            event = _event(packet)
            if event is None or event.name != options.socketio_user_event:
                continue
            message = event.data.get("message") if isinstance(event.data, dict) else None
            if not isinstance(message, str):
                raise Unreadable("unknown_shape")
            session = event.data.get("session_id")
            speeches.append(transport.speech(Role.USER, typed_words(message), session))
            self._index, self._event = index, event
        self.speeches = speeches
        if speeches:
            self._field = Field(options.hint_field or HINT_FIELD)
            if self._field.can_be_set(self._event.data):
                self.abilities |= {Action.HINT}
            # A reply is one frame, which leaves no room for an acknowledgement.
            if can_reply and not self._event.wants_ack:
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


class _Poll(Exchange):
    """A GET that waits for the agent's packets."""

    def __init__(self, transport: _Transport) -> None:
        self._transport = transport

    def listen(self, headers: Mapping[str, str]) -> Listener:
        return _Payload(self._transport)


class _Payload(Listener):
    def __init__(self, transport: _Transport) -> None:
        self._transport = transport
        self._body = bytearray()

    def feed(self, data: bytes) -> None:
        if len(self._body) <= MAX_DOCUMENT:
            self._body += data

    def close(self) -> Sequence[Speech]:
        if len(self._body) > MAX_DOCUMENT:
            raise Unreadable("too_large")
        packets = bytes(self._body).split(_SEPARATOR)
        return [speech for packet in packets for speech in self._transport.hear(packet)]
