"""Spans, other languages, very long text, and threads."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlask import Analyzer, Kind
from mlask.analysis import LONGEST_EVIDENCE
from mlask.tokens import WINDOW

ANALYZERS = [Analyzer(), Analyzer(mode="paper")]
WITH_ENGLISH = [Analyzer(language="ja,en"), Analyzer("paper", language="en")]
analyze = ANALYZERS[0].analyze
PIECES = (
    "嬉しい 嫌 好き ｲﾗｲﾗ ｶﾞ ﾞ こわ 遅 腹が 立つ ない じゃ けど のに でも すごく て は の か よ "
    "づらい やすく 「 」 ？ ！ 。 、 … ー 〜 ぁ っ いいい ` ``` http:// a@b.c w orz (^_^) ( 😡 "
    "❤️ 👍🏻 \u200b \u3099 \0 \ud83d İ ＊ "
    "not don't can’t I'm happy USELESS sooo but if rip-off f*** \" :) @name ½ é ŉ"
).split()
TEXTS = st.one_of(
    st.text(st.characters(exclude_categories=())),
    st.lists(st.sampled_from([*PIECES, " ", "\n", "\t", "\u3000"]), max_size=25).map("".join),
)


@given(TEXTS)
def test_any_text_has_a_reading_whose_evidence_points_into_it(text):
    for analyzer in ANALYZERS + WITH_ENGLISH:
        analysis = analyzer.analyze(text)
        assert analysis.text == text
        assert -1 <= analysis.valence <= 1
        assert -1 <= analysis.arousal <= 1
        starts = [each.start for each in analysis.evidence]
        assert starts == sorted(starts)
        for each in analysis.evidence:
            assert 0 <= each.start < each.end <= len(text)
            assert text[each.start : each.end] == each.text
        if analysis.polarity != "neutral":
            assert (analysis.valence > 0) == (analysis.polarity == "positive")
            assert any(each.weight * analysis.valence > 0 for each in analysis.evidence)


@given(TEXTS)
def test_tokens_follow_one_another_through_the_text(text):
    edges = [edge for token in analyze(text).tokens for edge in (token.start, token.end)]
    assert edges == sorted(edges)
    assert edges[1:-1:2] == edges[2::2]
    assert edges[-1:] in ([], [len(text)])


@given(st.text(" \n\0\u200b😀ｶﾞーa", max_size=10))
def test_what_comes_before_a_phrase_moves_its_span_and_no_more(before):
    evidence = analyze(f"{before}。とても悲しいです").evidence
    [sorrow] = [each for each in evidence if each.kind is Kind.EXPRESSION]
    assert (sorrow.start, sorrow.text) == (len(before) + 4, "悲しい")


@pytest.mark.parametrize(
    ("text", "written", "phrase"),
    [
        ("朝からｲﾗｲﾗする", "ｲﾗｲﾗ", "イライラ"),
        ("ｶﾞｯｶﾘです", "ｶﾞｯｶﾘ", "がっかり"),
        ("今日はうれしーーー！", "うれしーーー", "嬉しい"),
        ("だーーいすき", "だーーいすき", "大好き"),
        ("https://example.com/a 悲しくて", "悲しく", "悲しい"),
        ("嬉\u200bしい", "嬉\u200bしい", "嬉しい"),
    ],
)
def test_a_span_covers_the_spelling_as_typed(text, written, phrase):
    evidence = [each for each in analyze(text).evidence if each.kind is Kind.EXPRESSION]
    assert [(each.text, each.phrase) for each in evidence] == [(written, phrase)]


def test_a_drawn_out_word_is_cited_in_part():
    lengths = [len(each.text) for each in analyze("うれし" + "ー" * 200).evidence]
    assert max(lengths) == LONGEST_EVIDENCE


@pytest.mark.parametrize(
    "text",
    [
        "I am so angry with this bot!",
        "hello",
        "What does 嬉しい mean in this long sentence of mine, please?",
        "我很生气，这是什么问题",
        "정말 화가 나요",
        "Это очень плохо",
    ],
)
def test_another_language_is_flagged_and_neutral(text):
    for analyzer in ANALYZERS:
        analysis = analyzer.analyze(text)
        assert analysis.foreign
        assert (analysis.polarity, analysis.emotive, analysis.evidence) == ("neutral", False, ())


@pytest.mark.parametrize(
    "text",
    [
        "今何時？",
        "12345",
        "OK",
        "😊",
        "",
        "iPhone",
        "www",
        "Error: file not found が出ます",
        "水没",
        "没収",
    ],
)
def test_kanji_digits_and_borrowed_words_are_not_another_language(text):
    assert not analyze(text).foreign


def test_a_long_text_is_read_by_its_beginning_and_end():
    filler = "資料を送ります。" * 500
    text = f"悲しい。{filler}嬉しい。{filler}怖い。"
    analysis = analyze(text)
    assert analysis.truncated
    phrases = [(e.start, e.text) for e in analysis.evidence if e.kind is Kind.EXPRESSION]
    assert phrases == [(0, "悲しい"), (len(text) - 3, "怖い")]


def test_a_text_that_fits_is_read_whole():
    assert not analyze("雨" * 2 * WINDOW).truncated
    assert analyze("雨" * (2 * WINDOW + 1)).truncated


def test_threads_may_share_an_analyzer():
    texts = [f"{n}回目、{word}" for n in range(200) for word in ("嬉しい！", "怖くない", "遅すぎ")]
    alone = list(map(analyze, texts))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(analyze, texts)) == alone
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("text", [None, b"bytes", 3])
def test_only_a_string_is_read(text):
    with pytest.raises(TypeError, match="must be a str"):
        analyze(text)


def test_an_analysis_is_pickled_without_the_lexicon():
    analysis = analyze("気が重いよ")
    assert pickle.loads(data := pickle.dumps(analysis)) == analysis
    assert b"LexiconRow" not in data
