"""What a report says about each agent, gathered one conversation at a time in bounded memory."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo

from msgspec import Struct

from kaoiro.conversation import SIGNALS, AlarmKind, Role, Tendency, Tier
from kaoiro.evaluation.report.timeline import Timeline, TurnTotals
from kaoiro.evaluation.scoring import Scored
from kaoiro.judge.findings import JudgeSummary
from kaoiro.text import shortened
from mlask import Emotion
from mlask.emotions import VALENCE

DROP = 0.1
"""The least fall in attitude, from one user turn to the next, that counts as a drop."""
GOOD_SIGNALS = frozenset(name for name, info in SIGNALS.items() if info.good)
EARLY_TURNS = 20
"""The plots by turn cover this many of a conversation's first user turns."""
_REPLIES_KEPT = 40_000
_REPLY_LENGTH = 200


@dataclass
class Mean:
    total: float = 0.0
    count: int = 0

    def add(self, value: float) -> None:
        self.total += value
        self.count += 1

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None


@dataclass
class AgentSummary:
    agent: str
    conversations: int = 0
    alarmed: int = 0
    utterances: int = 0
    foreign: int = 0
    replies: int = 0
    engagement: Mean = field(default_factory=Mean)
    attitude: Mean = field(default_factory=Mean)
    trouble: Mean = field(default_factory=Mean)
    turns: TurnTotals = field(default_factory=TurnTotals)
    """Over all user turns that were read, as the live gauges are."""
    by_turn: list[TurnTotals] = field(default_factory=list)
    languages: Counter[str | None] = field(default_factory=Counter)
    tendencies: Counter[Tendency] = field(default_factory=Counter)
    emotions: Counter[Emotion] = field(default_factory=Counter)
    alarms: Counter[AlarmKind] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    judge: JudgeSummary = field(default_factory=JudgeSummary)
    judge_alarms: int = 0

    @property
    def positive_emotions(self) -> int:
        return sum(count for emotion, count in self.emotions.items() if VALENCE[emotion] > 0)

    @property
    def negative_emotions(self) -> int:
        return sum(count for emotion, count in self.emotions.items() if VALENCE[emotion] < 0)


class ReplyStats(Struct, gc=False):
    """One wording of an agent's reply, and how users took it."""

    agent: str
    text: str
    answered: int = 0
    """The times that a user spoke after it."""
    drops: int = 0
    fall: float = 0.0
    """The sum of those drops."""
    reaction: str = ""
    """What a user said at the first drop."""


class Summary:
    def __init__(self, zone: tzinfo, top: int = 10) -> None:
        self.agents: dict[str, AgentSummary] = {}
        self.timeline = Timeline(zone)
        self.modes: set[str] = set()
        self.replies_are_exact = True
        """False once rare replies had to be forgotten, so that their counts are lower bounds."""
        self.top = top
        self._worst: list[tuple[tuple[float, int, int], Scored]] = []
        self._replies: dict[tuple[str, str], ReplyStats] = {}
        self._added = 0

    def add(self, scored: Scored) -> None:
        if scored.agent not in self.agents:
            self.agents[scored.agent] = AgentSummary(scored.agent)
        agent = self.agents[scored.agent]
        alarms = scored.alarms
        self.modes.add("paper" if scored.paper else "default")
        self._added += 1
        agent.conversations += 1
        agent.alarmed += bool(alarms)
        agent.tendencies[scored.tendency] += 1
        agent.judge.add(scored.verdicts)
        agent.judge_alarms += sum(alarm.tier is Tier.JUDGE for _, alarm in scored.alarms)
        has_attitude = scored.engagement is not None or bool(scored.verdicts)
        if scored.engagement is not None:
            agent.engagement.add(scored.engagement)
        if has_attitude:
            agent.attitude.add(scored.attitude)
        self._add_turns(scored, agent)
        self._add_replies(scored)
        if alarms or (scored.attitude < 0 and has_attitude):
            heapq.heappush(self._worst, ((-scored.attitude, len(alarms), -self._added), scored))
            if len(self._worst) > self.top:
                heapq.heappop(self._worst)

    def _add_turns(self, scored: Scored, agent: AgentSummary) -> None:
        number = 0
        for each in scored.turns:
            affect = each.turn.affect
            number += each.line.role is Role.USER
            for alarm in each.alarms:
                if each.line.counts or alarm.tier is Tier.JUDGE:
                    agent.alarms[alarm.kind] += 1
                    agent.reasons.update(alarm.reasons)
            if not each.line.counts:
                continue
            if each.line.role is Role.AGENT:
                agent.replies += 1
                if each.trouble is not None:
                    agent.trouble.add(each.trouble)
                continue
            agent.utterances += 1
            if affect.foreign:
                agent.foreign += 1
                continue
            agent.languages[each.turn.language] += 1
            for emotion in affect.emotions:
                agent.emotions[emotion] += 1
            totals = TurnTotals(1, each.outcome.attitude, affect.emotive)
            agent.turns.add(totals)
            if number <= EARLY_TURNS:
                agent.by_turn += [TurnTotals() for _ in range(number - len(agent.by_turn))]
                agent.by_turn[number - 1].add(totals)
            if each.line.time is not None:
                self.timeline.add(scored.agent, each.line.time, totals)

    def _add_replies(self, scored: Scored) -> None:
        for text, fall, reaction in _reactions(scored):
            key = scored.agent, shortened(" ".join(text.split()), _REPLY_LENGTH)
            if key not in self._replies:
                self._replies[key] = ReplyStats(*key)
            reply = self._replies[key]
            reply.answered += 1
            if fall >= DROP:
                reply.drops += 1
                reply.fall += fall
                reply.reaction = reply.reaction or shortened(reaction, _REPLY_LENGTH)
        if len(self._replies) > _REPLIES_KEPT:
            # A language model seldom says the same thing twice.
            kept = heapq.nlargest(
                _REPLIES_KEPT // 2, self._replies.values(), lambda r: (r.drops + r.answered, r.fall)
            )
            self._replies = {(reply.agent, reply.text): reply for reply in kept}
            self.replies_are_exact = False

    @property
    def worst(self) -> list[Scored]:
        """The conversations that ended below 0 or raised an alarm, lowest attitude first."""
        return [scored for _, scored in sorted(self._worst, reverse=True)]

    @property
    def drops(self) -> list[ReplyStats]:
        """The replies that most often came before a drop."""
        dropped = (reply for reply in self._replies.values() if reply.drops)
        return heapq.nlargest(self.top, dropped, lambda reply: (reply.drops, reply.fall))


def _reactions(scored: Scored) -> Iterator[tuple[str, float, str]]:
    """Each reply that a user answered, the fall in attitude over that exchange, and the answer."""
    attitude, said, soured = 0.0, [], scored.paper
    for each in scored.turns:
        soured = soured or any(signal.name not in GOOD_SIGNALS for signal in each.outcome.signals)
        if each.line.role is Role.AGENT:
            if each.line.text or each.line.failed:
                said.append(each.line.text)
            continue
        if said and each.line.counts and not each.turn.affect.foreign:
            # A good impression also fades by itself, which is no fault of the reply.
            fall = attitude - each.outcome.attitude if soured else 0.0
            yield " ".join(said), fall, each.line.text
        attitude, said, soured = each.outcome.attitude, [], scored.paper
