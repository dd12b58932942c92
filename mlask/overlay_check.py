"""Lists every problem of an overlay, whereas loading it stops at the first."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mlask import loader
from mlask.errors import LexiconError
from mlask.lang import LANGUAGES
from mlask.language import Language
from mlask.lexicon import LexiconRow


class OverlayReport(NamedTuple):
    rows: int
    errors: list[str]  # these stop the file from loading
    warnings: list[str]  # rows that would have no effect
    overrides: list[str]  # rows that replace a shipped one


def check(overlays: Sequence[Path]) -> OverlayReport:
    """Checks overlays as they would be loaded together; with none, the shipped lexicon."""
    reports = [_check(language, overlays) for language in LANGUAGES.values()]
    counts = [report.rows for report in reports]
    errors, warnings, overrides = (
        list(dict.fromkeys(line for lines in column for line in lines))
        for column in zip(*(report[1:] for report in reports), strict=True)
    )
    return OverlayReport(max(counts) if overlays else sum(counts), errors, warnings, overrides)


def _is_written_in(language: Language, row: LexiconRow) -> bool:
    """Every language loads every row, but a row is meant for the first whose script it has."""
    found = (each for each in LANGUAGES.values() if each.script.search(row.phrase))
    return next(found, language) is language


def _check(language: Language, overlays: Sequence[Path]) -> OverlayReport:
    rows: list[LexiconRow] = [] if overlays else list(loader.shipped_rows(language))
    errors = []
    for path in overlays:
        try:
            for place, cells in loader.read_cells(path):
                try:
                    rows.append(loader.parse_row(language, place, cells))
                except LexiconError as error:
                    errors.append(str(error))
        except LexiconError as error:
            errors.append(str(error))
    if errors:
        return OverlayReport(len(rows), errors, [], [])

    compiled = loader.load(language, overlays=overlays)
    shipped = (
        {loader.row_key(language, row): row for row in loader.shipped_rows(language)}
        if overlays
        else {}
    )
    keys = [loader.row_key(language, row) for row in rows]
    winners = dict(zip(keys, rows, strict=True))
    warnings, overrides = [], []
    for key, row in zip(keys, rows, strict=True):
        if overlays and not _is_written_in(language, row):
            continue
        if (winner := winners[key]) is not row:
            warnings.append(f"{row.place}: {row.phrase} is replaced by {winner.place}")
        elif row not in loader.matching_rows(language, compiled, row.word):
            warnings.append(f"{row.place}: {row.phrase} does not match its own text")
        elif key in shipped:
            overrides.append(f"{row.place}: {row.phrase} replaces the shipped {shipped[key].kind}")
    return OverlayReport(len(rows), [], warnings, overrides)
