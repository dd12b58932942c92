"""The result of reading one utterance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from mlask.emotions import Emotion, Polarity
from mlask.tokens import TaggedText, Token, Word

# Evidence is published even where utterances are not, so a drawn-out うれしーーー… is cut short.
LONGEST_EVIDENCE = 32


class Kind(StrEnum):
    """What a piece of evidence is. The first seven are the paper's emotemes."""

    INTERJECTION = "interjection"
    PARTICLE = "particle"
    MIMETIC = "mimetic"
    ENDEARMENT = "endearment"
    VULGAR = "vulgar"
    MARK = "mark"
    EMOTICON = "emoticon"
    EXPRESSION = "expression"
    EVALUATION = "evaluation"
    FORMULA = "formula"
    TONE = "tone"


class Shift(StrEnum):
    """How its context changed what a phrase means."""

    NEGATED = "negated"
    INTENSIFIED = "intensified"
    SOFTENED = "softened"
    CONCEDED = "conceded"  # a later clause outweighs it
    THWARTED = "thwarted"  # 楽しみにしてたのに
    QUESTION = "question"
    CONDITION = "condition"
    QUOTED = "quoted"
    OTHER_PERSON = "other_person"
    WISH = "wish"
    TOPIC = "topic"  # talked about, and not felt
    BACKGROUND = "background"  # it describes something that the sentence is not about
    NOT_EMOTIVE = "not_emotive"  # paper mode: the utterance has no emoteme


class Evidence(NamedTuple):
    """One finding. `text` is `analysis.text[start:end]`, and `phrase` the row that matched.

    `emotions` are those it counts for, after any negation. `weight` is its signed share of the
    valence. Both are empty when the finding does not count, and `shifts` then says why.
    """

    kind: Kind
    text: str
    start: int
    end: int
    emotions: tuple[Emotion, ...] = ()
    weight: float = 0.0
    shifts: tuple[Shift, ...] = ()
    phrase: str = ""


_new_tuple = tuple.__new__  # twice as fast as calling a NamedTuple class


def cite(
    text: str,
    kind: Kind,
    start: int,
    end: int,
    phrase: str,
    emotions: tuple[Emotion, ...] = (),
    weight: float = 0.0,
    shifts: tuple[Shift, ...] = (),
) -> Evidence:
    if end - start > LONGEST_EVIDENCE:
        end = start + LONGEST_EVIDENCE
    return _new_tuple(
        Evidence, (kind, text[start:end], start, end, emotions, weight, shifts, phrase)
    )


@dataclass(slots=True)  # not frozen, which would add a twentieth to the cost of a reading
class Analysis:
    text: str
    emotive: bool
    emotions: tuple[Emotion, ...]  # strongest first
    polarity: Polarity
    valence: float
    arousal: float
    evidence: tuple[Evidence, ...]  # in the order of the text
    level: int  # the paper's emotional level: the number of emotemes
    foreign: bool  # in none of the analyzer's languages, and so not read
    truncated: bool  # only its beginning and end were read
    _utterance: TaggedText = field(repr=False)
    language: str | None = None  # the code of the language that it was read in; None if foreign
    shows_language: bool = False  # the conversation's next short turns should follow this one
    _tokens: tuple[Token, ...] = field(default=(), repr=False, compare=False)

    @property
    def words(self) -> Sequence[Word]:
        """The tokens without their offsets. Unlike `tokens`, this builds nothing."""
        return self._utterance.words

    @property
    def tokens(self) -> tuple[Token, ...]:
        self._tokens = self._tokens or self._utterance.tokens()
        return self._tokens

    def as_dict(self) -> dict[str, Any]:
        """Everything but the tokens, ready for JSON."""
        return {
            "text": self.text,
            "emotive": self.emotive,
            "emotions": list(self.emotions),
            "polarity": self.polarity,
            "valence": self.valence,
            "arousal": self.arousal,
            "level": self.level,
            "language": self.language,
            "foreign": self.foreign,
            "truncated": self.truncated,
            "evidence": [found._asdict() for found in self.evidence],
        }
