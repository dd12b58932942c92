"""The report as one HTML page that needs no script and no network."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kaoiro.conversation import Role, Tendency
from kaoiro.evaluation.display import percent, signed
from kaoiro.evaluation.report import labels, plots
from kaoiro.evaluation.report.report import Report
from kaoiro.evaluation.report.summary import DROP, GOOD_SIGNALS, AgentSummary, Mean, Summary
from kaoiro.evaluation.report.timeline import TurnTotals
from kaoiro.evaluation.report.words.wording import Wording
from kaoiro.evaluation.scoring import Scored, ScoredTurn
from kaoiro.text import shortened
from mlask import Kind
from mlask.emotions import VALENCE
from mlask.lang.ja import JAPANESE

_BEFORE, _AFTER = 7, 4  # turns shown around the one where a conversation went wrong
_FOLDED = 60  # more on each side, shown on request
_TURN_LENGTH = 600


class Excerpt(NamedTuple):
    scored: Scored
    before: Sequence[ScoredTurn]
    turns: Sequence[ScoredTurn]
    after: Sequence[ScoredTurn]


def render(report: Report, sources: Sequence[str], language: labels.Language) -> str:
    wording = Wording(language)
    summary = report.summary
    agents = list(summary.agents.values())
    largest = {a.agent for a in sorted(agents, key=lambda a: -a.utterances)[: len(plots.COLOURS)]}
    plotted = [agent for agent in agents if agent.agent in largest]
    environment = Environment(
        loader=PackageLoader("kaoiro.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        signed=lambda value: signed(value).replace("-", "−"),
        percent=percent,
        signal=wording.signal,
        reason=wording.reason,
        cause=wording.cause,
        message=wording.message,
        figure=lambda figure: labels.figure(figure).replace("~", "≈"),
        thousands="{:,}".format,
        marked=_marked,
        written_in=lambda text: "ja" if JAPANESE.script.search(text or "") else "en",
        when=lambda time: wording.date(datetime.fromtimestamp(time, summary.timeline.zone)),
    )
    return environment.get_template("report.html").render(
        language=language,
        say=wording.say,
        words=wording.words,
        summary=summary,
        sources=sources,
        notes=report.notes,
        agents=agents,
        plotted=plotted,
        keys={a.agent: (plots.COLOURS[i], plots.GLYPHS[i]) for i, a in enumerate(plotted)},
        attitude=_overall([agent.attitude for agent in agents]),
        turn_attitude=_all_turns(agents).attitude,
        engagement=_overall([agent.engagement for agent in agents]),
        judged=[agent for agent in agents if agent.judge.judged],
        plots=_plots(summary, plotted, wording),
        zone=str(summary.timeline.zone),
        emotions=[(each, kanji, VALENCE[each]) for each, kanji in labels.KANJI.items()],
        commonest=max(
            (count / a.turns.turns for a in agents for count in a.emotions.values()), default=1
        ),
        reasons=sum((agent.reasons for agent in agents), Counter[str]()).most_common(8),
        worst=[_excerpt(scored) for scored in summary.worst],
        papers=labels.measures(report, list(summary.agents)),
        tendencies=(Tendency.POSITIVE, Tendency.UNDETERMINED, Tendency.NEGATIVE),
        drop=DROP,
        folded=_FOLDED,
        good_signals=GOOD_SIGNALS,
    )


def _overall(means: Sequence[Mean]) -> float | None:
    return Mean(sum(each.total for each in means), sum(each.count for each in means)).value


def _all_turns(agents: Sequence[AgentSummary]) -> TurnTotals:
    totals = TurnTotals()
    for agent in agents:
        totals.add(agent.turns)
    return totals


def _plots(
    summary: Summary, agents: Sequence[AgentSummary], wording: Wording
) -> dict[str, dict[str, Markup]]:
    measures: tuple[plots.Measure, ...] = ("attitude", "engagement")
    timeline = summary.timeline
    points = [timeline.points(agent.agent) for agent in agents]
    drawn = {}
    if len({start for series in points for start, _ in series}) > 1:
        drawn["time"] = {
            str(measure): Markup(
                plots.over_time(points, measure, timeline.period, timeline.zone, wording)
            )
            for measure in measures
        }
    if any(len(agent.by_turn) > 1 for agent in agents):
        drawn["turn"] = {
            str(measure): Markup(
                plots.by_turn([agent.by_turn for agent in agents], measure, wording)
            )
            for measure in measures
        }
    return drawn


def _excerpt(scored: Scored) -> Excerpt:
    turns, centre = scored.turns, scored.low_point
    first, last = max(centre - _BEFORE, 0), min(centre + _AFTER + 1, len(turns))
    return Excerpt(scored, turns[:first], turns[first:last], turns[last:])


def _marked(scored: ScoredTurn) -> list[tuple[str, str]]:
    """A turn's text in pieces, each with the style that marks it as evidence, if it is any."""
    text = shortened(scored.line.text, _TURN_LENGTH)
    tones = {
        signal.phrase: "good" if signal.name in GOOD_SIGNALS else "bad"
        for signal in scored.outcome.signals
    }
    if scored.line.role is Role.USER:
        for phrase in scored.turn.affect.phrases:
            if phrase.weight and phrase.kind != Kind.TONE:  # its evidence is only fragments
                tones.setdefault(phrase.text, "good" if phrase.weight > 0 else "bad")
    phrases = sorted(filter(None, tones), key=len, reverse=True)
    if not phrases:
        return [(text, "")]
    pieces = re.split(f"({'|'.join(map(re.escape, phrases))})", text)
    return [(piece, tones.get(piece, "")) for piece in pieces if piece]
