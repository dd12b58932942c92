"""A turn that the client must send again counts once."""

import json

import pytest

from tests.support.chats import CALM
from tests.support.servers import CHAT, messages

RESPONSE = {
    "id": "resp_1",
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "九時です"}]}],
}


def send(ends, path, document, attempt, status, answer=b"{}"):
    headers = [f"X-Stainless-Retry-Count: {attempt}"]
    client, agent = ends.ask(f"POST {path}", headers, json.dumps(document).encode()), ends.accept()
    agent.body()
    agent.answer(status, body=answer)
    assert client.head().body() == answer


def test_a_retry_in_a_stored_conversation_counts_once_and_a_repetition_twice(relay, ends):
    before = relay.metric("kaoiro_utterances_total")
    asked, answer = {"conversation": "conv_1", "input": CALM}, json.dumps(RESPONSE).encode()
    send(ends, "/v1/responses", asked, 0, "500 Internal Server Error")
    send(ends, "/v1/responses", asked, 1, "200 OK", answer)
    assert relay.metric("kaoiro_utterances_total") == before + 1
    send(ends, "/v1/responses", asked, 0, "200 OK", answer)
    assert relay.metric("kaoiro_utterances_total") == before + 2


@pytest.mark.parametrize("status", ["307 Temporary Redirect", "308 Permanent Redirect"])
def test_a_redirected_opening_counts_once(relay, ends, status):
    before = relay.metric("kaoiro_utterances_total")
    asked = {"messages": messages(f"{status[:3]}号室です")}
    send(ends, f"{CHAT}/", asked, 0, status)
    send(ends, CHAT, asked, 0, "200 OK")
    assert relay.metric("kaoiro_utterances_total") == before + 1
