"""Normalises text for the tagger, and keeps the offset of each character in the original."""

import re
import unicodedata

from mlask.tokens import LINE_END, OMITTED, SPACE, WINDOW, NormalizedText, both_ends, rewritten


def _character_table() -> dict[int, str]:
    table = {code: chr(code).lower() for code in range(0x21, 0x7F)}
    for code in range(0xFF01, 0xFF9E):
        table[code] = unicodedata.normalize("NFKC", chr(code)).lower()
    # NUL would end the tagger's input, and a lone surrogate cannot be encoded for it.
    blanks = [*range(0x21), *range(0x7F, 0xA1), *range(0x2000, 0x200B), *range(0xD800, 0xE000)]
    table |= dict.fromkeys(blanks, SPACE)
    for characters, replacement in {
        "\n\r\u2028": LINE_END,
        "!！‼❗❕": "！",
        "?？⁉❓❔": "？",
        "~～〰": "〜",
        ",，": "、",
        "‥⋯": "…",
        "ﾞ\u3099": "゛",
        "ﾟ\u309a": "゜",
    }.items():
        table |= dict.fromkeys(map(ord, characters), replacement)
    return {code: new for code, new in table.items() if new != chr(code)}


_CHARACTERS = _character_table()
_TO_TRANSLATE = re.escape("".join(map(chr, _CHARACTERS)))
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_REWRITES = re.compile(
    # No rewrite starts at a kanji or at most kana. Saying so first spares trying each of them.
    r"(?:(?![一-鿿か-ぢつ-を])|(?=.[゛゜]))(?:"
    r"(?P<code>```.*?(?:```|\Z)|`[^`\u2029ω∀д´・;]{1,200}(?<![(_])`(?![)´])"
    r"|(?:https?://|www\.(?=[a-z0-9]))[!-~？！〜]+"
    # An address runs on into Japanese only if a space shows where it ends.
    r"(?:(?<=[/=#_])(?![をがはのにでとっも、。])[^\u3000\u2029]{1,200}(?=[\u3000\u2029]))?"
    r"|(?<![a-z0-9._+-])[a-z0-9._+-]{1,64}@[a-z0-9-]+\.[a-z0-9.-]+)"
    r"|(?P<blank>[\u3000\u2029]{2,})"
    r"|(?P<unseen>[\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff]+)"
    r"|(?P<voiced>[うか-とは-ほウカ-トハ-ホ]゛|[は-ほハ-ホ]゜)"
    # すごーい and だーいすき lose the bar; うれしーー and うぜぇぇ keep one, like the dictionary.
    r"|(?P<inner>(?<=[ぁ-ゖ])(?<![わおはほへ])[ー〜]+(?=[いっ]))"
    r"|(?P<long>(?:(?<=[ぁ-ゖ])(?!(?<=ふ)[ぁぃぇぉ]|(?<=[てで])ぃ)|(?<=[ァ-ヶ])(?=[ー〜]))"
    r"[ー〜ぁぃぅぇぉ]+)"
    r"|(?P<repeated>(?P<kana>[あいうえおっんアイウエオッァィゥェォ])(?P=kana){2,}|っっ))",
    re.DOTALL,
)
# Most utterances need no change. This opens with one class, which `re` scans for much faster.
_MAY_CHANGE = re.compile(
    f"([{_TO_TRANSLATE}"
    r"`@/w〜ーぁぃぅぇぉ゛゜\u3000\u2029\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff"
    r"あいうえおっんアイウエオッァィゥェォ])"
    r"(?:(?<![あいうえおっんァ-ヶ])(?<![ァ-ヶ]ー)|\1\1|(?<=っ)っ)"
)


def hiragana(text: str) -> str:
    return text.translate(_HIRAGANA)


def normalize(text: str) -> NormalizedText:
    """Unify widths and case, shorten lengthened spellings, and blank out code and addresses."""
    found = both_ends(text, LINE_END) if len(text) > 2 * WINDOW else NormalizedText(text, (), False)
    if _MAY_CHANGE.search(found.text):
        found.text = found.text.translate(_CHARACTERS)
        if _MAY_CHANGE.search(found.text):
            return rewritten(found, _REWRITES, _rewrite)
    return found


def _rewrite(found: re.Match[str]) -> str:
    """The replacement, which is never longer than what it replaces."""
    text = found[0]
    match found.lastgroup:
        case "code":
            return OMITTED
        case "blank":
            return LINE_END if LINE_END in text else SPACE
        case "voiced":
            mark = "\u3099" if text[1] == "゛" else "\u309a"
            return unicodedata.normalize("NFC", text[0] + mark)[0]
        case "long":
            return "ー"
        case "repeated":
            # かわいいいい and いいいい end in a word's own two い; たのしいいい in one.
            before = found.string[max(found.start() - 1, 0) : found.start()]
            return "いい" if text[0] == "い" and before in "わこもはがでてちと、。" else text[0]
        case _:
            return ""
