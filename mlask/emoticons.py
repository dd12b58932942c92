"""Marks, emoji and kaomoji. They are found by their characters, because taggers break them up."""

import re
from collections.abc import Iterable, Mapping
from string import ascii_letters, digits
from typing import Generic, TypeVar

T = TypeVar("T")
Span = tuple[int, int, T | None]  # start, end, and the listed value; None if it is not listed

_PUNCTUATION = frozenset("()[]{}<>「」『』【】、。.・…！？!?,:-/\\|\"'〜ー%&+=#*\u3000\u2029")
_LATIN = frozenset(ascii_letters + digits)
_SHORTEST_FACE = 3  # symbols in a row, as in the paper
_LONGEST_REPEAT = 40  # characters of wwww… that are skipped, to see whether a word goes on
# Kaomoji borrow letters from these scripts in any language, but two in a row are a word.
_WORD = re.compile(r"[A-Za-z]{2}|[ぁ-ヶ一-鿿]{2}")
_EMOJI_RANGES = "\u2600-\u27bf\U0001f300-\U0001faff"
_EMOJI = re.compile(f"[{_EMOJI_RANGES}]")


class Emoticons(Generic[T]):
    def __init__(self, listed: Mapping[str, T], symbols: str) -> None:
        """Both the listed faces and the `symbols` that faces are made of are normalised."""
        self._listed = dict(listed)
        self._sizes: dict[str, list[int]] = {}
        for phrase in sorted(listed, key=len, reverse=True):
            sizes = self._sizes.setdefault(phrase[0], [])
            if len(phrase) not in sizes:
                sizes.append(len(phrase))
        alphabet = set(symbols) - set("0123456789、。！？\u3000\u2029")
        symbol = f"[{re.escape(''.join(sorted(alphabet)))}]"
        self._run = re.compile(f"{symbol}{symbol}{{{_SHORTEST_FACE - 1},}}")
        # Finds where a symbol may start. A character that is not a symbol by itself must be
        # followed by a fitting second one: 。 opens some faces, but usually ends a sentence.
        alone = _one_of(phrase for phrase in listed if len(phrase) == 1) + _EMOJI_RANGES
        second = _one_of({phrase[1] for phrase in listed if len(phrase) > 1} | alphabet)
        first = _one_of({*self._sizes, *alphabet}) + _EMOJI_RANGES
        self._opening = re.compile(f"[{first}](?:(?<=[{alone}])|(?=[{second}]))")

    def find(self, text: str) -> list[Span[T]]:
        """The marks and faces in a normalised text, from left to right."""
        opening = self._opening.search(text)
        if not opening:
            return []
        found: list[Span[T]] = []
        position = opening.start()
        if len(text) - position < _SHORTEST_FACE:  # most often a closing ！ or ？
            return self._find_listed(text, opening, len(text))
        for run in self._run.finditer(text, position):
            if face := _face(run):
                start, end = face
                listed = self._find_listed(text, self._opening.search(text, position, end), end)
                found += [each for each in listed if each[1] <= start]
                # A face counts once, as the longest of its parts that is listed.
                parts = [each for each in listed if each[1] > start]
                longest = max(parts, key=lambda part: part[1] - part[0], default=None)
                if longest and longest[1] - longest[0] > 1:
                    start = min(start, longest[0])
                found.append((start, end, longest[2] if longest else None))
                position = end
                opening = self._opening.search(text, end)
        return found + self._find_listed(text, opening, len(text))

    def _find_listed(self, text: str, opening: re.Match[str] | None, limit: int) -> list[Span[T]]:
        """The listed symbols and the emoji from `opening` up to `limit`."""
        found: list[Span[T]] = []
        while opening:
            start = opening.start()
            at = start + 1
            for size in self._sizes.get(text[start], ()):
                end = start + size if start + size < limit else limit
                phrase = text[start:end]
                if phrase in self._listed and _stands_alone(text, phrase, start, end):
                    at = end
                    while at < limit and text[at] == phrase[-1] and len(set(phrase)) == 1:
                        at += 1  # ！！！ is one mark
                    found.append((start, at, self._listed[phrase]))
                    break
            else:
                if _EMOJI.match(text, start):
                    found.append((start, at, None))
            opening = self._opening.search(text, at, limit) if at < limit else None
        return found


def _one_of(characters: Iterable[str]) -> str:
    """The inside of a character class. Those past U+FFFF become one range, for speed."""
    listed = sorted(characters)
    beyond = "\U00010000-\U0010ffff" if listed and listed[-1] > "\uffff" else ""
    return "".join(re.escape(each) for each in listed if each <= "\uffff") + beyond


def _face(run: re.Match[str]) -> tuple[int, int] | None:
    """The span of the face in a run of symbols, or None if it is only words or punctuation."""
    start, end = run.span()
    text = run.string
    while start < end and text[start].isalpha():
        start += 1
    while start < end and text[end - 1].isalpha():
        end -= 1
    face = text[start:end]
    if len(face) < _SHORTEST_FACE or len(set(face)) < 2 or _WORD.search(face):
        return None
    if all(symbol in _PUNCTUATION or symbol.isalpha() for symbol in face) and not any(
        symbol in face for symbol in "ωдεз"
    ):
        return None
    return start, end


def _stands_alone(text: str, phrase: str, start: int, end: int) -> bool:
    """Keeps orz and w from being found inside a word."""
    if phrase[0] in _LATIN and start and text[start - 1] in _LATIN:
        return False
    if phrase[-1] in _LATIN:
        return text[end : end + _LONGEST_REPEAT].lstrip(phrase[-1])[:1] not in _LATIN
    return True
