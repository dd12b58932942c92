import contextlib
import time

import pytest
from redis.asyncio import Redis, RedisCluster

from kaoiro.history.database import Database
from kaoiro.history.options import HistoryOptions
from kaoiro.history.sink import History
from kaoiro.history.storage import Storage
from kaoiro.history.stream import EntryStream
from kaoiro.privacy import TextPolicy
from kaoiro.stores.base import StoreError
from kaoiro.stores.encryption import RecordCipher
from tests.support.observations import Scraped
from tests.support.programs import postgres, redis


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        started = {}

        def server(kind):
            if kind not in started:
                directory, cluster = tmp_path_factory.mktemp(kind), kind == "cluster"
                made = postgres() if kind == "postgresql" else redis(directory, cluster=cluster)
                started[kind] = stack.enter_context(made)
            return started[kind]

        yield server


class Place:
    """Makes histories that keep their turns in the same place, as replicas do."""

    def __init__(self):
        self.location = self.server = self.client = None
        self.metrics, self.ahead, self.up, self.made = Scraped(), 0, True, []

    def __call__(self, text=TextPolicy.FULL, secret="s", **options):
        stream = self.client and EntryStream(self._client, RecordCipher(secret))
        database = Database(self.location)
        storage = Storage(database, self.metrics.window, stream, lambda: time.time() + self.ahead)
        self.made.append(database)
        return History(
            storage, HistoryOptions(database=self.location, **options), text, self.metrics
        )

    def _client(self):
        if not self.up:
            raise StoreError("the store is unreachable")
        return self.client


@pytest.fixture(params=["memory", "file", "postgresql", "store"])
async def place(request, servers, tmp_path):
    place = Place()
    async with contextlib.AsyncExitStack() as stack:
        if request.param == "file":
            place.location = str(tmp_path / "history.db")
        elif request.param == "postgresql":
            place.server = servers("postgresql")
            place.location = place.server.new_database()
        elif request.param != "memory":
            place.server = servers(request.param)
            kind = RedisCluster if request.param == "cluster" else Redis
            place.client = await stack.enter_async_context(kind.from_url(place.server.url))
            await place.client.flushall()
        yield place
        for database in place.made:
            database.close()
