"""Conversations cut down to their signals, and what a profile makes of them."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kaoiro.conversation import Affect, Outcome, Policy, Profile, Signal, State, Turn, start, step
from kaoiro.conversation.profile import HIGHEST_THRESHOLD
from kaoiro.evaluation.scoring import Scored

FOLDS = 5

Values = NDArray[np.float64]


class SignalTrace(NamedTuple):
    """A conversation cut down to its signals."""

    turns: tuple[Turn, ...]
    ratings: dict[str, float]
    person: Hashable


def trace_of(scored: Scored) -> SignalTrace:
    turns = [
        Turn(
            each.turn.role,
            each.turn.length,
            Affect(foreign=each.turn.affect.foreign),
            signals=tuple(Signal(signal.name, signal.strength) for signal in each.outcome.signals),
        )
        for each in scored.turns
    ]
    return SignalTrace(tuple(turns), scored.ratings, scored.user or (scored.agent, scored.id))


def replay(trace: SignalTrace, profile: Profile) -> Iterator[tuple[State, Outcome]]:
    policy = Policy(profile=profile, rules=())
    state = start("", policy)
    for turn in trace.turns:
        state, outcome = step(state, turn, policy)
        yield state, outcome


def final_attitudes(traces: Iterable[SignalTrace], profile: Profile) -> Values:
    return np.array([[*replay(trace, profile)][-1][1].attitude for trace in traces])


def peaks(traces: Iterable[SignalTrace], profile: Profile) -> Values:
    """Each conversation's highest pressure: it alarms at any threshold up to that."""
    never = replace(profile, threshold=HIGHEST_THRESHOLD)
    return np.array([max(state.drift.pressure for state, _ in replay(c, never)) for c in traces])


def alarmed(traces: Iterable[SignalTrace], profile: Profile) -> NDArray[np.bool_]:
    """Whether each conversation raises a drift alarm."""
    return np.array([any(each.drifting for _, each in replay(c, profile)) for c in traces], bool)


def people_of(traces: Iterable[SignalTrace]) -> list[int]:
    """Each conversation's person, numbered from 0."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(trace.person, len(numbers)) for trace in traces]
