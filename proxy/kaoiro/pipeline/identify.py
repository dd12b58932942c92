"""The identify stage: whose conversation is this, and which of its messages are new?

It also updates the hashes by which later requests will find the record.
"""

import secrets
import time
from collections.abc import Sequence

from msgspec.structs import replace

from kaoiro.conversation import Role, Verdict
from kaoiro.observation import KEY_LENGTH
from kaoiro.pipeline import hints
from kaoiro.pipeline.attribution import is_provisional
from kaoiro.pipeline.fingerprints import Fingerprints
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.lookup import load, load_named, look_up
from kaoiro.pipeline.placement import Placement
from kaoiro.pipeline.record import Progress, Record, new_record, newest
from kaoiro.prompts import Call
from kaoiro.protocols import Message
from kaoiro.stores.base import Store
from kaoiro.text import information

# This many resent messages and characters can be read within the time budget.
_RESTORED_MESSAGES = 60
_RESTORED_CHARACTERS = 6000
# The reader takes only the start and the end of a long message, so it costs no more than this.
_CHARACTERS_PER_MESSAGE = 600
_OUTPUTS, _SUMMARIES = 8, 2
_SHORTEST_SUMMARY = 20
_SHORTEST_OPENING_LINE = 16  # many users open with a shorter one, such as お世話になっております。
_SHORTEST_OUTPUT = 4  # anything shorter, such as "yes", is found in every conversation


async def identify(flow: Flow, store: Store) -> None:
    flow.record, flow.unseen, flow.repeat = None, (), False
    first, hasher = flow.messages[0], flow.hasher
    message_id = first.message_id and hasher.name("message id", first.message_id)
    if first.role is Role.USER:
        await _identify_user(flow, store, first, message_id)
    else:
        await _identify_agent(flow, store, message_id)
    first = flow.messages[0]  # the lookup may have given it another alias
    has_names = message_id or first.alias or first.new_aliases or len(flow.messages) > 1
    if has_names and flow.record and not flow.repeat:
        names = {name: None for m in flow.messages for name in (m.alias, *m.new_aliases) if name}
        flow.record.remember([hasher.name("alias", name) for name in names], message_id)


async def identify_verdict(flow: Flow, store: Store, verdict: Verdict, conversation: str) -> None:
    """Finds no record if the conversation is gone, or if a newer verdict has been taken."""
    key = conversation[:KEY_LENGTH]
    flow.loaded, flow.record = (await load(store, [key])).get(key), None
    if flow.loaded and (record := flow.loaded.record).id == conversation:
        is_current = record.now.state.judge.turns <= verdict.turns <= record.now.turns
        flow.record = replace(record) if is_current else None


async def _identify_user(
    flow: Flow, store: Store, message: Message, message_id: str | None
) -> None:
    found = await look_up(flow, store, message, message_id)
    placement, prints, known = found.placement, found.prints, found.placement.record
    flow.internal, flow.joined, flow.fingerprints = placement.internal, placement.joined, prints
    flow.key, flow.answer_index, flow.lookalike = "", None, placement.lookalike
    if known is None and placement.internal:
        flow.record = _placeholder(flow, found.key)
    elif known:
        flow.record = replace(known)
    else:
        flow.record = _new(flow, found.key, message.user)
        flow.record.hints = hints.inherited(prints, found.records)
        flow.record.aliases = (found.preamble,) if found.preamble else ()
    if (record := flow.record) is None:
        return
    flow.key, is_new = record.key, placement.start < (len(prints.messages) if prints else 1)
    if placement.internal and (message.silent or not (known and is_new)):
        flow.repeat = known is not None
    elif message.silent:
        if record.progress is not Progress.WAITING:
            record.counteractions = ()  # they were for an earlier turn
    elif is_new:
        _add_turn(flow, record, message, placement)
    else:
        _repeat_turn(flow, record, message_id)
    flow.earlier_hints = hints.places(flow, record) if record.hints else {}


def _add_turn(flow: Flow, record: Record, message: Message, placement: Placement) -> None:
    flow.unseen = [(message, True)]
    if prints := flow.fingerprints:
        if placement.start < len(prints.messages) - 1:
            if placement.record and prints.messages[placement.start].role is Role.AGENT:
                record.drop_answer()  # the client holds another answer than the one that we saw
            flow.unseen = [*_missed(prints, placement), (message, True)]
        flow.answer_index = record.now.turns + len(flow.unseen)
        record.asked, record.answered = prints.asked, ""
        record.partial = prints.opening and record.now.state.user_turns > placement.start
        record.recent = prints.with_answer(prints.recent, [message]) if flow.internal else ()
    if call := flow.call:
        # No other call answered the last turn, so the call that was in doubt did.
        record.kind_varies |= record.deferred and placement.start < len(call.message.earlier or ())
        if flow.route.internal_kinds and record.is_placeholder:
            flow.route.internal_kinds.clear()  # one of them may have been learned wrongly
        record.said_before = record.said
        record.said, record.asked_at = flow.hasher.quote(message.text), int(time.time())
        record.answer, record.outputs, record.provisional = "", (), call.provisional
        may_vary = call.listed or "\n" in message.text
        record.variants = _variants(call, prints) if prints and may_vary else ()
        record.deferred = flow.internal
        record.kind = record.kind if flow.internal else call.kind


