"""Decides which conversation a user's turn belongs to, and what in it is new. Pure."""

from collections.abc import Sequence

from msgspec import Struct

from kaoiro.conversation import Role
from kaoiro.conversation.rules import URGENT
from kaoiro.pipeline.fingerprints import Fingerprints
from kaoiro.pipeline.record import Progress, Record, last_exchange
from kaoiro.text import information

_OPENING_MESSAGES = 2  # a greeting, and the user's first turn
# Many users share a short exchange such as ありがとう and どういたしまして, and few a long one.
_DISTINCT_CHARACTERS = 40
_DISTINCT_USER_CHARACTERS = 8


class Placement(Struct, frozen=True):
    record: Record | None
    """None for a conversation that we do not know."""
    start: int
    """The index of the first message that the record has not seen. A repeat has none: its end."""
    internal: bool = False
    """The request is the app's own call, so its answer is not for the user."""
    joined: bool = False
    """The request answers the record's latest turn, though its message list is another."""
    lookalike: bool = False
    """Staff have the record, but the request may be another user's."""


def links_to_try(prints: Fingerprints) -> list[str]:
    return list(filter(None, (last_exchange(prints.recent), *reversed(prints.prefixes))))


def place_unnamed(prints: Fingerprints, retry: bool | None, records: Sequence[Record]) -> Placement:
    """Tries the likeliest explanation first.

    Two users who have sent the same messages cannot be told apart, and either's record will do.
    Only a message of the staff's must not go to the wrong one; see `beware_of_lookalikes`.
    """
    end, candidates = len(prints.messages), records
    if not retry:
        records = [record for record in records if not record.partial]
    same = [record for record in records if record.asked == prints.asked]
    same.sort(key=lambda record: record.progress is Progress.ANSWERED)
    for record in same:  # a retry
        if retry or record.progress is Progress.FAILED:
            return Placement(record, end)
    for record in records:  # the next turn
        if prints.prefixes.get(record.answered) == prints.unanswered_from:
            return Placement(record, prints.unanswered_from)
    for record in same:
        # A regeneration. But many chats open alike, so an answered opening starts a new one.
        if not prints.opening or (record.progress is Progress.WAITING and retry is None):
            return Placement(record, end)
    for record in records:
        if placement := _after_known_answer(prints, record):
            return placement
    for record in records:  # the next turn, after an answer that we did not see
        start = prints.prefixes.get(record.asked, end)
        unanswered = record.progress is not Progress.ANSWERED
        if start < end and (unanswered or (start < prints.unanswered_from and not record.answered)):
            return Placement(record, start)
    if len(trimmed := [record for record in candidates if _was_trimmed(prints, record)]) == 1:
        return Placement(trimmed[0], prints.unanswered_from)
    for record in records:
        # The client changed the answer or chose another. A match on the opening alone is too weak.
        start = prints.prefixes.get(record.asked, end)
        if _OPENING_MESSAGES < start < end:
            return Placement(record, start)
    return Placement(None, 0)


def beware_of_lookalikes(
    prints: Fingerprints, placement: Placement, records: Sequence[Record]
) -> Placement:
    """Gives the record that staff have, if the request fits it as well as someone else's."""
    if (known := placement.record) is None:
        return placement
    alike = [r for r in records if (r.asked, r.answered) == (known.asked, known.answered)]
    staffed = next((each for each in alike if each.is_staffed), None)
    # Anyone may send the same opening. A user's id is in the fingerprint, so it tells them apart.
    if staffed and (len(alike) > 1 or (prints.opening and not prints.user)):
        return Placement(staffed, placement.start, lookalike=True)
    return placement


def place_named(prints: Fingerprints, retry: bool | None, record: Record | None) -> Placement:
    if record is None:
        return Placement(None, 0)
    end = len(prints.messages)
    answered = record.progress is Progress.ANSWERED
    if record.asked == prints.asked:
        # A client that sends only the newest message may well send the same words twice.
        return Placement(record, 0 if end == 1 and answered and not retry else end)
    if prints.prefixes.get(record.answered) != prints.unanswered_from:
        if placement := _after_known_answer(prints, record):
            return placement
        start = prints.prefixes.get(record.asked)
        if start is not None:
            return Placement(record, start)
    return Placement(record, prints.unanswered_from)


def _after_known_answer(prints: Fingerprints, record: Record) -> Placement | None:
    """The list has the record's latest turn, and then the start of an answer that we saw.

    The app may have added sources to that answer, or put a rewritten question before it.
    """
    messages, end = prints.messages, prints.unanswered_from
    found = (prints.prefixes.get(asked) for asked in (record.asked, *record.variants))
    start = next(filter(None, found), end)
    while start < end and messages[start].role is Role.USER:
        start += 1
    after = start
    while after < end and messages[after].role is Role.AGENT:
        after += 1
    quotes = {prints.hasher.first_line(message.text) for message in messages[start:after]}
    if record.answer in quotes:
        return Placement(record, after)
    return None if quotes.isdisjoint(record.outputs) else Placement(record, start)


def _was_trimmed(prints: Fingerprints, record: Record) -> bool:
    """Whether the list is the end of this conversation. Strangers may have said the same."""
    end, shared = prints.unanswered_from, min(len(prints.recent), len(record.recent))
    if shared <= 1 or end >= record.now.turns or prints.recent[-shared:] != record.recent[-shared:]:
        return False
    matched = prints.messages[end - shared : end]
    said = {message.text for message in matched if message.role is Role.USER}
    answers = sum(information(message.text) for message in matched if message.role is Role.AGENT)
    return bool(prints.user) or is_enough(record, [*map(information, said)], answers)


def is_enough(record: Record, said: Sequence[int], answers: int) -> bool:
    """Whether the last turns that two lists share show that they are one conversation.

    It takes the `information` of the user's different messages, and of the answers. It asks for
    more once the record has had an alarm, because a stranger would inherit its hints.
    """
    state = record.now.state
    alarmed = bool(state.levels)
    if len(said) > 1:
        # Whoever has sent the very turns that raised the alarm is no calm stranger.
        since = state.user_turns - len(said)
        shares_cause = any(
            turn > since
            for trigger, (_, turn) in state.levels.items()
            if trigger in URGENT.values()
        )
        return not alarmed or shares_cause or sum(said) >= 2 * _DISTINCT_USER_CHARACTERS
    distinct = sum(said) >= _DISTINCT_USER_CHARACTERS
    return distinct and sum(said) + answers >= _DISTINCT_CHARACTERS and not alarmed
