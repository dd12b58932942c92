"""Groups records on disk, so that memory holds only one number for each group."""

import struct
import tempfile
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

# Each record follows the offset of its group's previous record and its own size.
_LINK = struct.Struct("<qI")


class Spool(Generic[Key]):
    def __init__(self) -> None:
        # Users' text passes through it: the file has no name and only its owner can read it.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._size = 0
        self._last: dict[Key, int] = {}

    def add(self, key: Key, record: bytes) -> None:
        self._file.write(_LINK.pack(self._last.get(key, -1), len(record)) + record)
        self._last[key] = self._size
        self._size += _LINK.size + len(record)

    def __iter__(self) -> Iterator[tuple[Key, list[bytes]]]:
        """Groups in the order of their first records. Nothing may be added after this."""
        for key, offset in self._last.items():
            records = []
            while offset >= 0:
                self._file.seek(offset)
                offset, size = _LINK.unpack(self._file.read(_LINK.size))
                records.append(self._file.read(size))
            yield key, records[::-1]

    def close(self) -> None:
        self._file.close()
