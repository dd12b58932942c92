"""Tells the histories among a command's inputs from the logs."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from kaoiro.errors import UsageError
from kaoiro.history.options import check_location, is_postgresql
from kaoiro.transcripts import Transcripts
from kaoiro.transcripts.loader import SQLITE_MARK, expand
from kaoiro.transcripts.period import Period

_BESIDE_A_HISTORY = ("-wal", "-shm", ".secret")


def read_into(
    transcripts: Transcripts, paths: Sequence[Path], history: str | None, period: Period
) -> None:
    if not (paths or history):
        raise UsageError("give a log, a directory of logs, or --history")
    # As a path, a URL has lost one of its two slashes.
    urls = [re.sub(":/", "://", str(path), count=1) for path in paths if is_postgresql(str(path))]
    files = expand(path for path in paths if not is_postgresql(str(path)))
    databases = [str(path) for path in files if _is_sqlite(path)]
    others = {name + end for name in databases for end in ("", *_BESIDE_A_HISTORY)}
    for location in [*databases, *urls, *filter(None, [history])]:
        from kaoiro.history.export import read_history  # slow to import

        try:
            check_location(location)
        except ValueError as error:
            raise UsageError(f"the history {error}") from None
        transcripts.add_logged(read_history(location, period))
    transcripts.read(path for path in files if str(path) not in others)


def _is_sqlite(path: Path) -> bool:
    with contextlib.suppress(OSError):  # the reader of logs says what is wrong with it
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(SQLITE_MARK)) == SQLITE_MARK
    return False
