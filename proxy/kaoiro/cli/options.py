"""The options that every command which reads logs shares.

    @reads_logs
    def compare(logs: Logs, loader: LogLoader) -> None:
        for scored in loader.score(logs): ...

The decorator replaces the `loader` parameter with the options below, and builds it from them.
`reads_text` does the same for a command that scores nothing.
"""

import functools
import inspect
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from zoneinfo import ZoneInfo

import typer

from kaoiro.errors import UsageError

if TYPE_CHECKING:
    from rich.progress import Progress

    from kaoiro.conversation import Profile
    from kaoiro.evaluation.papers.keywords import Keywords
    from kaoiro.evaluation.scoring import Scored
    from kaoiro.transcripts import Columns, Conversation, Transcripts

Logs = Annotated[
    list[Path],
    typer.Argument(
        metavar="LOG...",
        help="Logs of `serve --log`, dialogue files, CSV, TSV or Excel; a directory of them; "
        "a history of `serve --history`; or -.",
        show_default=False,
        readable=False,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")]
Agents = Annotated[
    list[str] | None, typer.Option("--agent", metavar="NAME", help="Only this agent. Repeatable.")
]
Measures = Annotated[
    list[str] | None,
    typer.Option("--measure", metavar="NAME", help="Only this measure, as attitude. Repeatable."),
]
KeywordsFile = Annotated[
    Path | None,
    typer.Option(
        "--keywords", metavar="FILE", help="Your keyword groups, for ArabChat's measures."
    ),
]
JudgeUrl = Annotated[
    str | None,
    typer.Option(
        "--judge",
        metavar="URL",
        help="An OpenAI-compatible server, ending in /v1, whose model also reads each chat. "
        "Its key is KAOIRO_JUDGE__API_KEY.",
    ),
]
JudgeModel = Annotated[
    str | None, typer.Option("--judge-model", metavar="NAME", help="The judge's model.")
]

LANGUAGE_HELP = "The languages to read: ja, en, or both."
Languages = Annotated[
    list[str] | None,
    typer.Option("--language", metavar="ja,en", help=LANGUAGE_HELP, show_default="ja,en"),
]


def language_codes(given: Sequence[str] | None) -> tuple[str, ...]:
    """What `--language` names, or else the default."""
    from mlask.lang import LANGUAGES, languages_of

    try:
        return tuple(each.code for each in languages_of(given or list(LANGUAGES)))
    except ValueError as error:
        raise UsageError(f"--language: {error}") from None


def finite(value: float) -> float:
    """An option's callback. `min` and `max` let nan through."""
    if not math.isfinite(value):
        raise typer.BadParameter(f"{value} is not a finite number.")
    return value


Alpha = Annotated[
    float, typer.Option(min=0.0001, max=0.5, callback=finite, help="The level of significance.")
]

VerdictSource = Callable[
    ["Transcripts", "Progress", Callable[[str], None]], Iterable["Conversation"]
]
"""Gives the conversations with the judge's verdicts added."""

_MOST_JOBS = 8  # each holds its own lexicons and weights, and all must fit in 1 GB
_SETTINGS = ("CONFIG", "PAPER", "PROFILE", "OVERLAYS", "TONE", "LANGUAGE")


def warn(message: str) -> None:
    from kaoiro.text import printable

    print(f"kaoiro: note: {printable(message)}", file=sys.stderr)


@dataclass(frozen=True)
class LogLoader:
    """How to read and score logs. Notes and progress go to standard error."""

    columns: "Columns"
    paper: bool = False
    profile: "Profile | None" = None
    overlays: Sequence[Path] = ()
    tone: Path | Sequence[Path] | None = None
    rescore: bool = False
    jobs: int = 1
    config: Path | None = None
    language: Sequence[str] | None = None
    history: str | None = None
    since: str | None = None
    until: str | None = None

    def read(self, paths: Sequence[Path]) -> Iterator["Conversation"]:
        with _progress() as progress, self._transcripts(paths, progress, warn) as transcripts:
            progress.stop()  # the caller may show progress of its own
            yield from transcripts

    def score(
        self,
        paths: Sequence[Path],
        notify: Callable[[str], None] = warn,
        verdicts: VerdictSource | None = None,
    ) -> Iterator["Scored"]:
        from kaoiro.evaluation.scoring import score

        with _progress() as progress, self._transcripts(paths, progress, notify) as transcripts:
            conversations = verdicts(transcripts, progress, notify) if verdicts else transcripts
            task = progress.add_task("Scoring", total=transcripts.turns)
            for scored in score(
                conversations,
                paper=self.paper,
                profile=self.profile,
                overlays=self.overlays,
                tone=self.tone,
                rescore=self.rescore,
                jobs=self.jobs,
                notify=notify,
                language=language_codes(self.language),
            ):
                progress.advance(task, len(scored.turns))
                yield scored

    def inputs(self, paths: Sequence[Path]) -> list[Path]:
        """The files that are read. A database's URL may hold a password, so it has only a name."""
        from kaoiro.history.options import is_postgresql

        given = [*map(str, paths), *filter(None, [self.history])]
        return [Path("PostgreSQL" if is_postgresql(each) else each) for each in given]

    def keywords(self, path: Path | None) -> "Keywords | None":
        from kaoiro.evaluation.papers.keywords import load_keywords

        return load_keywords(path) if path else None

    @contextmanager
    def _transcripts(
        self, paths: Sequence[Path], progress: "Progress", notify: Callable[[str], None]
    ) -> Iterator["Transcripts"]:
        from kaoiro.cli.sources import read_into
        from kaoiro.transcripts import Transcripts
        from kaoiro.transcripts.period import period_of

        period = period_of(self.since, self.until, self.columns, "--")
        with closing(Transcripts(self.columns, notify, period)) as transcripts:
            task = progress.add_task("Reading", total=None)
            read_into(transcripts, paths, self.history, period)
            progress.remove_task(task)
            yield transcripts


def _progress() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )


def _scoring(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Scoring", show_default=False, **more)


def _reading(text: str, metavar: str | None = "NAME") -> Any:
    panel = "Reading other people's files"
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _columns(
    conversation_column: Annotated[
        str | None, _reading("What rows of one conversation share; `none` if there is just one.")
    ] = None,
    speaker_column: Annotated[str | None, _reading("Who speaks, with one turn a row.")] = None,
    text_column: Annotated[str | None, _reading("What is said, with one turn a row.")] = None,
    user_text_column: Annotated[str | None, _reading("The user's half of an exchange.")] = None,
    agent_text_column: Annotated[str | None, _reading("The agent's half of an exchange.")] = None,
    time_column: Annotated[str | None, _reading("When it was said.")] = None,
    agent_column: Annotated[str | None, _reading("Which agent it is.")] = None,
    user_column: Annotated[str | None, _reading("Which person it is.")] = None,
    version_column: Annotated[str | None, _reading("The agent's version.")] = None,
    rating_column: Annotated[list[str] | None, _reading("A rating. Repeatable.")] = None,
    user_speaker: Annotated[list[str] | None, _reading("A name of the user. Repeatable.")] = None,
    agent_speaker: Annotated[list[str] | None, _reading("A name of the agent. Repeatable.")] = None,
    default_agent: Annotated[
        str | None, _reading("The agent of input that names none. Otherwise the file's name.")
    ] = None,
    sheet: Annotated[str | None, _reading("Read only this sheet of a workbook.")] = None,
    encoding: Annotated[
        str | None, _reading("The logs' encoding, such as cp932, if not detected.")
    ] = None,
    timezone: Annotated[
        str | None, _reading("Such as UTC, +09:00 or Asia/Tokyo. Japan's by default.", "ZONE")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, _reading("How to read 01/02/2025.", None)
    ] = None,
) -> "Columns":
    from kaoiro.transcripts import Columns

    return Columns(
        conversation=conversation_column,
        speaker=speaker_column,
        text=text_column,
        user_text=user_text_column,
        agent_text=agent_text_column,
        time=time_column,
        agent=agent_column,
        user=user_column,
        version=version_column,
        ratings=tuple(rating_column or ()),
        user_speakers=tuple(user_speaker or ()),
        agent_speakers=tuple(agent_speaker or ()),
        default_agent=default_agent,
        sheet=sheet,
        encoding=encoding,
        timezone=_zone(timezone) if timezone else Columns.timezone,
        date_order=date_order,
    )


def _loader(
    columns: "Columns",
    paper: Annotated[bool, _scoring("The published method and nothing else.", "--paper")] = False,
    language: Annotated[
        list[str] | None, _scoring(f"{LANGUAGE_HELP} Both by default.", metavar="ja,en")
    ] = None,
    profile: Annotated[Path | None, _scoring("Weights from `kaoiro calibrate`.")] = None,
    config: Annotated[
        Path | None,
        _scoring("Take the mode, languages, profile and overlays from the proxy's settings."),
    ] = None,
    rescore: Annotated[
        bool, _scoring("Read a log's text again, in place of its recorded readings.", "--rescore")
    ] = False,
    jobs: Annotated[
        int | None,
        _scoring(f"Processes. By default one a core, up to {_MOST_JOBS}.", min=1, max=1024),
    ] = None,
) -> LogLoader:
    from kaoiro.conversation import load_profile

    overlays: Sequence[Path] = ()
    tone: Path | Sequence[Path] | None = None
    if config or any(os.environ.get(f"KAOIRO_{name}") for name in _SETTINGS):
        from kaoiro.config import load_settings

        settings = load_settings(config)
        paper, profile = paper or settings.paper, profile or settings.profile
        overlays, tone = settings.overlays, settings.tone
        language = language or list(settings.language)
    jobs = jobs or min(_cores(), _MOST_JOBS)
    weights = load_profile(profile) if profile else None
    return LogLoader(
        columns, paper, weights, overlays, tone, rescore, jobs, config, language_codes(language)
    )


def _choosing(text: str, metavar: str) -> Any:
    panel = "Which conversations"
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _selected(
    loader: LogLoader,
    history: Annotated[
        str | None, _choosing("Read this history: a file, or postgresql://….", "FILE|URL")
    ] = None,
    since: Annotated[str | None, _choosing("Only those that began then or later.", "TIME")] = None,
    until: Annotated[
        str | None, _choosing("Only those that began before then. A date is included.", "TIME")
    ] = None,
) -> LogLoader:
    return replace(loader, history=history, since=since, until=until)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _zone(name: str) -> tzinfo:
    offset = {"UTC": "+00:00", "JST": "+09:00"}.get(name.upper(), name)
    try:
        if re.match("[+-]", offset):
            return datetime.strptime(offset, "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        raise UsageError(f"--timezone: {name!r} is not a zone such as +09:00 or UTC") from None


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading and scoring, in place of its `loader` parameter."""
    return _with_loader(command, _loader)


def reads_text(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command only the options for reading."""
    return _with_loader(command, lambda columns: LogLoader(columns))


def _with_loader(
    command: Callable[..., None], build: Callable[..., LogLoader]
) -> Callable[..., None]:
    _, *scoring = inspect.signature(build).parameters.values()
    _, *selecting = inspect.signature(_selected).parameters.values()
    reading = inspect.signature(_columns).parameters.values()
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [
        parameter.replace(
            kind=parameter.KEYWORD_ONLY,
            default=None if parameter.name == "logs" else parameter.default,  # --history will do
        )
        for parameter in (*own, *selecting, *scoring, *reading)
        if parameter.name != "loader"
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        columns = _columns(**{each.name: values.pop(each.name) for each in reading})
        loader = build(columns, **{each.name: values.pop(each.name) for each in scoring})
        loader = _selected(loader, **{each.name: values.pop(each.name) for each in selecting})
        if "logs" in values:
            values["logs"] = values["logs"] or []
        command(**values, loader=loader)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
