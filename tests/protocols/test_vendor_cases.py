"""What the vendors' own rules mean for the counts, through the running proxy."""

import json
import threading
import uuid
from operator import sub
from urllib.parse import unquote

import pytest
from websockets.sync.client import connect
from websockets.sync.server import serve

from tests.protocols import clients
from tests.protocols.clients import configuration, counts
from tests.protocols.vendors import ENDINGS, vendors
from tests.protocols.wire import EVENTS, JSON, assistant, dump, events, user
from tests.support.servers import agent, eventually, fetch, proxy
from tests.support.wire import Ends

HINT, ASKS = "丁寧に答えてください。", "担当者に代わってください"
RULES = [{"name": "person", "on": "handoff_request", "hint": HINT, "notify": True}]
QUESTIONS = ["送料はいくらですか", "営業時間を教えて", "返品はできますか"]
FACTS = [
    "送料は全国一律500円です。",
    "朝九時から夕方六時までです。",
    "到着から八日以内なら可能です。",
]


@pytest.fixture(scope="module")
def acting(bot, tmp_path_factory):
    names = ["thread", "warm", "rasa", "line", "blocks", "bedrock"]
    config = configuration(tmp_path_factory.mktemp("cases"), bot.url, RULES, names)
    with proxy("--config", config, "--act") as running:
        yield running


def as_json(document, status=200):
    return status, {"Content-Type": JSON}, dump(document)


def troubles(running, name):
    signals = ("agent_fails", "agent_repeats")
    return running.metric("kaoiro_alarms_total", agent=name) + sum(
        running.metric("kaoiro_signals_total", agent=name, signal=each) for each in signals
    )


def anthropic(url):
    from anthropic import Anthropic

    return Anthropic(base_url=url, api_key="k", max_retries=0)


def test_an_anthropic_thread_is_one_conversation(bot, acting):
    facts = iter(enumerate(FACTS))

    def answer(seen):
        number, fact = next(facts)
        content = [{"type": "text", "text": fact}]
        return as_json(assistant(content, type="message", id=f"msg_{number}"))

    bot.answer, thread = answer, {"type": "create"}
    for text in QUESTIONS[0], ASKS, "ありがとう":
        last = anthropic(f"{acting.url}/thread").beta.messages.create(
            model="m", max_tokens=9, system="係", messages=[user(text)], thread=thread
        )
        thread = {"type": "continue", "previous_message_id": last.id}
    assert counts(acting, "thread") == (1, 3, 3, 0)
    assert [seen.json["system"] for seen in bot.seen[-3:]] == ["係"] * 3
    assert HINT in bot.seen[-2].json["messages"][0]["content"]


def test_warming_the_prompt_cache_is_an_internal_call(bot, acting):
    bot.answer = lambda seen: as_json(assistant([], type="message", id="m"))
    anthropic(f"{acting.url}/warm").messages.create(model="m", max_tokens=0, messages=[user(ASKS)])
    assert (counts(acting, "warm"), troubles(acting, "warm")) == ((0, 0, 0, 1), 0)
    assert acting.metric("kaoiro_skipped_total", agent="warm", reason="internal") == 1


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/model/m/converse", {"messages": [user([{"text": ASKS}, {"cachePoint": {}}])]}),
        ("/model/m/converse", {"messages": [user([{"guardContent": {"text": {"text": ASKS}}}])]}),
        ("/v1beta/interactions", {"input": {"type": "text", "text": ASKS}}),
        ("/v1beta/interactions", {"input": [{"type": "text", "text": ASKS}, {"type": "image"}]}),
    ],
)
def test_a_hint_is_appended_to_every_form_of_message(bot, acting, path, body):
    compose = next(value for key, value in ENDINGS.items() if path.endswith(key))
    bot.answer = lambda seen: as_json(compose(seen.json, FACTS[0], 1)[1])
    headers = {"X-Conversation-Id": uuid.uuid4().hex}
    fetch(f"{acting.url}/blocks{path}", {"model": "m", **body}, headers=headers)
    sent = bot.seen[-1].body.decode()
    assert sent.index(ASKS) < sent.index(HINT)
    assert bot.seen[-1].json.keys() == {"model", *body}
    assert "converse" not in path or '"type"' not in sent


