"""The `[history]` settings."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from kaoiro.sinks.options import check_link, split_url

_DAY = 86400
_DAYS_ON_DISK, _SECONDS_IN_MEMORY = 30, 3600


def is_postgresql(location: str) -> bool:
    return re.match(r"postgres(ql)?:", location) is not None


def check_location(location: str) -> str:
    if is_postgresql(location):
        if not re.match(r"\w+:///", location):  # without a host, it is a local socket
            split_url(location, ("postgresql", "postgres"), "postgresql://USER@HOST/DATABASE")
    elif "://" in location or not location.strip() or "\0" in location:
        raise ValueError("must be a file's path, or a URL such as postgresql://USER@HOST/DATABASE")
    return location


class HistoryOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    database: SecretStr | None = None
    """A SQLite file or a PostgreSQL URL. Without one, the history is in memory."""
    keep_days: float | None = Field(default=None, ge=0, le=36_500, allow_inf_nan=False)
    """0 keeps conversations for ever."""
    reference: bool = False
    """Keep and show the bot's own conversation id and the user's id."""
    link: str | None = None
    """A template such as https://crm.example/customers/{user}."""
    queue: int = Field(default=20_000, ge=1)

    @property
    def keep_seconds(self) -> float | None:
        """None for ever."""
        if self.keep_days is None:
            return _DAYS_ON_DISK * _DAY if self.database else _SECONDS_IN_MEMORY
        return self.keep_days * _DAY or None

    def keeps(self, field: str) -> bool:
        """Whether `reference` or `user` is stored, to be shown or to be put into the link."""
        return self.reference or f"{{{field}}}" in (self.link or "")

    @field_validator("database", mode="before")
    @classmethod
    def _check_database(cls, database: Any) -> Any:
        return check_location(str(database)) if isinstance(database, str | Path) else database

    @field_validator("link")
    @classmethod
    def _check_link(cls, link: str | None) -> str | None:
        fields = "reference", "user", "conversation", "agent"
        return None if link is None else check_link(link, fields)
