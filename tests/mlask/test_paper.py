"""ML-Ask as published: emotemes, the ten types, valence shifters and Russell's space."""

import pytest

from mlask import Analyzer, Emotion, Kind, Shift
from mlask.emotions import ACTIVATION, OPPOSITES, VALENCE

analyze = Analyzer(mode="paper").analyze


def found(text):
    return [(each.kind, each.text) for each in analyze(text).evidence]


def test_the_worked_example_is_dislike_without_its_shifter_and_joy_and_liking_with_it():
    plain, shifted = analyze("諦めたよ！"), analyze("諦めちゃいけないよ！")
    assert (plain.emotions, plain.polarity) == (("iya",), "negative")
    assert (shifted.emotions, shifted.polarity) == (("yorokobi", "suki"), "positive")
    assert shifted.evidence[0].shifts == (Shift.NEGATED,)


def test_an_emotive_utterance_has_its_emotemes_and_its_expression():
    text = "今日はなんて気持ちいい日なんだ！"
    assert (Kind.EXPRESSION, "気持ちいい") in found(text)
    assert (Kind.MARK, "！") in found(text)
    assert analyze(text).emotions == ("yorokobi",)


@pytest.mark.parametrize(
    ("text", "kind", "emoteme"),
    [
        ("うわあ、雨", Kind.INTERJECTION, "うわあ"),
        ("はい、三時です", Kind.INTERJECTION, "はい"),
        *((f"もう行く{each}", Kind.PARTICLE, each) for each in "ぞぜよねわさ"),
        ("遠いなあ", Kind.PARTICLE, "なあ"),
        ("雨だねーーー", Kind.PARTICLE, "ねーーー"),
        ("星がきらきら光る", Kind.MIMETIC, "きらきら"),
        ("花子ちゃんが来た", Kind.ENDEARMENT, "ちゃん"),
        ("また来やがった", Kind.VULGAR, "やがっ"),
        ("すげえ雨", Kind.VULGAR, "すげえ"),
        ("着いた!!!", Kind.MARK, "!!!"),
        ("着いた…", Kind.MARK, "…"),
        ("着いた(^o^)", Kind.EMOTICON, "(^o^)"),
        ("着いた(◎_◎;)", Kind.EMOTICON, "(◎_◎;)"),
        ("着いた🚃", Kind.EMOTICON, "🚃"),
    ],
)
def test_an_emoteme_of_any_kind_makes_an_utterance_emotive(text, kind, emoteme):
    assert (kind, emoteme) in found(text)
    assert analyze(text).emotive


@pytest.mark.parametrize(
    "text", ["明日行きますか", "どこへ行くの", "会議(第2回)です", "式は(a+b)*cです", "「」を使う"]
)
def test_questions_and_punctuation_are_not_emotemes(text):
    assert not analyze(text).emotive


def test_the_emotional_level_counts_the_emotemes():
    texts = ["雨だ", "雨だよ", "雨だよ！", "うわ、雨だよ！"]
    assert [analyze(text).level for text in texts] == [0, 1, 2, 3]


def test_an_expression_only_describes_outside_an_emotive_utterance():
    analysis = analyze("彼は悲しい話を書いた")
    assert (analysis.emotive, analysis.emotions, analysis.polarity) == (False, (), "neutral")
    assert [each.shifts for each in analysis.evidence] == [(Shift.NOT_EMOTIVE,)]


@pytest.mark.parametrize(
    ("plain", "negated", "emotion", "polarity", "opposites"),
    [
        ("嬉しい", "嬉しくない", "yorokobi", "positive", "iya"),
        ("好きだ", "好きじゃない", "suki", "positive", "iya"),
        ("安心だ", "安心できない", "yasu", "positive", "ikari takaburi odoroki haji kowa"),
        ("嫌いだ", "嫌いじゃない", "iya", "negative", "yorokobi suki"),
        ("悲しい", "悲しくない", "aware", "negative", "suki yorokobi takaburi odoroki haji"),
        ("怒った", "怒ってない", "ikari", "negative", "yasu"),
        ("怖い", "怖くない", "kowa", "negative", "yasu"),
        ("興奮した", "興奮しない", "takaburi", "neutral", "yasu aware"),
        ("驚いた", "驚かない", "odoroki", "neutral", "yasu aware"),
        ("恥ずかしい", "恥ずかしくない", "haji", "neutral", "yasu aware"),
    ],
)
def test_each_type_has_its_polarity_and_its_opposites(plain, negated, emotion, polarity, opposites):
    analysis = analyze(plain + "よ")
    assert (analysis.emotions, analysis.polarity) == ((emotion,), polarity)
    assert analyze(negated + "よ").emotions == tuple(opposites.split())


@pytest.mark.parametrize(
    "text",
    ["あまり楽しくないよ", "楽しいとは言えないよ", "まったく楽しくないよ", "少しも楽しくないよ"],
)
def test_the_published_negations(text):
    assert analyze(text).emotions == ("iya",)


@pytest.mark.parametrize("intensifier", ["とても", "すごく", "極めて"])
def test_the_published_intensifiers(intensifier):
    shifts = [each.shifts for each in analyze(f"{intensifier}楽しいよ").evidence if each.emotions]
    assert shifts == [(Shift.INTENSIFIED,)]


def test_polarity_counts_types_and_not_words():
    assert analyze("嬉しい、楽しい、でも怖いよ").polarity == "neutral"
    assert analyze("嬉しい、好き、でも怖いよ").polarity == "positive"


@pytest.mark.parametrize(
    ("text", "point"),
    [("腹が立つよ", (-1, 1)), ("悲しいよ", (-1, -1)), ("安心だよ", (1, -1)), ("驚いたよ", (0, 1))],
)
def test_a_reading_lies_in_its_quadrant(text, point):
    analysis = analyze(text)
    assert (analysis.valence, analysis.arousal) == point


def test_every_type_has_a_place_and_an_opposite():
    assert set(VALENCE) == set(ACTIVATION) == set(OPPOSITES) == set(Emotion)


@pytest.mark.parametrize(
    "text",
    ["返事が遅いよ！", "分かりやすいね", "休み😊", "落ちた(T_T)", "もう、いちいち言わないでよ"],
)
def test_evaluations_the_emotions_of_faces_and_tone_go_beyond_the_paper(text):
    assert analyze(text).emotive
    assert analyze(text).emotions == ()
    assert Analyzer().analyze(text).emotions


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="use default or paper"):
        Analyzer(mode="papers")
