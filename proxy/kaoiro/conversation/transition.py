"""`step` takes a state and a turn or a verdict, and returns the next state and an outcome.

It is a pure function: it reads no clock and does no I/O.
"""

from msgspec.structs import replace

from kaoiro.conversation.agent_signals import agent_signals
from kaoiro.conversation.alarms import add_alarms_and_counteractions
from kaoiro.conversation.drift import Drift, update_drift
from kaoiro.conversation.outcome import Outcome, Tendency
from kaoiro.conversation.rules import URGENT
from kaoiro.conversation.scores import decayed_impression, impression_of, trouble_of
from kaoiro.conversation.signal_model import SignalModel, signal_model
from kaoiro.conversation.state import Policy, State, outcome_of
from kaoiro.conversation.turn import Role, Turn, language_after
from kaoiro.conversation.user_signals import user_signals
from kaoiro.conversation.verdict import Verdict
from kaoiro.conversation.verdict_step import verdict_step
from mlask import Polarity

_TENDENCY = {Polarity.POSITIVE: Tendency.POSITIVE, Polarity.NEGATIVE: Tendency.NEGATIVE}
_PAPER_TROUBLE = {Polarity.POSITIVE: 0.0, Polarity.NEGATIVE: 1.0, Polarity.NEUTRAL: 0.5}


def step(state: State, turn: Turn | Verdict, policy: Policy) -> tuple[State, Outcome]:
    if isinstance(turn, Verdict):
        return verdict_step(state, turn, policy)
    if turn.role == Role.AGENT:
        return _agent_step(state, turn, policy)
    return _user_step(state, turn, policy)


def _agent_step(state: State, turn: Turn, policy: Policy) -> tuple[State, Outcome]:
    context, signals = state.context, turn.signals
    if signals is None:
        context, signals = agent_signals(context, turn, _model(turn), policy.profile.slow_seconds)
    # One answer may come as several messages. Each signal counts once, at its greatest strength.
    latest, pending = {}, state.pending.copy()
    for signal in signals:
        latest[signal.name] = signal.strength
        if signal.strength >= pending.get(signal.name, 0.0):
            pending[signal.name] = signal.strength
    state = replace(state, pending=pending, latest=latest, context=context)
    trouble = (
        _PAPER_TROUBLE[Polarity.NEUTRAL] if policy.paper else trouble_of(latest, policy.profile)
    )
    return state, outcome_of(state, signals, trouble, policy)


def _user_step(before: State, turn: Turn, policy: Policy) -> tuple[State, Outcome]:
    context, signals, affect = before.context, turn.signals, turn.affect
    if signals is None:
        context, signals = user_signals(context, turn, _model(turn))
    own = {signal.name: signal.strength for signal in signals}
    exchange = before.pending | own
    if before.latest is None:
        trouble = None
    elif policy.paper:
        trouble = _PAPER_TROUBLE[affect.polarity]
    else:
        trouble = trouble_of(before.latest | own, policy.profile)

    tendency, drift, impression = before.tendency, before.drift, before.impression
    scored_turns, emotive_turns = before.scored_turns, before.emotive_turns
    if not affect.foreign:
        tendency = _TENDENCY.get(affect.polarity, tendency)
        if policy.paper:
            drift = _paper_drift(tendency, affect.polarity)
        else:
            drift = update_drift(drift, exchange, policy.profile)
        impression = decayed_impression(impression, before.drift.drifting, drift.drifting)
        impression += impression_of(exchange, policy.profile)
        scored_turns += 1
        emotive_turns += affect.emotive
    elif not before.foreign:  # the agent's answer to the last turn that was read still counts
        impression += impression_of(before.pending, policy.profile)
    state = replace(
        before,
        user_turns=before.user_turns + 1,
        scored_turns=scored_turns,
        emotive_turns=emotive_turns,
        tendency=tendency,
        impression=impression,
        pending={},
        latest=None,
        foreign=affect.foreign,
        language=language_after(before.language, turn),
        drift=drift,
        context=context,
    )
    outcome = outcome_of(state, signals, trouble, policy)
    urgent = not exchange.keys().isdisjoint(URGENT)
    if urgent or drift.drifting or before.drift.drifting or state.waiting or policy.has_turn_rules:
        return add_alarms_and_counteractions(before, state, turn, outcome, exchange, policy)
    return state, outcome


def _model(turn: Turn) -> SignalModel:
    return signal_model(turn.role, turn.language or "ja")  # a foreign turn asks nothing of it


def _paper_drift(tendency: Tendency, polarity: Polarity) -> Drift:
    """In paper mode, a conversation drifts for as long as its tendency is negative."""
    if tendency is Tendency.NEGATIVE:
        return Drift({"user_negative": 1.0}, drifting=True, worsened=polarity is Polarity.NEGATIVE)
    return Drift()
