import json

import pytest

from kaoiro.protocols import Unreadable
from kaoiro.protocols.unread import holds_speech, looks_like_chat
from tests.protocols.wire import JSON, dump, read, request, system, user

SAID = "送料はいくらですか"
LIST = {"model": "m", "messages": [user(SAID)]}
CHAT = [
    ("/own/format", LIST),
    ("/model/m/invoke", LIST),
    ("/v1/threads/t/messages", user(SAID)),
    ("/v1/completions", {"model": "m", "prompt": "How much is delivery?"}),
    ("/api/generate", {"model": "m", "prompt": SAID}),
    ("/documents/7/chat", {"text": SAID}),
    ("/ask", {"q": SAID}),
    ("/api/v2/support", json.dumps({"message": SAID})),
    ("/webhook/1", {"chatInput": SAID}),
    ("/run", {"session_id": "s", "text": SAID}),
    ("/v3/agents/a/sessions/s:detectIntent", {"queryInput": {"text": {"text": SAID}}}),
    ("/send", "message=%E9%80%81%E6%96%99&to=1"),
    ("/talk", SAID),
    ("/talk", "where is the parcel"),
    ("/api/v2/support", {"message": "How much is delivery?"}),
    ("/webhook/1", {"chatInput": "I want a refund"}),
    ("/send", "message=where+is+my+order&to=1"),
    ("/own/format", dump({"messages": [system("係" * 50_000), user(SAID)]})[:9999]),
]
OTHER = [
    ("/v1/embeddings", {"model": "m", "input": SAID}),
    ("/api/embed", {"model": "m", "prompt": SAID}),
    ("/v1beta/models/m:batchEmbedContents", {"requests": [{"role": "user", "text": SAID}]}),
    ("/v1/messages/count_tokens", LIST),
    ("/model/m/count-tokens", LIST),
    ("/v1beta/models/m:countTokens", LIST),
    ("/v1/responses/input_tokens", LIST),
    ("/v1/responses/compact", LIST),
    ("/v1/messages/batches", {"requests": [LIST]}),
    ("/v1beta/models/m:batchGenerateContent", LIST),
    ("/v1/moderations", {"input": SAID}),
    ("/v1/images/generations", {"prompt": "猫の絵"}),
    ("/v1/audio/speech", {"input": SAID}),
    ("/upload/v1beta/files", LIST),
    ("/v1/messages/1/feedbacks", {"content": SAID}),
    ("/v2/bot/message/multicast", {"messages": [{"text": SAID}]}),
    ("/v1/chat-messages/t/stop", {"user": "u"}),
    ("/search", {"query": "青い靴"}),
    ("/login", {"name": "山田", "role": "user", "password": "x"}),
    ("/errors", {"message": "undefined is not a function"}),
    ("/errors", {"message": "GET /a?b=1 failed with status 500"}),
    ("/search", {"query": "where can I buy blue shoes?"}),
    ("/api/chat/state", "ping"),
    ("/api/chat/typing", b""),
]


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [*((*case, True) for case in CHAT), *((*case, False) for case in OTHER)],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_chat_is_told_from_other_traffic(path, body, expected):
    assert looks_like_chat(request(path, headers={"Content-Type": JSON}), dump(body)) is expected


@pytest.mark.parametrize("label", ["multipart/form-data; boundary=x", "application/octet-stream"])
def test_an_upload_is_not_chat_whatever_it_holds(label):
    assert not looks_like_chat(request("/chat", headers={"Content-Type": label}), dump(LIST))


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("/api/chat", {"model": "m", "message": SAID}),
        ("/api/chat", {"model": "m", "messages": [{"sender": "me", "text": SAID}]}),
        ("/api/chat", {"model": "m", "messages": [{"role": "user", "text": SAID}]}),
        ("/chat/completions", {"messages": [system("係"), {"role": "human", "content": SAID}]}),
        ("/v1/responses", LIST),
        ("/v1beta/interactions", {"model": "m", "input": [user(SAID)]}),
        ("/model/m/converse", {"promptVariables": {"question": {"text": SAID}}}),
        ("/socket.io/?EIO=4&transport=polling", f'42["say",{{"message":"{SAID}"}}]'),
    ],
)
def test_words_that_a_known_path_carries_in_another_shape_are_unread(target, body):
    with pytest.raises(Unreadable, match="unknown_shape"):
        read(target, body)


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("/api/chat", {"model": "m", "messages": [], "keep_alive": 0}),
        ("/chat/completions", {"messages": [system("係"), user([{"type": "image_url"}])]}),
        ("/socket.io/?EIO=4&transport=polling", '42["session_request",{"session_id":"s"}]'),
    ],
)
def test_a_request_without_words_is_not_unread(target, body):
    assert not read(target, body).messages


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ('42["say",{"text":"大阪"}]', True),
        ('42["say",{"text":"Where is the parcel?"}]', True),
        ('{"body":"cancel my order"}', True),
        ("thanks", True),
        ("3", False),
        ('{"type":"ping","i":1}', False),
        ('{"type":"hello","version":2}', False),
        ('{"event":"keep alive","me":true}', False),
    ],
)
def test_a_frame_with_speech_is_told_from_a_heartbeat(frame, expected):
    assert holds_speech(frame) is expected
