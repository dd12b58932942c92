"""Attitude and engagement over a sliding window, in constant memory."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_SLICES = 60


@dataclass(frozen=True, slots=True)
class Trend:
    """With no utterances, the means are None: no data is not the same as neutral."""

    utterances: int = 0
    attitude: float | None = None
    engagement: float | None = None


@dataclass(slots=True)
class _Slice:
    start: float
    utterances: int = 0
    attitude: float = 0.0
    emotive: int = 0


class Window:
    """Turns leave the window in slices, so up to a sixtieth of its length early."""

    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self._seconds = seconds
        self._clock = clock
        self._slices: deque[_Slice] = deque(maxlen=_SLICES + 1)

    def add(self, attitude: float, emotive: bool) -> None:
        now, slices = self._clock(), self._slices
        if not slices or now - slices[-1].start >= self._seconds / _SLICES:
            slices.append(_Slice(now))
        last = slices[-1]
        last.attitude += attitude
        last.emotive += emotive
        last.utterances += 1

    def trend(self) -> Trend:
        since = self._clock() - self._seconds
        # Copied first, because a scrape may run in another thread.
        live = [part for part in tuple(self._slices) if part.start > since]
        count = sum(part.utterances for part in live)
        if not count:
            return Trend()
        attitude = sum(part.attitude for part in live)
        return Trend(count, attitude / count, sum(part.emotive for part in live) / count)
