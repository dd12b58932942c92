"""The parse stage: which messages are in these bytes? The route's adapters know the formats."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar
from urllib.parse import unquote

from msgspec.structs import replace

from kaoiro.config import Limits
from kaoiro.conversation import Role
from kaoiro.pipeline.budget import REQUEST_SHARE
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.memory import MemoryBudget, parsed_bytes
from kaoiro.pipeline.response_copy import ResponseCopy
from kaoiro.prompts import Purpose, classify, read_answer
from kaoiro.protocols import (
    Exchange,
    FrameParser,
    Message,
    Request,
    Unreadable,
)
from kaoiro.protocols.compression import decompressor_for
from kaoiro.protocols.size import SMALL_BYTES, count_values, has_wide_character
from kaoiro.protocols.unread import holds_speech
from kaoiro.text import encodable, printable

_T = TypeVar("_T")

# A body that inflates past this is a large one, because it cost its sender so little.
_SMALL_INFLATED = 32 * 1024
# Decoding this much holds up the event loop, and so will the next stages. Between the two, the
# requests that were kept waiting get time to finish.
_SLOW_BYTES, PAUSE_SECONDS = 2 << 20, 0.01
_LONGEST_VERSION = 100
_FAILURE = Message(Role.AGENT, "", failed=True)
NO_WORDS = Message(Role.AGENT, "", silent=True)
REDIRECT = Message(Role.AGENT, "", silent=True, interrupted=True)
"""The client will send the turn again, and will not mark it as a retry."""


class BodyParser:
    """Parses a small body at once. Large ones take turns in one thread, while memory allows."""

    def __init__(self, limits: Limits, memory: MemoryBudget) -> None:
        self._limits, self._memory = limits, memory
        self._lock = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "kaoiro-parse")

    async def request(self, flow: Flow, body: bytes) -> Sequence[Message]:
        head, limits = flow.request, self._limits
        assert head
        if flow.internal:
            return ()
        try:
            if len(body) > limits.body_bytes:
                raise Unreadable("too_large")
            plain = body if len(body) <= SMALL_BYTES else None
            if plain and "Content-Encoding" in head.headers:
                plain = _inflated_if_small(head, body, limits)
            if plain is None:
                return await self._parse_large(flow, head, body)
            return _parse_body(flow, head, plain)
        except Exception as error:
            if not (isinstance(error, Unreadable) and error.reason == "overload"):
                flow.route.saw_no_turn()
            raise

    async def in_thread(self, work: Callable[[], _T]) -> _T:
        """For more work on a large body, which would hold up the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def _parse_large(self, flow: Flow, head: Request, body: bytes) -> Sequence[Message]:
        await self._wait_for_thread(flow)
        size = 0
        try:
            plain, needed = await self.in_thread(partial(self._measure, head, body))
            if not self._memory.reserve(needed):
                raise Unreadable("overload")
            size = needed
            parsed = await self.in_thread(partial(_parse_body, flow, head, plain))
            flow.reserved, size = flow.reserved + size, 0
            if is_slow(flow):
                await asyncio.sleep(PAUSE_SECONDS)
            return parsed
        finally:
            self._memory.release(size)
            self._lock.release()

    async def _wait_for_thread(self, flow: Flow) -> None:
        began = time.perf_counter()
        patience = max(self._limits.budget_seconds * REQUEST_SHARE - flow.queued, PAUSE_SECONDS)
        try:
            async with asyncio.timeout(patience):
                await self._lock.acquire()
        except TimeoutError:
            raise Unreadable("overload") from None
        finally:
            flow.queued += time.perf_counter() - began

    def _measure(self, head: Request, body: bytes) -> tuple[bytes, int]:
        decompressor = decompressor_for(head.headers, self._limits.inflated_bytes)
        plain = decompressor.feed(body) if decompressor else body
        if len(plain) > max(
            self._limits.inflated_bytes // 2, self._limits.body_bytes
        ) and has_wide_character(plain):
            raise Unreadable("too_large")  # it costs twice as much as other text of its size
        return plain, parsed_bytes(plain, inflated=decompressor is not None)


def is_slow(flow: Flow) -> bool:
    """Whether the request is so large that each step on it holds up the event loop."""
    return flow.reserved + (len(flow.request.body) if flow.request else 0) > _SLOW_BYTES


def is_ignored(request: Request) -> bool:
    return request.headers.get("X-Kaoiro-Ignore", "").strip().lower() not in ("", "0", "false")


def version_name(given: object) -> str | None:
    """A client chooses it, and it is stored and shown."""
    return (printable(given[:_LONGEST_VERSION]).strip() or None) if isinstance(given, str) else None


