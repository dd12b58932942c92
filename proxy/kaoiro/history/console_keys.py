"""Reads the history that release 0.1.0 kept in Valkey, as `kaoiro:{console}:1:*`.

Its keys are only copied, so a replica of that release goes on using them. They expire by
themselves an hour after it last wrote.
"""

from collections.abc import Iterator
from math import inf, nextafter

import msgspec
from msgspec.structs import replace

from kaoiro.conversation import Alarm, AlarmKind
from kaoiro.conversation.rules import URGENT
from kaoiro.history.entries import VERSION, HistoryEntry, decode, in_order
from kaoiro.history.stream import ClientGetter, reaching
from kaoiro.staff import StaffAction, StaffActionKind
from kaoiro.stores.encryption import RecordCipher

_RECORDS, _HEADS, _CALM, _URGENT = (
    f"kaoiro:{{console}}:1:{name}" for name in ("records", "heads", "calm", "urgent")
)
_NEEDS = {AlarmKind.HANDOFF_REQUEST: 4, AlarmKind.ABUSE: 2, AlarmKind.DRIFT: 1}
_REASONS = {AlarmKind(trigger): name for name, trigger in URGENT.items()}
# A head is [id, agent, at, risk, needs].
_head = msgspec.json.Decoder(tuple[str, str, float, float, int]).decode


class ConsoleKeys:
    def __init__(self, client: ClientGetter, cipher: RecordCipher) -> None:
        self._client, self._cipher = client, cipher
        self._copied: dict[bytes, bytes] = {}
        self.unreadable: str | None = None
        """Why a record was left out."""

    async def changed(self) -> list[HistoryEntry]:
        """The entries of each conversation that has changed since the last call."""
        async with reaching(self._client) as client:
            heads: dict[bytes, bytes] = await client.hgetall(_HEADS)
            names = [name for name, head in heads.items() if self._copied.get(name) != head]
            packs = await client.hmget(_RECORDS, names) if names else []
        self._copied, found = heads, []
        for name, packed in zip(names, packs, strict=True):
            if entries := in_order(self._unpacked(name.decode(), packed or b"")):
                found += _with_needs(entries, _head(heads[name])[-1])
        return found

    async def forget(self, key: str) -> None:
        async with reaching(self._client) as client:
            if ids := [
                name for name in await client.hkeys(_HEADS) if name.startswith(key.encode())
            ]:
                for table in _RECORDS, _HEADS:
                    await client.hdel(table, *ids)
                for ranking in _CALM, _URGENT:
                    await client.zrem(ranking, *ids)

    def _unpacked(self, conversation: str, packed: bytes) -> Iterator[HistoryEntry]:
        """Each record follows its length in four bytes."""
        end = 0
        while end < len(packed):
            start = end + 4
            end = start + int.from_bytes(packed[end:start])
            try:
                yield decode(self._cipher.decrypt(conversation, packed[start:end]))
            except ValueError as error:
                self.unreadable = str(error)


def _with_needs(entries: list[HistoryEntry], bits: int) -> list[HistoryEntry]:
    """That release kept the open needs in the head. Here they follow from the entries."""
    needs = {kind for kind, bit in _NEEDS.items() if bits & bit}
    last, closed = entries[-1], None
    raised = set()
    for entry in entries:
        kinds = {alarm.kind for alarm in entry.alarms.values()}
        raised |= kinds
        if kinds - needs - {AlarmKind.DRIFT}:
            closed = entry
    if last.outcome.drifting and not needs:
        closed = last
    # A long conversation had lost its first turns, and their alarms with them.
    lost = [Alarm(kind, (name,)) for kind, name in _REASONS.items() if kind in needs - raised]
    if lost:
        last.outcome = replace(last.outcome, alarms=(*last.outcome.alarms, *lost))
        last.counts = True
    if closed is None:
        return entries
    at, action = nextafter(closed.at, inf), StaffAction(StaffActionKind.MARK_HANDLED)
    handled = HistoryEntry(VERSION, last.conversation, last.agent, closed.index, at, action=action)
    return [*entries, handled]