def test_a_request_signed_for_bedrock_still_verifies_there(bot, acting):
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    bot.answer = lambda seen: as_json(ENDINGS["/converse"](seen.json, FACTS[0], 1)[1])
    assert clients.bedrock(bot.url, [ASKS], False, f"{acting.url}/bedrock") == FACTS[:1]
    seen = bot.seen[-1]
    _, names, signature = (each.split("=")[1] for each in seen.headers["Authorization"].split(", "))
    signed = {name: seen.headers[name] for name in names.split(";")}
    request = AWSRequest("POST", bot.url + seen.path, signed, seen.body)
    request.context["timestamp"] = signed["x-amz-date"]
    signer = SigV4Auth(Credentials("MADEUP", clients.KEY), "bedrock", "ap-northeast-1")
    expected = signer.string_to_sign(request, signer.canonical_request(request))
    assert signer.signature(expected, request) == signature
    assert unquote(seen.headers["X-Affect-Hint"]) == HINT


def test_a_paused_rasa_conversation_has_not_failed(bot, acting):
    bot.answer = lambda seen: as_json([])
    for text in *QUESTIONS, "注文番号は手元にあります":
        fetch(f"{acting.url}/rasa/webhooks/rest/webhook", {"sender": "u", "message": text})
    assert (counts(acting, "rasa"), troubles(acting, "rasa")) == ((1, 4, 0, 0), 0)


def test_a_line_message_counts_once_line_has_accepted_it(bot, acting):
    from linebot.v3.messaging import (
        ApiException,
        PushMessageRequest,
        ReplyMessageRequest,
        TextMessage,
    )

    url = f"{acting.url}/line"
    api, messages = clients.line_api(url), [TextMessage(text=FACTS[0])]

    def refused(status, send, *arguments, **options):
        bot.answer = lambda seen: as_json({"message": "no"}, status)
        with pytest.raises(ApiException):
            send(*arguments, **options)
        return counts(acting, "line")[2]

    bot.answer = lambda seen: as_json({})
    clients.line_webhook(url, QUESTIONS[0], "1")
    reply = ReplyMessageRequest(reply_token="CANARYTOKEN1", messages=messages)
    assert refused(400, api.reply_message, reply) == 0
    bot.answer = lambda seen: (200, {}, b"")
    fetch(f"{url}/v2/bot/message/push", {"to": clients.PERSON, "messages": [{"text": FACTS[0]}]})
    assert counts(acting, "line") == (1, 1, 1, 0)

    # LINE took the first attempt although it answered 500, and says so with 409.
    push = PushMessageRequest(to=clients.PERSON, messages=[TextMessage(text=FACTS[1])])
    assert refused(409, api.push_message, push) == 1
    tries = [
        refused(each, api.push_message, push, x_line_retry_key="K") for each in (500, 409, 409)
    ]
    assert (tries, troubles(acting, "line")) == ([1, 2, 2], 0)


def logged(path):
    turns = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    conversations = {}
    for turn in turns:
        if "text" in turn:
            conversations.setdefault(turn["conversation"], []).append(turn["text"])
    return list(conversations.values())


def test_the_paragraphs_of_a_socketio_answer_are_one_turn(tmp_path):
    answers = [f"{fact}\n\nほかにご質問はありますか。" for fact in FACTS]
    ways = [["polling"], ["websocket"], ["polling", "websocket"]]
    with vendors() as vendor:
        config = configuration(tmp_path, vendor.url, [], ["rasa"])
        with proxy("--config", config, "--log", tmp_path / "log.jsonl") as running:
            for transports in ways:
                vendor.answers += answers
                before = counts(running, "rasa")
                url = f"{running.url}/rasa"
                assert clients.socket_io(url, QUESTIONS, transports, False, 2) == answers
                # Nothing follows the last answer, and it is counted all the same.
                eventually(lambda before=before: counts(running, "rasa")[2] >= before[2] + 3)
                assert tuple(map(sub, counts(running, "rasa"), before)) == (1, 3, 3, 0)
            assert troubles(running, "rasa") == 0
            running.stop()
    chat = [text for turn in zip(QUESTIONS, answers, strict=True) for text in turn]
    assert logged(tmp_path / "log.jsonl") == [chat] * len(ways)


