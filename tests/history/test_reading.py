"""What the history shows: the list and its states, the search, the overview and the gauges."""

import random
import time

import pytest

from kaoiro.conversation import Affect, Cause, Failure, Role, Verdict
from kaoiro.errors import UsageError
from kaoiro.history import entries, queries, words
from kaoiro.history.overview import overview
from kaoiro.history.queries import Filter
from kaoiro.privacy import TextPolicy
from kaoiro.staff import AlarmReview
from kaoiro.transcripts.period import Period
from tests.support.history import (
    ABUSES,
    ASKS,
    DAY,
    DRIFTING,
    DRIFTS,
    action,
    both_dialects,
    live,
    name,
    numbers,
    only,
    page,
    states,
    tell,
    texts,
    turn,
)
from tests.support.observations import ANGRY, observed


async def test_those_who_wait_come_first_and_the_longest_wait_first_of_all(place):
    history, now = place(), time.time()
    outcomes = [{}, DRIFTS, ASKS, ABUSES, ASKS, {}, ASKS]
    await tell(history, *(turn(n, at=now - 9 + n, outcome=o) for n, o in enumerate(outcomes)))
    await tell(history, action(6, "take_over"))
    assert await numbers(history) == [2, 4, 3, 1, 6, 5, 0]
    assert await numbers(history, state="calm") == [5, 0]
    found = await live(history)
    assert (found["waiting"], found["taken_over"]) == (4, 1)


@pytest.mark.parametrize(
    ("steps", "state", "needs"),
    [
        ([DRIFTS, {"recovered": True}], "calm", []),
        ([ASKS | DRIFTING], "waiting", ["handoff_request", "drift"]),
        ([ASKS, DRIFTS, {"recovered": True}], "waiting", ["handoff_request"]),
        ([ASKS, "mark_handled", {}], "handled", []),
        ([ASKS, "mark_handled", "mark_handled", "undo_handled"], "waiting", ["handoff_request"]),
        ([{}, "mark_handled", "undo_handled"], "calm", []),
        ([ASKS, "mark_handled", ABUSES], "waiting", ["abuse"]),
        ([ASKS, "take_over", ABUSES], "taken_over", ["handoff_request", "abuse"]),
        ([ASKS, "take_over", "hand_back"], "waiting", ["handoff_request"]),
        ([ASKS, "take_over", "message", {}, "hand_back"], "handled", []),
        ([ASKS, "take_over", "message", "takeover_expired"], "waiting", ["handoff_request"]),
        ([{}, "take_over", "message", ABUSES, "hand_back"], "waiting", ["abuse"]),
        ([ASKS, "take_over", "message", {}, "takeover_expired"], "waiting", ["handoff_request"]),
    ],
)
@only("memory")
async def test_the_state_follows_from_the_entries_in_whatever_order_they_arrive(
    place, steps, state, needs
):
    history, now, shuffler = place(), time.time(), random.Random(0)
    for n in range(4):
        seen = [
            action(n, step, now + i)
            if isinstance(step, str)
            else turn(n, i, at=now + i, outcome=step)
            for i, step in enumerate(steps)
        ]
        for each in shuffler.sample(seen, len(seen)) if n else seen:
            await tell(history, each)
    assert await states(history) == [(state, needs)] * 4


