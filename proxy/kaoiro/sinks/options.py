"""The settings of each sink. A bare URL or path stands for a table that has only that."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Formatter
from typing import Any, ClassVar, Literal
from urllib.parse import SplitResult, quote, urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    field_validator,
    model_validator,
)

from kaoiro.events import StaffEvent
from kaoiro.privacy import TextPolicy
from kaoiro.text import encodable

_LINK_FIELDS = ("reference", "conversation", "agent")
_LONGEST_REFERENCE = 512


def split_url(url: str, schemes: tuple[str, ...], example: str) -> SplitResult:
    # The message never repeats the URL, which may hold a password.
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and " " not in url:
            parts.hostname.encode("idna")
            return parts
    except ValueError:
        pass
    raise ValueError(f"must be a URL such as {example}, with any password percent-encoded")


def check_link(link: str, fields: Sequence[str]) -> str:
    """A template for a link to the operator's own system, which may use these fields."""
    split_url(link, ("http", "https"), "https://desk.example/chats/{reference}")
    for _, name, spec, conversion in Formatter().parse(link):
        if name is not None and (name not in fields or spec or conversion):
            *some, last = (f"{{{field}}}" for field in fields)
            raise ValueError(f"may use only {', '.join(some)} and {last}")
    for chosen in "{reference}", "{user}":
        if chosen in urlsplit(link).netloc:
            raise ValueError(f"may not have {chosen} in its host: a client chooses it")
    return link


def filled_link(link: str | None, values: Mapping[str, str | None]) -> str | None:
    """None if the template uses a value that is not known."""
    if link is None or any(f"{{{name}}}" in link for name, value in values.items() if not value):
        return None
    return link.format_map({name: quote(value or "", safe="") for name, value in values.items()})


def shown_reference(reference: str | None) -> str | None:
    return encodable(reference[:_LONGEST_REFERENCE]) if reference else None


class _Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)
    _shorthand: ClassVar[str] = "url"

    queue: int = Field(default=10_000, ge=1)
    """How many events or records may wait."""

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {cls._shorthand: value} if isinstance(value, str | Path) else value


class EventOptions(_Options):
    """What MQTT and webhooks share."""

    url: SecretStr
    ca_file: FilePath | None = None
    """Certificates to trust in place of the system's."""
    reference: bool = False
    """Put the bot's own conversation id into alarms and counteractions."""
    link: str | None = None
    """A template such as https://desk.example/chats/{reference}."""

    @field_validator("link")
    @classmethod
    def _check_link(cls, link: str | None) -> str | None:
        return None if link is None else check_link(link, _LINK_FIELDS)

    def referring(self, event: StaffEvent, reference: str | None) -> StaffEvent:
        """The event with as much of the bot's conversation id as the operator opted in to."""
        reference = shown_reference(reference)
        values = reference, event.conversation, event.agent
        link = filled_link(self.link, dict(zip(_LINK_FIELDS, values, strict=True)))
        return event.model_copy(
            update={"reference": reference if self.reference else None, "link": link}
        )


class MqttOptions(EventOptions):
    prefix: str = Field(default="kaoiro", pattern=r"^[^$/+#\x00-\x1f]+(/[^/+#\x00-\x1f]+)*$")
    """The first levels of every topic."""
    cert_file: FilePath | None = None
    """A client certificate, with its key unless `key_file` is given."""
    key_file: FilePath | None = None

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: SecretStr) -> SecretStr:
        example = "mqtt://HOST:1883 or mqtts://USER:PASSWORD@HOST:8883"
        parts = split_url(url.get_secret_value(), ("mqtt", "mqtts"), example)
        if parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError(
                "takes no path or query: set `prefix` for topics, and percent-encode a password"
            )
        return url

    @model_validator(mode="after")
    def _check_tls(self) -> "MqttOptions":
        plain = urlsplit(self.url.get_secret_value()).scheme == "mqtt"
        if plain and (self.ca_file or self.cert_file):
            raise ValueError("ca_file and cert_file need an mqtts:// URL")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self


class WebhookOptions(EventOptions):
    format: Literal["auto", "json", "slack"] = "auto"
    """auto is slack for hooks.slack.com, and json elsewhere."""
    language: Literal["ja", "en"] = "ja"
    """Of Slack messages."""
    events: frozenset[Literal["alarm", "hint", "notify", "reply", "reroute", "desk"]] | None = (
        Field(default=None, min_length=1)
    )
    """By default all of them as JSON, and alarm and notify to Slack."""
    secret: SecretStr | None = Field(default=None, min_length=1)
    """Signs in place of KAOIRO_SECRET, so that the receiver need not know the key of the hashes."""
    timeout: float = Field(default=10.0, gt=0, allow_inf_nan=False)
    retry_for: float = Field(default=3600.0, ge=0)
    """Seconds after a turn when a failing delivery is given up."""

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: SecretStr) -> SecretStr:
        split_url(url.get_secret_value(), ("http", "https"), "https://HOST/PATH")
        return url

    @field_validator("secret")
    @classmethod
    def _check_secret(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret:
            _key(secret.get_secret_value())
        return secret

    def signing_key(self, fallback: str | bytes) -> bytes:
        if self.secret:
            return _key(self.secret.get_secret_value())
        return fallback.encode() if isinstance(fallback, str) else fallback


def _key(secret: str) -> bytes:
    """Standard Webhooks writes a key as whsec_ and base64. Any other secret is its own key."""
    if not secret.startswith("whsec_"):
        return secret.encode()
    digits = secret.removeprefix("whsec_").rstrip("=")  # the padding is optional
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise ValueError("starts with whsec_, so the rest must be base64") from None


class OtlpOptions(_Options):
    url: SecretStr | None = None
    """The collector's base URL. Without it, OpenTelemetry's own variables may give one."""
    enabled: bool = True
    """False sends nothing, for a process whose OpenTelemetry variables are meant for its app."""
    reference: bool = False
    """Name each session by the bot's own conversation id, as the app's own spans do."""
    wait: float = Field(default=120.0, gt=0, allow_inf_nan=False)
    """Seconds after which a user's turn is sent without an answer."""

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            split_url(url.get_secret_value(), ("http", "https"), "http://HOST:4318")
        return url


class LogOptions(_Options):
    _shorthand: ClassVar[str] = "path"

    path: Path
    text: TextPolicy = TextPolicy.MASKED
    rotate_mb: float = Field(default=100.0, gt=0, allow_inf_nan=False)
    """A file is rotated at this size, and when the local date changes."""
    keep_days: float = Field(default=30.0, ge=0, allow_inf_nan=False)
    """Files last written longer ago are deleted. 0 keeps them for ever."""
