"""Conversations in Valkey or Redis, standalone or cluster, shared by every replica."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Sequence
from typing import Any

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import (
    OutOfMemoryError,
    ReadOnlyError,
    RedisClusterException,
    RedisError,
    ResponseError,
)

from kaoiro.outage import Outage
from kaoiro.stores.base import LINK_CANDIDATES, LINK_CAPACITY, Change, StoredRecord, StoreError
from kaoiro.stores.encryption import HEADER_BYTES, RecordCipher

logger = logging.getLogger(__name__)

_TIMEOUT = 1.0
_POLL_SECONDS = 0.25
_CONNECTIONS = 512
_FAILURES = (RedisError, RedisClusterException, OSError)
_RECORD, _LINK, _PAUSED = "kaoiro:record:", "kaoiro:link:", "kaoiro:paused"
_WATCHED, _LONGEST_WATCH = "kaoiro:watched", 3 * 86400

# Each script touches one key, so that it runs on any node of a cluster.
_SWAP = f"""
if redis.call('GETRANGE', KEYS[1], 0, {HEADER_BYTES - 1}) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1"""
_JOIN = f"""
redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -{LINK_CAPACITY + 1})
return redis.call('PEXPIRE', KEYS[1], ARGV[3])"""
_PROBE = "return redis.call('SET', KEYS[1], 1, 'PX', 1000)"

_Command = tuple[str | bytes | float, ...]


class ValkeyStore:
    remote = True

    def __init__(self, url: str, secret: str, idle: float) -> None:
        self.paused = False
        self._url, self._cipher, self._idle_ms = url, RecordCipher(secret), int(idle * 1000)
        self._client: Redis | RedisCluster | None = None
        self._up = False
        self._demoted = False
        """Some of our connections lead to a server that has become a replica."""
        self._probes = ["kaoiro:probe"]
        self._pause_unsent = False
        self._switched = 0
        self._outage = Outage(logger, "the store")
        # Dropping a link is never urgent, so it is sent with the next round trip.
        self._unlinks: list[_Command] = []

    @property
    def up(self) -> bool:
        return self._up

    def client(self) -> Redis | RedisCluster:
        """The connection, for others who keep data beside ours."""
        if self._client is None or not self._up:
            raise StoreError("the store is unreachable")
        return self._client

    async def find(self, links: Sequence[str]) -> list[str]:
        found = await self._send(
            [("ZREVRANGE", _LINK + link, 0, LINK_CANDIDATES - 1) for link in links]
        )
        return [key.decode() for keys in found for key in keys]

    async def load(self, keys: Sequence[str]) -> dict[str, StoredRecord]:
        values = await self._send([("GET", _RECORD + key) for key in keys])
        return {
            key: StoredRecord(self._cipher.decrypt(key, encrypted), encrypted[:HEADER_BYTES])
            for key, encrypted in zip(keys, values, strict=True)
            if encrypted
        }

    async def save(self, change: Change) -> bytes | None:
        key, encrypted = change.key, self._cipher.encrypt(change.key, change.record)
        *_, saved = await self._send(
            [
                *(
                    ("EVAL", _JOIN, 1, _LINK + link, key, time.time(), self._idle_ms)
                    for link in change.links
                ),
                ("EVAL", _SWAP, 1, _RECORD + key, change.revision or b"", encrypted, self._idle_ms),
            ]
        )
        if saved:
            self._unlinks += [
                ("ZREM", _LINK + link, key)
                for link in change.previous_links
                if link not in change.links
            ]
        return encrypted[:HEADER_BYTES] if saved else None

    async def delete(self, key: str, links: Sequence[str]) -> None:
        await self._send([("DEL", _RECORD + key), *(("ZREM", _LINK + link, key) for link in links)])

    async def pause(self, paused: bool) -> None:
        # Stopping takes effect here even if the other replicas cannot be told.
        self._switched += 1
        if paused:
            self.paused = self._pause_unsent = True
        await self._send([("SET", _PAUSED, int(paused))])
        self._switched += 1
        self.paused, self._pause_unsent = paused, False

    async def watch(self, key: str, seconds: float) -> None:
        now = time.time()
        await self._send(
            [
                ("ZREMRANGEBYSCORE", _WATCHED, "-inf", now),
                ("ZADD", _WATCHED, "GT", now + seconds, key),
                ("EXPIRE", _WATCHED, _LONGEST_WATCH),
            ]
        )

    async def watched(self) -> list[str]:
        (keys,) = await self._send([("ZRANGEBYSCORE", _WATCHED, time.time(), "+inf")])
        return [key.decode() for key in keys]

    async def check(self) -> None:
        """Connects if need be, reads the pause switch, and tries a write. This ends an outage."""
        with contextlib.suppress(StoreError):
            switched = self._switched
            (paused,) = await self._send([("GET", _PAUSED)], probing=True)
            if switched != self._switched:
                pass  # what we read may be older than what the operator just asked for
            elif self._pause_unsent:
                await self._send([("SET", _PAUSED, 1)], probing=True)
                self._pause_unsent = False
            elif paused is not None:
                self.paused = paused == b"1"
            elif self.paused:  # a store that restarted empty must not switch counteractions on
                await self._send([("SET", _PAUSED, 1, "NX")], probing=True)
            # A full server and a replica both serve reads, so only a write shows that it works.
            await self._send([("EVAL", _PROBE, 1, key) for key in self._probes], probing=True)
            self._up, self._probes = True, self._probes[:1]
            self._outage.ended()

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                await self.check()
        finally:
            if self._client is not None:
                await self._client.aclose()

    async def _send(self, commands: list[_Command], *, probing: bool = False) -> list[Any]:
        if not commands:
            return []
        if not (self._up or probing):
            raise StoreError("the store is unreachable")
        unlinks, self._unlinks = self._unlinks, []
        try:
            async with asyncio.timeout(_TIMEOUT):
                if self._demoted and self._client is not None:
                    # It keeps its old clients, while the address now leads to the new primary.
                    client, self._client, self._demoted = self._client, None, False
                    await client.aclose()
                if self._client is None:
                    self._client = await self._connect()
                pipeline = self._client.pipeline(transaction=False)
                for command in (*unlinks, *commands):
                    pipeline.execute_command(*command)
                results: list[Any] = await pipeline.execute()
        except _FAILURES as error:
            self._up = False
            # Before Redis 7, a script's error only quotes the code.
            self._demoted |= isinstance(error, ReadOnlyError) or "READONLY" in str(error)
            if isinstance(error, OutOfMemoryError) and not probing:
                # In a cluster one node may be full. The braces put a probe on the same node.
                keys = (command[3] for command in commands if command[0] == "EVAL")
                self._probes[1:] = [f"kaoiro:probe:{{{key!s}}}" for key in keys]
            self._outage.failed(error)
            raise StoreError("the store is unreachable") from error
        return results[len(unlinks) :]

    async def _connect(self) -> Redis | RedisCluster:
        # A save that is sent twice would look like a lost race, so the client never retries.
        options: dict[str, Any] = {"retry": Retry(NoBackoff(), 0), "max_connections": _CONNECTIONS}
        client: Redis = Redis.from_url(self._url, **options)
        try:
            clustered = await _is_cluster(client)
        finally:
            await client.aclose()
        return RedisCluster.from_url(self._url, **options) if clustered else client


async def _is_cluster(client: Redis) -> bool:
    """An ACL may forbid INFO, which counts as dangerous. A lone server refuses CLUSTER SLOTS."""
    with contextlib.suppress(ResponseError):
        return bool((await client.info("cluster")).get("cluster_enabled"))
    with contextlib.suppress(ResponseError):
        await client.execute_command("CLUSTER SLOTS")  # type: ignore[no-untyped-call,unused-ignore]
        return True
    return False
