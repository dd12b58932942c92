"""How much of a text may leave the proxy."""

import re
from enum import StrEnum

from kaoiro.privacy.shared import FOLD

TEXT_LIMIT = 4000
"""The most characters of one turn that an event or a log record carries."""

_LONGEST_CUT = 80  # characters of a number or an e-mail address that clipping may cut through
_CUT_SHORT = re.compile(r"[\w.%+@() -]*", re.ASCII)


class TextPolicy(StrEnum):
    PHRASES = "phrases"  # only what matched the lexicons
    MASKED = "masked"
    FULL = "full"


def clipped(text: str, limit: int = TEXT_LIMIT) -> str:
    """Cut a text to this many characters.

    If the cut goes through a number or an address, its first part is removed too, because masking
    would not recognise it.
    """
    if len(text) <= limit:
        return text
    text = text[: limit - 1]
    tail = _CUT_SHORT.match(text[-_LONGEST_CUT:][::-1].translate(FOLD))
    return text[: len(text) - (tail.end() if tail else 0)] + "…"
