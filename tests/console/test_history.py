"""The same rules hold in memory, in a store and in a cluster."""

import asyncio
import contextlib
import gc
import logging
import time

import pytest
from msgspec import msgpack
from redis.asyncio import Redis, RedisCluster

from kaoiro.console import entries, views
from kaoiro.console.history import QUEUE, MemoryHistory, ValkeyHistory
from kaoiro.console.storage import HistoryLimits
from kaoiro.conversation import Affect, Alarm, AlarmKind, Phrase, Role
from kaoiro.privacy import TextPolicy
from kaoiro.stores.base import StoreError
from tests.support.observations import ANGRY, Scraped, alarmed, flushed, observed, running
from tests.support.programs import redis

DRIFTING = {"drifting": True, "risk": 1.0}
ASKS = {"alarms": (Alarm(AlarmKind.HANDOFF_REQUEST, ("user_asks_for_person",)),)}


def name(n, life=0):
    return f"{n:024x}{life:08x}"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        started = {}

        def server(kind):
            if kind not in started:
                directory = tmp_path_factory.mktemp(kind)
                started[kind] = stack.enter_context(redis(directory, cluster=kind == "cluster"))
            return started[kind]

        yield server


class Place:
    """Makes histories that keep their turns in the same kind of place."""

    def __init__(self, server=None, client=None):
        self.server, self.client, self.metrics = server, client, Scraped()
        self.ahead, self.up = 0, True

    def __call__(self, text=TextPolicy.FULL, secret="s", **limits):
        options = {"limits": HistoryLimits(**limits), "clock": lambda: time.time() + self.ahead}
        if self.client is None:
            return MemoryHistory(text, self.metrics, **options)
        return ValkeyHistory(self._client, text, self.metrics, secret=secret, **options)

    def _client(self):
        if not self.up:
            raise StoreError("the store is unreachable")
        return self.client


@pytest.fixture(params=["memory", "store", "cluster"])
async def place(request, servers):
    if request.param == "memory":
        yield Place()
        return
    server = servers(request.param)
    async with (RedisCluster if request.param == "cluster" else Redis).from_url(
        server.url
    ) as client:
        await client.flushall()
        yield Place(server, client)


shared = pytest.mark.parametrize("place", ["store", "cluster"], indirect=True)
standalone = pytest.mark.parametrize("place", ["store"], indirect=True)
in_memory = pytest.mark.parametrize("place", ["memory"], indirect=True)


async def tell(history, *observations):
    for observation in observations:
        history.publish(observation)
    await flushed(history)


async def overview(history, only=None):
    return await views.overview(history, ["support"], only)


async def needs(history):
    return [(row["id"], row["needs"]) for row in (await overview(history))["conversations"]]


async def texts(history, conversation):
    found = await views.conversation(history, conversation)
    return found and [turn.text for turn in found["turns"]]


async def held(history):
    return {head.id for head in (await history.index())[0]}


async def test_conversations_rank_by_need_then_risk_then_time(place):
    history = place()
    abuse = {"alarms": (Alarm(AlarmKind.ABUSE, ("user_abusive",)),)}
    outcomes = [ASKS, abuse, DRIFTING, {"risk": 0.6}, {}, {}]
    now = time.time()
    await tell(
        history,
        *(observed(conversation=name(n), at=now + n, outcome=o) for n, o in enumerate(outcomes)),
    )
    assert await needs(history) == [
        (name(0), ["handoff_request"]),
        (name(1), ["abuse"]),
        (name(2), ["drift"]),
        (name(3), []),
        (name(5), []),
        (name(4), []),
    ]
    assert (await overview(history))["in_need"] == 3


@pytest.mark.parametrize("together", [True, False])
async def test_recovery_ends_drift_but_only_a_person_ends_a_request_for_one(place, together):
    history = place()
    await tell(history, observed(0, conversation=name(1), outcome=ASKS | DRIFTING))
    history.publish(observed(1, conversation=name(1), outcome=DRIFTING))
    if not together:
        await flushed(history)
        assert await needs(history) == [(name(1), ["handoff_request", "drift"])]
    await tell(history, observed(2, conversation=name(1), outcome={"recovered": True}))
    assert await needs(history) == [(name(1), ["handoff_request"])]
    await history.mark_handled(name(1))
    assert await needs(history) == [(name(1), [])]
    await tell(history, observed(3, conversation=name(1), outcome=ASKS))
    assert await needs(history) == [(name(1), ["handoff_request"])]


async def test_a_user_who_left_no_longer_needs_a_person_unless_they_asked(place):
    history = place()
    await tell(
        history,
        observed(conversation=name(1), outcome=DRIFTING),
        observed(conversation=name(2), outcome=ASKS),
    )
    place.ahead = 1000
    assert await needs(history) == [(name(2), ["handoff_request"]), (name(1), [])]


