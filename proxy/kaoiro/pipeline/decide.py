"""The decide stage: is each counteraction taken and, if not, why?"""

from collections.abc import Sequence

from msgspec.structs import replace

from kaoiro.conversation import Action, Arm, Counteraction
from kaoiro.conversation.alarms import merged
from kaoiro.observation import Decision, Status
from kaoiro.pipeline import hints
from kaoiro.pipeline.flow import Flow, Plan
from kaoiro.staff import STAFF_RULE


def decisions(
    due: Sequence[Counteraction],
    *,
    acting: bool,
    paused: bool,
    abilities: frozenset[Action],
    late: bool,
    relayed: bool,
) -> tuple[Decision, ...]:
    """What becomes of the counteractions of one turn. Nothing else decides this.

    `abilities` are the actions that the request can carry, and `late` means that it has already
    left. `relayed` is false when the bot posted the turn, and carries out the actions itself.
    """
    possible = abilities | {Action.NOTIFY}  # staff are notified by the sinks, not by the request
    if late:
        possible -= {Action.HINT, Action.REPLY}  # a reroute still applies from the next request
    replies = any(each.action is Action.REPLY and not each.held_out for each in due)
    if relayed and replies and Action.REPLY in possible:
        possible -= {Action.HINT}  # we answer in the agent's place, so it would see no hint

    def status(counteraction: Counteraction) -> Status:
        if counteraction.held_out:
            return Status.HELD_OUT
        if not acting:
            return Status.OBSERVED
        if paused:
            return Status.PAUSED
        return Status.TAKEN if counteraction.action in possible else Status.UNSUPPORTED

    return tuple(Decision(counteraction, status(counteraction)) for counteraction in due)


def decide(flow: Flow) -> None:
    record = flow.record
    if record is None or not (flow.from_user or flow.verdict):
        return
    for place, seen in enumerate(flow.observations, 1):
        if due := seen.outcome.counteractions:
            # Only the newest turn's counteractions can go with this request.
            abilities = flow.abilities if place == len(flow.observations) else frozenset()
            decided = tuple(map(_publishable, _decide(flow, due, abilities)))
            flow.observations[place - 1] = replace(seen, decisions=decided)
    if flow.verdict or flow.taken_over:
        return

    due = record.counteractions
    if waiting := record.now.state.waiting:
        # A retry or a regenerated answer must not go without the judge's hint. The hint still
        # waits for the user's next turn, with which it is published.
        due = merged([each for each in waiting if each.action is Action.HINT], due)
    flow.attitude, carried = record.attitude, taken(flow, due)
    # The attitude alone may change what the agent does, so it is withheld as a hint would be.
    tells = carried or record.arm is not Arm.HOLDOUT
    if flow.acting and not flow.paused and tells and not flow.internal:
        rerouted = record.rerouted and taken(flow, [Counteraction(Action.REROUTE, rule="")])
        reroute = record.rerouted if rerouted else ""
        plan = Plan(record.attitude, carried, reroute, flow.messages[0].message_id)
        flow.plan = max(flow.plan, plan, key=_urgency) if flow.plan else plan


def taken(flow: Flow, due: Sequence[Counteraction]) -> tuple[Counteraction, ...]:
    if not due:
        return ()
    decided = _decide(flow, due, flow.abilities)
    return tuple(each.counteraction for each in decided if each.status is Status.TAKEN)


def _decide(
    flow: Flow, due: Sequence[Counteraction], abilities: frozenset[Action]
) -> tuple[Decision, ...]:
    if flow.internal and abilities:
        abilities = frozenset(Action)  # they wait for the call that answers the user
    if flow.taken_over:
        abilities = frozenset()
    if flow.record and not hints.accepts_another(flow.record):
        abilities -= {Action.HINT}
    return decisions(
        due,
        acting=flow.acting,
        paused=flow.paused,
        abilities=abilities,
        late=flow.late,
        relayed=flow.request is not None,
    )


def _publishable(decision: Decision) -> Decision:
    """A hint from the desk quotes people, whose words are published only as `text` allows."""
    if decision.counteraction.rule != STAFF_RULE:
        return decision
    return replace(decision, counteraction=replace(decision.counteraction, text=""))


def _urgency(plan: Plan) -> tuple[bool, bool, float]:
    """A request that holds several turns carries the plan of the most urgent one."""
    return bool(plan.get(Action.HINT)), bool(plan.counteractions), -plan.attitude
