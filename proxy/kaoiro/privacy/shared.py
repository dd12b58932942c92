"""What masking has in common in all languages: spans, folding, dates and e-mail addresses."""

import re
from collections.abc import Iterator

PHONE, EMAIL, POSTAL, NUMBER, NAME = "[電話番号]", "[メール]", "[郵便番号]", "[番号]", "[氏名]"
ADDRESS, PERSONAL_DATE = "[住所]", "[日付]"

FEWEST_SECRET_DIGITS = 3  # a card's security code

Span = tuple[int, int, str]

_FULL_WIDTH_OFFSET = ord("！") - ord("!")
HALF_WIDTH = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}
HALF_WIDTH[ord("\u3000")] = ord(" ")
# An input method turns a typed hyphen into any of these, the long vowel mark included.
_HYPHENS = dict.fromkeys(map(ord, "‐‑‒–—―−ーｰ─━﹣"), ord("-"))
_NUMERALS = {
    ord(numeral): ord(str(n))
    for numerals in ("〇一二三四五六七八九", "⓪①②③④⑤⑥⑦⑧⑨", "零", "○", "◯")
    for n, numeral in enumerate(numerals)
}
FOLD = HALF_WIDTH | _HYPHENS | _NUMERALS

_LATIN = "A-Za-z0-9_À-ÖØ-öø-ӿ"  # with accents, and Greek and Cyrillic
_LONGEST_MAILBOX = 64  # characters before the @, by RFC 5321
# A domain in Japanese needs a dot and a likely ending, or ランチ@渋谷 would be an address.
_DOMAIN = re.compile(
    rf" ?@ ?(?:[{_LATIN}-]++(?P<dotted>(?:[.。][{_LATIN}-]++)++)"
    r"|(?P<japanese>(?:[\w-]{1,63}+\.){1,4}(?:[A-Za-z]{2,24}|[ァ-ヶ]{2,8}|みんな|日本))"
    rf"|[{_LATIN}-]++)"
)
# These two match the text before the @ backwards.
_LATIN_MAILBOX = re.compile(rf"[{_LATIN}.%+'-]*")
_ANY_MAILBOX = re.compile(r"[\w.%+'-]*")
# Japanese has no spaces, so a particle after another script is taken as the start: 連絡は|たろう@.
_PARTICLES = (*"はがをにでものとへか", "から")
_BEFORE_MAILBOX = re.compile(rf".*(?:[^ぁ-ゖ]|[こそ]れ)(?:から|{'|'.join(_PARTICLES)})(?=..)")

DATE = re.compile(r"(?<![\d-])(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d(?![-.]?\d)")
CLOCK = re.compile(r"(?<![\d:])[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?!:?\d)")


def emails(folded: str) -> Iterator[Span]:
    for found in _DOMAIN.finditer(folded):
        at = found.start()
        backwards = folded[max(at - _LONGEST_MAILBOX, 0) : at][::-1]
        latin, whole = (_run(each, backwards)[::-1] for each in (_LATIN_MAILBOX, _ANY_MAILBOX))
        # Digits or a dot straight after Japanese continue it: たろう123@, 山田.t@.
        apart = latin and (latin[0].isalpha() or whole.removesuffix(latin).endswith(_PARTICLES))
        if apart or not (found["japanese"] or (found["dotted"] or "")[-1:].isalpha()):
            size = len(latin)
        else:
            size = len(whole) - len(_run(_BEFORE_MAILBOX, whole))
        if size:
            yield at - size, found.end(), EMAIL


def _run(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0] if found else ""


def count_digits(written: str) -> int:
    return sum(map(str.isdecimal, written))
