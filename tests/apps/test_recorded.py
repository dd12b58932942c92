"""Recorded traffic of real frameworks, with no configuration."""

import copy
import json
from pathlib import Path

import pytest

from tests.apps.playing import alarms, internal_calls, relay

RECORDED = {
    path.stem: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).with_name("recorded").glob("*.json"))
}
# This app sends neither the earlier turns nor an id, so nothing joins its turns.
WITHOUT_MEMORY = ("li-react",)
# These users write labels and instructions of their own, and a part is taken for the app's.
WRITE_PROMPTS = ("plain-transcript-summary",)
# Its example turns are known as such only once other conversations have opened with them.
WITH_EXAMPLES = "lc-window-few-shot-happy"


@pytest.mark.parametrize("named", [{}, {"X-Conversation-Id": "c"}], ids=["unnamed", "named"])
@pytest.mark.parametrize("name", [name for name in RECORDED if name != WITH_EXAMPLES])
async def test_each_turn_counts_once_and_internal_calls_pass_unaltered(name, named):
    chat = RECORDED[name]
    async with relay() as app:
        seen = [
            await app.call(call["path"], call["request"], call["response"], call["headers"] | named)
            for call in chat["calls"]
        ]
    altered = [
        call["internal"]
        for call, got in zip(chat["calls"], seen, strict=True)
        if got.received != got.sent or "X-Affect-Hint" in got.headers
    ]
    alarmed = chat["alarm"]
    assert (bool(alarms(app)), set(altered)) == (alarmed, {False} if alarmed else set())
    assert internal_calls(app) == sum(call["internal"] for call in chat["calls"])
    assert len(app.counted()) == chat["user_turns"]
    if not name.startswith(WRITE_PROMPTS):
        assert app.counted() == chat["said"]
    if named or not name.startswith(WITHOUT_MEMORY):
        assert sum(each.opens for each in app.seen) == chat["conversations"]


async def test_example_turns_that_open_every_conversation_are_not_the_users():
    chat = RECORDED[WITH_EXAMPLES]
    async with relay() as app:
        for other in ("こんにちは", "すみません"):
            first = copy.deepcopy(chat["calls"][0])
            first["request"]["contents"][-1]["parts"][0]["text"] = other
            await app.call(first["path"], first["request"], first["response"])
        app.seen.clear()
        for call in chat["calls"]:
            seen = await app.call(call["path"], call["request"], call["response"])
            assert seen.received == seen.sent
    assert app.counted() == chat["said"]
    assert (len(app.conversations()), alarms(app)) == (1, [])
