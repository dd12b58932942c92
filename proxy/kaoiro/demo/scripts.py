"""What the demo's customers and its bot say, in each language. All of it is model-written."""

from collections.abc import Sequence
from typing import NamedTuple


class CustomerLines(NamedTuple):
    content: Sequence[str]
    won_back: Sequence[str]
    asks_for_a_person: Sequence[str]
    to_staff: Sequence[str]
    while_waiting: str
    to_the_bot: str
    """After the hand-back."""


class BotLines(NamedTuple):
    answers: Sequence[tuple[Sequence[str], str]]
    """Each with the keywords that call for it."""
    lost: str
    about_anything: str
    """This and the next replace `lost` when the bot has been given a hint."""
    about_a_parcel: str
    parcel: str


CUSTOMERS = {
    "ja": CustomerLines(
        content=(
            "こんにちは！",
            "ギフト用のラッピングはできますか？",
            "わあ、カードも付くんですね！うれしいです、ありがとう！",
        ),
        won_back=(
            "窓口は何時までですか？",
            "先週頼んだ荷物がまだ届きません。",
            "だから、荷物が届かないって言ってるんです。もう、イライラするなあ！",
            "注文番号は4021です。",
            "よかった、安心しました！ありがとう、助かりました。",
        ),
        asks_for_a_person=("送料はいくらですか？", "担当者につないでください。"),
        to_staff=(
            "届いた花瓶が割れていました。交換していただけますか？",
            "ありがとうございます、助かりました！",
        ),
        while_waiting="はい、お願いします。",
        to_the_bot="窓口は何時までですか？",
    ),
    "en": CustomerLines(
        content=(
            "Hello!",
            "Can you gift wrap an order?",
            "Oh, and it comes with a card! That's lovely, thank you!",
        ),
        won_back=(
            "What are your opening hours?",
            "The parcel I ordered last week hasn't arrived.",
            "I just told you, my parcel hasn't come. This is useless!",
            "The order number is 4021.",
            "Phew, what a relief! Thanks, that was really helpful.",
        ),
        asks_for_a_person=("How much is shipping?", "Could I talk to a real person, please?"),
        to_staff=(
            "The vase arrived in pieces. Could you replace it?",
            "Thank you, that's a great help!",
        ),
        while_waiting="Yes, please.",
        to_the_bot="What are your opening hours?",
    ),
}

BOT = {
    "ja": BotLines(
        answers=(
            (("ありがと", "助か"), "お役に立ててうれしいです。またいつでもどうぞ。"),
            (("担当", "オペレーター", "人間"), "承知しました。担当者におつなぎします。"),
            (("こんにちは", "はじめまして"), "こんにちは。かおいろ商店です。ご用件をどうぞ。"),
            (("送料",), "送料は全国一律500円で、5,000円以上のご注文は無料です。"),
            (("ギフト", "ラッピング"), "ギフト包装は無料です。メッセージカードもお付けできます。"),
            (("営業", "何時"), "窓口は平日の9時から18時までです。"),
            (("支払", "カード"), "クレジットカード、コンビニ払い、代金引換がお使いいただけます。"),
            (("番号",), "確認できました。お荷物は本日の夕方にお届けする予定です。"),
        ),
        lost="申し訳ありません、よくわかりませんでした。別の言い方でお試しください。",
        about_anything="行き違いがあったようです。送料、お支払い、お荷物のうち、どれについてでしょうか？",
        about_a_parcel=(
            "お荷物のことですね。こちらで直接お調べしますので、ご注文の番号を教えていただけますか？"
        ),
        parcel="荷物",
    ),
    "en": BotLines(
        answers=(
            (("thank",), "I'm glad I could help. Come back any time."),
            (("person", "human", "agent"), "Of course. I'll pass you to a member of our team."),
            (("hello", "good morning"), "Hello, and welcome to the Kaoiro Shop. How can I help?"),
            (("shipping",), "Shipping is 500 yen, and free for orders of 5,000 yen or more."),
            (("gift", "wrap"), "Gift wrapping is free, and we can add a message card."),
            (("hours", "open"), "We are open on weekdays from 9 to 6."),
            (("pay", "card"), "You can pay by credit card, at a convenience store or on delivery."),
            (("number",), "I have found it. Your parcel will be delivered this evening."),
        ),
        lost="Sorry, I didn't understand that. Please try saying it another way.",
        about_anything="Let me get this right. Is it about shipping, payment or a parcel?",
        about_a_parcel="So it is about your parcel. I can look it up: what is the order number?",
        parcel="parcel",
    ),
}
