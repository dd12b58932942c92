"""Runs a report from its inputs to its files."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import tzinfo
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from kaoiro.errors import UsageError
from kaoiro.evaluation.display import standard_output
from kaoiro.evaluation.papers.keywords import Keywords
from kaoiro.evaluation.papers.measures import PaperMeasures
from kaoiro.evaluation.report.labels import Language
from kaoiro.evaluation.report.report import Report
from kaoiro.evaluation.report.summary import Summary
from kaoiro.evaluation.report.terminal import print_report
from kaoiro.evaluation.scoring import Scored
from kaoiro.text import encodable
from kaoiro.transcripts import Notify
from kaoiro.transcripts.types import REPLAYED

_STANDARD_OUTPUT = Path("-")
_NOTES_KEPT = 100


@dataclass(frozen=True)
class Outputs:
    """Where a report goes. A path of `-` is standard output."""

    json: bool = False
    html: Path | None = None
    csv: Path | None = None
    inputs: Sequence[Path] = ()
    html_language: Language | None = None

    def __post_init__(self) -> None:
        if self.printed > 1:
            raise UsageError("only one of --json, --csv and --html can go to standard output")
        if self.html_language and not self.html:
            raise UsageError("--html-language is the language of the page: give --html FILE too")
        if self.html and not (find_spec("jinja2") and find_spec("matplotlib")):
            raise UsageError("--html needs the evaluation extra: pip install '.[evaluation]'")
        if self.html and self.csv and self.html.resolve() == self.csv.resolve():
            raise UsageError(f"--html and --csv both name {self.html}")

    @property
    def printed(self) -> int:
        return self.json + [self.html, self.csv].count(_STANDARD_OUTPUT)


def run_report(
    scoring: Callable[[Notify], Iterable[Scored]],
    outputs: Outputs,
    *,
    keywords: Keywords | None,
    zone: tzinfo,
    top: int,
    notify: Notify,
) -> None:
    measures = PaperMeasures(keywords)
    report = Report(Summary(zone, top), measures, json=outputs.json, csv=bool(outputs.csv))

    def note(message: str, *, always: bool = False) -> None:
        notify(message)
        if always or len(report.notes) < _NOTES_KEPT:
            report.notes.append(encodable(message))

    with closing(report):
        replayed = 0
        for scored in scoring(note):
            report.add(scored)
            replayed += REPLAYED in scored.conversation.extra
        if not report.summary.agents:
            raise UsageError("there are no conversations in the input")
        if replayed:
            note(
                f"{replayed:,} conversation(s) are from a replay. Their users were reacting to the "
                "old answers, so their attitude, alarms and drops say nothing about the new ones",
                always=True,
            )
        if len(report.summary.modes) > 1:
            note("paper mode and default mode are mixed here: --rescore reads all in one mode")
        if outputs.csv:
            _write(outputs.csv, report.write_csv)
        if outputs.html:
            from kaoiro.evaluation.report.page import render

            sources = [path.name for path in outputs.inputs]
            page = render(report, sources, outputs.html_language or "en")
            _write(outputs.html, lambda out: out.write(encodable(page).encode()))
        if outputs.json:
            _write(_STANDARD_OUTPUT, report.write_json)
        if not outputs.printed:
            print_report(report, standard_output(), filter(None, (outputs.html, outputs.csv)))


def _write(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    if path == _STANDARD_OUTPUT:
        write(sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    try:
        with path.open("wb") as file:
            write(file)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
