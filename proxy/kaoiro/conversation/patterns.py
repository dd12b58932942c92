"""The notation of the signal phrases, compiled to regular expressions.

    (a|b|)   a, b or nothing          {name}   a class of words, defined in an earlier row
    ~        a word or a few          ^  $     the start and the end of a clause

Patterns run on a language's clause text, where a line break or ? stands around each sentence.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

_PIECES = re.compile(r"[()|~^$]|[^()|~^$]+")
# This many characters of a match are indexed. With 2, four times as many patterns are tried.
_OPENING_LENGTH = 3
_ANY_TEXT = "\0"  # ends an opening early, where any text may follow


@dataclass(frozen=True)
class Notation:
    """What the notation means in one language."""

    breaks: str
    """The characters that end a sentence, a question and a clause."""
    gap: str
    """The regular expression for ~."""
    trailing: str
    """The regular expression for what may stand between $ and the break."""
    literal: Callable[[str], str]
    """Writes a pattern's words as clause text has them."""
    may_end_before: re.Pattern[str] | None = None
    """A match may stop inside a word if this follows it."""
    word_start: str = ""
    """The regular expression that keeps a search from starting inside a word."""

    def special(self, piece: str) -> str:
        # A gap is captured, so that the user's own words can be cut out of the cited phrase.
        breaks = f"[{self.breaks}]"
        return {"~": f"({self.gap})", "^": breaks, "$": f"(?={self.trailing}{breaks})"}[piece]


@dataclass(frozen=True)
class ParsedPattern:
    source: str
    """The regular expression."""
    openings: frozenset[str]
    """The first characters of every possible match, by which it is indexed."""


def to_regex(written: str, notation: Notation) -> str:
    """One regular expression for a pattern that needs no index."""
    sources = (pattern.source for pattern in parse_pattern(written, notation))
    return f"{notation.word_start}(?:{'|'.join(sources)})"


def parse_pattern(written: str, notation: Notation) -> list[ParsedPattern]:
    """The top-level alternatives of a pattern whose classes are already expanded."""
    pieces = [*_PIECES.findall(written)[::-1], "|"]
    patterns = []
    while pieces:
        if pieces.pop() == ")":
            raise ValueError("a ) has no (")
        source, openings = _sequence(pieces, notation)
        patterns.append(
            ParsedPattern(source, frozenset(each.partition(_ANY_TEXT)[0] for each in openings))
        )
    return patterns


def _choice(pieces: list[str], notation: Notation) -> tuple[str, set[str]]:
    source, openings = _sequence(pieces, notation)
    while pieces and pieces[-1] == "|":
        pieces.pop()
        other, others = _sequence(pieces, notation)
        source, openings = f"{source}|{other}", openings | others
    return source, openings


def _sequence(pieces: list[str], notation: Notation) -> tuple[str, set[str]]:
    source, openings = "", {""}
    while pieces and pieces[-1] not in "|)":
        piece = pieces.pop()
        if piece == "(":
            inner, following = _choice(pieces, notation)
            if not pieces:
                raise ValueError("a ( has no )")
            pieces.pop()
            source += f"(?:{inner})"
        elif piece in "~^$":
            source += notation.special(piece)
            following = set(notation.breaks if piece == "^" else _ANY_TEXT)
        else:
            piece = notation.literal(piece)
            source += re.escape(piece)
            following = {piece[:_OPENING_LENGTH]}
        done = {
            opening
            for opening in openings
            if len(opening) == _OPENING_LENGTH or _ANY_TEXT in opening
        }
        openings = done | {
            (head + tail)[:_OPENING_LENGTH] for head in openings - done for tail in following
        }
    return source, openings
