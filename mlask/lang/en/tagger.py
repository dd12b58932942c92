"""Splits English text into words. It guesses no part of speech, which would need a large model."""

import re
from string import punctuation
from sys import intern

from mlask.lang.en import grammar
from mlask.lang.en.normalization import normalize
from mlask.tokens import UNNAMED, NormalizedText, TaggedText, Token, Word

# What `Word.pos` can be.
WORD, UNKNOWN, NUMBER, MARK, OTHER_SCRIPT = "word", "unknown", "number", "mark", "other script"
# What `Word.form` can be, beside the empty string.
CAPITALISED, CAPITALS, STRETCHED = "capitalised", "capitals", "stretched"
# Keys that stand for more than one mark.
STOP, QUESTION, EXCLAMATION, PAUSE, ELLIPSIS = ".", "?", "!", ",", "..."
NUMBER_WORD = "<number>"  # what a model sees of "two" or "forty"

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ\u0300-\u036fḀ-ỿ"
_PIECE = re.compile(
    rf"(?P<word>[{_LETTER}]+(?:\*+[{_LETTER}]+|\*{{3,}}|(?:['`][{_LETTER}]+)*)(?![0-9{_LETTER}]))"
    rf"|(?P<number>[0-9{_LETTER}]+(?:(?<=[0-9])[.,:/][0-9]+)*)"
    r"|(?P<other>[^\W_]+)"
    r"|(?P<hyphen>(?<=\w)-(?=\w))"
    r"|[.?!]+|(.)\5*",
    re.DOTALL,
)
_STRETCH = re.compile(r"([a-z])\1{2,}")
_PAUSES = frozenset(",;:—-()")
_SPELLINGS = grammar.pairs("spelling")
_CLITICS = grammar.pairs("clitic")
_NUMBERS = grammar.words("number")
_BEFORE_IS = grammar.words("before_is")
_MOST_CHUNKS = 30_000  # bounds the cache's memory; chat rarely has a larger vocabulary
_LONGEST_KEPT = 24  # characters

_chunks: dict[str, tuple[Word, ...]] = {}  # by what stands between two spaces
_words: dict[tuple[str, str], Word] = {}


def tokenize(text: str) -> tuple[Token, ...]:
    return tag(text, normalize(text)).tokens()


def tag(text: str, normalized: NormalizedText) -> TaggedText:
    words, starts, ends, at, unknown = [], [], [0], 0, 0
    known_chunk = _chunks.get
    for chunk in normalized.text.split(" "):
        parts = known_chunk(chunk)
        if parts is None:
            parts, count = _split(chunk)
            unknown += count
        for word in parts:
            if word is not _HYPHEN:
                words.append(word)
                starts.append(at)
                ends.append(at + word.size)
            at += word.size
        at += 1
    starts.append(at - 1)
    if offsets := normalized.offsets:
        starts, ends = [offsets[each] for each in starts], [offsets[each] for each in ends]
    return TaggedText(text, normalized.text, words, starts, ends, unknown)


def _split(chunk: str) -> tuple[tuple[Word, ...], int]:
    """The words between two spaces, and how many of them the vocabulary lacks."""
    if chunk.isalpha() and chunk.isascii():
        found = _lettered(chunk)
    elif chunk[:-1].isalpha() and chunk[-1] in ".,!?" and chunk.isascii():
        found = (*_lettered(chunk[:-1]), _mark(chunk[-1]))
    else:
        found = tuple([word for piece in _PIECE.finditer(chunk) for word in _words_of(piece)])
    unknown, is_kept = 0, len(chunk) < _LONGEST_KEPT
    for word in found:
        # A word that the vocabulary lacks could be a user's name or number, so it is not kept.
        if word.feature is UNNAMED:
            unknown += 1
            is_kept = False
    if is_kept:
        if len(_chunks) >= _MOST_CHUNKS:
            _chunks.clear()
            _words.clear()
        _chunks[chunk] = found
    return found, unknown


def _words_of(piece: re.Match[str]) -> tuple[Word, ...]:
    surface = piece[0]
    match piece.lastgroup:
        case "word":
            return _lettered(surface)
        case "number":
            return (_word(surface, surface.lower(), NUMBER, ""),)
        case "other":
            return (_word(surface, surface.lower(), OTHER_SCRIPT, ""),)
        case "hyphen":
            return (_HYPHEN,)
    return (_mark(surface),)


def _lettered(surface: str) -> tuple[Word, ...]:
    keys = _written_out(surface.lower().replace("`", "'"))
    if len(keys) == 1:
        return (_spelled(surface, keys[0]),)
    cut = _cut(surface, keys)
    return _spelled(surface[:cut], keys[0]), _spelled(surface[cut:], keys[1])


def _written_out(lower: str) -> list[str]:
    """One key, or two for a contraction."""
    if keys := _SPELLINGS.get(lower):
        return keys
    if "'" in lower:
        if keys := _SPELLINGS.get(lower.replace("'", "")):
            return keys
        stem, _, clitic = lower.rpartition("'")
        if clitic == "s":
            return [stem, "is" if stem in _BEFORE_IS else "'s"]
        if keys := _CLITICS.get(clitic):
            return [stem, *keys]
    return [lower]


def _cut(piece: str, keys: list[str]) -> int:
    """Where the second word of a contraction starts: "ca" and "n't"."""
    apostrophe = piece.find("'")
    if keys[1] == "not" and (negation := piece.lower().rfind("n")) > 0:
        return negation
    return apostrophe if apostrophe > 0 else min(len(keys[0]), len(piece) - 1)


def _spelled(surface: str, key: str) -> Word:
    if word := _words.get((surface, key)):
        return word
    vocabulary, form = grammar.vocabulary(), ""
    if key not in vocabulary and _STRETCH.search(key):
        for shorter in _STRETCH.sub(r"\1\1", key), _STRETCH.sub(r"\1", key):
            if shorter in vocabulary:
                return _word(surface, shorter, WORD, STRETCHED)
    if surface[0].isupper():
        form = CAPITALS if surface.isupper() and len(surface) > 1 else CAPITALISED
    if key not in vocabulary:
        return _word(surface, key, UNKNOWN, form)
    word = _words[surface, key] = _word(surface, intern(key), WORD, form)
    return word


def _mark(surface: str) -> Word:
    return _MARKS.get(surface) or _word(surface, _mark_key(surface), MARK, "")


def _mark_key(piece: str) -> str:
    if QUESTION in piece:
        return QUESTION
    if EXCLAMATION in piece:
        return EXCLAMATION
    if piece.startswith(("..", "…")):
        return ELLIPSIS
    return STOP if piece[0] == "\n" else PAUSE if piece[0] in _PAUSES else piece[0]


def _word(surface: str, key: str, pos: str, form: str) -> Word:
    is_known = pos is WORD
    feature = key if is_known or pos is MARK else UNNAMED
    if key in _NUMBERS:
        feature = NUMBER_WORD
    return Word(
        surface, key, pos, "", form, key, key, key, "", is_known, False, feature,
        key[0], False, len(surface), key in grammar.FUNCTION_WORDS, False,
    )  # fmt: skip


_MARKS = {mark: _word(mark, _mark_key(mark), MARK, "") for mark in punctuation}
_HYPHEN = _word("-", "-", MARK, "")  # inside a word it is no token: "rip-off" is "rip off"
