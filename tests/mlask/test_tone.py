"""The tone model: what it adds, and the files that it refuses. All sentences are model-written."""

import pytest

from mlask import Analyzer, Kind, LexiconError, tone

analyze = Analyzer().analyze


def test_irritation_without_a_listed_word_is_found_and_shown():
    analysis = analyze("もう、いちいち言わないでよ")
    [found] = [each for each in analysis.evidence if each.kind is Kind.TONE]
    assert analysis.polarity == "negative"
    assert found.weight < 0
    assert found.text in analysis.text


@pytest.mark.parametrize(
    "text", ["＊＊＊", "12345", "4名です！", "支払い方法を変えたいんだけど", "明日の天気を教えて"]
)
def test_marks_and_casual_requests_have_no_tone(text):
    assert analyze(text).polarity == "neutral"


def test_tone_never_cites_a_name_or_a_number():
    for text in ("もう、山田太郎、いちいち言わないでよ", "もう090123456だってば"):
        cited = "".join(each.text for each in analyze(text).evidence)
        assert cited
        assert not any(secret in cited for secret in ("山田", "太郎", "090"))


@pytest.mark.parametrize(
    ("row", "message"),
    [("<bias>\tx", "must be a number"), ("<bias>\tnan", "between"), ("猫\t1", "no <bias> row")],
)
def test_bad_weights_are_refused(tmp_path, row, message):
    path = tmp_path / "tone.tsv"
    path.write_text("\t".join(["feature", *tone.HEADS]) + f"\n{row}" + "\t0" * 5, encoding="utf-8")
    with pytest.raises(LexiconError, match=message):
        Analyzer(tone=path)


@pytest.mark.parametrize(
    ("text", "polarity"),
    [
        ("商品の到着が遅いです", "negative"),
        ("配達の到着が遅い！", "negative"),
        ("到着が遅くなります", "neutral"),
        ("バカじゃないの", "negative"),
        ("不便じゃないの", "negative"),
        ("私はバカじゃないの", "neutral"),
        ("嫌いじゃないの", "positive"),
        ("無料なのはどのプラン", "neutral"),
        ("お得なのはどれ", "neutral"),
        ("最悪、水没", "negative"),
    ],
)
def test_customers_are_read_as_they_mean_it(text, polarity):
    assert analyze(text).polarity == polarity


@pytest.mark.parametrize(
    "text",
    [
        "バカじゃないの",
        "配達の到着が遅い！",
        "対応が遅い",
        "最高の一日です",
        "やっと届いたんです！",
        "全然楽しくないよ",
        "もう疲れたわ",
    ],
)
def test_tone_cites_no_bare_grammar_word_and_no_phrase_of_the_other_side(text):
    evidence = analyze(text).evidence
    for each in evidence:
        bare = ("の", "が", "です", "んです", "よ", "わ")
        assert each.kind is not Kind.TONE or each.text not in bare
    assert len({each.weight > 0 for each in evidence if each.weight}) == 1


@pytest.mark.parametrize("text", ["プリンターが反応しません", "注文した品が届いていません"])
def test_a_plain_report_of_a_problem_has_no_tone(text):
    assert analyze(text).polarity == "neutral"
