"""Any other agent, described by field paths."""

import re
import secrets
from collections.abc import Mapping, Sequence
from urllib.parse import quote_plus, urlencode

from msgspec import json
from msgspec.structs import replace

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.answers import DocumentAnswerParser
from kaoiro.protocols.base import (
    Adapter,
    Exchange,
    FrameParser,
    Message,
    Request,
    Response,
    Unreadable,
)
from kaoiro.protocols.documents import ANY, decode, document_of, is_form
from kaoiro.protocols.fields import Conditions, Field
from kaoiro.protocols.framing import Framing, framing_of
from kaoiro.protocols.json_edit import put
from kaoiro.protocols.options import ProtocolOptions
from kaoiro.staff import Obstacle

_PLACEHOLDER = re.compile(r'"\$(text|conversation)"')


def _optional(path: str | None) -> Field | None:
    return Field(path) if path else None


def _value(field: Field | None, document: object, request: Request) -> str | None:
    return field.first(document, request) if field else None


class CustomAdapter(Adapter):
    name = "custom"

    def __init__(self, options: ProtocolOptions, text_field: str) -> None:
        self._path = re.compile(options.chat_path) if options.chat_path else None
        self.text = Field(text_field)
        self.conversation = _optional(options.conversation_field)
        self.user = _optional(options.user_field)
        self.message_id = _optional(options.message_id_field)
        self.hint = _optional(options.hint_field)
        self.reply = _optional(options.reply_field)
        self.reply_conversation = _optional(options.reply_conversation_field)
        self.reply_end = Conditions(options.reply_end) if options.reply_end else None
        self.template = options.reply_template
        self.abilities = frozenset({Action.HINT})
        if self.template:
            self.abilities |= {Action.REPLY}
        if not self.reply_conversation:  # Another agent would not know an id that this one gave.
            self.abilities |= {Action.REROUTE}

    def claims(self, request: Request) -> bool:
        by_get = request.method == "GET" and self.text.source != "body"
        return (by_get or request.method in ("POST", "PUT")) and self._on_path(request)

    def read(self, request: Request) -> Exchange | None:
        try:
            exchange = _CustomExchange(self, request)
        except Unreadable:
            if self._path:
                raise
            return None
        message = exchange.messages[0]
        if not message.silent or (self._path and (message.conversation or message.alias)):
            return exchange
        if self._path:
            raise Unreadable("unknown_shape")
        return None

    def frame_parser(self, request: Request) -> FrameParser | None:
        return _CustomFrameParser(self, request) if self._on_path(request) else None

    def _on_path(self, request: Request) -> bool:
        return self._path is None or self._path.search(request.path) is not None


class _CustomExchange(Exchange):
    def __init__(self, custom: CustomAdapter, request: Request) -> None:
        self._custom = custom
        self._request = request
        self.abilities = custom.abilities
        self.document = document = (
            request.body.decode(errors="replace") if custom.text.whole else document_of(request)
        )
        text = "\n".join(custom.text.texts(document, request))
        text = text if text.strip() else ""
        user = _value(custom.user, document, request)
        self._named = named = _value(custom.conversation, document, request)
        message = Message(
            Role.USER,
            text,
            message_id=_value(custom.message_id, document, request),
            user=user,
            silent=not text,
        )
        if custom.reply_conversation:
            self.messages = (replace(message, conversation=named, alias=named),)
        else:
            self.messages = (replace(message, conversation=named or user),)

    def hint(self, text: str) -> bytes | None:
        field, request = self._custom.hint, self._request
        if field is None or not isinstance(self.document, dict | list):
            return None
        if is_form(request):
            name = ".".join(map(str, field.steps))
            start = f"{quote_plus(name)}=".encode()
            others = [pair for pair in request.body.split(b"&") if not pair.startswith(start)]
            return b"&".join([*others, urlencode({name: text}).encode()])
        multipart = request.headers.get("Content-Type", "").lower().startswith("multipart/")
        return None if multipart else put(request.body, field.steps, text)

    def reply(self, text: str) -> Response:
        values = {"text": text, "conversation": self._named or ""}
        body = _PLACEHOLDER.sub(
            lambda found: json.encode(values[found[1]]).decode(), self._custom.template or ""
        )
        events = body.startswith(("data:", "event:"))
        if events:
            body = body.rstrip("\n") + "\n\n"
        label = "text/event-stream; charset=utf-8" if events else "application/json"
        return Response(200, label, body.encode())

    def obstacle(self) -> Obstacle | None:
        return None if self._custom.template else Obstacle.NO_REPLY_TEMPLATE

    def answer_parser(self, headers: Mapping[str, str]) -> DocumentAnswerParser | None:
        if self._custom.reply is None:
            return None
        return _CustomAnswerParser(
            framing_of(headers), self._custom, self._custom.reply, self._request
        )


class _CustomAnswerParser(DocumentAnswerParser):
    wordless = True  # We cannot know what an empty answer means to this agent.

    def __init__(
        self, framing: Framing, custom: CustomAdapter, field: Field, request: Request
    ) -> None:
        # Any line may be the one that reply_end describes.
        self.end_markers = (b"\n", b"\r") if custom.reply_end else (b"[DONE]",)
        super().__init__(framing)
        self._custom = custom
        self._field = field
        self._request = request

    def parse(self, document: bytes) -> None:
        if document == b"[DONE]":
            self.done = True
            return
        custom, request = self._custom, self._request
        parsed = (
            document.decode(errors="replace")
            if self._field.whole
            else decode(document, ANY, halves=True)
        )
        if named := _value(custom.reply_conversation, parsed, request):
            self.new_aliases = (named,)
        texts = self._field.texts(parsed, request)
        self.add_text("\n".join(texts))
        if custom.reply_end and custom.reply_end.hold(parsed, request):
            self.done = True
        elif not texts:
            raise Unreadable("unknown_shape")  # It counts only if the whole reply has no text.


class _CustomFrameParser(FrameParser):
    def __init__(self, custom: CustomAdapter, request: Request) -> None:
        self._custom = custom
        self._request = request
        self._parser: _CustomAnswerParser | None = None
        # Frames that name no conversation share the connection's.
        named = _value(custom.conversation, None, request) or _value(custom.user, None, request)
        self._conversation = named or f"socket:{secrets.token_hex(16)}"

    def from_user(self, frame: str) -> Exchange | None:
        if not _may_hold(self._custom.text, frame):
            return None
        exchange = _CustomExchange(self._custom, replace(self._request, body=frame.encode()))
        message = exchange.messages[0]
        if message.silent:
            return None
        self._conversation = message.conversation or self._conversation
        exchange.messages = (replace(message, conversation=self._conversation),)
        exchange.abilities -= {Action.REROUTE}
        if not (self._custom.hint and self._custom.hint.can_be_set(exchange.document)):
            exchange.abilities -= {Action.HINT}
        return exchange

    def from_agent(self, frame: str) -> Sequence[Message]:
        custom = self._custom
        if custom.reply is None or not (frame == "[DONE]" or _may_hold(custom.reply, frame)):
            return ()
        parser = self._parser or _CustomAnswerParser(
            Framing.WHOLE, custom, custom.reply, self._request
        )
        parser.feed_document(frame.encode())
        if custom.reply_end and not parser.done:
            self._parser = parser
            return ()
        self._parser = None
        if not parser.has_text:
            return ()  # Typing notices and the like.
        return [replace(message, conversation=self._conversation) for message in parser.close()]


def _may_hold(field: Field, frame: str) -> bool:
    """Many sockets send a bare "ping" between their JSON frames."""
    return field.whole or frame.lstrip().startswith(("{", "["))
