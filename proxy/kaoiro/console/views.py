"""What the page is told: the history, summed up and ranked."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from kaoiro.console.entries import Entry
from kaoiro.console.history import SLICES, WINDOWS, History
from kaoiro.console.shelf import NEEDS, Head, Tally
from kaoiro.conversation import Role

LISTED = 50
_RECENT_CONVERSATIONS = 30
_RECENT_UTTERANCES = 60
_LAST_TURNS = 16
_ENOUGH_TO_COMPARE = 5

View = dict[str, Any]


async def overview(history: History, agents: Sequence[str], only: str | None) -> View:
    """Every agent's gauges, then the conversations and utterances of all agents or only one."""
    heads, tallies = await history.index()
    now, window = history.clock(), history.window
    by_agent: dict[str, list[Tally]] = defaultdict(list, {agent: [] for agent in agents})
    for tally in sorted(tallies, key=lambda tally: tally.start):
        if tally.start > now - WINDOWS * window:
            by_agent[tally.agent].append(tally)
    in_need = Counter(head.agent for head in heads if head.needs)
    heads = [head for head in heads if only in (None, head.agent)]
    ranked = heapq.nlargest(LISTED, heads, key=lambda head: _rank(head, now - window))
    recent = heapq.nlargest(_RECENT_CONVERSATIONS, heads, key=lambda head: head.at)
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
        "utterances": [
            {"conversation": turn.conversation, "index": turn.index, "at": turn.at}
            | {"text": turn.text, "affect": turn.affect}
            for turn in heapq.nlargest(_RECENT_UTTERANCES, said, key=lambda turn: turn.at)
        ],
    }


async def conversation(history: History, name: str) -> View | None:
    head = next((head for head in (await history.index())[0] if head.id == name), None)
    turns = head and (await history.turns([name])).get(name)
    return _about(head) | {"turns": turns} if head and turns else None


def _rank(head: Head, live_since: float) -> tuple[int, float, float]:
    # The risk of a conversation that has long been quiet must not bury those going on now.
    return head.needs, head.risk if head.at > live_since else 0.0, head.at


def _about(head: Head) -> View:
    needs = [kind for kind, bit in NEEDS.items() if head.needs & bit]
    return {"id": head.id, "agent": head.agent, "at": head.at, "risk": head.risk, "needs": needs}


def _row(head: Head, turns: Sequence[Entry]) -> View:
    said = [turn for turn in turns if turn.role is Role.USER]
    newest_first = [turn.outcome for turn in reversed(turns)]
    reasons = [reason for o in newest_first for alarm in o.alarms for reason in alarm.reasons]
    signals = [signal.name for outcome in newest_first[:4] for signal in outcome.signals]
    phrases = [
        phrase
        for turn in reversed(said)
        for phrase in (
            *(signal.phrase for signal in turn.outcome.signals),
            *(found.text for found in turn.affect.phrases if found.emotions or found.weight),
        )
        if phrase
    ]
    return _about(head) | {
        "turns": turns[-1].index + 1,
        "curve": [turn.outcome.attitude for turn in said if not turn.affect.foreign],
        "recovered": any(o.recovered for o in newest_first) and not newest_first[0].drifting,
        "signals": list(dict.fromkeys(reasons + signals if head.needs else signals))[:3],
        "text": said[-1].text if said else None,
        "phrases": list(dict.fromkeys(phrases))[:5],
    }


def _gauges(tallies: Sequence[Tally], now: float, window: float) -> View:
    live = [tally for tally in tallies if tally.start > now - window]
    count = sum(tally.utterances for tally in live)
    span = window if len(live) == len(tallies) else WINDOWS * window
    return {
        "utterances": count,
        "attitude": _attitude(live) if count else None,
        "engagement": sum(tally.emotive for tally in live) / count if count else None,
        "change": _change(live),
        "span": span,
        "step": span / SLICES,
        "trend": _trend(tallies, span / SLICES),
    }


def _attitude(tallies: Sequence[Tally]) -> float:
    return sum(tally.attitude for tally in tallies) / sum(tally.utterances for tally in tallies)


def _change(tallies: Sequence[Tally]) -> float | None:
    """The attitude over the later half of the turns, less that over the earlier half."""
    if len(tallies) < 2:
        return None
    *earlier, total = accumulate(tally.utterances for tally in tallies)
    cut = min(range(len(earlier)), key=lambda i: abs(2 * earlier[i] - total))
    if min(earlier[cut], total - earlier[cut]) < _ENOUGH_TO_COMPARE:
        return None
    return _attitude(tallies[cut + 1 :]) - _attitude(tallies[: cut + 1])


def _trend(tallies: Sequence[Tally], step: float) -> list[tuple[float, float, int]]:
    """Time, mean attitude and turns for each step that has any."""
    steps: dict[float, list[Tally]] = defaultdict(list)
    for tally in tallies:
        steps[tally.start // step * step].append(tally)
    return [
        (start, round(_attitude(within), 3), sum(tally.utterances for tally in within))
        for start, within in steps.items()
    ]
