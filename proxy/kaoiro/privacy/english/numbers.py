"""Finds phone numbers, cards, identifiers and personal dates in English text."""

import re
from collections.abc import Iterator

from kaoiro.privacy.english.words import UNIT
from kaoiro.privacy.shared import (
    CLOCK,
    DATE,
    FEWEST_SECRET_DIGITS,
    NUMBER,
    PERSONAL_DATE,
    PHONE,
    Span,
    count_digits,
)

_FEWEST_DIGITS = 7  # a local phone number; a shorter number identifies nobody
_PHONE_DIGITS = range(9, 16)  # with a leading zero, and at most what E.164 allows
_CONTEXT = 40  # characters before a number that may say what it is


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_LOOK_ALIKES = (
    DATE,
    CLOCK,
    _pattern(
        r"(?<![\d+./-])[0-3]?\d([-/.])[0-3]?\d\1(?:19|20)?\d\d(?![-/.]?\d)"  # 12/03/2026
        r"|(?:[$£€₹¥]|\b(?:usd|gbp|eur|aud|cad|inr|rs)\.?) ?\d[\d,]{0,14}+(?:\.\d\d?)?"
        r"(?: ?- ?\d{1,7}+(?:\.\d\d)?(?![ .-]?\d))?"
        rf"|(?<![\d.+-])(?<!\d{{3}} )(?:[1-9]\d{{0,6}}+ ?- ?)?[1-9]\d{{0,8}}+(?:\.\d+)? ?{UNIT}"
        r"|\b0x[\da-f]{1,16}\b|\bv\d[\d.]{0,30}"
    ),
)
_RUN = _pattern(
    r"(?:\(?\+ ?|\((?=\d{1,5}\)))?\d(?:(?:[-./ ]| [-./] |\) ?-?| ?\(|  )?\d)*+"
    r"(?P<extension>,? ?(?:x|ext\.?|extension) ?\d{1,6}\b)?"
)
_NORTH_AMERICAN = re.compile(r"(?:1\D{0,2})?\(?[2-9]\d\d\D{0,3}\d{3}\D{0,3}\d{4}")
_INDIAN = re.compile(r"(?:91\D?)?[6-9]\d{4}\D?\d{5}|1[38]00\D\d{3}\D\d{3,4}")
_SOCIAL_SECURITY = re.compile(r"\d{3}[- ]\d\d[- ]\d{4}")
_NOT_AN_IDENTIFIER = re.compile(
    r"\d{1,3}\.\d+|\d+\.\d\d?"  # a decimal
    r"|(?=(?:\d+\.)*\d(?:\.|$))\d{1,3}(?:\.\d+){2,4}"  # a version has a part of one digit
    r"|(?:(?:19|20)\d\d|[1-9]\d{0,3}00|[1-9]\d?0)(?:\D+(?:(?:19|20)\d\d|[1-9]\d{0,3}00|[1-9]\d?0))+"
    r"|[1-9]\d(?:[ /]+[1-9]\d){3}|[1-9]\d?(?: +|-)[1-9]\d? (?:19|20)\d\d"  # sizes; a date
    r"|\d+\.\d\d(?:[ /-]+\d+\.\d\d)+"  # prices
    r"|\d\d?/\d\d? ?- ?\d\d?/\d\d?|[01]\d[03]0 ?- ?[012]\d[03]0"  # ranges of days and of hours
)
_CALL_ME = _pattern(
    r"\b(?:(?:tele|cell)?phone|mobile|cell|tel|call|ring|text|fax|whatsapp|reach|landline)\b\D*$"
)
# What these number is the same for every customer.
_IMPERSONAL = _pattern(
    r"\b(?:error|status|fault|exit|model|part|product|item|sku|isbn|ean|upc|version|build|firmware"
    r"|kb|port|page|line|promo(?:tion(?:al)?)?|discount|coupon|flight|train|bus|room|seat|area|country"
    r"|dial(?:l?ing)?|colou?r|graphics|video|sd|memory|gift|zip|post(?:al)?)"
    r"(?: (?:code|number|no\.?|id))?(?: is)?[ :#-]{0,3}$"
)
_CODE_START, _CODE_END = re.compile(r"(?:[A-Z\d]{1,12}-?)?$"), re.compile(r"[A-Z\d]*")
_GROUPED_CARD = re.compile(r"(?<![\d,])\d{4}(?:[,_*\n] ?\d{4}){3}(?!\d)")
_DIGIT_WORD = r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)\b"
_SPELLED = _pattern(rf"\b{_DIGIT_WORD}(?:[ ,-]{{1,2}}{_DIGIT_WORD}){{6,}}+")

