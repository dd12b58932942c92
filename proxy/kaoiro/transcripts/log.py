"""The log that `serve --log` writes: JSON Lines, one record for each turn, verdict or action.

These models are the stored format, and so are separate from the values that `step` passes
around. A later release may add optional keys to a format; any other change needs a new number.
Format 2 adds the verdict's record, and format 3 that of a staff action. A turn is still written as
format 1.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from kaoiro.conversation.outcome import Action, Alarm, AlarmKind, Arm, Outcome, Tendency, Tier
from kaoiro.conversation.turn import Affect, Phrase, Role, Signal, Turn
from kaoiro.conversation.verdict import Cause, Resolution, Verdict
from kaoiro.errors import UsageError
from kaoiro.observation import Observation, Status
from kaoiro.staff import AlarmReview, Speaker, StaffAction, StaffActionKind
from kaoiro.text import encodable
from kaoiro.transcripts.fields import LARGEST
from kaoiro.transcripts.types import (
    DESK_RATING,
    Conversation,
    Judged,
    Line,
    Notify,
    Recorded,
    Review,
)
from mlask import Emotion, Polarity
from mlask.format_version import check_version

FORMAT = 3
_TURN_FORMAT, _VERDICT_FORMAT = 1, 2
MARK = '{"kaoiro_log":'
"""The start of every record. A user's text cannot contain it, because JSON escapes quotes."""

_ACTION_FORMAT = re.compile(r'"kaoiro_log": *3\b')
_Figure = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]


class _LogModel(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True, allow_inf_nan=False)


class StoredPhrase(_LogModel):
    text: str
    kind: str
    emotions: tuple[Emotion, ...] = ()
    weight: _Figure = 0.0


class StoredAffect(_LogModel):
    emotive: bool = False
    polarity: Polarity = Polarity.NEUTRAL
    emotions: tuple[Emotion, ...] = ()
    valence: _Figure = 0.0
    arousal: _Figure = 0.0
    foreign: bool = False
    phrases: tuple[StoredPhrase, ...] = ()


class StoredSignal(_LogModel):
    name: str
    strength: _Figure = 1.0
    phrase: str = ""


class StoredAlarm(_LogModel):
    kind: AlarmKind
    reasons: tuple[str, ...]
    tier: Tier = Tier.FAST


class StoredOutcome(_LogModel):
    attitude: _Figure
    engagement: _Figure | None
    tendency: Tendency
    arm: Arm
    signals: tuple[StoredSignal, ...] = ()
    trouble: _Figure | None = None
    risk: _Figure = 0.0
    drifting: bool = False
    recovered: bool = False
    alarms: tuple[StoredAlarm, ...] = ()


class StoredDecision(_LogModel):
    action: Action
    rule: str
    status: Status


class StoredFailure(_LogModel):
    turn: int | None = Field(ge=0, lt=2**32)
    cause: Cause


class StoredVerdict(_LogModel):
    attitude: float = Field(ge=-1, le=1)
    why: str = ""
    failures: tuple[StoredFailure, ...] = ()
    wants_person: bool = False
    abusive: bool = False
    outcome: Resolution = Resolution.UNKNOWN
    topic: str = ""
    listed_topic: bool = False
    turns: int = Field(ge=0, lt=2**32)
    late: bool = False


def _format(stated: object) -> int:
    for earlier in _TURN_FORMAT, _VERDICT_FORMAT:
        with suppress(ValueError):
            check_version(stated, earlier)
            return earlier
    check_version(stated, FORMAT)
    return FORMAT


class _LogRecord(_LogModel):
    kaoiro_log: Annotated[Literal[1, 2, 3], BeforeValidator(_format)]
    at: float = Field(ge=0, lt=1e10)
    agent: str
    conversation: str


class StoredReview(_LogModel):
    alarm: str
    kind: AlarmKind
    tier: Tier
    correct: bool


class StoredAction(_LogRecord):
    action: StaffActionKind
    name: str = ""
    text: str | None = None
    rating: float | None = Field(default=None, ge=1, le=5)
    review: StoredReview | None = None


