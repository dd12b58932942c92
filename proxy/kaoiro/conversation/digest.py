"""Reduces a turn's text to the hashes by which turns are compared.

The hashes have no key, so they do not hide the terms from anyone who can read them.
docs/getting-started/privacy.md says what they reveal.
"""

from itertools import chain
from zlib import crc32

from kaoiro.conversation.language import DialogueLanguage
from kaoiro.conversation.turn import TurnDigest

_MOST_TERMS = 48  # enough to tell two answers apart, and the state stays small
_HASH_MASK = 0xFFFF  # 16 bits: two turns seldom share a hash by chance

Sentence = tuple[int, tuple[int, ...]]


def digest_of(clauses: str, language: DialogueLanguage) -> TurnDigest:
    return _digest(clauses, _term_hashes(clauses, language), language)


def digest_with_sentences(
    clauses: str, language: DialogueLanguage
) -> tuple[TurnDigest, tuple[Sentence, ...]]:
    sentences = tuple(
        [
            (
                crc32(each.encode("utf-8", "replace")) & _HASH_MASK,
                _term_hashes(f"\n{each}", language),
            )
            for each in language.sentences_of(clauses)
        ]
    )
    terms = dict.fromkeys(chain.from_iterable(own for _, own in sentences))
    return _digest(clauses, tuple(terms), language), sentences


def _term_hashes(clauses: str, language: DialogueLanguage) -> tuple[int, ...]:
    terms = dict.fromkeys(language.terms_of(clauses))
    return tuple([crc32(term.encode()) & _HASH_MASK for term in terms if term])


def _digest(clauses: str, terms: tuple[int, ...], language: DialogueLanguage) -> TurnDigest:
    text_hash = crc32(language.letters_of(clauses).encode("utf-8", "replace"))
    return TurnDigest(terms[:_MOST_TERMS], text_hash, language.asks(clauses))
