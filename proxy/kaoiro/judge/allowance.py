"""What the judge may cost: which conversations it reads, and how many calls and tokens it uses."""

from collections import deque

_RESERVE = 5  # conversations; the smaller the share, the more of this is kept for doubtful ones


class Share:
    """Admits a share of all conversations. Calm ones get only what doubtful ones leave."""

    def __init__(self, share: float) -> None:
        self._share, self._credit = share, 0.0
        self._for_calm = 1 + _RESERVE * (1 - share)

    def begun(self) -> None:
        self._credit = min(self._credit + self._share, 1 + _RESERVE)

    def admits(self, *, doubtful: bool) -> bool:
        if self._share == 1:
            return True
        admitted = self._credit > 0 if doubtful else self._credit >= self._for_calm
        self._credit -= admitted
        return admitted


class Cap:
    """At most `limit` of something in any span of `seconds`."""

    def __init__(self, limit: int, seconds: float) -> None:
        self._limit, self._seconds = limit, seconds
        self._spent: deque[tuple[float, int]] = deque()
        self._total = 0
        self.reserved = 0
        """What the calls in flight are expected to spend."""

    def spend(self, amount: int, now: float) -> None:
        self._spent.append((now, amount))
        self._total += amount

    def is_reached(self, now: float) -> bool:
        while self._spent and self._spent[0][0] <= now - self._seconds:
            self._total -= self._spent.popleft()[1]
        return self._total + self.reserved >= self._limit
