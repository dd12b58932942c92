"""Runs the stages in order."""

import math
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from mlask import lexicon
from mlask import tone as tones
from mlask.analysis import Analysis, Evidence
from mlask.emotemes import find_emotemes
from mlask.emotions import ACTIVATION, VALENCE, Emotion, Polarity
from mlask.expressions import WEIGHTS, read_as_published, read_in_context, read_symbols
from mlask.language import is_foreign
from mlask.normalization import normalize
from mlask.tokens import Token, tag

MODES = ("default", "paper")
# Chosen by cross-validation on the training text: see benchmarks/analyzer_tuning.py.
NEUTRAL_BAND = 0.4  # a sum of weights within this of zero is neutral
TONE_FLOOR = 0.3  # a tone less sure than this is not mentioned
TONE_WEIGHT = 1.2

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
            level = len(evidence)
            if self._tone:
                emotions, score = self._read(text, tokens, symbols, evidence, self._tone)
                valence, band = math.tanh(score), NEUTRAL_BAND
            else:
                emotions, score = self._read_as_published(text, tokens, evidence)
                valence, band = score / (len(emotions) or 1), 0.5
            if abs(score) >= band:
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
        self, text: str, tokens: Sequence[Token], evidence: list[Evidence]
    ) -> tuple[tuple[Emotion, ...], float]:
        """Adds to `evidence`. The score counts types, and not words."""
        matches = self._lexicon.expressions.find(tokens)
        evidence += read_as_published(text, tokens, matches, emotive=bool(evidence))
        emotions = tuple(dict.fromkeys(each for found in evidence for each in found.emotions))
        return emotions, sum(VALENCE[each] for each in emotions)

    def _read(
        self,
        text: str,
        tokens: Sequence[Token],
        symbols: list[Evidence],
        evidence: list[Evidence],
        model: tones.ToneModel,
    ) -> tuple[tuple[Emotion, ...], float]:
        """Adds to `evidence`. The score is the sum of its weights."""
        matches = self._lexicon.expressions.find(tokens)
        phrases = read_in_context(text, tokens, matches) if matches else []
        evidence += phrases
        words = tones.words_of(tokens, matches, phrases)
        listed = phrases + symbols
        tone = model.read(tones.features(words, listed))
        score = sum([each.weight for each in listed], 0.0)
        lean = tone.positive - tone.negative
        if abs(lean) >= TONE_FLOOR:
            weight = TONE_WEIGHT * lean
            score += weight
            named = (tone.emotion(lean),) if score * lean > 0 else ()
            cue = model.cue(text, tokens, words, lean)
            listed.append(cue._replace(emotions=named, weight=weight))
            evidence.append(listed[-1])
        return _felt(listed, score), score


def _felt(listed: list[Evidence], score: float) -> tuple[Emotion, ...]:
    """The types that the evidence names, strongest first, less those that it outweighs."""
    side = 0 if abs(score) < NEUTRAL_BAND else math.copysign(1, score)
    strengths: dict[Emotion, float] = {}
    for found in listed:
        for each in found.emotions:
            strong = abs(found.weight) >= WEIGHTS[2]
            if VALENCE[each] in (0, side) or (strong and not side):
                strengths[each] = strengths.get(each, 0) + abs(found.weight)
    return tuple(sorted(strengths, key=strengths.__getitem__, reverse=True))
