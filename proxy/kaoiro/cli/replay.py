"""`kaoiro replay`"""

import os
import re
import sys
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from kaoiro.cli.options import Json, LogLoader, Logs, finite, reads_text, warn
from kaoiro.cli.output import REGRESSION, UNDECIDED, check_output, need_statistics, print_result
from kaoiro.errors import UsageError


def _agent(metavar: str, text: str) -> Any:
    panel = "The agent (give one of these twice to run two versions)"
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


def _pattern(flag: str, text: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(text) if text else None
    except re.error as error:
        raise UsageError(f"{flag} is not a regular expression: {error}") from None


@reads_text
def replay(
    logs: Logs,
    loader: LogLoader,
    upstream: Annotated[list[str], _agent("URL", "Where the agent is.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new log.", show_default=False)],
    protocol: Annotated[
        list[str] | None,
        _agent(
            "NAME", "openai (default), responses, anthropic, gemini, bedrock, ollama, dify, rasa."
        ),
    ] = None,
    model: Annotated[list[str] | None, _agent("NAME", "The model to ask for.")] = None,
    system: Annotated[list[Path] | None, _agent("FILE", "A system prompt.")] = None,
    key_env: Annotated[
        list[str] | None, _agent("NAME", "The variable with the API key. Else KAOIRO_API_KEY.")
    ] = None,
    name: Annotated[list[str] | None, _agent("NAME", "The version's name in the results.")] = None,
    header: Annotated[
        list[str] | None,
        typer.Option(metavar="'NAME: VALUE'", help="Send this to every version. Repeatable."),
    ] = None,
    context: Annotated[
        Literal["canonical", "own"] | None,
        typer.Option(help="Ask with the logged history (default), or after the agent's answers."),
    ] = None,
    unanswerable: Annotated[
        str | None, typer.Option(metavar="REGEX", help="The agent's words for UNANSWERABLE_QUERY.")
    ] = None,
    no_answer: Annotated[
        str | None, typer.Option(metavar="REGEX", help="The agent's words for NO_ANSWER.")
    ] = None,
    alter: Annotated[
        Literal["add", "drop"] | None,
        typer.Option(help="Ask again with a row added to a logged display, or dropped from it."),
    ] = None,
    shift_weeks: Annotated[
        int, typer.Option(min=-5200, max=5200, help="Move every date on by this many weeks.")
    ] = 0,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=sys.maxsize, help="Only the first so many conversations."),
    ] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="Requests at once.")] = 4,
    retries: Annotated[int, typer.Option(min=0, help="Further tries of a busy agent.")] = 5,
    timeout: Annotated[
        float, typer.Option(min=0.01, callback=finite, help="Seconds for one answer.")
    ] = 120,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the new log.")] = False,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression", help="Exit 1 if the second version is less often right."
        ),
    ] = False,
    json: Json = False,
) -> None:
    """Ask an agent the logged user turns again, and score its answers.

    The logged users were reacting to the old answers, so this compares answers, not attitudes.
    """
    need_statistics("replay")
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from kaoiro.evaluation.papers.class_a import Refusals
    from kaoiro.evaluation.replay import run
    from kaoiro.evaluation.replay.displays import Alteration
    from kaoiro.evaluation.replay.scheduler import ReplayContext, ReplayOptions
    from kaoiro.evaluation.replay.scripts import prepare
    from kaoiro.evaluation.replay.terminal import show_replay
    from kaoiro.evaluation.replay.versions import versions
    from mlask.tables import read_text

    agents = versions(
        upstream,
        os.environ,
        protocols=protocol or (),
        models=model or (),
        systems=[read_text(path) for path in system or ()],
        names=name or (),
        key_variables=key_env or (),
        headers=header or (),
    )
    if fail_on_regression and len(agents) < 2:
        raise UsageError("--fail-on-regression needs two versions, the old one first")
    options = ReplayOptions(
        run.choose_context(ReplayContext(context) if context else None, agents),
        Alteration(alter) if alter else None,
        concurrency,
        retries,
        timeout,
    )
    refusals = Refusals(
        _pattern("--unanswerable", unanswerable), _pattern("--no-answer", no_answer)
    )
    if not out.name or str(out) == "-":
        raise UsageError(f"--out must name a file, not {out}")
    resuming = run.journal_path(out).exists()
    unless = None if overwrite or resuming else "--overwrite"
    check_output(out, loader.inputs(logs), unless=unless)
    zone = loader.columns.timezone
    today = datetime.now(zone).date()
    scripts = [prepare(each, shift_weeks, zone, today) for each in islice(loader.read(logs), limit)]

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    try:
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task(
                "Asking", total=len(agents) * sum(len(s.questions) for s in scripts)
            )
            result = run.run_replay(
                scripts, agents, out, options, refusals, lambda: bar.advance(task)
            )
    except KeyboardInterrupt:
        warn("interrupted. Run the same command again to resume")
        raise
    print_result(result, show_replay(result), json)
    tested = result.side_by_side and result.side_by_side.difference
    if fail_on_regression and result.regression:
        raise typer.Exit(REGRESSION)
    if not result.complete or (fail_on_regression and not tested):
        raise typer.Exit(UNDECIDED)
