"""The options that apply alike to every protocol: `ignore`, `speech_pattern`, hints by header."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.base import (
    Adapter,
    AnswerParser,
    Exchange,
    FrameParser,
    Message,
    Request,
    Response,
    Unreadable,
)
from kaoiro.protocols.documents import document_of
from kaoiro.protocols.fields import Conditions
from kaoiro.protocols.options import ProtocolOptions
from kaoiro.staff import Obstacle


class FilteredAdapter(Adapter):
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
        return self.filter(self._adapter.read(request), request)

    def frame_parser(self, request: Request) -> FrameParser | None:
        socket = self._adapter.frame_parser(request)
        return socket and _FilteredFrameParser(socket, self, request)

    def error(self, status: int, message: str) -> Response:
        return self._adapter.error(status, message)

    def filter(self, exchange: Exchange | None, request: Request) -> Exchange | None:
        if exchange is None:
            return None
        if self._ignores(request):
            ignored = Exchange()
            ignored.body, ignored.internal = exchange.body, True
            return ignored
        exchange.messages = [self._unwrap(message) for message in exchange.messages]
        return _HeaderHintExchange(exchange) if self.by_header else exchange

    def _ignores(self, request: Request) -> bool:
        try:
            document = document_of(request) if self._ignore.need_body else None
        except Unreadable:
            document = None
        return self._ignore.hold(document, request)

    def _unwrap(self, message: Message) -> Message:
        if self._pattern is None or message.role is not Role.USER:
            return message
        earlier = message.earlier and [
            replace(said, text=self._words(said.text)) if said.role is Role.USER else said
            for said in message.earlier
        ]
        text = self._words(message.text)
        return replace(
            message,
            text=text,
            silent=not text,
            earlier=earlier and [said for said in earlier if said.text],
        )

    def _words(self, text: str) -> str:
        """Text without the wrapping stays whole: many apps wrap only the newest message."""
        found = self._pattern.search(text) if self._pattern else None
        return (found[1] or "").strip() if found else text


class _HeaderHintExchange(Exchange):
    """Leaves the body alone."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self.messages, self.abilities = exchange.messages, exchange.abilities
        self.body, self.call, self.internal = exchange.body, exchange.call, exchange.internal
        self.success_status = exchange.success_status

    def reply(self, text: str) -> Response:
        return self._exchange.reply(text)

    def obstacle(self) -> Obstacle | None:
        return self._exchange.obstacle()

    def receipt(self) -> Response | None:
        return self._exchange.receipt()

    def without(self, withheld: Sequence[Message]) -> tuple[bytes, Mapping[str, str]] | None:
        return self._exchange.without(withheld)

    def answer_parser(self, headers: Mapping[str, str]) -> AnswerParser | None:
        return self._exchange.answer_parser(headers)


class _FilteredFrameParser(FrameParser):
    def __init__(self, socket: FrameParser, adapter: FilteredAdapter, request: Request) -> None:
        self._socket = socket
        self._adapter = adapter
        self._request = request
        self._ignoring = False

    def from_user(self, frame: str) -> Exchange | None:
        request = replace(self._request, body=frame.encode())
        exchange = self._adapter.filter(self._socket.from_user(frame), request)
        if exchange is not None:
            self._ignoring = not exchange.messages
            if self._adapter.by_header:
                exchange.abilities -= {Action.HINT}  # A frame has no headers.
        return exchange

    def from_agent(self, frame: str) -> Sequence[Message]:
        messages = self._socket.from_agent(frame)
        return [each for each in messages if each.request_number or not self._ignoring]
