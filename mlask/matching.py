"""Finds listed phrases in a text: the longest match at each place, on token boundaries.

A phrase is found in two ways. Its *keys* ignore inflection, politeness and spelling, so 腹が立つ
finds 腹も立ちました. Its *letters* find what the tagger does not know, or splits differently in
context, so うざい finds ウゼー. Each language says which keys and letters a phrase has.
English has spaces between its words, and so needs only keys.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sys import intern
from typing import Any, Generic, TypeVar

from msgspec import Struct

from mlask.tokens import Word

T = TypeVar("T")

END = "\0"  # no normalised text holds it
ENTRIES = ""  # where a trie node keeps its entries; no token has this key
_MOST_SKIPPED = 4  # words inside a phrase; with more between them, its words meet by chance


class PhraseMatch(Struct, Generic[T], gc=False):
    """`tokens[first:last]` is the phrase."""

    value: T
    first: int
    last: int


@dataclass(frozen=True, slots=True)
class PhraseForm:
    """One of the ways in which a listed phrase can appear."""

    value: Any
    opens: bool  # it must open a clause
    closes: bool  # it must close one
    written: str  # the letters as the row has them; empty for a derived spelling
    derived: bool  # the language made this form from the row
    needs_negation: bool = False  # it is a stem that counts only before a negation


class PhraseStart(Struct, frozen=True, gc=False):
    """Which phrases of one table can start at a word. The word keeps this for the next time."""

    table: object  # the table's `version`
    keys: dict[str, Any] | None  # the trie node of the word's key
    letters: str  # each letter that can follow the word's letters
    whole: bool  # the word's letters are a phrase by themselves


class PhraseTable(ABC, Generic[T]):
    """Phrases, each with a value. Of two equal phrases, the one added later wins.

    A phrase that starts with `^` must open a clause, and one that ends with `$` must close it.
    One that starts with `=` is matched by its letters alone: =やったー is not やりました.
    """

    def __init__(self, rows: Iterable[tuple[str, T]] = ()) -> None:
        self._keys: dict[str, Any] = {}
        self.version = object()  # replaced at every change, which outdates each `PhraseStart`
        self._spellings: dict[str, tuple[PhraseForm, ...]] = {}
        # For every prefix of those spellings, what may come next: a letter, or END.
        self._continuations: dict[str, str] = {}
        for phrase, value in rows:
            self.add(phrase, value)

    @abstractmethod
    def add(self, phrase: str, value: T, spellings: Iterable[str] = ()) -> None:
        """Lists a phrase, by calling `_add_keys` and `_add_letters` for each of its forms."""

    @staticmethod
    @abstractmethod
    def _may_intervene(tokens: Sequence[Word], index: int) -> bool:
        """Whether a token can stand inside a phrase without changing its meaning."""

    @staticmethod
    def _has_base_meaning(token: Word) -> bool:
        """Whether an inflected word may be matched by the letters of its dictionary form."""
        return True

    @staticmethod
    def _is_same_word(entry: PhraseForm, tokens: Sequence[Word], first: int, last: int) -> bool:
        """Whether tokens with the letters of a phrase are that phrase, and not a homophone."""
        return True

    @staticmethod
    @abstractmethod
    def _fits_anchors(entry: PhraseForm, tokens: Sequence[Word], first: int, last: int) -> bool:
        """Whether the tokens open or close a clause, as the phrase's `^` or `$` demands."""

    def find(self, tokens: Sequence[Word]) -> list[PhraseMatch[T]]:
        """The longest match at each place, from left to right, without overlaps."""
        matches = []
        version = self.version
        first, last, final = -1, 0, len(tokens) - 1
        for token in tokens:
            first += 1
            start = token.phrase_start
            if start.table is not version:
                start = token.phrase_start = self.start_at(token)
            if first < last:
                continue
            entry = None
            if (node := start.keys) is not None and (
                ENTRIES in node
                or (
                    first < final
                    and (tokens[first + 1].key in node or self._may_intervene(tokens, first + 1))
                )
            ):
                entry, last = self._by_keys(tokens, first, node)
            # Nearly every word begins the letters of some phrase, but few pairs of words do.
            if start.whole or (
                (following := start.letters)
                and first < final
                and (
                    (after := tokens[first + 1]).initial in following
                    or (after.inflected and after.base[0] in following)
                )
            ):
                spelled, end = self._by_letters(tokens, first)
                if spelled and (not entry or _outranks(spelled, entry, end - last)):
                    entry, last = spelled, end
            if entry:
                matches.append(PhraseMatch(entry.value, first, last))
        return matches

    def start_at(self, word: Word) -> PhraseStart:
        letters = self._continuations.get(word.folded, "")
        whole = END in letters or (word.inflected and word.base in self._spellings)
        return PhraseStart(self.version, self._keys.get(word.key), letters, whole)

    def spelled_at(self, tokens: Sequence[Word], first: int) -> tuple[T | None, int]:
        """The value of the longest phrase whose letters start at `first`, and where they end."""
        entry, last = self._by_letters(tokens, first)
        return (entry.value if entry else None), last

    def _add_keys(self, keys: Iterable[str], entry: PhraseForm) -> None:
        self.version = object()
        node = self._keys
        for key in keys:
            node = node.setdefault(intern(key), {})
        node[ENTRIES] = _ranked(node.get(ENTRIES, ()), entry)

    def _add_letters(self, letters: str, entry: PhraseForm) -> None:
        self.version = object()
        self._spellings[letters] = _ranked(self._spellings.get(letters, ()), entry)
        following = END
        while letters and following not in (known := self._continuations.get(letters, "")):
            self._continuations[intern(letters)] = intern(known + following)
            letters, following = letters[:-1], letters[-1]

    def _by_keys(
        self, tokens: Sequence[Word], first: int, node: dict[str, Any]
    ) -> tuple[PhraseForm | None, int]:
        """`node` is where the key of `tokens[first]` leads."""
        best: tuple[PhraseForm | None, int] = None, first
        last, size, skipped = first + 1, len(tokens), 0
        while True:
            if ENTRIES in node:
                for entry in node[ENTRIES]:
                    if not (entry.opens or entry.closes) or self._fits_anchors(
                        entry, tokens, first, last
                    ):
                        best = entry, last
                        break
                if len(node) == 1:
                    return best
            while last < size and (key := tokens[last].key) not in node:
                if skipped == _MOST_SKIPPED or not self._may_intervene(tokens, last):
                    return best
                skipped += 1
                last += 1
            if last == size:
                return best
            node = node[key]
            last += 1

    def _by_letters(self, tokens: Sequence[Word], first: int) -> tuple[PhraseForm | None, int]:
        best: tuple[PhraseForm | None, int] = None, first
        table, continuations = self._spellings, self._continuations
        letters = ""
        last, size = first, len(tokens)
        while last < size:
            token = tokens[last]
            last += 1
            longer = letters + token.folded
            following = continuations.get(longer, "")
            if END in following:
                entries = table[longer]
            elif token.inflected and (spelling := letters + token.base) in table:
                entries = table[spelling] if self._has_base_meaning(token) else ()
            else:
                entries = ()
            for entry in entries:
                if self._is_same_word(entry, tokens, first, last) and (
                    not (entry.opens or entry.closes)
                    or self._fits_anchors(entry, tokens, first, last)
                ):
                    best = entry, last
                    break
            if following in END:  # nothing can follow
                break
            letters = longer
        return best


def without_anchors(phrase: str) -> str:
    return phrase.lstrip("^=").removesuffix("$").strip()


def _ranked(entries: tuple[PhraseForm, ...], entry: PhraseForm) -> tuple[PhraseForm, ...]:
    """The newest first, except that a derived form never hides one that a row spells out."""
    if not entries:
        return (entry,)
    return tuple(sorted((entry, *entries), key=lambda each: each.derived))


def _outranks(spelled: PhraseForm, keyed: PhraseForm, longer_by: int) -> bool:
    if spelled.derived:
        # The keys of 楽しい leave the たら of 楽しかったら to grammar; its letters would take it.
        return longer_by > 0 and spelled.value is not keyed.value
    return longer_by >= 0
