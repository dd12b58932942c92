"""Turns the analyzer's emotions into cues, by deciding whom a feeling is aimed at.

Most negative words are about the topic or about someone else, and not about the agent.
"""

from kaoiro.conversation.language import DialogueLanguage
from kaoiro.conversation.turn import Signal
from mlask import Analysis, Emotion, Evidence, Kind, Polarity

_NEUTRAL = Polarity.NEUTRAL  # looking a member up on its enum is slow
_HOSTILE_EMOTIONS = frozenset({Emotion.IKARI, Emotion.IYA})  # sadness and fear blame nobody
_WORD_KINDS = (Kind.EXPRESSION, Kind.EVALUATION, Kind.EMOTICON)
# The phrases of these cues, such as もういい, are negative words too, and must not count twice.
_ALREADY_COUNTED = frozenset({"user_gives_up", "user_corrects", "user_puzzled"})
_DISLIKE = 0.5  # the strength of dislike; anger and an exclamation have strength 1


def add_emotion_cues(
    cues: tuple[Signal, ...], analysis: Analysis, language: DialogueLanguage
) -> tuple[Signal, ...]:
    """A user turn's listed cues, and those that the analyzer's evidence adds."""
    found = {cue.name: cue for cue in cues}
    exclaims = found.pop("user_exclaims", None)
    if exclaims:
        phrase, strength = exclaims.phrase, 1.0
    elif analysis.polarity is _NEUTRAL:
        return cues
    elif analysis.polarity is Polarity.POSITIVE:
        # Tone alone is too unsure to show that the user enjoys the conversation.
        felt = any(each.weight > 0 and each.kind is not Kind.TONE for each in analysis.evidence)
        return (*cues, Signal("user_engaged")) if felt else cues
    else:
        hostile = [each for each in analysis.evidence if _is_hostile(each, cues)]
        if angry := [each for each in hostile if Emotion.IKARI in each.emotions]:
            phrase, strength = angry[0].phrase, 1.0
        elif hostile and "user_confides" not in found:
            phrase, strength = hostile[0].phrase, _DISLIKE
        else:
            return cues

    if "user_addresses" in found:
        name = "user_complains"
    elif "user_tells_of_others" in found:
        return tuple(found.values())
    elif strength == 1 and not language.names_a_topic(analysis):
        name = "user_exclaims"
    else:
        name = "user_negative"
    if name not in found or found[name].strength < strength:
        found[name] = Signal(name, strength, phrase)
    return tuple(found.values())


def _is_hostile(evidence: Evidence, cues: tuple[Signal, ...]) -> bool:
    return (
        evidence.weight < 0
        and evidence.kind in _WORD_KINDS
        and (not evidence.emotions or not _HOSTILE_EMOTIONS.isdisjoint(evidence.emotions))
        and not any(
            evidence.text.lower() in cue.phrase for cue in cues if cue.name in _ALREADY_COUNTED
        )
    )
