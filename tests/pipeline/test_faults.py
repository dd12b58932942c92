"""A fault of our own costs one turn, is logged once, and its end is logged too."""

import json
import logging

import pytest
from multidict import CIMultiDict

from kaoiro.conversation import Reader
from kaoiro.pipeline.rewrite import UNCHANGED
from kaoiro.protocols import Request
from kaoiro.protocols.adapters.rasa import RasaRestAdapter
from tests.pipeline.chat import Chat
from tests.support.chats import CALM


def broken(*_, **__):
    raise RuntimeError("秘密")


async def ask(chat):
    service, request = chat.service, Request("POST", "/webhooks/rest/webhook", "", CIMultiDict())
    flow = service.pipeline.begin(service.current.routes[0], request)
    if flow.adapters:
        body = json.dumps({"sender": "u1", "message": CALM}).encode()
        return await service.pipeline.request(flow, body)
    return UNCHANGED


@pytest.mark.parametrize(
    ("owner", "method", "place"),
    [
        (RasaRestAdapter, "claims", "choosing an adapter"),
        (RasaRestAdapter, "read", "parsing a request"),
        (Reader, "read", "analysis"),
    ],
)
async def test_a_broken_stage_lets_the_request_go_on_unchanged(owner, method, place, caplog):
    chat = Chat()
    caplog.set_level(logging.INFO, "kaoiro")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, method, broken)
        assert [await ask(chat), await ask(chat)] == [UNCHANGED] * 2
    assert b'kaoiro_skipped_total{agent="default",reason="error"} 2.0' in chat.service.exposition()
    await ask(chat)
    assert chat.counted() == [CALM]
    failing, ended = caplog.messages
    assert failing.startswith(f"{place} is failing: RuntimeError") and "秘密" not in failing
    assert ended == f"{place} works again"


async def test_a_broken_sink_does_not_keep_the_turn_from_the_others(caplog):
    chat = Chat()
    caplog.set_level(logging.INFO, "kaoiro")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chat.service.history, "publish", broken)
        await ask(chat)
    await ask(chat)
    assert chat.counted() == [CALM, CALM]
    assert caplog.messages[1:] == ["History works again"]


async def test_the_answer_to_a_turn_that_was_skipped_is_skipped_too():
    chat = Chat()
    await chat.send(CALM, conversation="c", history=False)
    save = chat.service.store.save

    async def fails_once(_):
        chat.service.store.save = save
        raise RuntimeError

    chat.service.store.save = fails_once
    await chat.send("u2", conversation="c", history=False, reply="a2")
    assert chat.conversations() == [[CALM]]
