"""Builds en/vocabulary.tsv: the common English words, which are all that a model may see.

Japanese has its dictionary for this. Here a word is common if several texts have it in lower case,
which leaves out names. The words of the project's own lists are added.
"""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

from mlask import loader
from mlask.lang.en import ENGLISH, grammar
from mlask.lang.en.tagger import UNKNOWN, WORD
from mlask.tables import read_table, write_table
from training import TEXT
from training.corpora import read_corpus, read_rows
from training.written_text import chat_files

_FEWEST_TEXTS = 3
_LOWER_CASE_SHARE = 0.25  # of its uses in mid-sentence; some people type names in lower case too
_CREDIT = """\
The common words of the English training text and word lists. Written by training/vocabulary.py.
Counted in model-written text, and in the corpora that the head of user_words.tsv credits."""


def build(output: Path) -> None:
    # Splitting text loads the old vocabulary, which the weights built after this must not see.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(_build, output).result()


def _build(output: Path) -> None:
    lower, capitalised = Counter[str](), Counter[str]()
    for text in set(_texts()):
        tokens = ENGLISH.tokenize(text)
        words = [token for token in tokens if token.pos in (WORD, UNKNOWN)]
        lower.update(
            {word.key for word in words if word.surface.islower() and _is_plain(word.surface)}
        )
        capitalised.update(
            {
                word.key
                for before, word in pairwise(tokens)
                if word.surface[0].isupper() and before.surface.islower()
            }
        )
    common = {
        word
        for word, count in lower.items()
        if count >= max(_FEWEST_TEXTS, _LOWER_CASE_SHARE * (count + capitalised[word]))
        and word.isascii()
    }
    foreign = grammar.words("foreign")
    kept = (common | set(_listed_words())) - foreign
    write_table(output, _CREDIT, ["word"], ([word] for word in sorted(kept)))


def _is_plain(surface: str) -> bool:
    """A stretched word stays out, so that it is known as stretched."""
    return not re.search(r"(.)\1\1", surface)


def _texts() -> Iterator[str]:
    for name in "goemotions-train", "convabuse-train":
        yield from (row["text"] for row in read_corpus(f"en/utterances/{name}.jsonl"))
    for name in "ab-redial", "dbdc3", "duo":
        rows = read_corpus(f"en/dialogues/{name}.jsonl")
        yield from (turn["text"] for row in rows for turn in row["turns"])
    for path in sorted((TEXT / "en").glob("*/*.tsv")):
        yield from (cells["text"] for _, cells in read_table(path, ["text"]))
    for path in chat_files("en"):
        yield from (turn["text"] for row in read_rows(path) for turn in row["turns"])


def _listed_words() -> Iterator[str]:
    for row in loader.shipped_rows(ENGLISH):
        for spelling in (row.word, *row.spellings) if row.kind != "emoticon" else ():
            tokens = ENGLISH.tokenize(spelling)
            yield from (t.key for t in tokens if t.pos in (WORD, UNKNOWN) and _is_plain(t.surface))
    yield from grammar.words("function", "auxiliary", "negator", "intensifier", "abbreviation")
