"""What the history keeps, in memory, in a file, in PostgreSQL and behind a store's stream."""

import asyncio
import gc
import logging
import time
from collections import deque
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from msgspec import msgpack
from sqlalchemy import text as sql

from kaoiro.conversation import Affect, Phrase, Role, Verdict
from kaoiro.errors import UsageError
from kaoiro.history import entries, schema, storage, stream, words
from kaoiro.history.database import Database
from kaoiro.privacy import TextPolicy
from tests.support.history import (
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
    shared,
    states,
    tell,
    texts,
    turn,
)
from tests.support.observations import alarmed, eventually, flushed, observed, running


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
