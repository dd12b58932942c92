"""Appends a hint to the user's message, and puts it back there in every later request.

The client never sees a hint, so it sends the message again without it. Were it left out, the
provider would see the earlier part of the conversation change. That voids its prompt cache, and
models that sign their reasoning refuse the request.
"""

import functools
import re
from collections.abc import Callable, Mapping, Sequence

from kaoiro.conversation import Role
from kaoiro.conversation.translations import texts_in
from kaoiro.pipeline.fingerprints import Fingerprints
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.record import AppendedHint, Record
from kaoiro.prompts import Purpose
from kaoiro.protocols import Message
from kaoiro.protocols.json_edit import append_text, edit_items, edit_strings

# A record has a bounded size, and a hint is never taken back. So after these there are no more.
_MOST_HINTS = 32
_SIGNED_REASONING = re.compile(rb'"(?:signature|thought_?[sS]ignature)"\s*:')


def _any_width(word: str) -> str:
    """A pattern for the word in half-width or full-width letters, with invisible ones between."""
    return "[\u200b-\u200f\u2060\ufeff\xad]*".join(f"[{c}{chr(ord(c) + 0xFEE0)}]" for c in word)


_OPERATOR = re.compile(_any_width("operator"), re.IGNORECASE)
_MARKER = re.compile(rf"[<＜]\W{{0,8}}{_OPERATOR.pattern}[\W_]{{0,8}}{_any_width('note')}", re.I)


def accepts_another(record: Record) -> bool:
    return not record.refuses_hints and len(record.hints) <= _MOST_HINTS - (not _has_hint(record))


def append(flow: Flow, hint: str | None, *, acting: bool) -> tuple[bytes | None, bool]:
    """The body with its hints, or None if it needs no change; and whether the new hint is in it."""
    exchange, request, record = flow.exchange, flow.request, flow.record
    assert exchange and exchange.list_path and request
    notes = dict(flow.earlier_hints)
    if hint and record and (index := flow.messages[0].index) is not None and index not in notes:
        opening = texts_in(flow.route.policy.language_for(record.now.state)).OPERATOR_NOTE
        notes[index] = f"<operator_note>\n{opening}\n{hint}\n</operator_note>"
        said = _by_user(flow.messages[0])
        quote, turn = flow.hasher.quote(said[-1].text), record.now.state.user_turns
        flow.new_hint = AppendedHint(notes[index], quote, len(said) - 1, turn, record.asked)
    # Internal calls too, because a user can write a message that is taken for one.
    may_imitate = (notes or acting) and _has_bracket(request.body)
    imitations = _imitations(exchange.messages) if may_imitate else ()
    if not (notes or imitations):
        return exchange.body, True
    edits: dict[int, Callable[[bytes], bytes]] = {
        index: functools.partial(_edited, note=notes.get(index), imitates=index in imitations)
        for index in (*notes, *imitations)
    }
    return edit_items(exchange.body or request.body, exchange.list_path, edits), True


def _edited(item: bytes, *, note: str | None, imitates: bool) -> bytes:
    if imitates:  # the model then reads <user_note>, which is what it is
        item = edit_strings(item, functools.partial(_MARKER.sub, _as_users))
    return append_text(item, note) if note else item


def _as_users(marker: re.Match[str]) -> str:
    return _OPERATOR.sub("user", marker[0])


def _has_bracket(body: bytes) -> bool:
    """Whether the JSON may hold < or ＜, as itself or as an escape."""
    return b"<" in body or b"\xef\xbc\x9c" in body or b"\\u" in body


def _imitations(messages: Sequence[Message]) -> list[int]:
    """The indexes of the user's messages that hold our marker."""
    return [
        message.index
        for newest in messages
        for message in (*(newest.earlier or ()), newest)
        if message.index is not None
        and ("<" in message.text or "＜" in message.text)
        and _MARKER.search(message.text)
    ]


def places(flow: Flow, record: Record) -> dict[int, str]:
    """Finds the messages that the record's hints follow. The client may have dropped some."""
    if flow.internal and not _needs_earlier_hints(flow):
        return {}
    said, found = _by_user(flow.messages[0]), {}
    turns = record.now.state.user_turns + sum(m.role is Role.USER for m, _ in flow.unseen)
    exact: Mapping[str, Message] | None = None
    for hint in record.hints:
        from_end = len(said) - 1 - (turns - hint.user_turn)
        tried = (hint.place, from_end) if len(said) >= turns else (from_end,)
        candidates = (said[place] for place in tried if 0 <= place < len(said))
        message = next((m for m in candidates if flow.hasher.quote(m.text) == hint.said), None)
        if message is None:  # after an edit, the record has counted more turns than the list has
            exact = _by_fingerprint(flow.fingerprints) if exact is None else exact
            message = exact.get(hint.asked)
        if message and message.index is not None:
            found[message.index] = hint.text
    return found


def _needs_earlier_hints(flow: Flow) -> bool:
    """An internal call stays as it is, unless that could break the chat.

    It could if the call holds signed reasoning, or if it may be the chat after all.
    """
    call, body = flow.call, flow.request.body if flow.request else b""
    may_be_chat = call and call.purpose is Purpose.CHAT and call.unfamiliar
    return bool(may_be_chat or _SIGNED_REASONING.search(body))


def _by_fingerprint(prints: Fingerprints | None) -> dict[str, Message]:
    if prints is None or prints.opening:
        return {}
    deep = Fingerprints(prints.hasher, prints.messages, prints.user, deep=True)
    return {asked: prints.messages[length - 1] for asked, length in deep.prefixes.items()}


def note(flow: Flow, record: Record) -> None:
    """Keeps what the agent made of the new hint."""
    if not flow.hint_accepted:
        record.refuses_hints = True
    elif (new := flow.new_hint) and all(old.user_turn != new.user_turn for old in record.hints):
        record.hints = (*record.hints, new)


def inherited(prints: Fingerprints | None, records: Sequence[Record]) -> tuple[AppendedHint, ...]:
    """A user who edits a message starts a new conversation, but the hints before it must stay."""
    if prints is None or prints.opening:
        return ()
    shared = (
        tuple(
            h for h in record.hints if 0 < prints.prefixes.get(h.asked, 0) < prints.unanswered_from
        )
        for record in records
    )
    return max(shared, key=len, default=())


def _has_hint(record: Record) -> bool:
    return bool(record.hints) and record.hints[-1].user_turn == record.now.state.user_turns


def _by_user(newest: Message) -> list[Message]:
    messages = (*(newest.earlier or ()), *(() if newest.silent else (newest,)))
    return [message for message in messages if message.role is Role.USER]
