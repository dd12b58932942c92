"""The takeover stage: do staff have this conversation, or is there word from them for the agent?"""

import time

from msgspec.structs import replace

from kaoiro.conversation import Role
from kaoiro.pipeline import reach
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.record import Record
from kaoiro.pipeline.staff_hints import hint_from_staff, note_hint_answered, note_missed
from kaoiro.privacy import TextPolicy, clipped, mask
from kaoiro.protocols import Message
from kaoiro.staff import STAFF_RULE, Channel, Obstacle, Speaker
from kaoiro.text import encodable


def takeover(flow: Flow) -> None:
    flow.taken_over, flow.staff_hint = False, None
    if (record := flow.record) is None:
        return
    if flow.from_user:
        _take_turn(flow, record, flow.messages[0])
    elif flow.unseen:
        _take_answer(flow, record, flow.messages[0])


def is_taken_over(record: Record) -> bool:
    return record.takeover is not None and record.takeover.until > time.time()


def _take_turn(flow: Flow, record: Record, message: Message) -> None:
    if flow.withheld:  # by an attempt whose commit failed
        flow.withheld = tuple(each for each in flow.withheld if each is not message)
    if not flow.repeat:
        record.given = None
    if message.withdraws:
        record.missed = ()
        record.counteractions = tuple(c for c in record.counteractions if c.rule != STAFF_RULE)
    if record.is_staffed and not reach.is_trusted(flow, record):
        return
    if not flow.internal:
        reach.note_request(flow, record, message)
    if record.is_staffed:
        _withhold(flow, record, message)
    if (record.missed or record.staff_hint) and flow.unseen and not flow.taken_over:
        flow.staff_hint = hint_from_staff(flow, record)


def _take_answer(flow: Flow, record: Record, message: Message) -> None:
    if flow.reply:
        if flow.reply.speaker is Speaker.STAFF and not _is_resent(flow):
            note_missed(record, Speaker.STAFF, flow.reply.text)
        return
    if record.counteractions:
        note_hint_answered(record, failed=message.failed)
    if flow.request and not message.failed:
        reach.note_answer(flow, record)


def _withhold(flow: Flow, record: Record, message: Message) -> None:
    held, obstacle = record.takeover if is_taken_over(record) else None, record.reach.obstacle
    if obstacle or not flow.acting:
        # The chat must go on, so the agent answers. The desk then publishes the takeover's end.
        record.takeover, flow.repeat = held and replace(held, until=0.0), False
        if obstacle is Obstacle.LOOKALIKE:
            record.outbox, record.given = (), None
        return
    # A notice that missed the user would now be out of date.
    record.outbox = tuple(each for each in record.outbox if each.speaker is Speaker.STAFF)
    # A message that was written just before the hand-back must still reach the user.
    is_due = record.outbox or (record.given and message.retry)
    if not (held or (is_due and record.reach.channel is Channel.REQUEST)):
        return
    flow.taken_over = True
    if not (flow.internal or message.withdraws):
        flow.withheld += (message,)
        if message.silent and message.earlier is None:  # staff must see that a picture came
            flow.unseen = [(replace(message, silent=False, unscored=True), True)]
    if not flow.unseen:
        return
    if held and held.asked_at is None:  # staff get their full time to answer
        now, seconds = time.time(), flow.route.limits.takeover_seconds
        record.takeover = replace(held, asked_at=now, until=now + seconds)
    policy = flow.route.text_policy
    if policy != TextPolicy.PHRASES and message.text and not (message.earlier or message.unscored):
        text = encodable(clipped(message.text))
        note_missed(record, Role.USER, mask(text) if policy == TextPolicy.MASKED else text)


def _is_resent(flow: Flow) -> bool:
    """The client keeps the messages itself, and will show the agent this answer too."""
    return flow.fingerprints is not None and len(flow.fingerprints.messages) > 1