def frame_parser(flow: Flow) -> FrameParser | None:
    assert flow.request
    parsers = (adapter.frame_parser(flow.request) for adapter in flow.route.adapters)
    return next(filter(None, parsers), None)


def user_frame(
    flow: Flow, parser: FrameParser | None, frame: str, limits: Limits
) -> Sequence[Message]:
    exchange = None
    if flow.internal:
        return ()
    try:
        if parser:
            _check_size(frame, limits)
            exchange = parser.from_user(frame)
    finally:
        if exchange is None and holds_speech(frame):
            flow.route.saw_no_turn()
    if exchange is None or flow.request is None:
        return ()
    flow.request = replace(flow.request, body=frame.encode())
    return _messages(flow, exchange)


def agent_frame(parser: FrameParser, frame: str, limits: Limits) -> Sequence[Message]:
    _check_size(frame, limits)
    return parser.from_agent(frame)


def answer(flow: Flow, copy: ResponseCopy, *, complete: bool) -> Sequence[Message]:
    messages = for_the_user(flow, copy.close(), copy.first_byte_at)
    if flow.reply and not messages:  # the route does not say where an answer has its text
        return [Message(Role.AGENT, flow.reply.text)]
    return messages if complete else [replace(message, interrupted=True) for message in messages]


def failure(flow: Flow) -> Sequence[Message]:
    """The user got an error, or a stream that broke off."""
    return () if flow.waiting_since is None or flow.internal else for_the_user(flow, [_FAILURE])


def _check_size(frame: str, limits: Limits) -> None:
    if len(frame) > limits.body_bytes:
        raise Unreadable("too_large")
    if len(frame) > SMALL_BYTES:
        count_values(frame.encode())


def _inflated_if_small(head: Request, body: bytes, limits: Limits) -> bytes | None:
    decompressor = decompressor_for(head.headers, min(_SMALL_INFLATED, limits.inflated_bytes))
    try:
        return decompressor.feed(body) if decompressor else body
    except Unreadable as error:
        if error.reason == "too_large":
            return None
        raise


def _parse_body(flow: Flow, head: Request, body: bytes) -> Sequence[Message]:
    request = replace(head, body=body)
    for adapter in flow.adapters:
        if exchange := adapter.read(request):
            flow.request, flow.adapters = request, [adapter]
            return _messages(flow, exchange)
    raise Unreadable("unknown_shape")


def _messages(flow: Flow, exchange: Exchange) -> Sequence[Message]:
    """The exchange's messages, with only the user's own words. Headers override the protocol."""
    assert flow.request
    flow.exchange, flow.abilities, flow.internal = exchange, exchange.abilities, exchange.internal
    messages, headers = exchange.messages, flow.request.headers
    if not messages or messages[-1].role is not Role.USER:
        if exchange.list_path and not messages and b'"user"' not in flow.request.body:
            flow.internal = True  # it has only a system prompt
        return messages
    flow.waiting_since = time.perf_counter()
    model = exchange.call.model if exchange.call else None
    given = headers.get("X-Agent-Version")
    flow.agent_version = version_name(given or flow.route.settings.agent_version or model)
    if name := headers.get(flow.route.settings.conversation_header):
        messages = [replace(m, conversation=name, alias=None, reference=None) for m in messages]
    if user := headers.get("X-User-Id"):
        messages = [replace(message, user=user) for message in messages]
    if len(messages) > 1 or messages[0].silent:
        return messages
    # A WebSocket's headers are those of its handshake, so they cannot give one turn's words.
    given = None if "Upgrade" in headers else headers.get("X-Kaoiro-Utterance")
    utterance = given and encodable(unquote(given))
    if exchange.call and flow.route.settings.detect_internal_calls:
        call = classify(messages[0], exchange.call, flow.request.body, utterance)
        if call.provisional and call.kind in flow.route.internal_kinds:
            call = replace(call, purpose=Purpose.DOUBTFUL)
        flow.call, flow.internal = call, call.purpose is not Purpose.CHAT
        return [call.message]
    return messages if given is None else [replace(messages[0], text=utterance, silent=not given)]


def for_the_user(
    flow: Flow, messages: Sequence[Message], answered_at: float | None = None
) -> Sequence[Message]:
    """Keeps only the words for the user, and notes how long the user waited for the first."""
    if flow.call and not flow.reply:
        written, messages = messages, [read_answer(m, internal=flow.internal) for m in messages]
        flow.wrapped = bool(messages) and messages[0].text != written[0].text
    if not messages or flow.waiting_since is None:
        return messages
    latency, flow.waiting_since = (answered_at or time.perf_counter()) - flow.waiting_since, None
    first = next((message for message in messages if not message.silent), None)
    return [replace(each, latency=latency) if each is first else each for each in messages]
