"""A report: gathers scored conversations, and writes them as JSON or CSV."""

import csv
import io
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import IO, Any

import msgspec

from kaoiro.conversation import AlarmKind, Role, Tendency, Tier
from kaoiro.evaluation.papers.measures import PaperMeasures
from kaoiro.evaluation.report.summary import AgentSummary, Summary
from kaoiro.evaluation.report.timeline import PERIODS
from kaoiro.evaluation.scoring import Scored, ScoredTurn
from kaoiro.text import printable
from mlask import Emotion

FORMAT = 1
_CSV_HEADER = (
    *("id", "agent", "version", "user", "arm", "start", "turns", "utterances", "engagement"),
    *("tendency", "attitude", "lowest_attitude", "alarms", "reasons", "alarm_utterance"),
)
_JUDGE_HEADER = ("outcome", "topic", "causes", "why")
_encode = msgspec.json.Encoder().encode


class Report:
    """Rows for JSON and CSV wait on disk, so memory stays flat and a failure writes nothing."""

    def __init__(
        self, summary: Summary, measures: PaperMeasures, *, json: bool = False, csv: bool = False
    ) -> None:
        self.summary = summary
        self.measures = measures
        self.notes: list[str] = []
        self._json = tempfile.TemporaryFile() if json else None  # noqa: SIM115
        self._csv = tempfile.TemporaryFile() if csv else None  # noqa: SIM115
        self._rated: dict[str, None] = {}

    def close(self) -> None:
        for file in filter(None, (self._json, self._csv)):
            file.close()

    def add(self, scored: Scored) -> None:
        if self._json:
            separator = b",\n" if self.summary.agents else b"\n"
            self._json.write(separator + _encode(_conversation(scored)))
        if self._csv:
            self._rated.update(dict.fromkeys(scored.ratings))
            row = _row(scored, self.summary.timeline.zone)
            self._csv.write(_encode([row, scored.ratings, _judge_cells(scored)]) + b"\n")
        self.summary.add(scored)
        self.measures.add(scored)

    def write_json(self, out: IO[bytes]) -> None:
        assert self._json, "the report was not asked to keep JSON"
        summary = self.summary
        head = {
            "format": FORMAT,
            "modes": sorted(summary.modes),
            "notes": self.notes,
            "period": PERIODS[summary.timeline.period],
            "agents": [self._agent(agent) for agent in summary.agents.values()],
            "worst": [{"id": scored.id, "agent": scored.agent} for scored in summary.worst],
            "drops": summary.drops,
            "drops_are_exact": summary.replies_are_exact,
        }
        out.write(_encode(head)[:-1] + b',\n"conversations":[')
        self._json.seek(0)
        shutil.copyfileobj(self._json, out)
        out.write(b"\n]}\n")

    def write_csv(self, out: IO[bytes]) -> None:
        """One conversation a row. Excel needs the byte order mark to read it as UTF-8."""
        assert self._csv, "the report was not asked to keep CSV"
        text = io.TextIOWrapper(out, "utf-8-sig", newline="")
        writer = csv.writer(text)

        def write(cells: Sequence[object]) -> None:
            writer.writerow([spreadsheet_text(c) if isinstance(c, str) else c for c in cells])

        judged = any(agent.judge.judged for agent in self.summary.agents.values())
        write([*_CSV_HEADER, *(f"rating_{item}" for item in self._rated), *_JUDGE_HEADER * judged])
        self._csv.seek(0)
        for row, ratings, verdict in map(msgspec.json.decode, self._csv):
            write([*row, *map(ratings.get, self._rated), *verdict * judged])
        text.detach()

    def _agent(self, agent: AgentSummary) -> dict[str, Any]:
        return {
            "agent": agent.agent,
            "conversations": agent.conversations,
            "engagement": agent.engagement.value,
            **{tendency.value: agent.tendencies[tendency] for tendency in Tendency},
            "attitude": agent.attitude.value,
            "trouble": agent.trouble.value,
            "utterances": agent.utterances,
            "foreign": agent.foreign,
            "languages": dict(agent.languages.most_common()),
            "replies": agent.replies,
            "turn_attitude": agent.turns.attitude,
            "turn_engagement": agent.turns.engagement,
            "alarmed": agent.alarmed,
            "alarms": {kind.value: agent.alarms[kind] for kind in AlarmKind},
            "reasons": dict(agent.reasons.most_common()),
            "judged": agent.judge.judged,
            "judge_alarms": agent.judge_alarms,
            "causes": dict(agent.judge.causes.most_common()),
            "outcomes": dict(agent.judge.outcomes.most_common()),
            "topics": [row._asdict() for row in agent.judge.topics],
            "emotions": {emotion.value: agent.emotions[emotion] for emotion in Emotion},
            "positive_emotions": agent.positive_emotions,
            "negative_emotions": agent.negative_emotions,
            "timeline": [
                {
                    "start": start,
                    "utterances": totals.turns,
                    "attitude": totals.attitude,
                    "engagement": totals.engagement,
                }
                for start, totals in self.summary.timeline.points(agent.agent)
            ],
            "measures": self.measures.figures(agent.agent),
        }


