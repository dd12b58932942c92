"""Reads a text into a `Turn`, which is all that can be known of it without its conversation."""

from collections.abc import Iterable

from msgspec.structs import replace

from kaoiro.conversation.digest import digest_of, digest_with_sentences
from kaoiro.conversation.emotion_cues import add_emotion_cues
from kaoiro.conversation.foreign_requests import foreign_request
from kaoiro.conversation.lang import DIALOGUE_LANGUAGES
from kaoiro.conversation.language import DialogueLanguage
from kaoiro.conversation.phrases import shipped_signal_lexicon
from kaoiro.conversation.published_text import published_text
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
from mlask import Analysis, Analyzer
from mlask.linear import LinearModel

# Only this much is read at each end of an agent's turn, in Japanese characters. An agent that has
# failed says so at the start or at the end, however long its answer is.
_AGENT_HEAD = 140
_AGENT_TAIL = 60
_MOST_PHRASES = 12  # pieces of evidence in one turn, so that events stay small
_PLAIN_TROUBLE = {"user_asks_for_person", "user_abusive", "user_complains", "user_exclaims"}
_FOREIGN = Affect(foreign=True)

Reading = tuple[Turn, ModelInput | None]
"""A turn without its odds, and what the word model is to be shown, if anything."""


class Reader:
    """Reads the analyzer's languages."""

    def __init__(self, analyzer: Analyzer, rule_phrases: Iterable[str] = ()) -> None:
        self._analyzer = analyzer
        self._languages = [DIALOGUE_LANGUAGES[code] for code in analyzer.languages]
        self._first = analyzer.languages[0]
        phrases = list(dict.fromkeys(rule_phrases))
        self._rule_phrases = {}
        for code, language in zip(analyzer.languages, self._languages, strict=True):
            self._rule_phrases[code] = RulePhrases(phrases, language.analyzer)
            shipped_signal_lexicon(language)  # load it all now, so that no turn waits for it
            language.analyzer.preload()
            for role in Role:
                word_model(role, code)
                signal_model(role, code)
        self._has_rule_phrases = bool(phrases)
        # Those who read only Japanese have never had alarms in another language.
        self._hears_foreign_requests = analyzer.languages != ("ja",)

    def read(
        self,
        role: Role,
        text: str,
        *,
        latency: float | None = None,
        failed: bool = False,
        so_far: str | None = None,
    ) -> Turn:
        """Only a user's turn is analysed for affect, because no measure uses the agent's.

        `so_far` is the state's `language`, which a turn follows if it is too short to have its own.
        """
        if role == Role.USER:
            return self._user_turn(text, so_far)
        turn = _with_shipped_odds(read_agent(text, self.agent_language(text, so_far)))
        return replace(turn, latency=latency, failed=failed)

    def agent_language(self, text: str, so_far: str | None) -> DialogueLanguage:
        """The language in whose script most of the answer is. An agent's text is not identified."""
        languages, head = self._languages, text[:_AGENT_HEAD]
        if len(languages) == 1 or (
            so_far == self._first and languages[0].analyzer.script.search(text)
        ):
            return languages[0]
        return max(
            languages,
            key=lambda each: (
                len(each.analyzer.script.findall(head)) / each.letters_per_unit**2,
                each.analyzer.code == so_far,
            ),
        )

    def _user_turn(self, text: str, so_far: str | None) -> Turn:
        analysis = self._analyzer.analyze(text, so_far)
        if self._hears_foreign_requests and (
            request := foreign_request(text, may_be_japanese=not analysis.foreign)
        ):
            turn = Turn(
                Role.USER, len(text), _FOREIGN, cues=(request,), language=None, shows_language=True
            )
        else:
            is_doubtful = analysis.foreign or (so_far and not analysis.shows_language)
            trouble = self._trouble_in_another_language(analysis) if is_doubtful else None
            turn = _with_shipped_odds(trouble or read_user(analysis))
        if self._has_rule_phrases and (phrases := self._find_rule_phrases(analysis)):
            return replace(turn, rule_phrases=phrases)
        return turn

    def _trouble_in_another_language(self, analysis: Analysis) -> Reading | None:
        """A short turn follows its conversation, but "human" or "useless" must be heard in any."""
        for language in self._languages:
            code = language.analyzer.code
            if code != analysis.language and language.analyzer.script.search(analysis.text):
                reading = read_user(self._analyzer.analyze(analysis.text, code))
                if any(cue.strength == 1 and cue.name in _PLAIN_TROUBLE for cue in reading[0].cues):
                    return reading
        return None

    def _find_rule_phrases(self, analysis: Analysis) -> tuple[str, ...]:
        if analysis.language:
            return self._rule_phrases[analysis.language].find(analysis.words)
        words = self._languages[0].analyzer.tokenize(analysis.text)
        return self._rule_phrases[self._first].find(words)


def _with_shipped_odds(reading: Reading) -> Turn:
    turn = reading[0]
    return with_odds(reading, word_model(turn.role, turn.language)) if turn.language else turn


def with_odds(reading: Reading, model: LinearModel) -> Turn:
    turn, given = reading
    if not (given and turn.language):
        return turn
    sentence_ends = DIALOGUE_LANGUAGES[turn.language].sentence_ends
    return replace(turn, odds=turn_odds(model, *given, sentence_ends))


def read_user(analysis: Analysis) -> Reading:
    length, code, shown = len(analysis.text), analysis.language, analysis.shows_language
    if code is None:
        return Turn(Role.USER, length, _FOREIGN, language=None, shows_language=shown), None
    language = DIALOGUE_LANGUAGES[code]
    clauses, own, edges, words = language.user_clauses(analysis)
    listed = shipped_signal_lexicon(language).find(Role.USER, own, edges)
    cues = add_emotion_cues(listed, analysis, language)
    turn = Turn(
        Role.USER,
        length,
        _affect(analysis),
        cues=cues,
        digest=digest_of(clauses, language),
        language=code,
        shows_language=shown,
    )
    return turn, user_input(words, analysis, cues, language.sentence_ends[0]) if words else None


def read_agent(text: str, language: DialogueLanguage) -> Reading:
    length, code = len(text), language.analyzer.code
    scale = language.letters_per_unit
    head, tail = int(_AGENT_HEAD * scale), int(_AGENT_TAIL * scale)
    if length > head + tail:
        text = f"{text[:head]}\n{text[-tail:]}"
    clauses, own, edges, words = language.agent_clauses(text)
    cues = shipped_signal_lexicon(language).find(Role.AGENT, own, edges)
    digest, sentences = digest_with_sentences(clauses, language)
    turn = Turn(Role.AGENT, length, cues=cues, digest=digest, sentences=sentences, language=code)
    return turn, agent_input(words, cues) if text else None


def _affect(analysis: Analysis) -> Affect:
    phrases = [
        Phrase(published_text(found, analysis.text), str(found.kind), found.emotions, found.weight)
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
