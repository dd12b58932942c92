"""What every adapter takes and gives. No adapter opens a socket."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct, json

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role

Reason = Literal["invalid_json", "too_deep", "too_large", "unknown_shape", "bad_signature"]


class Unreadable(Exception):
    """Chat traffic that cannot be read. It is relayed unchanged and counted under `reason`."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason: Reason = reason


class Request(Struct, frozen=True):
    method: str
    path: str
    query: str
    """As sent, without the question mark."""
    headers: Mapping[str, str]
    """Case-insensitive."""
    body: bytes = b""
    """Inflated."""


class Response(Struct, frozen=True):
    status: int
    content_type: str
    body: bytes


def json_response(document: object, status: int = 200) -> Response:
    return Response(status, "application/json", json.encode(document))


class Message(Struct, frozen=True, gc=False):
    role: Role
    text: str


class Speech(Struct, frozen=True):
    """A turn found in traffic, with all that tells which conversation it belongs to.

    An agent's turn that names no conversation or alias belongs to the request that it answers.
    """

    role: Role
    text: str
    conversation: str | None = None
    """The protocol's own id."""
    history: Sequence[Message] | None = None
    """The speech before this turn, where the protocol resends it; without system prompts and tool
    traffic. Several new user messages in a row are one Speech, with the earlier ones in here."""
    alias: str | None = None
    """Finds a conversation by a name that an earlier turn taught: a response id, a reply token."""
    teaches: tuple[str, ...] = ()
    """Aliases by which later turns may find this conversation."""
    message_id: str | None = None
    """A turn whose id was seen before in its conversation is a redelivery."""
    retry: bool | None = None
    """True for a marked retry and for a request that continues its turn with tool results; False
    for a marked first attempt."""
    user: str | None = None
    failed: bool = False
    """The agent's turn is an error."""
    silent: bool = False
    """Not a turn, and without text: a picture, a tool call or its result. It only finds the
    conversation, for the answer's sake, and teaches its aliases."""
    withdraws: bool = False
    """On a silent speech: the user took a message back, so text kept of this conversation goes."""
    reference: str | None = None
    """The id that staff can look up, where `conversation` is one that the adapter made."""


class Listener:
    """Gathers the agent's turns from a copy of the response body, cut anywhere."""

    done = False
    """Set once the protocol's closing event was fed: a client may hang up right after it."""

    def feed(self, data: bytes) -> None:
        raise NotImplementedError

    def close(self) -> Sequence[Speech]:
        """The turns heard. None for a tool call; what there is so far for a cut stream.

        May raise Unreadable, which `feed` never does.
        """
        raise NotImplementedError


class Exchange:
    """One request, or one WebSocket frame from the user, as an adapter understood it."""

    speeches: Sequence[Speech] = ()
    abilities: frozenset[Action] = frozenset()
    """Which of hint, reply and reroute this very request can carry."""
    body: bytes | None = None
    """To be sent in place of the request's body even when no counteraction applies, because that
    refers to an earlier `reply`, which the agent never saw."""

    def hint(self, text: str) -> bytes | None:
        """The body with the hint merged in. None: the body stays, and a header carries it."""
        return None

    def reply(self, text: str) -> Response:
        """An answer in the protocol's own shape, streamed if the request asked for that."""
        raise NotImplementedError

    def listen(self, headers: Mapping[str, str]) -> Listener | None:
        """A listener for the successful response that has these headers."""
        return None


class Socket:
    """Reads the text frames of one WebSocket."""

    def from_user(self, frame: str) -> Exchange | None:
        """The exchange's hint and reply bodies are whole frames."""
        raise NotImplementedError

    def from_agent(self, frame: str) -> Sequence[Speech]:
        raise NotImplementedError


class Adapter:
    name: str
    abilities: frozenset[Action] = frozenset()
    """The most that any of its exchanges can carry."""

    def claims(self, request: Request) -> bool:
        """Whether this may be our chat traffic, judged before the body is read."""
        raise NotImplementedError

    def read(self, request: Request) -> Exchange | None:
        """None when the body shows that another adapter should try. May raise Unreadable."""
        raise NotImplementedError

    def open_socket(self, request: Request) -> Socket | None:
        return None

    def error(self, status: int, message: str) -> Response:
        """The proxy's own failure, in the shape that the protocol's clients expect."""
        return json_response({"error": {"message": message}}, status)
