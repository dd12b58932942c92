"""What is read from one turn: its terms, whether it asks, and which parts count."""

import zlib

import pytest

from kaoiro.conversation import Role
from kaoiro.conversation.reader import read_user
from mlask import Analyzer, Evidence, Kind
from tests.support.talking import READER


def digest(text):
    return READER.read(Role.USER, text).digest


def cue_names(text, role=Role.USER):
    return {cue.name for cue in READER.read(role, text).cues}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("住所を変更して、住所を見る", "住 所 変 更 見"),
        ("サーバーのＩＤは123です", "サーバー id 123"),
        ("私に教えて下さい", ""),
        ("恐れ入りますが、具体的な料金を質問します", "料 金"),
        ("りんごを買う", "りんご 買"),
        ("こちらを買う", "買"),
    ],
)
def test_the_terms_are_hashed_as_stored_records_expect(text, terms):
    hashes = tuple(zlib.crc32(term.encode()) % 2**16 for term in terms.split())
    assert digest(text).terms == hashes


def test_only_the_first_48_terms_are_kept():
    assert len(digest("と".join(map(str, range(60)))).terms) == 48


@pytest.mark.parametrize(
    "text", ["はい、どうも", "はい どうも！", "はーい…どうも？", "はい\nどうも。"]
)
def test_punctuation_and_long_vowels_do_not_make_another_text(text):
    assert digest(text).text_hash == digest("はいどうも").text_hash
    assert digest(text).text_hash != digest("はいどうぞ").text_hash


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("明日？", True),
        ("明日ですか。", True),
        ("予約したい", True),
        ("明日なんですけど…", True),
        ("明日は晴れです", False),
        ("予約したいと思った", False),
    ],
)
def test_a_question_or_a_request_is_known_by_its_ending(text, asks):
    assert digest(text).asks == asks


@pytest.mark.parametrize("marks", ["「」", "『』", "“”"])
def test_quoted_words_are_not_the_users_own(marks):
    assert "user_abusive" not in cue_names(f"題は{marks[0]}くたばれ{marks[1]}です")
    assert "user_abusive" in cue_names(f"{marks[0]}くたばれ{marks[1]}")


@pytest.mark.parametrize(("length", "quoted"), [(80, True), (81, False)])
def test_a_very_long_span_in_brackets_is_no_quotation(length, quoted):
    text = f"題は「{'山' * (length - 5)}、くたばれ」です"
    assert ("user_abusive" not in cue_names(text)) == quoted


@pytest.mark.parametrize(
    ("before", "after", "read"), [(12, 30, True), (16, 30, False), (30, 4, True), (30, 8, False)]
)
def test_only_the_ends_of_a_long_answer_are_read(before, after, read):
    sentence = "本日は晴天なりです。"
    text = f"{sentence * before}よくわかりません。{sentence * after}"
    assert ("agent_misunderstands" in cue_names(text, Role.AGENT)) == read


def test_an_answer_of_200_characters_is_read_whole():
    text = f"{'山' * 138}キャンセル".ljust(200, "川")
    assert READER.read(Role.AGENT, text).digest == digest(text)


def test_a_tone_of_the_whole_utterance_is_published_without_its_text():
    analysis = Analyzer().analyze("山田です。また寝坊した")
    analysis.evidence = (Evidence(Kind.TONE, analysis.text, 0, len(analysis.text), (), -0.7),)
    [phrase] = read_user(analysis)[0].affect.phrases
    assert (phrase.text, phrase.weight) == ("", -0.7)


def test_a_turn_cites_at_most_twelve_phrases():
    assert len(READER.read(Role.USER, "嬉しい！" * 20).affect.phrases) == 12
