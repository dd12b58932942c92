"""Runs the stages in order."""

import math
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from mlask import lexicon
from mlask import tone as tones
from mlask.analysis import Analysis, Evidence
from mlask.emotemes import find_emotemes, outside_formulas
from mlask.emotions import ACTIVATION, VALENCE, Emotion, Polarity
from mlask.expressions import read_as_published, read_symbols
from mlask.language import is_foreign
from mlask.normalization import normalize
from mlask.tokens import tag
from mlask.weighing import NEUTRAL_BAND, weigh

MODES = ("default", "paper")

_POLARITIES = {1: Polarity.POSITIVE, -1: Polarity.NEGATIVE, 0: Polarity.NEUTRAL}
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
        evidence: list[Evidence] = []
        emotions: tuple[Emotion, ...] = ()
        level, score, valence = 0, 0.0, 0.0
        foreign = is_foreign(normalized.text)
        if not foreign:
            matches = self._lexicon.expressions.find(tokens)
            symbols = read_symbols(text, normalized, self._lexicon.emoticons, bool(self._tone))
            evidence = find_emotemes(text, tokens, self._lexicon)
            if matches and evidence:
                evidence = outside_formulas(evidence, matches)
            level = len(evidence) + len(symbols)
            if self._tone:
                listed, emotions, score = weigh(text, tokens, matches, symbols, self._tone)
                valence = math.tanh(score)
            else:
                listed = symbols + read_as_published(text, tokens, matches, emotive=level > 0)
                emotions = tuple(dict.fromkeys(each for found in listed for each in found.emotions))
                score = sum(VALENCE[each] for each in emotions)  # it counts types, and not words
                valence = score / (len(emotions) or 1)
            evidence += listed
            evidence.sort(key=_START)
        polarity = _POLARITIES[(score >= NEUTRAL_BAND) - (score <= -NEUTRAL_BAND)]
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
