"""`kaoiro report`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kaoiro.cli.judge import verdict_source
from kaoiro.cli.options import (
    Json,
    JudgeModel,
    JudgeUrl,
    KeywordsFile,
    LogLoader,
    Logs,
    reads_logs,
    warn,
)
from kaoiro.cli.output import check_output


@reads_logs
def report(
    logs: Logs,
    loader: LogLoader,
    json: Json = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one self-contained page with plots."),
    ] = None,
    html_language: Annotated[
        Literal["en", "ja"] | None,
        typer.Option(help="The language of the --html page.", show_default="en"),
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one conversation a row, for Excel. - prints it."),
    ] = None,
    keywords: KeywordsFile = None,
    top: Annotated[
        int, typer.Option(min=0, help="How many of the worst conversations and replies to show.")
    ] = 10,
    judge: JudgeUrl = None,
    judge_model: JudgeModel = None,
    journal: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Keep the judge's answers here, so that none is paid for twice.",
            show_default="a hidden file beside the first log",
        ),
    ] = None,
    verdicts: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="OpenAI Batch output for `kaoiro judge`. Repeatable."),
    ] = None,
) -> None:
    """Show attitude and engagement in logged conversations, and where they went wrong."""
    from kaoiro.evaluation.report.run import Outputs, run_report

    for path in html, csv:
        if path and str(path) != "-":
            check_output(
                path, filter(None, [*loader.inputs(logs), keywords, journal, *(verdicts or ())])
            )
    source = verdict_source(logs, loader, judge, judge_model, verdicts or (), journal)
    run_report(
        lambda notify: loader.score(logs, notify, source),
        Outputs(
            json=json, html=html, csv=csv, inputs=loader.inputs(logs), html_language=html_language
        ),
        keywords=loader.keywords(keywords),
        zone=loader.columns.timezone,
        top=top,
        notify=warn,
    )
