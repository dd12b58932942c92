"""Log a failing dependency in a line or two, however many requests it fails."""

import logging
import re
import time
from collections.abc import Callable

# A URL's user, path and query may each be a credential: a Slack webhook's is its path.
_URL = re.compile(r"(?<=://)(?:[^\s/]*@)?([^\s/?#'\"]*)[^\s'\"]*")
_QUIET_SECONDS = 60.0


def describe(error: BaseException | str) -> str:
    """The error on one line, with each URL cut down to its host."""
    text = error if isinstance(error, str) else f"{type(error).__name__}: {error}".rstrip(": ")
    return _URL.sub(r"\1", " ".join(text[:2000].split()))[:300]


class Outage:
    """Call `failed` on every failure and `ended` on every success.

    One line tells of an outage and one of its end. A dependency that keeps coming and going is
    mentioned at most once a minute.
    """

    def __init__(
        self, logger: logging.Logger, what: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._logger = logger
        self._what = what
        self._clock = clock
        self._told_at: float | None = None
        self._told = False

    def failed(self, error: BaseException | str) -> None:
        if self._told:
            return
        now = self._clock()
        if self._told_at is None or now - self._told_at >= _QUIET_SECONDS:
            self._told, self._told_at = True, now
            self._logger.warning("%s is failing: %s", self._what, describe(error))

    def ended(self) -> None:
        if self._told:
            self._told = False
            self._logger.info("%s works again", self._what)
