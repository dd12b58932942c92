"""Reads any mix of files as conversations. A file's format is detected from its content."""

import glob
import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import msgspec

from kaoiro.errors import UsageError
from kaoiro.text import encodable
from kaoiro.transcripts import dialogues, files, log, sheets, tables, workbook
from kaoiro.transcripts.columns import Columns
from kaoiro.transcripts.period import ALL_TIME, Period
from kaoiro.transcripts.spool import Spool
from kaoiro.transcripts.types import Conversation, Line, Notify

SQLITE_MARK = b"SQLite format 3\0"
_LOG, _DIALOGUE = -1, -2  # any other source is a table's place in Transcripts._tables
# A table may open with [its title]. JSON under a stray first line gets JSON's error message.
_JSON = re.compile(r'\{|\[\s*[\[\]{]|.*\n\s*\{"')
_encode = msgspec.json.Encoder().encode
_entry = msgspec.json.Decoder(log.LoggedTurn).decode
_row = msgspec.json.Decoder(tables.TableRow).decode
_conversation = msgspec.json.Decoder(Conversation).decode


def read_conversations(
    paths: Iterable[Path | str], columns: Columns | None = None, notify: Notify | None = None
) -> Iterator[Conversation]:
    """The conversations in these files and directories, in the order in which they first appear.

    Every file is checked before the first conversation is given, and bad input raises
    UsageError. `notify` hears of whatever was left out; by default it logs a warning.
    """
    with closing(Transcripts(columns, notify)) as transcripts:
        transcripts.read(paths)
        yield from transcripts


