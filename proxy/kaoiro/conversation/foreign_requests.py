"""Hears a request for a person in Chinese and Korean, in which nothing else is read."""

import re
import unicodedata
from functools import cache

from kaoiro.conversation.turn import Signal
from mlask.tables import SHIPPED, read_table
from mlask.tokens import WINDOW, both_ends

_SCRIPTS, _KANA = re.compile("[一-鿿가-힣]"), re.compile("[ぁ-ゖァ-ヺ]")
_COLUMNS = "pattern", "with", "unless"
_NEVER = "(?!)"


def foreign_request(text: str) -> Signal | None:
    if len(text) > 2 * WINDOW:
        text = both_ends(text, "\n").text
    if text.isascii() or _KANA.search(text) or not _SCRIPTS.search(text):
        return None
    # Korean is spaced freely in chat, so spaces are taken out.
    text = unicodedata.normalize("NFKC", text).lower().replace(" ", "")
    for pattern, beside, unless in _rows():
        if (found := pattern.search(text)) and beside.search(text) and not unless.search(text):
            return Signal("user_asks_for_person", 1.0, found[0])
    return None


@cache
def _rows() -> list[tuple[re.Pattern[str], ...]]:
    rows = read_table(SHIPPED / "foreign_requests.tsv", _COLUMNS)
    return [
        tuple(map(re.compile, (row["pattern"], row["with"], row["unless"] or _NEVER)))
        for _, row in rows
    ]
