"""Finds street addresses and postcodes of North America, Britain, Australia and India."""

import re
from collections.abc import Iterator

from kaoiro.privacy.english.words import GRAMMAR, UNIT, is_common
from kaoiro.privacy.shared import ADDRESS, POSTAL, Span

_CONTEXT = 30  # characters before a number that may say that it starts an address

_STATES = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|P[AR]|RI|S[CD]"
    "|T[NX]|UT|V[AT]|W[AIVY]"
)
_BRITISH = r"[a-z]{1,2}\d[a-z\d]? ?\d[abd-hjlnp-uw-z]{2}"
_CANADIAN = r"[a-ceghj-npr-tvxy]\d[a-z][ -]?\d[a-z]\d"
_ANY_POSTCODE = rf"(?i:{_BRITISH}|{_CANADIAN}|\d{{5}}(?:-\d{{4}})?|\d{{3}} ?\d{{3}}|\d{{4}})\b"
_POSTCODES = [
    re.compile(pattern)
    for pattern in (
        # "PS5 1TB" and "A4 2nd" have a British postcode's shape.
        rf"(?i)(?<![\w#-])(?P<code>{_BRITISH}(?<![gt]b|st|nd|rd|th|hz|hr|ft|lb)|{_CANADIAN})\b",
        rf"(?:[a-z],? (?!ID|OR|IN|OK)|, )(?:{_STATES}),? (?P<code>\d{{5}}(?:-\d{{4}})?)\b",
        r"\b(?:NSW|VIC|QLD|TAS|ACT|[a-z]{3},? (?:WA|SA|NT)),? (?P<code>\d{4})\b",
        r"(?<![\w-])(?P<code>\d{5}-\d{4})(?![\w-])",
        r"(?i)(?<![\w-])(?P<code>\d{4,6}) is (?:my|the) (?:zip|post(?:al)? ?code)",
        r"(?i)\b(?:zip(?: ?code)?|post(?:al)? ?code|pincode|eircode)"
        r"(?:'s| is| was| should be| to| of)?"
        rf"[ :#-]{{1,3}}(?P<code>{_ANY_POSTCODE}|[a-z]\d\d ?[a-z\d]{{4}}\b)(?! ?{UNIT})",
    )
]

