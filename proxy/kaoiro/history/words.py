"""Finds words in kept text. Japanese has no spaces, so a word is any run of characters.

The index holds hashes of each text's grams: every kanji, every pair of characters, and in ASCII
every three. It only narrows a search down. The folded text decides.
"""

import re
import unicodedata
from zlib import crc32

from sqlalchemy import ColumnElement, Connection, Text, column, func, literal_column, select, table
from sqlalchemy.dialects.postgresql import ARRAY

from kaoiro.history.database import is_sqlite
from kaoiro.history.schema import texts

COMMON = 10_000
"""A word that may be in this many turns is found sooner by reading down the list."""

_GRAM = re.compile(r"(?=([^\s!-~]\S|\S[^\s!-~]|[!-~]{3}))")
_KANJI = re.compile("[一-鿿]")
_fts = table("kaoiro_grams", column("rowid"), column("kaoiro_grams"))


def folded(text: str) -> str:
    """Text as it is compared, whatever its width and letter case. PostgreSQL takes no NUL."""
    return unicodedata.normalize("NFKC", text).casefold().replace("\0", " ")


def grams(folded_text: str) -> str:
    found = {*_GRAM.findall(folded_text), *_KANJI.findall(folded_text)}
    return " ".join([f"{crc32(gram.encode()) >> 12:x}" for gram in found])


def may_hold(connection: Connection, word: str) -> ColumnElement[bool]:
    """A condition on `texts` that the index answers. The word must have grams."""
    if is_sqlite(connection):
        return texts.c.number.in_(
            select(_fts.c.rowid).where(_fts.c.kaoiro_grams.match(grams(word)))
        )
    indexed = func.string_to_array(texts.c.grams, literal_column("' '")).op("COLLATE")(
        literal_column('"C"')
    )
    return indexed.bool_op("@>")(func.string_to_array(grams(word), " ", type_=ARRAY(Text)))


def candidates(connection: Connection, word: str) -> int:
    """How many turns may hold the word, counted no further than COMMON."""
    if not grams(word):
        return COMMON
    if is_sqlite(connection):
        found = select(_fts.c.rowid).where(_fts.c.kaoiro_grams.match(grams(word)))
    else:
        found = select(texts.c.number).where(may_hold(connection, word))
    counted = select(func.count()).select_from(found.limit(COMMON).subquery())
    return connection.execute(counted).scalar_one()
