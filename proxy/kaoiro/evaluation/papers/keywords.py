"""The operator's keyword groups, for the ArabChat verdicts."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from kaoiro.errors import UsageError
from mlask import LexiconError
from mlask.lang import LANGUAGES
from mlask.language import Language
from mlask.matching import PhraseTable
from mlask.spreadsheet import read_spreadsheet


class Keywords:
    """Finds groups by the lemmas of their keywords. A keyword may be in several groups."""

    def __init__(self, groups: Mapping[str, Iterable[str]]) -> None:
        self.groups = frozenset(groups)
        self._tables = {language: _table(groups, language) for language in LANGUAGES.values()}

    def find(self, text: str) -> set[str]:
        return {
            group
            for language, table in self._tables.items()
            for match in table.find(language.tokenize(text))
            for group in match.value
        }


def _table(groups: Mapping[str, Iterable[str]], language: Language) -> PhraseTable[set[str]]:
    table = language.phrase_table()
    shared: dict[tuple[str, ...], set[str]] = {}
    for group, keywords in groups.items():
        for keyword in keywords:
            names = shared.setdefault(language.phrase_key(keyword), set())
            names.add(group)
            table.add(keyword, names)
    return table


def load_keywords(path: Path) -> Keywords:
    """Read a table with the columns `group` and `keywords`, the latter separated by commas."""
    groups: dict[str, list[str]] = {}
    try:
        for place, row in read_spreadsheet(path, ("group", "keywords")):
            keywords = [word.strip() for word in re.split("[,、，]", row["keywords"])]
            keywords = [word for word in keywords if word]
            if not row["group"] or not keywords:
                raise UsageError(f"{place}: a row needs a group and at least one keyword")
            for keyword in keywords:
                if not any(map(str.isalnum, keyword)):
                    raise UsageError(f"{place}: the keyword {keyword!r} has no words")
            groups.setdefault(unicodedata.normalize("NFKC", row["group"]), []).extend(keywords)
    except LexiconError as error:
        raise UsageError(str(error)) from None
    if not groups:
        raise UsageError(f"{path} lists no keyword groups")
    return Keywords(groups)
