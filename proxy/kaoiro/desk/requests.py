"""The bodies and queries of the desk's routes."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StrictBool

from kaoiro.history.summary import ConversationState
from kaoiro.pipeline.staff_hints import LONGEST_HINT
from kaoiro.text import encodable, printable

LONGEST_MESSAGE = 2000  # LINE takes 5,000 UTF-16 units


def _encodable(value: object) -> object:
    return encodable(value) if isinstance(value, str) else value


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("has no words")
    return text.strip()


_Line = Annotated[
    str, Field(max_length=512), BeforeValidator(_encodable), AfterValidator(printable)
]


class Named(BaseModel):
    name: Annotated[_Line, Field(max_length=64), AfterValidator(str.strip)] | None = None


class StaffMessage(Named):
    text: Annotated[
        str, Field(max_length=LONGEST_MESSAGE), BeforeValidator(_encodable), AfterValidator(_words)
    ]


class StaffHint(Named):
    text: Annotated[
        str, Field(max_length=LONGEST_HINT), BeforeValidator(_encodable), AfterValidator(_words)
    ]


class Rating(Named):
    rating: float = Field(ge=1, le=5, strict=True)


class ReviewRequest(Named):
    correct: StrictBool


class Scope(BaseModel):
    """Which agent's and tenant's id is meant, where the bot's own is given."""

    agent: _Line | None = None
    tenant: _Line = ""


class Selection(Scope):
    version: _Line | None = None
    since: _Line | None = None
    until: _Line | None = None


class Search(Selection):
    q: _Line = ""
    state: ConversationState | None = None
    reason: _Line | None = None
    cause: _Line | None = None
    topic: _Line | None = None
    rating: Annotated[int, Field(ge=1, le=5)] | None = None
    alarmed: bool = False
    limit: int = Field(default=50, ge=1, le=1000)
    cursor: _Line | None = None
