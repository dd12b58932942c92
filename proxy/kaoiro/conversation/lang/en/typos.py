"""Reads an unknown word that is one slip away from a word of a signal phrase as that word."""

import re
from functools import cache

from mlask.lang.en import ENGLISH, grammar
from mlask.lang.en.tagger import CAPITALISED
from mlask.tables import read_table
from mlask.tokens import Word

_SHORTEST = 4  # letters; a shorter word is one slip away from too many others
_LONGEST = 24


def corrected(token: Word) -> tuple[str, ...]:
    """The word or the two words that were meant, as for "humna" and "ahuman", or else none."""
    word = token.key
    if token.form is CAPITALISED or not _SHORTEST <= len(word) <= _LONGEST:  # Pearson is a name
        return ()
    listed, near = _listed_words()
    if word in listed:
        return (word,)
    for cut in range(1, len(word)):
        first, second = word[:cut], word[cut:]
        if (first in listed or second in listed) and _is_word(first) and _is_word(second):
            return first, second
    # Two words are one slip apart if leaving out at most one letter of each makes them equal.
    found = [near[each] for each in (word, *_deletions(word)) if each in near]
    return (found[0],) if found else ()


def _is_word(letters: str) -> bool:
    return letters in grammar.FUNCTION_WORDS or (
        len(letters) > 3 and letters in grammar.vocabulary()
    )


def _deletions(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word))]


@cache
def _listed_words() -> tuple[frozenset[str], dict[str, str]]:
    """Only the words of requests for a person, where a miss costs most, and a wrong guess least."""
    rows = [row for _, row in read_table(ENGLISH.directory / "signals.tsv", ["signal", "pattern"])]
    patterns = " ".join(
        row["pattern"] for row in rows if row["signal"] in ("{person}", "{talk}", "{someone}")
    )
    words = sorted(word for word in set(re.findall("[a-z]+", patterns)) if len(word) >= _SHORTEST)
    near = {each: word for word in reversed(words) for each in _deletions(word)}
    return frozenset(words), near | {word: word for word in words}
