"""The live judge. It gathers each conversation's turns, and asks for verdicts in the background.

The turns are held in this process's memory, and never written to the store.
"""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from kaoiro.conversation import Role, Verdict
from kaoiro.judge.allowance import Cap, Share
from kaoiro.judge.answer import InvalidAnswer, read_verdict
from kaoiro.judge.client import JudgeClient, TimedOut
from kaoiro.judge.options import JudgeOptions
from kaoiro.judge.prompt import request_body
from kaoiro.judge.transcript import Transcript
from kaoiro.logs import locate
from kaoiro.observation import Observation
from kaoiro.outage import Outage
from kaoiro.protocols import Message
from kaoiro.retry import OVERLOADED, Backoff, RequestError, SharedPause
from kaoiro.sinks.metrics import Metrics
from kaoiro.stores.base import StoreError

logger = logging.getLogger(__name__)

Deliver = Callable[[Observation, Verdict], Awaitable[bool]]
"""Takes the last turn that was judged and the verdict. False if the verdict is of no more use."""
Recall = Callable[[str], Awaitable[Iterable[tuple[int, Role, str, bool]]]]
"""Gives the index, role, text and failure of the turns that other replicas have kept."""

_MOST_CHARACTERS = 16_000_000  # of all transcripts; the conversations that are idle longest go
_MOST_WAITING = 1000
_MOST_RESENT = 60  # messages
_LONGEST_WAIT = 120.0  # seconds; by then the user has left, and the call would help nobody
_POLL_SECONDS = 0.25
_FLUSH_SECONDS = 2.0
_DOUBTFUL_RISK, _DOUBTFUL_TROUBLE = 0.25, 0.5
_FIXED_TOKENS = 900  # the instructions and the answer
_BACKOFF = Backoff(first=1.0, longest=30.0)


@dataclass(eq=False)
class _Followed:
    """One conversation, as far as this replica has seen it."""

    latest: Observation
    deliver: Deliver
    transcript: Transcript = field(default_factory=Transcript)
    characters: int = 0
    touched: float = 0.0
    admitted: bool = False
    doubtful: bool = False
    in_flight: bool = False
    outdated: bool = False
    """What the call in flight was shown has since been replaced or deleted."""


