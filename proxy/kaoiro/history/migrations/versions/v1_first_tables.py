"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_TEXT_INDEX = {
    "sqlite": (
        "CREATE VIRTUAL TABLE kaoiro_grams USING fts5(grams, content=kaoiro_texts,"
        " content_rowid=number, tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER kaoiro_text_added AFTER INSERT ON kaoiro_texts BEGIN"
        " INSERT INTO kaoiro_grams(rowid, grams) VALUES (new.number, new.grams); END",
        "CREATE TRIGGER kaoiro_text_removed AFTER DELETE ON kaoiro_texts BEGIN"
        " INSERT INTO kaoiro_grams(kaoiro_grams, rowid, grams)"
        " VALUES ('delete', old.number, old.grams); END",
    ),
    "postgresql": (
        "CREATE INDEX kaoiro_grams ON kaoiro_texts"
        " USING gin ((string_to_array(grams, ' ') COLLATE \"C\"))",
    ),
}


def upgrade() -> None:
    op.create_table(
        "kaoiro_conversations",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("version", sa.Text),
        sa.Column("user_hash", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("rank", sa.Integer, nullable=False),
        sa.Column("sort_time", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("changed_at", sa.Double, nullable=False),
        sa.Column("attitude", sa.Double),
        sa.Column("alarms", sa.Integer, nullable=False),
        sa.Column("right_alarms", sa.Integer, nullable=False),
        sa.Column("wrong_alarms", sa.Integer, nullable=False),
        sa.Column("rating", sa.Double),
        sa.Column("response_seconds", sa.Double),
        sa.Column("topic", sa.Text),
        sa.Column("listed_topic", sa.Boolean, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("summary", sa.LargeBinary, nullable=False),
        sa.Index(
            "kaoiro_list", "rank", "sort_time", "id", "state", "agent", "version", "started_at"
        ),
        sa.Index("kaoiro_by_start", "started_at"),
        sa.Index("kaoiro_by_user", "user_hash"),
    )
    op.create_table(
        "kaoiro_entries",
        sa.Column("number", _SERIAL, primary_key=True),
        sa.Column("conversation", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("turn", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("stream_id", sa.Text),
        sa.Column("record", sa.LargeBinary, nullable=False),
        sa.Index("kaoiro_entries_by_conversation", "conversation", "at"),
    )
    op.create_table(
        "kaoiro_texts",
        sa.Column("number", _SERIAL, primary_key=True),
        sa.Column("conversation", sa.Text, nullable=False),
        sa.Column("folded", sa.Text, nullable=False),
        sa.Column("grams", sa.Text, nullable=False),
        sa.Index("kaoiro_texts_by_conversation", "conversation"),
    )
    op.create_table(
        "kaoiro_tags",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, primary_key=True),
        sa.Column("conversation", sa.Text, primary_key=True),
        sa.Index("kaoiro_tags_by_conversation", "conversation"),
    )
    op.create_table(
        "kaoiro_tallies",
        sa.Column("agent", sa.Text, primary_key=True),
        sa.Column("start", sa.Double, primary_key=True),
        sa.Column("utterances", sa.Integer, nullable=False),
        sa.Column("attitude", sa.Double, nullable=False),
        sa.Column("emotive", sa.Integer, nullable=False),
    )
    op.create_table(
        "kaoiro_deletions",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, primary_key=True),
        sa.Column("stream_id", sa.Text),
    )
    for statement in _TEXT_INDEX[op.get_context().dialect.name]:
        op.execute(statement)
