"""The identify stage's use of the store: loads the records that a message may belong to."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from kaoiro.pipeline.attribution import attribute, is_plain_turn, quoted_hashes
from kaoiro.pipeline.fingerprints import Fingerprints
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.placement import (
    Placement,
    beware_of_lookalikes,
    links_to_try,
    place_named,
    place_unnamed,
)
from kaoiro.pipeline.record import LoadedRecord, Record, decode
from kaoiro.protocols import Message
from kaoiro.stores.base import Store

_SHARED_BY = 2  # one other conversation may only be the one that the user has edited
_UNKNOWN = Placement(None, 0)


class Lookup(Struct):
    placement: Placement
    prints: Fingerprints | None
    key: str = ""
    """The key for a new record, if the request decides one."""
    records: Sequence[Record] = ()
    """All that were loaded."""
    preamble: str = ""
    """For an unknown conversation, the fingerprint of the messages before its newest."""


async def look_up(flow: Flow, store: Store, message: Message, message_id: str | None) -> Lookup:
    """Places a user's message, and sets `flow.loaded`."""
    sent = [*(message.earlier or ()), *(() if message.silent else (message,))]
    prints = None if message.earlier is None else Fingerprints(flow.hasher, sent, message.user)
    if prints and not (message.conversation or message.alias):
        return await _look_up_unnamed(flow, store, message, prints)
    key = await load_named(flow, store, message)
    records = [flow.loaded.record] if flow.loaded else []
    record = next((each for each in records if not each.is_placeholder), None)
    if prints:
        placement = place_named(prints, message.retry, record)
    else:
        placement = Placement(record, int(bool(record and message_id in record.message_ids)))
    if (call := flow.call) and not is_plain_turn(call, placement):
        hashes = quoted_hashes(call, flow.hasher)
        placement = attribute(call, hashes, prints, placement, records, named=True)
    return Lookup(placement, prints, key, records)


async def _look_up_unnamed(
    flow: Flow, store: Store, message: Message, prints: Fingerprints
) -> Lookup:
    call, hasher, retry = flow.call, flow.hasher, message.retry
    # Replicas that race to restore one conversation choose the same key, so only one wins.
    own = [] if prints.opening else [prints.asked]
    found = await load(store, await store.find([*reversed(prints.prefixes)]) + own)
    placement, hashes, preamble = _place(prints, retry, found), None, ""
    record = placement.record
    if (
        record
        and record.answered in prints.prefixes
        and (not call or is_plain_turn(call, placement))
    ):
        flow.loaded, prints.known_recent = found[record.key], record.recent or None
        return Lookup(placement, prints)  # the common case: the next turn of a plain chat

    if record is None:
        links = []
        if not prints.opening:
            prints = Fingerprints(hasher, prints.messages, message.user, deep=True)
            preamble = Fingerprints(hasher, prints.messages[:-1], None).asked
            links = [*links_to_try(prints), preamble]
        if call:
            hashes = quoted_hashes(call, hasher)
            links += hashes.links
        found |= await load(store, [key for key in await store.find(links) if key not in found])
        placement = _place(prints, retry, found)
    user = message.user and hasher.name("user", message.user)
    records = [record for record in _open_to_all(found) if _may_be(record, user)]
    if call:
        hashes = hashes or quoted_hashes(call, hasher)
        attributed = attribute(call, hashes, prints, placement, records, named=False)
        placement = replace(attributed, lookalike=placement.lookalike)
    flow.loaded = found[placement.record.key] if placement.record else None
    key = next((key for key in own if key not in found and not placement.internal), "")
    loaded = [each.record for each in found.values()]
    # Messages that open many conversations are the app's examples, and not a user's own.
    has_examples = sum(preamble in record.aliases for record in loaded) >= _SHARED_BY
    if has_examples and placement.record is None:
        placement = replace(placement, start=len(prints.messages) - 1)
    return Lookup(placement, prints, key, records, preamble)


def _place(prints: Fingerprints, retry: bool | None, found: dict[str, LoadedRecord]) -> Placement:
    records = [record for record in _open_to_all(found) if not record.is_placeholder]
    if not records:
        return _UNKNOWN
    return beware_of_lookalikes(prints, place_unnamed(prints, retry, records), records)


def _open_to_all(found: dict[str, LoadedRecord]) -> list[Record]:
    """Once staff have a named conversation, a request without that name cannot join it."""
    records = (each.record for each in found.values())
    return [record for record in records if not (record.reach.named and record.is_staffed)]


def _may_be(record: Record, user: str | None) -> bool:
    return not (user and record.user) or record.user == user


async def load_named(flow: Flow, store: Store, message: Message) -> str:
    """Loads the record that the message names. Returns its key, or "" if it names none."""
    key, flow.loaded = "", None
    if name := message.conversation or message.alias:
        own = flow.hasher.name("conversation", name)
        links = [flow.hasher.name("alias", message.alias)] if message.alias else []
        found = await load(store, [*await store.find(links), own])
        key, flow.loaded = next(iter(found.items()), (own, None))
        user = message.user and flow.hasher.name("user", message.user)
        if flow.loaded and flow.request and not _may_be(flow.loaded.record, user):
            # Two people with one conversation id are two conversations. An alias lets a deletion
            # by that id find both.
            key = flow.hasher.name("conversation", f"{name}\0{message.user}")
            flow.loaded = (await load(store, [key])).get(key)
            flow.messages = [replace(m, new_aliases=(*m.new_aliases, name)) for m in flow.messages]
    return key


async def load(store: Store, keys: Sequence[str]) -> dict[str, LoadedRecord]:
    found = await store.load([*dict.fromkeys(keys)])
    return {key: LoadedRecord(decode(each.data), each.revision) for key, each in found.items()}
