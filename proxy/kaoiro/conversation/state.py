"""What `step` takes beside a turn: the state of one conversation, and the policy for all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b

from msgspec import Struct

from kaoiro.conversation.context import DialogueContext
from kaoiro.conversation.drift import Drift
from kaoiro.conversation.lang import DIALOGUE_LANGUAGES
from kaoiro.conversation.outcome import Arm, Counteraction, Outcome, Tendency
from kaoiro.conversation.profile import Profile, load_profile
from kaoiro.conversation.rules import (
    DEFAULT_RULES,
    Rule,
    RuleFirings,
    Trigger,
)
from kaoiro.conversation.scores import attitude_of, impression_of, rounded
from kaoiro.conversation.turn import Signal, Strengths
from kaoiro.conversation.verdict import JudgeState
from kaoiro.errors import UsageError
from mlask.language_choice import FOREIGN

_ARM_HASH_BYTES = 6  # a float holds this many exactly, so the share below is always less than 1
_MOST_WIDELY_READ = "en"
_PAPER_ATTITUDE = {Tendency.POSITIVE: 1.0, Tendency.NEGATIVE: -1.0, Tendency.UNDETERMINED: 0.0}


@dataclass(frozen=True)
class Policy:
    profile: Profile = field(default_factory=load_profile)
    rules: Sequence[Rule] = DEFAULT_RULES
    holdout: float = 0.0
    """The share of conversations that get no hint, reply or reroute."""
    paper: bool = False
    """Attitude, trouble and the drift alarm follow the polarity of the user's turns alone."""
    languages: Sequence[str] = ("ja",)
    """Those that the reader has. They matter for a conversation that is in none of them."""

    def __post_init__(self) -> None:
        if not 0 <= self.holdout <= 1:
            raise UsageError(f"the hold-out is a share from 0 to 1, not {self.holdout}")
        for name, count in Counter(rule.name for rule in self.rules).items():
            if count > 1:
                raise UsageError(f"rule {name!r}: {count} rules have this name")

    def language_for(self, state: "State") -> str:
        """The language in which to write to this conversation."""
        if state.language == FOREIGN and _MOST_WIDELY_READ in self.languages:
            return _MOST_WIDELY_READ
        return state.language if state.language in DIALOGUE_LANGUAGES else self.languages[0]

    @cached_property
    def has_turn_rules(self) -> bool:
        return any(rule.on is Trigger.TURN for rule in self.rules)


class State(Struct, frozen=True, array_like=True):
    """All that `step` keeps of a conversation. Its size is bounded, and it holds no user's text.

    It and its parts are stored as arrays. Add a new field at the end, with a default.
    """

    arm: Arm = Arm.TREATED
    user_turns: int = 0
    scored_turns: int = 0
    """The user's turns that were not foreign."""
    emotive_turns: int = 0
    tendency: Tendency = Tendency.UNDETERMINED
    impression: float = 0.0
    """The weighted sum of signals that the attitude is computed from."""
    pending: Strengths = {}
    """The signals of the agent's turns since the user last spoke."""
    latest: Strengths | None = None
    """The signals of the last of those turns, or None if the agent has not spoken since."""
    foreign: bool = False
    """The user's last turn was in none of the enabled languages."""
    drift: Drift = Drift()
    levels: dict[Trigger, tuple[int, int]] = {}
    """For each trigger: how many times it has come up, and at which user turn it last did."""
    fired: RuleFirings = {}
    context: DialogueContext = DialogueContext()
    judge: JudgeState = JudgeState()
    waiting: tuple[Counteraction, ...] = ()
    """Those that a verdict set off, which go with the user's next turn."""
    handled_at: int = 0
    """The user turn at which staff last saw to the conversation."""
    language: str | None = None
    """That of the user's last turn which showed one: its code, or "foreign"."""

    @property
    def japanese_turns(self) -> int:
        """The first release's name for `scored_turns`."""
        return self.scored_turns


def start(conversation_id: str, policy: Policy) -> State:
    """The first state. The arm depends only on the id, so every replica picks the same one."""
    name = conversation_id.encode("utf-8", "replace")
    digest = blake2b(name, digest_size=_ARM_HASH_BYTES, person=b"arm")
    held_out = int.from_bytes(digest.digest()) / 256**_ARM_HASH_BYTES < policy.holdout
    return State(arm=Arm.HOLDOUT if held_out else Arm.TREATED)


def outcome_of(
    state: State, signals: tuple[Signal, ...], trouble: float | None, policy: Policy
) -> Outcome:
    """The figures of a state, without alarms or counteractions."""
    drift, profile = state.drift, policy.profile
    if policy.paper:
        attitude = _PAPER_ATTITUDE[state.tendency]
    elif state.pending and not state.foreign:
        attitude = attitude_of(state.impression + impression_of(state.pending, profile))
    else:
        attitude = attitude_of(state.impression)
    engagement = state.emotive_turns / state.scored_turns if state.scored_turns else None
    risk = 1.0 if drift.drifting else rounded(min(drift.pressure / profile.threshold, 1.0))
    return Outcome(
        attitude, engagement, state.tendency, state.arm, signals, trouble, risk, drift.drifting
    )
