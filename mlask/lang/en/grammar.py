"""The closed classes of English words, from `shifters.tsv`, and the vocabulary."""

from collections import defaultdict
from functools import cache
from sys import intern

from mlask.tables import SHIPPED, read_table

VOCABULARY = SHIPPED / "en" / "vocabulary.tsv"


def _read_classes() -> dict[str, list[str]]:
    classes = defaultdict[str, list[str]](list)
    for _, row in read_table(SHIPPED / "en" / "shifters.tsv", ["role", "words"]):
        classes[row["role"]] += row["words"].split()
    return dict(classes)


_CLASSES = _read_classes()


def words(*roles: str) -> frozenset[str]:
    return frozenset(word for role in roles for word in _CLASSES[role])


def pairs(role: str) -> dict[str, list[str]]:
    """The entries of a role that are written as `word=first+second`."""
    entries = (entry.split("=") for entry in _CLASSES[role])
    return {word: others.split("+") for word, others in entries}


@cache
def vocabulary() -> frozenset[str]:
    return frozenset(intern(row["word"]) for _, row in read_table(VOCABULARY, ["word"]))


FUNCTION_WORDS = words("function", "auxiliary", "determiner", "subject", "object")
