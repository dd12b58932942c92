"""What the page is told: the history, summed up and ranked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from kaoiro.console.entries import HistoryEntry
from kaoiro.console.history import WINDOWS, History
from kaoiro.console.storage import DRIFT, NEEDS, ConversationHead, GaugeTally
from kaoiro.conversation import Role, Tier
from kaoiro.judge.findings import JudgeSummary
from mlask import Kind

_LISTED = 50
_RECENT_CONVERSATIONS = 30
_RECENT_UTTERANCES = 60
_LAST_TURNS = 24
_RANKED = 8
_QUIET_SECONDS = 900
_STEPS = 30
_ENOUGH_TO_COMPARE = 5

View = dict[str, Any]
_time = attrgetter("at")


async def overview(history: History, agents: Sequence[str], only: str | None) -> View:
    """Every agent's gauges, then the conversations and utterances of all agents or only one."""
    heads, tallies = await history.index()
    now, window = history.clock(), history.window
    heads = [_as_of(head, now) for head in heads]
    by_agent: dict[str, list[GaugeTally]] = defaultdict(list, {agent: [] for agent in agents})
    for tally in sorted(tallies, key=lambda tally: tally.start):
        if tally.start > now - WINDOWS * window:
            by_agent[tally.agent].append(tally)
    in_need = Counter(head.agent for head in heads if head.needs)
    heads = [head for head in heads if only in (None, head.agent)]
    heads.sort(key=_time, reverse=True)
    recent = heads[:_RECENT_CONVERSATIONS]
    ranked = sorted(heads, key=attrgetter("needs", "risk"), reverse=True)[:_LISTED]
    turns = await history.turns(list({head.id for head in ranked + recent}), _LAST_TURNS)
    said = (
        turn
        for head in recent
        for turn in turns.get(head.id, ())
        if turn.role is Role.USER and turn.counts and not turn.affect.foreign
    )
    return {
        "now": now,
        "in_need": in_need.total(),
        "held": len(heads),
        "agents": [
            {"name": agent, "in_need": in_need[agent], **_gauges(own, now, window)}
            for agent, own in by_agent.items()
        ],
        "conversations": [_row(head, turns[head.id]) for head in ranked if head.id in turns],
        "findings": _findings(turns.values()),
        "utterances": [
            {"conversation": turn.conversation, "index": turn.index, "at": turn.at}
            | {"text": turn.text, "affect": turn.affect}
            for turn in sorted(said, key=_time, reverse=True)[:_RECENT_UTTERANCES]
        ],
    }


async def conversation(history: History, name: str) -> View | None:
    head = next((head for head in (await history.index())[0] if head.id == name), None)
    turns = head and (await history.turns([name])).get(name)
    return _about(_as_of(head, history.clock())) | {"turns": turns} if head and turns else None


def _as_of(head: ConversationHead, now: float) -> ConversationHead:
    """A user who has long been silent has left, and must not bury those who are here now.

    One who asked for a person may still be waiting, so that need stays, as does abuse.
    """
    if now - head.at < _QUIET_SECONDS:
        return head
    return replace(head, risk=0.0, needs=head.needs & ~DRIFT)


def _about(head: ConversationHead) -> View:
    needs = [kind for kind, bit in NEEDS.items() if head.needs & bit]
    return {"id": head.id, "agent": head.agent, "at": head.at, "risk": head.risk, "needs": needs}


def _row(head: ConversationHead, turns: Sequence[HistoryEntry]) -> View:
    said = [turn for turn in turns if turn.role is Role.USER]
    scored = [t for t in turns if t.verdict or (t.role is Role.USER and not t.affect.foreign)]
    newest_first = [turn.outcome for turn in reversed(turns)]
    reasons = [reason for o in newest_first for alarm in o.alarms for reason in alarm.reasons]
    signals = [signal.name for outcome in newest_first[:4] for signal in outcome.signals]
    phrases = [
        phrase
        for turn in reversed(said)
        for phrase in (
            *(signal.phrase for signal in turn.outcome.signals),
            *(p.text for p in turn.affect.phrases if p.kind != Kind.TONE and p.weight),
        )
        if phrase
    ]
    phrases = list(dict.fromkeys(phrases))[:12]
    return _about(head) | {
        "turns": turns[-1].index + 1,
        "curve": [turn.outcome.attitude for turn in said if not turn.affect.foreign],
        "attitude": scored[-1].outcome.attitude if scored else None,
        "judged": any(a.tier is Tier.JUDGE for o in newest_first for a in o.alarms),
        "drifting": newest_first[0].drifting,
        "recovered": any(outcome.recovered for outcome in newest_first),
        "signals": list(dict.fromkeys(reasons + signals if head.needs else signals))[:3],
        "text": said[-1].text if said else None,
        "phrases": [p for p in phrases if not any(p in q and p != q for q in phrases)][:5],
    }


def _findings(conversations: Iterable[Sequence[HistoryEntry]]) -> View:
    """The judge's causes and topics, ranked by conversations, and how many of each went badly."""
    summary = JudgeSummary()
    for entries in conversations:
        summary.add([entry.verdict for entry in entries if entry.verdict])
    return {
        "judged": summary.judged,
        "causes": sorted(summary.causes.items(), key=lambda each: (-each[1], each[0]))[:_RANKED],
        "topics": summary.topics[:_RANKED],
    }


def _gauges(tallies: Sequence[GaugeTally], now: float, window: float) -> View:
    live = [tally for tally in tallies if tally.start > now - window]
    count = sum(tally.utterances for tally in live)
    span = window / 2  # it doubles until the oldest tally fits
    while tallies and tallies[0].start < now - span:
        span *= 2
    return {
        "utterances": count,
        "attitude": _attitude(live) if count else None,
        "engagement": sum(tally.emotive for tally in live) / count if count else None,
        "change": _change(live),
        "span": span,
        "step": span / _STEPS,
        "trend": _trend(tallies, span / _STEPS),
    }


def _attitude(tallies: Sequence[GaugeTally]) -> float:
    return sum(tally.attitude for tally in tallies) / sum(tally.utterances for tally in tallies)


def _change(tallies: Sequence[GaugeTally]) -> float | None:
    """The attitude over the later half of the turns, less that over the earlier half."""
    if len(tallies) < 2:
        return None
    *earlier, total = accumulate(tally.utterances for tally in tallies)
    cut = min(range(len(earlier)), key=lambda i: abs(2 * earlier[i] - total))
    if min(earlier[cut], total - earlier[cut]) < _ENOUGH_TO_COMPARE:
        return None
    return _attitude(tallies[cut + 1 :]) - _attitude(tallies[: cut + 1])


def _trend(tallies: Sequence[GaugeTally], step: float) -> list[tuple[float, float, int]]:
    """Time, mean attitude and turns for each step that has any."""
    steps: dict[float, list[GaugeTally]] = defaultdict(list)
    for tally in tallies:
        steps[tally.start // step * step].append(tally)
    return [
        (start, round(_attitude(within), 3), sum(tally.utterances for tally in within))
        for start, within in steps.items()
    ]
