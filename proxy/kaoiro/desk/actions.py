"""What staff can do to a conversation. The store is changed first, and then the sinks are told."""

import time
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from kaoiro.conversation import Policy
from kaoiro.conversation.alarms import after_handling
from kaoiro.desk import line_push
from kaoiro.desk.cases import Cases, DeskCase
from kaoiro.desk.errors import DeskError, blocked
from kaoiro.observation import NO_OUTCOME, NO_TURN, Observation
from kaoiro.pipeline.commit import save
from kaoiro.pipeline.lookup import load
from kaoiro.pipeline.pipeline import Pipeline
from kaoiro.pipeline.publish import publish
from kaoiro.pipeline.record import Point, Progress, Record, StaffReply, Takeover, new_record
from kaoiro.pipeline.route import LiveRoute
from kaoiro.pipeline.takeover import is_taken_over
from kaoiro.pipeline.update import update
from kaoiro.staff import AlarmReview, Channel, Obstacle, Speaker, StaffAction
from kaoiro.staff import StaffActionKind as Kind

_T = TypeVar("_T")

_MOST_UNDELIVERED = 20


class Actions:
    """Each method may raise DeskError or StoreError. `name` is the person's, or empty."""

    def __init__(self, pipeline: Pipeline, cases: Cases) -> None:
        self._pipeline, self._cases, self._store = pipeline, cases, pipeline.stages.store

    def obstacle(self, case: DeskCase) -> Obstacle | None:
        """Why the conversation cannot be taken over."""
        known = case.record or (case.summary and case.summary.contact)
        return self._obstacle_to_acting(case) or (known.reach.obstacle if known else None)

    async def take_over(self, case: DeskCase, name: str) -> None:
        """Whoever holds it may call this again, to keep it for longer."""
        if obstacle := self.obstacle(case):
            raise blocked(obstacle)
        if case.record and await self._has_lookalike(case.record):
            raise blocked(Obstacle.LOOKALIKE)
        route = await self._revive(case)
        now, until = time.time(), await self._attend(case, route)

        def change(record: Record) -> bool:
            held = record.takeover if is_taken_over(record) else None
            if held and not (name and held.name == name):
                raise _held_by(held)
            record.takeover = replace(held, until=until) if held else Takeover(name, until)
            return held is None

        if await self._change(case, change):
            self.publish(case, StaffAction(Kind.TAKE_OVER, name, until), now)

    async def hand_back(self, case: DeskCase, name: str) -> None:
        """Anyone may, so that a colleague who has left holds nobody up."""
        if not self._pipeline.stages.acting and not (case.record and case.record.takeover):
            raise blocked(Obstacle.NOT_ACTING)
        was_held = await self._settle(case, only_if_held=True)
        if was_held or (case.summary and case.summary.holder):
            self.publish(case, StaffAction(Kind.HAND_BACK, name))

    async def send(self, case: DeskCase, name: str, text: str) -> None:
        if obstacle := self.obstacle(case):
            raise blocked(obstacle)
        route = self._route(case)
        now, until = time.time(), await self._attend(case, route)

        def check(record: Record) -> Takeover:
            if not (record.takeover and is_taken_over(record)):
                raise _not_taken_over()
            if name and record.takeover.name not in ("", name):
                raise _held_by(record.takeover)
            if len(record.outbox) >= _MOST_UNDELIVERED:
                cause = f"{_MOST_UNDELIVERED} messages are still waiting for the user"
                raise DeskError(409, "outbox_full", cause)
            return record.takeover

        def change(record: Record) -> None:
            held = record.takeover if pushes else check(record)
            record.takeover = held and Takeover(held.name, until)
            record.outbox += () if pushes else (reply,)

        if case.record is None:
            raise _not_taken_over()
        reply = StaffReply(text, Speaker.STAFF, name, (now,))
        if pushes := case.record.reach.channel is Channel.LINE:  # now, so that staff see a failure
            check(case.record)
            await line_push.push(route, case.record, text)
        await self._change(case, change)
        self.publish(case, StaffAction(Kind.MESSAGE, name, until), now, text)
        if pushes:
            await self._pipeline.delivered(route, case.key, reply)

    async def hint(self, case: DeskCase, name: str, text: str) -> None:
        """It goes with the user's next turn that the agent answers, in place of an unsent one."""
        if obstacle := self._obstacle_to_acting(case):
            raise blocked(obstacle)
        if self._store.paused:
            raise DeskError(409, "paused", "counteractions are paused, so no hint is sent")
        await self._revive(case)

        def change(record: Record) -> None:
            if record.refuses_hints:
                raise DeskError(409, "refuses_hints", "the agent has refused a hint in this chat")
            record.staff_hint = text

        await self._change(case, change)
        self.publish(case, StaffAction(Kind.HINT, name), text=text)

    async def mark_handled(self, case: DeskCase, name: str) -> None:
        """This also ends a takeover."""
        if await self._settle(case, only_if_held=False):
            self.publish(case, StaffAction(Kind.HAND_BACK, name))
        self.publish(case, StaffAction(Kind.MARK_HANDLED, name))

    def undo_handled(self, case: DeskCase, name: str) -> None:
        self.publish(case, StaffAction(Kind.UNDO_HANDLED, name))

    def rate(self, case: DeskCase, name: str, rating: float) -> None:
        self.publish(case, StaffAction(Kind.RATING, name, rating=rating))

    def review(self, case: DeskCase, name: str, review: AlarmReview) -> None:
        self.publish(case, StaffAction(Kind.REVIEW, name, review=review))

    def end_takeover(self, record: Record, agent: str) -> None:
        """The user's next request for a person, or abuse, raises an alarm at once."""
        route = self._cases.route(agent)
        policy = route.policy if route else Policy()
        record.takeover = None
        record.now = replace(record.now, state=after_handling(record.now.state, policy))
        if earlier := record.before_reply:  # in case the agent's answer is replaced
            record.before_reply = replace(earlier, state=after_handling(earlier.state, policy))

    def publish(
        self, case: DeskCase, action: StaffAction, at: float | None = None, text: str = ""
    ) -> None:
        seen = observation_of(case, action, at, text)
        publish([seen], self._pipeline.stages.sinks, self._pipeline.faults)

    def _obstacle_to_acting(self, case: DeskCase) -> Obstacle | None:
        if not self._pipeline.stages.acting:
            return Obstacle.NOT_ACTING
        if self._cases.route(case.agent) is None:
            return Obstacle.NO_ROUTE
        return Obstacle.CONTINUED if case.successor else None

    async def _has_lookalike(self, record: Record) -> bool:
        """Only a client that resends its messages, and names no conversation, can have one."""
        if record.reach.named or not record.asked:
            return False
        found = await load(self._store, await self._store.find([record.asked]))
        prints = record.asked, record.answered
        others = (each.record for each in found.values() if each.record.id != record.id)
        return any((each.asked, each.answered) == prints for each in others)

    def _route(self, case: DeskCase) -> LiveRoute:
        if route := self._cases.route(case.agent):
            return route
        raise blocked(Obstacle.NO_ROUTE)

    async def _attend(self, case: DeskCase, route: LiveRoute) -> float:
        """Has every replica's courier look after the conversation. Gives the takeover's new end."""
        seconds = route.limits.takeover_seconds
        await self._store.watch(case.key, 2 * seconds + 60)  # the user's next turn extends it once
        self._pipeline.budget.watched.add(case.key)
        return time.time() + seconds

    async def _revive(self, case: DeskCase) -> LiveRoute:
        """Gives a user who has waited longer than the store remembers a record again."""
        route = self._route(case)
        if case.record is None and (summary := case.summary):
            record, contact = new_record(case.key, route.policy), summary.contact
            record.id, record.agent, record.user = case.id, case.agent, case.user
            record.now, record.progress = Point(record.now.state, summary.turns), Progress.ANSWERED
            record.asked, record.answered = contact.asked, contact.answered
            record.aliases, record.reach = contact.aliases, contact.reach
            await save(self._store, record, None)
        return route

    async def _change(self, case: DeskCase, change: Callable[[Record], _T]) -> _T:
        def checked(record: Record | None) -> _T:
            if record is None or record.id != case.id:
                raise blocked(Obstacle.CONTINUED) if record else _not_taken_over()
            record.agent = case.agent
            return change(record)

        return await update(self._store, case.key, checked)

    async def _settle(self, case: DeskCase, *, only_if_held: bool) -> bool:
        """Returns whether the conversation was taken over."""

        def change(record: Record | None) -> bool:
            if record is None or record.id != case.id:
                return False
            was_held = record.takeover is not None
            if was_held or not only_if_held:
                self.end_takeover(record, case.agent)
            return was_held

        return await update(self._store, case.key, change)


def observation_of(
    case: DeskCase, action: StaffAction, at: float | None = None, text: str = ""
) -> Observation:
    turns = case.record.now.turns if case.record else case.summary.turns if case.summary else 0
    return Observation(
        agent=case.agent,
        conversation=case.id,
        index=max(turns - 1, 0),
        at=at or time.time(),
        text=text,
        turn=NO_TURN,
        outcome=NO_OUTCOME,
        counts=False,
        user=case.user,
        action=action,
    )


def _held_by(takeover: Takeover) -> DeskError:
    return DeskError(409, "held", f"{takeover.name or 'someone'} has taken this conversation over")


def _not_taken_over() -> DeskError:
    return DeskError(409, "not_taken_over", "take the conversation over first")
