"""Runs the stages in order."""

import math
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from mlask import lexicon
from mlask import tone as tones
from mlask.analysis import Analysis, Evidence, Kind, cite
from mlask.emotemes import find_emotemes, outside_formulas
from mlask.emotions import ACTIVATION, VALENCE, Emotion, Polarity
from mlask.expressions import WEIGHTS, read_as_published, read_in_context, read_symbols
from mlask.language import is_foreign
from mlask.lexicon import Row
from mlask.matching import Match
from mlask.normalization import normalize
from mlask.tokens import Token, tag

MODES = ("default", "paper")
NEUTRAL_BAND = 0.5  # a sum of weights nearer to zero than this is neutral
# How sure tone must be. Chosen by cross-validation: see benchmarks/analyzer_tuning.py.
_SURE_AFTER_SCOPE = 0.65  # to find a feeling where grammar has just ruled one out
_SURE_OF_CALM = 0.6  # to take an evaluation for a plain fact
_SURE_OF_CALM_DESPITE_FEELING = 0.9
_TONE_WEIGHT = 0.6
_VAGUE = frozenset({Emotion.IYA, Emotion.SUKI})

_START = attrgetter("start")


class Analyzer:
    """Reads one utterance at a time. It keeps no state, and threads may share it.

    `mode="paper"` is the published method alone. `overlays` are an operator's word lists, and
    `tone` is a file written by `kaoiro lexicon train`. A bad file raises LexiconError.
    """

    def __init__(
        self, mode: str = "default", overlays: Sequence[Path] = (), tone: Path | None = None
    ) -> None:
        if mode not in MODES:
            raise ValueError(f"unknown mode {mode!r}; use {' or '.join(MODES)}")
        if isinstance(overlays, str | Path):
            raise TypeError("overlays must be a list of paths")
        self.mode = mode
        self._lexicon = lexicon.load(mode == "paper", [Path(path) for path in overlays])
        self._tone = None if mode == "paper" else tones.load(Path(tone) if tone else None)

    def analyze(self, text: str) -> Analysis:
        if not isinstance(text, str):
            raise TypeError(f"text must be a str, not {type(text).__name__}")
        normalized = normalize(text)
        tokens = tag(normalized)
        foreign = is_foreign(normalized.text)
        evidence: list[Evidence] = []
        emotions: tuple[Emotion, ...] = ()
        level, valence, polarity = 0, 0.0, Polarity.NEUTRAL
        if not foreign:
            symbols = read_symbols(text, normalized, self._lexicon.emoticons, felt=bool(self._tone))
            evidence = find_emotemes(text, tokens, self._lexicon) + symbols
            matches = self._lexicon.expressions.find(tokens)
            if matches and evidence:
                evidence = outside_formulas(evidence, matches)
            level = len(evidence)
            if self._tone:
                emotions, score = _read(text, tokens, matches, symbols, evidence, self._tone)
                valence = math.tanh(score)
            else:
                emotions, score = _read_as_published(text, tokens, matches, evidence)
                valence = score / (len(emotions) or 1)
            if abs(score) >= NEUTRAL_BAND:
                polarity = Polarity.POSITIVE if score > 0 else Polarity.NEGATIVE
            evidence.sort(key=_START)
        arousal = sum([ACTIVATION[each] for each in emotions]) / len(emotions) if emotions else 0.0
        return Analysis(
            text,
            bool(level or emotions),
            emotions,
            polarity,
            valence,
            arousal,
            tuple(evidence),
            level,
            foreign,
            normalized.truncated,
            tokens,
        )


def _read_as_published(
    text: str, tokens: Sequence[Token], matches: Sequence[Match[Row]], evidence: list[Evidence]
) -> tuple[tuple[Emotion, ...], float]:
    """Adds to `evidence`. The score counts types, and not words."""
    evidence += read_as_published(text, tokens, matches, emotive=bool(evidence))
    emotions = tuple(dict.fromkeys(each for found in evidence for each in found.emotions))
    return emotions, sum(VALENCE[each] for each in emotions)


def _read(
    text: str,
    tokens: Sequence[Token],
    matches: Sequence[Match[Row]],
    symbols: list[Evidence],
    evidence: list[Evidence],
    model: tones.ToneModel,
) -> tuple[tuple[Emotion, ...], float]:
    """Adds to `evidence`. The score is the sum of its weights."""
    phrases, overruled = read_in_context(text, tokens, matches) if matches else ([], [])
    evidence += phrases
    words = tones.words_of(tokens, overruled)
    listed = phrases + symbols
    tone = model.read(tones.features(words, listed))
    score = sum([each.weight for each in listed], 0.0)
    weight = _tone_weight(tone, listed, score, any(match.value.own for match in matches))
    if weight:
        score += weight
        named = {each for found in listed if found.weight * weight > 0 for each in found.emotions}
        # Tone adds a type only where the words name none, or only like and dislike.
        adds = tone.emotion and score * weight > 0 and named <= _VAGUE
        emotions = (tone.emotion,) if tone.emotion and adds else ()
        start, end, phrase = model.cue(tokens, words, weight) if tone.sign else (0, 0, "")
        listed.append(cite(text, Kind.TONE, start, end, phrase, emotions, weight))
        evidence.append(listed[-1])
    return _felt(listed, score), score


def _tone_weight(tone: tones.Tone, listed: list[Evidence], score: float, own: bool) -> float:
    """Tone decides where the words do not. It never reverses a feeling that is stated outright.

    `own` is whether an operator's row matched, which tone knows nothing about.
    """
    if not score:
        ruled_out = any(found.shifts for found in listed)
        if ruled_out and tone.probability < _SURE_AFTER_SCOPE:
            return 0.0
    elif tone.sign * score <= 0:
        stated = any(
            found.kind is not Kind.EVALUATION and abs(found.weight) > WEIGHTS[1] for found in listed
        )
        if own or (stated and tone.sign):
            return 0.0
        if not tone.sign:
            sure = _SURE_OF_CALM_DESPITE_FEELING if stated else _SURE_OF_CALM
            calms = tone.probability >= sure and abs(score) >= NEUTRAL_BAND
            return -score * tone.probability if calms else 0.0
    return tone.sign * (NEUTRAL_BAND + tone.probability * _TONE_WEIGHT)


def _felt(listed: list[Evidence], score: float) -> tuple[Emotion, ...]:
    """The types that the evidence names, strongest first, less those that it outweighs."""
    if not listed:
        return ()
    side = 0 if abs(score) < NEUTRAL_BAND else math.copysign(1, score)
    # 嬉しいし悲しい is neutral, and still has both.
    weights = [found.weight for found in listed if found.kind is not Kind.TONE]
    mixed = not side and min(weights, default=0) <= -WEIGHTS[1] and max(weights) >= WEIGHTS[1]
    strengths: dict[Emotion, float] = {}
    for found in listed:
        for each in found.emotions:
            if VALENCE[each] in (0, side) or mixed:
                strengths[each] = strengths.get(each, 0) + abs(found.weight)
    return tuple(sorted(strengths, key=strengths.__getitem__, reverse=True))