class Transcripts:
    """Conversations held in a temporary file. Call `read`, iterate, then call `close`."""

    def __init__(
        self,
        columns: Columns | None = None,
        notify: Notify | None = None,
        period: Period = ALL_TIME,
    ) -> None:
        self._period = period
        self.turns = 0
        """How many have been read so far."""
        self._columns = columns or Columns()
        self._notify = notify or logging.getLogger(__name__).warning
        self._spool: Spool[tuple[int, str | int]] = Spool()
        self._tables: list[tuple[tables.TableParser, str, str]] = []
        self._dialogues = 0
        self._blank = 0
        self._first: dict[str, str] = {}
        """Where each kind of thing was first left out of the file that is being read."""

    def close(self) -> None:
        self._spool.close()

    def read(self, paths: Iterable[Path | str]) -> None:
        given = expand(paths)
        for base, count in _left_behind(given).items():
            self._notify(
                f"{count:,} more file(s) of the log {base}, rotated or from other replicas, were "
                f"not given. For all of it, give {base.with_stem(base.stem + '*')}"
            )
        for path in given:
            name = "standard input" if str(path) == "-" else str(path)
            stem = "stdin" if str(path) == "-" else Path(path.name.removesuffix(".gz")).stem
            stem = encodable(stem)
            before, self._blank, self._first = self.turns, 0, {}
            left_out: Counter[str] = Counter()
            with files.opened(path) as file:
                try:
                    self._read_file(file, name, stem, left_out)
                except RecursionError:
                    raise UsageError(f"{name}: its JSON is nested too deeply") from None
                except OSError as error:
                    raise UsageError(
                        f"cannot copy {name} to a temporary file: {error.strerror}. "
                        "TMPDIR names the directory for those"
                    ) from None
            for what, count in left_out.items():
                first = self._first[what].removeprefix(f"{name}, ")
                self._notify(f"{name}: left out {what} ({count:,}), first at {first}")
            if self._blank:
                self._notify(f"{name}: {self._blank:,} turn(s) have no text, and count as turns")
            if self.turns == before:
                self._notify(f"{name} holds no turns")

    def add_logged(self, entries: Iterable[log.LoggedTurn]) -> None:
        for entry in entries:
            self._spool.add((_LOG, f"{entry.agent}/{entry.conversation}"), _encode(entry))
            self.turns += entry.is_turn

    def __iter__(self) -> Iterator[Conversation]:
        return self._within_period(self._notify)

    def quietly(self) -> Iterator[Conversation]:
        """For an extra pass, whose notes would only say the same again."""
        return self._within_period(lambda _: None)

    def _within_period(self, notify: Notify) -> Iterator[Conversation]:
        """A conversation belongs to the period in which it began."""
        undated = 0
        for conversation in self._conversations(notify):
            times = (line.time for line in conversation.lines if line.time is not None)
            if not self._period or ((began := next(times, None)) and began in self._period):
                yield conversation
            else:
                undated += began is None
        if undated:
            notify(f"left out {undated:,} conversation(s) that have no time for --since or --until")

    def _conversations(self, notify: Notify) -> Iterator[Conversation]:
        partial_logs = 0
        doubts: Counter[tuple[str, str]] = Counter()
        examples: dict[tuple[str, str], str] = {}
        for (source, _), records in self._spool:
            if source == _DIALOGUE:
                yield _conversation(records[0])
            elif source == _LOG:
                conversation, complete = log.assemble([_entry(each) for each in records])
                partial_logs += not complete
                if conversation:
                    yield conversation
            else:
                table, name, agent = self._tables[source]
                rows = [_row(each) for each in records]
                rows = [row for row in rows if not (row.system and table.has_bot)]
                conversations, doubted = tables.assemble(rows, agent)
                for doubt in doubted:
                    doubts[name, doubt] += 1
                    examples.setdefault((name, doubt), rows[0].id)
                for conversation in conversations:
                    if conversation.lines:
                        yield conversation
                    else:  # such as a row of totals
                        notify(f"left out {conversation.id!r}: it has ratings but no turns")
        for (name, doubt), count in doubts.items():
            notify(f"{name}: {count:,} id(s), such as {examples[name, doubt]!r}, {doubt}")
        if partial_logs:
            notify(
                f"the log lacks some turns of {partial_logs:,} conversation(s). "
                "Give the rotated files and every replica's file too, or their directory"
            )

    def _locate(self, left_out: Counter[str], place: str) -> None:
        if len(left_out) > len(self._first):
            self._first = dict.fromkeys(left_out, place) | self._first

    def _count(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self.turns += 1
            self._blank += not (line.text or line.failed)

    def _read_file(self, file: IO[bytes], name: str, stem: str, left_out: Counter[str]) -> None:
        agent = self._columns.default_agent or stem
        head = files.peek(file)
        if head.startswith(SQLITE_MARK):
            raise UsageError(f"{name} is a database: give a history by its file's own name")
        if sheets.is_workbook(head):
            return self._read_workbook(file, name, agent, left_out)
        # A torn record may end inside a character, so a log is not checked as other text is.
        mark = log.MARK.encode()
        ours = mark in head or (head.strip() and mark.startswith(head.rstrip()))
        encoding = "utf-8-sig" if ours else files.encoding_of(file, name, self._columns.encoding)
        with files.as_text(file, name, encoding, "replace" if ours else "strict") as text:
            start = text.read(1 << 16).lstrip()
            text.seek(0)
            if ours or '"kaoiro_log":' in start:
                if start.startswith(("[", "{\n ")):
                    raise UsageError(
                        f"{name}: a log has one record a line, not an array or indents"
                    )
                self.add_logged(log.read_entries(text, name, self._notify))
            elif _JSON.match(start):
                self._read_json(text, name, stem, agent, left_out)
            elif start:
                likeness = partial(tables.likeness, columns=self._columns)
                rows = sheets.delimited(text, name, likeness, self._notify)
                try:
                    self._read_table(rows, name, "line", agent, left_out)
                except tables.NoHeaderError as error:
                    raise UsageError(f"{error}{files.encoding_hint(encoding)}") from None
        return None

    def _read_json(
        self, text: IO[str], name: str, stem: str, agent: str, left_out: Counter[str]
    ) -> None:
        objects = dialogues.read_objects(text, name)
        first = list(islice(objects, 1))
        if first and isinstance(first[0][1], dict) and not dialogues.is_dialogue(first[0][1]):
            text.seek(0)
            return self._read_flat(text, name, agent, left_out)
        for number, (place, value) in enumerate(chain(first, objects), 1):
            try:
                conversation = dialogues.parse_dialogue(
                    value, self._columns, f"{stem}-{number}", agent, left_out, place
                )
            except ValueError as error:
                raise UsageError(f"{place}: {error}") from None
            self._locate(left_out, place)
            self._spool.add((_DIALOGUE, self._dialogues), _encode(conversation))
            self._dialogues += 1
            self._count(conversation.lines)
        return None

    def _read_flat(self, text: IO[str], name: str, agent: str, left_out: Counter[str]) -> None:
        """JSON objects that are a table's rows, as a database exports them."""
        keys: dict[str, Any] = {}
        for place, value in dialogues.read_objects(text, name):
            if not isinstance(value, dict):
                raise UsageError(f"{place}: expected an object")
            keys.update(dict.fromkeys(value))
        text.seek(0)

        def cell(value: Any) -> str:
            nested = isinstance(value, dict | list)
            return json.dumps(value, ensure_ascii=False) if nested else workbook.cell(value)

        try:
            table = tables.TableParser(list(keys), self._columns, left_out)
        except tables.NoHeaderError as error:
            raise UsageError(f'{name}: it has no "turns" or "messages", and {error}') from None
        rows = (
            (place, [cell(value.get(key)) for key in keys])
            for place, value in dialogues.read_objects(text, name)
        )
        self._read_rows(table, rows, name, agent, ragged=False)

    def _read_workbook(
        self, file: IO[bytes], name: str, agent: str, left_out: Counter[str]
    ) -> None:
        before, skipped = len(self._tables), {}
        for title, rows in sheets.worksheets(file, name, self._columns.sheet):
            try:
                self._read_table(rows, f"{name}, sheet {title}", "row", agent, left_out)
            except tables.NoHeaderError as error:
                skipped[title] = error
        if skipped and len(self._tables) == before:
            raise UsageError("; ".join(map(str, skipped.values())))
        for title, reason in skipped.items():
            self._notify(f"left out the sheet {title}: {reason}")

    def _read_table(
        self, rows: sheets.Rows, name: str, unit: str, agent: str, left_out: Counter[str]
    ) -> None:
        place = f"{name}, {unit}"
        nearest = (-1, 0), f"{place} 1: there is no header"
        above: list[int] = []
        for number, cells in islice(rows, sheets.HEADER_WITHIN):
            try:
                table = tables.TableParser(cells, self._columns, left_out)
            except tables.NoHeaderError as error:
                merit = tables.likeness(cells, self._columns), sum(map(bool, cells))
                if merit > nearest[0]:
                    nearest = merit, f"{place} {number}: {error}"
                if any(map(str.strip, cells)):
                    above.append(number)
            else:
                if above:
                    left_out["rows above the header"] += len(above)
                    self._locate(left_out, f"{place} {above[0]}")
                placed = ((f"{place} {number}", cells) for number, cells in rows)
                return self._read_rows(table, placed, name, agent, ragged=unit == "line")
        raise tables.NoHeaderError(nearest[1])

    def _read_rows(
        self,
        table: tables.TableParser,
        rows: Iterable[tuple[str, list[str]]],
        name: str,
        agent: str,
        *,
        ragged: bool,
    ) -> None:
        source = len(self._tables)
        self._tables.append((table, name, agent))
        system, first_system = 0, ""
        for place, cells in rows:
            try:
                row = table.row(cells, place, ragged=ragged)
            except ValueError as error:
                raise UsageError(f"{place}: {error}") from None
            self._locate(table.left_out, place)
            if row is not None:
                self._spool.add((source, row.id), _encode(row))
                self._count(row.lines)
                if row.system:
                    system, first_system = system + 1, first_system or place
        if system and table.has_bot:
            self.turns -= system
            table.left_out["rows of the speaker 'system', which is not the agent here"] += system
            self._locate(table.left_out, first_system)
        if table.filled:
            self._notify(
                f"{name}: {table.filled:,} row(s) name no conversation, "
                "and were read as part of the one above"
            )
        if table.grouped_by:
            self._notify(
                f"{name}: there is no conversation column, so rows are grouped by "
                f"{table.grouped_by!r}. Choose another with --conversation-column"
            )


def expand(paths: Iterable[Path | str]) -> list[Path]:
    """Each file once. A directory stands for its files, apart from hidden and lock files."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        try:
            inside = sorted(path.iterdir()) if path.is_dir() else None
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        if inside is not None:
            inside = [f for f in inside if f.is_file() and not f.name.startswith((".", "~$"))]
            if not inside:
                raise UsageError(f"the directory {path} holds no files")
        for file in inside or [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _left_behind(given: list[Path]) -> dict[Path, int]:
    """For each log that was given by its plain name: how many of its other files were not."""
    known, counts = {path.resolve() for path in given}, {}
    for path in given:
        if path.is_file() and not re.search(r"\.(replica|until)-", path.name):
            stem, suffix = glob.escape(path.stem), glob.escape(path.suffix)
            others = {
                other.resolve()
                for kind in ("replica", "until")
                for other in path.parent.glob(f"{stem}.{kind}-[0-9]*{suffix}")
            }
            if others - known:
                counts[path] = len(others - known)
    return counts
