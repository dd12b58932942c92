"""Relays the messages of one WebSocket, pings and close codes included."""

import asyncio
import contextlib
import secrets
import time

from aiohttp import ClientWebSocketResponse, WSCloseCode, WSMsgType, web

from kaoiro.config import Limits
from kaoiro.pipeline import parse
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.pipeline import Pipeline
from kaoiro.protocols import FrameParser
from kaoiro.server import tcp
from kaoiro.server.headers import strip_hop

_WebSocket = web.WebSocketResponse | ClientWebSocketResponse
_PER_HOP = ("Sec-WebSocket-Accept", "Sec-WebSocket-Extensions", "Sec-WebSocket-Protocol")
_RELAYED = (WSMsgType.TEXT, WSMsgType.BINARY, WSMsgType.PING, WSMsgType.PONG)
_SHORTEST_HEADER = 2
# How long one direction may keep the event loop to itself.
_SLICE_SECONDS = 0.001
# A write that takes longer has waited for the peer.
_BLOCKED_SECONDS = 0.005
# How long a peer that has received everything gets to answer a close frame.
_CLOSE_SECONDS = 10
_POLL_SECONDS = 0.05
_MOST_CONVERSATIONS = 64  # on one socket that can be pushed to; a flow holds its frame


def wants_socket(request: web.BaseRequest) -> bool:
    return (
        request.method == "GET"
        and request.headers.get("Upgrade", "").lower() == "websocket"
        and web.WebSocketResponse(compress=False).can_prepare(_without_protocols(request)).ok
    )


def _without_protocols(request: web.BaseRequest) -> web.BaseRequest:
    # aiohttp logs the subprotocols that it does not know, and browsers put API keys in them.
    headers = request.headers.copy()
    headers.popall("Sec-WebSocket-Protocol", None)
    return request.clone(headers=headers)


class _End:
    """The user's or the agent's side of the relay."""

    def __init__(
        self, socket: _WebSocket, transport: asyncio.Transport | None, patience: float
    ) -> None:
        self.socket, self.transport, self.patience = socket, transport, patience
        self.closing = False
        """It has been sent a close frame, or is gone, so it is sent nothing more."""
        self._written = self._delivered = 0
        self._progress_at = time.monotonic()

    async def send(self, data: bytes, kind: WSMsgType) -> None:
        if self.closing:
            return
        self.closing = kind is WSMsgType.CLOSE
        self._written += len(data) + _SHORTEST_HEADER
        try:
            await self.socket.send_frame(data, kind)
        except ConnectionError:
            self.closing = True  # what it sent before it left is still to be passed on

    @property
    def undelivered(self) -> int:
        return tcp.bytes_undelivered(self.transport) if self.transport else 0

    def is_stuck(self) -> bool:
        """Whether it has taken none of what waits for it, for longer than its patience."""
        undelivered, now = self.undelivered, time.monotonic()
        delivered = self._written - undelivered
        if not undelivered or delivered > self._delivered:
            self._progress_at = now
        self._delivered = delivered
        return now - self._progress_at > self.patience

    def finish(self) -> None:
        """Close frames have gone both ways, and a client now waits for the connection to end."""
        if self.transport and not self.transport.is_closing() and self.transport.can_write_eof():
            with contextlib.suppress(OSError):
                self.transport.write_eof()

    def hang_up(self) -> None:
        # `close` would keep the connection until its buffer is empty, which may be never.
        if self.transport and self.undelivered:
            self.transport.abort()
        elif self.transport:
            self.transport.close()


