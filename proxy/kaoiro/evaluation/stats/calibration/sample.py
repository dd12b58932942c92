"""One pass over the logs, which keeps a bounded sample of them for each fit."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from kaoiro.errors import UsageError
from kaoiro.evaluation.scoring import Scored
from kaoiro.evaluation.stats.calibration.feedback import (
    Labelled,
    fired,
    is_fast_drift,
    should_alarm,
)
from kaoiro.evaluation.stats.calibration.traces import SignalTrace, trace_of
from kaoiro.evaluation.stats.samples import listed, refuse_replayed

_MOST = 10_000  # conversations; a sample of that size fixes a 5% share to within half a point

T = TypeVar("T")


class Reservoir(list[T]):
    """A seeded random sample of bounded size."""

    def __init__(self) -> None:
        self.seen = 0
        self._random = random.Random(0)

    def offer(self, item: T) -> None:
        self.seen += 1
        if len(self) < _MOST:
            self.append(item)
        elif (place := self._random.randrange(self.seen)) < _MOST:
            self[place] = item


@dataclass
class Sampled:
    # Few conversations are rated or reviewed, so those are sampled apart from the rest.
    everyone: Reservoir[SignalTrace] = field(default_factory=Reservoir)
    rated: Reservoir[SignalTrace] = field(default_factory=Reservoir)
    labelled: Reservoir[Labelled] = field(default_factory=Reservoir)
    fired: int = 0
    judged: int = 0
    has_feedback: bool = False
    reviews: Counter[str] = field(default_factory=Counter)
    """Those of the fast tier's drift alarms as `right` and `wrong`, and the rest as `other`."""

    def add(self, scored: Scored) -> None:
        self.has_feedback |= scored.conversation.has_feedback
        for review in scored.conversation.reviews:
            verdict = "right" if review.correct else "wrong"
            self.reviews[verdict if is_fast_drift(review) else "other"] += 1
        if scored.engagement is None:
            return
        trace, alarmed = trace_of(scored), fired(scored)
        self.everyone.offer(trace)
        self.fired += alarmed
        self.judged += bool(scored.verdicts)
        if trace.ratings:
            self.rated.offer(trace)
        if (label := should_alarm(scored.conversation)) is not None:
            self.labelled.offer(Labelled(trace, label, alarmed))


def sample(conversations: Iterable[Scored], agents: Sequence[str]) -> Sampled:
    sampled = Sampled()
    known: set[str] = set()
    for scored in conversations:
        refuse_replayed(scored)
        known.add(scored.agent)
        if not agents or scored.agent in agents:
            sampled.add(scored)
    if unknown := set(agents) - known:
        raise UsageError(f"the logs have no agent {min(unknown)!r}, only {listed(sorted(known))}")
    return sampled
