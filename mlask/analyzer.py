"""Runs the stages in order."""

import math
from collections.abc import Sequence
from pathlib import Path

from mlask import lexicon
from mlask.analysis import Analysis, Evidence, Kind, cite
from mlask.emotemes import find_emotemes
from mlask.emotions import ACTIVATION, Polarity
from mlask.language import is_foreign
from mlask.normalization import normalize
from mlask.tokens import tag


class Analyzer:
    def __init__(
        self, mode: str = "default", overlays: Sequence[Path] = (), tone: Path | None = None
    ) -> None:
        self.mode = mode
        self._lexicon = lexicon.load(mode == "paper", overlays)

    def analyze(self, text: str) -> Analysis:
        n = normalize(text)
        tokens = tag(n)
        if is_foreign(n.text):
            return Analysis(text, False, (), Polarity.NEUTRAL, 0, 0, (), 0, True, n[2], tokens)
        found: list[Evidence] = find_emotemes(text, tokens, self._lexicon)
        for a, b, row in self._lexicon.emoticons.find(n.text):
            kind = row.kind if row else Kind.EMOTICON
            found.append(cite(text, kind, n.offsets[a], n.offsets[b], ""))
        level = len(found)
        for m in self._lexicon.expressions.find(tokens):
            r = m.value
            found.append(cite(text, r.kind, m.start, m.end, r.word, r.emotions, r.sign * 0.6))
        emotions = tuple(dict.fromkeys(e for f in found for e in f.emotions))
        v = math.tanh(sum(f.weight for f in found))
        p = Polarity.POSITIVE if v > 0 else Polarity.NEGATIVE if v < 0 else Polarity.NEUTRAL
        a_ = math.tanh(sum(ACTIVATION[e] for e in emotions))
        emotive = bool(level or emotions)
        return Analysis(text, emotive, emotions, p, v, a_, tuple(found), level, False, n[2], tokens)
