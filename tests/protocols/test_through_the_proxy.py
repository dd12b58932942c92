"""Real client libraries, the running proxy, and a stand-in for the vendor behind it."""

import json
import re
from operator import sub
from urllib.parse import unquote

import pytest

from kaoiro.conversation.lang.ja.texts import HOLDING_REPLY
from tests.protocols import clients
from tests.protocols.clients import CLIENTS, LINE_SECRET, configuration, counts
from tests.protocols.vendors import vendors
from tests.protocols.wire import JSON, assistant, dump, user
from tests.support.desk import STAFF, act, listed
from tests.support.programs import free_port
from tests.support.servers import agent, eventually, proxy

HINT, REPLY = "丁寧に答えてください。", "担当者におつなぎします。"
RULES = [
    {"name": "person", "on": "handoff_request", "reply": REPLY},
    {"name": "always", "on": "turn", "hint": HINT},
]
SAID = ["こんにちは", "人間のオペレーターに代わってください", "営業時間を教えて", "ありがとう"]
CANNOT_REPLY = {"responses-socket", "socketio-polling"}


@pytest.fixture(scope="module")
def vendor():
    with vendors() as running:
        yield running


@pytest.fixture(scope="module")
def acting(vendor, tmp_path_factory):
    config = configuration(tmp_path_factory.mktemp("acting"), vendor.url, RULES)
    with proxy("--config", config, "--act") as running:
        yield running


@pytest.fixture(scope="module")
def desk(vendor, tmp_path_factory):
    config = configuration(tmp_path_factory.mktemp("desk"), vendor.url, [])
    limits = {"KAOIRO_LIMITS__HOLD_SECONDS": "0.2"}
    with proxy("--config", config, "--act", "--text", "full", **limits) as running:
        yield running


@pytest.mark.parametrize("name", [name for name in CLIENTS if name != "line"])
def test_a_conversation_is_counted_hinted_and_answered(name, vendor, acting):
    start, before = len(vendor.seen), counts(acting, name)
    answers = list(CLIENTS[name](f"{acting.url}/{name}", SAID))

    seen = vendor.seen[start:]
    expected = [request.answer for request in seen]
    if name not in CANNOT_REPLY:
        expected.insert(1, REPLY)
    assert answers == expected
    first, last = (json.dumps(request.json, ensure_ascii=False) for request in (seen[0], seen[-1]))
    if name.startswith("bedrock"):  # the body is signed
        assert HINT not in first + last
        first, last = (unquote(seen[at].headers["X-Affect-Hint"]) for at in (0, -1))
    assert first.count(HINT) == 1
    # A client that sends its earlier turns again gets their hints put back.
    assert last.count(HINT) == (3 if SAID[0] in last and "operator_note" in last else 1)
    eventually(lambda: counts(acting, name)[2] >= before[2] + 4)
    assert tuple(map(sub, counts(acting, name), before)) == (1, 4, 4, 0)


# A socket waits for no answer, so tests/desk/test_push.py tries those that can be pushed to.
@pytest.mark.parametrize("name", [n for n in CLIENTS if not re.search("line|socket", n)])
def test_staff_take_over_answer_and_hand_back(name, vendor, desk):
    def said():
        yield SAID[0]
        (row,) = eventually(lambda: listed(desk, agent=name))
        asked = len(vendor.seen)
        act(desk, row["id"], "takeover")
        act(desk, row["id"], "messages", text=STAFF)
        yield from SAID[1:3]
        assert len(vendor.seen) == asked
        act(desk, row["id"], "takeover", "DELETE")
        yield SAID[3]

    answers = list(CLIENTS[name](f"{desk.url}/{name}", said()))
    last = vendor.seen[-1]
    assert answers[1:] == [STAFF, HOLDING_REPLY, last.answer]
    header = unquote(last.headers.get("X-Affect-Hint", ""))
    told = json.dumps(last.json, ensure_ascii=False) + header
    assert STAFF in told and SAID[2] in told
    assert [each["state"] for each in listed(desk, agent=name)] == ["handled"]


@pytest.mark.parametrize("name", sorted(CANNOT_REPLY))
def test_a_protocol_that_cannot_be_taken_over_says_why(name, desk):
    list(CLIENTS[name](f"{desk.url}/{name}", SAID[:1]))
    (row,) = listed(desk, agent=name)
    assert "WebSocket" in act(desk, row["id"], "takeover", expect=409)["error"]


def test_line_in_both_directions(vendor, acting):
    from linebot.v3 import WebhookParser
    from linebot.v3.messaging import PushMessageRequest, TextMessage

    url = f"{acting.url}/line"
    list(clients.line(url, SAID[:2]))
    assert counts(acting, "line") == (1, 2, 2, 0)

    for _ in range(2):
        sent = clients.line_webhook(url, SAID[2], "redelivered")
    got = vendor.seen[-1]
    parser = WebhookParser(LINE_SECRET)
    (event,) = parser.parse(got.body.decode(), got.headers["X-Line-Signature"])
    assert (got.body, event.message.text) == (sent, SAID[2])
    assert unquote(got.headers["X-Affect-Hint"]) == HINT

    for to in clients.PERSON, clients.PERSON, "someone who never wrote":
        push = PushMessageRequest(to=to, messages=[TextMessage(text="九時からです")])
        clients.line_api(url).push_message(push, x_line_retry_key="K1")
    assert counts(acting, "line") == (1, 3, 3, 0)

    forged = clients.line_webhook(url, "最悪", "forged", secret="another")
    assert vendor.seen[-1].body == forged
    assert counts(acting, "line") == (1, 3, 3, 1)


def test_a_retry_and_a_tool_call_are_one_turn():
    import openai

    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    calling = {"choices": [{"message": assistant("お調べします", tool_calls=[call])}]}
    script = iter(
        [
            (503, {"retry-after-ms": "1"}, b""),
            (200, {"Content-Type": JSON}, dump(calling)),
            "晴れです",
            "どういたしまして",
        ]
    )
    with agent(lambda seen: next(script)) as bot, proxy("--upstream", bot.url) as running:
        client = openai.OpenAI(base_url=f"{running.url}/v1", api_key="k")
        history = []
        for entry in user("天気は？"), {"role": "tool", "content": "最悪"}, user("ありがとう"):
            history.append(entry)
            answer = client.chat.completions.create(model="m", messages=history)
            history.append(answer.choices[0].message)
        assert len(bot.seen) == 4
        assert counts(running, "default")[:2] == (1, 2)


def test_a_reply_may_open_a_chain_of_responses(vendor, acting):
    answers = list(CLIENTS["responses"](f"{acting.url}/responses", SAID[1:3]))
    assert answers == [REPLY, vendor.seen[-1].answer]
    assert vendor.seen[-1].json["previous_response_id"] is None


def test_clients_understand_the_error_for_a_dead_agent(tmp_path):
    names = ["openai", "responses", "anthropic", "gemini", "interactions", "ollama"]
    config = configuration(tmp_path, f"http://127.0.0.1:{free_port()}", [], names)
    with proxy("--config", config) as running:
        for name in names:
            with pytest.raises(Exception, match="kaoiro: the agent could not be reached") as raised:
                list(CLIENTS[name](f"{running.url}/{name}", SAID))
            assert (getattr(raised.value, "status_code", None) or raised.value.code) == 502
