"""A size-capped, inflated copy of a compressed body."""

import zlib
from typing import Any

import brotli

try:
    from compression import zstd  # type: ignore[import-not-found,unused-ignore]
except ImportError:
    from backports import zstd  # type: ignore[no-redef,unused-ignore]


class NotInflated(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Inflater:
    """Inflates piece by piece, and gives up rather than produce more than `limit` bytes."""

    def __init__(self, encoding: str, limit: int) -> None:
        self._room = limit
        self._encoding = encoding.strip().lower()
        self._stream: Any = None
        if self._encoding == "br":
            self._stream = brotli.Decompressor()
        elif self._encoding == "zstd":
            self._stream = zstd.ZstdDecompressor()
        elif self._encoding not in ("gzip", "x-gzip", "deflate"):
            raise NotInflated("encoding")

    def inflate(self, data: bytes) -> bytes:
        if not data:
            return b""
        try:
            if self._encoding == "br":
                plain: bytes = self._stream.process(data, output_buffer_limit=self._room + 1)
            else:
                self._stream = self._stream or zlib.decompressobj(self._window(data))
                plain = self._stream.decompress(data, self._room + 1)
        except (zlib.error, brotli.error, zstd.ZstdError, EOFError):
            raise NotInflated("encoding") from None
        self._room -= len(plain)
        if self._room < 0:
            raise NotInflated("too_large")
        return plain

    def _window(self, start: bytes) -> int:
        if self._encoding != "deflate":
            return 16 + zlib.MAX_WBITS
        # Some servers send deflate without its zlib header.
        return zlib.MAX_WBITS if start[0] & 0x0F == 8 else -zlib.MAX_WBITS


def inflater_for(encoding: str | None, limit: int) -> Inflater | None:
    return Inflater(encoding, limit) if encoding and encoding.lower() != "identity" else None
