"""A change to one conversation, worked out before the store is asked to accept it."""

import secrets
from collections.abc import Sequence

from msgspec.structs import replace

from kaoiro.conversation import Action, Counteraction, Policy, Role, Turn, start, step
from kaoiro.monitor.record import VERSION, Point, Progress, Record
from kaoiro.observation import Decision, Observation, Status

_ALIASES = 8
_MESSAGE_IDS = 24


def new_record(key: str, policy: Policy) -> Record:
    # The arm follows the key, so a named conversation keeps it even when its record is lost.
    return Record(VERSION, key + secrets.token_hex(4), Point(start(key, policy)))


class Gate:
    """Says what becomes of a counteraction on this request."""

    missed = False
    """The request went on before the turn was saved."""

    def __init__(self, *, acting: bool, paused: bool, abilities: frozenset[Action]) -> None:
        self.acting, self.paused, self.abilities = acting, paused, abilities

    @property
    def open(self) -> bool:
        return self.acting and not self.paused

    def status(self, counteraction: Counteraction) -> Status:
        if counteraction.held_out:
            return Status.HELD_OUT
        if not self.acting:
            return Status.OBSERVED
        if self.paused:
            return Status.PAUSED
        if counteraction.action is Action.NOTIFY or counteraction.action in self.abilities:
            return Status.TAKEN
        return Status.UNSUPPORTED


class Draft:
    def __init__(
        self, record: Record, agent: str, policy: Policy, at: float, reference: str | None
    ) -> None:
        self.record = record
        self.observations: list[Observation] = []
        self._agent, self._policy, self._at, self._reference = agent, policy, at, reference
        self._unopened = not record.now.turns

    def rewind(self) -> None:
        """Forget what the agent said since the user's latest turn."""
        if self.record.before_reply:
            self.record = replace(self.record, now=self.record.before_reply, before_reply=None)

    def remember(self, aliases: Sequence[str], message_id: str | None) -> None:
        if aliases or message_id:
            record = self.record
            self.record = replace(
                record,
                aliases=_newest(record.aliases, aliases, _ALIASES),
                message_ids=_newest(record.message_ids, [message_id or ""], _MESSAGE_IDS),
            )

    def restore(self, text: str, turn: Turn, without_rules: Policy) -> None:
        """Take a turn of resent history. It is not counted, and climbs no ladder."""
        self._take(text, turn, without_rules, None, counts=False)

    def add(self, text: str, turn: Turn, gate: Gate | None = None, *, counts: bool = True) -> None:
        self._take(text, turn, self._policy, gate, counts=counts)

    def _take(
        self, text: str, turn: Turn, policy: Policy, gate: Gate | None, *, counts: bool
    ) -> None:
        record = self.record
        state, outcome = step(record.now.state, turn, policy)
        decisions = tuple(Decision(c, gate.status(c)) for c in outcome.counteractions if gate)
        self.observations.append(
            Observation(
                agent=self._agent,
                conversation=record.id,
                index=record.now.turns,
                at=self._at,
                text=text,
                turn=turn,
                outcome=outcome,
                previous_tendency=record.tendency,
                decisions=decisions,
                opens=counts and self._unopened,
                counts=counts,
                user=record.user,
                reference=self._reference,
            )
        )
        self._unopened &= not counts
        taken = tuple(d.counteraction for d in decisions if d.status is Status.TAKEN)
        by_user = turn.role is Role.USER
        self.record = replace(
            record,
            now=Point(state, record.now.turns + 1),
            before_reply=None if by_user else record.before_reply or record.now,
            progress=(
                Progress.WAITING
                if by_user
                else Progress.FAILED
                if turn.failed
                else Progress.ANSWERED
            ),
            reply_counted=not by_user and (record.reply_counted or not turn.failed),
            tendency=outcome.tendency if counts else record.tendency,
            attitude=outcome.attitude,
            engagement=outcome.engagement,
            arm=outcome.arm,
            counteractions=taken if by_user else record.counteractions,
            rerouted=next((c.upstream for c in taken if c.upstream), record.rerouted),
        )


def _newest(old: Sequence[str], new: Sequence[str], count: int) -> tuple[str, ...]:
    return tuple(item for item in [*(o for o in old if o not in new), *new] if item)[-count:]
