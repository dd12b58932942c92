"""Hears a request for a person in Chinese and Korean, in which nothing else is read."""

import re
import unicodedata
from functools import cache

from kaoiro.conversation.turn import Signal
from mlask.tables import SHIPPED, read_table
from mlask.tokens import WINDOW, both_ends

_SCRIPTS, _KANA = re.compile("[一-鿿가-힣]"), re.compile("[ぁ-ゖァ-ヺ]")
# Japanese without kana, such as 店長面接, has many of the same characters, but not these.
_NOT_JAPANESE = re.compile(r"[找轉專經來叫]|^[換接要]|(人工|真人)(服務)?\W*$")
# Chinese chat ends a clause with a space too. Korean has the ending 는데 and often no mark.
_CLAUSE_END = re.compile(r"(?<=[,.!?。、~\n])|(?<=[一-鿿]) |(?<=는데)")
_COLUMNS = "pattern", "with", "unless"
_NEVER = "(?!)"


def foreign_request(text: str, *, may_be_japanese: bool = False) -> Signal | None:
    if len(text) > 2 * WINDOW:
        text = both_ends(text, "\n").text
    if text.isascii() or _KANA.search(text) or not _SCRIPTS.search(text):
        return None
    if may_be_japanese and not _NOT_JAPANESE.search(text):
        return None
    # Korean is spaced freely in chat, so spaces are taken out.
    text = unicodedata.normalize("NFKC", text).lower()
    clauses = [clause.replace(" ", "") for clause in _CLAUSE_END.split(text)]
    for pattern, beside, unless in _rows():
        text = "".join(clause for clause in clauses if not unless.search(clause))
        if (found := pattern.search(text)) and beside.search(text):
            return Signal("user_asks_for_person", 1.0, found[0])
    return None


@cache
def _rows() -> list[tuple[re.Pattern[str], ...]]:
    rows = read_table(SHIPPED / "foreign_requests.tsv", _COLUMNS)
    return [
        tuple(map(re.compile, (row["pattern"], row["with"], row["unless"] or _NEVER)))
        for _, row in rows
    ]
