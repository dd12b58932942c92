"""What a conversation's entries come to. Its state is decided here, and nowhere else."""

from enum import StrEnum

from msgspec import Struct

from kaoiro.conversation import AlarmKind, Role, Tier
from kaoiro.history.entries import HistoryEntry
from kaoiro.staff import Contact, Speaker, StaffAction, StaffActionKind
from kaoiro.text import shortened
from mlask import Kind

QUIET_SECONDS = 900
"""A drifting user who is silent for this long has left, and must not bury those who are here."""
TAKEN_OVER_RANK = 1
RANKS = {AlarmKind.HANDOFF_REQUEST: 4, AlarmKind.ABUSE: 3, AlarmKind.DRIFT: 2}
"""The list shows higher ranks first. A conversation that is handled or calm has rank 0."""

_CURVE, _SIGNALS, _PHRASES, _CHARACTERS = 24, 3, 5, 120  # what a row of the list has room for


class ConversationState(StrEnum):
    WAITING = "waiting"
    TAKEN_OVER = "taken_over"
    HANDLED = "handled"
    CALM = "calm"


class Holder(Struct):
    """Who has taken a conversation over."""

    name: str
    since: float
    until: float
    has_answered: bool = False
    owes_answer: bool = True
    undelivered: int = 0


class ConversationSummary(Struct, omit_defaults=True):
    """The names of the fields are part of the stored format."""

    id: str
    agent: str
    started_at: float
    last_turn_at: float = 0.0
    changed_at: float = 0.0
    size: int = 0
    """The bytes of its entries."""
    turns: int = 0
    version: str | None = None
    user: str | None = None
    reference: str | None = None
    user_reference: str | None = None
    contact: Contact = Contact()

    attitude: float | None = None
    """After the last turn or verdict, as in the report. None until a turn could be scored."""
    risk: float = 0.0
    drifting: bool = False
    recovered: bool = False
    curve: list[float] = []
    reasons: list[str] = []
    signals: list[str] = []
    phrases: list[str] = []
    text: str | None = None
    judged: bool = False
    """The judge raised one of its alarms."""
    topic: str = ""
    listed_topic: bool = False

    alarms: int = 0
    needs: dict[AlarmKind, float] = {}
    """Each with the time since when."""
    handled: dict[AlarmKind, float] | None = None
    """Once it is handled, the needs that were open, so that this can be undone."""
    holder: Holder | None = None
    first_alarm_at: float | None = None
    response_seconds: float | None = None
    rating: float | None = None
    reviews: dict[str, bool] = {}

    def open_needs(self, now: float) -> list[AlarmKind]:
        """The most urgent first. One who asked for a person may be waiting, however silent."""
        has_left = now - self.last_turn_at >= QUIET_SECONDS
        return [k for k in RANKS if k in self.needs and not (has_left and k is AlarmKind.DRIFT)]

    def state(self, now: float) -> ConversationState:
        if self.holder:
            return ConversationState.TAKEN_OVER
        if self.needs and self.open_needs(now):
            return ConversationState.WAITING
        return ConversationState.CALM if self.handled is None else ConversationState.HANDLED

    def position(self, now: float) -> tuple[int, float]:
        """Its place in the list, the greatest first: the longest wait, or else the newest."""
        if self.holder:
            return TAKEN_OVER_RANK, self.started_at
        if self.needs and (needs := self.open_needs(now)):
            return RANKS[needs[0]], -self.needs[needs[0]]
        return 0, self.started_at

    def add(self, entry: HistoryEntry) -> None:
        """Takes the entries in the order of their times."""
        self.changed_at, self.user = entry.at, self.user or entry.user
        if entry.action:
            self._add_action(entry.action, entry.at)
            return
        outcome = entry.outcome
        self.risk, self.drifting = outcome.risk, outcome.drifting
        self.recovered |= outcome.recovered
        if outcome.engagement is not None:
            self.attitude = outcome.attitude
        if entry.verdict:
            self.topic, self.listed_topic = entry.verdict.topic, entry.verdict.listed_topic
        else:
            self._add_turn(entry)
        if outcome.alarms and entry.counts:
            self._add_alarms(entry)
        if entry.role is Role.USER or outcome.recovered:
            if not outcome.drifting:
                self.needs.pop(AlarmKind.DRIFT, None)
            elif self.handled is None:  # the alarm may have been in turns that were only restored
                self.needs.setdefault(AlarmKind.DRIFT, entry.at)

    def _add_turn(self, entry: HistoryEntry) -> None:
        self.last_turn_at, self.turns = entry.at, entry.index + 1
        self.version = self.version or entry.agent_version
        self.reference = entry.reference or self.reference
        self.user_reference = entry.user_reference or self.user_reference
        self.contact = entry.contact or self.contact
        if self.holder and (entry.role is Role.USER or entry.speaker is Speaker.STAFF):
            self.holder.owes_answer = entry.role is Role.USER
            self.holder.undelivered -= len(entry.delivers)
            # A reply that waited for the user's next request also answers that request's alarm.
            self.holder.has_answered |= entry.speaker is Speaker.STAFF
        if entry.role is not Role.USER:
            return
        signals, affect = entry.outcome.signals, entry.affect
        self.text = entry.text and shortened(entry.text, _CHARACTERS)
        self.signals = [signal.name for signal in signals[:_SIGNALS]]
        if not affect.foreign:
            self.curve = [*self.curve[1 - _CURVE :], entry.outcome.attitude]
        found = [signal.phrase for signal in signals if signal.phrase]
        found += [p.text for p in affect.phrases if p.text and p.weight and p.kind != Kind.TONE]
        if found:
            both = dict.fromkeys(found + self.phrases)
            whole = [p for p in both if not any(p in other and p != other for other in both)]
            self.phrases = whole[:_PHRASES]

    def _add_alarms(self, entry: HistoryEntry) -> None:
        alarms = entry.outcome.alarms
        self.alarms += len(alarms)
        self.handled, self.first_alarm_at = None, self.first_alarm_at or entry.at
        self.judged |= any(alarm.tier is Tier.JUDGE for alarm in alarms)
        reasons = [reason for alarm in alarms for reason in alarm.reasons]
        self.reasons = [*dict.fromkeys(reasons + self.reasons)][:_SIGNALS]
        if self.holder:
            self.holder.has_answered = False
        for alarm in alarms:
            self.needs.setdefault(alarm.kind, entry.at)

    def _add_action(self, action: StaffAction, at: float) -> None:
        holder = self.holder
        if holder and action.until:
            holder.until = action.until
        match action.kind:
            case StaffActionKind.TAKE_OVER:
                self.holder = Holder(action.name, at, action.until or at)
            case StaffActionKind.MESSAGE:
                self._note_response(at)
                if holder:
                    holder.has_answered, holder.owes_answer = True, False
                    holder.undelivered += 1
            case StaffActionKind.HAND_BACK | StaffActionKind.TAKEOVER_EXPIRED if holder:
                self.holder = None
                # Staff who hand back have seen how things stand.
                is_done = not holder.owes_answer and holder.undelivered <= 0
                if holder.has_answered and (is_done or action.kind is StaffActionKind.HAND_BACK):
                    self._mark_handled()
            case StaffActionKind.MARK_HANDLED:
                self._note_response(at)
                self._mark_handled()
            case StaffActionKind.UNDO_HANDLED:
                self.needs, self.handled = self.needs | (self.handled or {}), None
            case StaffActionKind.RATING:
                self.rating = action.rating
            case StaffActionKind.REVIEW if action.review:
                self.reviews[action.review.alarm] = action.review.correct

    def _mark_handled(self) -> None:
        self.handled, self.needs, self.holder = self.needs | (self.handled or {}), {}, None

    def _note_response(self, at: float) -> None:
        if self.response_seconds is None and self.first_alarm_at is not None:
            self.response_seconds = at - self.first_alarm_at
