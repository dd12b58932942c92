"""Finds what is wrong with an overlay, all at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mlask import lexicon
from mlask.errors import LexiconError
from mlask.tables import read_table


class Findings(NamedTuple):
    rows: int
    errors: list[str]  # these stop the file from loading
    warnings: list[str]  # rows that would have no effect
    overrides: list[str]  # rows that replace a shipped one


def check(overlays: Sequence[Path]) -> Findings:
    """Checks overlays as they would be loaded together; with none, the shipped lexicon."""
    rows: list[lexicon.Row] = [] if overlays else list(lexicon.shipped_rows())
    errors = []
    for path in overlays:
        try:
            for place, cells in read_table(path, ["phrase"], lexicon.COLUMNS):
                try:
                    rows.append(lexicon.parse_row(place, cells))
                except LexiconError as error:
                    errors.append(str(error))
        except LexiconError as error:
            errors.append(str(error))
    if errors:
        return Findings(len(rows), errors, [], [])

    compiled = lexicon.load(overlays=overlays)
    shipped = {lexicon.row_key(row): row for row in lexicon.shipped_rows()} if overlays else {}
    keys = [lexicon.row_key(row) for row in rows]
    winners = dict(zip(keys, rows, strict=True))
    warnings, overrides = [], []
    for key, row in zip(keys, rows, strict=True):
        if (winner := winners[key]) is not row:
            warnings.append(f"{row.place}: {row.phrase} is replaced by {winner.place}")
        elif row not in compiled.rows_in(row.word):
            warnings.append(f"{row.place}: {row.phrase} does not match its own text")
        elif key in shipped:
            overrides.append(f"{row.place}: {row.phrase} replaces the shipped {shipped[key].kind}")
    return Findings(len(rows), [], warnings, overrides)
