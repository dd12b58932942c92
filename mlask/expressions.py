"""Step 2 of ML-Ask, as far as all languages share it: what a matched phrase or symbol weighs."""

from collections.abc import Callable, Sequence

from mlask.analysis import Evidence, Kind, Shift, cite
from mlask.emoticons import Emoticons
from mlask.emotions import NEAREST_OPPOSITES, OPPOSITES, VALENCE, Emotion
from mlask.lexicon import EXTREME, MILD, PLAIN, LexiconRow
from mlask.matching import PhraseMatch
from mlask.tokens import NormalizedText, TaggedText, Word

# Weights by a row's strength. A weak evaluation (高い, 届かない) is often a plain fact, so
# alone it stays within the neutral band. It counts only together with another phrase or with tone.
WEIGHTS = {MILD: 0.65, PLAIN: 0.9, EXTREME: 1.3}
_WEAK_EVALUATION = 0.4
_DENIED = 0.65  # 悪くない is faint praise, whereas 良くない is a full complaint
_CONCEDED = 0.3  # the share that a phrase keeps when a later clause says the opposite
QUALIFIED = 0.5  # the share that praise keeps when it only leads up to a "but"
KEEPS_SENSE = frozenset({Shift.INTENSIFIED, Shift.SOFTENED, Shift.BACKGROUND, Shift.CONCEDED})
"""Tone may read a phrase with these shifts as it stands."""
_EVALUATION, _FORMULA = Kind.EVALUATION, Kind.FORMULA  # looking a member up on its enum is slow

Shifters = Callable[[Sequence[Word], PhraseMatch[LexiconRow]], tuple[bool, bool]]
"""Tells whether a phrase is negated, and whether it is intensified."""


def read_symbols(
    text: str, normalized: NormalizedText, emoticons: Emoticons[LexiconRow], felt: bool
) -> list[Evidence]:
    """Marks and emoticons. In the paper they are emotemes only; with `felt` they carry emotion."""
    found: list[Evidence] = []
    if not (spans := emoticons.find(normalized.text)):
        return found
    offsets = normalized.offsets
    seen = set()
    for start, end, row in spans:
        kind, phrase = (row.kind, row.phrase) if row else (Kind.EMOTICON, "")
        emotions: tuple[Emotion, ...] = ()
        weight = 0.0
        if felt and row and row.emotions and phrase not in seen:
            emotions, weight = row.emotions, row.sign * WEIGHTS[row.strength]
            seen.add(phrase)
        if offsets:
            start, end = offsets[start], offsets[end]
        found.append(cite(text, kind, start, end, phrase, emotions, weight))
    return found


def cite_match(
    utterance: TaggedText,
    match: PhraseMatch[LexiconRow],
    emotions: tuple[Emotion, ...] = (),
    weight: float = 0.0,
    shifts: tuple[Shift, ...] = (),
) -> Evidence:
    row, start, end = match.value, utterance.starts[match.first], utterance.ends[match.last]
    return cite(utterance.text, row.kind, start, end, row.word, emotions, weight, shifts)


def unmuted(
    emotemes: list[Evidence], utterance: TaggedText, phrases: Sequence[PhraseMatch[LexiconRow]]
) -> list[Evidence]:
    """Leaves out the emotemes inside a phrase that an overlay mutes, such as わくわくパック."""
    for match in phrases:
        if match.value.own and match.value.kind is _FORMULA:
            muted = range(utterance.starts[match.first], utterance.ends[match.last])
            emotemes = [each for each in emotemes if each.start not in muted]
    return emotemes


def read_as_published(
    utterance: TaggedText,
    matches: Sequence[PhraseMatch[LexiconRow]],
    emotive: bool,
    shifters: Shifters,
) -> list[Evidence]:
    """Paper mode's evidence for each match."""
    found = []
    for match in matches:
        emotions: tuple[Emotion, ...] = ()
        shifts: tuple[Shift, ...] = ()
        if not emotive:
            shifts = (Shift.NOT_EMOTIVE,)
        elif emotions := match.value.emotions:
            negated, intensified = shifters(utterance.words, match)
            if negated:
                emotions, shifts = _opposites(emotions, OPPOSITES), (Shift.NEGATED,)
            if intensified:
                shifts += (Shift.INTENSIFIED,)
        weight = float(sum(VALENCE[emotion] for emotion in emotions))
        found.append(cite_match(utterance, match, emotions, weight, shifts))
    return found


def plain_weight(row: LexiconRow) -> float:
    is_weak = row.strength == MILD and row.kind is _EVALUATION
    return row.sign * (_WEAK_EVALUATION if is_weak else WEIGHTS[row.strength])


def when_negated(row: LexiconRow) -> tuple[tuple[Emotion, ...], float]:
    """The emotions and the weight of a phrase that is denied."""
    if row.kind is _EVALUATION and Emotion.IKARI in row.emotions:
        return (), 0.0  # to deny an insult is no praise
    weight = -row.sign * (_DENIED if row.sign < 0 else max(plain_weight(row), WEIGHTS[MILD]))
    emotions = _opposites(row.emotions, NEAREST_OPPOSITES)
    return emotions or (Emotion.IYA,) * (weight < 0), weight


def concede(
    tokens: Sequence[Word],
    matches: Sequence[PhraseMatch[LexiconRow]],
    found: list[Evidence],
    last_contrast: Callable[[Sequence[Word], int], int],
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
