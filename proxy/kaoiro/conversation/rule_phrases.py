"""Finds the phrases of an operator's rules in a user's turn, as the lexicons' phrases are found."""

from collections.abc import Iterable, Sequence

from mlask.lang.ja.matching import JapanesePhraseTable
from mlask.tokens import Word


class RulePhrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        rows = {phrase: phrase for phrase in phrases}
        self._any = JapanesePhraseTable(rows.items())
        # A table gives only the longest match at a place, but 解約 must be found in 解約料金 even
        # if another rule lists that. So each phrase also has a table of its own.
        self._each = {row[0]: JapanesePhraseTable([row]) for row in rows.items()}

    def find(self, words: Sequence[Word]) -> tuple[str, ...]:
        if not (self._each and self._any.find(words)):
            return ()
        return tuple(phrase for phrase, table in self._each.items() if table.find(words))
