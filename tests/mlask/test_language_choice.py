"""Which language a text is read in. The sentences are model-written."""

import pytest

from mlask import Analyzer

analyze = Analyzer(language=["ja", "en"]).analyze


@pytest.mark.parametrize("so_far", [None, "ja", "en", "foreign"])
@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("this is useless, get me a human", "en"),
        ("I want to go to ディズニー tomorrow", "en"),
        ("i do not know ¯\\_(ツ)_/¯", "en"),
        ("Amazon Prime の password を reset したい", "ja"),
        ("connection refused by the server と出ます", "ja"),
        ("cannot connect to the server と表示。対処方法", "ja"),
        ("I can't log in と出ます", "ja"),
        ("Remember me にチェックしました", "ja"),
        ("すみません my card does not work", "en"),
        ("I want a refund. ありがとう", "en"),
        ("How do I get to ディズニー?", "en"),
        ("¿Dónde está mi pedido? No ha llegado", None),
        ("je ne trouve pas ma commande", None),
        ("ich kann mich nicht anmelden", None),
        ("toi muon huy don hang nay", None),
        ("pesanan saya belum sampai", None),
        ("Где мой заказ", None),
        ("转人工", None),
        ("주문을 취소하고 싶어요", None),
    ],
)
def test_a_sentence_has_its_own_language_in_any_conversation(text, language, so_far):
    analysis = analyze(text, so_far)
    assert (analysis.language, analysis.foreign) == (language, language is None)
    assert analysis.shows_language


@pytest.mark.parametrize(("so_far", "language"), [("ja", "ja"), ("en", "en"), ("foreign", None)])
@pytest.mark.parametrize(
    "text",
    ["ok", "no", "OK!", "👍", "4021", "Suica", "Giuseppe Rossi", "iPhone 15 Pro Max", ""],
)
def test_a_short_turn_follows_its_conversation(text, so_far, language):
    analysis = analyze(text, so_far)
    assert (analysis.language, analysis.shows_language) == (language, False)


def test_a_first_turn_without_letters_leaves_the_language_open():
    assert [analyze(text).shows_language for text in ("4021", "👍", "refund", "返品")] == [
        False,
        False,
        True,
        True,
    ]


def test_the_library_reads_only_japanese_unless_it_is_told():
    analysis = Analyzer().analyze("this is useless, get me a human", "en")
    assert (analysis.foreign, analysis.language, analysis.polarity) == (True, None, "neutral")
    assert Analyzer().analyze("ok", "foreign").language == "ja"
    assert Analyzer(language="en").analyze("最悪です").foreign


@pytest.mark.parametrize("codes", ["fr", "ja,fr", "", []])
def test_an_unknown_language_is_refused(codes):
    with pytest.raises(ValueError, match=r"unknown language .*; use ja, en"):
        Analyzer(language=codes)
