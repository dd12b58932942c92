"""The judge's metrics. Like all our counters, they start at 0 even if there is no judge."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry

from kaoiro.conversation import AlarmKind, Cause, Outcome, Resolution, Verdict
from kaoiro.sinks.series import Series

_RESULTS = ("ok", "error", "invalid", "dropped")


class JudgeMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def count(name: str, meaning: str, **labels: Iterable[str]) -> Series:
            return Series(registry, name, meaning, **labels)

        self._agents: list[str] = []
        self._listed_topics: list[str] = []
        self._results = count("judgements", "Calls to the judge, made or given up.", result=())
        self._tokens = count("judge_tokens", "Tokens that the judge has used.")
        self._verdicts = count("verdicts", "Verdicts taken.", agent=(), outcome=Resolution)
        self._alarms = count("judge_alarms", "Alarms raised by verdicts.", agent=(), kind=AlarmKind)
        self._causes = count(
            "judge_causes", "Conversations with a failure of this cause.", agent=(), cause=Cause
        )
        self._topics = count(
            "judge_topics",
            "Conversations that turned to a listed topic.",
            agent=(),
            topic=self._listed_topics,
        )
        self._tokens[()] = 0.0
        for result in _RESULTS:
            self._results.start(result)

    def list_topics(self, topics: Iterable[str]) -> None:
        self._listed_topics += topics
        for agent in self._agents:
            self._topics.start(agent)

    def add_agent(self, agent: str) -> None:
        self._agents.append(agent)
        for series in (self._verdicts, self._alarms, self._causes, self._topics):
            series.start(agent)

    def result(self, result: str) -> None:
        self._results[result] += 1

    def tokens(self, count: int) -> None:
        self._tokens[()] += count

    def count(self, agent: str, verdict: Verdict, outcome: Outcome) -> None:
        self._verdicts[agent, verdict.outcome] += 1
        for alarm in outcome.alarms:
            self._alarms[agent, alarm.kind] += 1
        for cause in outcome.new_causes:
            self._causes[agent, cause] += 1
        if outcome.new_topic and verdict.listed_topic:  # a user must not choose a label
            self._topics[agent, verdict.topic] += 1