def test_each_answer_joins_the_turn_of_its_own_lane(tmp_path):
    def provider(socket):
        asked = [json.loads(socket.recv(60)) for _ in range(2)]
        for number, request in enumerate(asked):
            item = assistant([{"type": "output_text", "text": FACTS[number]}], type="message")
            response = {"id": f"resp_{number}", "output": [item]}
            lane = {"stream_id": request["stream_id"]}
            socket.send(json.dumps({"type": "response.completed", "response": response, **lane}))
        list(socket)

    with serve(provider, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        upstream = f"http://127.0.0.1:{server.socket.getsockname()[1]}"
        with proxy("--upstream", upstream, "--log", tmp_path / "log.jsonl") as running:
            with connect(f"ws{running.url[4:]}/v1/responses", proxy=None) as socket:
                create = {"type": "response.create", "model": "m"}
                for lane, text in zip("ab", QUESTIONS, strict=False):
                    socket.send(json.dumps({**create, "stream_id": lane, "input": text}))
                assert [json.loads(socket.recv(60))["stream_id"] for _ in "ab"] == ["a", "b"]
                fork = {"stream_id": "b", "previous_response_id": "resp_0", "input": QUESTIONS[2]}
                socket.send(json.dumps(create | fork))
                eventually(lambda: counts(running, "default")[1] == 3)
            running.stop()
    expected = [[QUESTIONS[0], FACTS[0], QUESTIONS[2]], [QUESTIONS[1], FACTS[1]]]
    assert logged(tmp_path / "log.jsonl") == expected


def test_difys_next_turn_may_come_while_the_finished_stream_is_open():
    ends, asked = Ends(), {"user": "u", "response_mode": "streaming"}
    with ends.listener, proxy("--upstream", ends.url) as running:
        ends.port = running.port
        for question, fact, named in zip(QUESTIONS, FACTS, ["", "c1"], strict=False):
            body = dump({**asked, "query": question, "conversation_id": named})
            client, dify = ends.ask("POST /v1/chat-messages", body=body), ends.accept()
            dify.start("HTTP/1.1 200 OK", [f"Content-Type: {EVENTS}", "Transfer-Encoding: chunked"])
            finished = {"event": "workflow_finished", "data": {"status": "succeeded"}}
            stream = events({"event": "message", "conversation_id": "c1", "answer": fact}, finished)
            dify.chunk(stream)
            assert client.head().chunks(len(stream)) == stream
        assert counts(running, "default") == (1, 2, 2, 0)
        ends.hang_up()


def test_polled_paragraphs_find_a_conversation_that_a_header_names_and_survive_a_stop(tmp_path):
    poll, named = "/socket.io/?EIO=4&transport=polling&sid=T", {"X-Conversation-Id": "c"}
    with agent() as rasa, proxy("--upstream", rasa.url, "--log", tmp_path / "log") as running:
        for question, fact in zip(QUESTIONS, FACTS, strict=True):
            packets = "\x1e".join(f'42["bot_uttered",{{"text":"{t}"}}]' for t in (fact, "以上"))
            rasa.answer = lambda seen, packets=packets: (200, {}, packets.encode())
            said = f'42["user_uttered",{{"message":"{question}"}}]'
            fetch(running.url + poll, body=said.encode(), headers=named)
            fetch(running.url + poll, headers=named)
        running.stop()
    answers = [f"{fact}\n\n以上" for fact in FACTS]
    chat = [text for turn in zip(QUESTIONS, answers, strict=True) for text in turn]
    assert logged(tmp_path / "log") == [chat]
