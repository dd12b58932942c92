"""Holds a user's request while staff have the conversation, until there is something to answer."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from functools import partial

from kaoiro.conversation import Action
from kaoiro.pipeline.flow import Flow, Plan
from kaoiro.pipeline.record import Record, StaffReply, UnreadableRecord
from kaoiro.pipeline.staff_hints import hint_from_staff
from kaoiro.pipeline.takeover import is_taken_over
from kaoiro.pipeline.update import update
from kaoiro.staff import Speaker
from kaoiro.stores.base import Store, StoreError

_POLL_SECONDS = 0.1  # staff may answer through any replica


async def hold(flow: Flow, store: Store) -> StaffReply | None:
    """What to answer. None if the takeover has ended, and the request goes on to the agent."""
    assert flow.record, "only a known conversation is taken over"
    deadline = flow.started_at + flow.route.limits.hold_seconds
    text = flow.route.worded(flow.route.settings.holding_reply, flow.record)
    holding = StaffReply(text, Speaker.KAOIRO)
    look = partial(_look, flow, flow.record.now.state.user_turns, holding)
    while True:
        with contextlib.suppress(StoreError, UnreadableRecord):
            is_over, reply = await update(store, flow.key, look)
            if is_over:
                return reply
        if (left := deadline - time.perf_counter()) <= 0:
            return holding
        await asyncio.sleep(min(left, _POLL_SECONDS))


def take_outbox(record: Record) -> StaffReply | None:
    """One request gets one answer, so all that waits is joined."""
    waiting, record.outbox = record.outbox, ()
    return _joined(waiting) if waiting else None


def _joined(waiting: Sequence[StaffReply]) -> StaffReply:
    last = next((each for each in reversed(waiting) if each.speaker is Speaker.STAFF), waiting[-1])
    written = tuple(at for each in waiting for at in each.written)
    return StaffReply("\n\n".join(each.text for each in waiting), last.speaker, last.name, written)


def _look(
    flow: Flow, user_turns: int, holding: StaffReply, record: Record | None
) -> tuple[bool, StaffReply | None]:
    """Whether the wait is over, and with what."""
    if record is None:
        return True, None
    if record.now.state.user_turns != user_turns:
        return True, holding  # the user's newer request gets the staff's answer
    # The answer to an earlier attempt may have been lost on its way.
    assert flow.record
    missed = record.given if flow.messages[0].retry or record.given != flow.record.given else None
    if due := [*filter(None, [missed]), *record.outbox]:
        record.given, record.outbox = _joined(due), ()
        return True, record.given
    if is_taken_over(record):
        return False, None
    hint = hint_from_staff(flow, record)
    if hint and Action.HINT in flow.abilities and not flow.paused:
        record.missed, record.staff_hint, record.counteractions = (), "", (hint,)
    if not flow.paused:
        reroute = record.rerouted if Action.REROUTE in flow.abilities else ""
        flow.plan = Plan(record.attitude, record.counteractions, reroute)
    return True, None
