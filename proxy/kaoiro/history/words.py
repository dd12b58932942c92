"""Finds words in kept text. Japanese has no spaces, so a word is any run of characters.

The index holds hashes of each text's grams: every kanji, every pair of characters, and in ASCII
every three. It only narrows a search down. The folded text decides.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any
from zlib import crc32

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    column,
    func,
    literal_column,
    select,
    table,
)
from sqlalchemy.dialects.postgresql import ARRAY

from kaoiro.errors import UsageError
from kaoiro.history.database import is_sqlite
from kaoiro.history.schema import texts

COMMON = 3000
"""A word that may be in this many turns is found sooner by reading down the list."""

_MOST_WORDS = 8
_GRAM = re.compile(r"(?=([^\s!-~]\S|\S[^\s!-~]|[!-~]{3}))")
_KANJI = re.compile("[一-鿿]")
_fts = table("kaoiro_grams", column("rowid"), column("kaoiro_grams"))


def folded(text: str) -> str:
    """Text as it is compared, whatever its width and letter case. PostgreSQL takes no NUL."""
    return unicodedata.normalize("NFKC", text).casefold().replace("\0", " ")


def grams(folded_text: str) -> str:
    found = {*_GRAM.findall(folded_text), *_KANJI.findall(folded_text)}
    return " ".join([f"{crc32(gram.encode()) >> 12:x}" for gram in found])


def rarest_first(connection: Connection, query: str) -> dict[str, int]:
    """The query's words, each with how many turns may hold it, counted no further than COMMON."""
    sought = set(folded(query).split())
    if len(sought) > _MOST_WORDS:
        raise UsageError(f"q: search for {_MOST_WORDS} words at most")
    counts = dict.fromkeys(sought, COMMON + 1)  # the index knows nothing of a lone kana
    for word in filter(grams, sought):
        some = _candidates(connection, word).limit(COMMON).subquery()
        counts[word] = connection.execute(select(func.count()).select_from(some)).scalar_one()
    return dict(sorted(counts.items(), key=lambda each: each[::-1]))


def conversations_with(connection: Connection, sought: Sequence[str]) -> Select[Any]:
    """Those that hold every word. The index is asked for the first."""
    rarest, *others = sought
    if is_sqlite(connection):
        may_hold: ColumnElement[bool] = texts.c.number.in_(_candidates(connection, rarest))
    else:
        may_hold = _has_grams(rarest)
    return select(texts.c.conversation).where(
        may_hold,
        texts.c.folded.contains(rarest, autoescape=True),
        *(said_in(texts.c.conversation, word) for word in others),
    )


def said_in(conversation: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """With a LIMIT, PostgreSQL asks for each row in turn and does not first read every text."""
    said = texts.alias()
    holding = said.c.conversation == conversation, said.c.folded.contains(word, autoescape=True)
    return select(said.c.number).where(*holding).limit(1).scalar_subquery().is_not(None)


def _candidates(connection: Connection, word: str) -> Select[Any]:
    if is_sqlite(connection):
        return select(_fts.c.rowid).where(_fts.c.kaoiro_grams.match(grams(word)))
    return select(texts.c.number).where(_has_grams(word))


def _has_grams(word: str) -> ColumnElement[bool]:
    """Its left side is the expression that PostgreSQL's index is on."""
    indexed = func.string_to_array(texts.c.grams, literal_column("' '"), type_=ARRAY(Text))
    in_bytes = indexed.op("COLLATE")(literal_column('"C"'))
    return in_bytes.bool_op("@>")(func.string_to_array(grams(word), " ", type_=ARRAY(Text)))