class WebSocketRelay:
    def __init__(
        self, agent: ClientWebSocketResponse, pipeline: Pipeline, flow: Flow, limits: Limits
    ) -> None:
        self._pipeline, self._limits = pipeline, limits
        self._ignored, self._flow = flow.internal, flow
        """That of the user's latest turn, which the agent's frames answer."""
        self._number = secrets.token_bytes(8)
        self._conversations: dict[str | None, Flow] = {}
        """The latest flow of each, since a gateway may speak for many users."""
        self.user = web.WebSocketResponse(
            autoclose=False, autoping=False, compress=False, max_msg_size=limits.frame_bytes
        )
        self._handshake = handshake = agent._response
        self.user.headers.extend(strip_hop(handshake.headers.copy()))
        for name in _PER_HOP:
            self.user.headers.popall(name, None)
        if agent.protocol:
            self.user.headers["Sec-WebSocket-Protocol"] = agent.protocol
        transport = handshake.connection.transport if handshake.connection else None
        self._agent = _End(agent, transport, limits.idle_seconds)
        self._user = _End(self.user, None, limits.client_seconds)
        self._free_since = time.perf_counter()
        """When the agent last kept a frame of the user's waiting."""
        self._close_forwarded = self._stopping = False
        self._parser: FrameParser | None = None
        with pipeline.faults.guard(flow, "choosing an adapter"):
            self._parser = parse.frame_parser(flow)

    async def run(self, request: web.BaseRequest) -> None:
        user, agent = self._user, self._agent
        user.transport = request.transport
        pumps: list[asyncio.Task[None]] = []
        try:
            await self.user.prepare(_without_protocols(request))
            self._pipeline.sockets[self._number] = self
            pumps = [
                asyncio.create_task(self._pump(*way)) for way in ((user, agent), (agent, user))
            ]
            try:
                await self._watch(pumps)
            except asyncio.CancelledError:
                # aiohttp cancels us when the user's connection ends, with frames still queued.
                if request.transport is None:
                    agent.patience = user.patience
                    await self._watch(pumps)
                raise
        finally:
            self._pipeline.sockets.pop(self._number, None)
            for pump in pumps:
                pump.cancel()
            user.hang_up()
            agent.hang_up()
            self._handshake.close()

    async def push(self, key: str, text: str) -> bool:
        flows = reversed(self._conversations.values())
        if exchange := next((flow.exchange for flow in flows if flow.key == key), None):
            await self._user.send(exchange.reply(text).body, WSMsgType.TEXT)
        return exchange is not None and not self._user.closing

    async def go_away(self) -> None:
        """Tell both ends that we are going away, so that the client connects again."""
        self._stopping = True
        await asyncio.gather(
            *(end.socket.close(code=WSCloseCode.GOING_AWAY) for end in (self._user, self._agent)),
            return_exceptions=True,
        )

    async def _watch(self, pumps: list[asyncio.Task[None]]) -> None:
        """Returns when one end has left and the other has got everything, or when one is stuck."""
        ends, seconds = (self._user, self._agent), self._limits.client_seconds
        while not any(pump.done() for pump in pumps):
            if self._stopping or any(end.is_stuck() for end in ends):
                return
            await asyncio.wait(pumps, timeout=seconds / 8, return_when=asyncio.FIRST_COMPLETED)
        self._agent.patience = seconds
        while any(end.undelivered for end in ends):
            if self._stopping or any(end.is_stuck() for end in ends):
                return
            await asyncio.sleep(_POLL_SECONDS)
        if self._close_forwarded:
            # The peer may still be reading. If we closed now, its next pong would get a reset.
            await asyncio.wait(pumps, timeout=min(seconds, _CLOSE_SECONDS))

    async def _pump(self, source: _End, sink: _End) -> None:
        yield_at = 0.0
        while True:
            message = await source.socket.receive()
            if message.type is WSMsgType.CLOSE:
                break
            if message.type not in _RELAYED:
                source.closing = True
                return
            data = message.data
            if message.type is WSMsgType.TEXT and not sink.closing:
                read = self._from_user if source is self._user else self._from_agent
                data = await read(data)
            began = time.perf_counter()
            if data is not None:
                await sink.send(
                    data.encode() if isinstance(data, str) else bytes(data), message.type
                )
            now = time.perf_counter()
            if sink is self._agent and now - began > _BLOCKED_SECONDS:
                self._free_since = now
            if now > yield_at:
                # `receive` never waits while frames are queued, so no other chat would get a turn.
                await asyncio.sleep(0)
                yield_at = time.perf_counter() + _SLICE_SECONDS
        # If this answers a close frame of ours, both ends are closing and neither gets another.
        code, reason = message.data or WSCloseCode.OK, message.extra or ""
        self._close_forwarded = True
        await sink.send(code.to_bytes(2) + reason.encode(), WSMsgType.CLOSE)
        await source.send(code.to_bytes(2), WSMsgType.CLOSE)
        source.finish()

    async def _from_user(self, frame: str) -> str | None:
        """The frame for the agent, or None if we answered in its place."""
        flow = Flow(self._flow.route, self._flow.hasher, self._flow.request, socket=self._number)
        flow.waited(tcp.seconds_queued(self._user.transport, self._free_since))
        flow.internal = self._ignored
        rewrite = await self._pipeline.user_frame(flow, self._parser, frame)
        if flow.exchange and flow.exchange.messages:
            self._flow, name = flow, flow.exchange.messages[0].conversation
            self._conversations.pop(name, None)
            self._conversations[name] = flow
            if len(self._conversations) > _MOST_CONVERSATIONS:
                del self._conversations[next(iter(self._conversations))]
        if flow.new_hint:  # a frame gets no status, so we take it that the hint is accepted
            await self._pipeline.hint_answered(flow, accepted=True)
        if rewrite.reply and not flow.withheld:
            await self._from_agent(rewrite.reply.body.decode())
        if rewrite.reply:
            await self._user.send(rewrite.reply.body, WSMsgType.TEXT)
        if rewrite.reply or flow.withheld:
            return None
        return rewrite.body.decode() if rewrite.body else frame

    async def _from_agent(self, frame: str) -> str:
        if self._parser and not self._ignored:
            await self._pipeline.agent_frame(self._flow, self._parser, frame)
        return frame
