"""Splits Japanese text into words. This is the only module that uses fugashi."""

import re
import shlex
import threading
from functools import cache
from pathlib import Path
from sys import intern
from typing import Any

import fugashi
import unidic_lite

from mlask.lang.ja.dictionary import MecabDictionary
from mlask.lang.ja.normalization import hiragana, normalize
from mlask.tokens import LINE_END, SPACE, UNNAMED, NormalizedText, TaggedText, Token, Word

# Keys that stand for more than one word, and suffixes that mark a form in a key.
STOP = "。"  # whatever ends a sentence, except a question mark
QUESTION = "？"
PAUSE = "、"
TOPIC = "は"  # が, を, は and も, which can replace each other in a phrase
POTENTIAL = "+can"
IMPERATIVE = "+do"
VOLITIONAL = "+let"

_FORMAT = r"%m\t%phl\t%c\n"  # a word's surface, context id and cost, which identify its entry
_DIRECTORY = Path(unidic_lite.DICDIR)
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
_KATAKANA_ENDING = re.compile(
    "(?<=[ァ-ヶ]{2})(?:デス|ダ|スギ)?(?:[ナネヨワゾ]{1,2}[ーァ]?|デス|ダ|スギ)$"
)
_MOODS = frozenset({"たい", "ちゃう", "ちまう", "やがる"})  # auxiliaries that show a feeling

# UniDic's features by position. An unknown word has only those before _SOUND.
_SOUND, _LEMMA, _BASE, _ORIGIN, _READING, _BASE_SOUND = 6, 7, 10, 12, 17, 20
_MOST_WORDS = 30_000  # bounds the cache's memory; chat rarely has a larger vocabulary


# The dictionary's words that were met lately, by MeCab's line for each.
_words: dict[str, Word] = {}
_lock = threading.Lock()


def tokenize(text: str) -> tuple[Token, ...]:
    """The tokens of any text. A very long text gives only those at its beginning and end."""
    return tag(text, normalize(text)).tokens()


def may_be_surname(surface: str) -> bool:
    """Whether the dictionary lists this as a surname, whatever else it may mean."""
    return any(",人名,姓," in each for each in _dictionary("sys.dic").all_features(surface))


def tag(text: str, normalized: NormalizedText) -> TaggedText:
    with _lock:
        lines = _tagger().parse(normalized.text).split("\n")
    lines.pop()  # MeCab's EOS
    words, edges, edge = [], [0], 0
    for line in lines:
        word = _words.get(line) or _remember(line)
        words.append(word)
        edge += word.size
        edges.append(edge)
    if offsets := normalized.offsets:
        edges = [offsets[edge] for edge in edges]
    return TaggedText(text, normalized.text, words, edges, edges)


def _remember(line: str) -> Word:
    surface, *numbers = line.split("\t")
    context_id, cost = map(int, numbers)
    known = _dictionary("sys.dic").features(context_id, cost, surface)
    word = _word(surface, known or _dictionary("unk.dic").features(context_id, cost))
    # A word that the dictionary lacks could be a user's name or number, so it is not kept.
    if known or word.size == 1:
        if len(_words) >= _MOST_WORDS:
            _words.clear()
        _words[line] = word
    return word


@cache
def _tagger() -> Any:
    """The process shares one tagger, because each tagger leaks its memory maps."""
    # The dictionary is named, because fugashi would otherwise prefer an installed `unidic`.
    arguments = ["-r", str(_DIRECTORY / "mecabrc"), "-d", str(_DIRECTORY), "-O", "", "-F", _FORMAT]
    tagger = fugashi.GenericTagger(shlex.join(arguments))
    if ",ウレシイ,嬉しい," not in tagger.parseToNodeList("うれしく")[0].feature_raw:
        raise RuntimeError(
            f"the dictionary in {_DIRECTORY} is not unidic-lite 1.0.8; "
            "run: pip install --force-reinstall unidic-lite==1.0.8"
        )
    return tagger


@cache
def _dictionary(name: str) -> MecabDictionary:
    return MecabDictionary(_DIRECTORY / name)


def _word(surface: str, features: str) -> Word:
    cells = features.split(",", _BASE_SOUND + 1)  # only later ones contain commas
    pos, subpos, detail, _, kind, form = cells[:_SOUND]
    if len(cells) > _BASE_SOUND:
        sound, lemma, base, origin = cells[_SOUND], cells[_LEMMA], cells[_BASE], cells[_ORIGIN]
        reading, base_sound = cells[_READING], cells[_BASE_SOUND]
    else:
        lemma = base = surface
        sound = origin = reading = base_sound = ""
    subpos, reading = subpos.strip("*"), reading.strip("*")
    form = form.partition("-")[0].strip("*")
    if sound:
        lemma = lemma.partition("-")[0] or lemma  # ハッピー-happy
    elif not any(map(str.isalnum, surface)):
        pos, subpos = "補助記号", "一般"
    elif ending := _KATAKANA_ENDING.search(surface):
        base, form = surface[: ending.start()], "終止形"  # ｻﾐｼｲﾅ is one unknown word
    key = _key(surface, lemma, pos, subpos, form)
    if pos == "動詞" and kind.startswith("下一段") and len(base_sound) > len(sound) and (
        sound[-2:-1] != base_sound[-2:-1] and base_sound[-2] != "ジ"
    ):  # fmt: skip
        key = lemma + POTENTIAL  # 使える shares the lemma of 使う, but 使えない is not 使わない
    native = origin in ("和", "漢", "混")
    if pos in ("助詞", "助動詞") or surface in ("！", "…", "〜", "・", "♪"):
        feature = surface
    elif key in (STOP, PAUSE, QUESTION) or (reading and subpos not in ("固有名詞", "数詞")):
        feature = key
    else:
        feature = UNNAMED
    grammatical = pos in ("助詞", "助動詞") and subpos != "終助詞" and lemma not in _MOODS
    folded, personal = hiragana(surface), detail == "人名"
    base, reading = folded if base == surface else hiragana(base), hiragana(reading)
    # Shared strings keep the vocabulary small enough for the processor's cache.
    pos, subpos, form, feature = intern(pos), intern(subpos), intern(form), intern(feature)
    if sound:  # only the dictionary's words: early releases of Python 3.12 free no interned string
        key, folded = intern(key), intern(folded)
    return Word(
        surface, lemma, pos, subpos, form, key, folded, base, reading, native, personal, feature,
        intern(folded[0]), bool(form) and base != folded, len(surface), grammatical, pos == "助詞",
    )  # fmt: skip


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