@both_dialects
async def test_paging_reaches_everything_once_while_more_arrives(place):
    history, now = place(), time.time()
    await tell(
        history, *(turn(n, at=now - n // 9, outcome={} if n % 4 else ASKS) for n in range(130))
    )
    seen, cursor = [], None
    for more in range(1000, 1030):
        rows, cursor = await page(history, 7, cursor)
        seen += [row["id"] for row in rows]
        await tell(history, turn(more), turn(more % 130, 1))
        if cursor is None:
            break
    assert cursor is None
    assert sorted(each for each in seen if each < name(1000)) == [name(n) for n in range(130)]
    with pytest.raises(UsageError, match="cursor"):
        await page(history, 7, "あ")


SAID = [
    "返品したいです",
    "ＡＢＣ-4021 は 100% 届かない",
    "傘を忘れた\0",
    "a_b Refund PLEASE",
    "品返しと4012",
]


@both_dialects
@pytest.mark.parametrize(("common", "scanned"), [(1, 1), (1, 100), (words.COMMON, 100)])
async def test_words_are_found_with_and_without_the_index(place, common, scanned, monkeypatch):
    monkeypatch.setattr(queries, "_SCANNED", (scanned, 2 * scanned))
    monkeypatch.setattr(words, "COMMON", common)
    history = place()
    await tell(
        history, *(turn(n, text=said) for n, said in enumerate(SAID)), turn(0, 1, text="傘です")
    )
    expected = {
        "返品": [0],
        "傘": [0, 2],
        "傘　返品": [0],
        "abc-4021": [1],
        "4021": [1],
        "refund": [3],
    }
    expected |= {"%": [1], "_": [3], "ab": [1], "'\"\\ OR *": [], "返品し忘れ": [], "を": [2]}
    assert {q: sorted(await numbers(history, query=q)) for q in expected} == expected
    assert await numbers(place(TextPolicy.PHRASES), query="返品") == []


@both_dialects
async def test_the_overview_counts_what_its_filters_list(place):
    history, now = place(), time.time()
    for n in range(60):
        version, bad = f"v{n % 2}", n % 2 and n % 3
        outcome = {"attitude": -0.5 if bad else 0.3} | (ASKS if bad else {})
        await tell(history, seen := turn(n, at=now - 100, agent_version=version, outcome=outcome))
        history.publish(action(n, "rating", rating=1 if bad else 5))
        if bad:
            ((alarm, raised),) = entries.HistoryEntry.of(seen).alarms.items()
            review = AlarmReview(alarm, raised.kind, raised.tier, n > 10)
            verdict = Verdict(-0.5, failures=(Failure(1, Cause.REPEATS),), topic="返品")
            judged = turn(
                n, role=Role.AGENT, at=now - 99, verdict=verdict, outcome={"attitude": -0.5}
            )
            await tell(history, judged, action(n, "review", review=review))
    await tell(history, action(1, "message", now - 70), turn(99, at=now - DAY, outcome=ABUSES))
    today = Period(now - 1000, now)
    found = await history.read(lambda db: overview(db, Filter(period=today), all_topics=True))
    assert (found["conversations"], found["alarms"], found["waiting"]) == (60, 20, 20)
    assert found["attitude"] == pytest.approx((20 * -0.5 + 40 * 0.3) / 60)
    assert found["first_response"] == {"conversations": 1, "median_seconds": pytest.approx(30)}
    assert (found["reviews"]["share_right"], found["ratings"]["spearman"]) == (
        0.85,
        pytest.approx(1),
    )
    assert found["reasons"] == [{"name": "user_asks_for_person", "conversations": 20}]
    assert found["causes"] == [{"name": "repeats", "conversations": 20}]
    assert found["topics"] == [{"name": "返品", "conversations": 20, "alarmed": 20}]
    for wanted in (
        {"reason": "user_asks_for_person"},
        {"cause": "repeats"},
        {"topic": "返品"},
        {"rating": 1},
    ):
        assert len(await numbers(history, period=today, **wanted)) == 20

    from scipy import stats

    good, bad = found["versions"]
    assert (good["version"], good["attitude_interval"]) == (
        "v0",
        pytest.approx((0.3, 0.3), abs=1e-6),
    )
    values = [-0.5] * 20 + [0.3] * 10
    normal = stats.norm.interval(0.95, sum(values) / 30, stats.sem(values))
    assert bad["attitude_interval"] == pytest.approx(normal)
    assert bad["alarmed_interval"] == pytest.approx(
        stats.binomtest(20, 30).proportion_ci(0.95, "wilson")
    )


async def test_an_edit_supersedes_the_turns_from_its_place_on(place):
    history, now = place(), time.time()
    for n, (index, said) in enumerate([(0, "一"), (1, "二"), (2, "三"), (3, "四"), (1, "弐")]):
        await tell(history, turn(1, index, text=said, at=now + n))
    assert await texts(history, 1) == ["一", "弐"]


async def test_the_gauges_agree_with_the_metrics(place):
    history = place()
    for observation in (
        observed(affect=ANGRY, outcome={"attitude": -0.8}),
        observed(outcome={"attitude": 0.2}),
        observed(role=Role.AGENT, outcome={"attitude": 1.0}),
        observed(counts=False, outcome={"attitude": 1.0}),
        observed(affect=Affect(foreign=True), outcome={"attitude": 1.0}),
    ):
        place.metrics.publish(observation)
        await tell(history, observation)
    (agent,), trend = (await live(history))["agents"], place.metrics.trend("support")
    assert (agent["utterances"], agent["engagement"]) == (2, 0.5)
    assert agent["attitude"] == pytest.approx(-0.3) == trend.attitude
    place.ahead = 1000
    (agent,) = (await live(history))["agents"]
    assert (agent["attitude"], agent["engagement"], agent["span"]) == (None, None, 1800)
    assert sum(turns for _, _, turns in agent["trend"]) == 2


@only("memory")
@pytest.mark.parametrize(("each", "change"), [(4, None), (5, pytest.approx(-0.7))])
async def test_a_direction_needs_enough_turns_on_both_sides(place, each, change):
    history, now = place(), time.time()
    for ago, attitude in (600, 0.3), (10, -0.4):
        said = (observed(n, at=now - ago, outcome={"attitude": attitude}) for n in range(each))
        await tell(history, *said)
    assert (await live(history))["agents"][0]["change"] == change
