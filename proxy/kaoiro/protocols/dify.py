"""Dify's chat-messages API, for its chatbots, agents and chatflows."""

import time
import uuid
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.protocols.base import (
    Exchange,
    Listener,
    Request,
    Response,
    Speech,
    Unreadable,
    json_response,
)
from kaoiro.protocols.documents import decode
from kaoiro.protocols.fields import Field
from kaoiro.protocols.framing import Framing, event_stream, framing_of
from kaoiro.protocols.listening import ReplyListener
from kaoiro.protocols.posted import PostAdapter
from kaoiro.protocols.splicing import put


class _Body(Struct, gc=False):
    query: str
    user: str | int | None = None
    conversation_id: str | None = None
    response_mode: str | None = None


class _Run(Struct, gc=False):
    status: Any = None


class _Event(Struct, gc=False):
    event: str = ""
    answer: str | None = None
    conversation_id: str | None = None
    data: _Run | None = None


_BODY = Decoder(_Body)
_EVENT = Decoder(_Event)


class Dify(PostAdapter):
    name = "dify"
    path = r"/chat-messages/?$"
    # No reroute: any other app would refuse the conversation's id.
    abilities = frozenset({Action.HINT, Action.REPLY})

    def read(self, request: Request) -> Exchange:
        return _Exchange(request.body, self.options.hint_field or "inputs.kaoiro_hint")

    def error(self, status: int, message: str) -> Response:
        code = "internal_server_error" if status >= 500 else "bad_request"
        return json_response({"status": status, "code": code, "message": message}, status)


def _name(user: object, conversation: str) -> str:
    return f"dify:{user}:{conversation}"


class _Exchange(Exchange):
    abilities = Dify.abilities

    def __init__(self, body: bytes, hint_field: str) -> None:
        self._raw = body
        self._hint_field = hint_field
        self._asked = asked = decode(body, _BODY)
        self._streamed = asked.response_mode == "streaming"
        # Dify names a conversation in its first answer, when ours has already begun.
        alias = _name(asked.user, asked.conversation_id) if asked.conversation_id else None
        text = asked.query if asked.query.strip() else ""
        user = str(asked.user) if asked.user else None
        named = asked.conversation_id or None
        self.speeches = (Speech(Role.USER, text, named, alias=alias, user=user, silent=not text),)

    def hint(self, text: str) -> bytes | None:
        return put(self._raw, Field(self._hint_field).steps, text)

    def reply(self, text: str) -> Response:
        message_id = str(uuid.uuid4())
        head = {
            "task_id": str(uuid.uuid4()),
            "id": message_id,
            "message_id": message_id,
            # An invented id would get the next request refused. An empty one starts afresh.
            "conversation_id": self._asked.conversation_id or "",
            "created_at": int(time.time()),
        }
        message = {"event": "message", **head, "answer": text}
        if self._streamed:
            return event_stream([message, {"event": "message_end", **head, "metadata": {}}])
        return json_response({**message, "mode": "chat", "metadata": {}})

    def listen(self, headers: Mapping[str, str]) -> Listener:
        return _Listener(framing_of(headers, self._streamed), self._asked.user)


class _Listener(ReplyListener):
    closing = (b"message_end",)
    _from_agent = False

    def __init__(self, framing: Framing, user: object) -> None:
        super().__init__(framing)
        self._user = user

    def hear(self, document: bytes) -> None:
        event = decode(document, _EVENT, halves=True)
        kind = event.event
        if event.conversation_id and not self.teaches:
            # Requests find it by the first name, and an operator who erases it by the second.
            self.teaches = (_name(self._user, event.conversation_id), event.conversation_id)
        if event.answer is not None and kind in ("message", "agent_message", "message_replace", ""):
            # Agent apps send their chunks, and then the whole answer as one message.
            if kind == "message_replace" or (kind == "message" and self._from_agent):
                self.unsay()
            self._from_agent = kind == "agent_message"
            self.say(event.answer)
        elif kind == "message_end":
            self.done = True
        elif kind == "message_file":
            self.wordless = True
        elif kind == "error" or (
            kind == "workflow_finished" and event.data and event.data.status == "failed"
        ):
            self.failed = True
        elif not kind:
            raise Unreadable("unknown_shape")
