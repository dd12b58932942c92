"""Opening files as they were saved: compressed or piped, and in any Japanese encoding."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from kaoiro.errors import UsageError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHUNK = 1 << 20
# Other encodings' Japanese passes for UTF-8 by chance, but not for this many characters.
_SURELY_UTF8 = 8


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, uncompressed and seekable. The path `-` is standard input."""
    with ExitStack() as stack:

        def copied(source: IO[bytes] | gzip.GzipFile) -> IO[bytes]:
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            return copy

        try:
            file: IO[bytes]
            if str(path) == "-":
                file = copied(sys.stdin.buffer)
            else:
                file = stack.enter_context(path.open("rb"))
                file = file if file.seekable() else copied(file)
            if peek(file, 2) == b"\x1f\x8b":
                file = copied(gzip.GzipFile(fileobj=file, mode="rb"))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UsageError(f"{path}: the gzip data is damaged ({error})") from None
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        yield file


def peek(file: IO[bytes], size: int = 1 << 16) -> bytes:
    file.seek(0)
    head = file.read(size)
    file.seek(0)
    return head


def encoding_of(file: IO[bytes], name: str, given: str | None) -> str:
    """An encoding in which the whole file is valid."""
    head = peek(file)
    marked = next((encoding for bom, encoding in _BOMS if head.startswith(bom)), None)
    if certain := marked or given:
        candidates = [certain]
    elif head.count(0) > len(head) / 50:
        candidates = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    elif b"\x1b$B" in head and head.isascii():
        candidates = ["iso2022_jp_ext"]
    else:
        # CP932's kana are never valid EUC-JP, while EUC-JP often passes for CP932.
        candidates = ["utf-8", "euc_jp", "cp932"]
    faults = []
    for encoding in candidates:
        line, wide = _first_fault(file, encoding)
        if line is None:
            return encoding
        faults.append((line, encoding))
        if encoding == "utf-8" and wide >= _SURELY_UTF8:
            break
    line, encoding = max(faults, key=lambda fault: fault[0])
    raise UsageError(
        f"{name}, line {line}: the text is not valid {encoding.removesuffix('-sig').upper()}. "
        "Save the file as UTF-8, or name its encoding with --encoding"
    )


def _first_fault(file: IO[bytes], encoding: str) -> tuple[int | None, int]:
    """The line that cannot be decoded, and how many characters beyond ASCII came before it."""
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        "".encode(encoding)
    except LookupError:
        raise UsageError(f"there is no text encoding named {encoding!r}") from None
    line, wide = 1, 0
    file.seek(0)
    while True:
        chunk = file.read(_CHUNK)
        broken = False
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            text, broken = error.object[: error.start].decode(encoding, "ignore"), True
        except UnicodeError:  # UTF-16 was named, and there is no byte order mark
            return line, wide
        line += text.count("\n")
        wide += len(text) - len(text.encode("ascii", "ignore"))
        if broken or not chunk:
            return line if broken else None, wide


@contextmanager
def as_text(file: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    """The file from its start, with every kind of line break as a line feed."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="replace")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()
