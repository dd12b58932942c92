"""Chat that no adapter claims is counted, beside chat that is read."""

import pytest

from tests.protocols.wire import dump
from tests.server.test_websocket import connect
from tests.support.servers import agent, eventually, fetch, proxy
from tests.support.wire import Ends

BODY = {"question": "送料はいくらですか"}


def unread(running):
    return running.metric("kaoiro_skipped_total", reason="unknown_protocol")


def test_it_is_counted_unless_the_operator_has_ruled_it_out(tmp_path):
    with agent() as bot:
        config = tmp_path / "kaoiro.toml"
        config.write_text(
            f'upstream = "{bot.url}"\nignore = {{ "path:" = "^/contact" }}\n'
            '[[routes]]\npath = "/other"\nprotocol = "none"\n'
        )
        with proxy("--config", config) as running:
            running.chat("こんにちは")
            for path in "/own", "/contact", "/other/own", "/v1/embeddings":
                fetch(running.url + path, BODY)
            fetch(running.url + "/own", BODY, headers={"X-Kaoiro-Ignore": "1"})
            assert (unread(running), running.metric("kaoiro_utterances_total")) == (1, 1)
            (shown,) = running.api("/api/console/live")[1]["agents"]
            assert shown["unread"] == {"unknown_protocol": 1}


@pytest.fixture
def ends():
    ends = Ends()
    with ends.listener, proxy("--upstream", ends.url) as ends.proxy:
        ends.port = ends.proxy.port
        yield ends
        ends.hang_up()


def test_a_body_that_comes_in_pieces_is_counted_and_not_held_back(ends):
    client = ends.ask("POST /own", ["Transfer-Encoding: chunked"])
    upstream, body = ends.accept(), dump(BODY)
    for piece in body[:5], body[5:]:
        client.chunk(piece)
        assert upstream.chunks(len(piece)) == piece
    client.chunk(b"")
    eventually(lambda: unread(ends.proxy) == 1)


def test_frames_with_words_are_counted_and_heartbeats_are_not(ends):
    client, upstream = connect(ends)
    for frame in "ping", '{"type": "ping"}', dump(BODY).decode(), BODY["question"]:
        client.say(frame)
        assert upstream.hear()[1] == frame
    assert unread(ends.proxy) == 2
