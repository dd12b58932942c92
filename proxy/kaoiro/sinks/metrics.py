"""Prometheus metrics. docs/reference/metrics.md lists them.

Every label's value comes from the configuration or from our own vocabulary, never from a client.
Series start at 0, because `increase()` cannot see the event that creates a series.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from prometheus_client import CollectorRegistry, Gauge, Histogram, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily

from kaoiro.conversation import SIGNALS
from kaoiro.conversation.lang import DEFAULT_LANGUAGES
from kaoiro.conversation.outcome import Action, AlarmKind, Arm, Tendency
from kaoiro.conversation.turn import Affect, Role
from kaoiro.observation import Observation, Status
from kaoiro.sinks.judge_metrics import JudgeMetrics
from kaoiro.sinks.recent import RecentCounts
from kaoiro.sinks.series import Series
from kaoiro.sinks.trend import Trend, Window
from kaoiro.staff import StaffActionKind
from mlask import Emotion, Polarity

QUADRANTS = ("positive_active", "positive_passive", "negative_passive", "negative_active")
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1.0)
_RESULTS = ("1xx", "2xx", "3xx", "4xx", "5xx", "failed")
_RATINGS = ("1", "2", "3", "4", "5")
_SKIPS = (
    "unknown_protocol",
    *("invalid_json", "too_deep", "too_large", "unknown_shape", "bad_signature", "encoding"),
    *("internal", "budget", "overload", "store", "record", "error"),
)
_REFUSALS = ("malformed", "target", "no_route", "connections", "idle")
_DROPPABLE = {
    "mqtt": ("utterance", "reply", "verdict", "alarm", "counteraction", "desk"),
    "webhook": ("alarm", "counteraction", "desk"),
    "otlp": ("exchange", "verdict"),
    "log": ("record",),
    "console": ("record",),
}


class Metrics:
    """A sink that counts turns, and the place where the other parts report their health."""

    def __init__(
        self,
        registry: CollectorRegistry,
        agents: Iterable[str],
        window: float = 900.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        # They would double the number of series, and no query here uses them.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.window = window
        self._clock = clock
        self._windows: dict[str, Window] = {}
        self._unread = defaultdict[str, RecentCounts](lambda: RecentCounts(window, clock))
        self._timers: dict[str, Histogram] = {}
        self._by_agent: list[Series] = []
        self._register_turns(registry)
        self._register_health(registry)
        self.judge = JudgeMetrics(registry)
        registry.register(self)
        for agent in agents:
            self.add_agent(agent)

    def _register_turns(self, registry: CollectorRegistry) -> None:
        def count(name: str, meaning: str, **labels: Iterable[str]) -> Series:
            self._by_agent.append(Series(registry, name, meaning, agent=(), **labels))
            return self._by_agent[-1]

        bad = [name for name, signal in SIGNALS.items() if not signal.good]
        decided = (Tendency.POSITIVE, Tendency.NEGATIVE)
        self._utterances = count("utterances", "User turns.")
        self._replies = count("replies", "Agent turns read.")
        self._conversations = count("conversations", "Conversations begun.")
        self._foreign = count("foreign_utterances", "User turns in no enabled language.")
        self._languages = count(
            "languages", "Scored user turns, by language.", language=DEFAULT_LANGUAGES
        )
        self._scored = count("scored_utterances", "User turns behind the gauges.", arm=Arm)
        self._emotive = count("emotive_utterances", "Scored user turns that are emotive.", arm=Arm)
        self._points = count(
            "attitude_points",
            "Sum of the attitude after each scored user turn, its two signs apart.",
            arm=Arm,
            sign=decided,
        )
        self._polarities = count("polarities", "Scored user turns.", polarity=Polarity)
        self._emotions = count("emotions", "Emotions found in user turns.", emotion=Emotion)
        self._quadrants = count(
            "quadrants", "User turns by their place in Russell's space.", quadrant=QUADRANTS
        )
        self._tendencies = count(
            "tendency_changes",
            "Conversations that entered or left a tendency.",
            tendency=decided,
            change=("entered", "left"),
        )
        self._signals = count("signals", "Dialogue signals seen.", signal=SIGNALS)
        self._alarms = count("alarms", "Alarms raised.", kind=AlarmKind)
        self._reasons = count("alarm_reasons", "Reasons given by alarms.", reason=bad)
        self._counteractions = count(
            "counteractions", "Counteractions decided on.", action=Action, status=Status, arm=Arm
        )
        self._refused_hints = count("refused_hints", "Requests sent again without their hint.")
        self._actions = count("desk_actions", "Actions at the desk.", action=StaffActionKind)
        self._ratings = count("ratings", "Ratings that users gave.", rating=_RATINGS)
        self._episodes = count("episodes", "Episodes of drift begun.", arm=Arm)
        self._recoveries = count("recoveries", "Episodes of drift that ended well.", arm=Arm)
        self._skipped = count("skipped", "Messages relayed without analysis.", reason=_SKIPS)
        self._relayed = count("requests", "Requests relayed, by the answer.", result=_RESULTS)

    def _register_health(self, registry: CollectorRegistry) -> None:
        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"kaoiro_{name}", meaning, labels, registry=registry)

        self._seconds = Histogram(
            "kaoiro_analysis_seconds",
            "Time from a turn's arrival until it is saved or shed.",
            ["agent"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self._refused = Series(registry, "refused", "Requests refused at a limit.", reason=())
        self._reloads = Series(registry, "reloads", "Reloads of the configuration.", result=())
        self._dropped = Series(
            registry, "dropped_events", "Events and records given up.", sink=(), kind=()
        )
        for result in ("ok", "failed"):
            self._reloads.start(result)
        for reason in _REFUSALS:
            self._refused.start(reason)
        for sink, kinds in _DROPPABLE.items():
            for kind in kinds:
                self._dropped[sink, kind] = 0.0
        self._blind = gauge("blind", "1 while an agent has traffic but no turn is read.", "agent")
        self._sink_up = gauge("sink_up", "0 while a configured sink is failing.", "sink")
        self._store_up = gauge("store_up", "0 while the store is failing.")
        self._store_up.set(1)
        self._paused = gauge("counteractions_paused", "1 while counteractions are stopped.")
        self._connections = gauge("connections", "Open client connections.")

    def add_agent(self, name: str) -> None:
        if name not in self._windows:
            self._windows[name] = Window(self.window, self._clock)
            self._timers[name] = self._seconds.labels(name)
            self._blind.labels(name)
            self.judge.add_agent(name)
            for series in self._by_agent:
                series.start(name)

    def publish(self, observation: Observation) -> None:
        if observation.action:
            self._actions[observation.agent, observation.action.kind] += 1
            if (rating := observation.action.rating) is not None:
                self._ratings[observation.agent, str(int(rating + 0.5))] += 1
        if not observation.counts:
            return
        agent, outcome = observation.agent, observation.outcome
        if agent not in self._windows:
            self.add_agent(agent)
        if observation.opens:
            self._conversations[agent] += 1
        if observation.verdict:
            self.judge.count(agent, observation.verdict, outcome)
        elif observation.turn.role is Role.USER:
            self._count_utterance(observation)
        elif not (observation.turn.failed or observation.speaker):
            self._replies[agent] += 1
        # A conversation restored from its history never entered the tendency that it opens with.
        previous = Tendency.UNDETERMINED if observation.opens else observation.previous_tendency
        if outcome.tendency is not previous:
            for tendency, change in (previous, "left"), (outcome.tendency, "entered"):
                if tendency is not Tendency.UNDETERMINED:
                    self._tendencies[agent, tendency, change] += 1
        for signal in outcome.signals:
            self._signals[agent, signal.name] += 1
        for alarm in outcome.alarms:
            self._alarms[agent, alarm.kind] += 1
            if alarm.kind is AlarmKind.DRIFT:
                self._episodes[agent, outcome.arm] += 1
            for reason in alarm.reasons:
                self._reasons[agent, reason] += 1
        if outcome.recovered:
            self._recoveries[agent, outcome.arm] += 1
        for decision in observation.decisions:
            action = decision.counteraction.action
            self._counteractions[agent, action, decision.status, outcome.arm] += 1

    def _count_utterance(self, observation: Observation) -> None:
        agent, affect = observation.agent, observation.turn.affect
        self._utterances[agent] += 1
        if affect.foreign:
            self._foreign[agent] += 1
            return
        attitude, arm = observation.outcome.attitude, observation.outcome.arm
        self._windows[agent].add(attitude, affect.emotive)
        self._scored[agent, arm] += 1
        self._languages[agent, observation.turn.language] += 1
        self._points[agent, arm, "negative" if attitude < 0 else "positive"] += abs(attitude)
        self._polarities[agent, affect.polarity] += 1
        if affect.emotive:
            self._emotive[agent, arm] += 1
        if affect.emotions:
            for emotion in affect.emotions:
                self._emotions[agent, emotion] += 1
            quadrants = _quadrants(affect)
            for quadrant in quadrants:
                self._quadrants[agent, quadrant] += 1 / len(quadrants)

    async def run(self) -> None:
        """Prometheus comes for the metrics, so there is nothing to deliver."""

    async def flush(self) -> None:
        """Nothing waits."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """The windowed gauges, worked out at each scrape."""
        attitude, engagement, utterances = (
            GaugeMetricFamily(f"kaoiro_{name}", f"{meaning} in the window.", labels=["agent"])
            for name, meaning in (
                ("attitude", "Mean attitude, -1 to 1, after each scored user turn"),
                ("engagement", "Emotive share of the scored user turns"),
                ("window_utterances", "Scored user turns"),
            )
        )
        for agent in tuple(self._windows):
            trend = self.trend(agent)
            utterances.add_metric([agent], trend.utterances)
            if trend.attitude is not None and trend.engagement is not None:
                attitude.add_metric([agent], trend.attitude)
                engagement.add_metric([agent], trend.engagement)
        yield from (attitude, engagement, utterances)

    def trend(self, agent: str) -> Trend:
        window = self._windows.get(agent)
        return window.trend() if window else Trend()

    def analysed(self, agent: str, seconds: float) -> None:
        if agent not in self._timers:
            self.add_agent(agent)
        self._timers[agent].observe(seconds)

    def skipped(self, agent: str, reason: str) -> None:
        self._skipped[agent, reason] += 1
        if reason != "internal":
            self._unread[agent].add(reason)

    def unread(self, agent: str) -> dict[str, int]:
        """The chat messages that were skipped within the window, by reason."""
        return self._unread[agent].counts()

    def hint_refused(self, agent: str) -> None:
        self._refused_hints[agent] += 1

    def relayed(self, agent: str, status: int | None) -> None:
        """Count a request by the agent's status, which is None if it did not answer."""
        result = _RESULTS[status // 100 - 1] if status and 100 <= status < 600 else "failed"
        self._relayed[agent, result] += 1

    def refused(self, reason: str) -> None:
        self._refused[reason] += 1

    def dropped(self, sink: str, kind: str) -> None:
        self._dropped[sink, kind] += 1

    def reloaded(self, ok: bool) -> None:
        self._reloads["ok" if ok else "failed"] += 1

    def blind(self, agent: str, blind: bool) -> None:
        self._blind.labels(agent).set(blind)

    def sink_up(self, sink: str, up: bool) -> None:
        self._sink_up.labels(sink).set(up)

    def store_up(self, up: bool) -> None:
        self._store_up.set(up)

    def paused(self, paused: bool) -> None:
        self._paused.set(paused)

    def connections(self, count: Callable[[], float]) -> None:
        self._connections.set_function(count)


def _quadrants(affect: Affect) -> list[str]:
    """The quadrants that a point touches. Surprise, say, lies on an axis between two."""
    valence, arousal = affect.valence, affect.arousal
    touches = (
        valence >= 0 and arousal >= 0,
        valence >= 0 >= arousal,
        valence <= 0 and arousal <= 0,
        valence <= 0 <= arousal,
    )
    return [quadrant for quadrant, touched in zip(QUADRANTS, touches, strict=True) if touched]
