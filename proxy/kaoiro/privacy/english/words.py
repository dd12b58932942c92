"""The word lists beside this file. Each says what it holds."""

import re
from importlib.resources import files


def _read(name: str) -> frozenset[str]:
    lines = (files(__package__) / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


GIVEN_NAMES, SURNAMES = _read("given_names"), _read("surnames")
WORD_NAMES, PLACE_NAMES = _read("word_names"), _read("place_names")
NAMES = GIVEN_NAMES | SURNAMES | WORD_NAMES | PLACE_NAMES
GRAMMAR = _read("grammar")
_COMMON = GRAMMAR | _read("common")
_DERIVED = re.compile(
    r".{3}(?:ing|ed|tion|sion|ment|ness|less|ful|able|ible|ous|ive|ity|ical|ally|[eltsd]ly|ware|bot)s?$"
)
_INFLECTION = re.compile("(?:s|d|r|ly|es|ed|er|ers|est)$")

# Words after a number that make it an amount.
UNIT = (
    r"(?:%|(?:dollars?|bucks|cents?|pounds?|quid|pence|euros?|rupees?|yen|usd|gbp|eur|aud|cad|inr"
    r"|points?|miles?|credits?|coins?|percent|times|items?|units?|pieces?|people|users|views|steps"
    r"|rows|records|words|tokens|characters|digits?|bytes|followers"
    r"|sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|nights?|weeks?|months?|years?"
    r"|[kmgt]b|[km]?g|lbs?|oz|[ckm]m|ml|ft|feet|inch(?:es)?|[km]bps|[kmg]?hz|mah|kwh|[ap]m)\b)"
)


def is_common(word: str) -> bool:
    """Whether this lower-case word is an everyday word, a brand or a place, and no listed name."""
    if word in NAMES:
        return False
    if "-" in word:
        return all(map(is_common, word.split("-")))
    if word in _COMMON or _DERIVED.search(word):
        return True
    return any(
        word[:-size] in _COMMON and _INFLECTION.fullmatch(word[-size:])
        for size in (1, 2, 3)
        if len(word) > size + 2
    )