_LABEL = (
    r"(?:pin|pass ?code|otp|cv[vc]2?|csc|code|number|num|no(?=[.:])|id|account|acct|a/c|card"
    r"|ssn|social(?: security)?|sin|tfn|nino|nhs|medicare|aadhaa?r|pan|passport|licen[cs]e|plate"
    r"|iban|bsb|routing|ref|reference|policy|member(?:ship)?|confirmation|mrn"
    r"|(?:order|booking|ticket|case|invoice|claim|customer|tracking)(?= ?#)"
    r"|(?:ending|ends) (?:in|with)|ending|card ends|x{4}|last (?:four|[3-6])(?: digits)?|digits)"
)
# Any other word would start a new thought: "my account was charged 250".
_LINK = (
    r"(?: (?:on|of|for|from|in) (?:my|the|your|this|that|our)(?: [a-z]{1,12}){1,4}?"
    r"(?= (?:is|are|was)\b|:)"
    r"| (?:i|you|they|we)(?: [a-z]{1,12}){1,3}?(?= (?:is|was)\b)| on the back)?"
    r"(?:'s|[ :#=.,?(\"'*-]"
    r"|\b(?:is|are|was|it's|its|it|be|should|now|just|actually|to|reads|says)\b){0,9}+"
)
_VALUE = r"(?P<value>(?:[a-z]{1,8}+-?)?\d(?:[a-z\d]|[-/](?=[a-z\d])|[ .](?=\d+\b(?![/:]))){0,40}+)"
_LABELLED = (
    _pattern(rf"\b{_LABEL}\b(?={_LINK}{_VALUE}(?![,.:]\d))"),
    _pattern(rf"(?<![\w$£€₹,.-]){_VALUE} is (?:my|the|your) (?:[a-z]{{1,15}} ){{0,2}}?{_LABEL}\b"),
)
_NOT_A_VALUE = _pattern(
    rf"[\d.-]+ ?{UNIT}|\d+(?:st|nd|rd|th)\b|\d+\.\d\d\b(?!\.\d)|\d\d?/\d\d?(?:/\d+)?\b(?!/)"
    r"|(?:19|20)\d\d-\d\d-\d\d\b"
)
_BOOKING_CODE = re.compile(r"(?![A-Z]{4,}\d+$|\d+OFF)(?=.*[A-Z])[A-Z\d]{5,}")  # not WELCOME10
_SECRET = _pattern(
    r"\b(?:password|passphrase|pwd|user ?name)(?: is| was| to)?[ :=]{1,3}[\"']?"
    r"(?P<value>(?=[^\s|]{0,40}?(?:\d|[^\s|][_@#$%&*]))[^\s\"'|]{3,64}(?<![.,]))"
)
# Their shape says what they are: an IBAN, a British National Insurance number and an Indian PAN.
_SHAPED = re.compile(
    r"\b(?:[A-Z]{2}\d\d(?= ?[A-Z]{0,4} ?\d{3})(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?"
    r"|[a-z]{2}\d\d ?(?:[a-z]{4}|\d{4})(?: ?\d{4}){2,6}(?: ?\d{1,3})?"
    r"|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|[a-z]{2} ?\d\d ?\d\d ?\d\d ?[b-d]|[A-Z]{5}\d{4}[A-Z])\b"
)
_BIRTH = _pattern(
    rf"\b(?:born(?: on| in)?|birth ?(?:date|day)|date of birth|d\.?o\.?b|b-?day)\b"
    r"(?: [a-z]{1,12}){0,4}?[ :.,=-]{1,4}(?:the )?"
    rf"(?P<value>\d{{1,4}}[-/. ]\d\d?[-/. ]\d{{1,4}}|\d\d?/\d\d?|\d{{8}}|\d{{6}}|(?:19|20)\d\d"
    rf"|(?:{_DAY}[ -](?:of )?{_MONTH}|{_MONTH} (?:the )?{_DAY})(?:[, -]{{1,2}}'?\d{{2,4}})?"
    rf"|{_MONTH} \d{{4}})\b"
)
_MONTH_AND_YEAR = r"(?:0?[1-9]|1[0-2]) ?[/-] ?(?:20)?\d\d(?![/-]?\d)"
_EXPIRY = _pattern(
    r"\b(?:exp(?:ir[a-z]{1,5})?|(?:valid|good) (?:thru|through|until|till|to))\b\.?(?: date)?"
    rf"(?: (?:is|was|on|in|of|to)){{0,2}}[ :]{{0,3}}"
    rf"(?P<value>{_MONTH_AND_YEAR}|{_MONTH} 20\d\d|(?:0[1-9]|1[0-2]) ?\d\d\b(?![/-]))"
)
# A coupon expires too, so the text must be about a card, or be about nothing else.
_ABOUT_A_CARD = _pattern(
    r"(?<!gift )\b(?:card|visa|mastercard|amex|cv[vc]2?|security code)\b|\d{4}[ -]?\d{4}[ -]?\d{4}"
    r"|\A(?:(?:the|it|its|my|and|new) ){0,3}(?:exp|valid)"
)
_AFTER_A_CARD = _pattern(
    r"(?<!\d)(?:\d[ -]?){14,15}\d[ ,;|\n]{1,3}"
    rf"(?:(?P<expiry>{_MONTH_AND_YEAR})[ ,;|\n]{{0,3}})?(?:and )?(?P<code>\d{{3,4}}\b(?! ?{UNIT}))?"
)
_ON_THE_BACK = _pattern(r"(?<![\w$£€₹.,])(?P<value>\d{3,4}) on the back\b")


