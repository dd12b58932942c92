"""What an operator can say about a route's traffic."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, SecretStr

from kaoiro.protocols.fields import Field

ProtocolName = Literal[
    "openai",
    "responses",
    "anthropic",
    "gemini",
    "ollama",
    "dify",
    "rasa",
    "line",
    "custom",
    "bedrock",
    "vercel",
    "interactions",
]


def _field(path: str) -> str:
    Field(path)
    return path


def _pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


def _token(token: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", token.get_secret_value()):
        raise ValueError("is empty, or holds a space or another character that no token has")
    return token


def _base_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError("must be a URL such as https://api.line.me")
    return url.rstrip("/")


FieldPath = Annotated[str, AfterValidator(_field)]
Pattern = Annotated[str, AfterValidator(_pattern)]


class ProtocolOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    protocol: Literal["auto", "none"] | ProtocolName = "auto"
    chat_path: Pattern | None = None
    """Where the chat is, when not at its protocol's usual path."""
    hint_position: Literal["append", "system", "user", "late", "header"] = "append"
    hint_field: FieldPath | None = None
    """Where the hint goes in a request to Dify, Rasa, a Vercel app or a custom agent."""
    speech_pattern: Pattern | None = None
    """Its first group is the user's own words, within a message that the app wrapped."""
    ignore: dict[FieldPath, Pattern] = {}
    """A request is no chat when any of these fields matches its pattern."""

    line_channel_secret: SecretStr | None = None
    line_channel_token: Annotated[SecretStr, AfterValidator(_token)] | None = None
    """The channel access token, with which the staff's messages are pushed."""
    line_api_url: Annotated[str, AfterValidator(_base_url)] = "https://api.line.me"
    socketio_user_event: str = "user_uttered"
    socketio_bot_event: str = "bot_uttered"

    text_field: FieldPath | None = None
    conversation_field: FieldPath | None = None
    user_field: FieldPath | None = None
    message_id_field: FieldPath | None = None
    reply_field: FieldPath | None = None
    reply_conversation_field: FieldPath | None = None
    """For an agent that names a new conversation in its first answer."""
    reply_end: dict[FieldPath, Pattern] = {}
    """Marks the event or frame that ends a streamed reply."""
    reply_template: str | None = None
    """The JSON of a `reply` action, with the strings "$text" and "$conversation" filled in."""
