"""The tables as they are now. A change here needs a migration in migrations/versions."""

from enum import StrEnum

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only an INTEGER key


class TagKind(StrEnum):
    NAME = "name"
    ALARM = "alarm"
    REASON = "reason"
    CAUSE = "cause"


# Every column but the last two repeats a part of the summary, to be searched or summed.
conversations = Table(
    "kaoiro_conversations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("version", Text),
    Column("user_hash", Text),
    Column("state", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("sort_time", Double, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("attitude", Double),
    Column("alarms", Integer, nullable=False),
    Column("right_alarms", Integer, nullable=False),
    Column("wrong_alarms", Integer, nullable=False),
    Column("rating", Double),
    Column("response_seconds", Double),
    Column("topic", Text),
    Column("listed_topic", Boolean, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("summary", LargeBinary, nullable=False),
    # The list's order, and then its filters, so that a page is found in the index alone.
    Index("kaoiro_list", "rank", "sort_time", "id", "state", "agent", "version", "started_at"),
    Index("kaoiro_by_start", "started_at"),
    Index("kaoiro_by_user", "user_hash"),
)

entries = Table(
    "kaoiro_entries",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("conversation", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("turn", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("stream_id", Text),
    Column("record", LargeBinary, nullable=False),
    Index("kaoiro_entries_by_conversation", "conversation", "at"),
)

# The migration also gives `grams` a full-text index, in each database's own way.
texts = Table(
    "kaoiro_texts",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("conversation", Text, nullable=False),
    Column("folded", Text, nullable=False),
    Column("grams", Text, nullable=False),
    Index("kaoiro_texts_by_conversation", "conversation"),
)

tags = Table(
    "kaoiro_tags",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("conversation", Text, primary_key=True),
    Index("kaoiro_tags_by_conversation", "conversation"),
)

tallies = Table(
    "kaoiro_tallies",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("start", Double, primary_key=True),
    Column("utterances", Integer, nullable=False),
    Column("attitude", Double, nullable=False),
    Column("emotive", Integer, nullable=False),
)

# Another replica may still have earlier turns of a deleted conversation in its queue.
deletions = Table(
    "kaoiro_deletions",
    metadata,
    Column("key", Text, primary_key=True),
    Column("at", Double, primary_key=True),
    Column("stream_id", Text),
)
