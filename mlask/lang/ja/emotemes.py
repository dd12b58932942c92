"""Step 1 of ML-Ask: the elements that make an utterance emotive."""

from collections.abc import Sequence

from msgspec import Struct

from mlask.analysis import Evidence, Kind, cite
from mlask.expressions import unmuted
from mlask.lang.ja.phrases import BREAKS, SHORT_WORD
from mlask.lexicon import Lexicon, LexiconRow
from mlask.matching import PhraseMatch
from mlask.tokens import TaggedText, Word

# The paper's sentence-final particles. か and の ask, and show no feeling.
_FINAL_PARTICLES = frozenset("ぞぜよねなわさ")
_BOUND = frozenset({"助詞", "助動詞", "接尾辞"})
# Python 3.11 takes as long to look up a member of an enum as to call a function.
_INTERJECTION, _PARTICLE = Kind.INTERJECTION, Kind.PARTICLE


class EmotemeStart(Struct, frozen=True, gc=False):
    """Which emotemes of one lexicon can start at a word, and whether the word is one itself."""

    table: object  # these three are as in `PhraseStart`
    letters: str
    whole: bool
    kind: Kind | None = None  # if the word is an emoteme by its part of speech, or an ending
    phrase: str = ""
    is_ending: bool = False  # it counts only in the right place


def find_emotemes(
    utterance: TaggedText, lexicon: Lexicon, phrases: Sequence[PhraseMatch[LexiconRow]]
) -> list[Evidence]:
    """The emotemes that are words. Marks and emoticons are found by their characters."""
    text, tokens, edges = utterance.text, utterance.words, utterance.starts
    table = lexicon.emotemes
    version = table.version
    found = []
    index, resume, final = -1, 0, len(tokens) - 1
    for token in tokens:
        index += 1
        start = token.emoteme_start
        if start.table is not version:
            start = token.emoteme_start = _start_at(token, lexicon)
        if index < resume:
            continue
        if start.whole or (
            start.letters and index < final and tokens[index + 1].initial in start.letters
        ):
            row, last = table.spelled_at(tokens, index)
            if row and _in_place(row.kind, tokens, index, last):
                found.append(cite(text, row.kind, edges[index], edges[last], row.word))
                resume = last
                continue
        if start.kind and (
            not start.is_ending or (index and _in_place(start.kind, tokens, index, index + 1))
        ):
            found.append(cite(text, start.kind, edges[index], edges[index + 1], start.phrase))
    return unmuted(found, utterance, phrases) if found and phrases else found


def _start_at(word: Word, lexicon: Lexicon) -> EmotemeStart:
    start = lexicon.emotemes.start_at(word)
    table, letters, whole = start.table, start.letters, start.whole
    if word.subpos == "終助詞" and word.lemma in _FINAL_PARTICLES:
        return EmotemeStart(table, letters, False, _PARTICLE, word.lemma)
    if word.pos == "感動詞" and word.reading:  # an unknown word could be anything, even a name
        return EmotemeStart(table, letters, whole, _INTERJECTION, word.lemma)
    if word.pos in _BOUND and (
        row := lexicon.endings.get(word.folded) or lexicon.endings.get(word.base)
    ):
        return EmotemeStart(table, letters, whole, row.kind, row.word, is_ending=True)
    return EmotemeStart(table, letters, whole)


def _in_place(kind: Kind, tokens: Sequence[Word], first: int, last: int) -> bool:
    closes = last == len(tokens) or tokens[last].pos in BREAKS or tokens[last].subpos == "終助詞"
    if kind is _PARTICLE:
        return first > 0 and closes
    if kind is not _INTERJECTION or tokens[first].pos == "感動詞":
        return True
    # あれ and もう are interjections only when they stand apart.
    if closes and (first == 0 or tokens[first - 1].pos in BREAKS):
        return True
    return sum([token.size for token in tokens[first:last]]) > SHORT_WORD
