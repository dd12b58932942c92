"""Reads each emotive expression through the Japanese grammar around it."""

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
from mlask.lang.ja.scope import (
    find_scope,
    is_qualified,
    is_regretted,
    is_reproach,
    is_thwarted,
    last_contrast,
    quoted_tokens,
)
from mlask.lang.ja.shifters import degree, grammar, read_ending
from mlask.lexicon import PLAIN, LexiconRow
from mlask.matching import PhraseMatch
from mlask.tokens import TaggedText, Word

_NEAR = 4  # tokens; a phrase further from the one before it is a remark of its own
_EASE = frozenset({"やすい", "にくい", "づらい"})  # rows that any verb can take
_FORMULA = Kind.FORMULA


def shifters_of(tokens: Sequence[Word], match: PhraseMatch[LexiconRow]) -> tuple[bool, bool]:
    negations = read_ending(tokens, match.first, match.last).negations
    return negations % 2 == 1, degree(tokens, match.first) > 1


def read_in_context(
    utterance: TaggedText, matches: Sequence[PhraseMatch[LexiconRow]]
) -> tuple[list[Evidence], list[range]]:
    """One piece of evidence for each match, and the tokens whose plain sense was overruled."""
    tokens = utterance.words
    found = []
    overruled = []
    quoted = quoted_tokens(utterance)
    resume = 0
    for match in matches:
        row = match.value
        if row.kind is _FORMULA:
            found.append(cite_match(utterance, match))
        elif match.first in quoted or match.first < resume:
            # The second is a listed word that served as grammar: 嬉しくて「たまらない」.
            shift = Shift.QUOTED if match.first in quoted else Shift.TOPIC
            found.append(cite_match(utterance, match, shifts=(shift,)))
        elif (
            found
            and match.first - resume < _NEAR
            and _only_follows(tokens, match, resume, found[-1])
        ):
            found.append(cite_match(utterance, match, shifts=(Shift.TOPIC,)))
        else:
            evidence, resume = _read(utterance, match)
            found.append(evidence)
        if (
            resume > match.last + 1
            or (found[-1].shifts and not KEEPS_SENSE.issuperset(found[-1].shifts))
            or row.kind is _FORMULA
        ):
            overruled.append(range(match.first, max(match.last, resume)))
    return concede(tokens, matches, found, last_contrast) if len(found) > 1 else found, overruled


def _only_follows(
    tokens: Sequence[Word], match: PhraseMatch[LexiconRow], resume: int, earlier: Evidence
) -> bool:
    """Whether a phrase merely continues the previous one: 飽き「やすい」, 嬉しくて「泣いた」."""
    word = match.value.word
    if word in _EASE:
        return match.first == resume
    weeps = "泣" in word or "涙" in word
    return weeps and earlier.weight > 0 and tokens[resume].key in ("て", "で", "に")


def _read(utterance: TaggedText, match: PhraseMatch[LexiconRow]) -> tuple[Evidence, int]:
    tokens, row = utterance.words, match.value
    ending = read_ending(tokens, match.first, match.last)
    if row.sign < 0 and row.kind is Kind.EVALUATION and is_reproach(tokens, match, ending):
        ending.negations, ending.asserted = 0, True
    negated = ending.negations % 2 == 1
    if (
        row.word in _EASE
        and match.first
        and tokens[match.first - 1].key in grammar().words["mishap"]
    ):
        negated = not negated  # 滑りやすい complains, and 滑りにくい praises
    scope = find_scope(tokens, match, ending, -row.sign if negated else row.sign)
    emotions, weight = row.emotions, plain_weight(row)
    shifts: tuple[Shift, ...] = ()
    if scope.excluded:
        emotions, weight, shifts = (), 0.0, (scope.excluded,)
    else:
        if negated != scope.flipped:
            (emotions, weight), shifts = when_negated(row), (Shift.NEGATED,)
        elif weight > 0 and (is_thwarted(tokens, ending) or is_regretted(tokens, match)):
            emotions, weight, shifts = (Emotion.AWARE,), -WEIGHTS[PLAIN], (Shift.THWARTED,)
        elif weight > 0 and is_qualified(tokens, ending):
            weight, shifts = weight * QUALIFIED, (Shift.CONCEDED,)
        if scope.factor != 1:
            weight *= scope.factor
            shifts += (Shift.BACKGROUND,)
        factor = ending.factor * degree(tokens, match.first)
        if factor != 1:
            weight *= factor
            shifts += (Shift.INTENSIFIED if factor > 1 else Shift.SOFTENED,)
    return cite_match(utterance, match, emotions, weight, shifts), ending.end
