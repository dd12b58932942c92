"""Each user turn counts once, in the conversation that it belongs to, on either store."""

import asyncio

import pytest

from kaoiro.conversation import Action, Role
from kaoiro.protocols import Message
from tests.pipeline.chat import Chat
from tests.support.chats import CALM, FOR_A_PERSON, LOST, OUTBURST
from tests.support.programs import redis

HELLO, WELCOME = "こんにちは", "いらっしゃいませ。"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with redis(tmp_path_factory.mktemp("store")) as server:
        yield server


@pytest.fixture(params=["memory", "valkey"])
async def chat(request):
    shared = request.param == "valkey"
    settings = {"store": request.getfixturevalue("store").url} if shared else {}
    chat = Chat(secret=request.node.name, **settings)
    async with chat.service.running():
        yield chat


FAILURE = Message(Role.AGENT, "", failed=True)


async def test_a_resent_history_continues_its_conversation(chat):
    await chat.send(WELCOME, HELLO, reply="a1\n")
    await chat.send(WELCOME, HELLO, "a1", "u2", reply="a2")
    assert chat.conversations() == [[WELCOME, HELLO, "a1\n", "u2", "a2"]]
    assert chat.counted(Role.AGENT) == [WELCOME, "a1\n", "a2"]


async def test_users_who_open_alike_are_told_apart(chat):
    names = [f"u{n}" for n in range(12)]
    for _ in names:
        await chat.send(HELLO, reply=WELCOME)
    for name in names:
        await chat.send(HELLO, WELCOME, name, reply="a")
    assert chat.conversations() == sorted([HELLO, WELCOME, name, "a"] for name in names)


async def test_users_who_say_all_the_same_at_once_are_both_counted(chat):
    for history in ([HELLO], [HELLO, "a", "u2"], [HELLO, "a", "u2", "a", "u3"]):
        await asyncio.gather(*(chat.send(*history, reply="a", retry=False) for _ in range(3)))
    assert chat.conversations() == [[HELLO, "a", "u2", "a", "u3", "a"]] * 3


@pytest.mark.parametrize(
    ("first_reply", "retry"), [(None, None), (FAILURE, None), (FAILURE, False), ("old", True)]
)
async def test_a_retried_opening_counts_once(chat, first_reply, retry):
    await chat.send(HELLO, reply=first_reply)
    await chat.send(HELLO, reply="new", retry=retry)
    assert chat.conversations() == [[HELLO, "new"]]


async def test_a_retry_whose_first_attempt_never_came_counts(chat):
    await chat.send(HELLO, reply=WELCOME, retry=True)
    assert chat.counted() == [HELLO]


@pytest.mark.parametrize("named", [{}, {"conversation": "c"}])
@pytest.mark.parametrize("kept", ["first", "second"])
async def test_a_regeneration_replaces_the_reply(chat, named, kept):
    await chat.send("u1", reply="a1", **named)
    for reply in ("first", "second"):
        await chat.send("u1", "a1", "u2", reply=reply, retry=False, **named)
    await chat.send("u1", "a1", "u2", kept, "u3", **named)
    assert chat.conversations() == [["u1", "a1", "u2", kept, "u3"]]
    assert (chat.counted(), chat.counted(Role.AGENT)) == (["u1", "u2", "u3"], ["a1", "first"])


async def test_the_same_words_after_a_longer_history_are_a_repetition(chat):
    await chat.send(CALM, reply=LOST)
    await chat.send(CALM, LOST, CALM, reply=LOST)
    await chat.send(CALM, LOST, CALM, reply=LOST)
    assert chat.conversations() == [[CALM, LOST] * 2]


async def test_a_lone_message_in_a_named_conversation_is_its_next_turn(chat):
    for retry in (None, False, True):
        await chat.send(CALM, reply=LOST, conversation="c", retry=retry)
    assert chat.conversations() == [[CALM, LOST] * 2]


async def test_an_edited_turn_forks_and_counts_only_the_newest(chat):
    await chat.send("u1", reply="a1")
    await chat.send("u1", "a1", "u2", reply="a2")
    await chat.send("u1", "a1", "edited", reply="a3")
    assert chat.conversations() == [["u1", "a1", "edited", "a3"], ["u1", "a1", "u2", "a2"]]
    assert chat.counted() == ["u1", "u2", "edited"]


LONG = "{}番目の質問です。領収書の宛名は変えられますか？"


@pytest.mark.parametrize(
    ("window", "words", "user"),
    [(5, "u{}", None), (3, "u{}", "taro"), (4, "u{}", "taro"), (3, LONG, None), (4, LONG, None)],
)
async def test_a_trimmed_history_is_matched_by_its_end(chat, window, words, user):
    said = []
    for n in range(7):
        turn, answer = words.format(n), f"{n}番目のお答えです。マイページから変更できます。"
        await chat.send(*[*said, turn][-window:], reply=answer, user=user)
        said += [turn, answer]
    assert chat.conversations() == [said]


