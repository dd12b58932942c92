"""The process's own log: a line an event, and never a word of the traffic."""

import json
import logging
import queue
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path

_WAITING_LINES = 1000


def locate(error: BaseException) -> str:
    """An error's type and place. Its message may quote a request, so that is left out."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("kaoiro")
        # Libraries put URLs, headers and bodies into their arguments and later lines.
        message = record.getMessage() if ours else str(record.msg).partition("\n")[0]
        error = locate(record.exc_info[1]) if record.exc_info and record.exc_info[1] else None
        at = datetime.fromtimestamp(record.created, UTC)
        if not self._as_json:
            line = f"{at.astimezone():%H:%M:%S} {record.levelname.lower():7} {message}"
            return f"{line} ({error})" if error else line
        entry = {
            "time": at.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
            **({"error": error} if error else {}),
            **getattr(record, "fields", {}),
        }
        return json.dumps(entry, ensure_ascii=False)


class _Handler(logging.Handler):
    """Writes from a thread, and drops lines rather than wait for a blocked pipe or disk."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.Queue[str] = queue.Queue(_WAITING_LINES)
        threading.Thread(target=self._write, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if not self._lines.full():
            self._lines.put_nowait(self.format(record))

    def flush(self) -> None:
        with self._lines.all_tasks_done:
            self._lines.all_tasks_done.wait_for(lambda: not self._lines.unfinished_tasks, 1)

    def _write(self) -> None:
        while True:
            line = self._lines.get()
            try:
                print(line, file=sys.stderr, flush=True)
            except (OSError, ValueError):
                pass
            finally:
                self._lines.task_done()


def configure(style: str, level: int = logging.INFO) -> None:
    handler = _Handler()
    handler.setFormatter(
        _Formatter(style == "json" or (style == "auto" and not sys.stderr.isatty()))
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("kaoiro").setLevel(level)
    # They warn of every failed attempt; the sinks say so once.
    for name in "mqtt", "opentelemetry.exporter":
        logging.getLogger(name).setLevel(logging.CRITICAL)
