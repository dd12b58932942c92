"""The shelf in Valkey or Redis that every replica shares. shelf.lua does the work."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import msgspec
from redis.asyncio import Redis, RedisCluster
from redis.exceptions import RedisClusterException, RedisError

from kaoiro.console.shelf import Addition, Caps, Head, Tally
from kaoiro.stores.base import StoreError
from kaoiro.stores.sealing import Seal

Client = Callable[[], Redis | RedisCluster]

_TIMEOUT = 2.0
_KEY_LENGTH = 24
_SCRIPT = files(__package__).joinpath("shelf.lua").read_bytes()
# The braces put every key in one slot of a cluster. The number is the version of this layout.
_KEYS = [
    f"kaoiro:{{console}}:1:{name}"
    for name in ("records", "heads", "calm", "urgent", "size", "forgotten", "tallies")
]
_index = msgspec.json.Decoder(tuple[list[Head], list[Tally]])


class SharedShelf:
    def __init__(self, client: Client, secret: str, caps: Caps, tally_seconds: float) -> None:
        self._client, self._seal = client, Seal(secret)
        self._caps = {
            "conversations": caps.conversations,
            "calm_reserve": caps.calm_reserve,
            "total_bytes": caps.total_bytes,
            "conversation_bytes": caps.conversation_bytes,
            "conversations_ms": round(caps.seconds * 1000),
            "tallies_ms": round(tally_seconds * 1000),
        }

    async def add(self, additions: Sequence[Addition], tallies: Sequence[Tally]) -> None:
        described = [
            {"head": a.head, "key": a.head.id[:_KEY_LENGTH], "since": a.since, "calmed": a.calmed}
            for a in additions
        ]
        await self._run("add", *map(self._packed, additions), additions=described, tallies=tallies)

    async def expire(self, conversations_before: float, tallies_before: float) -> None:
        await self._run(
            "expire", conversations_before=conversations_before, tallies_before=tallies_before
        )

    async def index(self) -> tuple[list[Head], list[Tally]]:
        return _index.decode(await self._run("index"))

    async def records(self, ids: Sequence[str], last: int) -> Mapping[str, Sequence[bytes]]:
        found = zip(ids, await self._run("records", ids=ids, last=last), strict=True)
        return {name: list(self._unpacked(name, packed)) for name, packed in found if packed}

    async def settle(self, conversation: str) -> None:
        await self._run("settle", id=conversation)

    async def forget(self, key: str, now: float) -> None:
        await self._run("forget", key=key, now=now)

    def _packed(self, addition: Addition) -> bytes:
        sealed = (self._seal.close(addition.head.id, record) for record in addition.records)
        return b"".join(len(record).to_bytes(4) + record for record in sealed)

    def _unpacked(self, conversation: str, packed: bytes) -> Iterator[bytes]:
        end = 0
        while end < len(packed):
            start = end + 4
            end = start + int.from_bytes(packed[end:start])
            yield self._seal.open(conversation, packed[start:end])

    async def _run(self, operation: str, *blobs: bytes, **given: object) -> Any:
        arguments = operation, msgspec.json.encode(self._caps | given), *blobs
        client: Any = self._client()
        try:
            async with asyncio.timeout(_TIMEOUT):
                return await client.eval(_SCRIPT, len(_KEYS), *_KEYS, *arguments)
        except (RedisError, RedisClusterException, OSError) as error:
            raise StoreError("the store is unreachable") from error
