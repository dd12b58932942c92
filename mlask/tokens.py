"""The forms that a text takes before it is read: normalised, and then split into words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from msgspec import Struct

# Normalised Japanese has these in place of ordinary spaces and line feeds, which taggers drop.
# They stay as tokens, so the tokens cover the whole text.
SPACE = "\u3000"
LINE_END = "\u2029"
OMITTED = "\ufffc"  # stands for code, a URL or an e-mail address
UNNAMED = "<word>"  # what a model sees in place of a name, a number or an unknown word
OVERRULED = "<phrase>"  # what it sees in place of a word that is quoted, negated or the like
# Characters read at each end of a long text. The Japanese tagger is quadratic in a run of one
# script, and crashes on some very long inputs.
WINDOW = 500


# The values made for each utterance are Structs, which are built several times faster than
# dataclasses.
class NormalizedText(Struct, gc=False):
    text: str
    # Where each character, and the end, lie in the text as given. Empty if none has moved.
    offsets: Sequence[int]
    truncated: bool


def both_ends(text: str, line_end: str) -> NormalizedText:
    """The beginning and the end of a text that is longer than twice the WINDOW."""
    size = len(text)
    offsets = [*range(WINDOW + 1), *range(size - WINDOW, size + 1)]
    return NormalizedText(text[:WINDOW] + line_end + text[-WINDOW:], offsets, True)


def rewritten(
    normalized: NormalizedText, pattern: re.Pattern[str], rewrite: Callable[[re.Match[str]], str]
) -> NormalizedText:
    """Replaces each match, with something that is no longer, and keeps track of the offsets."""
    text = normalized.text
    offsets = normalized.offsets or range(len(text) + 1)
    pieces: list[str] = []
    kept: list[int] = []
    position = 0
    for found in pattern.finditer(text):
        start, end = found.span()
        replacement = rewrite(found)
        pieces += text[position:start], replacement
        kept += offsets[position : start + len(replacement)]
        position = end
    pieces.append(text[position:])
    kept += offsets[position:]
    return NormalizedText("".join(pieces), kept, normalized.truncated)


class _NotLookedUp:
    table = None


class _Lookups:
    """Holds what the phrase and emoteme tables say about a word, so that it is looked up once.

    Each value names the table that it came from, and is replaced when another table reads the word.
    """

    __slots__ = ("emoteme_start", "phrase_start")
    emoteme_start: Any
    phrase_start: Any


# Not frozen, only because a frozen dataclass takes five times as long to make.
@dataclass(slots=True, unsafe_hash=True)
class Word(_Lookups):
    """A word of the normalised text. All its occurrences share one object: do not change it."""

    surface: str
    lemma: str  # the dictionary's headword, which unifies spellings: うれしく has 嬉しい
    pos: str  # the part of speech; this and the next two use the language's own tags
    subpos: str
    form: str  # the inflected form, or empty
    key: str  # what phrases are matched by: the lemma, with grammar words unified
    folded: str  # the surface in one script or case; Japanese turns katakana into hiragana
    base: str  # `folded` in dictionary form
    reading: str  # how it is pronounced; empty for a word that the dictionary lacks
    native: bool  # in the dictionary, and neither a loanword nor a name
    personal: bool  # a person's name
    feature: str  # what a model may learn of it: UNNAMED for a name, number or unknown word
    initial: str  # the first letter of `folded`
    inflected: bool  # `base` is not `folded`
    size: int  # the length of `surface`
    grammatical: bool  # a particle or an auxiliary, with no meaning or mood of its own
    particle: bool  # any particle, even one that has a mood

    def __post_init__(self) -> None:
        self.emoteme_start = self.phrase_start = _NotLookedUp

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle leaves out the look-ups, which point into the tables."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


@dataclass(slots=True, unsafe_hash=True)
class Token(Word):
    """A word with its position. `start` and `end` index the text as it was given."""

    start: int
    end: int


class TaggedText(Struct, gc=False):
    """`words[first:last]` were typed as `text[starts[first] : ends[last]]`.

    Both lists are one longer than `words`. Where spaces are tokens too, they are the same list.
    """

    text: str
    normalized: str  # unlike `text`, its length is bounded
    words: list[Word]
    starts: list[int]
    ends: list[int]
    unknown: int = 0  # words outside the vocabulary, if the language counts them

    def tokens(self) -> tuple[Token, ...]:
        spans = zip(self.starts, self.ends[1:], strict=False)
        places = zip(map(_WORD_FIELDS, self.words), spans, strict=True)
        return tuple([Token(*word + span) for word, span in places])


_WORD_FIELDS = attrgetter(*(field.name for field in fields(Word)))
