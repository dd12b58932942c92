"""`kaoiro judge`, and where `kaoiro report` gets its verdicts from."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaoiro.cli.options import LogLoader, Logs, VerdictSource, reads_text, warn
from kaoiro.cli.output import check_output
from kaoiro.errors import UsageError

if TYPE_CHECKING:
    from rich.progress import Progress

    from kaoiro.transcripts import Conversation, Transcripts

_JOURNAL = ".kaoiro-verdicts.journal"  # hidden, so that a directory of logs does not read it


@reads_text
def judge(
    logs: Logs,
    loader: LogLoader,
    requests: Annotated[
        Path,
        typer.Option(metavar="FILE", help="Write OpenAI Batch input here.", show_default=False),
    ],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that is to answer.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="Take the judge's settings from the proxy's.")
    ] = None,
) -> None:
    """Write a batch of requests for verdicts. `kaoiro report --verdicts` reads the answers."""
    from itertools import chain

    from kaoiro.config.loading import judge_flags, load_settings
    from kaoiro.evaluation.display import counted
    from kaoiro.evaluation.judging.batch import write_requests
    from kaoiro.evaluation.judging.cases import cases
    from kaoiro.text import printable

    check_output(requests, loader.inputs(logs))
    options = load_settings(config, judge=judge_flags(None, model)).judge
    if not options.model:
        raise UsageError("say which model is to answer: --model NAME")
    found = cases(loader.read(logs), warn)
    if (first := next(found, None)) is None:  # so bad input is refused before the file is opened
        raise UsageError("there are no conversations with text in the input")
    count = write_requests(chain([first], found), options, requests, warn)
    warn(f"wrote {counted(count, 'request')} to {printable(str(requests))}")


def verdict_source(
    logs: Sequence[Path],
    loader: LogLoader,
    url: str | None,
    model: str | None,
    answers: Sequence[Path],
    journal: Path | None,
) -> VerdictSource | None:
    """A report calls a model only if `--judge` is given, never because the settings name one."""
    if not url and (model or journal):
        raise UsageError(f"{'--judge-model' if model else '--journal'} needs --judge URL")
    if not (url or answers):
        return None
    if url and answers:
        raise UsageError("give either --judge or --verdicts")
    if loader.paper:
        raise UsageError("--paper is the published method alone, so it takes no verdicts")
    from kaoiro.config.loading import judge_flags, load_settings
    from kaoiro.evaluation.judging.batch import read_answers
    from kaoiro.evaluation.judging.calls import ask_judge
    from kaoiro.evaluation.judging.cases import cases, with_verdicts

    options = load_settings(loader.config, judge=judge_flags(url, model)).judge
    inputs = loader.inputs(logs) or [Path()]
    beside = inputs[0] if inputs[0].is_dir() else inputs[0].parent
    if journal:
        check_output(journal, inputs)

    def source(
        transcripts: "Transcripts", progress: "Progress", notify: Callable[[str], None]
    ) -> Iterable["Conversation"]:
        found = cases(transcripts.quietly(), notify)
        if answers:
            return with_verdicts(transcripts, read_answers(found, options, answers, notify))
        task = progress.add_task("Judging", total=transcripts.turns)
        verdicts = ask_judge(
            found,
            options,
            journal or (beside if os.access(beside, os.W_OK) else Path()) / _JOURNAL,
            lambda case: progress.advance(task, len(case.conversation.lines)),
            notify,
        )
        progress.remove_task(task)
        return with_verdicts(transcripts, verdicts)

    return source
