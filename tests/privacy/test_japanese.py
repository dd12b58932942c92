import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaoiro.privacy import mask

CONTACTS = [
    ("090-1234-5678", "[電話番号]"),
    ("09012345678", "[電話番号]"),
    ("０９０－１２３４－５６７８", "[電話番号]"),
    ("０９０ー１２３４ー５６７８", "[電話番号]"),
    ("090 1234 5678", "[電話番号]"),
    ("090 - 1234 - 5678", "[電話番号]"),
    ("090.1234.5678", "[電話番号]"),
    ("090の1234の5678", "[電話番号]"),
    ("〇九〇一二三四五六七八", "[電話番号]"),
    ("03(1234)5678", "[電話番号]"),
    ("（０３）１２３４−５６７８", "[電話番号]"),
    ("0120-123-456", "[電話番号]"),
    ("+81 90-1234-5678", "[電話番号]"),
    ("090、1234、5678", "[電話番号]"),
    ("090〜1234〜5678", "[電話番号]"),
    ("03，1234，5678", "[電話番号]"),
    ("090★1234★5678", "[電話番号]"),
    ("090ハイフン1234ハイフン5678", "[電話番号]"),
    ("+81、90、1234、5678", "[電話番号]"),
    ("⓪⑨⓪①②③④⑤⑥⑦⑧", "[電話番号]"),
    ("4111,1111,1111,1111", "[番号]"),
    ("3782、822463、10005", "[番号]"),
    ("〒100、0001", "[郵便番号]"),
    ("josé@exämple.com", "[メール]"),
    ("taro@例え.jp", "[メール]"),
    ("1234-5678", "[番号]"),
    ("taro.y+shop@mail.example.co.jp", "[メール]"),
    ("ｔａｒｏ＠ｅｘａｍｐｌｅ．ｃｏｍ", "[メール]"),
    ("09012345678@example.ne.jp", "[メール]"),
    ("〒100-0001", "[郵便番号]"),
    ("〒１０００００１", "[郵便番号]"),
    ("１００－０００１", "[郵便番号]"),
    ("4111 1111 1111 1111", "[番号]"),
    ("４１１１－１１１１－１１１１－１１１１", "[番号]"),
    ("2012-3456-7890", "[番号]"),
    ("1234　5678　9012", "[番号]"),
    ("123456789012", "[番号]"),
]


@pytest.mark.parametrize(("written", "label"), CONTACTS)
@pytest.mark.parametrize("sentence", ["{}", "これは{}です", "{}、または{}まで"])
def test_numbers_and_addresses_are_masked_whole(sentence, written, label):
    assert mask(sentence.replace("{}", written)) == sentence.replace("{}", label)


@pytest.mark.parametrize(
    "marked",
    [
        "<山田太郎>です",
        "<山田　花子>です。予約を変えたい",
        "担当の<中山>から連絡がない",
        "東京の<佐藤>さんと<森>様",
        "<林>部長に伝えて",
        "<ゆい>ちゃんが泣いた",
        "<大地>くんの分も",
        "<小鳥遊遥翔>と申します",
        "はじめまして、<ぬまくら>と申します",
        "私の名前は<たなかゆうき>です",
        "名前は<月見里みのり>です",
        "名義は<ﾔﾏﾀﾞ ﾀﾛｳ>です",
        "氏名：<四月一日 空> 住所：未定",
        "私は<ポチョムキン>といいます",
        "<John Smith>さんですか",
        "<Ｔａｎａｋａ>様",
        "```<鈴木>の注文```",
        "<髙橋>です",
        "<松本>です",
        "<森>です",
        "<関>っていいます",
        "<𠮷田>ですが、予約の件で",
        "<德永>から聞きました",
        "<辻\U000e0100>です",
        "<森 花子>です",
        "山川商事の<関>でございます",
        "先ほど電話した<林>です",
        "はじめまして、<星>です",
    ],
)
def test_names_are_masked(marked):
    text = marked.replace("<", "").replace(">", "")
    expected = "".join(
        "[氏名]" if i % 2 else part for i, part in enumerate(marked.replace(">", "<").split("<"))
    )
    assert mask(text) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "暗証番号は<１２３４>、下4桁は<5678>",
        "認証番号は<123456>",
        "認証コード(6桁)は、たしか<123 456>です",
        "<123456>が確認コードです",
        "会員番号<AB-12345>",
        "PINは<1、2、3、4>",
        "暗証番号は<1234>、3回間違えた",
        "届いた数字は<660271>、会員証には<55120>とある",
        "口座番号<1234567>個人",
        "<1234567>年金の件",
        "<1234567>回答ください",
        "<1234567> 2個",
        "abc<1234567>def",
    ],
)
def test_numbers_with_a_label_or_beside_a_word_are_masked(marked):
    assert mask(re.sub("[<>]", "", marked)) == re.sub("<.*?>", "[番号]", marked)


@pytest.mark.parametrize(
    "address",
    ["たろう@example.jp", "山田太郎@例え.テスト", "たろう123＠example.jp", "タロウ.y@example.jp"],
)
@pytest.mark.parametrize("sentence", ["{}", "メールは{}です", "連絡先：{} まで"])
def test_addresses_in_japanese_are_masked_whole(sentence, address):
    assert mask(sentence.format(address)) == sentence.format("[メール]")


@pytest.mark.parametrize(
    "text",
    [
        "お客様、お疲れ様です。皆さんと店員さんと担当者様に同様の仕様を",
        "赤ちゃんとお母さんがたくさんいる",
        "東京から大阪までトヨタの車で行く",
        "営業部長と担任の先生",
        "大人2名様、子供お一人様",
        "お名前は何ですか",
        "名前は変更できますか",
        "2026-04-01 10:30に2名、2026/4/2まで",
        "1,280,000円と1280000円と3000-5000円",
        "東京です",
        "赤です",
        "一人です",
        "出身は松本です",
        "森ですか",
        "夕食の方です。世界に誇るようです",
        "1298、1398、1498円が口座から8800引かれ、番号を聞くのに120分待った",
        "1280000円以上、1234567人です",
        "1980、2500、3000円と2023、2024、2025年",
        "09:00〜18:00、10:00〜17:00",
        "01/02〜01/05、01/08",
        "0.5、0.25、0.125、0.1",
        "1,000,000,000,000円",
        "暗証番号を3回間違え、口座から100,000円を出せない",
        "エラーコード404、商品番号12345、電源コードは150cm",
        "ランチ@渋谷、りんご@1.5",
        "エラー404が3回出た。ｗｗｗ（＾＾）",
    ],
)
def test_ordinary_text_is_left_as_written(text):
    assert mask(text) == text


def test_a_name_in_the_middle_of_a_long_text_is_found():
    filler = "今日は晴れです。" * 300
    assert mask(f"{filler}鈴木が来た。{filler}") == f"{filler}[氏名]が来た。{filler}"


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", "a@", "1", "1-", "(", "あ", "ア", "山", "名前は", "様", "1、", "番号1", "あ@"],
)
def test_long_runs_do_not_hide_what_follows(unit):
    # A pattern that was quadratic in such a run would not finish within the test's time limit.
    assert mask(unit * 100_000 + "。電話は090-1234-5678").endswith("電話は[電話番号]")


@given(st.text(st.characters(), max_size=80), st.sampled_from(CONTACTS))
def test_no_surrounding_text_lets_a_contact_through(noise, contact):
    assert contact[0] not in mask(f"{noise}。{contact[0]}。{noise}")
