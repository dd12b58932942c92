"""How an English phrase inflects, and which words may stand inside it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from mlask.lang.en import grammar
from mlask.lang.en.scope import closes_clause, opens_clause
from mlask.lang.en.tagger import tokenize
from mlask.matching import ENTRIES, PhraseForm, PhraseMatch, PhraseTable, without_anchors
from mlask.tokens import Word

T = TypeVar("T")

# "pissed me off", "waste of my time", "i really like"
_INSERTS = grammar.words("intensifier", "insert", "determiner", "object")
_IRREGULAR = grammar.pairs("irregular")
_NO_VERB_OR_NOUN = re.compile(r"..(?:[^e]ed|.ing|[^p]ly|ful|less|ous|ness|able|ible)$|[^a-z]")
_SHORT_VOWEL = re.compile(r"(?:[^aeiou]|qu)[aeiou][^aeiouwxy]$")


class EnglishPhraseTable(PhraseTable[T]):
    def add(self, phrase: str, value: T, spellings: Iterable[str] = ()) -> None:
        opens, closes, literal = "^" in phrase[:2], phrase.endswith("$"), "=" in phrase[:2]
        derived = PhraseForm(value, opens, closes, "", derived=True)
        for spelling in (phrase, *spellings):
            keys = _keys(spelling)
            self._add_keys(keys, PhraseForm(value, opens, closes, " ".join(keys), derived=False))
            for variant in () if literal else _variants(keys):
                self._add_keys(variant, derived)

    def find(self, tokens: Sequence[Word]) -> list[PhraseMatch[T]]:
        """Without letters to follow, one look-up for each word is all that it takes."""
        matches, starts = [], self._keys
        first, last, size = -1, 0, len(tokens)
        for token in tokens:
            first += 1
            if token.key in starts and first >= last:
                node = starts[token.key]
                if ENTRIES not in node:
                    following = first + 1
                    while following < size and (key := tokens[following].key) not in node:
                        following = following + 1 if key in _INSERTS else size
                    if following == size:
                        continue
                entry, last = self._by_keys(tokens, first, node)
                if entry:
                    matches.append(PhraseMatch(entry.value, first, last))
        return matches

    @staticmethod
    def _may_intervene(tokens: Sequence[Word], index: int) -> bool:
        return tokens[index].key in _INSERTS

    @staticmethod
    def _fits_anchors(entry: PhraseForm, tokens: Sequence[Word], first: int, last: int) -> bool:
        return (not entry.opens or opens_clause(tokens, first)) and (
            not entry.closes or closes_clause(tokens, last)
        )


def phrase_key(phrase: str) -> tuple[str, ...]:
    """Two phrases have the same key if a phrase table cannot tell them apart."""
    return ("^",) * ("^" in phrase[:2]) + _keys(phrase) + ("$",) * phrase.endswith("$")


def inflections(word: str) -> list[str]:
    """The plural or third person, the past and the participles. Some are no words, harmlessly."""
    if word in grammar.FUNCTION_WORDS or _NO_VERB_OR_NOUN.search(word):
        return []
    if re.search("[^aeiou]y$", word):
        forms = [f"{word[:-1]}ies", f"{word[:-1]}ied", f"{word}ing"]
    else:
        plural = f"{word}es" if re.search("(?:[sxz]|[cs]h|go)$", word) else f"{word}s"
        stems = [word.removesuffix("e")] + [word + word[-1]] * bool(_SHORT_VOWEL.search(word))
        if len(stems) > 1 and len(re.findall("[aeiou]+", word)) == 1:
            del stems[0]  # "scar" must not give "scared"
        forms = [plural, *(stem + ending for stem in stems for ending in ("ed", "ing"))]
    return forms + _IRREGULAR.get(word, [])


def _keys(phrase: str) -> tuple[str, ...]:
    if not (keys := tuple(token.key for token in tokenize(without_anchors(phrase)))):
        raise ValueError(f"the phrase {phrase!r} has no words")
    return keys


def _variants(keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The verb of a phrase is its first word, or the one after "i" or "not". Its noun is last."""
    first = next((index for index, key in enumerate(keys) if key not in grammar.FUNCTION_WORDS), 0)
    for index in {first, len(keys) - 1}:
        for form in inflections(keys[index]):
            yield *keys[:index], form, *keys[index + 1 :]
