"""Reads a text into a `Turn`, which is all that can be known of it without its conversation."""

from collections.abc import Iterable
from itertools import accumulate

from msgspec.structs import replace

from kaoiro.conversation.digest import digest_of, digest_with_sentences
from kaoiro.conversation.emotion_cues import add_emotion_cues
from kaoiro.conversation.lang.ja.text_rules import PIECE, QUOTED, clause_text, without_quotations
from kaoiro.conversation.phrases import shipped_signal_lexicon
from kaoiro.conversation.rule_phrases import RulePhrases
from kaoiro.conversation.signal_model import signal_model
from kaoiro.conversation.turn import Affect, Phrase, Role, Turn
from kaoiro.conversation.word_model import (
    ModelInput,
    agent_input,
    turn_odds,
    user_input,
    word_model,
)
from mlask import Analysis, Analyzer, Evidence, Kind
from mlask.lang.ja.normalization import normalize
from mlask.linear import LinearModel

# Only this many characters at each end of an agent's turn are read. An agent that has failed says
# so at the start or at the end, however long its answer is.
_AGENT_HEAD = 140
_AGENT_TAIL = 60
_MOST_PHRASES = 12  # pieces of evidence in one turn, so that events stay small

Reading = tuple[Turn, ModelInput | None]
"""A turn without its odds, and what the word model is to be shown, if anything."""


class Reader:
    def __init__(self, analyzer: Analyzer, rule_phrases: Iterable[str] = ()) -> None:
        self._analyzer = analyzer
        self._rule_phrases = RulePhrases(rule_phrases)
        shipped_signal_lexicon()  # load it all now, so that the first turn does not wait
        for role in Role:
            word_model(role)
            signal_model(role)

    def read(
        self, role: Role, text: str, *, latency: float | None = None, failed: bool = False
    ) -> Turn:
        """Only a user's turn is analysed for affect, because no measure uses the agent's."""
        if role == Role.USER:
            analysis = self._analyzer.analyze(text)
            turn = with_odds(read_user(analysis), word_model(Role.USER))
            phrases = self._rule_phrases.find(analysis.words)
            return replace(turn, rule_phrases=phrases) if phrases else turn
        turn = with_odds(read_agent(text), word_model(Role.AGENT))
        return replace(turn, latency=latency, failed=failed)


def with_odds(reading: Reading, model: LinearModel) -> Turn:
    turn, given = reading
    return replace(turn, odds=turn_odds(model, *given)) if given else turn


def read_user(analysis: Analysis) -> Reading:
    length = len(analysis.text)
    if analysis.foreign:
        return Turn(Role.USER, length, Affect(foreign=True)), None
    words = [word.surface for word in analysis.words]
    clauses = clause_text("".join(words))
    edges = [0, *accumulate(map(len, words), initial=1)]
    own = without_quotations(clauses)
    listed = shipped_signal_lexicon().find(Role.USER, own, edges)
    starts = enumerate(edges[1:-1]) if own != clauses else ()
    quoted = [range(index, index + 1) for index, at in starts if own[at] == QUOTED]
    cues = add_emotion_cues(listed, analysis)
    turn = Turn(Role.USER, length, _affect(analysis), cues=cues, digest=digest_of(clauses))
    return turn, user_input(analysis, cues, quoted) if words else None


def read_agent(text: str) -> Reading:
    length = len(text)
    if length > _AGENT_HEAD + _AGENT_TAIL:
        text = f"{text[:_AGENT_HEAD]}\n{text[-_AGENT_TAIL:]}"
    clauses = clause_text(normalize(text).text)
    cues = shipped_signal_lexicon().find(Role.AGENT, clauses)
    digest, sentences = digest_with_sentences(clauses)
    turn = Turn(Role.AGENT, length, cues=cues, digest=digest, sentences=sentences)
    pieces = PIECE.findall(clauses.replace("\n", "。"))
    return turn, agent_input(pieces, cues) if text else None


def _affect(analysis: Analysis) -> Affect:
    phrases = [
        Phrase(
            found.text if _is_phrase(found) else "", str(found.kind), found.emotions, found.weight
        )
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


def _is_phrase(evidence: Evidence) -> bool:
    """A tone that no word carries spans the whole utterance, which must not be published."""
    return bool(evidence.phrase) or evidence.kind is not Kind.TONE
