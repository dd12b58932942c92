"""The judge's verdicts on many conversations, ranked so that an operator sees what to fix."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kaoiro.conversation import Cause, Resolution, Verdict

_MOST_TOPICS = 10_000  # the judge names topics freely, so rare ones are forgotten beyond this


class TopicRow(NamedTuple):
    topic: str
    conversations: int
    negative: int
    """Those whose last verdict has an attitude below 0."""


@dataclass
class JudgeSummary:
    """Every count is of conversations."""

    judged: int = 0
    causes: Counter[Cause] = field(default_factory=Counter)
    outcomes: Counter[Resolution] = field(default_factory=Counter)
    _topics: Counter[str] = field(default_factory=Counter)
    _negative: Counter[str] = field(default_factory=Counter)

    def add(self, verdicts: Sequence[Verdict]) -> None:
        """Those on one conversation, in order."""
        if not verdicts:
            return
        last = verdicts[-1]
        self.judged += 1
        self.causes.update(dict.fromkeys((c for each in verdicts for c in each.causes), 1))
        self.outcomes[last.outcome] += 1
        if last.topic:
            self._topics[last.topic] += 1
            self._negative[last.topic] += last.attitude < 0
        if len(self._topics) > _MOST_TOPICS:
            self._topics = Counter(dict(self._topics.most_common(_MOST_TOPICS // 2)))
            self._negative = Counter({topic: self._negative[topic] for topic in self._topics})

    @property
    def topics(self) -> list[TopicRow]:
        """Those that most often went badly come first."""
        rows = [TopicRow(name, n, self._negative[name]) for name, n in self._topics.items()]
        return sorted(rows, key=lambda row: (-row.negative, -row.conversations))
