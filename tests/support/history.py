"""Tells a history of turns and actions, and reads it back."""

import time

import pytest

from kaoiro.console import gauges
from kaoiro.conversation import Alarm, AlarmKind, Role
from kaoiro.desk import views
from kaoiro.history import entries, queries
from kaoiro.history.queries import Filter
from kaoiro.history.writes import entries_of
from kaoiro.staff import StaffAction, StaffActionKind
from tests.support.observations import flushed, observed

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
