"""One conversation, as pure functions from values to values.

turn           one utterance of the user or the agent, read by a `Reader`; it holds no text
cue            a listed phrase or an emotion in a turn; the models take it as a feature
marker         a cue that has no signal of its own name
odds           what the word model makes of a turn alone, as log-odds for each label
feature        one number that the signal model weighs, such as how much of a turn is new
signal         a named sign of how the dialogue is going, such as `agent_repeats`
term           a unit by which turns are compared: a kanji, a katakana or Latin word, a number
engagement     the paper's share of user turns that are emotive
tendency       the paper's measure: the polarity of the last user turn that had one
attitude       our estimate, -1 to 1, of how the user regards the agent
trouble        how likely it is, 0 to 1, that an agent's turn failed
pressure       recent bad signals minus good ones; drift starts when it reaches a threshold
profile        the weights of the signals, and that threshold
verdict        the judge's answer about the whole conversation, which `step` takes like a turn
tier           who raised an alarm: the fast tier, which is this package's signals, or the judge
rule           conditions, and the counteractions that are due when they hold
level          how many times a rule's trigger has occurred in the conversation
arm            whether a conversation is treated or held out for comparison
"""

from kaoiro.conversation.outcome import (
    Action,
    Alarm,
    AlarmKind,
    Arm,
    Counteraction,
    Outcome,
    Tendency,
    Tier,
)
from kaoiro.conversation.profile import Profile, load_profile
from kaoiro.conversation.reader import Reader
from kaoiro.conversation.rules import DEFAULT_RULES, Rule
from kaoiro.conversation.signals import SIGNALS
from kaoiro.conversation.state import Policy, State, start
from kaoiro.conversation.transition import step
from kaoiro.conversation.turn import Affect, Phrase, Role, Signal, Turn
from kaoiro.conversation.verdict import Cause, Failure, Resolution, Verdict

__all__ = [
    "DEFAULT_RULES",
    "SIGNALS",
    "Action",
    "Affect",
    "Alarm",
    "AlarmKind",
    "Arm",
    "Cause",
    "Counteraction",
    "Failure",
    "Outcome",
    "Phrase",
    "Policy",
    "Profile",
    "Reader",
    "Resolution",
    "Role",
    "Rule",
    "Signal",
    "State",
    "Tendency",
    "Tier",
    "Turn",
    "Verdict",
    "load_profile",
    "start",
    "step",
]
