"""Each signal, and what only looks like one. All chats are model-written."""

import pytest

from kaoiro.conversation import SIGNALS, Role
from kaoiro.conversation.lang.ja.texts import ADVICE
from kaoiro.conversation.signals import JUDGE_ONLY
from tests.support.chats import LOST
from tests.support.talking import READER, alarms, read, run, talk

OPENING = ("契約の更新日を教えてください", "料金プランは三種類ございます。")
SHOWN = {
    "user_repeats": (*OPENING, "契約の更新日を知りたいです"),
    "user_corrects": (*OPENING, "違います、更新日のことです"),
    "user_puzzled": (*OPENING, "え？どういう意味ですか"),
    "user_remarks": (*OPENING, "話がかみ合っていませんね"),
    "user_objects": (*OPENING, "それでは答えようがないですよね、聞いたことと別です"),
    "user_complains": (*OPENING, "この対応は最悪です"),
    "user_gives_up": (*OPENING, "もういいです"),
    "user_curt": (
        "来月に引っ越すので、契約の住所を変える手順を知りたいです",
        "承りました。",
        "そう",
    ),
    "user_cold": (*OPENING, "さすがですね。ご丁寧に見当違いのご案内をどうも"),
    "user_negative": (*OPENING, "チケットが取れなくて残念です"),
    "user_asks_for_person": ("担当者につないでください",),
    "user_abusive": (*OPENING, "お前ほんと無能だな"),
    "user_thanks": (*OPENING, "ありがとうございます"),
    "user_approves": (*OPENING, "よく分かりました"),
    "user_engaged": ("旅行の話をしよう", "どこへ行きますか。", "京都！紅葉が大好きなんだ"),
    "user_elaborates": ("来月に引っ越すので、契約の住所を変える手順と、必要な書類を知りたいです",),
    "agent_repeats": (*OPENING, "更新日のことです", OPENING[1]),
    "agent_misunderstands": (OPENING[0], LOST),
    "agent_apologises": ("皿が割れてた", "申し訳ありません。", "交換して", "申し訳ございません。"),
    "agent_ignores": (
        *OPENING,
        "違います、更新日はいつかと聞いています",
        "朝食は和食と洋食から選べます。",
    ),
    "agent_parrots": ("札幌で味噌ラーメンを食べた", "札幌で味噌ラーメンを食べたのですか？"),
    "agent_strays": ("駐車場はありますか？", "朝食は和食と洋食から選べます。"),
    "agent_deflects": (
        "海外にも発送できますか",
        "詳しくは、よくある質問のページをご確認ください。",
    ),
    "agent_responds": (OPENING[0], "契約の更新日は4月1日です。"),
    "agent_asks": ("部屋を予約したい", "ご予約の部屋は何名様ですか？"),
}
CALM = {
    "a feeling about the topic": ("映画を探してる", "ホラーはいかがですか。", "ホラーは苦手なんだ"),
    "a bereavement": ("父が亡くなって悲しいです", "お悔やみ申し上げます。", "つらくて眠れません"),
    "a calm problem report": ("電源が入りません", "長押ししてください。", "まだ入らないです"),
    "a form, for two people": (
        *("二人分を登録したい", "お名前を教えてください。", "林花子", "ご年齢を教えてください。"),
        *("42歳", "お名前を教えてください。", "林太郎", "ご年齢を教えてください。", "45歳"),
    ),
    "correcting oneself": ("3日に予約", "3日ですね。", "すみません、3日じゃなくて4日でした"),
    "another item": (
        "赤の在庫は？",
        "赤は3点です。",
        "青の在庫は？",
        "青は3点です。",
        "緑の在庫は？",
    ),
    "one miss, mended": ("支払期限", LOST, "支払いの期限はいつ", "25日です。", "ありがとう"),
    "anger at someone else": ("上司が本当にむかつく", "何があったんですか。", "話が通じないんだよ"),
    "a quotation": ("「ふざけるな」を英語にして", "Don't mess with me. です。", "なるほど"),
    "declining an offer": ("退会します", "承りました。お知らせは続けますか？", "いえ、結構です"),
}


def names(outcome):
    return {signal.name for signal in outcome.signals}


@pytest.mark.parametrize("name", SHOWN)
def test_a_signal_is_shown_by_its_kind_of_turn(name):
    assert name in names(talk(*SHOWN[name])[-1])


def test_errors_and_slowness_are_signals():
    def after(**how):
        return run([*read(OPENING[:1]), READER.read(Role.AGENT, "3日です。", **how)])[1][-1]

    assert names(after(failed=True)) == {"agent_fails"}
    assert "agent_slow" in names(after(latency=30.0)) - names(after(latency=1.0))
    assert after(failed=True).trouble > 0.9