def _repeat_turn(flow: Flow, record: Record, message_id: str | None) -> None:
    """A retry, a tool's result, or another call for the same turn."""
    flow.repeat, flow.answer_index = True, record.answer_index
    if message_id and record.message_ids[-1:] != (message_id,) and not flow.joined:
        flow.key, record.counteractions = "", ()  # an older turn was delivered again
    elif call := flow.call:
        # A templated call that joins a turn says nothing of the call that will bring the next one.
        kind = record.kind if flow.joined and call.listed else call.kind
        answered = record.progress is Progress.ANSWERED and record.provisional
        if answered and record.kind not in (None, call.kind) and not call.provisional:
            flow.route.note_internal(record.kind)  # its answer was not the one for the user
            kind = call.kind
        flow.repeat = record.kind == kind and not record.deferred
        record.kind, record.deferred = kind, False


def _variants(call: Call, prints: Fingerprints) -> tuple[str, ...]:
    """The newest message as it was sent, and its first and last line alone."""
    texts = [call.listed.message.text] if call.listed else []
    if "\n" in (text := call.message.text.strip()):
        lines = text.partition("\n")[0], text.rpartition("\n")[2]
        texts += [
            line
            for line in lines
            if not prints.opening or information(line) >= _SHORTEST_OPENING_LINE
        ]
    lists = [[*prints.messages[:-1], Message(Role.USER, each)] for each in texts if each != text]
    return tuple(Fingerprints(prints.hasher, each, prints.user).asked for each in lists)


def _placeholder(flow: Flow, key: str) -> Record | None:
    if flow.call is None or (call := flow.call.listed or flow.call).message.silent:
        return None
    message = call.message
    record = _new(flow, key, message.user)
    record.kind, record.said = call.kind, flow.hasher.quote(message.text)
    record.asked = Fingerprints(
        flow.hasher, [*(message.earlier or ()), message], message.user
    ).asked
    return record


async def _identify_agent(flow: Flow, store: Store, message_id: str | None) -> None:
    first, key = flow.messages[0], flow.key
    if not key:
        key = await load_named(flow, store, first)
    elif not flow.loaded:  # otherwise try the record as we left it, which seldom has changed
        flow.loaded = (await load(store, [key])).get(key)
    if flow.loaded:
        record = replace(flow.loaded.record)
    elif flow.request is None and not flow.reply:
        record = _new(flow, key, None)  # a bot that posts its turns may open with a greeting
    else:
        return
    if message_id in record.message_ids:
        return
    if flow.request is None and (flow.reply or record.delivered):
        said, before = flow.route.hasher("").quote(first.text), record.delivered
        record.delivered = said if flow.reply else ""
        if said == before and not flow.reply:
            return  # the bot posts back what staff said, which is a turn already
    spoken, counts = [message for message in flow.messages if not message.silent], True
    if spoken and flow.key and flow.answer_index is not None:
        if record.answer_index != flow.answer_index:
            return  # the user has spoken again
        record.drop_answer()
        counts = not (record.reply_counted or (first.failed and record.progress is Progress.FAILED))
    if spoken and flow.key and (prints := flow.fingerprints):
        if flow.joined:
            record.recent = prints.with_answer(record.recent, spoken) if record.recent else ()
        else:
            record.answered, record.recent = prints.answered_by(spoken)
    if spoken and flow.call and not first.failed:
        record.answer = flow.hasher.first_line(first.text)
        record.provisional = is_provisional(flow.call, first)
    if first.outputs:
        _note_outputs(flow, record, first.outputs)
    if flow.hint_accepted is not None:
        hints.note(flow, record)
    flow.record, flow.unseen = record, [(message, counts) for message in spoken]


def _note_outputs(flow: Flow, record: Record, outputs: Sequence[str]) -> None:
    """Later calls that quote these belong to this conversation."""
    texts = [text for text in outputs if len(text.strip()) >= _SHORTEST_OUTPUT]
    quotes = {flow.hasher.quote(text): None for text in texts[:_OUTPUTS]}
    record.outputs = newest(record.outputs, [*quotes], _OUTPUTS)
    if flow.internal and texts and len(texts[0]) >= _SHORTEST_SUMMARY:
        record.summaries = newest(record.summaries, [flow.hasher.quote(texts[0])], _SUMMARIES)


def _new(flow: Flow, key: str, user: str | None) -> Record:
    record = new_record(key or secrets.token_hex(KEY_LENGTH // 2), flow.route.policy)
    record.user = user and flow.hasher.name("user", user)
    return record


def _missed(prints: Fingerprints, placement: Placement) -> list[tuple[Message, bool]]:
    """The resent messages that the record has not seen, each with whether it counts.

    Those of an unknown conversation only restore its state, because another record may have
    counted them already. Its opening cannot have been counted.
    """
    known, missed, room = placement.record, [], _RESTORED_CHARACTERS
    for message in reversed(prints.messages[placement.start : -1][-_RESTORED_MESSAGES:]):
        if room <= 0:
            break
        room -= min(len(message.text), _CHARACTERS_PER_MESSAGE)
        counts = message.role is Role.USER or not known.reply_counted if known else prints.opening
        missed.append((message, counts))
    return missed[::-1]
