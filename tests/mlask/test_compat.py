"""pymlask's interface."""

from collections import defaultdict

import pytest

from mlask import MLAsk

analyze = MLAsk().analyze


def test_a_reading_has_every_key_of_pymlask():
    result = analyze("彼のことは嫌いではない!(;´Д`)")
    assert result == {
        "text": "彼のことは嫌いではない！(;´Д`)",
        "emotion": {"yorokobi": ["嫌い*CVS"], "suki": ["嫌い*CVS"]},
        "orientation": "POSITIVE",
        "activation": "NEUTRAL",
        "emoticon": ["(;´Д`)"],
        "intension": 2,
        "intensifier": {"exclamation": ["！"], "emotikony": ["(;´Д`)"]},
        "representative": ("yorokobi", ["嫌い*CVS"]),
    }
    assert isinstance(result["emotion"], defaultdict)


@pytest.mark.parametrize("text", ["", "今何時？", "返事が遅い！", "休み😊", "I am happy"])
def test_without_an_emotion_word_there_are_two_keys(text):
    assert analyze(text) == {"text": text, "emotion": None}


def test_words_count_without_an_emoteme_and_are_in_dictionary_form():
    result = analyze("昨日は悲しかった")
    assert result["emotion"] == {"aware": ["悲しい"]}
    assert (result["intension"], result["intensifier"], result["emoticon"]) == (0, {}, None)


@pytest.mark.parametrize(
    ("text", "orientation", "activation"),
    [
        ("腹が立つ", "NEGATIVE", "ACTIVE"),
        ("安心した", "POSITIVE", "PASSIVE"),
        ("嬉しい、楽しい、怖い", "NEUTRAL", "ACTIVE"),
        ("嬉しい、好き、悲しい", "mostly_POSITIVE", "PASSIVE"),
        ("怖い、腹が立つ、悲しい", "NEGATIVE", "mostly_ACTIVE"),
    ],
)
def test_sides_count_types(text, orientation, activation):
    result = analyze(text)
    assert (result["orientation"], result["activation"]) == (orientation, activation)


def test_the_representative_has_the_longest_first_word():
    assert analyze("怖いし恥ずかしい")["representative"] == ("haji", ["恥ずかしい"])


def test_an_argument_for_mecab_is_accepted():
    assert MLAsk(mecab_arg="-d /some/ipadic").analyze("好き") == analyze("好き")


def test_unclosed_code_does_not_hide_the_words_before_it():
    assert analyze("悲しい ```x = 1")["emotion"] == {"aware": ["悲しい"]}
