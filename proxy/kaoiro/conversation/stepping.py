"""`step`: a state and a turn give the next state and an outcome. No clock, no I/O."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from kaoiro.conversation.agent_signs import agent_signs
from kaoiro.conversation.drift import Drift, advance
from kaoiro.conversation.estimates import REMEMBERED, attitude_of, impression_of, trouble_of
from kaoiro.conversation.memory import Memory
from kaoiro.conversation.outcome import Alarm, AlarmKind, Arm, Outcome, Tendency
from kaoiro.conversation.profile import Profile, load_profile
from kaoiro.conversation.rules import DEFAULT_RULES, Fired, Occasion, Rule, Trigger, apply
from kaoiro.conversation.turn import Role, Signal, Turn
from kaoiro.conversation.user_signs import user_signs
from kaoiro.errors import UsageError
from mlask import Polarity

_EPISODE_GAP = 5
"""User turns without a request for a person, or without abuse, after which one alarms anew."""
_URGENT = {"user_asks_for_person": Trigger.HANDOFF_REQUEST, "user_abusive": Trigger.ABUSE}
_TENDENCY = {Polarity.POSITIVE: Tendency.POSITIVE, Polarity.NEGATIVE: Tendency.NEGATIVE}
_PAPER_ATTITUDE = {Tendency.POSITIVE: 1.0, Tendency.NEGATIVE: -1.0, Tendency.UNDETERMINED: 0.0}
_PAPER_TROUBLE = {Polarity.POSITIVE: 0.0, Polarity.NEGATIVE: 1.0, Polarity.NEUTRAL: 0.5}


@dataclass(frozen=True)
class Policy:
    profile: Profile = field(default_factory=load_profile)
    rules: Sequence[Rule] = DEFAULT_RULES
    holdout: float = 0.0
    """The share of conversations that get no hint, reply or reroute."""
    paper: bool = False
    """Attitude, trouble and the drift alarm follow the polarity of the user's turns alone."""

    def __post_init__(self) -> None:
        if not 0 <= self.holdout <= 1:
            raise UsageError(f"the hold-out is a share from 0 to 1, not {self.holdout}")
        for name, count in Counter(rule.name for rule in self.rules).items():
            if count > 1:
                raise UsageError(f"rule {name!r}: {count} rules have this name")


class State(Struct, frozen=True):
    """All that is kept of a conversation: bounded, and without text."""

    arm: Arm = Arm.TREATED
    user_turns: int = 0
    japanese_turns: int = 0
    emotive_turns: int = 0
    tendency: Tendency = Tendency.UNDETERMINED
    impression: float = 0.0
    pending: dict[str, float] | None = None
    """The signals of the agent's turns since the user last spoke; None if there were no turns."""
    latest: dict[str, float] = {}
    """Those of the last of these turns."""
    foreign: bool = False
    """The user last spoke another language."""
    drift: Drift = Drift()
    levels: dict[Trigger, tuple[int, int]] = {}
    """For each trigger: how many times it has come up, and at which user turn it last did."""
    fired: Fired = {}
    memory: Memory = Memory()


def start(conversation_id: str, policy: Policy) -> State:
    """A new conversation. Its arm follows from its id, so every replica picks the same one."""
    digest = blake2b(conversation_id.encode("utf-8", "replace"), digest_size=6, person=b"arm")
    held_out = int.from_bytes(digest.digest()) / 2**48 < policy.holdout
    return State(arm=Arm.HOLDOUT if held_out else Arm.TREATED)


def step(state: State, turn: Turn, policy: Policy) -> tuple[State, Outcome]:
    signals = turn.signals
    if signals is None:
        if turn.role == Role.AGENT:
            memory, signals = agent_signs(state.memory, turn, policy.profile.slow_seconds)
        else:
            memory, signals = user_signs(state.memory, turn)
        state = replace(state, memory=memory)
    if turn.role == Role.AGENT:
        return _agent_step(state, signals, policy)
    return _user_step(state, turn, signals, policy)


def _agent_step(state: State, signals: tuple[Signal, ...], policy: Policy) -> tuple[State, Outcome]:
    # One answer may come as several messages, so a signal counts once until the user speaks.
    latest = {signal.name: signal.strength for signal in signals}
    pending = dict(state.pending or {})
    for name, strength in latest.items():
        pending[name] = max(strength, pending.get(name, 0.0))
    state = replace(state, pending=pending, latest=latest)
    trouble = (
        _PAPER_TROUBLE[Polarity.NEUTRAL] if policy.paper else trouble_of(signals, policy.profile)
    )
    return state, _outcome(state, signals, trouble, policy)


