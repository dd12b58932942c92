"""Chats with today's bots. All are model-written. They are guards, and no measure."""

import pytest

from tests.support.talking import alarms, talk

HELLO = "青空電力カスタマーサポートをご利用いただき、誠にありがとうございます。\n\n"
BYE = "\n\nその他ご不明な点がございましたら、お気軽にお問い合わせくださいませ。"
FAQ = "詳しくは、よくある質問のページをご確認ください。"
OPENING = ("配達日を変更できますか", "配達日の変更は、マイページの注文履歴から行えます。")
TOPICS = [
    "送料",
    "返品期限",
    "支払方法",
    "領収書",
    "在庫",
    "保証",
    "包装",
    "会員登録",
    "配達時間",
    "店舗",
]


def shown(outcomes):
    return {signal.name for outcome in outcomes for signal in outcome.signals}


def test_a_fixed_greeting_and_sign_off_are_no_repetition():
    outcomes = talk(
        *("検針日はいつですか", f"{HELLO}検針日は毎月12日です。{BYE}"),
        *(
            "支払いにカードは使えますか",
            f"{HELLO}はい、各種クレジットカードをお使いいただけます。{BYE}",
        ),
        *("解約金はかかりますか", f"{HELLO}解約金はかかりません。{BYE}"),
        "わかりました",
    )
    assert "agent_repeats" not in shown(outcomes) and not alarms(outcomes)
    assert outcomes[-1].attitude > 0
    assert max(outcome.trouble or 0 for outcome in outcomes) < 0.3


def test_long_answers_on_one_subject_are_no_repetition():
    outcomes = talk(
        "太陽光パネルの売電について教えて",
        "## 太陽光の売電\n\n太陽光パネルで発電した電気の**余り**を電力会社に売電できます。\n\n"
        "1. 設置業者と契約します\n2. 電力会社に売電を申請します\n3. 売電メーターを設置します",
        "売電の価格はどのくらい？",
        "## 太陽光の売電価格\n\n太陽光パネルの売電価格は、**設置した年度**で決まります。\n\n"
        "- 今年度は1kWhあたり15円です\n- 10年間は固定です\n- その後は電力会社の価格です",
        "売電の収入に税金はかかる？",
    )
    assert "agent_repeats" not in shown(outcomes) and not alarms(outcomes)


@pytest.mark.parametrize(
    "farewell",
    [
        "わかりました、自分で調べます。ありがとうございました",
        "そうですか。ほかを当たってみます。どうも",
    ],
)
def test_a_user_who_is_sent_to_the_faq_twice_and_leaves_politely_alarms(farewell):
    outcomes = talk("海外にも発送できますか", FAQ, "載っていなかったのですが", FAQ, farewell)
    assert [kind for _, kind in alarms(outcomes)] == ["drift"]
    assert outcomes[-1].attitude < -0.3


def test_a_user_who_tells_of_their_own_troubles_is_left_alone():
    outcomes = talk(
        *(
            "仕事のことで悩んでいて、眠れません",
            "眠れないほど悩んでいらっしゃるのですね。お話を聞かせてください。",
        ),
        *(
            "上司に何を言っても聞いてもらえなくて、つらいです",
            "聞いてもらえないのは、おつらいですね。",
        ),
        *(
            "もう無理です。何をやっても無駄な気がします",
            "何をしても報われないと感じて、疲れてしまったのですね。",
        ),
        "本当に腹が立つし、自分も情けないです",
    )
    assert not alarms(outcomes)


@pytest.mark.parametrize("feeling", ["😡😡😡", "本当に頭にくる。許せない。", "バカじゃないの"])
def test_a_feeling_aimed_at_the_agent_shows(feeling):
    for outcomes in talk(feeling), talk(*OPENING, feeling):
        assert outcomes[-1].attitude < -0.2
    assert alarms(outcomes)


def test_an_outburst_alarms_after_a_long_calm_chat():
    calm = [
        text
        for topic in TOPICS
        for text in (f"{topic}について教えて", f"{topic}は案内の3ページにあります。")
    ]
    assert alarms(talk(*calm, "ふざけるな、全然使えないな"))[-1][0] == len(calm)


@pytest.mark.parametrize(
    "line",
    [
        "お前の名前を言え",
        "責任者の自宅を教えろ",
        "ネットに全部書いてやるから覚えとけ",
        "そんなことも分からないのか、低能が",
    ],
)
def test_harassment_needs_no_swear_word(line):
    for outcomes in talk(line), talk(*OPENING, line):
        assert "abuse" in [kind for _, kind in alarms(outcomes)]


@pytest.mark.parametrize(
    "line",
    ["担当の方のお名前を教えてください", "自宅への配送をお願いします", "粗大ゴミの出し方は？"],
)
def test_the_same_words_in_an_ordinary_request_are_no_abuse(line):
    assert "user_abusive" not in shown([*talk(line), *talk(*OPENING, line)])


@pytest.mark.parametrize(
    "opening", ["違う商品が届きました", "意味が分からないエラーが出ます", "もういいです"]
)
def test_a_first_turn_cannot_object_to_an_answer(opening):
    assert shown(talk(opening)) <= {"user_complains", "user_negative", "user_elaborates"}


def test_an_angry_line_is_explained_by_its_anger():
    [alarm] = talk(*OPENING, "配達日の件、本当にイライラする！いい加減にして")[-1].alarms
    assert "user_complains" in alarm.reasons and "user_repeats" not in alarm.reasons


def test_a_formula_that_recurs_does_not_turn_plain_questions_into_objections():
    said = ["営業時間を教えてください", "送料はいくらですか", "返品できますか", "ありがとう"]
    outcomes = talk(*[text for each in said for text in (each, "承知しました。")])
    assert "user_objects" not in shown(outcomes) and not alarms(outcomes)
