"""What goes into the proxy comes out of it."""

import base64
import gzip
import hmac
import json
import random
import time

import pytest

from tests.support.servers import CHAT, eventually, proxy
from tests.support.wire import Cut, Ends

POST = f"POST {CHAT}"
JSON = ["Content-Type: application/json"]
CHUNKED = ["Transfer-Encoding: chunked"]
QUESTION = '{"messages":[{"role":"user","content":"営業時間を教えてください"}]}'.encode()
DELTA = 'data: {"choices":[{"index":0,"delta":{"content":"九時"}}]}\n\n'.encode()


def round_trip(ends, line=POST, headers=JSON, body=QUESTION, answer=("200 OK", JSON, b"{}")):
    client = ends.ask(line, headers, body)
    agent = ends.accept()
    assert agent.body() == (body or b"")
    assert agent.line == f"{line} HTTP/1.1"
    assert agent.carries(headers)
    agent.answer(*answer)
    assert client.head().line == f"HTTP/1.1 {answer[0]}"
    assert client.carries(answer[1])
    assert client.body() == answer[2]
    return client, agent


def open_stream(ends):
    client = ends.ask(POST, JSON, QUESTION)
    agent = ends.accept()
    agent.body()
    agent.answer(headers=["Content-Type: text/event-stream", *CHUNKED], body=None)
    assert client.head().status == 200, "the headers do not wait for the first event"
    agent.chunk(DELTA)
    assert client.chunks(len(DELTA)) == DELTA
    return client, agent


def test_json_keeps_its_spelling(ends):
    body = (
        b'{"n" : 98765432109876543210987654321,\t"t":0.70e0,"k":1,"k":2,\r\n'
        b'"messages":[{"content":"\\u99c5\\/a","role":"user"}]}\n'
    )
    round_trip(ends, body=body, answer=("200 OK", JSON, body))


def test_a_line_signature_still_holds(ends):
    message = {"type": "text", "id": "9", "text": "電車🚃"}
    event = {"type": "message", "source": {"type": "user", "userId": "U9"}, "message": message}
    body = json.dumps({"destination": "U8", "events": [event]}).encode()
    signature = base64.b64encode(hmac.digest(b"channel", body, "sha256")).decode()
    round_trip(ends, "POST /hook", [*JSON, f"X-Line-Signature: {signature}"], body)


@pytest.mark.parametrize(
    ("body", "headers", "reason"),
    [
        (QUESTION[:30], [], "invalid_json"),
        (b"", [], "invalid_json"),
        (b"\xfe\xff\x00\x01", [], "invalid_json"),
        (b"null", [], "unknown_shape"),
        (b'{"messages":"many"}', [], "unknown_shape"),
        (b'{"messages":[null,{"role":"user"}]}', [], "unknown_shape"),
        (b'{"x":' + b"[" * 80_000, [], "too_deep"),
        (QUESTION, ["Content-Encoding: gzip"], "encoding"),
        (QUESTION, ["Content-Encoding: compress"], "encoding"),
        (gzip.compress(b" " * 9_000_000), ["Content-Encoding: gzip"], "too_large"),
        (QUESTION + b" " * 5_000_000, [], "too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_request_goes_on_and_is_counted(relay, ends, body, headers, reason):
    before = relay.metric("kaoiro_skipped_total", reason=reason) or 0
    round_trip(ends, headers=[*JSON, *headers], body=body)
    assert relay.metric("kaoiro_skipped_total", reason=reason) == before + 1


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b'{"messages":[{"role":"user","content":"\\u306f\\u3044\\ud83d"}]}', []),
        (gzip.compress(QUESTION), ["Content-Encoding: gzip"]),
    ],
    ids=["half an emoji", "gzip"],
)
def test_an_awkward_request_goes_on_and_is_read(relay, ends, body, headers):
    before = relay.metric("kaoiro_utterances_total")
    round_trip(ends, headers=[*JSON, *headers, "X-Stainless-Retry-Count: 0"], body=body)
    assert relay.metric("kaoiro_utterances_total") == before + 1


def test_a_compressed_answer_stays_compressed_and_is_read(relay, ends):
    before = relay.metric("kaoiro_replies_total")
    body = gzip.compress('{"choices":[{"message":{"content":"九時です"}}]}'.encode())
    answer = ("200 OK", [*JSON, "Content-Encoding: gzip"], body)
    round_trip(
        ends, headers=[*JSON, "Accept-Encoding: gzip", "X-Conversation-Id: z"], answer=answer
    )
    assert relay.metric("kaoiro_replies_total") == before + 1


@pytest.mark.parametrize(("line", "body"), [("GET /plain", None), ("POST /plain", b"?")])
def test_only_forwarding_headers_are_added(ends, line, body):
    client, agent = round_trip(ends, line, [], body, ("200 OK", [], b"."))
    added = dict(field for field in agent.fields if field[0] != "content-length")
    assert added == {
        "host": ends.url.removeprefix("http://"),
        "x-forwarded-for": "127.0.0.1",
        "x-forwarded-host": "chat.example",
        "x-forwarded-proto": "http",
    }
    assert {name for name, _ in client.fields} == {"content-length", "date"}