def _user_step(
    before: State, turn: Turn, signals: tuple[Signal, ...], policy: Policy
) -> tuple[State, Outcome]:
    affect = turn.affect
    state = replace(
        before, user_turns=before.user_turns + 1, pending=None, latest={}, foreign=affect.foreign
    )
    exchange = (*_signals(before.pending), *signals)
    if not affect.foreign:
        state = _take_in(state, turn, exchange, policy)

    trouble = None
    if before.pending is not None:
        reaction = (*_signals(before.latest), *signals)
        trouble = (
            _PAPER_TROUBLE[affect.polarity]
            if policy.paper
            else trouble_of(reaction, policy.profile)
        )

    state, alarms, occasions = _occasions(before, state, exchange)
    outcome = _outcome(state, signals, trouble, policy)
    fired, counteractions = apply(
        policy.rules,
        occasions,
        state.fired,
        user_turn=state.user_turns,
        attitude=outcome.attitude,
        holdout=state.arm is Arm.HOLDOUT,
    )
    recovered = Trigger.RECOVERY in occasions
    outcome = replace(outcome, recovered=recovered, alarms=alarms, counteractions=counteractions)
    return replace(state, fired=fired), outcome


def _signals(strengths: dict[str, float] | None) -> list[Signal]:
    return [Signal(*item) for item in sorted((strengths or {}).items())]


def _take_in(state: State, turn: Turn, exchange: tuple[Signal, ...], policy: Policy) -> State:
    tendency = _TENDENCY.get(turn.affect.polarity, state.tendency)
    if not policy.paper:
        drift = advance(state.drift, exchange, policy.profile)
    elif tendency is Tendency.NEGATIVE:
        drift = Drift({"user_negative": 1.0}, True, turn.affect.polarity is Polarity.NEGATIVE)
    else:
        drift = Drift()
    return replace(
        state,
        japanese_turns=state.japanese_turns + 1,
        emotive_turns=state.emotive_turns + turn.affect.emotive,
        tendency=tendency,
        impression=REMEMBERED * state.impression + impression_of(exchange, policy.profile),
        drift=drift,
    )


def _occasions(
    before: State, state: State, exchange: tuple[Signal, ...]
) -> tuple[State, tuple[Alarm, ...], dict[Trigger, Occasion]]:
    """What this user turn raises alarms for, and what it gives the rules to act on."""
    names = tuple([signal.name for signal in exchange])
    alarms = []
    reasons: dict[Trigger, tuple[str, ...]] = {}
    for name, trigger in _URGENT.items():
        if name in names:
            reasons[trigger] = (name,)
            last = state.levels.get(trigger)
            if last is None or state.user_turns - last[1] > _EPISODE_GAP:
                alarms.append(Alarm(AlarmKind(trigger), (name,)))

    drift = state.drift
    begins = drift.drifting and not before.drift.drifting
    if begins:
        alarms.append(Alarm(AlarmKind.DRIFT, drift.reasons))
    # A request for a person and abuse have ladders of their own, which take this one's place.
    if not reasons and not state.foreign and (begins or (drift.drifting and drift.worsened)):
        reasons[Trigger.DRIFT] = drift.reasons
    if before.drift.drifting and not drift.drifting:
        reasons[Trigger.RECOVERY] = names

    occasions = {Trigger.TURN: Occasion(state.user_turns, names)}
    if reasons:
        levels = dict(state.levels)
        for trigger, why in reasons.items():
            level = levels.get(trigger, (0, 0))[0] + 1
            levels[trigger] = (level, state.user_turns)
            occasions[trigger] = Occasion(level, why)
        state = replace(state, levels=levels)
    return state, tuple(alarms), occasions


def _outcome(
    state: State, signals: tuple[Signal, ...], trouble: float | None, policy: Policy
) -> Outcome:
    drift = state.drift
    impression = state.impression
    if state.pending and not state.foreign:
        impression += impression_of(_signals(state.pending), policy.profile)
    return Outcome(
        attitude=_PAPER_ATTITUDE[state.tendency] if policy.paper else attitude_of(impression),
        engagement=state.emotive_turns / state.japanese_turns if state.japanese_turns else None,
        tendency=state.tendency,
        arm=state.arm,
        signals=signals,
        trouble=trouble,
        risk=1.0 if drift.drifting else round(min(drift.pressure / policy.profile.threshold, 1), 4),
        drifting=drift.drifting,
    )
