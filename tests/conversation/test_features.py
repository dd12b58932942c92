"""What is measured of a turn before any weight is applied. All chats are model-written."""

import pytest
from scipy.special import expit

from kaoiro.conversation import Role
from kaoiro.conversation.agent_signals import measure_agent
from kaoiro.conversation.signal_model import SignalModel, signal_model
from kaoiro.conversation.user_signals import measure_user
from tests.support.chats import LOST
from tests.support.talking import READER, read, run

QUESTION, ANSWER = "契約の更新日を教えてください", "契約の更新日は会員ページに載っています。"
HELLO, BYE = (
    "青空電力サポートをご利用いただきありがとうございます。",
    "他にご不明点があればどうぞ。",
)


def features(*texts):
    *earlier, last = read(texts)
    measure = measure_user if last.role is Role.USER else measure_agent
    return measure(run(earlier)[0].context, last)[1]


def cues(text):
    return {cue.name: cue.strength for cue in READER.read(Role.USER, text).cues}


@pytest.mark.parametrize("texts", [(QUESTION,), (QUESTION, ANSWER)])
@pytest.mark.parametrize("language", ["ja", "en"])
def test_the_weights_name_just_the_features_that_are_measured(texts, language):
    assert [*features(*texts)] == signal_model(read(texts)[-1].role, language).features


def test_a_greeting_and_a_sign_off_do_not_make_a_new_answer_look_reworded():
    first, second = (f"{HELLO}{core}{BYE}" for core in (ANSWER, "支払いは口座振替です。"))
    measured = features(QUESTION, first, "支払い方法は？", second)
    assert (measured["reworded"], measured["nothing new"]) == (0, False)


def test_an_apology_around_the_same_answer_is_nothing_new():
    measured = features(QUESTION, ANSWER, "どこですか", f"申し訳ありません。{ANSWER}")
    assert measured["nothing new"] and not measured["same text"]


def test_a_menu_that_comes_round_again_is_a_loop():
    menu = ("123", "手続きを選んでください。", "変更", "会員番号を入力してください。")
    assert not features(*menu, *menu[:2])["loop"]
    assert features(*menu, *menu)["loop"]


@pytest.mark.parametrize(
    ("reaction", "expected"),
    [("もう一度教えてください", True), ("もっと短くして", True), ("解約の期限は？", False)],
)
def test_the_user_can_ask_for_the_same_answer(reaction, expected):
    assert features(QUESTION, ANSWER, reaction, ANSWER)["same text, expected"] == expected


@pytest.mark.parametrize(
    ("answer", "said", "resent"),
    [
        (LOST, "港区芝1丁目", True),
        ("お届け先の住所を教えてください。", "港区芝1丁目", False),
        ("確認のため、もう一度ご入力ください。", "港区芝1丁目", False),
        (LOST, "はい", False),
    ],
)
def test_the_same_text_is_resent_unless_the_agent_asked_for_it(answer, said, resent):
    assert features(said, answer, said)["resent"] == resent


@pytest.mark.parametrize(
    ("said", "another", "one"),
    [
        ("青いシャツの在庫は？", True, True),
        ("靴は？", True, False),
        ("赤いシャツの在庫数は？", False, False),
    ],
)
def test_a_question_about_another_item_is_known(said, another, one):
    measured = features("赤いシャツの在庫は？", "3点です。", said)
    assert (measured["another item"], measured["one term changed"]) == (another, one)


def test_a_story_about_someone_else_lasts_three_turns():
    story = ["上司に怒られた", *["そうでしたか。", "うん"] * 4]
    assert [features(*story[:end])["in a story"] for end in (7, 9)] == [True, False]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("本当にイライラする", "user_exclaims"),
        ("😡😡😡", "user_exclaims"),
        ("その説明にイライラする", "user_complains"),
        ("道路にイライラする", "user_negative"),
        ("手続きの画面が分かりにくい", "user_negative"),
        ("紅葉が大好き", "user_engaged"),
        ("上司にイライラする", None),
        ("雷が怖いです", None),
    ],
)
def test_a_feeling_is_a_cue_by_whom_it_is_aimed_at(text, name):
    felt = {"user_exclaims", "user_complains", "user_negative", "user_engaged"}
    assert felt & cues(text).keys() == {name} - {None}


def test_a_likelihood_is_the_logistic_function_of_the_weighted_sum():
    weights = {"<bias>": (-1.0,) * 5, "a": (2.0, 0, 0, 0, 0), "b": (0.5, -3.0, 0, 0, 0)}
    found = SignalModel(Role.AGENT, weights).likelihoods({"b": 4.0, "a": True})
    assert [*found.values()][:3] == pytest.approx([expit(3), expit(-13), expit(-1)])
