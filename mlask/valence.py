"""The default mode's last stage: adds up listed phrases and tone to a valence and emotions."""

from collections.abc import Sequence

from mlask import tone
from mlask.analysis import Evidence, Kind, Shift, cite
from mlask.emotions import VALENCE, Emotion
from mlask.expressions import WEIGHTS
from mlask.features import labels_of, words_of
from mlask.language import ToneTrust
from mlask.lexicon import MILD, LexiconRow
from mlask.linear import LONG, LinearModel, LinearScore
from mlask.matching import PhraseMatch
from mlask.tokens import TaggedText

NEUTRAL_BAND = 0.5  # a sum of weights nearer to zero than this is neutral

_TONE_WEIGHT = 0.6  # how far beyond the neutral band a tone of probability 1 reaches
_OVERLAP = 0.8  # tone has seen the listed words too, so most of their weight is not added twice
_FAINTEST = 0.1  # what tone adds when it only agrees with the words, so that it still shows
_DISLIKE = frozenset({Emotion.IYA})
_TONE = Kind.TONE
_RULED_OUT = frozenset(Shift) - {Shift.INTENSIFIED, Shift.SOFTENED, Shift.CONCEDED}


def add_tone(
    utterance: TaggedText,
    matches: Sequence[PhraseMatch[LexiconRow]],
    listed: list[Evidence],
    overruled: Sequence[range],
    model: LinearModel,
    trust: ToneTrust,
) -> tuple[list[Evidence], tuple[Emotion, ...], float]:
    """Returns the `listed` evidence with that of tone, the emotions, and the sum of the weights."""
    words = words_of(utterance.words, overruled)
    odds = model.score(words, labels_of(words, listed))
    sign, probability = tone.likeliest_side(odds)
    if not (sign or listed):
        return listed, (), 0.0

    score, own = 0.0, False
    for found in listed:
        score += found.weight
    for match in matches:
        own |= match.value.own
    # Most of a long text is calm, even when it ends in a complaint.
    weight = _tone_weight(sign, probability, listed, score, own or len(words) > LONG, trust)
    if weight and (cue := _cue(utterance, words, odds, sign, listed)):
        score += weight
        named: tuple[Emotion, ...] = ()
        for found in listed:
            if found.weight * weight > 0.0:
                named += found.emotions
        emotions: tuple[Emotion, ...] = ()
        # Tone adds a type only where the words name none, or no more than dislike.
        if sign and score * weight > 0 and (not named or _DISLIKE.issuperset(named)):
            emotions = (tone.likeliest_emotion(model, odds, sign),)
            if named and emotions[0] not in named and not own:
                listed = list(map(_without_guess, listed))
        start, end, phrase = cue
        listed.append(cite(utterance.text, _TONE, start, end, phrase, emotions, weight))
    return listed, _felt(listed, score), score


def _tone_weight(
    sign: int,
    probability: float,
    listed: list[Evidence],
    score: float,
    blind: bool,
    trust: ToneTrust,
) -> float:
    """Tone decides where the words do not, and overrules them only if it is sure enough.

    `blind` means that tone cannot judge the listed words, because one of them is from an operator's
    overlay or because they are a short remark in a long text.
    """
    full = NEUTRAL_BAND + probability * _TONE_WEIGHT
    if abs(score) < NEUTRAL_BAND:
        if not sign:
            return 0.0
        if probability < trust.after_scope:
            for found in listed:
                # Surprise and excitement name the feeling already, and have no side.
                if not _RULED_OUT.isdisjoint(found.shifts) or (found.emotions and not found.weight):
                    return 0.0
        return sign * full - score * _OVERLAP
    if sign * score > 0:
        return sign * max(full - abs(score) * _OVERLAP, _FAINTEST)
    stated = any(
        found.kind is not Kind.EVALUATION
        and (abs(found.weight) > WEIGHTS[MILD] or Shift.NEGATED in found.shifts)
        for found in listed
    )
    if blind:
        return 0.0
    if sign and probability >= trust.of_opposite and not any(each.shifts for each in listed):
        return sign * full - score
    if sign:
        return 0.0 if stated else sign * full
    sure = trust.of_calm_despite_feeling if stated else trust.of_calm
    return -score * probability if probability >= sure else 0.0


def _cue(
    utterance: TaggedText, words: list[str], odds: LinearScore, sign: int, listed: list[Evidence]
) -> tone.Cue | None:
    """The span of the tone's evidence, which is never a phrase of the other side.

    Where no word carries the tone, it is the weightiest phrase that agrees, or else the utterance.
    """
    if sign and (cue := tone.strongest_cue(utterance, words, odds, sign)):
        against = (each for each in listed if each.weight * sign < 0)
        if not any(each.start < cue[1] and cue[0] < each.end for each in against):
            return cue
    # A tone of calm takes back the weight of a phrase, so it cites that phrase.
    if found := [each for each in listed if each.weight and each.weight * sign >= 0]:
        strongest = max(found, key=lambda each: abs(each.weight))
        return strongest.start, strongest.end, strongest.phrase
    return (0, len(utterance.text), "") if tone.has_content(utterance, words) else None


def _without_guess(found: Evidence) -> Evidence:
    """A complaint names no feeling, so its iya is only a default, which tone may replace."""
    if found.kind is not Kind.EVALUATION or found.shifts or found.weight > 0:
        return found
    return found._replace(emotions=())


def _felt(listed: list[Evidence], score: float) -> tuple[Emotion, ...]:
    """The types that the evidence names, strongest first, without those on the losing side."""
    side = (score >= NEUTRAL_BAND) - (score <= -NEUTRAL_BAND)
    if len(listed) == 1 and len(only := listed[0].emotions) == 1 and VALENCE[only[0]] == side != 0:
        return only
    mixed = False
    if not side and len(listed) > 1:
        # 嬉しいし悲しい is neutral, and still has both.
        weights = [found.weight for found in listed if found.kind is not Kind.TONE]
        mixed = min(weights) <= -WEIGHTS[MILD] and max(weights) >= WEIGHTS[MILD]
    strengths: dict[Emotion, float] = {}
    for found in listed:
        if side or Shift.BACKGROUND not in found.shifts:
            for each in found.emotions:
                if mixed or VALENCE[each] in (0, side):
                    strengths[each] = strengths.get(each, 0) + abs(found.weight)
    if len(strengths) < 2:
        return tuple(strengths)
    return tuple(sorted(strengths, key=strengths.__getitem__, reverse=True))