@pytest.mark.parametrize("limits", [{"conversations": 40}, {"total_bytes": 20_000}])
async def test_calm_traffic_does_not_push_out_who_needs_a_person(place, limits):
    history = place(**{"conversations": 100} | limits)
    await tell(history, observed(conversation=name(0), outcome=ASKS))
    await tell(history, *(observed(conversation=name(n)) for n in range(1, 400)))
    kept = await history.turns(list(await held(history)))
    assert {name(0), name(399)} <= set(kept)
    assert len(kept) <= history.limits.conversations
    assert sum(len(entries.encode(t)) for (t,) in kept.values()) <= history.limits.total_bytes


async def test_a_flood_of_alarms_is_capped_and_leaves_room_for_calm_conversations(place):
    history = place(conversations=40)
    await tell(history, *(observed(conversation=name(n), outcome=ASKS) for n in range(100)))
    await tell(history, observed(conversation=name(100)))
    assert await held(history) == {name(n) for n in range(61, 101)}


async def test_a_long_conversation_keeps_its_latest_turns(place):
    history = place(conversation_bytes=10_000)
    await tell(history, *(observed(n, conversation=name(1), text="あ" * 9000) for n in range(20)))
    turns = (await views.conversation(history, name(1)))["turns"]
    assert [turn.index for turn in turns] == [18, 19]
    assert turns[-1].text == "あ" * 999 + "…"


async def test_conversations_and_tallies_expire(place):
    history = place()
    await tell(history, observed(conversation=name(1), outcome=ASKS))
    place.ahead = 3700
    assert await views.conversation(history, name(1)) is None
    await history.sweep()
    place.ahead = 0
    assert await history.index() == ([], [])
    assert await history.turns([name(1)]) == {}


async def test_an_edit_supersedes_the_turns_from_its_place_on(place):
    history, now = place(), time.time()
    said = [(0, "一"), (1, "二"), (2, "三"), (3, "四"), (1, "弐")]
    for n, (index, text) in enumerate(said):
        await tell(history, observed(index, conversation=name(1), text=text, at=now + n))
    assert await texts(history, name(1)) == ["一", "弐"]


async def test_forgetting_takes_every_life_of_a_conversation_and_its_queued_turns(place):
    history = place()
    await tell(history, *(observed(conversation=c) for c in (name(1), name(1, 1), name(2))))
    history.publish(observed(1, conversation=name(1)))
    await history.forget(name(1)[:24])
    await flushed(history)
    assert await held(history) == {name(2)}
    assert await history.turns([name(1), name(1, 1)]) == {}
    await tell(history, observed(conversation=name(1, 2)))
    assert await held(history) == {name(2), name(1, 2)}


@pytest.mark.parametrize(
    ("policy", "text"),
    [
        (TextPolicy.PHRASES, None),
        (TextPolicy.MASKED, "腹が立つ。[電話番号]に電話して"),
        (TextPolicy.FULL, "腹が立つ。090-1234-5678に電話して"),
    ],
)
async def test_the_privacy_setting_decides_what_is_kept(place, policy, text):
    history = place(policy)
    await tell(history, alarmed(conversation=name(1), user="someone", reference="order-77"))
    (row,) = (await overview(history))["conversations"]
    assert (row["text"], row["phrases"]) == (text, ["腹が立つ"])
    assert await texts(history, name(1)) == [text]
    whole = repr(await views.conversation(history, name(1)))
    assert "someone" not in whole
    assert "order-77" not in whole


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
            elif isinstance(item, dict | list | tuple):
                todo += gc.get_referents(item)
    return False


@standalone
@pytest.mark.parametrize("policy", list(TextPolicy))
async def test_raw_text_does_not_wait_for_a_store_that_is_down(place, policy):
    history, place.up = place(policy), False
    history.publish(alarmed(conversation=name(1)))
    assert reaches(history, "1234") == (policy != TextPolicy.PHRASES)
    async with running(history):
        while not reaches(history, "[電話番号]") and policy == TextPolicy.MASKED:
            await asyncio.sleep(0.01)
        assert reaches(history, "1234") == (policy == TextPolicy.FULL)
        place.up = True
        await flushed(history)
    assert await held(history) == {name(1)}


@in_memory
async def test_a_full_queue_drops_calm_turns_and_counts_them(place):
    history = place()
    calm = (observed(n, conversation=name(1)) for n in range(QUEUE + 5))
    await tell(history, *calm, observed(conversation=name(2), outcome=ASKS))
    assert place.metrics.drops("console", "record") == 5
    found = await overview(history)
    assert (found["in_need"], found["agents"][0]["utterances"]) == (1, QUEUE + 6)


