"""Finds the phrases of an operator's rules in a user's turn, as the lexicons' phrases are found."""

from collections.abc import Sequence

from mlask.language import Language
from mlask.matching import PhraseTable
from mlask.tokens import Word


class RulePhrases:
    def __init__(self, phrases: Sequence[str], language: Language) -> None:
        self._any = _table(phrases, language)
        # A table gives only the longest match at a place, but 解約 must be found in 解約料金 even
        # if another rule lists that. So each phrase also has a table of its own.
        self._each = {phrase: _table([phrase], language) for phrase in phrases}

    def find(self, words: Sequence[Word]) -> tuple[str, ...]:
        if not (self._each and self._any.find(words)):
            return ()
        return tuple(phrase for phrase, table in self._each.items() if table.find(words))


def _table(phrases: Sequence[str], language: Language) -> PhraseTable[str]:
    table = language.phrase_table()
    for phrase in phrases:
        table.add(phrase, phrase)
    return table
