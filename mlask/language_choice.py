"""Chooses the language of one utterance. A text that is too short to tell follows its chat."""

from collections.abc import Sequence

from mlask.language import Fit, Language
from mlask.tokens import NormalizedText, TaggedText

FOREIGN = "foreign"
"""Stands for the language of a conversation that is in none of the enabled languages."""
_SURE = Fit.SURE  # looking a member up on its enum is slow

Choice = tuple[Language | None, bool, NormalizedText, TaggedText]
"""The language, or None for a foreign text; whether the text showed it; and the text's forms."""


def choose(languages: Sequence[Language], text: str, so_far: str | None) -> Choice:
    """`so_far` is the code of the conversation's language, FOREIGN, or None if it has none yet."""
    tried: dict[Language, tuple[Fit, NormalizedText, TaggedText]] = {}
    for language in languages:
        if language.script.search(text):
            normalized = language.normalize(text)
            utterance = language.tag(text, normalized)
            if (fit := language.fit(utterance)) is _SURE:
                return language, True, normalized, utterance
            tried[language] = fit, normalized, utterance

    written_in = list(tried)
    followed = [each for each in languages if each.code == so_far]
    for language in (*followed, *(written_in or languages)):
        if language not in tried:
            normalized = language.normalize(text)
            utterance = language.tag(text, normalized)
            tried[language] = language.fit(utterance), normalized, utterance
        fit, normalized, utterance = tried[language]
        if fit >= (Fit.UNLIKELY if language in followed else Fit.LIKELY):
            # With one language, nothing but the text itself makes a turn foreign.
            if so_far == FOREIGN and len(languages) > 1:
                return None, False, normalized, utterance
            return language, bool(written_in) and not so_far, normalized, utterance
    is_short = any(fit is Fit.UNLIKELY for fit, *_ in tried.values())
    return None, not (is_short and so_far), normalized, utterance
