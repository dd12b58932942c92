"""The names of the signals, with labels for people."""

from typing import NamedTuple

from kaoiro.conversation.lang.en import texts as en
from kaoiro.conversation.lang.ja import texts as ja
from kaoiro.conversation.turn import Role


class SignalInfo(NamedTuple):
    role: Role
    en: str
    ja: str
    good: bool = False
    """The signal shows that the conversation is going well."""


_GOOD = {
    *("user_thanks", "user_approves", "user_engaged", "user_sounds_positive", "user_elaborates"),
    *("agent_asks", "agent_responds"),
}

# A name begins with the role whose turn shows the signal.
SIGNALS = {
    name: SignalInfo(Role(name.partition("_")[0]), label, ja.LABELS[name], name in _GOOD)
    for name, label in en.LABELS.items()
}
JUDGE_ONLY = frozenset({"user_dissatisfied", "agent_misinforms", "agent_offends"})
"""No turn shows these. They are only the reasons of a verdict's alarm."""
