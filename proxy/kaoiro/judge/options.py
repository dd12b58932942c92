"""The `[judge]` table of the settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from kaoiro.sinks.options import split_url

LONGEST_TOPIC = 40
_MOST_TOPICS = 50  # each is a label of a metric
_OUR_KEYS = ("model", "messages", "stream")


class PromptOptions(BaseModel):
    """What a request is made from. A batch file needs no more than this."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    model: str = ""
    text: Literal["masked", "full"] = "masked"
    topics: tuple[Annotated[str, Field(pattern=r"\S", max_length=LONGEST_TOPIC)], ...] = Field(
        default=(), max_length=_MOST_TOPICS
    )
    """The judge chooses among these. Without them it names each topic in its own words."""
    parameters: dict[str, Any] = {}
    """More keys for each request's body, such as `temperature`."""

    @field_validator("parameters")
    @classmethod
    def _not_ours(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := [key for key in _OUR_KEYS if key in parameters]:
            raise ValueError(f"cannot set {taken[0]}")
        return parameters


class JudgeOptions(PromptOptions):
    url: SecretStr | None = None
    """The judge is off without one."""
    api_key: Annotated[SecretStr, Field(min_length=1)] | None = None
    share: float = Field(default=1.0, ge=0, le=1)
    calls_per_minute: int = Field(default=600, ge=1)
    tokens_per_hour: int = Field(default=2_000_000, ge=1)
    concurrency: int = Field(default=8, ge=1, le=1000)
    timeout: float = Field(default=60.0, gt=0, allow_inf_nan=False)

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url:
            parts = split_url(url.get_secret_value(), ("http", "https"), "http://HOST:PORT/v1")
            if parts.username or parts.password:
                raise ValueError("takes no user or password: set KAOIRO_JUDGE__API_KEY")
        return url

    @field_validator("api_key")
    @classmethod
    def _check_key(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not (key.get_secret_value().isascii() and key.get_secret_value().isprintable()):
            raise ValueError("holds a line break or another character that a header cannot")
        return key

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if self.url and not self.model:
            raise ValueError("needs the model's name: give --judge-model NAME")
        return self
