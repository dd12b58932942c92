"""Chooses the rules by the text's own script, and replaces what they find."""

import re

from kaoiro.privacy import english, japanese
from kaoiro.privacy.shared import FOLD, Span, emails

# Kana, kanji, and the punctuation and full-width forms that only a Japanese keyboard gives.
_JAPANESE = re.compile("[\u3000-\u9fff\uf900-\ufaff\uff01-\uffef\U00020000-\U0003ffff]")
_LATIN = re.compile("[A-Za-z][A-Za-z0-9]")
# Not a part of an e-mail address or of a code, which Japanese users also send alone.
_WORD = re.compile(r"(?<![\w@.+-])[^\W\d_A-Za-z]{0,2}[A-Za-z][^\W\d_]++(?![\w@]|[-.+_][\w@])")


def mask(text: str, language: str | None = None) -> str:
    """Replace names, phone numbers, addresses and other identifying numbers.

    The placeholders are in the text's language, so that a masked text is still read in it.
    `language` is the turn's, and decides only for a text without a word.
    """
    folded = text.translate(FOLD)
    is_japanese = _JAPANESE.search(text)
    if is_japanese or not (language == "en" or _WORD.search(text)):
        spans = [*emails(folded), *japanese.numbers(folded, text), *japanese.names(text)]
        if spans or is_japanese:
            if _LATIN.search(_replaced(folded, spans)):
                spans += english.among_japanese(_JAPANESE.sub("|", folded))
            return _replaced(text, spans)
    return _replaced(text, english.spans(folded))


def _replaced(text: str, spans: list[Span]) -> str:
    """Spans that overlap become one. Of two that are equal, the first gives the placeholder."""
    pieces: list[str] = []
    done = 0
    for start, end, placeholder in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += text[done:start], placeholder
        done = max(done, end)
    return "".join(pieces) + text[done:]
