"""The names of the signals, with labels for people."""

from typing import NamedTuple

from kaoiro.conversation.lang.ja.texts import LABELS
from kaoiro.conversation.turn import Role


class SignalInfo(NamedTuple):
    role: Role
    en: str
    ja: str
    good: bool = False
    """The signal shows that the conversation is going well."""


# A name begins with the role whose turn shows the signal.
_ENGLISH_LABELS = {
    "user_repeats": "repeats or rephrases",
    "user_corrects": "corrects the agent",
    "user_puzzled": "is puzzled",
    "user_remarks": "remarks on the conversation",
    "user_objects": "objects to the answer",
    "user_complains": "complains about the agent",
    "user_gives_up": "gives up",
    "user_curt": "grows curt",
    "user_cold": "is coldly polite",
    "user_negative": "shows a negative feeling",
    "user_asks_for_person": "asks for a person",
    "user_abusive": "is abusive",
    "user_dissatisfied": "seems dissatisfied",
    "user_thanks": "thanks the agent",
    "user_approves": "approves",
    "user_engaged": "warms to the conversation",
    "user_elaborates": "writes at length",
    "agent_repeats": "agent repeats itself",
    "agent_misunderstands": "agent fails to understand",
    "agent_apologises": "agent keeps apologising",
    "agent_ignores": "agent ignores what was asked",
    "agent_deflects": "agent sends the user elsewhere",
    "agent_misinforms": "agent says something wrong",
    "agent_offends": "agent strikes the wrong tone",
    "agent_parrots": "agent only echoes the user",
    "agent_strays": "agent's answer shares no word with the question",
    "agent_fails": "agent errors",
    "agent_slow": "agent is slow",
    "agent_asks": "agent asks a new question",
    "agent_responds": "agent takes up the user's words",
}
_GOOD = {
    *("user_thanks", "user_approves", "user_engaged", "user_elaborates"),
    *("agent_asks", "agent_responds"),
}

SIGNALS = {
    name: SignalInfo(Role(name.partition("_")[0]), label, LABELS[name], name in _GOOD)
    for name, label in _ENGLISH_LABELS.items()
}
JUDGE_ONLY = frozenset({"user_dissatisfied", "agent_misinforms", "agent_offends"})
"""No turn shows these. They are only the reasons of a verdict's alarm."""
