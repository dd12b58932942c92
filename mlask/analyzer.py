"""The analyzer, which runs the stages in order."""

import math
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from mlask import loader
from mlask import tone as tones
from mlask.analysis import Analysis
from mlask.emotions import ACTIVATION, VALENCE, Polarity
from mlask.expressions import read_as_published, read_symbols
from mlask.lang import languages_of
from mlask.language_choice import choose
from mlask.valence import NEUTRAL_BAND, add_tone

MODES = ("default", "paper")

_POLARITIES = {1: Polarity.POSITIVE, -1: Polarity.NEGATIVE, 0: Polarity.NEUTRAL}
_START = attrgetter("start")


class Analyzer:
    """Reads one utterance at a time. It remembers no text, and threads may share it.

    `mode="paper"` is the published method alone. `overlays` are an operator's word lists, and
    `tone` is a file written by `kaoiro lexicon train`, or one for each language. A bad file raises
    LexiconError. `language` is "ja", "en" or several, such as "ja,en", to choose for each text.
    """

    _always_emotive = False  # True makes expressions count without an emoteme, as in pymlask

    def __init__(
        self,
        mode: str = "default",
        overlays: Sequence[Path] = (),
        tone: Path | Sequence[Path] | None = None,
        language: str | Sequence[str] = "ja",
    ) -> None:
        if mode not in MODES:
            raise ValueError(f"unknown mode {mode!r}; use {' or '.join(MODES)}")
        if isinstance(overlays, str | Path):
            raise TypeError("overlays must be a list of paths")
        self.mode = mode
        self._languages = languages_of(language)
        self.languages = tuple(each.code for each in self._languages)
        paper, overlays = mode == "paper", [Path(path) for path in overlays]
        paths = [tone] if isinstance(tone, str | Path) else tone or ()
        models = {} if paper else tones.load(self._languages, [Path(p) for p in paths if p])
        self._parts = {
            each: (loader.load(each, paper, overlays), models.get(each)) for each in self._languages
        }

    def analyze(self, text: str, so_far: str | None = None) -> Analysis:
        """`so_far` is the language of the conversation, which a text such as "ok" follows.

        It is the `language` of the last analysis with `shows_language`, or "foreign" for None.
        """
        if not isinstance(text, str):
            raise TypeError(f"text must be a str, not {type(text).__name__}")
        language, shown, normalized, utterance = choose(self._languages, text, so_far)
        if language is None:
            nothing = text, False, (), _POLARITIES[0], 0.0, 0.0, (), 0
            return Analysis(*nothing, True, normalized.truncated, utterance, None, shown)

        lexicon, tone = self._parts[language]
        matches = lexicon.expressions.find(utterance.words)
        symbols = read_symbols(text, normalized, lexicon.emoticons, tone is not None)
        evidence = language.find_emotemes(utterance, lexicon, matches)
        level = len(evidence) + len(symbols)
        if tone is not None:
            listed, overruled = (
                language.read_in_context(utterance, matches) if matches else ([], [])
            )
            listed, emotions, score = add_tone(
                utterance, matches, listed + symbols, overruled, tone, language.tone_trust
            )
            valence = math.tanh(score)
        else:
            listed = symbols + read_as_published(
                utterance, matches, level > 0 or self._always_emotive, language.shifters_of
            )
            emotions = tuple(dict.fromkeys(each for found in listed for each in found.emotions))
            score = sum(VALENCE[each] for each in emotions)  # it counts types, and not words
            valence = score / (len(emotions) or 1)
        evidence += listed
        if len(evidence) > 1:
            evidence.sort(key=_START)
        arousal = 0.0
        for each in emotions:
            arousal += ACTIVATION[each]
        return Analysis(
            text,
            level > 0 or emotions != (),
            emotions,
            _POLARITIES[(score >= NEUTRAL_BAND) - (score <= -NEUTRAL_BAND)],
            valence,
            arousal / len(emotions) if emotions else 0.0,
            tuple(evidence),
            level,
            False,
            normalized.truncated,
            utterance,
            language.code,
            shown,
        )