def _conversation(scored: Scored) -> dict[str, Any]:
    logged = {"version": scored.version, "user": scored.user, "arm": scored.arm}
    verdicts = scored.verdicts
    return {
        "id": scored.id,
        "agent": scored.agent,
        **{key: value for key, value in (logged | {"ratings": scored.ratings}).items() if value},
        "engagement": scored.engagement,
        "tendency": scored.tendency,
        "attitude": scored.attitude,
        "tier": Tier.JUDGE if verdicts else Tier.FAST,
        **({"verdict": verdicts[-1]} if verdicts else {}),
        "alarms": [
            {"turn": index, "kind": alarm.kind, "reasons": alarm.reasons, "tier": alarm.tier}
            for index, alarm in scored.alarms
        ],
        "turns": [_turn(turn) for turn in scored.turns],
    }


def _turn(scored: ScoredTurn) -> dict[str, Any]:
    signals = [signal.name for signal in scored.outcome.signals]
    if scored.line.role is Role.AGENT:
        return {"role": Role.AGENT, "trouble": scored.trouble, "signals": signals}
    affect = scored.turn.affect
    return {
        "role": Role.USER,
        "polarity": affect.polarity,
        "emotive": affect.emotive,
        "emotions": affect.emotions,
        "valence": affect.valence,
        "language": scored.turn.language,
        "foreign": affect.foreign,
        "attitude": scored.outcome.attitude,
        "signals": signals,
    }


def _row(scored: Scored, zone: tzinfo) -> list[object]:
    said = [turn for turn in scored.turns if turn.line.role is Role.USER]
    start = scored.turns[0].line.time if scored.turns else None
    alarms = scored.alarms
    return [
        scored.id,
        scored.agent,
        scored.version,
        scored.user,
        scored.arm,
        None if start is None else f"{datetime.fromtimestamp(start, zone):%Y-%m-%d %H:%M:%S}",
        len(scored.turns),
        len(said),
        scored.engagement,
        scored.tendency,
        scored.attitude,
        min((turn.outcome.attitude for turn in said), default=None),
        " ".join(alarm.kind for _, alarm in alarms),
        " ".join(dict.fromkeys(reason for _, alarm in alarms for reason in alarm.reasons)),
        scored.turns[alarms[0][0]].line.text[:1000] if alarms else None,
    ]


def _judge_cells(scored: Scored) -> list[str | None]:
    if not (verdicts := scored.verdicts):
        return [None] * len(_JUDGE_HEADER)
    last = verdicts[-1]
    return [last.outcome, last.topic, " ".join(last.causes), last.why]


def spreadsheet_text(text: str) -> str:
    """Quotes text that a spreadsheet would run as a formula. Japanese Excel also runs ＝."""
    text = printable(text)
    if unicodedata.normalize("NFKC", text).lstrip().startswith(("=", "+", "-", "@", "−")):
        text = f"'{text}"
    # Where the list separator is a semicolon, one starts a new cell even inside our quotes.
    return re.sub(r';(?=[\s"]*[=+\-@＝＋－＠])', ";'", text)
