"""What of a user's text may leave the proxy.

Masking finds spans in a *shadow* of the text, where full-width characters are plain and every
character keeps its place, and replaces them in the text as written. It errs toward masking.
Every pattern is anchored or bounded, so the time is linear in the text.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache

TEXT_LIMIT = 4000
"""The most characters of one turn that an event or a log record carries."""

PHONE, EMAIL, POSTAL, NUMBER, NAME = "[電話番号]", "[メール]", "[郵便番号]", "[番号]", "[氏名]"

_Span = tuple[int, int, str]


class TextPolicy(StrEnum):
    PHRASES = "phrases"  # only what matched the lexicons
    MASKED = "masked"
    FULL = "full"


_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}
# An input method turns a typed hyphen into any of these, the long vowel mark included.
_HYPHENS = dict.fromkeys(map(ord, "‐‑‒–—―−ーｰ─━﹣"), ord("-"))
_NUMERALS = {ord(numeral): ord(str(n)) for n, numeral in enumerate("〇一二三四五六七八九")}
_SHADOW = _PLAIN | _HYPHENS | _NUMERALS

_EMAIL = re.compile(r"(?<![\w.%+'-])[\w.%+'-]++ ?@ ?[\w-]++(?:[.。][\w-]++)*+", re.ASCII)
_DATE = re.compile(r"(?<![\d-])(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d(?![-.]?\d)")
_DIGITS = re.compile(r"(?:〒 ?|\+|\((?=\d{1,5}\)))?\d(?:[-\s().・/_の\u200b]{0,3}+\d)*+")
_UNIT = re.compile(r" ?(?:円|万|億|人|件|個|回|点|年|ポイント|ドル|km|%)")
_SHORT_SECRET = re.compile(
    r"(?:暗証番号|セキュリティ-?コ-ド|認証コ-ド|確認コ-ド|下\d[桁ケ]タ?|CV[VC]|PIN)\D{0,5}(\d{3,6})(?!\d)",
    re.IGNORECASE,
)
_CUT_SHORT = re.compile(r"[\w.%+@() -]{0,80}", re.ASCII)


def mask(text: str) -> str:
    """Replace phone numbers, e-mail addresses, postal codes, long numbers and personal names."""
    shadow = text.translate(_SHADOW)
    spans = [(*found.span(), EMAIL) for found in _EMAIL.finditer(shadow)]
    spans += _numbers(shadow)
    pieces, done = [], 0
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += text[done:start], label
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _numbers(shadow: str) -> Iterator[_Span]:
    for found in _SHORT_SECRET.finditer(shadow):
        yield *found.span(1), NUMBER
    shadow = _DATE.sub(lambda date: "#" * len(date[0]), shadow)
    for found in _DIGITS.finditer(shadow):
        written = found[0]
        digits = sum(map(str.isdecimal, written))
        if digits < 7 or (digits < 10 and _UNIT.match(shadow, found.end())):
            continue
        if digits == 7 and (written[0] == "〒" or written[3] == "-"):
            yield *found.span(), POSTAL
        elif written[0] == "+" or (digits in (10, 11) and written.lstrip("(")[0] == "0"):
            yield *found.span(), PHONE
        else:
            yield *found.span(), NUMBER


def clipped(text: str) -> str:
    """At most TEXT_LIMIT characters. Half a number or address would escape masking, so it goes."""
    if len(text) <= TEXT_LIMIT:
        return text
    text = text[: TEXT_LIMIT - 1]
    tail = _CUT_SHORT.match(text[:-81:-1].translate(_SHADOW))
    return text[: len(text) - (tail.end() if tail else 0)] + "…"


def encodable(text: str) -> str:
    """The text without halves of surrogate pairs, which UTF-8 cannot carry."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


# Several sinks ask for the same turn within moments.
_mask_recent = lru_cache(maxsize=128)(mask)


def shown(text: str, policy: TextPolicy) -> str | None:
    """The text as the policy lets it be published, or None if it lets none be."""
    if policy == TextPolicy.PHRASES:
        return None
    text = encodable(clipped(text))
    return text if policy == TextPolicy.FULL else _mask_recent(text)
