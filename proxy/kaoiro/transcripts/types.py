"""A conversation as it was logged, whatever the file it came from."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from kaoiro.conversation.outcome import AlarmKind, Arm, Outcome, Tier
from kaoiro.conversation.turn import Role, Turn
from kaoiro.conversation.verdict import Verdict

Notify = Callable[[str], None]
"""Takes a message about input that was left out or interpreted."""

REPLAYED = "replayed"
"""The key in `Conversation.extra` that marks a conversation in the log of a replay."""

DESK_RATING = "overall"
"""The name of the rating, 1 to 5, that an app posts to the desk."""

LOGGED = {
    "code": (Role.USER, Role.AGENT),
    "attributes": (Role.USER,),
    "understood": (Role.USER,),
    "transcript": (Role.USER,),
    "answer": (Role.USER,),
    "classes": (Role.USER,),
    "groups": (Role.AGENT,),
    "display": (Role.AGENT,),
}
"""What the papers' measures need beyond the text, and on whose turns."""


class Recorded(Struct, frozen=True):
    """What the proxy made of a turn, from its unmasked text."""

    turn: Turn
    outcome: Outcome
    paper: bool = False
    has_text: bool = True
    """False when the log kept no text, so that the turn cannot be read again."""


class Judged(Struct, frozen=True):
    """A verdict, and what the proxy made of it if it is from a log."""

    verdict: Verdict
    outcome: Outcome | None = None


class Line(Struct, frozen=True, omit_defaults=True):
    """One turn of input."""

    role: Role
    text: str
    time: float | None = None
    """Unix time."""
    latency: float | None = None
    failed: bool = False
    recorded: Recorded | None = None
    counts: bool = True
    """False for history that only restored a conversation's state: totals leave it out."""
    logged: dict[str, Any] = {}
    """The fields of LOGGED that the input has, as JSON values or as the text of cells. The
    measure that needs one parses it. Blank is not the same as absent: it means "none"."""
    extra: dict[str, Any] = {}
    """Keys and columns that we do not know."""
    place: str = ""
    """The file and row of a turn that has `logged` fields, for a message about one of them."""
    verdicts: tuple[Judged, ...] = ()
    """Those that came between this turn and the next."""


class Review(Struct, frozen=True):
    """What staff said of one alarm."""

    kind: AlarmKind
    tier: Tier
    correct: bool


class Conversation(Struct, frozen=True, omit_defaults=True):
    id: str
    agent: str
    lines: tuple[Line, ...]
    version: str | None = None
    user: str | None = None
    arm: Arm | None = None
    ratings: dict[str, float] = {}
    extra: dict[str, Any] = {}
    reviews: tuple[Review, ...] = ()
    has_feedback: bool = False
    """The desk gathered a review of it, or its rating named DESK_RATING."""