def test_the_user_is_not_shown_a_score_and_cannot_forge_one(ends):
    client = ends.ask(POST, [*JSON, "x-affect-action: reply", "X-Affect-Attitude: 9"], QUESTION)
    agent = ends.accept()
    agent.answer()
    assert not agent.header("X-Affect-Action")
    assert [abs(float(value)) <= 1 for value in agent.header("X-Affect-Attitude")] == [True]
    assert not [name for name, _ in client.head().fields if name.startswith("x-affect")]


@pytest.mark.parametrize(
    "headers",
    [
        ["X-Twice: 2", "X-Twice: 1", "X-Blank: ", "under_score: u"],
        ["X-Case: upper", "x-case: lower"],
        ["X-Who: Chloé 大阪"],
        ["X-Who: Zo\udceb!"],
        ["X-Long: " + "l" * 20_000],
        ["Authorization: Bearer k", 'Cookie: b=2; a={"j":1}', "Server: agent/2"],
        ["Set-Cookie: a=1; Expires=Thu, 01 Jan 2099 00:00:00 GMT", 'Set-Cookie: b="c d"; Secure'],
    ],
    ids=["repeated", "mixed case", "utf-8", "latin-1", "long", "credentials", "cookies"],
)
def test_headers_cross_both_ways(ends, headers):
    round_trip(ends, headers=headers, answer=("200 OK", headers, b"{}"))


def test_hop_by_hop_headers_stay_behind(ends):
    ends.ask("POST /", ["Connection: X-Hop, Content-Length", "X-Hop: 1", "TE: trailers"], b"abc")
    agent = ends.accept()
    assert not agent.header("X-Hop") + agent.header("TE")
    assert agent.body() == b"abc"


def test_one_users_cookie_is_not_sent_for_another(ends):
    round_trip(ends, answer=("200 OK", ["Set-Cookie: who=first; Path=/"], b""))
    assert not round_trip(ends)[1].header("Cookie")


@pytest.mark.parametrize(
    "target",
    [
        "/%7ea%2Fb/%e9%a7%85",
        "//other.example//x",
        "/x/../y/./z",
        "/@other.example",
        "/bare?",
        "/?a=%2F&b=1+1&b=%20&bare&c[]=%zz;d",
        "/?long=" + "q" * 15_000,
    ],
    ids=lambda target: target[:24],
)
def test_the_target_is_not_tidied(ends, target):
    round_trip(ends, f"GET {target}", [], None)


@pytest.mark.parametrize("line", ["OPTIONS *", "GET {url}/x", "CONNECT {authority}"])
def test_a_client_cannot_name_a_host(ends, line):
    other = Ends()
    with other.listener:
        client = ends.ask(line.format(url=other.url, authority=other.url.removeprefix("http://")))
        assert client.head().status == 400
        assert other.nothing_arrives(0.1)


@pytest.mark.parametrize(
    ("method", "status"),
    [
        ("POST", "302 Found"),
        ("POST", "307 Temporary Redirect"),
        ("PUT", "429 Not So Fast"),
        ("PATCH", "500 Internal Server Error"),
        ("DELETE", "404 Not Found"),
        ("OPTIONS", "529 Busy"),
    ],
)
def test_any_method_and_status_passes(ends, method, status):
    round_trip(ends, f"{method} /x", answer=(status, ["Location: /y", "Retry-After: 9"], b"no"))


def test_answers_without_a_body_leave_the_connection_clean(ends):
    client = None
    for method, status, header in [
        ("HEAD", "200 OK", "Content-Length: 77"),
        ("DELETE", "204 No Content", "X-Gone: 1"),
        ("GET", "304 Not Modified", 'ETag: "e"'),
        ("GET", "200 OK", "Content-Length: 0"),
    ]:
        client = ends.ask(f"{method} /x", client=client)
        ends.accept().answer(status, [header], None)
        assert client.head().line == f"HTTP/1.1 {status}"
        assert client.carries([header])


def test_an_http_1_0_client_sees_the_end_of_a_stream(ends):
    client = ends.ask("GET /old", ["Connection: keep-alive"], version="1.0")
    agent = ends.accept()
    agent.answer(headers=CHUNKED, body=None)
    agent.chunk(b"all")
    agent.chunk(b"")
    assert client.head().exactly(3) == b"all"
    assert client.is_hung_up()


def test_an_http_1_0_client_can_tell_a_broken_stream_from_a_whole_one(ends):
    client, agent = ends.ask("GET /old", version="1.0"), ends.accept()
    agent.answer(headers=CHUNKED, body=None)
    agent.chunk(b"half")
    assert client.head().exactly(4) == b"half"
    agent.close()
    with pytest.raises(ConnectionResetError):
        client.some()


