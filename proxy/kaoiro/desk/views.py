"""Conversations as the routes give them, with no more than the settings allow."""

from collections.abc import Sequence
from typing import Any

from kaoiro.conversation import Action
from kaoiro.desk.cases import DeskCase
from kaoiro.history.entries import HistoryEntry, current_turns
from kaoiro.history.sink import History
from kaoiro.history.summary import ConversationSummary
from kaoiro.observation import Status, shown_verdict
from kaoiro.sinks.options import filled_link
from kaoiro.staff import Obstacle, StaffActionKind

View = dict[str, Any]


def row(summary: ConversationSummary, history: History) -> View:
    """The history may hold more than today's settings allow, or than another replica's do."""
    options, now = history.options, history.storage.clock()
    needs, holder = summary.open_needs(now), summary.holder
    ids = {"reference": summary.reference, "user": summary.user_reference}
    shows_topic = history.keeps_text or summary.listed_topic
    return {
        "id": summary.id,
        "agent": summary.agent,
        "state": summary.state(now),
        "attitude": summary.attitude,
        "version": summary.version,
        "user": summary.user,
        "reference": summary.reference if options.reference else None,
        "user_reference": summary.user_reference if options.reference else None,
        "link": filled_link(
            options.link, ids | {"conversation": summary.id, "agent": summary.agent}
        ),
        "started_at": summary.started_at,
        "last_turn_at": summary.last_turn_at or summary.started_at,
        "turn_count": summary.turns,
        "needs": needs,
        "waiting_since": min((summary.needs[kind] for kind in needs), default=None),
        "taken_over_by": holder.name if holder else None,
        "owes_answer": bool(holder and holder.owes_answer),
        "rating": summary.rating,
        "topic": (summary.topic or None) if shows_topic else None,
        "text": summary.text if history.keeps_text else None,
        "phrases": summary.phrases,
        "signals": summary.reasons if needs else summary.signals,
        "judged": summary.judged,
        "curve": summary.curve,
        "risk": summary.risk,
        "drifting": summary.drifting,
        "recovered": summary.recovered,
    }


def detail(
    case: DeskCase,
    summary: ConversationSummary,
    entries: Sequence[HistoryEntry],
    history: History,
    obstacle: Obstacle | None,
) -> View:
    if not history.keeps_text:
        for entry in entries:
            entry.text = None
            entry.verdict = entry.verdict and shown_verdict(entry.verdict, history.text_policy)
    record = case.record
    delivered = {at for entry in entries for at in entry.delivers}
    return row(summary, history) | {
        "turns": [turn(entry) for entry in current_turns(entries)],
        "alarms": [
            {"id": name, "kind": alarm.kind, "correct": summary.reviews.get(name)}
            | {"reasons": alarm.reasons, "tier": alarm.tier, "turn": entry.index, "at": entry.at}
            for entry in entries
            for name, alarm in entry.alarms.items()
        ],
        "verdicts": [
            {"at": entry.at, "verdict": entry.verdict} | _consequences(entry)
            for entry in entries
            if entry.verdict
        ],
        "actions": [_action(entry, delivered) for entry in entries if entry.action],
        "takeover": {
            "obstacle": obstacle,
            "channel": (record or summary.contact).reach.channel,
            "until": record.takeover.until if record and record.takeover else None,
            "text_readable": history.keeps_text,
        },
        "continued_as": case.successor,
    }


def turn(entry: HistoryEntry) -> View:
    return {
        "index": entry.index,
        "role": entry.speaker or entry.role,
        "text": entry.text,
        "at": entry.at,
        "name": entry.staff or None,
        "length": entry.length,
        "latency": entry.latency,
        "failed": entry.failed,
        "counts": entry.counts,
        "affect": entry.affect,
        "language": entry.language,
    } | _consequences(entry)


def _consequences(entry: HistoryEntry) -> View:
    decisions = []
    for decision in entry.decisions:
        counteraction, status = decision.counteraction, str(decision.status)
        if (
            entry.no_destination
            and counteraction.action is Action.NOTIFY
            and status == Status.TAKEN
        ):
            status = "no_destination"
        decisions.append({"counteraction": counteraction, "status": status})
    return {"outcome": entry.outcome, "decisions": decisions}


def _action(entry: HistoryEntry, delivered: set[float]) -> View:
    action = entry.action
    assert action
    view: View = {"action": action.kind, "name": action.name or None, "at": entry.at}
    if action.kind in (StaffActionKind.MESSAGE, StaffActionKind.HINT):
        view["text"] = entry.text
    if action.kind is StaffActionKind.MESSAGE:
        view["delivered"] = entry.at in delivered
    if action.obstacle:
        view["obstacle"] = action.obstacle
    if action.rating is not None:
        view["rating"] = action.rating
    if action.review:
        view |= {"alarm": action.review.alarm, "correct": action.review.correct}
    return view
