"""The same rules hold in memory, in a file, in PostgreSQL and behind a store's stream."""

import asyncio
import gc
import logging
import random
import time
from collections import deque
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from msgspec import msgpack
from sqlalchemy import text as sql

from kaoiro.console import gauges
from kaoiro.conversation import Affect, Alarm, AlarmKind, Cause, Failure, Phrase, Role, Verdict
from kaoiro.desk import views
from kaoiro.errors import UsageError
from kaoiro.history import entries, queries, schema, storage, stream, words
from kaoiro.history.database import Database
from kaoiro.history.overview import overview
from kaoiro.history.queries import Filter
from kaoiro.history.writes import entries_of
from kaoiro.privacy import TextPolicy
from kaoiro.staff import AlarmReview, StaffAction, StaffActionKind
from kaoiro.transcripts.period import Period
from tests.support.observations import ANGRY, alarmed, eventually, flushed, observed, running

DAY = 86400
DRIFTING = {"drifting": True, "risk": 1.0}
DRIFTS = DRIFTING | {"alarms": (Alarm(AlarmKind.DRIFT, ("agent_repeats",)),)}
ASKS = {"alarms": (Alarm(AlarmKind.HANDOFF_REQUEST, ("user_asks_for_person",)),)}
ABUSES = {"alarms": (Alarm(AlarmKind.ABUSE, ("user_abusive",)),)}


def only(*places):
    return pytest.mark.parametrize("place", places, indirect=True)


shared = only("file", "postgresql", "store", "cluster")
both_dialects = only("file", "postgresql")


def name(n, life=0):
    return f"{n:024x}{life:08x}"


def turn(n, index=0, **fields):
    return observed(index, conversation=name(n), **fields)


def action(n, kind, at=None, **fields):
    done = StaffAction(StaffActionKind(kind), **fields)
    return turn(n, role=Role.AGENT, text="", counts=False, action=done, at=at or time.time())


async def tell(history, *observations):
    for observation in observations:
        history.publish(observation)
    await flushed(history)


async def page(history, limit=1000, cursor=None, **wanted):
    by_words = history.keeps_text
    found, following = await history.read(
        lambda db: queries.page(db, Filter(**wanted), limit, cursor, by_words=by_words)
    )
    return [views.row(each, history) for each in found], following


async def numbers(history, **wanted):
    return [int(row["id"][:24], 16) for row in (await page(history, **wanted))[0]]


async def states(history):
    return [(row["state"], row["needs"]) for row in (await page(history))[0]]


async def texts(history, n):
    found = await history.read(lambda db: entries_of(db, name(n)))
    return [each.text for each in entries.current_turns(found)]


async def live(history):
    now, window = history.storage.clock(), history.storage.window
    return await history.read(lambda db: gauges.live(db, ["support"], now, window, with_text=True))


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


async def test_retention_spares_whoever_is_waiting(place):
    history = place(keep_days=30)
    await tell(
        history, turn(1, outcome=ASKS), turn(2, outcome=DRIFTS), turn(3), turn(4, outcome=ASKS)
    )
    await tell(history, action(4, "mark_handled"))
    place.ahead = 29 * DAY
    await history.sweep()
    assert await numbers(history, state="waiting") == [1]  # the drifting user has left
    assert len(await numbers(history)) == 4
    place.ahead = 31 * DAY
    await history.sweep()
    assert await numbers(history) == await numbers(history, query="こんにちは") == [1]
    assert (await live(history))["agents"][0]["trend"] == []
    if place.client:
        assert (await numbers(place()), await place.client.xlen(stream.KEY)) == ([1], 1)


@only("memory", "store")
async def test_in_memory_calm_traffic_does_not_push_out_who_waits(place, monkeypatch):
    monkeypatch.setattr(storage, "SETTLED_BYTES", 20_000)
    monkeypatch.setattr(storage, "OPEN_BYTES", 40_000)
    history = place()
    await tell(history, turn(0, outcome=ASKS), *(turn(n) for n in range(1, 900)))
    kept = await numbers(history)
    assert kept[:2] == [0, 899] and 20 < len(kept) < 200
    assert (await live(history))["agents"][0]["utterances"] == 900
    await tell(history, *(turn(n, outcome=ASKS) for n in range(1000, 1900)))
    assert await numbers(history, state="calm") == kept[1:]
    assert 40 < len(await numbers(history, state="waiting")) < 400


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


async def test_deleting_takes_every_life_of_a_conversation_and_its_queued_turns(place):
    history = place()
    lives = (observed(conversation=c, text="紫の自転車") for c in (name(1), name(1, 1)))
    await tell(history, *lives, turn(2))
    history.publish(turn(1, 1))
    history.delete(name(1)[:24])
    await history.confirm()
    assert (await numbers(history), await texts(history, 1)) == ([2], [])
    if history.storage.database.path:
        files = Path(place.location).parent.iterdir()
        stored = b"".join(path.read_bytes() for path in files)
        grams = [gram[1:] for gram in words.grams("紫の自転車").split() if len(gram) == 5]
        assert not any(each.encode() in stored for each in ("自転車", *grams))
    if place.client:
        assert await place.client.xlen(stream.KEY) == 2  # the other turn, and the deletion
    await tell(history, observed(conversation=name(1, 2)))
    assert await numbers(history) == [1, 2]


@shared
async def test_deleting_reaches_another_replicas_queue(place):
    one, other = place(), place()
    other.publish(turn(1))
    one.delete(name(1)[:24])
    await one.confirm()
    await flushed(other)
    assert await numbers(one) == await numbers(other) == []