def long_numbers(text: str) -> Iterator[Span]:
    """Runs of digits that are long enough to identify someone, and are nothing else."""
    for found in _SPELLED.finditer(text):
        yield *found.span(), NUMBER
    if count_digits(text) < _FEWEST_DIGITS:
        return
    for pattern in _LOOK_ALIKES:
        text = pattern.sub(lambda found: "|" * len(found[0]), text)
    for found in _GROUPED_CARD.finditer(text):
        if not _NOT_AN_IDENTIFIER.fullmatch(found[0]):
            yield *found.span(), NUMBER
    for found in _RUN.finditer(text):
        start, end = found.span()
        written = found[0].removesuffix(found["extension"] or "")
        if count_digits(written) < _FEWEST_DIGITS:
            continue
        before = text[max(start - _CONTEXT, 0) : start]
        if _IMPERSONAL.search(before) and not _CALL_ME.search(before):
            continue
        if _is_phone(written, before):
            yield start, end, PHONE
        elif not _NOT_AN_IDENTIFIER.fullmatch(written):
            head, tail = _CODE_START.search(before), _CODE_END.match(text, end, end + _CONTEXT)
            yield start - len(head[0] if head else ""), tail.end() if tail else end, NUMBER


def _is_phone(written: str, before: str) -> bool:
    digits, first = count_digits(written), written.lstrip("(")[0]
    if digits > max(_PHONE_DIGITS) or before[-1:].isupper() or _SOCIAL_SECURITY.fullmatch(written):
        return False
    if first == "+" or (first == "0" and digits in _PHONE_DIGITS and written[1] != "."):
        return True
    if _NORTH_AMERICAN.fullmatch(written) or _INDIAN.fullmatch(written):
        return True
    return bool(_CALL_ME.search(before)) and not _NOT_AN_IDENTIFIER.fullmatch(written)


def labelled_numbers(text: str) -> Iterator[Span]:
    """What would not be masked but for its shape or the words beside it."""
    for pattern in _LABELLED:
        for found in pattern.finditer(text):
            start, end = found.span("value")
            before = text[max(found.start() - _CONTEXT, 0) : found.start()]
            if _IMPERSONAL.search(before) or _NOT_A_VALUE.match(text, start, end + _CONTEXT):
                continue
            if _is_secret(found["value"]) and not _is_own_phone(found, before):
                yield start, end, NUMBER
    for found in _SHAPED.finditer(text):
        yield *found.span(), NUMBER
    for found in _SECRET.finditer(text):
        if not _NOT_A_VALUE.match(text, found.start("value"), found.end() + _CONTEXT):
            yield *found.span("value"), NUMBER
    for pattern, placeholder in (_ON_THE_BACK, NUMBER), (_BIRTH, PERSONAL_DATE):
        for found in pattern.finditer(text):
            yield *found.span("value"), placeholder
    if _ABOUT_A_CARD.search(text):
        yield from _card_details(text)


def _is_secret(value: str) -> bool:
    """A booking's code, such as X7K2PQ, has few digits."""
    return bool(_BOOKING_CODE.fullmatch(value)) or count_digits(value) >= FEWEST_SECRET_DIGITS


def _is_own_phone(found: re.Match[str], before: str) -> bool:
    """In "my number is…", the label leaves it to the digits to say what they are."""
    is_long = count_digits(found["value"]) >= _FEWEST_DIGITS
    is_plain = before.lower().endswith(("my ", "your ", "new ")) or _CALL_ME.search(before)
    return bool(is_long and is_plain and found[0].lower() in ("number", "no", "num"))


def _card_details(text: str) -> Iterator[Span]:
    for found in _EXPIRY.finditer(text):
        yield *found.span("value"), PERSONAL_DATE
    for found in _AFTER_A_CARD.finditer(text):
        if found["expiry"]:
            yield *found.span("expiry"), PERSONAL_DATE
        if found["code"]:
            yield *found.span("code"), NUMBER
