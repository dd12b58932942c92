"""The step stage: each turn or verdict goes through the pure `step`, and then into the record."""

import time

from msgspec.structs import replace

from kaoiro import conversation
from kaoiro.conversation import Role, Verdict
from kaoiro.observation import NO_TURN, Observation
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.record import Point, Progress

_LONGEST_TRACEPARENT = 128  # a valid one has 55 characters, and a later version may add some


def step(flow: Flow) -> None:
    record, route, first, now = flow.record, flow.route, flow.messages[0], time.time()
    flow.observations = []
    if record is None:
        return
    unopened, record.agent, contact = not record.now.turns, route.agent, record.contact
    version = None if flow.internal and flow.call else flow.agent_version
    traceparent = flow.request.headers.get("traceparent") if flow.request else flow.traceparent
    traceparent = traceparent and traceparent[:_LONGEST_TRACEPARENT]
    for message, counts in flow.unseen:
        resent = first.role is Role.USER and message is not flow.unseen[-1][0]
        turn, before = flow.turns[id(message)], record.now
        # A turn that only restores the state must not use up a rule or raise its level.
        policy = route.policy if counts else route.policy_without_rules
        state, outcome = conversation.step(before.state, turn, policy)
        if flow.staff_hint and message is first:
            outcome = replace(outcome, counteractions=(flow.staff_hint, *outcome.counteractions))
        flow.observations.append(
            Observation(
                agent=route.agent,
                conversation=record.id,
                index=before.turns,
                at=now,
                text="" if message.unscored else message.text,
                turn=turn,
                outcome=outcome,
                previous_tendency=record.tendency,
                opens=counts and unopened,
                counts=counts,
                user=record.user,
                reference=first.reference or first.conversation,
                speaker=flow.reply.speaker if flow.reply else None,
                staff=flow.reply.name if flow.reply else "",
                delivers=flow.reply.written if flow.reply else (),
                agent_version=version,
                user_reference=first.user,
                contact=contact,
                traceparent=None if resent else traceparent,
            )
        )
        record.now = Point(state, before.turns + 1)
        record.attitude, record.engagement = outcome.attitude, outcome.engagement
        record.arm = outcome.arm
        if counts:
            record.tendency, unopened = outcome.tendency, False
        if turn.role is Role.USER:
            record.before_reply, record.reply_counted = None, False
            record.progress = Progress.WAITING
        else:
            record.before_reply = record.before_reply or before
            record.reply_counted |= not turn.failed
            record.progress = Progress.FAILED if turn.failed else Progress.ANSWERED
    if first.interrupted and not flow.internal:
        record.progress = Progress.FAILED  # so the same request again is known as a retry


def step_verdict(flow: Flow, verdict: Verdict, judged: Observation) -> None:
    """`judged` is the last turn that the judge read."""
    record, policy = flow.record, flow.route.policy
    assert record, "a verdict belongs to a record"
    verdict = replace(verdict, late=record.now.turns > verdict.turns)
    state, outcome = conversation.step(record.now.state, verdict, policy)
    record.now, record.attitude = Point(state, record.now.turns), outcome.attitude
    if earlier := record.before_reply:
        # If the answer is replaced, the alarm must not be raised again, nor its hint be lost.
        state, _ = conversation.step(earlier.state, verdict, policy)
        record.before_reply = Point(state, earlier.turns)
    flow.observations = [
        Observation(
            agent=judged.agent,
            conversation=record.id,
            index=record.now.turns - 1,
            at=time.time(),
            text="",
            turn=replace(NO_TURN, language=policy.language_for(state)),
            outcome=outcome,
            previous_tendency=outcome.tendency,
            user=record.user,
            reference=judged.reference,
            verdict=verdict,
        )
    ]
