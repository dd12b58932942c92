"""Saves each answer as it arrives, so that a resumed replay or judge does not ask for it again."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from kaoiro.errors import UsageError
from mlask.format_version import check_version

FORMAT = 1


class _JournalLine(msgspec.Struct):
    kaoiro_replay: int | float | str
    answers: dict[str, str] = {}


def fingerprint(*asked: object) -> str:
    """An answer's key. It hashes the whole request, so a changed command gets no stale answer."""
    return hashlib.sha256(msgspec.json.encode(asked)).hexdigest()[:32]


def private(path: str, flags: int) -> int:
    """An opener that creates a file which only its owner can read, since it holds users' text."""
    return os.open(path, flags, 0o600)


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.answers: dict[str, str] = {}
        try:
            self._file = open(path, "a+b", buffering=0, opener=private)  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
        try:
            self._load()
        except UsageError:
            self._file.close()
            raise

    def _load(self) -> None:
        self._file.seek(0)
        # What follows the last line break is a record that a crash cut short.
        whole, newline, _ = self._file.read().rpartition(b"\n")
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                record = msgspec.json.decode(line, type=_JournalLine)
                check_version(record.kaoiro_replay, FORMAT)
            except (msgspec.DecodeError, ValueError):
                raise UsageError(
                    f"{self.path}, line {number}: this is not a journal of format {FORMAT}. "
                    "Upgrade kaoiro, or delete the file to start again"
                ) from None
            self.answers |= record.answers
        self._file.truncate(len(whole) + len(newline))

    def add(self, answers: Mapping[str, str]) -> None:
        """Writes the answers as one line, so that a crash keeps all of them or none."""
        line = msgspec.json.encode(_JournalLine(FORMAT, dict(answers))) + b"\n"
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}") from None
        self.answers |= answers

    def close(self) -> None:
        self._file.close()
