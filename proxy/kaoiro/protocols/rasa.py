"""Rasa's REST channel."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.conversation.turn import Role
from kaoiro.protocols.base import Exchange, Listener, Request, Response, Speech, json_response
from kaoiro.protocols.documents import decode
from kaoiro.protocols.fields import Field
from kaoiro.protocols.framing import Framing, json_lines
from kaoiro.protocols.history import EVERY_ACTION
from kaoiro.protocols.listening import ReplyListener
from kaoiro.protocols.posted import PostAdapter
from kaoiro.protocols.splicing import put

HINT_FIELD = "metadata.kaoiro_hint"
"""Never the message itself, from which Rasa tells the intent."""


class _Body(Struct, gc=False):
    message: str
    sender: str | int | None = None


class _Utterance(Struct, gc=False):
    text: str | None = None
    image: Any = None
    attachment: Any = None
    buttons: Any = None
    custom: Any = None


_BODY = Decoder(_Body)
_UTTERANCES: Decoder[list[_Utterance] | _Utterance] = Decoder(list[_Utterance] | _Utterance)


def typed_words(message: str) -> str:
    """Nothing for an intent payload such as /affirm, which is what a button sends."""
    return "" if message.lstrip()[:1] in ("/", "") else message


class RasaRest(PostAdapter):
    name = "rasa"
    path = r"/webhooks/rest/webhook/?$"
    abilities = EVERY_ACTION

    def read(self, request: Request) -> Exchange:
        return _Exchange(request, self.options.hint_field or HINT_FIELD)

    def error(self, status: int, message: str) -> Response:
        return json_response({"status": "failure", "message": message, "code": status}, status)


class _Exchange(Exchange):
    abilities = EVERY_ACTION

    def __init__(self, request: Request, hint_field: str) -> None:
        self._raw = request.body
        self._hint_field = hint_field
        self._streamed = parse_qs(request.query.lower()).get("stream") == ["true"]
        asked = decode(request.body, _BODY)
        self._sender = sender = None if asked.sender in (None, "") else str(asked.sender)
        text = typed_words(asked.message)
        self.speeches = (Speech(Role.USER, text, sender, user=sender, silent=not text),)

    def hint(self, text: str) -> bytes | None:
        return put(self._raw, Field(self._hint_field).steps, text)

    def reply(self, text: str) -> Response:
        utterances = [{"recipient_id": self._sender or "default", "text": text}]
        if self._streamed:
            return json_lines(utterances, "text/event-stream")  # Rasa's own wrong label.
        return json_response(utterances)

    def listen(self, headers: Mapping[str, str]) -> Listener:
        return _Listener(Framing.LINES if self._streamed else Framing.WHOLE)


class _Listener(ReplyListener):
    def hear(self, document: bytes) -> None:
        heard = decode(document, _UTTERANCES)
        for said in heard if isinstance(heard, list) else [heard]:
            if said.text:
                self.say(f"\n{said.text}" if self.spoke else said.text)
            elif said.image or said.attachment or said.buttons or said.custom:
                self.wordless = True
