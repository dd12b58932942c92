"""Decides whether a call to a model answers the user or serves the app, and for which turn. Pure.

`kaoiro.prompts` judges a call by itself. Here it is compared with what the records know: a call
that quotes a user's latest words, or text that the model has just written, is part of that turn.
"""

import re
import time
from collections.abc import Mapping, Sequence

from msgspec import Struct

from kaoiro.pipeline.fingerprints import Fingerprints, Hasher
from kaoiro.pipeline.placement import Placement, is_enough
from kaoiro.pipeline.record import Progress, Record
from kaoiro.prompts import Call, Purpose
from kaoiro.protocols import Message
from kaoiro.text import information

# The calls for one turn follow each other within this time. Later, the words are someone else's.
_TURN_SECONDS = 120
_SHORTEST_LINE = 4
_SHORTEST_OPENING = 8
_LABEL = re.compile(r"\{.*\}|[^ぁ-ゖ。！？\n]{1,20}(?<![a-z][.!?])", re.DOTALL)
_SHORTEST_JOB = 20  # a system prompt that is shorter than this cannot ask for a label


class QuotedHashes(Struct, frozen=True):
    """The hashes of what a call quotes."""

    words: str
    quotes: Mapping[str, int]
    """With the `information` of each quoted line."""
    first_line: str
    """Of the words, in case they are an answer of the agent's."""

    @property
    def links(self) -> list[str]:
        return [self.words, self.first_line, *self.quotes]


def quoted_hashes(call: Call, hasher: Hasher) -> QuotedHashes:
    lines = [line for line in call.quoted_lines() if len(line) >= _SHORTEST_LINE]
    quotes, words = {hasher.quote(line): information(line) for line in lines}, call.message.text
    return QuotedHashes(hasher.quote(words), quotes, hasher.first_line(words))


def is_provisional(call: Call, answer: Message) -> bool:
    is_label = len(call.instructions) >= _SHORTEST_JOB and _LABEL.fullmatch(answer.text.strip())
    return call.provisional or bool(is_label)


def is_plain_turn(call: Call, placement: Placement) -> bool:
    """The user was answered, and a call like the one that answered has come: nothing to weigh."""
    known = placement.record
    return (
        known is not None
        and known.kind == call.kind
        and call.purpose is Purpose.CHAT
        and not (known.outputs or _is_open(known))
    )


def attribute(
    call: Call,
    hashes: QuotedHashes,
    prints: Fingerprints | None,
    placement: Placement,
    records: Sequence[Record],
    *,
    named: bool,
) -> Placement:
    """Corrects a placement that was made from the message list or the conversation's id alone."""
    known, end = placement.record, len(prints.messages) if prints else 1
    chats = [record for record in records if not record.is_placeholder]
    quoted = known or next((record for record in chats if _is_quoted(record, hashes)), None)
    if call.purpose is Purpose.INTERNAL:
        return Placement(quoted, end, internal=True)
    # A doubtful call is the chat after all if calls of its kind have been answering this user.
    doubtful = call.purpose is Purpose.DOUBTFUL and not (known and call.is_like(known.kind))
    # So is one with an odd system prompt, unless other calls have been answering the user.
    unfamiliar = bool(known and call.unfamiliar and known.kind not in (None, call.kind))
    unfamiliar &= not (call.message.retry or (known and known.kind_varies))

    if known and placement.start == end:
        return Placement(known, end, doubtful or (unfamiliar and not _is_open(known)))
    if known and prints and not prints.opening and not _is_rewritten(known, hashes):
        return Placement(known, placement.start, doubtful or unfamiliar)
    if doubtful:
        if not (quoted and quoted.kind != call.kind):
            return _continued(call, hashes, prints, records, named) or Placement(None, end, True)
        return Placement(quoted, end, internal=True)

    if found := _same_turn(call, hashes, prints, chats, end):
        return found
    for record in chats:
        if record.kind != call.kind and _is_models_text(record, call, hashes):
            return Placement(record, end, internal=True)  # it checks or reworks an answer
    if known:
        return placement
    if len(earlier := [record for record in chats if _is_recalled(record, call, hashes)]) == 1:
        continues = bool(call.message.retry and _is_open(earlier[0]))
        return Placement(earlier[0], end if continues else end - 1, joined=continues)
    return _continued(call, hashes, prints, records, named) or placement


