"""Makes text from outside safe to encode and to print."""

import re

# Control characters can move the cursor or retitle the window; the rest reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Text that UTF-8 can encode: a surrogate pair is joined, and a lone one becomes U+FFFD."""
    if _SURROGATE.search(text):
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text


def printable(text: str) -> str:
    """The text on one line, without characters that a terminal would take as commands."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def information(text: str) -> int:
    """Its length in Japanese characters, of which one says as much as two or three Latin letters.

    Thresholds that tell a stock phrase from someone's own words use this in place of `len`.
    """
    letters = len(text.encode("ascii", "ignore"))
    return len(text) - letters + letters * 2 // 5 if letters * 2 > len(text) else len(text)
