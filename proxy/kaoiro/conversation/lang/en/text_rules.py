"""How English text is split into clauses and terms, and how a question or a topic is found.

Clause text is the words' keys, each followed by a space, with a break where a clause ends:
"No, I don't." is "\\nno ,i do not \\n". The signal phrases see any number as <number>.
"""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate

from kaoiro.conversation.lang.en.typos import corrected
from kaoiro.conversation.language import Clauses
from kaoiro.conversation.patterns import Notation
from mlask import Analysis, Kind
from mlask.lang.en import grammar
from mlask.lang.en.normalization import normalize
from mlask.lang.en.scope import quoted_tokens
from mlask.lang.en.tagger import (
    ELLIPSIS,
    EXCLAMATION,
    MARK,
    NUMBER,
    NUMBER_WORD,
    PAUSE,
    QUESTION,
    STOP,
    UNKNOWN,
    tag,
)
from mlask.tokens import OVERRULED, Word

_MOST_GAP = 4  # words, so that both parts belong to one statement
_BREAKS = {STOP: "\n", EXCLAMATION: "\n", QUESTION: "?", PAUSE: ",", ELLIPSIS: ","}


def _literal(words: str) -> str:
    return "".join(word if word in ",?" else f"{word} " for word in words.split())


NOTATION = Notation(
    breaks="\n?,",
    gap=rf"(?:,?[^\n?, ]+ ){{0,{_MOST_GAP}}}?,?",
    trailing="(?:(?:please|lol|now|then|thanks|already|again|mate|man|dude|bro) ){0,2}",
    literal=_literal,
    word_start="(?<![a-z])",
)

# Any two turns share the words of courtesy and of asking, so these are no terms.
_NOT_TERMS = grammar.FUNCTION_WORDS | grammar.words("courtesy", "insert", "intensifier", "filler")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_STEM = 5  # letters, so that "delivery" and "delivered" share a term
_WORD = re.compile(r"[^\n?, ]+")
_ASKS = re.compile(
    r"\?|[\n,](?:(?:and|so|but|ok|hi|just) )*"
    r"(?:(?:what(?! an? )|which|who|where|when|why|how|please|tell|show|give) "
    r"|(?:is|are|do|does|did|can|could|will|would|should|may) (?:i|you|we|it|there|they|my|the) "
    r"|i (?:want|need|would like) )"
)


def user_clauses(analysis: Analysis) -> Clauses:
    words = analysis.words
    return _clauses(words, quoted_tokens(words), has_typos=True)


def agent_clauses(text: str) -> Clauses:
    return _clauses(tag(text, normalize(text)).words, (), has_typos=False)


def _clauses(tokens: Sequence[Word], quoted: Collection[int], has_typos: bool) -> Clauses:
    pieces, words, hidden = ["\n"], [], {}
    for index, token in enumerate(tokens):
        if quoted and index in quoted:
            hidden[len(pieces)] = '" '
            pieces.append(f"{token.key} ")
            words.append(OVERRULED)
        elif token.pos is MARK:
            words.append(token.feature)
            if token.key in _BREAKS:
                pieces.append(_BREAKS[token.key])
        elif token.pos is UNKNOWN and has_typos and (meant := corrected(token)):
            pieces += [f"{each} " for each in meant]
            words += meant
        else:
            if token.pos is NUMBER or token.feature == NUMBER_WORD:
                hidden[len(pieces)] = f"{NUMBER_WORD} "
            pieces.append(f"{token.key} ")
            words.append(token.feature)
    pieces.append("\n")
    text = "".join(pieces)
    for index, stand_in in hidden.items():
        pieces[index] = stand_in
    own = "".join(pieces) if hidden else text
    return Clauses(text, own, [0, *accumulate(map(len, pieces))], words)


def terms_of(clauses: str) -> list[str]:
    words = _WORD.findall(clauses)
    return [
        _ENDING.sub("", word)[:_STEM] if word.isalpha() else word
        for word in words
        if word not in _NOT_TERMS
    ]


def asks(clauses: str) -> bool:
    return _ASKS.search(clauses) is not None


def sentences_of(clauses: str) -> list[str]:
    return [sentence for sentence in clauses.replace("?", "\n").split("\n") if sentence]


def letters_of(clauses: str) -> str:
    return "".join(_WORD.findall(clauses))


def names_a_topic(analysis: Analysis) -> bool:
    felt = [each for each in analysis.evidence if each.kind is not Kind.TONE]
    return any(
        token.pos is not MARK
        and token.key not in _NOT_TERMS
        and not any(each.start <= token.start < each.end for each in felt)
        for token in analysis.tokens
    )
