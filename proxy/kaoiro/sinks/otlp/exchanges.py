"""Pairs each user's turn with the answers to it. It reads no clock and imports no SDK."""

import secrets
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from kaoiro.conversation import Role
from kaoiro.observation import Observation
from kaoiro.sinks.options import shown_reference

QUIET_SECONDS = 2.0
"""An agent may answer in several messages, and few protocols mark the last."""
_MOST_TURNS = 16  # in one span


@dataclass(slots=True)
class SpanIdentity:
    """Chosen before the span is built, because a verdict may have to name it as its parent."""

    trace_id: int
    """Used unless `traceparent` is valid."""
    span_id: int
    traceparent: str | None
    reference: str | None


@dataclass(slots=True)
class PendingSpan:
    """The turns of one exchange, or one verdict."""

    observations: list[Observation]
    identity: SpanIdentity
    judged: SpanIdentity | None = None
    """For a verdict, the exchange that the judge read last."""


class OpenExchanges:
    """Calls `closed` once for each exchange and verdict. At most `most` exchanges are open."""

    def __init__(self, most: int, wait: float, closed: Callable[[PendingSpan], None]) -> None:
        self._most, self._wait, self._closed = most, wait, closed
        # By conversation, with the time at which each closes. Each is in the order of those times.
        self._unanswered = OrderedDict[str, tuple[float, PendingSpan]]()
        self._answered = OrderedDict[str, tuple[float, PendingSpan]]()
        self._recent = OrderedDict[tuple[str, int], SpanIdentity]()
        """By conversation and turn."""

    def add(self, seen: Observation, now: float) -> None:
        name = seen.conversation
        if seen.verdict:
            judged = self._recent.get((name, seen.verdict.turns - 1))
            self._closed(PendingSpan([seen], _identity(seen, judged), judged))
            return
        found = self._unanswered.pop(name, None) or self._answered.pop(name, None)
        if found and _continues(span := found[1], seen):
            span.observations.append(seen)
            span.identity.reference = span.identity.reference or shown_reference(seen.reference)
        else:
            if found:
                self._closed(found[1])
            span = PendingSpan([seen], _identity(seen, self._recent.get((name, seen.index - 1))))
        self._remember(seen, span.identity)
        if len(self._unanswered) + len(self._answered) >= self._most:
            self._close_oldest(self._answered or self._unanswered)
        if seen.turn.role is Role.USER:
            self._unanswered[name] = now + self._wait, span
        else:
            self._answered[name] = now + QUIET_SECONDS, span

    def close_due(self, now: float) -> None:
        for waiting in self._answered, self._unanswered:
            while waiting and next(iter(waiting.values()))[0] <= now:
                self._close_oldest(waiting)

    def _close_oldest(self, waiting: OrderedDict[str, tuple[float, PendingSpan]]) -> None:
        _, (_, span) = waiting.popitem(last=False)
        self._closed(span)

    def _remember(self, seen: Observation, identity: SpanIdentity) -> None:
        key = seen.conversation, seen.index
        self._recent[key] = identity
        self._recent.move_to_end(key)
        if len(self._recent) > 2 * self._most:
            self._recent.popitem(last=False)


def _continues(span: PendingSpan, seen: Observation) -> bool:
    """The answer to a retry has the index of the failed one, so it gets a span of its own."""
    follows = seen.turn.role is Role.AGENT and seen.index == span.observations[-1].index + 1
    return follows and len(span.observations) < _MOST_TURNS


def _identity(seen: Observation, earlier: SpanIdentity | None) -> SpanIdentity:
    # An answer seldom repeats the bot's id, and without it the span would leave its session.
    reference = shown_reference(seen.reference) or (earlier.reference if earlier else None)
    # The SDK's ids come from `random`, which a host app may seed alike on every replica.
    return SpanIdentity(secrets.randbits(128), secrets.randbits(64), seen.traceparent, reference)
