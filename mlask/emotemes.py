"""Step 1 of ML-Ask: the elements that make an utterance emotive."""

from collections.abc import Sequence

from mlask.analysis import Evidence, Kind, cite
from mlask.lexicon import Lexicon, Row
from mlask.matching import BREAKS, Match
from mlask.tokens import Token

# The paper's sentence-final particles. か and の ask, and show no feeling.
_FINAL_PARTICLES = frozenset("ぞぜよねなわさ")


def find_emotemes(text: str, tokens: Sequence[Token], lexicon: Lexicon) -> list[Evidence]:
    """The emotemes that are words. Marks and emoticons are found apart, by their characters."""
    found = []
    listed = {match.first: match for match in lexicon.emotemes.find(tokens)}
    resume = 0
    for index, token in enumerate(tokens):
        if index < resume:
            continue
        match = listed.get(index)
        if match and _in_place(match.value.kind, tokens, index, match.last):
            found.append(cite(text, match.value.kind, match.start, match.end, match.value.word))
            resume = match.last
        elif token.pos == "感動詞":
            if token.reading:  # an unknown word could be anything, a name included
                found.append(cite(text, Kind.INTERJECTION, token.start, token.end, token.lemma))
        elif token.subpos == "終助詞" and token.lemma in _FINAL_PARTICLES:
            if not (index and tokens[index - 1].key == "か" and token.surface == "な"):
                found.append(cite(text, Kind.PARTICLE, token.start, token.end, token.lemma))
        elif index and token.pos in ("助詞", "助動詞", "接尾辞"):
            row = lexicon.endings.get(token.folded) or lexicon.endings.get(token.base)
            if row and _in_place(row.kind, tokens, index, index + 1):
                found.append(cite(text, row.kind, token.start, token.end, row.word))
    return found


def outside_formulas(emotemes: list[Evidence], matches: Sequence[Match[Row]]) -> list[Evidence]:
    """The わくわく of a product named わくわくパック is no emoteme."""
    muted = {
        position
        for match in matches
        if match.value.kind is Kind.FORMULA and match.value.own
        for position in range(match.start, match.end)
    }
    return [found for found in emotemes if found.start not in muted] if muted else emotemes


def _in_place(kind: Kind, tokens: Sequence[Token], first: int, last: int) -> bool:
    after = tokens[last] if last < len(tokens) else None
    closes = after is None or after.pos in BREAKS or after.subpos == "終助詞"
    if kind is Kind.PARTICLE:
        return first > 0 and closes
    if kind is Kind.INTERJECTION:
        # あれ and もう are interjections only when they stand apart.
        head = tokens[first]
        if head.pos == "感動詞" or tokens[last - 1].end - head.start > 3:
            return True
        return closes and (first == 0 or tokens[first - 1].pos in BREAKS)
    return True
