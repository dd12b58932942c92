"""Longest match of phrases on token boundaries.

A phrase is found in two ways. By its *keys*, which see through inflection, politeness and
spelling: 腹が立つ finds 腹も立ちました. And by its *letters*, for what the tagger does not know or
splits differently in context: うざい finds ウゼー.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from sys import intern
from typing import Any, Generic, TypeVar

from mlask.normalization import hiragana
from mlask.phrases import BREAKS, GRAMMAR, KANJI, KATAKANA, has_reliable_keys, key_variants, parse
from mlask.tokens import IMPERATIVE, TOPIC, Word

T = TypeVar("T")

_UNMISTAKABLE = frozenset({"名詞", "形容詞", "形状詞", "副詞", "感動詞"})
# Rows that are meant as endings.
_PARTICLES = ("て", "で", "と", "が", "ば", "たら", "やが", "にくい", "づらい", "やすい")
END = "\0"  # no normalised text holds it
_VALUE = ""  # where a trie node keeps its entries; no token has this key
# うざい to うぜー, すごい to すげー, わるい to わりー
_FUSED = dict(
    zip(
        "かがさざただなばまらわこごそとどのもよろくずつむる",
        "けげせぜてでねべめれえけげせてでねめえれきじちみり",
        strict=True,
    )
)
_ADJECTIVE_ENDINGS = ("く", "くて", "かった", "ー", "すぎ", "すぎる")
_INSERTED = frozenset({"本当", "まじ", "超", "凄い", "一々", "全然", "少し", "滅茶苦茶"})
_INTERVENING = _INSERTED | {"ます", "だ", TOPIC, "て", "居る", "に", "で"}


@dataclass(slots=True)
class Match(Generic[T]):
    """`tokens[first:last]` is the phrase."""

    value: T
    first: int
    last: int


@dataclass(frozen=True, slots=True)
class _Entry:
    value: Any
    opens: bool
    closes: bool
    written: str  # the letters as the row has them; empty for a derived spelling
    derived: bool
    denied: bool = False  # it must be followed by ない, as the Kansai 嬉し is


class PhraseTable(Generic[T]):
    """Phrases, each with a value. Of two equal phrases, the one added later wins.

    A phrase that starts with `^` must open a clause, and one that ends with `$` must close it.
    One that starts with `=` is matched by its letters alone: =やったー is not やりました.
    """

    def __init__(self, rows: Iterable[tuple[str, T]] = ()) -> None:
        self._keys: dict[str, Any] = {}
        self.spellings: dict[str, tuple[_Entry, ...]] = {}
        # For every beginning of those letters, what may come next: a letter, or END.
        self.continuations: dict[str, str] = {}
        for phrase, value in rows:
            self.add(phrase, value)

    def add(self, phrase: str, value: T, spellings: Iterable[str] = ()) -> None:
        """`spellings` are matched by their letters: the tagger misreads most slang and kana."""
        tokens, opens, closes = parse(phrase)
        entry = _Entry(value, opens, closes, "", False)
        derived = replace(entry, derived=True)
        literal = "=" in phrase[:2]
        if has_reliable_keys(tokens) and not literal:
            self._add_keys(tokens, entry)
        self._add_spelling(tokens, entry, literal)
        reading = "".join(token.reading or token.folded for token in tokens)
        if len(reading) >= 3 and KANJI.search(phrase) and not literal:
            self._add_letters(reading, derived)
            if len(tokens) == 3 and tokens[1].key == TOPIC and len(reading) >= 5:
                self._add_letters(tokens[0].reading + tokens[2].reading, derived)  # はらたつ
                self._add_letters(tokens[0].folded + tokens[2].folded, derived)
            if tokens[-1].pos == "形容詞" or reading.endswith("う"):
                self._add_respellings(reading, derived)
        for spelling in spellings:
            tokens, opens_too, closes_too = parse(spelling)
            anchored = _Entry(value, opens or opens_too, closes or closes_too, "", False)
            self._add_spelling(tokens, anchored, literal)
            if not literal and KANJI.search(spelling) and has_reliable_keys(tokens):
                self._add_keys(tokens, replace(anchored, derived=True))

    def find(self, tokens: Sequence[Word]) -> list[Match[T]]:
        """The longest match at each place, from left to right, without overlaps."""
        matches = []
        keys, whole, continuations = self._keys, self.spellings, self.continuations
        first, last, final = -1, 0, len(tokens) - 1
        for token in tokens:
            first += 1
            if first < last:
                continue
            entry = None
            if token.key in keys:
                entry, last = self._by_keys(tokens, first)
            # Nearly every word begins the letters of some phrase, but few pairs of words do.
            following = continuations.get(token.folded)
            if (token.inflected and token.base in whole) or (
                following
                and (
                    END in following
                    or (after := tokens[first + (first < final)]).initial in following
                    or (after.inflected and after.base[0] in following)
                )
            ):
                spelled, end = self._by_letters(tokens, first)
                if spelled and (not entry or _outranks(spelled, entry, end - last)):
                    entry, last = spelled, end
            if entry:
                matches.append(Match(entry.value, first, last))
        return matches

    def spelled_at(self, tokens: Sequence[Word], first: int) -> tuple[T | None, int]:
        """The value of the longest phrase whose letters start at `first`, and where they end."""
        entry, last = self._by_letters(tokens, first)
        return (entry.value if entry else None), last

    def _add_keys(self, tokens: Sequence[Word], entry: _Entry) -> None:
        derived = replace(entry, derived=True)
        for number, keys in enumerate(key_variants(tokens)):
            node = self._keys
            for key in keys:
                node = node.setdefault(intern(key), {})
            node[_VALUE] = _ranked(node.get(_VALUE, ()), derived if number else entry)

    def _add_spelling(self, tokens: Sequence[Word], entry: _Entry, literal: bool) -> None:
        written = "".join(token.surface for token in tokens)
        letters = hiragana(written)
        self._add_letters(letters, replace(entry, written=written))
        last = tokens[-1]
        may_inflect = last.pos == "形容詞" or not last.native or len(tokens) > 1
        if len(letters) >= 3 and may_inflect and not literal:
            self._add_respellings(letters, replace(entry, written=written, derived=True))

    def _add_respellings(self, letters: str, entry: _Entry) -> None:
        stem = letters[:-1]
        if letters.endswith("う") and len(letters) >= 4:
            self._add_letters(stem + "ー", entry)  # さいこー
            self._add_letters(stem + "お", entry)
        if not letters.endswith("い"):
            return
        endings = [stem + ending for ending in _ADJECTIVE_ENDINGS]
        if (fused := _FUSED.get(stem[-1])) and (entry.written or len(stem) > 2):
            vowel = "い" if fused in "きじちみり" else "え"
            endings += [stem[:-1] + fused + "ー", stem[:-1] + fused + vowel]
        for respelled in endings:
            self._add_letters(respelled, entry)
        # Clipped forms are exclamations, and elsewhere part of another word: 悪くなっ|た.
        clipped = replace(entry, closes=True)
        self._add_letters(stem + "っ", clipped)
        if len(stem) == 2 or stem[-1] in "ゃゅょ":
            self._add_letters(f"{stem[0]}っ{stem[1:]}", clipped)  # うっざ
        if len(stem) >= 3 and not KANJI.search(stem):
            self._add_letters(f"{stem[0]}っ{letters[1:]}", entry)  # うっれしい
        if stem.endswith("し"):
            self._add_letters(stem + "か", clipped)  # Kyushu
            self._add_letters(stem, replace(clipped, denied=True))
        if len(stem) >= 4:
            self._add_letters(stem, clipped)

    def _add_letters(self, letters: str, entry: _Entry) -> None:
        self.spellings[letters] = _ranked(self.spellings.get(letters, ()), entry)
        following = END
        while letters and following not in (known := self.continuations.get(letters, "")):
            self.continuations[intern(letters)] = intern(known + following)
            letters, following = letters[:-1], letters[-1]

    def _by_keys(self, tokens: Sequence[Word], first: int) -> tuple[_Entry | None, int]:
        best: tuple[_Entry | None, int] = None, first
        node = self._keys
        skipped = 0
        last, size = first, len(tokens)
        while last < size:
            token = tokens[last]
            last += 1
            if token.key in node:
                node = node[token.key]
                if _VALUE in node:
                    for entry in node[_VALUE]:
                        if not (entry.opens or entry.closes) or _anchored(
                            entry, tokens, first, last
                        ):
                            best = entry, last
                            break
                    if len(node) == 1:
                        break
            elif (
                (token.key in _INTERVENING or token.pos == "副詞")
                and skipped < 4
                and _may_intervene(tokens, last - 1)
            ):
                skipped += 1
            else:
                break
        return best

    def _by_letters(self, tokens: Sequence[Word], first: int) -> tuple[_Entry | None, int]:
        best: tuple[_Entry | None, int] = None, first
        table, begun = self.spellings, self.continuations
        letters = ""
        last, size = first, len(tokens)
        while last < size:
            token = tokens[last]
            last += 1
            longer = spelling = letters + token.folded
            if (
                token.inflected
                and longer not in table
                and token.key[-3:] not in (IMPERATIVE, "たら")
            ):
                spelling = letters + token.base
            if spelling in table:
                for entry in table[spelling]:
                    if _plausible(entry, tokens, first, last) and (
                        not (entry.opens or entry.closes) or _anchored(entry, tokens, first, last)
                    ):
                        best = entry, last
                        break
            if longer not in begun:
                break
            letters = longer
        return best


def _ranked(entries: tuple[_Entry, ...], entry: _Entry) -> tuple[_Entry, ...]:
    """The newest first, except that a derived form never hides one that a row spells out."""
    if not entries:
        return (entry,)
    return tuple(sorted((entry, *entries), key=lambda each: each.derived))


def _outranks(spelled: _Entry, keyed: _Entry, longer_by: int) -> bool:
    if spelled.derived:
        # The keys of 楽しい leave the たら of 楽しかったら to grammar; its letters would take it.
        return longer_by > 0 and spelled.value is not keyed.value
    return longer_by >= 0


def _may_intervene(tokens: Sequence[Word], index: int) -> bool:
    """Whether a token can stand inside a phrase without changing it."""
    token, before = tokens[index], tokens[index - 1]
    key = token.key
    if key == "ます" or token.lemma == "です":
        return True
    if key == TOPIC:
        return before.pos in GRAMMAR or before.pos == "形容詞"  # 話にもならない
    following = tokens[index + 1].key if index + 1 < len(tokens) else ""
    if key == "て":
        return following == "居る"
    if key == "居る":
        return following in ("ない", "ます")  # 話が通じていない
    if key in ("に", "で"):
        return before.key in _INSERTED
    return (token.pos == "副詞" or key in _INSERTED) and (
        before.pos in ("助詞", "名詞", "副詞") and token.native and key not in ("そう", "どう")
    )


def _plausible(entry: _Entry, tokens: Sequence[Word], first: int, last: int) -> bool:
    """Whether equal letters are the same word, and not a homophone or a chance run of kana."""
    head = tokens[first]
    if last - first == 1 and head.surface == entry.written and head.pos in _UNMISTAKABLE:
        return True
    bound = head.pos in GRAMMAR or head.pos == "接尾辞"
    if bound and first and tokens[first - 1].form and not entry.written.startswith(_PARTICLES):
        return False  # It ends the word before: the やすい of 使いやすい is not 安い.
    if last - first == 1:
        if not head.reading:
            return True
        if bound:
            return head.surface == entry.written
        if head.pos == "動詞" and head.folded != head.base and head.surface == entry.written:
            return last == len(tokens) or tokens[last].key not in (
                "ます",
                "た",
                "て",
            )  # お腹がすき|ます
        if entry.written:
            same_script = head.surface[0] == entry.written[0]
            if not head.native:
                return same_script and not entry.derived  # スキー is not すきー
            return same_script or len(head.base) > 3 or not KATAKANA.match(entry.written)
        return head.native and head.surface != head.folded
    if entry.written and not entry.derived:
        return True
    size = sum(len(token.folded) for token in tokens[first:last])
    if head.surface != head.folded:
        return True
    if len(tokens[last - 1].reading) > 1 and not tokens[last - 1].native:
        return False  # そう|か|ユー
    if first and tokens[first - 1].key == "て" and head.subpos == "非自立可能":
        return False  # 分かって|きたねー
    if tokens[last - 1].folded[-1] in "ーっ":
        return True
    # Two well-formed words, as in い|たい, are likelier than a misread 痛い.
    inflected = head.pos == "動詞" and tokens[first + 1].pos in GRAMMAR
    return size >= (5 if inflected or head.pos in GRAMMAR else 4)


def _anchored(entry: _Entry, tokens: Sequence[Word], first: int, last: int) -> bool:
    if entry.opens and first and tokens[first - 1].pos not in (*BREAKS, "感動詞", "接続詞"):
        return False
    if entry.denied:
        return last < len(tokens) and tokens[last].key == "ない"
    if entry.closes:
        for token in tokens[last : last + 6]:
            if token.pos in BREAKS:
                break
            if token.subpos != "終助詞" and token.key not in ("だ", "ます", "ー", "w"):
                return False
    return True