@shared
async def test_replicas_may_write_at_once_out_of_order_and_twice(place):
    slow, quick, now = place(), place(), time.time()
    first = turn(1, text="先", at=now - 1, outcome=ASKS | DRIFTING)
    await tell(quick, turn(1, 1, text="後", at=now))
    await asyncio.gather(tell(slow, first), tell(quick, first))
    for history in slow, quick, place():
        assert await texts(history, 1) == ["先", "後"]
        assert await states(history) == [("waiting", ["handoff_request"])]
        assert (await live(history))["agents"][0]["utterances"] == 2


@only("file")
@pytest.mark.parametrize(
    ("policy", "kept"),
    [
        (TextPolicy.PHRASES, None),
        (TextPolicy.MASKED, "腹が立つ。[電話番号]に電話して"),
        (TextPolicy.FULL, "腹が立つ。090-1234-5678に電話して"),
    ],
)
async def test_the_privacy_setting_decides_what_is_kept(place, policy, kept):
    history = place(policy)
    await tell(
        history, alarmed(conversation=name(1), user_reference="someone", reference="order-77")
    )
    ((row,), _) = await page(history)
    assert (row["text"], row["phrases"], await texts(history, 1)) == (kept, ["腹が立つ"], [kept])
    stored = b"".join(path.read_bytes() for path in Path(place.location).parent.iterdir())
    assert (b"1234-5678" in stored) == (policy == TextPolicy.FULL)
    assert b"someone" not in stored and b"order-77" not in stored
    assert (await page(place(TextPolicy.PHRASES)))[0][0]["text"] is None


def reaches(root, secret):
    """Whether a string with the secret is among the data that an object holds."""
    seen, todo = set(), [vars(root)]
    while todo:
        item = todo.pop()
        if isinstance(item, str) and secret in item:
            return True
        if id(item) not in seen:
            seen.add(id(item))
            if fields := getattr(item, "__struct_fields__", None):
                todo += (getattr(item, field) for field in fields)
            elif isinstance(item, dict | list | tuple | deque):
                todo += gc.get_referents(item)
    return False


@only("store")
@pytest.mark.parametrize("policy", list(TextPolicy))
async def test_raw_text_does_not_wait_for_a_store_that_is_down(place, policy):
    history, place.up = place(policy), False
    history.publish(alarmed(conversation=name(1)))
    assert reaches(history, "1234") == (policy != TextPolicy.PHRASES)
    async with running(history):
        await eventually(lambda: history.failure)
        assert reaches(history, "1234") == (policy == TextPolicy.FULL)
        assert place.metrics.is_down("history")
        place.up = True
        await flushed(history)
        assert (await numbers(history), place.metrics.is_down("history")) == ([1], False)


@only("memory")
async def test_a_full_queue_drops_calm_turns_and_counts_them(place):
    history = place(queue=20)
    await tell(history, *(turn(1, n) for n in range(25)), turn(2, outcome=ASKS))
    assert place.metrics.drops("console", "record") == 5
    assert (await live(history))["waiting"] == 1


@both_dialects
async def test_half_an_emoji_or_a_nul_costs_no_other_turn(place):
    history = place()
    broken = Affect(phrases=(Phrase("\ud83d", "emoticon"),))
    judged = turn(2, role=Role.AGENT, verdict=Verdict(0.0, topic="あ\0"))
    await tell(history, turn(1, affect=broken), turn(2, text="あ\ud83d\0"), judged)
    assert await texts(history, 2) == ["あ\ufffd\0"]


@only("postgresql")
async def test_an_entry_that_the_database_refuses_holds_up_no_other(place):
    place.location = place.server.new_database("ENCODING 'EUC_JP' TEMPLATE template0")
    history = place()
    await tell(history, turn(1), turn(2, text="😀"), turn(3))
    assert (await numbers(history), place.metrics.drops("console", "record")) == ([3, 1], 1)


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


@only("store")
async def test_the_store_holds_no_readable_text_and_no_lasting_key(place, caplog):
    await tell(place(secret="old"), alarmed(conversation=name(1)))
    assert await place.client.keys() == [stream.KEY.encode()]
    assert 0 < await place.client.ttl(stream.KEY) <= DAY
    ((_, fields),) = await place.client.xrange(stream.KEY)
    assert "腹が立つ".encode() not in fields[b"entry"]
    with caplog.at_level(logging.INFO):
        assert await numbers(place(secret="new")) == []
    assert "another secret" in caplog.text


def test_a_record_from_a_newer_release_is_refused():
    with pytest.raises(ValueError, match="version 4, from a newer kaoiro"):
        entries.decode(msgpack.encode({"version": 4, "shape": "unknown"}))


@both_dialects
@pytest.mark.filterwarnings("ignore:.*expression")
async def test_the_migrations_make_the_schema_and_a_newer_one_is_left_alone(place):
    with place().storage.database.writing() as connection:
        ours = {"include_name": lambda name, *_: not (name or "").startswith("kaoiro_grams")}
        context = MigrationContext.configure(
            connection, opts={"version_table": "kaoiro_version"} | ours
        )
        assert compare_metadata(context, schema.metadata) == []
        connection.execute(sql("UPDATE kaoiro_version SET version_num = '99'"))
    place.made.append(newer := Database(place.location))
    with pytest.raises(UsageError, match="version 99, from a newer kaoiro"):
        newer.open()