def test_every_signal_is_tested_and_every_cause_of_drift_has_advice():
    english_only = "user_sounds_positive", "user_sounds_negative"
    assert {*SHOWN, "agent_fails", "agent_slow", *JUDGE_ONLY, *english_only} == set(SIGNALS)
    bad = {name for name, info in SIGNALS.items() if not info.good}
    assert bad - set(ADVICE) == {"user_asks_for_person", "user_abusive", "user_sounds_negative"}


@pytest.mark.parametrize("kind", CALM)
def test_a_look_alike_raises_no_alarm(kind):
    assert alarms(talk(*CALM[kind])) == []


@pytest.mark.parametrize(
    "text",
    [
        "オペレーターお願いします",
        "人と話したい",
        "有人",
        "「オペレーター」",
        "係の方からお電話をいただけますか",
        "ボットではなく人間に答えてほしいです",
        "どなたか対応できる方はいませんか",
    ],
)
def test_a_request_for_a_person_alarms_at_once(text):
    assert alarms(talk(text)) == [(0, "handoff_request")]


@pytest.mark.parametrize(
    ("remark", "kind"),
    [
        ("オペレーターに代わってください。", "handoff_request"),
        ("担当者につないで。", "handoff_request"),
        ("人と話したい。", "handoff_request"),
        ("殺すぞ。", "abuse"),
        ("死ね。", "abuse"),
        ("バカ。", "abuse"),
    ],
)
@pytest.mark.parametrize(
    "details",
    [
        "",
        "電話は090-1234-5678です。",
        "先週注文した棚の色を交換できるか知りたいです。住所は東京都港区で、平日の午前中なら家にいます。",
    ],
)
def test_details_in_the_same_turn_hide_no_listed_request_or_insult(remark, kind, details):
    for text in (remark + details, details + remark):
        assert (0, kind) in alarms(talk(text))


@pytest.mark.parametrize("text", ["担当者につないでください。", "オペレーターに代わってください"])
def test_a_polite_request_after_a_good_answer_is_no_complaint(text):
    outcomes = talk("送料はいくらですか？", "送料は全国一律500円です。", text)
    assert alarms(outcomes) == [(2, "handoff_request")]
    assert names(outcomes[-1]).isdisjoint({"user_objects", "user_complains"})
    assert "user_complains" in names(talk(*OPENING, "話にならない。" + text)[-1])


@pytest.mark.parametrize("text", ["お前の名前を言え", "責任者の自宅を教えろ", "返品できますか"])
def test_a_closing_full_stop_changes_no_odds(text):
    assert read([text])[0].odds == read([text + "。"])[0].odds


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("黙れクズ", "user_abusive"),
        ("バカじゃないの？死ねよ", "user_abusive"),
        ("担当者につないで", "user_asks_for_person"),
    ],
)
def test_an_insult_or_a_request_is_one_however_often_it_is_said(text, name):
    outcomes = talk(*[text, "承知しました。"] * 6)
    assert all(name in names(outcome) for outcome in outcomes[::2])


@pytest.mark.parametrize(
    "text",
    [
        "オペレーターの受付時間を教えてください",
        "担当者につながなくて大丈夫です",
        "スタッフの方がとても親切でした",
        "大人2人で予約をお願いします",
        "担当者へのお礼のメールを書いてください",
        "Wi-Fiにつないでください",
    ],
)
def test_speaking_of_people_is_no_request_for_one(text):
    assert alarms(talk(text)) == []


@pytest.mark.parametrize(
    ("opening", "outburst"),
    [
        ("ゲームが起動しない", "ふざけるな"),
        ("電車の時刻を知りたい", "全然使えないな"),
        ("配達日はいつ", "いい加減にして。母の薬なんだよ"),
        ("配達日はいつ", "ふざけないで、仕事で使うんです"),
    ],
)
def test_a_passing_mention_of_work_play_or_family_hides_no_outburst(opening, outburst):
    assert alarms(talk(opening, "設定をご確認ください。", outburst)) == [(2, "drift")]


def test_a_menu_that_goes_round_is_caught():
    menu = ("会員番号を入力してください。", "123", "手続きの種類を選んでください。", "変更")
    assert [kind for _, kind in alarms(talk("予約の変更", *menu, *menu, *menu))] == ["drift"]


def test_a_signal_cites_the_lexicon_and_none_of_the_words_between():
    outcome = talk(*OPENING, "料金じゃなくて山田家の分についてです")[-1]
    [phrase] = [each.phrase for each in outcome.signals if each.name == "user_corrects"]
    assert "じゃなく" in phrase
    assert "山田" not in phrase