def test_an_http_1_0_client_gets_no_interim_answer(ends):
    client = ends.ask("POST /old", ["Expect: 100-continue"], b"?", version="1.0")
    ends.accept().answer()
    assert client.head().status == 200


def test_expect_is_answered(ends):
    client = ends.ask(POST, ["Expect: 100-continue", f"Content-Length: {len(QUESTION)}"])
    assert client.head().status == 100
    client.send(QUESTION)
    agent = ends.accept()
    assert (agent.body(), agent.header("Expect")) == (QUESTION, [])
    agent.answer()
    assert client.head().status == 200


@pytest.mark.parametrize("line", [POST, "POST /upload"])
def test_a_chunked_upload_arrives_whole(ends, line):
    client = ends.ask(line, [*JSON, *CHUNKED])
    for piece in (QUESTION[:7], QUESTION[7:45], QUESTION[45:], b""):
        client.chunk(piece)
        time.sleep(0.01)
    assert ends.accept().body() == QUESTION


def test_a_broken_upload_never_looks_whole(ends):
    chat = ends.ask(POST, [*JSON, *CHUNKED])
    chat.chunk(QUESTION)
    chat.close()
    assert ends.nothing_arrives()

    upload = ends.ask("POST /upload", CHUNKED)
    upload.chunk(b"half")
    agent = ends.accept()
    upload.close()
    with pytest.raises((Cut, ConnectionError)):
        agent.body()


def test_twenty_megabytes_cross_both_ways(ends):
    body = random.Random(1).randbytes(20_000_000)
    round_trip(ends, body=body, answer=("200 OK", JSON, body))


def test_each_piece_of_a_stream_is_passed_on_at_once(ends):
    client, agent = open_stream(ends)
    single_bytes = [bytes([byte]) for byte in "data: 駅🚃\n\n".encode()]
    long_line = b"data: " + b"z" * 2_000_000 + b"\n\n"
    for piece in [
        b": alive\n\n",
        b"event: e\r\n\r\n",
        *single_bytes,
        long_line,
        b"data: [DONE]\n\n",
    ]:
        agent.chunk(piece)
        assert client.chunks(len(piece)) == piece
    agent.chunk(b"")
    assert client.next_chunk() == b""


def test_many_streams_stay_open_together(relay, ends):
    for _ in range(160):
        open_stream(ends)
    assert relay.metric("kaoiro_connections") == 160
    ends.hang_up()
    eventually(lambda: relay.metric("kaoiro_connections") == 0)


def test_a_client_that_leaves_frees_the_agent(ends):
    client, agent = open_stream(ends)
    client.close()
    assert agent.is_hung_up()

    client = ends.ask(POST, JSON, QUESTION)
    agent = ends.accept()
    client.close()
    assert agent.is_hung_up()


def test_a_stream_that_breaks_off_never_looks_whole(ends):
    client, agent = open_stream(ends)
    agent.close()
    with pytest.raises((Cut, ConnectionError)):
        client.body()


def test_a_reply_counts_though_the_framing_breaks_after_its_last_event(relay, ends):
    before = relay.metric("kaoiro_replies_total")
    client = ends.ask(POST, [*JSON, "X-Conversation-Id: untidy"], QUESTION)
    agent = ends.accept()
    agent.answer(headers=["Content-Type: text/event-stream", *CHUNKED], body=None)
    events = DELTA + b"data: [DONE]\n\n"
    agent.send(b"%x\r\n%b\r\nnot a chunk\r\n" % (len(events), events))
    assert client.head().chunks(len(events)) == events
    assert relay.metric("kaoiro_replies_total") == before + 1


def test_an_unanswered_post_is_502_and_is_not_sent_again(ends):
    client = ends.ask(POST, JSON, QUESTION)
    agent = ends.accept()
    agent.body()
    agent.close()
    assert client.head().status == 502
    assert ends.nothing_arrives()


def test_a_pooled_connection_is_reused_and_replaced_once_closed(ends):
    client = ends.ask("POST /a", body=b"1")
    agent = ends.accept()
    for _ in range(2):
        agent.body()
        agent.start("HTTP/1.1 200 OK", body=b"ok")
        assert client.head().body() == b"ok"
        ends.ask("POST /a", body=b"1", client=client)
        agent.head()
    agent.start("HTTP/1.1 200 OK", body=b"ok")
    client.head().body()
    agent.close()
    time.sleep(0.3)
    round_trip(ends)


def test_a_dead_upstream_is_502_in_the_protocols_shape_and_one_log_line():
    ends = Ends()
    ends.listener.close()
    with proxy("--upstream", ends.url) as running:
        for _ in range(5):
            status, _, body = running.chat("もしもし")
            assert status == 502
            assert json.loads(body)["error"].keys() == {"message", "type", "param", "code"}
        running.stop()
    assert running.log.count("is failing") == 1
