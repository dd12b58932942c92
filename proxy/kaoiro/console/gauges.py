"""What the page shows of the last few minutes: each agent's gauges, and the latest utterances."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection

from kaoiro.history import queries
from kaoiro.history.queries import Tally
from kaoiro.history.storage import WINDOWS
from kaoiro.history.summary import ConversationState

_UTTERANCES = 60
_STEPS = 30
_ENOUGH_TO_COMPARE = 5

View = dict[str, Any]


def live(
    connection: Connection, agents: Sequence[str], now: float, window: float, *, with_text: bool
) -> View:
    by_agent: dict[str, list[Tally]] = defaultdict(list, {agent: [] for agent in agents})
    for tally in queries.tallies_since(connection, now - WINDOWS * window):
        by_agent[tally.agent].append(tally)
    counts = queries.open_counts(connection)
    waiting = {
        agent: n for (agent, state), n in counts.items() if state is ConversationState.WAITING
    }
    return {
        "now": now,
        "waiting": sum(waiting.values()),
        "taken_over": sum(counts.values()) - sum(waiting.values()),
        "agents": [
            {"name": agent, "waiting": waiting.get(agent, 0), **_gauges(own, now, window)}
            for agent, own in by_agent.items()
        ],
        "utterances": [
            {"conversation": turn.conversation, "index": turn.index, "at": turn.at}
            | {"text": turn.text if with_text else None, "affect": turn.affect}
            for turn in queries.latest_utterances(connection, _UTTERANCES)
        ],
    }


def _gauges(tallies: Sequence[Tally], now: float, window: float) -> View:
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
