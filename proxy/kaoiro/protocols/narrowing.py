"""The options that apply alike to every protocol: `ignore`, `speech_pattern`, hints by header."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.base import (
    Adapter,
    Exchange,
    Listener,
    Message,
    Request,
    Response,
    Socket,
    Speech,
    Unreadable,
)
from kaoiro.protocols.documents import document_of
from kaoiro.protocols.fields import Conditions
from kaoiro.protocols.options import ProtocolOptions


class Narrowed(Adapter):
    def __init__(self, adapter: Adapter, options: ProtocolOptions) -> None:
        self._adapter = adapter
        self.name, self.abilities = adapter.name, adapter.abilities
        self._ignore = Conditions(options.ignore)
        pattern = options.speech_pattern
        self._pattern = re.compile(pattern, re.DOTALL) if pattern else None
        self.by_header = options.hint_position == "header"

    def claims(self, request: Request) -> bool:
        return self._adapter.claims(request)

    def read(self, request: Request) -> Exchange | None:
        return self.narrow(self._adapter.read(request), request)

    def open_socket(self, request: Request) -> Socket | None:
        socket = self._adapter.open_socket(request)
        return socket and _Socket(socket, self, request)

    def error(self, status: int, message: str) -> Response:
        return self._adapter.error(status, message)

    def narrow(self, exchange: Exchange | None, request: Request) -> Exchange | None:
        if exchange is None:
            return None
        if self._ignores(request):
            ignored = Exchange()
            ignored.body = exchange.body
            return ignored
        exchange.speeches = [self._unwrap(speech) for speech in exchange.speeches]
        return _ByHeader(exchange) if self.by_header else exchange

    def _ignores(self, request: Request) -> bool:
        try:
            document = document_of(request) if self._ignore.need_body else None
        except Unreadable:
            document = None
        return self._ignore.hold(document, request)

    def _unwrap(self, speech: Speech) -> Speech:
        if self._pattern is None or speech.role is not Role.USER:
            return speech
        history = speech.history and [
            Message(Role.USER, self._words(said.text)) if said.role is Role.USER else said
            for said in speech.history
        ]
        text = self._words(speech.text)
        return replace(
            speech,
            text=text,
            silent=not text,
            history=history and [said for said in history if said.text],
        )

    def _words(self, text: str) -> str:
        """Text without the wrapping stays whole: many apps wrap only the newest message."""
        found = self._pattern.search(text) if self._pattern else None
        return (found[1] or "").strip() if found else text


class _ByHeader(Exchange):
    """Leaves the body alone."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self.speeches, self.abilities = exchange.speeches, exchange.abilities
        self.body = exchange.body

    def reply(self, text: str) -> Response:
        return self._exchange.reply(text)

    def listen(self, headers: Mapping[str, str]) -> Listener | None:
        return self._exchange.listen(headers)


class _Socket(Socket):
    def __init__(self, socket: Socket, narrowed: Narrowed, request: Request) -> None:
        self._socket = socket
        self._narrowed = narrowed
        self._request = request
        self._ignoring = False

    def from_user(self, frame: str) -> Exchange | None:
        request = replace(self._request, body=frame.encode())
        exchange = self._narrowed.narrow(self._socket.from_user(frame), request)
        if exchange is not None:
            self._ignoring = not exchange.speeches
            if self._narrowed.by_header:
                exchange.abilities -= {Action.HINT}  # A frame has no headers.
        return exchange

    def from_agent(self, frame: str) -> Sequence[Speech]:
        speeches = self._socket.from_agent(frame)
        return () if self._ignoring else speeches
