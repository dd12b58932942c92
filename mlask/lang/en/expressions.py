"""Reads each emotive expression through the English grammar around it."""

from collections.abc import Sequence

from mlask.analysis import Evidence, Kind, Shift
from mlask.emotions import Emotion
from mlask.expressions import (
    KEEPS_SENSE,
    QUALIFIED,
    WEIGHTS,
    cite_match,
    concede,
    plain_weight,
    when_negated,
)
from mlask.lang.en import scope
from mlask.lang.en.emotemes import is_shouted
from mlask.lang.en.tagger import STRETCHED
from mlask.lexicon import PLAIN, LexiconRow
from mlask.matching import PhraseMatch
from mlask.tokens import TaggedText, Word

_FORMULA = Kind.FORMULA
# Tone weighs thanks and praise so heavily that they would outweigh the complaint after a "but".
_KEEPS_SENSE = KEEPS_SENSE - {Shift.CONCEDED}


def shifters_of(tokens: Sequence[Word], match: PhraseMatch[LexiconRow]) -> tuple[bool, bool]:
    lead = scope.lead_of(tokens, match.first)
    return scope.is_negated(lead, tokens, match.last), scope.degree(lead) > 1


def read_in_context(
    utterance: TaggedText, matches: Sequence[PhraseMatch[LexiconRow]]
) -> tuple[list[Evidence], list[range]]:
    """One piece of evidence for each match, and the tokens whose plain sense was overruled."""
    tokens = utterance.words
    found = []
    quoted = scope.quoted_tokens(tokens) if '"' in utterance.normalized else ()
    for match in matches:
        if match.value.kind is _FORMULA:
            evidence = cite_match(utterance, match)
        elif match.first in quoted:
            evidence = cite_match(utterance, match, shifts=(Shift.QUOTED,))
        else:
            evidence = _read(utterance, match)
        found.append(evidence)
    if len(found) > 1:
        found = concede(tokens, matches, found, scope.last_contrast)
    overruled = []
    for match, each in zip(matches, found, strict=True):
        if each.kind is _FORMULA or not _KEEPS_SENSE.issuperset(each.shifts):
            overruled.append(range(match.first, match.last))
    return found, overruled


def _read(utterance: TaggedText, match: PhraseMatch[LexiconRow]) -> Evidence:
    tokens, row = utterance.words, match.value
    lead = scope.lead_of(tokens, match.first)
    is_plain = scope.is_plain(lead, tokens[match.first])
    if not is_plain:
        negated = scope.is_negated(lead, tokens, match.last)
        if excluded := scope.exclusion(lead, tokens, match, -row.sign if negated else row.sign):
            return cite_match(utterance, match, shifts=(excluded,))
        if negated:  # "not very good" is no worse than "not good", so degree does not count
            return cite_match(utterance, match, *when_negated(row), (Shift.NEGATED,))
    emotions, weight = row.emotions, plain_weight(row)
    shifts: tuple[Shift, ...] = ()
    if weight > 0 and (not is_plain or "but" in utterance.normalized.lower()):
        if scope.is_thwarted(lead, tokens, match.last):
            emotions, weight, shifts = (Emotion.AWARE,), -WEIGHTS[PLAIN], (Shift.THWARTED,)
        elif scope.is_conceded(lead, tokens, match.last):
            weight, shifts = weight * QUALIFIED, (Shift.CONCEDED,)
    elif not is_plain and row.kind is Kind.EXPRESSION and scope.is_over(lead, tokens, match.last):
        weight, shifts = weight * QUALIFIED, (Shift.CONCEDED,)
    word = tokens[match.last - 1]
    is_stressed = word.form and (word.form is STRETCHED or is_shouted(word))
    if (factor := scope.INTENSIFIED if is_stressed else scope.degree(lead)) != 1:
        weight *= factor
        shifts += (Shift.INTENSIFIED if factor > 1 else Shift.SOFTENED,)
    return cite_match(utterance, match, emotions, weight, shifts)
