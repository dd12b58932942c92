"""What a verdict does to a conversation.

The judge has read all that the fast tier has, so its attitude replaces the fast tier's. A late
verdict has not, so it can only make things look worse.
"""

from math import atanh
from zlib import crc32

from msgspec.structs import replace

from kaoiro.conversation.alarms import EPISODE_GAP, act_on, merged
from kaoiro.conversation.drift import Drift
from kaoiro.conversation.outcome import Action, Alarm, AlarmKind, Outcome, Tier
from kaoiro.conversation.rules import URGENT, Findings, Trigger
from kaoiro.conversation.scores import impression_of
from kaoiro.conversation.state import Policy, State, outcome_of
from kaoiro.conversation.verdict import UNEXPLAINED, Cause, JudgeState, Verdict

DRIFT_ATTITUDE = -0.5
"""At this attitude or below, a verdict starts an episode, whatever the profile's threshold."""
_RECOVERY_ATTITUDE = 0.0  # an episode goes on until a verdict reaches this
_MOST_ATTITUDE = 0.9999  # the impression behind an attitude of 1 would be infinite


def verdict_step(before: State, verdict: Verdict, policy: Policy) -> tuple[State, Outcome]:
    earlier = before.judge
    new_causes = tuple(cause for cause in verdict.causes if cause not in earlier.causes)
    fresh = {each.cause for each in verdict.failures if (each.turn or 0) >= earlier.turns}
    causes = tuple(cause for cause in verdict.causes if cause in fresh or cause in new_causes)
    found = {"user_asks_for_person": verdict.wants_person, "user_abusive": verdict.abusive}
    urgent = tuple(name for name in URGENT if found[name])
    topic_hash = crc32(verdict.topic.encode())
    new_topic = bool(verdict.topic) and topic_hash != earlier.topic_hash

    bounded = max(-_MOST_ATTITUDE, min(verdict.attitude, _MOST_ATTITUDE))
    # The signals of the agent's latest answer are added later, and the judge has seen that answer.
    pending = {} if before.foreign else before.pending
    impression = atanh(bounded) - impression_of(pending, policy.profile)
    drift = _drift(before.drift, verdict, policy.profile.threshold)
    if verdict.late:
        impression = min(impression, before.impression)
        drift = max(before.drift, drift, key=lambda each: (each.drifting, each.pressure))
    judge = JudgeState(
        verdict.turns, before.user_turns, earlier.causes + new_causes, urgent, topic_hash
    )
    state = replace(before, impression=impression, drift=drift, judge=judge)

    triggers = {URGENT[name]: (name,) for name in urgent if _is_news(name, before)}
    alarms = [Alarm(AlarmKind(kind), reasons, Tier.JUDGE) for kind, reasons in triggers.items()]
    starts = drift.drifting and not before.drift.drifting
    if starts:
        alarms.append(Alarm(AlarmKind.DRIFT, drift.reasons, Tier.JUDGE))
    due: dict[Trigger, tuple[str, ...]] = dict(triggers)
    if before.drift.drifting and not drift.drifting:
        due[Trigger.RECOVERY] = ()
    elif not triggers and (starts or (causes and verdict.attitude <= DRIFT_ATTITUDE)):
        due[Trigger.DRIFT] = drift.reasons
    due[Trigger.VERDICT] = _signals(causes)

    outcome = outcome_of(state, (), None, policy)
    findings = Findings(causes=causes, topic=verdict.topic if new_topic else "")
    state, counteractions = act_on(state, due, findings, outcome.attitude, policy)
    counteractions = tuple(replace(each, tier=Tier.JUDGE) for each in counteractions)
    # Staff can be told now. All else needs a request to go with.
    notices = tuple(each for each in counteractions if each.action is Action.NOTIFY)
    still_due = [each for each in state.waiting if each.urgent or Trigger.RECOVERY not in due]
    waiting = merged([each for each in counteractions if each not in notices], still_due)
    return replace(state, waiting=waiting), replace(
        outcome,
        recovered=Trigger.RECOVERY in due,
        alarms=tuple(alarms),
        counteractions=notices,
        new_causes=new_causes,
        new_topic=new_topic,
    )


def _signals(causes: tuple[Cause, ...]) -> tuple[str, ...]:
    named = tuple(cause.signal for cause in causes if cause is not Cause.OTHER)
    return named or (UNEXPLAINED,) * bool(causes)


def _drift(before: Drift, verdict: Verdict, threshold: float) -> Drift:
    if verdict.attitude >= _RECOVERY_ATTITUDE:
        return Drift()
    pressure = threshold * min(verdict.attitude / DRIFT_ATTITUDE, 1.0)
    reasons = _signals(verdict.causes) or (UNEXPLAINED,)
    shares = [1 / rank for rank in range(1, len(reasons) + 1)]  # so that they keep their order
    causes = {
        name: pressure * share / sum(shares) for name, share in zip(reasons, shares, strict=True)
    }
    return Drift(causes, before.drifting or verdict.attitude <= DRIFT_ATTITUDE)


def _is_news(name: str, before: State) -> bool:
    """Neither the last verdict nor the fast tier has raised this request or this abuse."""
    if name in before.judge.urgent:
        return False
    last = before.levels.get(URGENT[name])
    return last is None or before.judge.user_turns - last[1] > EPISODE_GAP
