"""Text to sentences, and to the hashes by which turns are compared."""

import re
from zlib import crc32

from kaoiro.conversation.turn import Wording
from mlask.normalization import LINE_END, SPACE

_MOST_TERMS = 40
_MOST_SENTENCES = 6
_SHORTEST_SENTENCE = 8
_MARKS = (("。", "\n"), ("！", "\n"), (LINE_END, "\n"), ("？", "?"), (SPACE, "、"), ("…", "、"))
_TERM = re.compile(r"[一-鿿]|[ァ-ヺ][ァ-ヺー]+|[a-z]+|[0-9]+")
_ASKS = re.compile(r"\?|(?:すか|たい|たいです|ください|教えて|ほしい)[!ー]*\n")


def plain(normalized: str) -> str:
    """The analyzer's text with only line breaks, ? and 、 between clauses. Offsets move by one."""
    for mark, replacement in _MARKS:
        normalized = normalized.replace(mark, replacement)
    return f"\n{normalized}\n"


def _hash(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def wording_of(lines: str) -> Wording:
    terms = list(dict.fromkeys(_TERM.findall(lines)))[:_MOST_TERMS]
    sentences = lines.replace("、", "").replace("?", "\n").split()
    long = [sentence for sentence in sentences if len(sentence) >= _SHORTEST_SENTENCE]
    return Wording(
        terms=tuple([crc32(term.encode()) & 0xFFFF for term in terms]),
        sentences=tuple(map(_hash, long[:_MOST_SENTENCES])),
        whole=_hash("".join(sentences)),
        asks=_ASKS.search(lines) is not None,
    )