@in_memory
async def test_half_an_emoji_costs_no_other_turn(place):
    history = place()
    broken = Affect(phrases=(Phrase("\ud83d", "emoticon"),))
    await tell(
        history,
        observed(conversation=name(1), affect=broken),
        observed(conversation=name(2), text="あ\ud83d"),
    )
    assert await texts(history, name(2)) == ["あ\ufffd"]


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
    (agent,), trend = (await overview(history))["agents"], place.metrics.trend("support")
    assert (agent["utterances"], agent["engagement"]) == (2, 0.5)
    assert agent["attitude"] == pytest.approx(-0.3) == trend.attitude
    place.ahead = 1000
    (agent,) = (await overview(history))["agents"]
    assert (agent["attitude"], agent["engagement"], agent["span"]) == (None, None, 1800)
    assert sum(turns for _, _, turns in agent["trend"]) == 2


@in_memory
@pytest.mark.parametrize(("each", "change"), [(4, None), (5, pytest.approx(-0.7))])
async def test_a_direction_needs_enough_turns_on_both_sides(place, each, change):
    history, now = place(), time.time()
    for ago, attitude in (600, 0.3), (10, -0.4):
        await tell(history, *[observed(at=now - ago, outcome={"attitude": attitude})] * each)
    assert (await overview(history))["agents"][0]["change"] == change


@in_memory
async def test_one_agent_can_be_chosen_while_every_gauge_stays(place):
    history = place()
    await tell(
        history,
        observed(conversation=name(1), outcome=ASKS),
        observed(conversation=name(2), agent="shop"),
    )
    found = await overview(history, "shop")
    assert [row["id"] for row in found["conversations"]] == [name(2)]
    assert [said["conversation"] for said in found["utterances"]] == [name(2)]
    assert [(a["name"], a["in_need"]) for a in found["agents"]] == [("support", 1), ("shop", 0)]


@shared
async def test_replicas_may_write_one_conversation_out_of_order(place):
    slow, quick, now = place(), place(), time.time()
    await tell(quick, observed(1, conversation=name(1), text="後", at=now))
    first = observed(0, conversation=name(1), text="先", at=now - 1, outcome=ASKS | DRIFTING)
    await tell(slow, first)
    assert await texts(quick, name(1)) == ["先", "後"]
    assert await needs(quick) == [(name(1), ["handoff_request"])]
    assert (await overview(slow))["agents"][0]["utterances"] == 2


@shared
async def test_forgetting_reaches_another_replicas_queue(place):
    one, other = place(), place()
    other.publish(observed(conversation=name(1)))
    await one.forget(name(1)[:24])
    await flushed(other)
    assert await held(one) == set()


@standalone
async def test_the_store_holds_no_readable_text_and_no_lasting_key(place):
    history = place()
    await tell(history, alarmed(conversation=name(1)), observed(conversation=name(2)))
    await history.mark_handled(name(1))
    await history.forget(name(2)[:24])
    keys = await place.client.keys()
    assert keys
    assert all([0 < await place.client.ttl(key) <= 3600 for key in keys])
    (records,) = await place.client.hvals("kaoiro:{console}:1:records")
    assert "腹が立つ".encode() not in records


@standalone
async def test_a_stricter_replica_shows_no_more_than_its_own_setting(place):
    await tell(place(TextPolicy.FULL), alarmed(conversation=name(1)))
    assert await texts(place(TextPolicy.PHRASES), name(1)) == [None]


@standalone
async def test_records_under_another_secret_are_left_out_with_a_reason(place, caplog):
    await tell(place(secret="old"), observed(conversation=name(1)))
    history = place(secret="new")
    with caplog.at_level(logging.INFO):
        assert await needs(history) == []
        assert "another secret" in caplog.text and "works again" not in caplog.text
        await history.forget(name(1)[:24])
        await overview(history)
    assert "reading the console's history works again" in caplog.text


def test_a_record_from_a_newer_release_is_refused():
    with pytest.raises(ValueError, match="version 3, from a newer kaoiro"):
        entries.decode(msgpack.encode({"version": 3, "shape": "unknown"}))


@shared
async def test_turns_outlast_a_frozen_store_and_show_once(place):
    history = place()
    await tell(history, observed(0, conversation=name(1), text="前"))
    async with running(history):
        place.server.freeze()
        try:
            history.publish(observed(1, conversation=name(1), text="中", outcome=ASKS))
            with pytest.raises(StoreError):
                await history.forget(name(9)[:24])
            with pytest.raises(StoreError):
                await overview(history)
        finally:
            place.server.thaw()
        await flushed(history)
    assert await texts(history, name(1)) == ["前", "中"]
    assert await needs(history) == [(name(1), ["handoff_request"])]
