"""Text to tokens with offsets. The only user of fugashi."""

import shlex
import threading
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import fugashi
import unidic_lite

from mlask.normalization import LINE_END, SPACE, Normalized, hiragana, normalize

STOP = "。"  # the key of whatever ends a sentence, except a question mark
QUESTION = "？"
PAUSE = "、"
TOPIC = "は"  # the key of が, を, は and も, which stand in for each other in a phrase
POTENTIAL = "+can"
IMPERATIVE = "+do"
VOLITIONAL = "+let"


class Token(NamedTuple):
    """A word of the normalised text. `start` and `end` index the text as given."""

    surface: str
    lemma: str  # UniDic's, which unifies spellings: うれしく is 嬉しい
    pos: str  # 名詞, 動詞, 助詞 ...
    subpos: str  # 固有名詞, 終助詞 ...
    form: str  # 連用形, 命令形 ... or empty
    key: str  # what phrases are matched by: the lemma, with grammar words unified
    folded: str  # the surface, with katakana as hiragana
    base: str  # `folded` in dictionary form
    reading: str  # in hiragana; empty for a word that the dictionary lacks
    native: bool  # in the dictionary, and neither a loanword nor a name
    personal: bool  # a person's name
    start: int
    end: int


# Reading nodes' features is slower, and unsafe: they change at the next parse.
_KNOWN = r"%m\t%f[0]\t%f[1]\t%f[4]\t%f[5]\t%f[6]\t%f[7]\t%f[10]\t%f[12]\t%f[17]\t%f[20]\t%f[2]\n"
_UNKNOWN = r"%m\t%f[0]\t%f[1]\t\t\t\t%m\t%m\t\t\t\t\n"
_SYNONYMS = {
    "無い": "ない",
    "ず": "ない",
    "へん": "ない",
    "ひん": "ない",
    "致す": "為る",
    "です": "だ",
    "てる": "居る",
    "とる": "居る",
}
_MOST_WORDS = 30_000

_words: dict[str, tuple[Any, ...]] = {}
_lock = threading.Lock()


def tokenize(text: str) -> tuple[Token, ...]:
    """The tokens of any text. Of a very long one, only those of its beginning and end."""
    return tag(normalize(text))


def tag(normalized: Normalized) -> tuple[Token, ...]:
    text, offsets, _ = normalized
    if not text:
        return ()
    with _lock:
        lines = _tagger().parse(text).split("\n")
    lines.pop()
    tokens = []
    position, start = 0, offsets[0]
    for line in lines:
        word = _words.get(line) or _word(line)
        position += len(word[0])
        end = offsets[position]
        tokens.append(tuple.__new__(Token, word + (start, end)))  # noqa: RUF005 (the hot loop)
        start = end
    return tuple(tokens)


@cache
def _tagger() -> Any:
    """One for the process, because each one leaks its memory maps."""
    # Naming the dictionary keeps an installed `unidic`, with or without its data, out of it.
    directory = Path(unidic_lite.DICDIR)
    arguments = ["-r", str(directory / "mecabrc"), "-d", str(directory), "-O", ""]
    tagger = fugashi.GenericTagger(shlex.join([*arguments, "-F", _KNOWN, "-U", _UNKNOWN]))
    if "\t嬉しい\t" not in tagger.parse("うれしく"):
        raise RuntimeError(
            f"the dictionary in {directory} is not unidic-lite 1.0.8; "
            "run: pip install --force-reinstall unidic-lite==1.0.8"
        )
    return tagger


def _word(line: str) -> tuple[Any, ...]:
    cells = line.split("\t")
    surface, pos, subpos, kind, form, sound, lemma, base, origin, reading, base_sound = cells[:11]
    form = form.partition("-")[0]
    if sound:
        lemma = lemma.partition("-")[0] or lemma  # ハッピー-happy
    elif not any(map(str.isalnum, surface)):
        pos, subpos = "補助記号", "一般"
    key = _key(surface, lemma, pos, subpos, form)
    if pos == "動詞" and kind.startswith("下一段") and len(base_sound) > len(sound) and (
        sound[-2:-1] != base_sound[-2:-1] and base_sound[-2] != "ジ"
    ):  # fmt: skip
        key = lemma + POTENTIAL  # 使える shares the lemma of 使う, but 使えない is not 使わない
    native = origin in ("和", "漢", "混")
    folded = hiragana(surface)
    word = (
        *(surface, lemma, pos, subpos, form, key),
        *(folded, hiragana(base), hiragana(reading), native, cells[11] == "人名"),
    )
    if len(_words) >= _MOST_WORDS:
        _words.clear()
    if len(surface) <= 16:
        _words[line] = word
    return word


def _key(surface: str, lemma: str, pos: str, subpos: str, form: str) -> str:
    if pos in ("補助記号", "記号", "空白"):
        if QUESTION in surface:
            return QUESTION
        if any(mark in surface for mark in ("。", "！", LINE_END)) or surface == ".":
            return STOP
        return PAUSE if surface in (SPACE, "…") else surface
    if pos == "助詞":
        if lemma in ("は", "も") or (subpos == "格助詞" and lemma in ("が", "を")):
            return TOPIC
        return "けれど" if lemma == "が" else lemma
    if pos == "助動詞":
        if form == "仮定形" and lemma in ("た", "だ"):
            return "たら" if lemma == "た" else "なら"
        if form == "意志推量形" and lemma in ("だ", "です", "や"):
            return "だろう"
        if lemma == "だ" and surface in ("で", "じゃ", "に"):
            return "に" if surface == "に" else "で"
    if form == "命令形":
        return _SYNONYMS.get(lemma, lemma) + IMPERATIVE
    if form == "意志推量形":
        return lemma + VOLITIONAL
    return _SYNONYMS.get(lemma, lemma)
