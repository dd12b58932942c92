"""Puts the English rules together."""

import re
from collections.abc import Iterator

from kaoiro.privacy.english.addresses import addresses
from kaoiro.privacy.english.names import names
from kaoiro.privacy.english.numbers import labelled_numbers, long_numbers
from kaoiro.privacy.shared import (
    ADDRESS,
    EMAIL,
    NAME,
    NUMBER,
    PERSONAL_DATE,
    PHONE,
    POSTAL,
    Span,
    emails,
)

_PLACEHOLDERS = {
    PHONE: "[phone]",
    EMAIL: "[email]",
    POSTAL: "[postcode]",
    NUMBER: "[number]",
    NAME: "[name]",
    ADDRESS: "[address]",
    PERSONAL_DATE: "[date]",
}
_PLAIN = str.maketrans("’‘\u00a0\u202f\u2009\t\r", "''     ")
_DIGIT = re.compile(r"\d")
# An @ also means "at" and mentions someone: "2 @ 4.99", "see you @ noon", "thanks @support".
_EMAIL = re.compile(r".*(?:\S@[^\W\d]{3}|(?:\S@|@ ).*\.[^\W\d]{2}| @.*\.(?:com?|net|org|edu)\b)")
_SPELLED_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}+(?: (?:dot|underscore) \w{1,30}+){0,3}+"
    r"(?: ?[\[(]at[\])] ?[\w-]{1,63}+(?:(?:\.| ?[\[(]dot[\])] ?| dot )[a-z]{2,24}+){1,3}"
    r"| at [\w-]{1,63}+(?:(?: ?[\[(]dot[\])] ?| dot )[a-z]{2,24}+){1,3}"
    r"| at (?:gmail|hotmail|outlook|yahoo|icloud)(?:\.[a-z]{2,3}){1,2})",
    re.IGNORECASE,
)
_SPELLED_AT = re.compile(r"[ \[(]at[ \])]", re.IGNORECASE)


def spans(folded: str) -> list[Span]:
    text = folded.translate(_PLAIN)
    found = [*_emails(text), *_in_any_text(text), *long_numbers(text)]
    return [(start, end, _PLACEHOLDERS[placeholder]) for start, end, placeholder in found]


def among_japanese(folded: str) -> Iterator[Span]:
    """Leaves out numbers without a label, since only the Japanese rules know their units."""
    return _in_any_text(folded.translate(_PLAIN))


def _in_any_text(text: str) -> Iterator[Span]:
    if _DIGIT.search(text):
        yield from labelled_numbers(text)
        yield from addresses(text)
    yield from names(text)


def _emails(text: str) -> Iterator[Span]:
    for start, end, placeholder in emails(text):
        if _EMAIL.match(text, start, end):
            yield start + (text[start] == "'"), end, placeholder
    for found in _SPELLED_EMAIL.finditer(text) if _SPELLED_AT.search(text) else ():
        yield *found.span(), EMAIL
