"""What every adapter takes and gives. No adapter opens a socket."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct, json

from kaoiro.conversation.outcome import Action
from kaoiro.conversation.turn import Role
from kaoiro.staff import Obstacle

Reason = Literal[
    "invalid_json",
    "too_deep",
    "too_large",
    "unknown_shape",
    "bad_signature",
    "encoding",
    "overload",
]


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
    headers: Mapping[str, str] = {}


def json_response(document: object, status: int = 200) -> Response:
    return Response(status, "application/json", json.encode(document))


class Message(Struct, frozen=True, gc=False):
    """A turn as it was sent: its text, and all that tells which conversation it belongs to.

    An agent's message that names no conversation or alias belongs to the request that it answers.
    """

    role: Role
    text: str
    conversation: str | None = None
    """The protocol's own id."""
    earlier: "Sequence[Message] | None" = None
    """The messages before this one, where the protocol resends them, without system prompts and
    tool calls. Of several new user messages in a row, all but the last are in here."""
    alias: str | None = None
    """Another name that an earlier message gave the conversation, such as a response id."""
    new_aliases: tuple[str, ...] = ()
    """Names by which later messages may find this conversation."""
    message_id: str | None = None
    """A message whose id was seen before in its conversation is a redelivery."""
    retry: bool | None = None
    """True for a marked retry and for a request that continues its turn with tool results; False
    for a marked first attempt."""
    user: str | None = None
    failed: bool = False
    """The agent answered with an error."""
    interrupted: bool = False
    """The user did not get the whole answer, and is likely to ask again."""
    latency: float | None = None
    """The seconds that the user waited for the agent's message."""
    silent: bool = False
    """It has no text and is not a turn: a picture, a tool call or a tool's result. It still finds
    the conversation that the answer belongs to, and adds its aliases."""
    withdraws: bool = False
    """The user took a message back, so the text that was kept of this conversation must go."""
    reference: str | None = None
    """The id that staff can look up, where `conversation` is one that the adapter made."""
    address: str | None = None
    """The id of the LINE chat to which a message of the staff's would be pushed."""
    index: int | None = None
    """The place of a user's message in the array at the exchange's `list_path`."""
    unscored: bool = False
    """The text is an app's prompt, in which we cannot find the user's own words."""
    outputs: tuple[str, ...] = ()
    """Text that the model wrote for the app and not for the user, such as a tool's arguments."""
    paragraph: bool = False
    """More of the same answer may follow, under the same alias."""
    request_number: int | None = None
    """Pairs a user's message with its answer, on a WebSocket that has several turns under way."""


class ModelCall(Struct, frozen=True, gc=False):
    """What a request asks of a language model, apart from its messages."""

    instructions: str = ""
    """The system prompt."""
    structured: bool = False
    """The client demands JSON or a tool call, so it could not parse a sentence."""
    model: object = None
    """As the client named it."""


class AnswerParser:
    """Finds the agent's messages in a copy of the response body, which may be cut anywhere."""

    done = False
    """Set once the protocol's closing event was fed: a client may hang up right after it."""

    def feed(self, data: bytes) -> None:
        raise NotImplementedError

    def close(self) -> Sequence[Message]:
        """The messages found: none for a tool call, and the text so far for a stream that broke.

        May raise Unreadable, which `feed` never does.
        """
        raise NotImplementedError


class Exchange:
    """One request, or one WebSocket frame from the user, as an adapter understood it."""

    messages: Sequence[Message] = ()
    abilities: frozenset[Action] = frozenset()
    """Which of hint, reply and reroute this very request can carry."""
    body: bytes | None = None
    """To be sent in place of the request's body even when no counteraction applies, because that
    refers to an earlier `reply`, which the agent never saw."""

    call: ModelCall | None = None
    """Set by the APIs of language models, to which an app also sends calls of its own."""
    internal: bool = False
    """The request itself shows that it is the app's own, so it has no messages."""
    list_path: tuple[str, ...] | None = None
    """Where the body has its message list, if hints may be appended to the user's messages."""

    success_status: int | None = None
    """An error status that means success for this request, so its answer is parsed too."""

    def hint(self, text: str) -> bytes | None:
        """The body with the hint merged in. None: the body stays, and a header carries it."""
        return None

    def reply(self, text: str) -> Response:
        """An answer in the protocol's own shape, streamed if the request asked for that."""
        raise NotImplementedError

    def obstacle(self) -> Obstacle | None:
        """Why staff could not answer this user in the agent's place."""
        return None if Action.REPLY in self.abilities else Obstacle.DEMANDS_FORMAT

    def receipt(self) -> Response | None:
        """What a client that gets its answers by push is told when we take its message."""
        return None

    def without(self, withheld: Sequence[Message]) -> tuple[bytes, Mapping[str, str]] | None:
        """The body and new headers of what is left of a batch for the agent, if anything is."""
        return None

    def answer_parser(self, headers: Mapping[str, str]) -> AnswerParser | None:
        """A parser for the successful response that has these headers."""
        return None


class FrameParser:
    """Parses the text frames of one WebSocket."""

    def from_user(self, frame: str) -> Exchange | None:
        """The exchange's hint and reply bodies are whole frames."""
        raise NotImplementedError

    def from_agent(self, frame: str) -> Sequence[Message]:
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

    def frame_parser(self, request: Request) -> FrameParser | None:
        return None

    def error(self, status: int, message: str) -> Response:
        """The proxy's own failure, in the shape that the protocol's clients expect."""
        return json_response({"error": {"message": message}}, status)
