"""`kaoiro compare`"""

from enum import StrEnum
from typing import Annotated

import typer

from kaoiro.cli.options import (
    Agents,
    Alpha,
    Json,
    KeywordsFile,
    LogLoader,
    Logs,
    Measures,
    finite,
    reads_logs,
)
from kaoiro.cli.output import REGRESSION, UNDECIDED, need_statistics, print_result
from kaoiro.errors import UsageError


class By(StrEnum):
    AGENT = "agent"
    VERSION = "version"
    ARM = "arm"
    FILE = "file"


@reads_logs
def compare(
    logs: Logs,
    loader: LogLoader,
    by: Annotated[
        By | None, typer.Option(help="What to compare. By default, one of these that varies.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one to compare against.")
    ] = None,
    candidate: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one to judge. By default, every other.")
    ] = None,
    agents: Agents = None,
    alarmed: Annotated[
        bool, typer.Option("--alarmed", help="Only conversations that raised an alarm.")
    ] = False,
    measures: Measures = None,
    reverse: Annotated[
        list[str] | None,
        typer.Option(metavar="RATING", help="A logged rating that is better low. Repeatable."),
    ] = None,
    keywords: KeywordsFile = None,
    alpha: Alpha = 0.05,
    min_effect: Annotated[
        float,
        typer.Option(
            min=0, callback=finite, help="Call a smaller effect size negligible. 0.2 is small."
        ),
    ] = 0.0,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit 1 if the candidate is worse, and 3 if there is too little data to tell.",
        ),
    ] = False,
    json: Json = False,
) -> None:
    """Test whether one agent, version or hold-out arm does better than another."""
    need_statistics("compare")
    from kaoiro.evaluation.stats import comparison
    from kaoiro.evaluation.stats.samples import of_agents, sample
    from kaoiro.evaluation.stats.terminal import show_comparison

    if by is By.FILE and loader.history:
        raise UsageError("--by file compares the files that are listed, so it takes no --history")
    groups = loader.keywords(keywords)
    parts = {"": logs}
    if by is By.FILE:
        parts = {str(name): [path] for name, path in zip(loader.inputs(logs), logs, strict=True)}
    samples = of_agents(
        (
            sample(each, groups, name)
            for name, paths in parts.items()
            for each in loader.score(paths)
        ),
        agents or (),
    )
    result = comparison.compare(
        samples,
        by=by and by.value,
        baseline=baseline,
        candidate=candidate,
        alarmed=alarmed,
        measures=measures or (),
        reverse=reverse or (),
        alpha=alpha,
        min_effect=min_effect,
    )
    if fail_on_regression and not (baseline or candidate or result.by in (By.ARM, By.FILE)):
        raise UsageError(f"--fail-on-regression needs to know the old {result.by}: add --baseline")
    print_result(result, show_comparison(result), json)
    if fail_on_regression and (result.regression or not result.enough_data):
        raise typer.Exit(REGRESSION if result.regression else UNDECIDED)
