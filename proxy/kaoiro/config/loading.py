"""Gathers the settings from their three sources, and words what is wrong with them."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from kaoiro.config.settings import Limits, Route, Settings, Upstream
from kaoiro.errors import UsageError
from kaoiro.history.options import HistoryOptions
from kaoiro.judge.options import JudgeOptions
from kaoiro.sinks.options import LogOptions, MqttOptions, OtlpOptions, WebhookOptions
from mlask.format_version import check_version

_VERSION = 1
_INTEGER_BITS = 63  # tomllib takes more, which overflow in the HTTP parser
_SHORTHANDS = {
    "mqtt": "url",
    "webhook": "url",
    "otlp": "url",
    "log": "path",
    "judge": "url",
    "history": "database",
}
_PATHS = ("profile", "overlays", "tone", "upstream_ca", "ca_file", "cert_file", "key_file")
# The operator names the keys of these, and may well have a field called "profile".
_OWN_KEYS = ("ignore", "reply_end", "headers", "parameters")
_TABLES: dict[str | int, type[BaseModel]] = {
    "limits": Limits,
    "routes": Route,
    "upstreams": Upstream,
    "mqtt": MqttOptions,
    "webhook": WebhookOptions,
    "otlp": OtlpOptions,
    "log": LogOptions,
    "judge": JudgeOptions,
    "history": HistoryOptions,
}


class _Variables(Settings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="KAOIRO_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        enable_decoding=False,
    )


def load_settings(config: Path | str | None = None, **flags: Any) -> Settings:
    """A flag of None was not given."""
    config = config or os.environ.get("KAOIRO_CONFIG")
    merged: dict[str, Any] = {}
    given = {name: value for name, value in flags.items() if value is not None}
    for source in (_read_file(Path(config)) if config else {}, _read_variables(), given):
        for name, value in _expanded(source).items():
            both = isinstance(value, dict) and isinstance(merged.get(name), dict)
            merged[name] = merged[name] | value if both else value
    try:
        return Settings.model_validate(merged)
    except ValidationError as error:
        raise UsageError(_describe(error.errors()[0], merged)) from None


def judge_flags(url: str | None, model: str | None) -> dict[str, str] | None:
    """`--judge` and `--judge-model`, as the part of the `[judge]` table that they set."""
    return {key: value for key, value in (("url", url), ("model", model)) if value} or None


def _expanded(source: dict[str, Any]) -> dict[str, Any]:
    """Writes a bare URL as a table, so that a flag keeps the file's other keys."""
    return {
        name: {_SHORTHANDS[name]: value}
        if name in _SHORTHANDS and isinstance(value, str | Path)
        else value
        for name, value in source.items()
    }


def _read_variables() -> dict[str, Any]:
    source = EnvSettingsSource(_Variables)
    values: dict[str, Any] = {}
    for name, field in Settings.model_fields.items():
        plain = source.env_vars.get(f"kaoiro_{name}")
        nested = source.explode_env_vars(name, field, source.env_vars) if name in _TABLES else {}
        if plain is not None and (name == "overlays" or (name == "tone" and os.pathsep in plain)):
            values[name] = plain.split(os.pathsep)
        elif nested:
            bare = {_SHORTHANDS[name]: plain} if plain and name in _SHORTHANDS else {}
            values[name] = bare | nested
        elif plain is not None:
            values[name] = plain
    return values


def _read_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8, as TOML must be; save it as UTF-8") from None
    except ValueError as error:  # also a number with thousands of digits
        raise UsageError(f"{path}: {error}") from None
    try:
        check_version(table.pop("version", _VERSION), _VERSION)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    return {name: _resolve(name, value, path) for name, value in _expanded(table).items()}


def _resolve(name: str, value: Any, file: Path, table: str = "") -> Any:
    """Fills in ${VARIABLE}, and takes paths from the file's own directory."""

    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise UsageError(f"{file}: {name} uses the variable {match[1]}, which is not set")
        return os.environ[match[1]]

    if isinstance(value, dict):
        return {key: _resolve(key, item, file, name) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolve(name, item, file, table) for item in value]
    if isinstance(value, int) and value.bit_length() > _INTEGER_BITS:
        raise UsageError(f"{file}: {name} is too large for an integer in TOML")
    if isinstance(value, str):
        value = re.sub(r"\$\{([A-Z_][A-Z0-9_]*)\}", variable, value)
        is_file = (table, name) == ("history", "database") and "://" not in value
        if (
            is_file
            or (name in _PATHS and table not in _OWN_KEYS)
            or (table, name) == ("log", "path")
        ):
            return file.parent / os.path.expanduser(value)  # noqa: PTH111 - Path's raises
    return value


def _describe(error: ErrorDetails, settings: dict[str, Any]) -> str:
    steps, value = [], settings
    for step in error["loc"]:
        try:
            value = value[step]  # type: ignore[index]
        except (LookupError, TypeError):
            value = {}
        if isinstance(step, int):
            name = value.get("name") or value.get("agent") if isinstance(value, dict) else None
            steps.append(f"[{name!r}]" if name else f"[{step + 1}]")
        else:
            steps.append(f".{step}")
    place = "".join(steps).lstrip(".")
    if error["type"] == "extra_forbidden":
        known = _TABLES.get(error["loc"][0], Settings) if len(steps) > 1 else Settings
        near = difflib.get_close_matches(str(error["loc"][-1]), known.model_fields, 1)
        guess = f"; did you mean {near[0]}?" if near and "rules" not in error["loc"] else ""
        return f"{place}: no such setting{guess}"
    cause = error["msg"].removeprefix("Value error, ")
    return f"{place}: {cause[:1].lower() + cause[1:] if cause[1:2].islower() else cause}".lstrip(
        ": "
    )