class StoredTurn(_LogRecord):
    index: int = Field(ge=0, lt=2**32)
    role: Role
    text: str | None
    mode: Literal["default", "paper"]
    length: int = Field(ge=0, le=LARGEST)
    latency: float | None = None
    failed: bool = False
    counts: bool = True
    user: str | None = None
    affect: StoredAffect = StoredAffect()
    outcome: StoredOutcome
    decisions: tuple[StoredDecision, ...] = ()
    verdict: StoredVerdict | None = None
    """With one, the record is no turn, and `index` is that of the turn before it."""
    version: str | None = None
    speaker: Speaker | None = None
    language: str | None = "ja"
    """The first release read no other, and wrote no such key."""


def action_record(observation: Observation, text: str | None) -> bytes:
    action = observation.action
    assert action, "a turn has another record"
    stored = StoredAction(
        kaoiro_log=3,
        at=observation.at,
        agent=observation.agent,
        conversation=observation.conversation,
        action=action.kind,
        name=action.name,
        text=text,
        rating=action.rating,
        review=StoredReview.model_validate(action.review) if action.review else None,
    )
    return stored.model_dump_json(exclude_defaults=True).encode() + b"\n"


def record(
    observation: Observation, text: str | None, mode: str, verdict: Verdict | None = None
) -> bytes:
    """One line of the log, with its line break.

    `text` and `verdict` are what the privacy setting lets the log keep, and `mode` is "default" or
    "paper".
    """
    turn = observation.turn
    stored = StoredTurn.model_validate(
        {
            "kaoiro_log": _VERDICT_FORMAT if verdict else _TURN_FORMAT,
            "at": observation.at,
            "agent": observation.agent,
            "conversation": observation.conversation,
            "index": observation.index,
            "role": turn.role,
            "text": text and encodable(text),
            "mode": mode,
            "length": turn.length,
            "latency": turn.latency,
            "failed": turn.failed,
            "counts": observation.counts,
            "user": observation.user,
            "affect": turn.affect,
            "outcome": observation.outcome,
            "decisions": [
                {"action": d.counteraction.action, "rule": d.counteraction.rule, "status": d.status}
                for d in observation.decisions
            ],
            "verdict": verdict,
            "version": observation.agent_version,
            "speaker": observation.speaker,
            "language": turn.language,
        }
    )
    return stored.model_dump_json(exclude_defaults=True).encode() + b"\n"


class LoggedTurn(msgspec.Struct, array_like=True):
    """One record as read, before the records are grouped into conversations."""

    agent: str
    conversation: str
    index: int
    user: str | None
    line: Line
    """Of a staff action, only the time."""
    version: str | None = None
    action: StaffAction | None = None

    @property
    def is_turn(self) -> bool:
        return not (self.action or self.line.verdicts)


def read_entries(lines: Iterable[str], name: str, notify: Notify) -> Iterator[LoggedTurn]:
    for number, line in enumerate(lines, 1):
        # A record appended after a torn one shares its line.
        head, *rest = line.split(MARK)
        for piece in [head] * bool(head.strip()) + [MARK + tail for tail in rest]:
            try:
                yield _parse(piece.rstrip("\0\r\n"))
            except ValidationError as error:
                _refuse(error, f"{name}, line {number}", notify)


def _parse(piece: str) -> LoggedTurn:
    if not _ACTION_FORMAT.search(piece):
        return _entry(StoredTurn.model_validate_json(piece))
    stored = StoredAction.model_validate_json(piece)
    review = AlarmReview(**stored.review.model_dump()) if stored.review else None
    action = StaffAction(stored.action, stored.name, rating=stored.rating, review=review)
    line = Line(Role.AGENT, "", time=stored.at)
    return LoggedTurn(stored.agent, stored.conversation, 0, None, line, action=action)


def _refuse(error: ValidationError, place: str, notify: Notify) -> None:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        notify(f"{place}: left out a torn record, as a crash or a full disk leaves")
    elif first["loc"] == ("kaoiro_log",) and first["type"] == "value_error":
        raise UsageError(f"{place}: {first['ctx']['error']}") from None
    else:
        key = ".".join(map(str, first["loc"]))
        raise UsageError(f"{place}: not a record of a kaoiro log ({key}: {first['msg']})") from None


