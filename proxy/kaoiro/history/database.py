"""Opens SQLite or PostgreSQL, and migrates it. Every call here may block."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, StaticPool, Table, create_engine, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

from kaoiro.errors import UsageError
from kaoiro.history.options import is_postgresql
from kaoiro.history.schema import texts

_VERSION_TABLE = {"version_table": "kaoiro_version"}
_WRITERS_LOCK = int.from_bytes(b"kaoiro")
_BUSY_SECONDS = 5
_COMPACT = "INSERT INTO kaoiro_grams(kaoiro_grams) VALUES ('optimize')"
_MOST_TO_COMPACT = 100_000  # texts; it rewrites the whole index, while every writer waits
# So that a server which has vanished is noticed. The operator's URL may set other values.
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "10",
    "tcp_user_timeout": "10000",
    "client_encoding": "utf8",
}


class NewerVersion(UsageError):
    """A later release has migrated the database."""


class Database:
    def __init__(self, location: str | None, *, create: bool = True) -> None:
        """Connects only when it is first used. No location means this process's memory."""
        self.in_memory, self._create, self._migrated = location is None, create, False
        self.path: Path | None = None
        if location and is_postgresql(location):
            url = make_url(location).set(drivername="postgresql+psycopg")
            url = url.set(query=_POSTGRESQL_DEFAULTS | dict(url.query))
            self.name = f"{url.database or 'PostgreSQL'} at {url.host or 'a local socket'}"
            # Prepared statements would keep one plan for a rare word and a common one.
            options = {"prepare_threshold": None}
            self._engine = create_engine(
                url, pool_pre_ping=True, hide_parameters=True, connect_args=options
            )
        else:
            self.path = Path(os.path.expanduser(location)) if location else None  # noqa: PTH111
            self.name = location or "memory"
            self._engine = _sqlite(self.path)
        # One statement for many rows. Each statement makes this thread wait for the GIL again.
        self._engine.dialect.use_insertmanyvalues_wo_returning = True

    def open(self) -> None:
        """Makes or migrates the tables now. Raises UsageError with the cause."""
        try:
            if self.path and self._create:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(0o600)
            elif self.path:
                self.path.stat()  # SQLite would make an empty file
            self._migrate()
        except (OSError, DBAPIError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.orig
            cause = " ".join(str(cause).split())
            raise UsageError(f"cannot open the history {self.name}: {cause}") from None

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection]:
        self._migrate()
        with self._engine.connect() as connection:
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction. Writers take turns, so that each may read a summary and write it back."""
        self._migrate()
        with self._locked() as connection:
            yield connection

    def scrub(self) -> None:
        """After a deletion, SQLite's index of words and its write-ahead log still hold the rows."""
        if self.path:
            with self.reading() as connection:
                some = select(texts.c.number).offset(_MOST_TO_COMPACT).limit(1)
                if connection.scalar(some) is None:
                    connection.exec_driver_sql(_COMPACT)
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        if not self.in_memory:  # that one lasts as long as its owner, who may start again
            self._engine.dispose()

    @contextlib.contextmanager
    def _locked(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            if is_sqlite(connection):
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:  # the timeout frees the lock of a replica that has frozen
                timeout = func.set_config("idle_in_transaction_session_timeout", "30s", True)
                connection.execute(select(timeout, func.pg_advisory_xact_lock(_WRITERS_LOCK)))
            yield connection

    def _migrate(self) -> None:
        if self._migrated:
            return
        config = Config()
        scripts = str(Path(__file__).with_name("migrations")).replace("%", "%%")
        config.set_main_option("script_location", scripts)
        known = [each.revision for each in ScriptDirectory.from_config(config).walk_revisions()]
        with self._engine.connect() as connection:
            context = MigrationContext.configure(connection, opts=_VERSION_TABLE)
            found = context.get_current_revision()
            if found is None and not self._create:
                raise UsageError(f"{self.name} is a database, but holds no history of kaoiro's")
            if found is None and self.path:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # readers never wait
        if found not in (None, *known):
            raise NewerVersion(
                f"the history {self.name} has version {found}, from a newer kaoiro: upgrade"
            )
        if found != known[0]:
            with self._locked() as connection:
                config.attributes.update(_VERSION_TABLE, connection=connection)
                command.upgrade(config, "head")
        self._migrated = True


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert with `on_conflict_…`, which each database has in the same words."""
    return sqlite.insert(table) if is_sqlite(connection) else postgresql.insert(table)


def _sqlite(path: Path | None) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            path or ":memory:", _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous=NORMAL")
        connection.execute("PRAGMA temp_store=MEMORY")  # a container's disk may be read-only
        if path:
            connection.execute("PRAGMA secure_delete=ON")
            connection.execute("PRAGMA cache_size=-16000")
        return connection

    if path is None:
        return create_engine(
            "sqlite://", creator=connect, poolclass=StaticPool, hide_parameters=True
        )
    return create_engine("sqlite:///file", creator=connect, hide_parameters=True)
