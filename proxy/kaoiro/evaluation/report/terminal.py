"""The report in a terminal. Other people's text is always a Text, so never markup."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kaoiro.conversation import Tendency
from kaoiro.evaluation.display import counted, percent, signed
from kaoiro.evaluation.report import labels
from kaoiro.evaluation.report.report import Report
from kaoiro.evaluation.report.summary import DROP, Summary
from kaoiro.text import printable, shortened

_AGENTS_ABREAST = 6


def print_report(report: Report, console: Console, written: Iterable[Path] = ()) -> None:
    summary = report.summary
    agents = summary.agents.values()
    totals = (
        counted(sum(agent.conversations for agent in agents), "conversation"),
        counted(sum(agent.utterances for agent in agents), "user turn"),
        f"{' and '.join(sorted(summary.modes))} mode",
    )
    console.print(Text(", ".join(totals), "bold"))
    sections = [
        _agents(summary),
        _feelings(summary),
        *_findings(summary),
        _worst(summary),
        _drops(summary),
        *_measures(report),
    ]
    for section in sections:
        if isinstance(section, Text) or section.row_count:
            console.print()
            console.print(section)
    for path in written:
        console.print(Text(f"\nWrote {printable(str(path))}"), soft_wrap=True)


def _text(text: str, length: int = 60) -> Text:
    return Text(shortened(printable(text), length))


def _table(title: str, *columns: Column, caption: str | None = None) -> Table:
    return Table(
        *columns,
        title=title,
        title_justify="left",
        title_style="bold",
        caption=caption,
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        min_width=len(title),
    )


def _words(header: str) -> Column:
    return Column(header, overflow="fold")


def _numbers(*headers: str) -> list[Column]:
    return [Column(header, justify="right", no_wrap=True) for header in headers]


def _attitude(value: float | None) -> Text:
    colour = "" if value is None or abs(value) < DROP else "green" if value > 0 else "red"
    return Text(signed(value), colour)


def _agents(summary: Summary) -> Table:
    table = _table(
        "Agents",
        _words("agent"),
        *_numbers("chats", "attitude per\nconversation", "attitude\nper turn"),
        *_numbers("engagement", "alarmed"),
    )
    for agent in summary.agents.values():
        table.add_row(
            _text(agent.agent),
            f"{agent.conversations:,}",
            _attitude(agent.attitude.value),
            _attitude(agent.turns.attitude),
            percent(agent.engagement.value),
            percent(agent.alarmed / agent.conversations),
        )
    return table


def _feelings(summary: Summary) -> Table:
    """Apart from the agents' table, which would leave no room for names in 80 columns."""
    table = _table("Feelings", _words("agent"), *_numbers("tendency + / −", "emotions + / −"))
    for agent in summary.agents.values():
        table.add_row(
            _text(agent.agent),
            f"{agent.tendencies[Tendency.POSITIVE]} / {agent.tendencies[Tendency.NEGATIVE]}",
            f"{agent.positive_emotions} / {agent.negative_emotions}",
        )
    return table


def _findings(summary: Summary) -> list[Table]:
    judged = counted(sum(agent.judge.judged for agent in summary.agents.values()), "conversation")
    causes = _table(
        f"What the judge found in {judged}", _words("agent"), _words("cause"), *_numbers("chats")
    )
    topics = _table("Topics", _words("agent"), _words("topic"), *_numbers("chats", "negative"))
    for agent in summary.agents.values():
        name = _text(agent.agent, 24)
        for cause, count in agent.judge.causes.most_common():
            causes.add_row(name, labels.cause(cause), f"{count:,}")
        if agent.judge.judged and not agent.judge.causes:
            causes.add_row(name, "no failure", f"{agent.judge.judged:,}")
        for topic, chats, negative in agent.judge.topics[: summary.top]:
            topics.add_row(name, _text(topic), f"{chats:,}", f"{negative:,}")
    return [causes, topics]


def _worst(summary: Summary) -> Table:
    table = _table("Worst conversations", _words("id"), *_numbers("attitude"), _words("evidence"))
    for scored in summary.worst:
        turn = scored.turns[scored.low_point]
        alarms, signals = turn.alarms, turn.outcome.signals
        reasons = alarms[0].reasons if alarms else [signal.name for signal in signals]
        lines = [_text(f"「{shortened(turn.line.text, 40)}」")] if turn.line.text else []
        if reasons:
            lines.append(Text(printable(", ".join(map(labels.reason, reasons[:3]))), "dim"))
        for verdict in scored.verdicts[-1:]:
            said = f"the judge: {verdict.why or signed(verdict.attitude)}"
            lines.append(Text(shortened(printable(said), 100), "dim"))
        name = _text(scored.id, 32)
        if len(summary.agents) > 1:
            name.append("\n" + shortened(printable(scored.agent), 32), "dim")
        table.add_row(name, _attitude(scored.attitude), Text("\n").join(lines))
    return table


def _drops(summary: Summary) -> Table:
    table = _table(
        "Replies that most often precede a drop",
        _words("agent"),
        *_numbers("drops", "out of"),
        _words("reply"),
        caption=None if summary.replies_are_exact else "The counts are lower bounds.",
    )
    for reply in summary.drops:
        said = _text(reply.text or "(no reply)")
        table.add_row(_text(reply.agent, 24), f"{reply.drops:,}", f"{reply.answered:,}", said)
    return table


def _measures(report: Report) -> Iterable[Table | Text]:
    agents = list(report.summary.agents)
    for first in range(0, len(agents), _AGENTS_ABREAST):
        some = agents[first : first + _AGENTS_ABREAST]
        rows = [(paper.paper, paper.rows) for paper in labels.measures(report, some)]
        estimated = any(each.estimate for _, paper in rows for row in paper for each in row)
        table = _table(
            "The papers' measures",
            _words(""),
            *(Column(_text(name, 24), justify="right", overflow="fold") for name in some),
            caption="~ marks an estimate" if estimated else None,
        )
        for paper, figures in rows:
            if figures:
                table.add_row(Text(paper, "italic"))
            for row in figures:
                table.add_row(f"  {row[0].label}", *map(labels.figure, row))
        yield table
    lacking = _table("Not measured", _words("measure"), _words("needs"))
    for measured in labels.measures(report, agents):
        for lacks, names in measured.lacking.items():
            whole = not measured.rows and len(measured.lacking) == 1
            name = measured.paper if whole else ", ".join(names)
            lacking.add_row(Text(name), Text(lacks))
    yield lacking
