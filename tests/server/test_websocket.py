import json
import random

import pytest
from wsproto.frame_protocol import FrameProtocol, Opcode
from wsproto.utilities import generate_accept_token

from tests.support.servers import eventually, proxy
from tests.support.wire import Ends

KEY = "a2FvaXJvLXRlc3Qta2V5IQ=="
UPGRADE = ["Upgrade: websocket", "Connection: Upgrade"]
OFFER = [*UPGRADE, "Sec-WebSocket-Version: 13", f"Sec-WebSocket-Key: {KEY}"]


class End:
    def __init__(self, wire, client):
        self.wire, self.frames = wire, FrameProtocol(client=client, extensions=[])

    def say(self, data, fin=True):
        self.wire.send(bytes(self.frames.send_data(data, fin)))

    def hear(self):
        parts = []
        while True:
            for frame in self.frames.received_frames():
                if frame.opcode is Opcode.CLOSE:
                    return frame.opcode, frame.payload
                parts.append(frame.payload)
                if frame.message_finished:
                    return frame.opcode, ("" if frame.opcode is Opcode.TEXT else b"").join(parts)
            data = self.wire.some()
            assert data, "the connection ended without a close frame"
            self.frames.receive_bytes(data)


def connect(ends, offer=(), answer=(), target="/live?room=%2F1"):
    client = ends.ask(f"GET {target}", [*OFFER, *offer])
    agent = ends.accept()
    assert agent.line == f"GET {target} HTTP/1.1"
    token = generate_accept_token(agent.header("Sec-WebSocket-Key")[0].encode()).decode()
    agent.start("HTTP/1.1 101 Go", [*UPGRADE, f"Sec-WebSocket-Accept: {token}", *answer])
    assert client.head().status == 101
    assert client.header("Sec-WebSocket-Accept") == [generate_accept_token(KEY.encode()).decode()]
    return End(client, True), End(agent, False)


def test_the_handshake_carries_session_and_subprotocol(relay, ends):
    session = ["Cookie: s=2", "Origin: https://chat.example"]
    chosen = ["Set-Cookie: io=2"], ["Sec-WebSocket-Protocol: b"]
    offer = [*session, "Sec-WebSocket-Protocol: key.hidden, b"]
    client, agent = connect(ends, offer, chosen[0] + chosen[1])
    assert agent.wire.carries(session)
    assert agent.wire.header("Sec-WebSocket-Protocol") == ["key.hidden,b"]
    assert all(client.wire.carries(headers) for headers in chosen)
    assert "hidden" not in relay.log


@pytest.mark.parametrize("upward", [True, False])
def test_messages_pings_and_the_close_code_cross(ends, upward):
    one, other = connect(ends)[:: 1 if upward else -1]
    one.say('42["user_uttered",{"message":"大阪"}]')
    assert other.hear() == (Opcode.TEXT, '42["user_uttered",{"message":"大阪"}]')
    one.say(b"\x00\xfe")
    assert other.hear() == (Opcode.BINARY, b"\x00\xfe")
    one.wire.send(one.frames.ping(b"hello?"))
    assert other.hear() == (Opcode.PING, b"hello?")
    other.wire.send(other.frames.pong(b"far end"))
    assert one.hear() == (Opcode.PONG, b"far end")
    one.wire.send(one.frames.close(4321, "またね"))
    assert other.hear() == (Opcode.CLOSE, (4321, "またね"))
    assert one.hear()[0] is Opcode.CLOSE


@pytest.mark.parametrize("upward", [True, False])
def test_a_large_message_in_fragments_crosses(ends, upward):
    one, other = connect(ends)[:: 1 if upward else -1]
    data = random.Random(2).randbytes(5_500_000)
    one.say(data[:900], fin=False)
    one.say(data[900:])
    assert other.hear() == (Opcode.BINARY, data)


@pytest.mark.parametrize("upward", [True, False])
def test_when_one_end_vanishes_so_does_the_other(ends, upward):
    one, other = connect(ends)[:: 1 if upward else -1]
    one.wire.close()
    assert other.wire.some() == b"", "a close frame would pass a crash off as a goodbye"


@pytest.mark.parametrize("status", ["401 Unauthorized", "302 Found"])
def test_a_refused_handshake_reaches_the_client(ends, status):
    client = ends.ask("GET /live", OFFER)
    ends.accept().answer(status, ["Location: /login"], b"who are you?")
    assert client.head().line == f"HTTP/1.1 {status}"
    assert client.body() == b"who are you?"


@pytest.mark.parametrize(
    ("target", "escaped"), [("/live", False), ("/socket.io/?EIO=4&transport=websocket", True)]
)
def test_unread_words_show_as_blind_and_heartbeats_do_not(relay, ends, target, escaped):
    relay.api("/api/reload", method="POST")  # so that no turn has been read lately
    client, agent = connect(ends, target=target)
    words = "42" + json.dumps(["another_event", {"message": "大阪"}], ensure_ascii=escaped)
    for frame, blind in [("3", 0), (words, 1)]:
        for _ in range(25):
            client.say(frame)
            assert agent.hear()[1] == frame
        assert relay.metric("kaoiro_blind") == blind


def test_a_handshake_ends_an_outage():
    ends = Ends()
    with ends.listener, proxy("--upstream", ends.url) as running:
        ends.port = running.port
        client = ends.ask("GET /live", OFFER)
        ends.accept().send(b"not HTTP\r\n\r\n")
        assert client.head().status == 502
        connect(ends)
        eventually(lambda: "works again" in running.log)
        ends.hang_up()
