"""Runs a replay: asks the questions, writes the new log and gathers the results."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from kaoiro.errors import UsageError
from kaoiro.evaluation.journal import Journal, private
from kaoiro.evaluation.papers.class_a import Refusals
from kaoiro.evaluation.replay import results
from kaoiro.evaluation.replay.results import SideBySide, VersionResult
from kaoiro.evaluation.replay.scheduler import ReplayContext, ReplayOptions, ask_all
from kaoiro.evaluation.replay.scripts import Script
from kaoiro.evaluation.replay.versions import AgentVersion
from kaoiro.transcripts import Conversation, write_dialogues

CAUTION = (
    "The logged users were reacting to the old answers, so a replay compares answers, "
    "not attitudes."
)


class ReplayResult(Struct, frozen=True):
    log: str
    context: ReplayContext
    conversations: int
    questions: int
    complete: bool
    regression: bool
    """The second version is right significantly less often than the first."""
    versions: list[VersionResult]
    side_by_side: SideBySide | None
    notes: list[str]


def choose_context(wanted: ReplayContext | None, versions: Sequence[AgentVersion]) -> ReplayContext:
    keeps = [each.protocol for each in versions if not each.session("").resends_history]
    if keeps and wanted is ReplayContext.CANONICAL:
        raise UsageError(f"{keeps[0]} keeps the history itself, so it takes only --context own")
    return wanted or (ReplayContext.OWN if keeps else ReplayContext.CANONICAL)


def journal_path(out: Path) -> Path:
    # Hidden, so that a directory of logs can still be given to `report`.
    return out.with_name(f".{out.name}.journal")


def run_replay(
    scripts: Sequence[Script],
    versions: Sequence[AgentVersion],
    out: Path,
    options: ReplayOptions,
    refusals: Refusals,
    advance: Callable[[], object] = lambda: None,
) -> ReplayResult:
    """Ask what the journal lacks and write the new log. A complete run deletes its journal."""
    questions = [question for script in scripts for question in script.questions]
    if not questions:
        raise UsageError("the logs hold no user turns")
    if options.alteration and options.context is ReplayContext.OWN:
        raise UsageError("--alter changes the logged history, so it needs the canonical context")
    with closing(Journal(journal_path(out))) as journal:
        try:
            answers = asyncio.run(ask_all(scripts, versions, options, journal, advance))
        except UsageError as error:
            if journal.answers:
                raise UsageError(f"{error}. Run the same command again to resume") from None
            journal.path.unlink()
            raise
    names = [version.name for version in versions]
    _write(out, results.new_log(names, scripts, answers, refusals))
    found = [results.version_result(name, scripts, answers, refusals) for name in names]
    both = results.side_by_side(names, scripts, answers, refusals) if len(names) == 2 else None

    notes = [CAUTION]
    if not any(question.canonical for question in questions):
        notes.append("Nothing was scored: no user turn has a canonical `answer`.")
    if options.alteration and not any(each.altered for each in found):
        notes.append(
            "No display was checked: that needs a list or table with a right answer in it."
        )
    if complete := not any(each.errors for each in found):
        journal.path.unlink()
    else:
        notes.append("Some turns got no answer. Run the same command again to ask only those.")
    gap = both and both.difference
    regression = bool(gap and gap.p < 0.05 and gap.value < 0)
    asked = sum(bool(script.questions) for script in scripts)
    return ReplayResult(
        str(out), options.context, asked, len(questions), complete, regression, found, both, notes
    )


def _write(out: Path, conversations: Iterable[Conversation]) -> None:
    partial = out.with_name(f".{out.name}.partial")
    try:
        with open(partial, "wb", opener=private) as file:
            write_dialogues(conversations, file)
        partial.replace(out)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise UsageError(f"cannot write {out}: {error.strerror}") from None