class Judge:
    def __init__(
        self,
        options: JudgeOptions,
        metrics: Metrics,
        recall: Recall | None,
        idle_seconds: float,
    ) -> None:
        self._options, self._metrics, self._idle_seconds = options, metrics, idle_seconds
        self._recall = recall
        self._client = JudgeClient(options)
        self._followed: OrderedDict[str, _Followed] = OrderedDict()
        self._characters = 0
        self._waiting: dict[_Followed, float] = {}
        """The conversations that have an unjudged answer, each with the time since when."""
        self._in_flight = 0
        self._changed = asyncio.Event()
        self._share = Share(options.share)
        self._calls = Cap(options.calls_per_minute, 60)
        self._tokens = Cap(options.tokens_per_hour, 3600)
        self._pause, self._overloads = SharedPause(), 0
        self._outage = Outage(logger, "The judge")
        metrics.judge.list_topics(options.topics)
        metrics.sink_up("judge", True)

    def observe(
        self, observations: Sequence[Observation], resent: Sequence[Message], deliver: Deliver
    ) -> None:
        """Takes new turns of one conversation, and the earlier ones if the client sent them."""
        last = observations[-1]
        if not (chat := self._followed.get(last.conversation)):
            chat = self._followed[last.conversation] = _Followed(last, deliver)
            self._share.begun()
        self._followed.move_to_end(last.conversation)
        chat.latest, chat.deliver, chat.touched = last.bounded(), deliver, time.monotonic()
        transcript = chat.transcript
        chat.outdated |= observations[0].index < transcript.turns
        for seen in observations:
            transcript.add(seen.index, seen.turn.role, seen.text, seen.turn.failed)
        if transcript.has_gaps:
            for back, message in enumerate(reversed(resent[-_MOST_RESENT:]), 1):
                transcript.fill(last.index - back, message.role, message.text)
        self._characters += (characters := transcript.characters) - chat.characters
        chat.characters = characters
        while self._characters > _MOST_CHARACTERS:
            self._remove(next(iter(self._followed)))
        by_agent = last.turn.role is Role.AGENT and not last.speaker
        if by_agent and (last.index or transcript.indices(Role.USER)):
            self._enqueue(chat)

    def forget(self, key: str) -> None:
        for name in [name for name in self._followed if name.startswith(key)]:
            self._remove(name)

    async def run(self) -> None:
        async with self._client, asyncio.TaskGroup() as calls:
            while True:
                self._changed.clear()
                self._expire()
                while chat := self._next():
                    chat.in_flight = True
                    self._in_flight += 1
                    self._calls.spend(1, time.monotonic())
                    self._tokens.reserved += (expected := _expected_tokens(chat))
                    calls.create_task(self._judge(chat, self._waiting.pop(chat), expected))
                timer = asyncio.get_running_loop().call_later(_POLL_SECONDS, self._changed.set)
                await self._changed.wait()
                timer.cancel()

    async def flush(self) -> None:
        """Gives the last calls a moment. A slow judge must not use up the sinks' time."""
        until = time.monotonic() + _FLUSH_SECONDS
        while (self._in_flight or self._next()) and time.monotonic() < until:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS / 10)

    def _enqueue(self, chat: _Followed) -> None:
        outcome = chat.latest.outcome
        chat.doubtful = (
            outcome.risk >= _DOUBTFUL_RISK or (outcome.trouble or 0) >= _DOUBTFUL_TROUBLE
        )
        chat.admitted = chat.admitted or self._share.admits(doubtful=chat.doubtful)
        if not chat.admitted:
            return
        self._waiting.setdefault(chat, time.monotonic())  # an answer that waits already is merged
        if len(self._waiting) > _MOST_WAITING:
            self._drop(min(self._waiting, key=lambda each: each.doubtful))
        self._changed.set()

    def _next(self) -> _Followed | None:
        now = time.monotonic()
        if self._in_flight >= self._options.concurrency or now < self._pause.until:
            return None
        if self._calls.is_reached(now) or self._tokens.is_reached(now):
            return None
        ready = (chat for chat in self._waiting if not chat.in_flight)
        return max(ready, key=lambda chat: chat.doubtful, default=None)

    def _expire(self) -> None:
        now = time.monotonic()
        capped = self._calls.is_reached(now) or self._tokens.is_reached(now)
        for chat, since in list(self._waiting.items()):
            # What a cap turns away is not kept for later, or the judge would stay behind for good.
            if now - since > _LONGEST_WAIT or (capped and not (chat.doubtful or self._in_flight)):
                self._drop(chat)
        while (
            self._followed
            and now - next(iter(self._followed.values())).touched > self._idle_seconds
        ):
            self._remove(next(iter(self._followed)))

    def _drop(self, chat: _Followed) -> None:
        if self._waiting.pop(chat, None) is not None:
            self._metrics.judge.result("dropped")

    def _remove(self, name: str) -> None:
        chat = self._followed.pop(name)
        chat.outdated = True
        self._characters -= chat.characters
        self._drop(chat)

    async def _judge(self, chat: _Followed, since: float, expected: int) -> None:
        spent = 0
        try:
            body = await self._request(chat)
            if self._followed.get(chat.latest.conversation) is not chat:
                self._metrics.judge.result("dropped")
                return
            chat.outdated = False
            last, turns = chat.latest, chat.transcript.turns
            agent_turns = chat.transcript.indices(Role.AGENT)
            spent = expected  # a call that we give up on may still be billed
            content, tokens = await self._client.complete(body)
            spent = tokens or expected
            verdict = read_verdict(content, turns, agent_turns, self._options.topics)
            taken = not chat.outdated and await chat.deliver(last, verdict)
            self._worked("ok" if taken else "dropped")
        except InvalidAnswer as error:
            self._failed("invalid", f"its answer is no verdict: {error}")
        except RequestError as error:
            self._failed("error", str(error))
            spent = spent if isinstance(error, TimedOut) else 0
            if error.status in OVERLOADED:
                self._overloads += 1
                self._pause.extend(max(error.retry_after, _BACKOFF.delay(self._overloads)))
                if self._followed.get(chat.latest.conversation) is chat:
                    self._waiting.setdefault(chat, since)
        except Exception as error:
            self._failed("error", locate(error))
        finally:
            self._tokens.reserved -= expected
            self._tokens.spend(spent, time.monotonic())
            self._metrics.judge.tokens(spent)
            chat.in_flight = False
            self._in_flight -= 1
            self._changed.set()

    async def _request(self, chat: _Followed) -> dict[str, Any]:
        if self._recall and chat.transcript.has_gaps:
            with suppress(StoreError):  # the judge then reads the turns that we have
                for earlier in await self._recall(chat.latest.conversation):
                    chat.transcript.fill(*earlier)
        for _, turn in chat.transcript:
            if not turn.prepared:
                await asyncio.sleep(0)  # masking takes time, and the chat goes first
                turn.prepare(masked=self._options.text == "masked")
        self._waiting.pop(chat, None)  # an answer that came meanwhile is in this request
        return request_body(chat.transcript, self._options)

    def _worked(self, result: str) -> None:
        self._metrics.judge.result(result)
        self._metrics.sink_up("judge", True)
        self._outage.ended()
        self._overloads = 0

    def _failed(self, result: str, cause: str) -> None:
        self._metrics.judge.result(result)
        self._metrics.sink_up("judge", False)
        self._outage.failed(cause)


def _expected_tokens(chat: _Followed) -> int:
    """Japanese takes about one token a character."""
    return _FIXED_TOKENS + sum(turn.size for _, turn in chat.transcript)
