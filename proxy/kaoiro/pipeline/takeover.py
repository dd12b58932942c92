"""The takeover stage: do staff have this conversation, or is there word from them for the agent?"""

import json
import time

from msgspec.structs import replace

from kaoiro.conversation import Action, Counteraction, Role
from kaoiro.conversation.lang.ja.texts import MISSED_NOTE, MISSED_SPEAKERS
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.record import Record
from kaoiro.privacy import TextPolicy, clipped, mask
from kaoiro.protocols import Message
from kaoiro.staff import STAFF_RULE, Channel
from kaoiro.text import encodable, shortened

LONGEST_HINT = 500
# A header takes nine bytes for each Japanese character, and many servers refuse one of 8 KB.
_ROOM_IN_HEADER, _ROOM_IN_BODY = 650, 4000
_MISSED_LINES, _MISSED_CHARACTERS = 20, 400


def takeover(flow: Flow) -> None:
    record = flow.record
    flow.taken_over, flow.staff_hint = False, None
    if record is None or not flow.from_user:
        return
    message = flow.messages[0]
    if flow.withheld:  # by an attempt whose commit failed
        flow.withheld = tuple(each for each in flow.withheld if each is not message)
    if not flow.internal:
        _note_channel(flow, record, message)
    if record.takeover or record.outbox:
        _withhold(flow, record, message)
    if (record.missed or record.staff_hint) and flow.unseen and not flow.taken_over:
        flow.staff_hint = hint_from_staff(flow, record)


def is_taken_over(record: Record) -> bool:
    return record.takeover is not None and record.takeover.until > time.time()


def note_missed(record: Record, speaker: str, text: str) -> None:
    line = speaker, shortened(text, _MISSED_CHARACTERS)
    record.missed = (*record.missed, line)[-_MISSED_LINES:]


def hint_from_staff(flow: Flow, record: Record) -> Counteraction | None:
    """The staff's own hint, and what was said while the agent was silent."""
    if flow.messages[0].earlier:
        record.missed = ()  # the client sends all of it again
    exchange = flow.exchange
    in_body = exchange is None or exchange.hint("") is not None
    room = (_ROOM_IN_BODY if in_body else _ROOM_IN_HEADER) - len(record.staff_hint + MISSED_NOTE)
    lines: list[str] = []
    for speaker, text in reversed(record.missed):
        # On one line and without a tag, so that the user's words cannot pass for the operator's.
        quoted = json.dumps(text.replace("<", "‹").replace("＜", "‹"), ensure_ascii=False)
        line = f"{MISSED_SPEAKERS[speaker]}: {quoted}"
        if len(line) > room and lines:
            break
        lines.insert(0, shortened(line, room))
        room -= len(line) + 1
    text = "\n".join(filter(None, [MISSED_NOTE if lines else "", *lines, record.staff_hint]))
    return Counteraction(Action.HINT, STAFF_RULE, text=text, urgent=True) if text else None


def _note_channel(flow: Flow, record: Record, message: Message) -> None:
    record.obstacle = flow.exchange.obstacle() if flow.exchange else None
    record.channel = Channel.LINE if message.address else flow.channel
    if message.address and not (record.obstacle or record.address):
        record.address = flow.route.cipher.encrypt(record.key, encodable(message.address).encode())


def _withhold(flow: Flow, record: Record, message: Message) -> None:
    held = record.takeover if is_taken_over(record) else None
    if record.obstacle or not flow.acting:
        # The chat must go on, so the agent answers. The desk then publishes the takeover's end.
        record.takeover = held and replace(held, until=0.0)
        flow.repeat = flow.repeat and not held
        return
    # A message that was written just before the hand-back must still reach the user.
    if not (held or (record.outbox and record.channel is Channel.REQUEST)):
        return
    flow.taken_over = True
    if not (flow.internal or message.withdraws):
        flow.withheld += (message,)
    if not flow.unseen:
        return
    if held and held.asked_at is None:  # staff get their full time to answer
        now = time.time()
        record.takeover = replace(
            held, asked_at=now, until=now + flow.route.limits.takeover_seconds
        )
    policy = flow.route.text_policy
    if policy != TextPolicy.PHRASES and not (message.earlier or message.unscored):
        text = encodable(clipped(message.text))
        note_missed(record, Role.USER, mask(text) if policy == TextPolicy.MASKED else text)
