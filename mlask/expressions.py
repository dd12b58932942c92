"""Step 2 of ML-Ask: emotive expressions, read through their shifters."""

from collections.abc import Sequence

from mlask.analysis import Evidence, Kind, Shift, cite
from mlask.emoticons import Emoticons
from mlask.emotions import NEAREST_OPPOSITES, OPPOSITES, VALENCE, Emotion
from mlask.lexicon import Row
from mlask.matching import Match
from mlask.normalization import Normalized
from mlask.scope import is_qualified, is_regretted, is_thwarted, last_contrast, place, quoted_tokens
from mlask.shifters import degree, grammar, read_ending
from mlask.tokens import Utterance, Word

# By a row's strength. A weak evaluation (高い, 届かない) is often a plain fact, so alone it stays
# within the neutral band, and needs another phrase or tone beside it.
WEIGHTS = {1: 0.65, 2: 0.9, 3: 1.3}
_WEAK_EVALUATION = 0.4
_DENIED = 0.65  # 悪くない is faint praise, whereas 良くない is a full complaint
_CONCEDED = 0.3
_QUALIFIED = 0.5
_NEAR = 4  # tokens
_EASE = frozenset({"やすい", "にくい", "づらい"})  # rows that any verb can take
_FORMULA = Kind.FORMULA
_PLAIN = frozenset({Shift.INTENSIFIED, Shift.SOFTENED, Shift.BACKGROUND, Shift.CONCEDED})


def read_symbols(
    text: str, normalized: Normalized, emoticons: Emoticons[Row], felt: bool
) -> list[Evidence]:
    """Marks and emoticons. In the paper they are emotemes only; with `felt` they carry emotion."""
    found: list[Evidence] = []
    if not emoticons.may_be_in(normalized.text):
        return found
    offsets = normalized.offsets or range(len(text) + 1)
    seen = set()
    for start, end, row in emoticons.find(normalized.text):
        kind, phrase = (row.kind, row.phrase) if row else (Kind.EMOTICON, "")
        emotions: tuple[Emotion, ...] = ()
        weight = 0.0
        if felt and row and row.emotions and phrase not in seen:
            emotions, weight = row.emotions, row.sign * WEIGHTS[row.strength]
            seen.add(phrase)
        found.append(cite(text, kind, offsets[start], offsets[end], phrase, emotions, weight))
    return found


def read_as_published(
    utterance: Utterance, matches: Sequence[Match[Row]], emotive: bool
) -> list[Evidence]:
    tokens = utterance.words
    found = []
    for match in matches:
        row = match.value
        emotions: tuple[Emotion, ...] = ()
        shifts: tuple[Shift, ...] = ()
        if not emotive:
            shifts = (Shift.NOT_EMOTIVE,)
        elif row.emotions:
            emotions = row.emotions
            if read_ending(tokens, match.first, match.last).negations % 2:
                emotions, shifts = _opposites(emotions, OPPOSITES), (Shift.NEGATED,)
            if degree(tokens, match.first) > 1:
                shifts += (Shift.INTENSIFIED,)
        weight = float(sum(VALENCE[emotion] for emotion in emotions))
        found.append(_cite(utterance, match, emotions, weight, shifts))
    return found


