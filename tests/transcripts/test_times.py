from datetime import UTC

import pytest

from kaoiro.transcripts import Columns
from kaoiro.transcripts.times import parse_time
from tests.support.logs import NOON

HALF_PAST_ONE = NOON + 5400


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-04-01 13:30",
        "2025-04-01T13:30:00+09:00",
        "2025-04-01T04:30:00.000Z",
        "2025-04-01 04:30:00 UTC",
        "2025/4/1 13:30:00 JST",
        "2025/04/01 0:30 -0400",
        "2025.4.1 13:30",
        "2025年4月1日 13時30分",
        "2025年4月1日(火) 午後1時30分00秒",
        "2025年4月1日火曜日 13:30",
        "２０２５／０４／０１　１３：３０",
        "令和7年4月1日 13:30",
        "R7.4.1 13:30",
        "㋿7年4月1日 13:30",
        "2025/4/1 1:30 PM",
        "Apr 1, 2025 1:30:00 pm",
        "1-Apr-25 13:30",
        "Tue, 01 Apr 2025 04:30:00 GMT",
        "20250401133000",
        "45748.5625",
        HALF_PAST_ONE,
        HALF_PAST_ONE * 1000,
    ],
)
def test_spellings_of_one_moment(spelling):
    assert parse_time(spelling, Columns()) == HALF_PAST_ONE


@pytest.mark.parametrize(
    ("spelling", "plain"),
    [
        ("令和元年5月1日", "2019-05-01"),
        ("平成31年4月30日", "2019-04-30"),
        ("2025/3/31 25:00", "2025-04-01 01:00"),
        ("2025/4/1 午前12:05", "2025-04-01 00:05"),
        ("2025/4/1 午後0時5分", "2025-04-01 12:05"),
        ("13/04/2025", "2025-04-13"),
        ("4/13/2025", "2025-04-13"),
    ],
)
def test_edges_of_days_and_eras(spelling, plain):
    assert parse_time(spelling, Columns()) == parse_time(plain, Columns())


@pytest.mark.parametrize(
    ("spelling", "order"), [("01/04/2025", "dmy"), ("04/01/2025", "mdy"), ("25/04/01", "ymd")]
)
def test_an_ambiguous_date_needs_its_order(spelling, order):
    with pytest.raises(ValueError, match="--date-order"):
        parse_time(spelling, Columns())
    assert parse_time(f"{spelling} 12:00", Columns(date_order=order)) == NOON


def test_a_time_without_a_zone_is_in_the_given_one():
    assert parse_time("2025-04-01 03:00", Columns(timezone=UTC)) == NOON


@pytest.mark.parametrize(
    "text", ["昨日", "2025-02-30", "2025/4/1 12:61", "7", "9" * 400, "0001-01-01", "2025/4/1 ごろ"]
)
def test_what_is_not_a_time_is_refused(text):
    with pytest.raises(ValueError, match="is not a date and time"):
        parse_time(text, Columns())
