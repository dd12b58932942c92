"""The values that the desk shares with the pipeline, the adapters and the sinks."""

from enum import StrEnum

from msgspec import Struct

from kaoiro.conversation.outcome import AlarmKind, Tier

STAFF_RULE = "(staff)"
"""Stands for the rule of a hint that staff caused. No rule of the operator's can have this name."""


class StaffActionKind(StrEnum):
    TAKE_OVER = "take_over"
    HAND_BACK = "hand_back"
    TAKEOVER_EXPIRED = "takeover_expired"
    MESSAGE = "message"
    HINT = "hint"
    MARK_HANDLED = "mark_handled"
    UNDO_HANDLED = "undo_handled"
    RATING = "rating"
    REVIEW = "review"


class Speaker(StrEnum):
    """Who answered in the agent's place during a takeover."""

    STAFF = "staff"
    KAOIRO = "kaoiro"  # a holding reply, or the notice that nobody came


class Channel(StrEnum):
    """How a message of the staff's reaches the user."""

    REQUEST = "request"  # as the answer to a request of theirs
    SOCKET = "socket"
    LINE = "line"


class Obstacle(StrEnum):
    """Why staff cannot take a conversation over."""

    NOT_ACTING = "not_acting"
    DEMANDS_FORMAT = "demands_format"
    NO_REPLY_TEMPLATE = "no_reply_template"
    NO_LINE_TOKEN = "no_line_token"
    POLLING = "polling"
    RESPONSES_SOCKET = "responses_socket"
    NO_ROUTE = "no_route"
    CONTINUED = "continued"
    LOOKALIKE = "lookalike"


class AlarmReview(Struct, frozen=True):
    alarm: str
    """The id of the alarm's event."""
    kind: AlarmKind
    tier: Tier
    correct: bool


class StaffAction(Struct, frozen=True, omit_defaults=True):
    """Something done to a conversation at the desk. The text of a message or hint goes apart."""

    kind: StaffActionKind
    name: str = ""
    """As the person gave it."""
    until: float | None = None
    """When the takeover will end by itself."""
    rating: float | None = None
    review: AlarmReview | None = None
    obstacle: Obstacle | None = None
    """What ended the takeover before its time."""


class Reach(Struct, frozen=True, omit_defaults=True, gc=False):
    """Whether and how staff can answer the user, as their latest exchange showed."""

    channel: Channel = Channel.REQUEST
    obstacle: Obstacle | None = None
    address: bytes = b""
    """The id of a LINE chat, encrypted, or the number that we gave the user's WebSocket."""
    named: bool = False
    """The client names the conversation, so no request without that name is part of it."""
    credential: str = ""
    """The keyed hash of the credential that the agent last accepted."""
    rotates: bool = False
    """The agent has accepted several credentials."""
    wrapped: bool = False
    """The agent's last answer had a layout that the app takes apart, such as <answer>…</answer>."""


class Contact(Struct, frozen=True, omit_defaults=True, gc=False):
    """Enough to know the user again, and to reach them, after the store has forgotten them."""

    reach: Reach = Reach()
    asked: str = ""
    answered: str = ""
    aliases: tuple[str, ...] = ()
    """These three are the record's keyed hashes."""