def _entry(stored: StoredTurn) -> LoggedTurn:
    felt, figures = stored.affect, stored.outcome
    affect = Affect(
        emotive=felt.emotive,
        polarity=felt.polarity,
        emotions=felt.emotions,
        valence=felt.valence,
        arousal=felt.arousal,
        foreign=felt.foreign,
        phrases=tuple(Phrase(p.text, p.kind, p.emotions, p.weight) for p in felt.phrases),
    )
    signals = tuple(Signal(s.name, s.strength, s.phrase) for s in figures.signals)
    language = None if felt.foreign else stored.language
    turn = Turn(
        stored.role,
        stored.length,
        affect,
        stored.latency,
        stored.failed,
        signals,
        language=language,
    )
    outcome = Outcome(
        attitude=figures.attitude,
        engagement=figures.engagement,
        tendency=figures.tendency,
        arm=figures.arm,
        signals=signals,
        trouble=figures.trouble,
        risk=figures.risk,
        drifting=figures.drifting,
        recovered=figures.recovered,
        alarms=tuple(Alarm(a.kind, a.reasons, a.tier) for a in figures.alarms),
    )
    verdict = stored.verdict and msgspec.convert(stored.verdict, Verdict, from_attributes=True)
    decisions = [decision.model_dump(mode="json") for decision in stored.decisions]
    line = Line(
        stored.role,
        stored.text or "",
        time=stored.at,
        latency=stored.latency,
        failed=stored.failed,
        recorded=Recorded(turn, outcome, stored.mode == "paper", stored.text is not None),
        counts=stored.counts,
        extra={"decisions": decisions} if decisions else {},
        verdicts=(Judged(verdict, outcome),) if verdict else (),
    )
    return LoggedTurn(
        stored.agent, stored.conversation, stored.index, stored.user, line, stored.version
    )


def assemble(entries: list[LoggedTurn]) -> tuple[Conversation | None, bool]:
    """The conversation as it stood after its last record, and whether no turn of it is missing.

    There is no conversation if the records hold no turn.
    """
    entries = sorted(entries, key=lambda entry: (entry.line.time, entry.index))
    lines: dict[int, Line] = {}
    for entry in entries:
        if not entry.is_turn:
            continue
        line = entry.line
        # A second record for an index discards the later turns. A first one that is late is from a
        # replica whose clock runs ahead.
        if entry.index in lines:
            if not line.counts and lines[entry.index].counts:
                line = msgspec.structs.replace(line, counts=True)  # it stands for the counted one
            for index in [index for index in lines if index > entry.index]:
                del lines[index]
        lines[entry.index] = line
    if not lines:
        return None, False
    for entry in entries:
        if entry.line.verdicts:
            _add_verdict(lines, entry)
    ordered = tuple(lines[index] for index in sorted(lines))
    last = ordered[-1].recorded
    actions = [entry.action for entry in entries if entry.action]
    ratings = [action.rating for action in actions if action.rating is not None]
    reviews = {action.review.alarm: action.review for action in actions if action.review}
    conversation = Conversation(
        entries[0].conversation,
        entries[0].agent,
        ordered,
        user=next((entry.user for entry in entries if entry.user), None),
        arm=last.outcome.arm if last else None,
        version=next((entry.version for entry in entries if entry.version), None),
        ratings={DESK_RATING: ratings[-1]} if ratings else {},
        reviews=tuple(Review(each.kind, each.tier, each.correct) for each in reviews.values()),
        has_feedback=bool(ratings or reviews),
    )
    return conversation, max(lines) == len(lines) - 1


def _add_verdict(lines: dict[int, Line], entry: LoggedTurn) -> None:
    """It goes after the last turn before it that no later record has replaced."""
    at = entry.line.time or 0
    before = (i for i, line in lines.items() if i <= entry.index and (line.time or 0) <= at)
    line = lines[index := max(before, default=min(lines))]
    lines[index] = msgspec.structs.replace(line, verdicts=line.verdicts + entry.line.verdicts)
