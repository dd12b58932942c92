"""A turn that the store saves after the request has left, and a record that cannot be read."""

import asyncio
import json

import pytest
from multidict import CIMultiDict

from kaoiro.conversation import Role
from kaoiro.observation import Status
from kaoiro.protocols import Request, Response
from kaoiro.server.tap import Plan, Tap
from kaoiro.stores.base import Change
from tests.monitor.test_identity import Chat
from tests.support.chats import CALM, OUTBURST


@pytest.fixture
def chat():
    return Chat()


async def ask_past_the_budget(chat, text):
    service, released = chat.service, asyncio.Event()
    save = service.store.save

    async def slow_save(change):
        await released.wait()
        return await save(change)

    service.store.remote, service.store.save, service.monitor.budget = True, slow_save, 0.5
    request = Request("POST", "/webhooks/rest/webhook", "", CIMultiDict())
    tap = Tap(service.monitor, service.current.watches[0], service.started_with.limits, request)
    assert await tap.read(json.dumps({"sender": "u1", "message": text}).encode()) == Plan()
    released.set()
    await service.monitor.flush()
    return tap


async def test_the_answer_to_a_turn_saved_late_is_counted(chat):
    tap = await ask_past_the_budget(chat, CALM)
    await tap.replied(Response(200, "application/json", '[{"text": "九時です"}]'.encode()))
    await chat.service.monitor.flush()
    assert (chat.counted(), chat.counted(Role.AGENT)) == ([CALM], ["九時です"])


async def test_a_hint_that_missed_its_request_is_not_published_as_taken(chat):
    await ask_past_the_budget(chat, OUTBURST)
    (seen,) = chat.seen
    hints = [d.status for d in seen.decisions if d.counteraction.action == "hint"]
    assert hints == [Status.UNSUPPORTED]


async def test_a_record_of_a_later_release_can_be_deleted(chat):
    key = chat.service.current.watches[0].scope("").hasher.name("conversation", "c1")
    await chat.service.store.save(Change(key, None, b"unreadable", ()))
    assert await chat.service.forget("c1") == 1
    assert await chat.service.store.load([key]) == {}