_STREETS = (
    "street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|crescent|cres|terrace|parkway|pkwy|hwy"
    "|mews|marg|nagar|esplanade|pde|tce|gdns"
)
# These are everyday words too: "a 2 hour drive", "3 easy ways".
_MAYBE_STREETS = (
    "drive|dr|way|close|court|ct|place|pl|square|sq|circle|cir|highway|grove|gardens|park|hill|row"
    "|walk|parade|trail|loop|plaza|quay|rise|view|green|broadway|colony|cross"
)
_HOUSE = r"\d{1,5}[A-Za-z]?(?:[/-]\d{1,5}[A-Za-z]?)?"
_ROOM = (
    r"(?i:(?:apt|apartment|flat|unit|suite|ste|floor|house|plot|block|sector|h\.? ?no)\b"
    r"\.? ?(?:no\.? ?|#)?|#)"
    r"(?:[A-Za-z]-?)?\d{1,5}[A-Za-z]?\b"
)
_WORD = r"(?:[^\W\d_][\w'-]{0,24}+\.?|\d{1,3}(?:st|nd|rd|th))"
_STREET = re.compile(
    rf"(?<![\w$£€₹.:/-])(?:{_ROOM},? )?(?P<house>{_HOUSE}),? (?P<name>(?:{_WORD} ){{1,4}}?)"
    rf"(?i:(?P<sure>{_STREETS})|(?P<maybe>{_MAYBE_STREETS}))\b(?!-)(?i: (?:{_STREETS})\b)?"
)
_PROPER = r"[A-Z][\w'-]{1,24}+"
_PLACE = rf"{_PROPER}(?: {_PROPER}){{0,2}}+"
_OTHER_START = re.compile(
    r"\b(?i:p\.? ?o\.? box|post office box) #?\d{1,6}\b"
    rf"|(?<![\w-])(?!#)(?:{_ROOM}|[A-Z]-\d{{1,4}})"
    rf"(?=, (?:{_ROOM}|(?:\d{{1,5}} )?{_PROPER}(?: {_PROPER}|,)))"
    rf"|(?<![\w.])\d{{1,4}},? (?i:rue|calle|avenida)(?: [a-z]{{2,3}}){{0,2}} {_PLACE}"
    # A house with a name, or none: Rose Cottage, Mill Lane, Upton, CH2 1AB.
    rf"|\b(?:{_PLACE}, ){{0,2}}{_PLACE}(?<=[a-z])(?=(?:, {_PLACE}){{1,3}},? (?i:{_BRITISH})\b)"
)
_CUE = r"(?i:\baddress(?: is| to|:)|\b(?:live|living|lives) (?:at|on|in)|\bmoved to)"
_AFTER_CUE = re.compile(
    rf"{_CUE}:? (?P<start>{_HOUSE},? (?!(?i:{UNIT})){_PROPER}(?: {_PROPER}){{0,3}})"
)
_LEADS_TO_ADDRESS = re.compile(rf"(?:{_CUE}|(?i:\b(?:to|at|is|it's|its))):? $|\A$")
_MEASURE = re.compile(
    rf"{UNIT}|(?:hard|flash|usb|ssd|disk|wheel|star|different|other|more)\b", re.I
)
# What may follow the street: a flat, a compass point, a town, a state and a postcode.
_PART = re.compile(
    rf"(?P<gap>\.?,? ?\n|\.?, ?|\.? (?:- )?)"
    rf"(?:(?:{_ROOM}|\d{{1,2}}(?:st|nd|rd|th) [A-Za-z]{{3,6}}\b)"
    rf"|(?P<code>{_ANY_POSTCODE})(?![ ,.-]?\d{{3}}| ?{UNIT})|(?P<word>[^\W\d_][\w'-]{{0,24}}+))"
)
_MOST_PARTS = 10


def addresses(text: str) -> Iterator[Span]:
    for found in _STREET.finditer(text):
        if _is_street(found):
            yield found.start(), _end(text, found.end()), ADDRESS
    for found in _OTHER_START.finditer(text):
        yield found.start(), _end(text, found.end()), ADDRESS
    for found in _AFTER_CUE.finditer(text):
        yield found.start("start"), _end(text, found.end()), ADDRESS
    for pattern in _POSTCODES:
        for found in pattern.finditer(text):
            yield *found.span("code"), POSTAL


def _is_street(found: re.Match[str]) -> bool:
    words = found["name"].lower().split()
    if _MEASURE.match(words[0]) or _MEASURE.match(words[-1]):
        return False
    is_capitalised = (
        found["name"][0].isupper() and found[0][found.end("name") - found.start()].isupper()
    )
    if not is_capitalised and not GRAMMAR.isdisjoint(words):
        return False  # "left at 5 on the street"
    before = found.string[max(found.start() - _CONTEXT, 0) : found.start()]
    is_named = not all(map(is_common, words))
    return bool(found["sure"] or is_capitalised or (is_named and _LEADS_TO_ADDRESS.search(before)))


def _end(text: str, street_end: int) -> int:
    """A word in lower case or after a full stop counts only if a postcode comes after it."""
    end = at = street_end
    is_sure = True
    for _ in range(_MOST_PARTS):
        if not (part := _PART.match(text, at)):
            break
        at, word = part.end(), part["word"]
        if part["code"]:
            return at
        if (
            word
            and word.lower() in GRAMMAR
            and word != "in"
            and not re.fullmatch(f"{_STATES}|ON", word)
        ):
            break
        if word:
            is_sure &= word[0].isupper() and part["gap"] in (" ", ", ", "., ", ",")
        if is_sure:
            end = at
    return end
