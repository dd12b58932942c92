"""Reads a text into a `Turn`, which is all that can be known of it without its conversation."""

from collections.abc import Iterable
from itertools import accumulate

from kaoiro.conversation.digest import digest_of
from kaoiro.conversation.emotion_cues import add_emotion_cues
from kaoiro.conversation.lang.ja.text_rules import clause_text, without_quotations
from kaoiro.conversation.objection import HEADS, learned_cues, shipped
from kaoiro.conversation.phrases import shipped_signal_lexicon
from kaoiro.conversation.rule_phrases import RulePhrases
from kaoiro.conversation.turn import Affect, Phrase, Role, Signal, Turn
from mlask import Analysis, Analyzer
from mlask.lang.ja.normalization import normalize

# Only this many characters at each end of an agent's turn are read. An agent that has failed says
# so at the start or at the end, however long its answer is.
_AGENT_HEAD = 140
_AGENT_TAIL = 60
_MOST_PHRASES = 12  # pieces of evidence in one turn, so that events stay small
_NO_AFFECT = Affect()


class Reader:
    def __init__(self, analyzer: Analyzer, rule_phrases: Iterable[str] = ()) -> None:
        self._analyzer = analyzer
        self._rule_phrases = RulePhrases(rule_phrases)
        self._phrases = shipped_signal_lexicon()
        for name in HEADS:
            shipped(name)  # load the weights now, so that the first turn does not wait

    def read(
        self, role: Role, text: str, *, latency: float | None = None, failed: bool = False
    ) -> Turn:
        """Only a user's turn is analysed for affect, because no measure uses the agent's."""
        if role == Role.USER:
            return self._read_user(text)
        length = len(text)
        if length > _AGENT_HEAD + _AGENT_TAIL:
            text = f"{text[:_AGENT_HEAD]}\n{text[-_AGENT_TAIL:]}"
        clauses = clause_text(normalize(text).text)
        cues = self._phrases.find(Role.AGENT, clauses)
        return Turn(Role.AGENT, length, _NO_AFFECT, latency, failed, None, cues, digest_of(clauses))

    def _read_user(self, text: str) -> Turn:
        analysis = self._analyzer.analyze(text)
        named = self._rule_phrases.find(analysis.words)
        if analysis.foreign:
            return Turn(Role.USER, len(text), Affect(foreign=True), rule_phrases=named)
        clauses, listed = listed_cues(analysis)
        digest = digest_of(clauses)
        cues = add_emotion_cues(listed, analysis)
        if digest.text_hash:
            cues = (*cues, *learned_cues(analysis, listed))
        return Turn(
            Role.USER, len(text), _affect(analysis), cues=cues, digest=digest, rule_phrases=named
        )


def listed_cues(analysis: Analysis) -> tuple[str, tuple[Signal, ...]]:
    """A user turn's clause text, and the cues that the signal lexicon finds in it."""
    words = [word.surface for word in analysis.words]
    clauses = clause_text("".join(words))
    edges = [0, *accumulate(map(len, words), initial=1)]
    return clauses, shipped_signal_lexicon().find(Role.USER, without_quotations(clauses), edges)


def _affect(analysis: Analysis) -> Affect:
    phrases = [
        Phrase(found.text, str(found.kind), found.emotions, found.weight)
        for found in analysis.evidence[:_MOST_PHRASES]
        if found.text
    ]
    return Affect(
        emotive=analysis.emotive,
        polarity=analysis.polarity,
        emotions=analysis.emotions,
        valence=analysis.valence,
        arousal=analysis.arousal,
        phrases=tuple(phrases),
    )
