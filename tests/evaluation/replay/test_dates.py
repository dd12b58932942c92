from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaoiro.evaluation.replay.dates import shift_dates

SAID = date(2023, 12, 1)


@pytest.mark.parametrize(
    ("text", "weeks", "moved"),
    [
        ("2023年12月27日（水）の便", 1, "2024年1月3日（水）の便"),
        ("令和5年12月27日", 1, "令和6年1月3日"),
        ("令和元年5月1日", 1, "令和1年5月8日"),
        ("十二月二十七日に", 1, "1月3日に"),
        ("１２月２７日", 1, "１月３日"),
        ("2023-12-27と2023/9/5", 1, "2024-01-03と2023/9/12"),
        ("12/27(水)か01/05", 1, "1/3(水)か01/12"),
        ("2月25日", 1, "3月3日"),  # said in December, so the coming leap year's
        ("12月20日から22日まで", 1, "12月27日から29日まで"),
        ("12月23日(土)〜26日", 1, "12月30日(土)〜1月2日"),
        ("12月30日から2日まで", 1, "1月6日から9日まで"),
        ("12月20日から3日間", 1, "12月27日から3日間"),
        ("12月27日", -1, "12月20日"),
    ],
)
def test_dates_move(text, weeks, moved):
    assert shift_dates(text, weeks, SAID) == moved


@pytest.mark.parametrize(
    "text",
    [
        "明日の3時",
        "3日かかります",
        "5日に行きます",
        "2月30日",
        "24/7対応",
        "1/2カップ",
        "03-1234-5678",
        "https://example.com/2023/12/27",
        "注文番号A2023-12-27",
        "1.2/3.4",
        "9999年12月31日",
    ],
)
def test_other_numbers_stay(text):
    assert shift_dates(text, 1, SAID) == text


@given(st.dates(date(2000, 1, 1), date(2050, 1, 1)), st.integers(-500, 500))
def test_the_weekday_is_kept(day, weeks):
    moved = date.fromisoformat(shift_dates(day.isoformat(), weeks, SAID))
    assert (moved.weekday(), (moved - day).days) == (day.weekday(), 7 * weeks)
