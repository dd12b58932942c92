import json

import pytest

from kaoiro.conversation.turn import Role
from kaoiro.events import events_of
from kaoiro.privacy import TextPolicy
from tests.support.observations import alarmed, observed


def published(observation, policy=TextPolicy.PHRASES):
    return [json.loads(event.model_dump_json()) for event in events_of(observation, policy)]


def test_a_turn_is_followed_by_what_it_set_off():
    utterance, alarm, hint = published(alarmed(4, actions=["hint"], at=86400.5))
    assert [utterance["type"], alarm["type"], hint["type"]] == [
        "utterance",
        "alarm",
        "counteraction",
    ]
    shared = {"version": 1, "time": "1970-01-02T00:00:00.500000Z", "turn": 4, "arm": "treated"}
    for event in utterance, alarm, hint:
        assert event.items() >= (shared | {"attitude": -0.6, "tendency": "negative"}).items()
    assert (utterance["polarity"], utterance["emotions"]) == ("negative", ["ikari"])
    assert utterance["phrases"][0]["text"] == "腹が立つ"
    assert utterance["signals"][0]["name"] == "user_negative"
    assert (alarm["kind"], alarm["reasons"]) == ("drift", ["agent_repeats", "user_negative"])
    assert (hint["action"], hint["status"], hint["rule"]) == ("hint", "taken", "ladder")


def test_an_agents_turn_is_a_reply():
    (reply,) = published(observed(role=Role.AGENT, outcome={"trouble": 0.8}))
    assert (reply["type"], reply["trouble"]) == ("reply", 0.8)


def test_a_turn_that_does_not_count_has_no_events():
    assert published(alarmed(counts=False)) == []


def test_ids_repeat_for_the_same_turn_and_for_no_other():
    def ids(**fields):
        seen = alarmed(actions=["hint", "notify"], **{"at": 1.0} | fields)
        return [event["id"] for event in published(seen)]

    assert ids() == ids()
    assert len({*ids(), *ids(index=1), *ids(conversation="c2"), *ids(at=2.0)}) == 16


@pytest.mark.parametrize(
    ("policy", "text"),
    [
        (TextPolicy.PHRASES, None),
        (TextPolicy.MASKED, "腹が立つ。[電話番号]に電話して"),
        (TextPolicy.FULL, "腹が立つ。090-1234-5678に電話して"),
    ],
)
def test_events_carry_only_the_text_that_the_policy_allows(policy, text):
    events = published(alarmed(actions=["notify"], reference="ticket-7"), policy)
    assert [event["text"] for event in events] == [text] * 3
    assert "ticket-7" not in json.dumps(events)