def _same_turn(
    call: Call, hashes: QuotedHashes, prints: Fingerprints | None, chats: Sequence[Record], end: int
) -> Placement | None:
    """Another call for a turn that is still being answered."""
    found, since = [], time.time() - _TURN_SECONDS
    resumes = bool(call.message.retry) and call.opens_with_summary  # it was summarised in mid-turn
    for record in filter(_is_open, chats):
        repeats = hashes.words == record.said and record.asked_at > since
        if call.message.unscored:  # we cannot tell which line is the user's, so any will do
            repeats = record.said in hashes.quotes and record.asked_at > since
        # Two bots on one route differ in kind too, and their users may open with the same words.
        is_odd = call.listed or call.provisional or record.provisional
        repeats &= bool(is_odd or record.deferred or resumes)
        differs = record.deferred or record.kind != call.kind or resumes
        continues = bool(prints and record.asked in prints.prefixes and len(prints.messages) > 1)
        if (repeats and differs) or (_is_rewritten(record, hashes) and (differs or continues)):
            found.append((record, repeats))
    if not found:
        return None
    record, repeats = found[0]
    if len({each.asked for each, _ in found}) > 1:
        return Placement(None, end, internal=True)  # it could be either user's
    if prints and prints.asked == record.asked:
        return Placement(record, end, internal=call.provisional and not record.provisional)
    if record.deferred or (repeats and (call.listed or resumes)):
        return Placement(record, end, joined=True)
    return Placement(record, end, internal=True)  # such as a sub-agent, which answers the agent


def _continued(
    call: Call,
    hashes: QuotedHashes,
    prints: Fingerprints | None,
    records: Sequence[Record],
    named: bool,
) -> Placement | None:
    """A call that was in doubt has a next turn, and no other call took its words: it was a chat."""
    for record in records:
        if record.is_placeholder and (record.kind == call.kind or call.purpose is Purpose.DOUBTFUL):
            start = prints.prefixes.get(record.asked, 0) if prints else 0
            grew = prints and 0 < start < len(prints.messages)
            if grew or (named and record.kind == call.kind and record.said != hashes.words):
                return Placement(record, 0)
    return None


def _is_models_text(record: Record, call: Call, hashes: QuotedHashes) -> bool:
    """A user may greet as an agent does, so the words must be long or the call odd."""
    is_same = hashes.first_line == record.answer or hashes.words in record.outputs
    return is_same and (call.provisional or len(call.message.text) >= _SHORTEST_JOB)


def _is_open(record: Record) -> bool:
    return record.progress is not Progress.ANSWERED or record.provisional


def _is_quoted(record: Record, hashes: QuotedHashes) -> bool:
    known = (record.said, record.answer, *record.outputs)
    return hashes.words in known or not hashes.quotes.keys().isdisjoint(known)


def _is_recalled(record: Record, call: Call, hashes: QuotedHashes) -> bool:
    """The app has put the conversation so far into its prompt, as it was or as a summary."""
    if not hashes.quotes.keys().isdisjoint(record.summaries):
        return True
    said, answer = hashes.quotes.get(record.said, 0), hashes.quotes.get(record.answer, 0)
    if not (said and answer):
        return False
    is_whole = record.now.state.user_turns == 1 and said >= _SHORTEST_OPENING
    lengths = [hashes.quotes[q] for q in {record.said, record.said_before} & {*hashes.quotes}]
    # A list that opens with the app's summary is no stranger's opening, so less will do.
    if call.opens_with_summary and said >= 2 * _SHORTEST_OPENING:
        return True
    return is_whole or is_enough(record, lengths, answer)


def _is_rewritten(record: Record, hashes: QuotedHashes) -> bool:
    """The app has put text that the model wrote in the user's place."""
    return _is_open(record) and hashes.words != record.said and hashes.words in record.outputs
