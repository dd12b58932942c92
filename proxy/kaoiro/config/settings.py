"""Every setting, with its default and its checks."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    field_validator,
    model_validator,
)
from yarl import URL

from kaoiro.conversation import DEFAULT_RULES, Rule
from kaoiro.conversation.lang import DEFAULT_LANGUAGES
from kaoiro.conversation.lang.ja.texts import HOLDING_REPLY, UNATTENDED_REPLY
from kaoiro.conversation.translations import Translatable, translatable
from kaoiro.history.options import HistoryOptions
from kaoiro.judge.options import JudgeOptions
from kaoiro.privacy import TextPolicy
from kaoiro.protocols import ProtocolOptions
from kaoiro.sinks.options import LogOptions, MqttOptions, OtlpOptions, WebhookOptions
from mlask.lang import languages_of

MIB = 1024 * 1024
_STORE_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


def _parsed(text: str, schemes: tuple[str, ...], example: str) -> URL:
    # The message never repeats the URL, which may hold a password.
    try:
        url = URL(text)
        (url.raw_host or "").encode("idna")  # as the resolver will, which refuses a..b
        if url.scheme in schemes and url.host and url.explicit_port != 0 and " " not in text:
            return url
    except ValueError:
        pass
    raise ValueError(f"must be a URL such as {example}")


def _upstream_url(text: str) -> str:
    url = _parsed(text, ("http", "https"), "http://127.0.0.1:8080")
    if url.user or url.password or url.query_string or url.fragment:
        raise ValueError("takes no user, password or query: clients send their own credentials")
    return text


def _store_url(secret: SecretStr) -> SecretStr:
    text = re.sub("^valkey", "redis", secret.get_secret_value())
    _parsed(text, ("redis", "rediss"), "redis://127.0.0.1:6379 or rediss://:PASSWORD@HOST:6380")
    from redis.asyncio import ConnectionPool  # slow to import, and most commands have no store

    try:
        ConnectionPool.from_url(text).make_connection()  # type: ignore[no-untyped-call]
    except Exception:
        raise ValueError(
            "has a parameter that the Redis client refuses; the ssl_ ones need rediss://"
        ) from None
    for name, value in URL(text).query.items():
        if name in _STORE_FILES and not Path(value).is_file():
            raise ValueError(f"{name}: there is no file {value}")
    return SecretStr(text)


def _header_value(secret: SecretStr) -> SecretStr:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", secret.get_secret_value()):
        raise ValueError("holds a line break or another control character")
    return secret


def _utf8(secret: SecretStr) -> SecretStr:
    if re.search("[\ud800-\udfff]", secret.get_secret_value()):
        raise ValueError("is not UTF-8 text; write random bytes as hex")
    return secret


def _agent_name(name: str) -> str:
    if not re.fullmatch(r"[^/+#\x00-\x1f\x7f]{1,64}", name) or name == "status":
        raise ValueError("is part of MQTT topics: 1 to 64 characters, no / + #, and not 'status'")
    return name


def _language_codes(given: Any) -> tuple[str, ...]:
    if not (isinstance(given, str | list | tuple) and all(isinstance(each, str) for each in given)):
        raise ValueError('must be a code or a list of codes, such as ["ja", "en"]')
    return tuple(language.code for language in languages_of(given))


UpstreamUrl = Annotated[str, AfterValidator(_upstream_url)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
Port = Annotated[int, Field(ge=0, le=65535)]
Count = Annotated[int, Field(gt=0, lt=2**63)]  # the HTTP parser takes no larger number
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Reply = Annotated[Translatable, translatable(Annotated[str, Field(max_length=4000, pattern=r"\S")])]
Languages = Annotated[tuple[str, ...], BeforeValidator(_language_codes)]
Token = Annotated[SecretStr, Field(min_length=1), AfterValidator(_utf8)]


class _SettingsTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Limits(_SettingsTable):
    budget_seconds: Seconds = 0.15
    body_bytes: Count = 4 * MIB
    inflated_bytes: Count = 8 * MIB
    parsed_bytes: Count = 64 * MIB
    frame_bytes: Count = 16 * MIB
    header_bytes: Count = 64 * 1024
    headers: Count = 256
    connections: Count = 10_000
    conversations: Count = 100_000
    conversation_seconds: Seconds = 1800
    connect_seconds: Seconds = 10
    idle_seconds: Seconds = 900
    client_seconds: Seconds = 120
    drain_seconds: Seconds = 25
    hold_seconds: Seconds = 20
    takeover_seconds: Annotated[Seconds, Field(le=86400)] = 300


class Upstream(_SettingsTable):
    """Where a reroute goes."""

    url: UpstreamUrl
    headers: dict[HeaderName, Annotated[SecretStr, AfterValidator(_header_value)]] = {}
    model: Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$")] | None = None


class _RouteDefaults(ProtocolOptions):
    """What a route takes from the top level, unless it sets its own."""

    upstream: UpstreamUrl | None = None
    agent: Annotated[str, AfterValidator(_agent_name)] = "default"
    rules: tuple[Rule, ...] = tuple(DEFAULT_RULES)
    holdout: float = Field(default=0.0, ge=0, le=1)
    agent_version: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None = None
    apology: Annotated[Translatable, translatable(str)] | None = None
    holding_reply: Reply = HOLDING_REPLY
    unattended_reply: Reply = UNATTENDED_REPLY
    tenant_header: HeaderName | None = None
    conversation_header: HeaderName = "X-Conversation-Id"
    detect_internal_calls: bool = True
    keep_host: bool = False
    show_attitude: bool = False

    @field_validator("rules")
    @classmethod
    def _names_differ(cls, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        names = [rule.name for rule in rules]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two rules are named {twice[0]!r}")
        return rules


class Route(_RouteDefaults):
    path: str = ""
    host: str | None = None
    strip_path: bool = False

    @field_validator("path")
    @classmethod
    def _check_path(cls, path: str) -> str:
        if path and not path.startswith("/"):
            raise ValueError("must start with /")
        return URL.build(path=path).raw_path.rstrip("/")

    @field_validator("host")
    @classmethod
    def _check_host(cls, host: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", host):
            raise ValueError("must be a host name, without scheme or port")
        return host.lower()


class Settings(_RouteDefaults):
    host: str = "127.0.0.1"
    port: Port = 8700
    admin_host: str = "127.0.0.1"
    admin_port: Port = 8701
    admin_token: Token | None = None
    desk_token: Token | None = None
    metrics_open: bool = False
    secret: Token | None = None
    upstream_ca: FilePath | None = None

    act: bool = False
    paper: bool = False
    language: Languages = DEFAULT_LANGUAGES
    profile: Path | None = None
    overlays: tuple[Path, ...] = ()
    tone: Path | tuple[Path, ...] | None = None
    judge: JudgeOptions = JudgeOptions()

    text: TextPolicy = TextPolicy.PHRASES
    window_seconds: Seconds = 900
    mqtt: MqttOptions | None = None
    webhook: WebhookOptions | None = None
    otlp: OtlpOptions = OtlpOptions()
    log: LogOptions | None = None
    store: Annotated[SecretStr, AfterValidator(_store_url)] | None = None
    history: HistoryOptions = HistoryOptions()
    log_format: Literal["auto", "json", "text"] = "auto"

    limits: Limits = Limits()
    upstreams: dict[str, Upstream] = Field(default_factory=dict)
    routes: tuple[Route, ...] = ()

    @cached_property
    def all_routes(self) -> tuple[Route, ...]:
        """The routes with what they inherit, and the top level as the route for all else."""
        inherited = _given(self, set(_RouteDefaults.model_fields))
        routes = [
            Route(**inherited | _given(route, set(Route.model_fields))) for route in self.routes
        ]
        rest = not any(route.host is None and not route.path for route in routes)
        if not routes or (self.upstream and rest):
            routes.append(Route(**inherited))
        return tuple(routes)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.store and not self.secret:
            raise ValueError("--store needs KAOIRO_SECRET, the same on every replica")
        if self.desk_token and self.desk_token == self.admin_token:
            raise ValueError(
                "desk_token must differ from admin_token, or staff could do everything"
            )
        if self.paper and self.judge.url:
            raise ValueError("--paper is the published method alone, so it takes no --judge")
        places = [(route.host, route.path) for route in self.all_routes if route.upstream]
        if twice := [place for place in places if places.count(place) > 1]:
            raise ValueError(f"two routes take {twice[0][0] or ''}{twice[0][1] or '/'}")
        for route in self.all_routes:
            for rule in route.rules:
                if unknown := rule.upstreams_used() - self.upstreams.keys():
                    raise ValueError(
                        f"rule {rule.name!r} reroutes to {min(unknown)!r}, "
                        f"but there is no [upstreams.{min(unknown)}]"
                    )
        return self


def _given(model: BaseModel, names: set[str]) -> dict[str, Any]:
    return {name: getattr(model, name) for name in model.model_fields_set & names}
