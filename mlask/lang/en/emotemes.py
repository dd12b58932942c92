"""Step 1 of ML-Ask in English: interjections, swearing, capitals and stretched words."""

from collections.abc import Sequence
from operator import attrgetter

from mlask.analysis import Evidence, Kind, cite
from mlask.expressions import cite_match, unmuted
from mlask.lang.en import grammar
from mlask.lang.en.tagger import CAPITALS, STRETCHED
from mlask.lexicon import Lexicon, LexiconRow
from mlask.matching import PhraseMatch
from mlask.tokens import TaggedText, Word

_DETERMINERS = grammar.words("determiner")
_MARKED, _FORM = frozenset({CAPITALS, STRETCHED}), attrgetter("form")
_ABBREVIATIONS = grammar.words("abbreviation")


def find_emotemes(
    utterance: TaggedText, lexicon: Lexicon, phrases: Sequence[PhraseMatch[LexiconRow]]
) -> list[Evidence]:
    """The emotemes that are words. Marks and emoticons are found by their characters."""
    tokens, found = utterance.words, []
    for match in lexicon.emotemes.find(tokens):
        if _is_in_place(tokens, match):
            found.append(cite_match(utterance, match))
    if not _MARKED.isdisjoint(map(_FORM, tokens)):
        found += _marked_words(utterance, {each.start for each in found})
    return unmuted(found, utterance, phrases) if found and phrases else found


def is_shouted(word: Word) -> bool:
    return word.form is CAPITALS and word.native and word.key not in _ABBREVIATIONS


def _is_in_place(tokens: Sequence[Word], match: PhraseMatch[LexiconRow]) -> bool:
    """An endearment addresses someone, which "my mate" does not."""
    if match.value.kind is not Kind.ENDEARMENT or not match.first:
        return True
    return tokens[match.first - 1].key not in _DETERMINERS


def _marked_words(utterance: TaggedText, taken: set[int]) -> list[Evidence]:
    """Only the first shouted word is cited, because evidence is published where text is not."""
    found, has_shouted = [], False
    for index, word in enumerate(utterance.words):
        if word.form not in _MARKED:
            continue
        start, end = utterance.starts[index], utterance.ends[index + 1]
        shouts = not has_shouted and is_shouted(word)
        if (shouts or word.form is STRETCHED) and start not in taken:
            found.append(cite(utterance.text, Kind.MARK, start, end, word.form))
            has_shouted |= shouts
    return found
