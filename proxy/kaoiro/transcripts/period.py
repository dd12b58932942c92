"""A range of time, from `since` and `until` as people write them."""

import re
from dataclasses import dataclass
from datetime import datetime

from kaoiro.errors import UsageError
from kaoiro.transcripts.columns import Columns
from kaoiro.transcripts.times import parse_time

_DAY = 86400
# A + that was not escaped in a URL's query arrives as a space.
_LOST_PLUS = re.compile(r"(?<=T)([\d:.]+) (\d\d:?\d\d)$")
_HAS_CLOCK = re.compile(r"[:：時T]|^[\d.]{9,}$")


@dataclass(frozen=True)
class Period:
    """Unix times. It holds `since`, and ends just before `until`."""

    since: float | None = None
    until: float | None = None

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    def __contains__(self, at: float) -> bool:
        return (self.since is None or at >= self.since) and (self.until is None or at < self.until)


ALL_TIME = Period()


def period_of(since: str | None, until: str | None, columns: Columns, prefix: str = "") -> Period:
    """A date given as `until` includes that whole day. `prefix` starts a name in a message."""
    start, end = _time(since, columns, f"{prefix}since"), _time(until, columns, f"{prefix}until")
    if until and end is not None and not _HAS_CLOCK.search(until.strip()):
        # By way of the next noon, because a day may have 23 or 25 hours.
        noon = datetime.fromtimestamp(end + 1.5 * _DAY, columns.timezone)
        end = noon.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    if start is not None and end is not None and start > end:
        raise UsageError(f"{prefix}since is later than {prefix}until")
    return Period(start, end)


def _time(text: str | None, columns: Columns, name: str) -> float | None:
    if not text:
        return None
    try:
        return 0.0 if text == "0" else parse_time(_LOST_PLUS.sub(r"\1+\2", text), columns)
    except ValueError:
        raise UsageError(
            f"{name}: {text[:40]!r} is not a date such as 2026-04-01, "
            "a time such as 2026-04-01T09:30+09:00, or Unix time"
        ) from None
