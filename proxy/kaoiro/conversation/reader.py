"""Text to a `Turn`: everything that can be known of an utterance without its conversation."""

from itertools import accumulate

from kaoiro.conversation.phrases import shipped_phrases
from kaoiro.conversation.turn import Affect, Phrase, Role, Turn
from kaoiro.conversation.wording import plain, wording_of
from mlask import Analysis, Analyzer
from mlask.normalization import normalize

# An agent shows that it has failed in its first or last words, however long it goes on.
_AGENT_HEAD = 140
_AGENT_TAIL = 60
_MOST_PHRASES = 12


class Reader:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._phrases = shipped_phrases()

    def read(
        self, role: Role, text: str, *, latency: float | None = None, failed: bool = False
    ) -> Turn:
        """Only a user's turn is analysed for affect: no measure uses the agent's."""
        if role == Role.USER:
            return self._read_user(text)
        length = len(text)
        if length > _AGENT_HEAD + _AGENT_TAIL:
            text = f"{text[:_AGENT_HEAD]}\n{text[-_AGENT_TAIL:]}"
        lines = plain(normalize(text).text)
        cues = self._phrases.find(Role.AGENT, lines)
        return Turn(Role.AGENT, length, Affect(), latency, failed, None, cues, wording_of(lines))

    def _read_user(self, text: str) -> Turn:
        analysis = self._analyzer.analyze(text)
        if analysis.foreign:
            return Turn(Role.USER, len(text), Affect(foreign=True))
        words = [token.surface for token in analysis.tokens]
        lines = plain("".join(words))
        cues = self._phrases.find(Role.USER, lines, set(accumulate(map(len, words), initial=1)))
        return Turn(Role.USER, len(text), _affect(analysis), cues=cues, wording=wording_of(lines))


def _affect(analysis: Analysis) -> Affect:
    phrases = [
        Phrase(found.text, found.kind.value, found.emotions, found.weight)
        for found in analysis.evidence[:_MOST_PHRASES]
    ]
    return Affect(
        emotive=analysis.emotive,
        polarity=analysis.polarity,
        emotions=analysis.emotions,
        valence=analysis.valence,
        arousal=analysis.arousal,
        phrases=tuple(phrases),
    )
