"""Normalises English text, and keeps the offset of each character in the original.

Letter case stays, because capitals show both shouting and names.
"""

import re

from mlask.tokens import OMITTED, WINDOW, NormalizedText, both_ends, rewritten


def _character_table() -> dict[int, str]:
    table = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width ASCII
    blanks = [*range(0x20), *range(0x7F, 0xA1), *range(0x2000, 0x200B), *range(0xD800, 0xE000)]
    table |= dict.fromkeys([*blanks, 0x3000], " ")
    for characters, replacement in {
        "\n\r\u2028\u2029": "\n",
        "‘’´ʼ": "'",
        "“”„": '"',
        "‼❗❕": "!",
        "⁉❓❔": "?",
        "–": "—",
    }.items():
        table |= dict.fromkeys(map(ord, characters), replacement)
    return table


_CHARACTERS = _character_table()
# Searching for the few characters that change is several times faster than str.translate.
_TO_UNIFY = re.compile(f"[{re.escape(''.join(map(chr, _CHARACTERS)))}]")
_UNSEEN = re.compile("[\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff]+")
_REWRITES = re.compile(
    r"(?P<code>```.*?(?:```|\Z)|(?<!\w)`[^`\n]{1,200}`"
    r"|(?:https?://|www\.(?=\w))\S*[^\s.,!?)]"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.-]*\w"
    r"|(?<![\w@])@\w{2,40})"  # a handle, such as @BestRail, is a name
    f"|{_UNSEEN.pattern}",
    re.DOTALL,
)


def normalize(text: str) -> NormalizedText:
    """Unify quotation marks and blanks, and blank out code and addresses."""
    found = both_ends(text, "\n") if len(text) > 2 * WINDOW else NormalizedText(text, (), False)
    text = found.text
    if not (text.isascii() and text.isprintable()):
        text = found.text = _TO_UNIFY.sub(_unified, text)
        if not text.isascii() and _UNSEEN.search(text):
            return rewritten(found, _REWRITES, _rewrite)
    if "@" in text or "`" in text or "://" in text or "www." in text:
        return rewritten(found, _REWRITES, _rewrite)
    return found


def _unified(found: re.Match[str]) -> str:
    return _CHARACTERS[ord(found[0])]


def _rewrite(found: re.Match[str]) -> str:
    return OMITTED if found.lastgroup else ""
