"""A Valkey stream of entries, for replicas that share a store but no database.

Each replica appends its entries, and reads all of them into a database in its own memory. What a
database drops, the stream drops too, so a replica that starts later comes to the same history.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import Any

from redis.asyncio import Redis, RedisCluster
from redis.exceptions import RedisClusterException, RedisError

from kaoiro.stores.base import StoreError
from kaoiro.stores.encryption import RecordCipher

ClientGetter = Callable[[], Redis | RedisCluster]

KEY = "kaoiro:history:1"
_TIMEOUT = 2.0
_LONGEST = 500_000  # only records that no replica can read would ever add up to this
_UNATTENDED_SECONDS = 86400


@contextlib.asynccontextmanager
async def reaching(client: ClientGetter) -> AsyncIterator[Any]:
    """The store's client, whose failures become StoreError."""
    try:
        async with asyncio.timeout(_TIMEOUT):
            yield client()
    except (RedisError, RedisClusterException, OSError) as error:
        raise StoreError("the store is unreachable") from error


class EntryStream:
    def __init__(self, client: ClientGetter, cipher: RecordCipher) -> None:
        self._client, self._cipher = client, cipher
        self.position = "0"
        """The id of the last record that this replica's database has."""
        self._doomed: list[str] = []

    async def append(self, records: Iterable[bytes]) -> None:
        async with reaching(self._client) as client:
            pipeline = client.pipeline(transaction=False)
            for record in records:
                pipeline.xadd(KEY, {"entry": self._cipher.encrypt(KEY, record)}, maxlen=_LONGEST)
            pipeline.expire(KEY, _UNATTENDED_SECONDS)
            await pipeline.execute()

    async def read(self, most: int) -> list[tuple[str, bytes]]:
        """The records after `position`, each with its id."""
        async with reaching(self._client) as client:
            found = await client.xrange(KEY, f"({self.position}", "+", most)
        return [(n.decode(), self._cipher.decrypt(KEY, f.get(b"entry", b""))) for n, f in found]

    async def drop(self, ids: Sequence[str]) -> None:
        """Those that the store does not take now are tried again with the next."""
        self._doomed += ids
        if self._doomed:
            async with reaching(self._client) as client:
                await client.xdel(KEY, *self._doomed)
            self._doomed = []

    async def renew(self) -> None:
        """With every replica gone nobody would expire the entries, so the key expires."""
        async with reaching(self._client) as client:
            await client.expire(KEY, _UNATTENDED_SECONDS)
