import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaoiro.conversation import Cause, Failure, Resolution, Verdict
from kaoiro.judge.answer import InvalidAnswer, read_completion, read_verdict


def read(content, topics=()):
    return read_verdict(
        content if isinstance(content, str) else json.dumps(content), 4, {1, 3}, topics
    )


def test_every_field_is_read():
    answer = {
        "why": "The same FAQ link was given twice.",
        "failures": [{"turn": 3, "cause": "repeats"}],
        "attitude": -0.7,
        "wants_person": True,
        "abusive": False,
        "outcome": "unresolved",
        "topic": "返品",
    }
    assert read(answer) == Verdict(
        attitude=-0.7,
        why=answer["why"],
        failures=(Failure(3, Cause.REPEATS),),
        wants_person=True,
        outcome=Resolution.UNRESOLVED,
        topic="返品",
        turns=4,
    )


@pytest.mark.parametrize(
    "content",
    [
        '{"attitude": 0.5}',
        '{"attitude": "0.5"}',
        '```json\n{"attitude": 0.5}\n```',
        'Here is {my} verdict: {"attitude": 0.5}. Anything else?',
        '<think>Perhaps {"attitude": -1}?</think>{"attitude": 0.5}',
        '{"verdict": {"attitude": 0.5}}',
        '{"attitude": 0.5, "why": 3, "failures": "none", "abusive": "no", "outcome": []}',
    ],
)
def test_only_the_attitude_is_needed(content):
    assert read(content) == Verdict(0.5, turns=4)


@pytest.mark.parametrize(
    "attitude", ["5", "-1.01", "NaN", "true", "null", '"bad"', "[0]", "9" * 5000]
)
def test_an_attitude_off_the_scale_voids_the_verdict(attitude):
    with pytest.raises(InvalidAnswer):
        read(f'{{"attitude": {attitude}}}')


@pytest.mark.parametrize(
    "content", ["", "よい会話です。", '{"why": "x"}', '{"attitude": 0.', '{"a":' * 50_000]
)
def test_babble_is_no_verdict(content):
    with pytest.raises(InvalidAnswer, match="no JSON object"):
        read(content)


def test_a_failure_keeps_what_makes_sense_of_it():
    failures = [{"turn": 2, "cause": "Repeats"}, {"turn": 1, "cause": "lazy"}, {"turn": True}, 7]
    assert read({"attitude": 0, "failures": failures}).failures == (
        Failure(None, Cause.REPEATS),
        Failure(1, Cause.OTHER),
        Failure(None, Cause.OTHER),
    )


def test_a_listed_topic_is_given_in_the_operators_spelling():
    listed, other = (read({"attitude": 0, "topic": t}, ["Wi-Fi"]) for t in ("ｗｉ-ｆｉ", "返品"))
    assert (listed.topic, listed.listed_topic) == ("Wi-Fi", True)
    assert (other.topic, other.listed_topic) == ("返品", False)


def test_text_is_short_printable_and_never_ends_in_half_a_number():
    verdict = read(
        {"attitude": 0, "why": "\x1b[2J\ud83d" + "あ" * 900, "topic": "あ" * 33 + "090-1234-5678"}
    )
    assert len(verdict.why) == 300 and verdict.why.isprintable()
    assert "090" not in verdict.topic


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["turn", "cause"]), inner)
    ),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["why", "failures", "abusive", "outcome", "topic"]), VALUES))
def test_no_other_field_can_void_a_verdict(fields):
    assert read(fields | {"attitude": -1}).attitude == -1


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"choices": [{"message": {"content": "a"}}], "usage": {"total_tokens": 7}}, ("a", 7)),
        ({"choices": [{"message": {"content": [{"text": "a"}, {"text": "b"}]}}]}, ("ab", None)),
        ({"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}, ("", 5)),
        ({"choices": [{"message": {"content": None}}], "usage": {"total_tokens": -5}}, ("", None)),
    ],
)
def test_a_completion_gives_its_text_and_its_tokens(body, expected):
    assert read_completion(json.dumps(body).encode()) == expected
