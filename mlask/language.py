"""What the analyzer needs from a language. `mlask.lang.ja.JAPANESE` is an example."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from mlask.analysis import Evidence
from mlask.lexicon import Lexicon, LexiconRow
from mlask.matching import PhraseMatch, PhraseTable
from mlask.tables import SHIPPED
from mlask.tokens import NormalizedText, TaggedText, Token, Word

Matches = Sequence[PhraseMatch[LexiconRow]]


class Fit(IntEnum):
    """How well a text fits a language. The two in the middle are for texts too short to tell."""

    NO = 0
    UNLIKELY = 1  # "merci" as English: it counts only in a conversation that is in the language
    LIKELY = 2  # "ok"
    SURE = 3


@dataclass(frozen=True, slots=True)
class ToneTrust:
    """How sure tone must be to overrule the word lists. Chosen by training/cross_validation.py."""

    after_scope: float  # to find a feeling where grammar has just ruled one out
    of_calm: float  # to take an evaluation for a plain fact
    of_calm_despite_feeling: float  # to overrule a feeling that is stated outright
    of_opposite: float  # to take such a feeling for sarcasm; never, if this is above 1


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    code: str
    """Its ISO 639-1 code."""

    name: str

    script: re.Pattern[str]
    """Finds a character that the language is written in."""

    normalize: Callable[[str], NormalizedText]
    """Unifies spellings, and remembers where each character came from."""

    tag: Callable[[str, NormalizedText], TaggedText]
    """Splits a text into words, given the text and its normalised form."""

    fit: Callable[[TaggedText], Fit]
    """Whether a text is in this language."""

    phrase_table: Callable[[], PhraseTable[Any]]
    """Makes an empty table that knows how the language inflects and respells a phrase."""

    phrase_key: Callable[[str], tuple[str, ...]]
    """Gives equal keys for two phrases that such a table cannot tell apart."""

    find_emotemes: Callable[[TaggedText, Lexicon, Matches], list[Evidence]]
    """Finds the emotemes that are words. The shared stages find marks and emoticons."""

    shifters_of: Callable[[Sequence[Word], PhraseMatch[LexiconRow]], tuple[bool, bool]]
    """Paper mode: whether a match is negated, and whether it is intensified."""

    read_in_context: Callable[[TaggedText, Matches], tuple[list[Evidence], list[range]]]
    """Default mode: gives evidence for each match, and the words that tone must not read."""

    tone_trust: ToneTrust

    preload: Callable[[], object] = lambda: None
    """Loads what the first rare text would otherwise wait for."""

    @property
    def directory(self) -> Path:
        """Holds its word lists and weights, under the same file names in every language."""
        return SHIPPED / self.code

    def tokenize(self, text: str) -> tuple[Token, ...]:
        return self.tag(text, self.normalize(text)).tokens()