def read_in_context(
    utterance: Utterance, matches: Sequence[Match[Row]]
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
            found.append(_cite(utterance, match))
        elif match.first in quoted or match.first < resume:
            # The second is a listed word that served as grammar: 嬉しくて「たまらない」.
            shift = Shift.QUOTED if match.first in quoted else Shift.TOPIC
            found.append(_cite(utterance, match, shifts=(shift,)))
        elif (
            found
            and match.first - resume < _NEAR
            and _only_follows(tokens, match, resume, found[-1])
        ):
            found.append(_cite(utterance, match, shifts=(Shift.TOPIC,)))
        else:
            evidence, resume = _read(utterance, match)
            found.append(evidence)
        if (
            resume > match.last + 1
            or not _PLAIN.issuperset(found[-1].shifts)
            or row.kind is _FORMULA
        ):
            overruled.append(range(match.first, max(match.last, resume)))
    return _concede(tokens, matches, found) if len(found) > 1 else found, overruled


def _only_follows(
    tokens: Sequence[Word], match: Match[Row], resume: int, earlier: Evidence
) -> bool:
    """Whether a phrase only goes on with the one before it: 飽き「やすい」, 嬉しくて「泣いた」."""
    word = match.value.word
    if word in _EASE:
        return match.first == resume
    weeps = "泣" in word or "涙" in word
    return weeps and earlier.weight > 0 and tokens[resume].key in ("て", "で", "に")


def _read(utterance: Utterance, match: Match[Row]) -> tuple[Evidence, int]:
    tokens, row = utterance.words, match.value
    ending = read_ending(tokens, match.first, match.last)
    negated = ending.negations % 2 == 1
    if (
        row.word in _EASE
        and match.first
        and tokens[match.first - 1].key in grammar().words["mishap"]
    ):
        negated = not negated  # 滑りやすい complains, and 滑りにくい praises
    placed = place(tokens, match, ending, -row.sign if negated else row.sign)
    emotions, weight = row.emotions, row.sign * WEIGHTS[row.strength]
    if row.strength == 1 and row.kind is Kind.EVALUATION:
        weight = row.sign * _WEAK_EVALUATION
    shifts: tuple[Shift, ...] = ()
    if placed.scope:
        emotions, weight, shifts = (), 0.0, (placed.scope,)
    else:
        if negated != placed.flipped:
            emotions = _opposites(emotions, NEAREST_OPPOSITES)
            weight = -row.sign * (_DENIED if row.sign < 0 else max(weight, WEIGHTS[1]))
            shifts = (Shift.NEGATED,)
            if weight < 0 and not emotions:
                emotions = (Emotion.IYA,)
        elif weight > 0 and (is_thwarted(tokens, ending) or is_regretted(tokens, match)):
            emotions, weight, shifts = (Emotion.AWARE,), -WEIGHTS[2], (Shift.THWARTED,)
        elif weight > 0 and is_qualified(tokens, ending):
            weight, shifts = weight * _QUALIFIED, (Shift.CONCEDED,)
        if placed.factor != 1:
            weight *= placed.factor
            shifts += (Shift.BACKGROUND,)
        factor = ending.factor * degree(tokens, match.first)
        if factor != 1:
            weight *= factor
            shifts += (Shift.INTENSIFIED if factor > 1 else Shift.SOFTENED,)
    return _cite(utterance, match, emotions, weight, shifts), ending.end


def _cite(
    utterance: Utterance,
    match: Match[Row],
    emotions: tuple[Emotion, ...] = (),
    weight: float = 0.0,
    shifts: tuple[Shift, ...] = (),
) -> Evidence:
    row, start, end = match.value, utterance.edges[match.first], utterance.edges[match.last]
    return cite(utterance.text, row.kind, start, end, row.word, emotions, weight, shifts)


def _concede(
    tokens: Sequence[Word], matches: Sequence[Match[Row]], found: list[Evidence]
) -> list[Evidence]:
    """In 不安だったけど楽しい, what follows the けど outweighs the opposite feeling before it."""
    counted = [index for index, each in enumerate(found) if each.weight]
    if len(counted) < 2:
        return found
    turn = last_contrast(tokens, matches[counted[-1]].first)
    later = sum(found[index].weight for index in counted if matches[index].first > turn)
    for index in counted:
        each = found[index]
        if matches[index].first < turn and each.weight * later < 0:
            shifts = tuple(dict.fromkeys((*each.shifts, Shift.CONCEDED)))
            found[index] = each._replace(emotions=(), weight=each.weight * _CONCEDED, shifts=shifts)
    return found


def _opposites(
    emotions: tuple[Emotion, ...], table: dict[Emotion, tuple[Emotion, ...]]
) -> tuple[Emotion, ...]:
    return tuple(dict.fromkeys(opposite for each in emotions for opposite in table[each]))
