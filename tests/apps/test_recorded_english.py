"""The recorded apps again, with English users and English documents."""

import json

import pytest

from tests.apps.in_english import JAPANESE, in_english
from tests.apps.playing import internal_calls, relay
from tests.apps.test_recorded import RECORDED, WITH_EXAMPLES, WITHOUT_MEMORY, WRITE_PROMPTS


@pytest.mark.parametrize("named", [{}, {"X-Conversation-Id": "c"}], ids=["unnamed", "named"])
@pytest.mark.parametrize("name", [name for name in RECORDED if name != WITH_EXAMPLES])
async def test_each_turn_counts_once_and_only_the_users_words_are_read(name, named):
    chat = in_english(RECORDED[name])
    assert not JAPANESE.search(json.dumps(chat, ensure_ascii=False))
    async with relay() as app:
        for call in chat["calls"]:
            before = internal_calls(app)
            headers = call["headers"] | named
            seen = await app.call(call["path"], call["request"], call["response"], headers)
            assert internal_calls(app) - before == call["internal"]
            assert seen.received == seen.sent or not call["internal"]
    assert len(app.counted()) == chat["user_turns"]
    if not name.startswith(WRITE_PROMPTS):
        assert app.counted() == chat["said"]
    if named or not name.startswith(WITHOUT_MEMORY):
        assert sum(each.opens for each in app.seen) == chat["conversations"]
