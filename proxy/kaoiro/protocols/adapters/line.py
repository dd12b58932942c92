"""The LINE Messaging API: webhooks on their way to the bot, and its messages on their way to LINE.

A webhook's signature covers its bytes, so a hint travels in a header.
"""

import base64
import hmac
import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from msgspec import Raw, Struct
from msgspec.json import Decoder, encode

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.adapters.line_stickers import sticker_text
from kaoiro.protocols.base import (
    Adapter,
    AnswerParser,
    Exchange,
    Message,
    Request,
    Response,
    Unreadable,
    json_response,
)
from kaoiro.protocols.documents import decode
from kaoiro.protocols.options import ProtocolOptions
from kaoiro.staff import Obstacle

_OUTBOUND = re.compile(r"/v2/bot/message/(reply|push)$")


class _LineSource(Struct, rename="camel", gc=False):
    user_id: str | None = None
    group_id: str | None = None
    room_id: str | None = None


class _LineMessage(Struct, rename="camel", gc=False):
    type: str = ""
    id: str | None = None
    text: str | None = None
    keywords: list[str] | None = None
    alt_text: str | None = None


class _LineEvent(Struct, rename="camel", gc=False):
    type: str = ""
    mode: str | None = None
    timestamp: int = 0
    source: _LineSource | None = None
    webhook_event_id: str | None = None
    reply_token: str | None = None
    message: _LineMessage | None = None


class _Webhook(Struct, gc=False):
    events: list[_LineEvent]
    destination: str = ""


class _Sending(Struct, rename="camel", gc=False):
    messages: list[_LineMessage]
    reply_token: str | None = None
    to: str | None = None


_WEBHOOK = Decoder(_Webhook)
_FIELDS, _ITEMS = Decoder(dict[str, Raw]), Decoder(list[Raw])
_SENDING = Decoder(_Sending)


class LineAdapter(Adapter):
    name = "line"
    # No reply: that would spend the bot's single-use reply token. Staff answer by push.
    abilities = frozenset({Action.HINT, Action.REROUTE})

    def __init__(self, options: ProtocolOptions) -> None:
        secret = options.line_channel_secret
        self._secret = secret.get_secret_value().encode() if secret else None
        self._can_push = options.line_channel_token is not None

    def claims(self, request: Request) -> bool:
        return request.method == "POST" and (
            "X-Line-Signature" in request.headers or _OUTBOUND.search(request.path) is not None
        )

    def read(self, request: Request) -> Exchange:
        if "X-Line-Signature" not in request.headers:
            return _OutboundExchange(request)
        if self._secret is not None:
            expected = _signature(self._secret, request.body)
            given = request.headers["X-Line-Signature"].encode(errors="replace")
            if not hmac.compare_digest(expected, given):
                raise Unreadable("bad_signature")
        webhook = decode(request.body, _WEBHOOK)
        return _WebhookExchange(request.body, webhook, self._secret if self._can_push else None)

    def error(self, status: int, message: str) -> Response:
        return json_response({"message": message}, status)


def _signature(secret: bytes, body: bytes) -> bytes:
    return base64.b64encode(hmac.digest(secret, body, "sha256"))


class _WebhookExchange(Exchange):
    abilities = LineAdapter.abilities

    def __init__(self, body: bytes, webhook: _Webhook, secret: bytes | None) -> None:
        """`secret` is given only if staff can answer, which needs the channel's token too."""
        self._body, self._webhook, self._secret = body, webhook, secret
        events = sorted(webhook.events, key=lambda event: event.timestamp)
        found = (_received(event, webhook.destination) for event in events)
        self.messages = [turn for turn in found if turn]
        standby = any(event.mode == "standby" for event in events)
        if standby or len({turn.conversation for turn in self.messages}) > 1:
            self.abilities -= {Action.REROUTE}  # It would take everyone in the batch along.

    def obstacle(self) -> Obstacle | None:
        return None if self._secret else Obstacle.NO_LINE_TOKEN

    def receipt(self) -> Response:
        return json_response({})

    def without(self, withheld: Sequence[Message]) -> tuple[bytes, Mapping[str, str]] | None:
        """Other users' events go on, byte for byte, under a new signature."""
        assert self._secret, "nothing is withheld where staff cannot answer"
        ours = {(message.address, message.message_id, message.user) for message in withheld}
        fields, left = _FIELDS.decode(self._body), []
        for event, raw in zip(self._webhook.events, _ITEMS.decode(fields["events"]), strict=True):
            message = _received(event, self._webhook.destination)
            if not message or (message.address, message.message_id, message.user) not in ours:
                left.append(raw)
        body = encode({**fields, "events": left})
        return (
            (body, {"X-Line-Signature": _signature(self._secret, body).decode()}) if left else None
        )


class _OutboundExchange(Exchange):
    """The bot's message is a turn only once LINE has accepted it."""

    def __init__(self, request: Request) -> None:
        self._sent = _sent(request)
        if "X-Line-Retry-Key" in request.headers:
            # LINE accepted an earlier attempt, whose answer we may not have seen.
            self.success_status = HTTPStatus.CONFLICT

    def answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        return _Acceptance(self._sent)


class _Acceptance(AnswerParser):
    def __init__(self, sent: Sequence[Message]) -> None:
        self._sent = sent

    def feed(self, data: bytes) -> None:
        """The status has said all, and the body may be empty."""

    def close(self) -> Sequence[Message]:
        return self._sent


def _received(event: _LineEvent, bot: str) -> Message | None:
    source = event.source or _LineSource()
    chat = source.group_id or source.room_id or source.user_id
    withdraws = event.type == "unsend"
    if not chat or not (event.reply_token or event.message or withdraws):
        return None
    if event.mode == "standby" and not withdraws:
        return None  # the user is talking to another module, such as the staff's chat tool
    text = ""
    if event.type == "message" and (message := event.message):
        if message.type in ("text", "sticker"):
            text = (message.text or "") + sticker_text(message.keywords or ())
        text = text if text.strip() else ""
    tokens = [f"line:reply:{event.reply_token}"] if event.reply_token else []
    return Message(
        Role.USER,
        text,
        f"line:{bot}:{chat}:{source.user_id or ''}",
        # An operator erases by the bare id.
        new_aliases=(*tokens, f"line:to:{chat}", chat),
        message_id=event.webhook_event_id or (event.message.id if event.message else None),
        user=source.user_id,
        silent=not text,
        withdraws=withdraws,
        reference=chat,
        address=chat,
    )


def _sent(request: Request) -> tuple[Message, ...]:
    sending = decode(request.body, _SENDING)
    if sending.reply_token:
        alias = f"line:reply:{sending.reply_token}"
    elif sending.to:
        alias = f"line:to:{sending.to}"
    else:
        raise Unreadable("unknown_shape")
    text = "\n".join(filter(None, (sent.text or sent.alt_text for sent in sending.messages)))
    message_id = sending.reply_token or request.headers.get("X-Line-Retry-Key")
    return (Message(Role.AGENT, text, alias=alias, message_id=message_id),) if text else ()
