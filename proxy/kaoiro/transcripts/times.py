"""Dates and times as people and spreadsheets write them."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime

from kaoiro.transcripts.columns import Columns

# The year before each era's first.
_ERAS = {"令和": 2018, "R": 2018, "平成": 1988, "H": 1988}
_ERA = re.compile(r"^(令和|平成|R|H)\s*(元|\d{1,2})(?=\s*[年./-])")
_WEEKDAY = re.compile(
    r"\([月火水木金土日](?:曜日?)?\)|[月火水木金土日]曜日?|\(?\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\)?,?"
)
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[A-Z]*\.?"
_WORDED = (
    re.compile(rf"(?P<day>\d\d?)[ -]{_MONTH},?[ -](?P<year>\d{{4}}|\d\d)\b"),
    re.compile(rf"{_MONTH} (?P<day>\d\d?)(?:ST|ND|RD|TH)?,? (?P<year>\d{{4}})"),
)
_DATE = re.compile(r"(\d{1,4})\s*([年./-])\s*(\d\d?)\s*[月./-]\s*(\d{1,4})日?")
_CLOCK = re.compile(
    r"(?P<before>午前|午後|AM|PM)?\s*(?P<hour>\d\d?)(?:時|:(?=\d))\s*(?:(?P<minute>\d\d?)[:分]?)?\s*"
    r"(?:(?P<second>\d\d?(?:[.,]\d+)?)秒?)?\s*(?P<after>AM|PM)?\s*"
    r"(?P<zone>Z|JST|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT)?"
)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_EXCEL_DAYS = (20_000, 80_000)  # 1954 to 2119
_UNIX_SECONDS = (1e8, 1e10)  # 1973 to 2286
_YEARS = range(1971, 2287)


def is_clock(text: str) -> bool:
    """Whether this is a time of day with no date."""
    return _CLOCK.fullmatch(_plain(text)) is not None


def parse_time(value: object, columns: Columns) -> float:
    """Unix time. Raises ValueError rather than guess."""
    try:
        moment = _moment(_plain(str(value)), columns)
    except OverflowError:
        moment = None
    if moment is None or moment.year not in _YEARS:
        raise ValueError(f"{str(value)[:40]!r} is not a date and time such as 2025-04-01 09:30")
    return (moment if moment.tzinfo else moment.replace(tzinfo=columns.timezone)).timestamp()


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().upper()


def _moment(text: str, columns: Columns) -> datetime | None:
    if re.fullmatch(r"\d+([.,]\d+)?", text):
        return _numeric(text.replace(",", "."), columns)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    plain = _WEEKDAY.sub(" ", text).strip()
    plain = _ERA.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), plain)
    try:
        if found := _DATE.match(plain):
            day = _day(found, columns)
        elif found := _WORDED[0].match(plain) or _WORDED[1].match(plain):
            day = date(_year(found["year"]), _MONTHS.index(found["month"]) + 1, int(found["day"]))
        else:
            return parsedate_to_datetime(text)
        return _at(day, plain[found.end() :].lstrip(" ,T_"))
    except _AmbiguousError:
        raise
    except ValueError:
        return None


def _numeric(text: str, columns: Columns) -> datetime | None:
    layout = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}.get(len(text))
    if layout and text.isdigit() and text.startswith(("19", "20")):
        try:
            return datetime.strptime(text, layout)
        except ValueError:
            return None
    number = float(text)
    if _EXCEL_DAYS[0] < number < _EXCEL_DAYS[1]:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86400))
    for unit in (1, 1e3, 1e6, 1e9):
        if _UNIX_SECONDS[0] <= number / unit < _UNIX_SECONDS[1]:
            return datetime.fromtimestamp(number / unit, columns.timezone)
    return None


class _AmbiguousError(ValueError):
    pass


def _year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) <= 2 else 0)


def _day(found: re.Match[str], columns: Columns) -> date:
    first, separator, second, third = found.groups()
    order: str | None = columns.date_order
    if len(first) == 4 or separator == "年":
        order = "ymd"
    elif order is None and len(third) == 4:
        if int(first) > 12 or int(first) == int(second):
            order = "dmy"
        elif int(second) > 12:
            order = "mdy"
    if order is None or (separator == "年" and len(first) < 4):
        advice = "write the year in full" if order else "give --date-order dmy, mdy or ymd"
        raise _AmbiguousError(f"the date {found[0]!r} can be read in several ways: {advice}")
    parts = dict(zip(order, (first, second, third), strict=True))
    return date(_year(parts["y"]), int(parts["m"]), int(parts["d"]))


def _at(day: date, clock: str) -> datetime | None:
    midnight = datetime(day.year, day.month, day.day)
    if not clock:
        return midnight
    if not (found := _CLOCK.fullmatch(clock)):
        return None
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    second = float((found["second"] or "0").replace(",", "."))
    if half := found["before"] or found["after"]:
        hour = hour % 12 + (12 if half in ("午後", "PM") else 0)
    # Japanese schedules carry the night on to 29:59.
    if hour > 29 or minute > 59 or second >= 61:
        return None
    if zone := found["zone"]:
        offset = re.fullmatch(r"[A-Z]*([+-])(\d\d?):?(\d\d)?", zone.replace("JST", "+09"))
        shift = f"{offset[1]}{offset[2]:0>2}{offset[3] or '00'}" if offset else "+0000"
        midnight = midnight.replace(tzinfo=datetime.strptime(shift, "%z").tzinfo)
    return midnight + timedelta(hours=hour, minutes=minute, seconds=second)
