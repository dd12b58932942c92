"""Which alarms and counteractions a user's turn sets off."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from kaoiro.conversation.drift import Drift
from kaoiro.conversation.outcome import Action, Alarm, AlarmKind, Arm, Counteraction, Outcome
from kaoiro.conversation.rules import URGENT, Findings, Occurrence, Trigger, apply_rules
from kaoiro.conversation.state import Policy, State
from kaoiro.conversation.turn import Strengths, Turn

EPISODE_GAP = 5
"""A request for a person, or abuse, raises a new alarm if the last was more user turns ago."""
_EVERY_TIME = (Trigger.TURN, Trigger.VERDICT)


def add_alarms_and_counteractions(
    before: State, state: State, turn: Turn, outcome: Outcome, exchange: Strengths, policy: Policy
) -> tuple[State, Outcome]:
    triggers = {Trigger.TURN: tuple(exchange)} | _triggers(before, state, exchange)
    findings = Findings(phrases=turn.rule_phrases)
    state, counteractions = act_on(state, triggers, findings, outcome.attitude, policy)
    if state.waiting and policy.rules:  # a replayed turn has no request to carry them
        counteractions = merged(counteractions, state.waiting)
        state = replace(state, waiting=())
    return state, replace(
        outcome,
        recovered=Trigger.RECOVERY in triggers,
        alarms=_alarms(before, state, exchange, policy),
        counteractions=counteractions,
    )


def after_handling(state: State, policy: Policy) -> State:
    """Staff have seen to the conversation, so whatever goes wrong next is news to them."""
    # The paper's drift is only the last polarity, and would come back with any turn.
    drift = state.drift if policy.paper else Drift()
    return replace(state, handled_at=state.user_turns, drift=drift, waiting=())


def merged(
    newer: Sequence[Counteraction], older: Sequence[Counteraction]
) -> tuple[Counteraction, ...]:
    """Every notice, and one of each other action: an urgent one, or else the newer."""
    both = (*newer, *older)
    chosen: dict[Action, Counteraction] = {}
    for each in sorted(both, key=lambda each: not each.urgent):
        chosen.setdefault(each.action, each)
    return tuple(
        each for each in both if each.action is Action.NOTIFY or chosen[each.action] is each
    )


def act_on(
    state: State,
    triggers: Mapping[Trigger, tuple[str, ...]],
    findings: Findings,
    attitude: float,
    policy: Policy,
) -> tuple[State, tuple[Counteraction, ...]]:
    """Counts each trigger, given with its reasons, and applies the rules to them."""
    levels, occurrences = dict(state.levels), {}
    for trigger, reasons in triggers.items():
        if trigger in _EVERY_TIME:
            level = state.user_turns
        else:
            # Earlier turns are replayed without rules. No hint was given, so no level is used up.
            level = levels.get(trigger, (0, 0))[0] + bool(policy.rules)
            levels[trigger] = (level, state.user_turns)
        occurrences[trigger] = Occurrence(level, reasons, findings)
    fired, counteractions = apply_rules(
        policy.rules,
        occurrences,
        state.fired,
        user_turn=state.user_turns,
        handled_at=state.handled_at,
        attitude=attitude,
        holdout=state.arm is Arm.HOLDOUT,
        language=policy.language_for(state),
    )
    return replace(state, levels=levels, fired=fired), counteractions


def _alarms(before: State, state: State, exchange: Strengths, policy: Policy) -> tuple[Alarm, ...]:
    """An alarm is raised once, at the start of an episode."""
    alarms = []
    for name, trigger in URGENT.items():
        if name in exchange:
            last = before.levels.get(trigger)
            only_replayed = last and not last[0] and policy.rules  # so nobody was told of it
            ended = max(state.user_turns - EPISODE_GAP - 1, state.handled_at)
            if last is None or only_replayed or last[1] <= ended:
                alarms.append(Alarm(AlarmKind(trigger), (name,)))
    if state.drift.drifting and not before.drift.drifting:
        alarms.append(Alarm(AlarmKind.DRIFT, state.drift.reasons))
    return tuple(alarms)


def _triggers(before: State, state: State, exchange: Strengths) -> dict[Trigger, tuple[str, ...]]:
    """The triggers that this user turn sets off, each with its reasons."""
    triggers: dict[Trigger, tuple[str, ...]] = {
        trigger: (name,) for name, trigger in URGENT.items() if name in exchange
    }
    drift = state.drift
    if before.drift.drifting and not drift.drifting:
        triggers[Trigger.RECOVERY] = tuple(exchange)
    # A request for a person and abuse have rules of their own, which replace those for drift.
    elif drift.drifting and not triggers and not state.foreign:
        level, user_turn = state.levels.get(Trigger.DRIFT, (None, None))
        # The judge has answered this failure already, with a hint that fits its cause.
        judged = state.waiting and user_turn == before.user_turns
        if not before.drift.drifting or (drift.worsened and not judged) or level == 0:
            triggers[Trigger.DRIFT] = drift.reasons
    return triggers