@pytest.mark.parametrize("before", [OUTBURST, CALM])
@pytest.mark.parametrize(
    "shared",
    [
        ("はい", "承知しました。"),
        ("thank you very much", "You're welcome! Is there anything else I can help with?"),
        (LONG, LOST * 2),
    ],
)
async def test_one_exchange_in_common_with_a_stranger_merges_only_if_long_and_calm(
    chat, before, shared
):
    await chat.send(before, reply="a")
    await chat.send(before, "a", shared[0], reply=shared[1])
    flow = await chat.send(*shared, "ありがとう")
    merges = before == CALM and shared[0] == LONG
    assert len(chat.conversations()) == (1 if merges else 2)
    assert not flow.plan.counteractions


@pytest.mark.parametrize("named", [{}, {"conversation": "c"}])
async def test_two_user_ids_are_two_conversations(chat, named):
    for user in ("taro", "hanako"):
        await chat.send("u1", reply="a1", user=user, **named)
    await chat.send("u1", "a1", OUTBURST, user="taro", **named)
    flow = await chat.send("u1", "a1", CALM, user="hanako", **named)
    assert chat.conversations() == sorted([["u1", "a1", OUTBURST], ["u1", "a1", CALM]])
    assert not flow.plan.counteractions
    assert await chat.service.forget("c") == (2 if named else 0)


async def test_a_request_for_a_person_in_a_restored_history_does_not_silence_the_next(chat):
    await chat.send(FOR_A_PERSON, "a1", "u2", "a2", FOR_A_PERSON)
    # Having to ask twice is drift too.
    assert [alarm.kind for alarm in chat.seen[-1].outcome.alarms] == ["handoff_request", "drift"]


async def test_a_second_message_after_a_failure_counts_only_itself(chat):
    await chat.send("u1", reply=FAILURE)
    await chat.send(Message(Role.USER, "u1"), "u2", reply="a")
    assert chat.conversations() == [["u1", "", "u2", "a"]]


async def test_a_reply_that_we_could_not_read_is_taken_from_the_history(chat):
    await chat.send("u1")
    await chat.send("u1", "a1", "u2")
    assert chat.conversations() == [["u1", "a1", "u2"]]
    assert chat.counted(Role.AGENT) == ["a1"]


async def test_an_unknown_history_restores_the_attitude(chat):
    history = [CALM, LOST, OUTBURST, LOST, "もういいです"]
    for end in (1, 3, 5):
        live = await chat.send(*history[:end], reply=LOST, tenant="a")
    restored = await chat.send(*history, tenant="b")
    assert restored.attitude == live.attitude < 0
    assert restored.plan.get(Action.HINT)
    assert len(chat.counted()) == 4


async def test_the_hint_rides_on_retries_and_tool_calls_but_is_published_once(chat):
    flows = [await chat.send(OUTBURST, retry=retry) for retry in (False, True, True)]
    assert len({flow.plan.get(Action.HINT).text for flow in flows}) == 1
    assert sum(len(o.outcome.alarms) for o in chat.seen) == 1


async def test_tenants_never_share_a_conversation(chat):
    for tenant in ("a", "b"):
        await chat.send(tenant, conversation="same", history=False, tenant=tenant)
    assert chat.conversations() == [["a"], ["b"]]


async def test_an_alias_that_an_answer_taught_finds_the_conversation(chat):
    await chat.send("u1", history=False, reply=Message(Role.AGENT, "a1", new_aliases=("r1",)))
    await chat.send("u2", history=False, alias="r1")
    await chat.send("other", history=False, alias="never taught")
    assert chat.conversations() == [["other"], ["u1", "a1", "u2"]]


async def test_a_redelivery_counts_once_however_the_copies_race(chat):
    sent = [
        chat.send(f"u{n % 5}", history=False, conversation="c", message_id=f"m{n % 5}")
        for n in range(20)
    ]
    await asyncio.gather(*sent)
    assert sorted(chat.counted()) == [f"u{n}" for n in range(5)]
    assert sorted(o.index for o in chat.seen) == list(range(5))


async def test_a_forgotten_conversation_starts_afresh(chat):
    first = await chat.send(OUTBURST, conversation="c", history=False)
    assert await chat.service.forget("c") == 1
    second = await chat.send(CALM, conversation="c", history=False)
    assert second.attitude > first.attitude
    assert await chat.service.forget(second.record.id) == 1
    assert await chat.service.forget("c") == 0
