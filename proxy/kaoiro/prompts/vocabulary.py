"""The words with which prompts label their parts and name their job, in English and Japanese."""

import re
from enum import Enum, auto


class Label(Enum):
    USER = auto()
    AGENT = auto()
    STEP = auto()
    """A step of an agent that calls tools in text."""
    WORDS = auto()
    ANSWER = auto()
    CONTEXT = auto()
    INSTRUCTIONS = auto()
    METADATA = auto()
    OTHER = auto()
    END = auto()
    """A closing tag, a rule or a fence."""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# The first match wins. A label's last word says most about it: "the user's question" is a question.
_LABELS = [
    (Label.USER, _pattern(r"^(user|human|customer|ユーザー?|お客(様|さま)|顧客|利用者|人間)$")),
    (
        Label.AGENT,
        _pattern(
            r"^(assistant|ai|(chat)?bot|agent|model|staff"
            r"|(ai)?アシスタント|(チャット)?ボット|エージェント|オペレーター?|サポート|スタッフ)$"
        ),
    ),
    (Label.STEP, _pattern(r"^(thought|action( input)?|observation|思考|行動|観察)$")),
    (
        Label.INSTRUCTIONS,
        _pattern(r"(instructions?|rules|guidelines|constraints|指示|ルール|制約|条件)$"),
    ),
    (
        Label.WORDS,
        _pattern(
            r"(\b(question|query|message|input|request|inquiry|utterance|task|says|said|asks)"
            r"( is)?|質問文?|発言|発話|メッセージ|入力文?|クエリ|問い?合わ?せ|ご相談)(内容|です)?$"
        ),
    ),
    (Label.ANSWER, _pattern(r"(\b(answer|response|reply)|回答文?|応答|返答|返信|答え)$")),
    (
        Label.CONTEXT,
        _pattern(
            r"\b(context|documents?|docs|faqs?|sources?|references?|knowledge|results?|passages?"
            r"|memory|memories|summary|history|conversation|transcript|chat|profile"
            r"|(relevant|retrieved) (information|content|articles|excerpts))\b"
            r"|faq|資料|文書|参考|コンテキスト|文脈|検索結果|ナレッジ|ドキュメント|マニュアル"
            r"|履歴|要約|会話|やり取り|関連情報|(顧客|会員|ユーザー)情報"
        ),
    ),
    (
        Label.METADATA,
        _pattern(r"\b(time(stamp)?|date(time)?|metadata|reminder|locale)\b|時刻|日時"),
    ),
]


_SENTENCE_SPACES = 4


def label_of(name: str) -> Label:
    name = name.replace("_", " ").replace("-", " ").strip()
    label = next((label for label, pattern in _LABELS if pattern.search(name)), Label.OTHER)
    # "Here are the rules for your answer:"
    return Label.INSTRUCTIONS if label is Label.ANSWER and is_sentence(name) else label


def is_sentence(name: str) -> bool:
    return name.count(" ") >= _SENTENCE_SPACES


# Of the names that have these labels, the ones that apps use and users seldom do.
_WHOSE = r"(user|customer|human|new|latest|current|follow[ -]?up|original|initial)(['’]s)?"
QUESTION = _pattern(
    rf"(?<![a-z])(question|query|inquiry|utterance)( is)?$|(?<![a-z]){_WHOSE}[ _-]"
    r"(message|input|request|task|says|said|asks)( is)?$"
)
DOCUMENTS = _pattern(
    r"(?<![a-z])(context|documents?|docs|faqs?|knowledge|passages|sources|references|memories"
    r"|(search|retrieval|web)[ _-]results?|(retrieved|relevant|reference)[ _-](?!n[ou]|id|code)\w+"
    r"|(chat|conversation)[ _-](history|summary)|(user|customer)[ _-](profile|memory)"
    r"|(chat|conversation) (so far|to date)|summary of the (\w+ )?(chat|conversation))(?![a-z])"
)
APP_METADATA = _pattern("reminder|metadata|current|today|timestamp|locale")

JAPANESE = re.compile(r"[ぁ-ヿ一-鿿]")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_ENGLISH_WORDS = re.compile(r"[a-z]{2} [a-z]{2,20} |\(ツ\)")
ENGLISH_SENTENCE = re.compile(r"\W{0,8}[A-Za-z][a-z'’]*(?:[ ,]+[A-Za-z'’\"-]+){2}")


def has_japanese_text(text: str) -> bool:
    """A Japanese word in an English sentence does not count, nor does the shrug ¯\\_(ツ)_/¯."""
    if text.isascii():
        return False
    return bool(_HIRAGANA.search(text)) or any(
        JAPANESE.search(line) and not _ENGLISH_WORDS.search(line) for line in text.splitlines()
    )


# Work that an app has a model do on the chat, as opposed to taking part in it.
TASK = _pattern(
    r"\b(classif|categori[sz]|summari[sz]|re-?(writ|phras|formulat|word|stat)|paraphras|condens|extract"
    r"|translat|moderat|grad(e|er|ing)\b|judg(e|ing)\b|evaluat|assess|detect"
    r"|rout(e|ing) (the|each|a|user|incoming)|(a|the|query|intent|request) router\b"
    r"|(check|decide|determine|identify) (if|whether|which)|stands?[- ]?alone"
    r"|(write|create|generate|give|suggest|with) (\w+,? ){0,5}title\b"
    r"|search[ _]quer|(do not|don't|never) (answer|reply|respond) (it|to it|the (question|user))"
    r"|(write|create|generate|produce|extend|update) (\w+ ){0,4}(summary|quer(y|ies)|questions)"
    r"|(alternative|different) (versions|questions|phrasings)|(select|choose|pick) (the|one|which))"
    r"|(分類|要約|判定|判別|採点|評価|抽出|翻訳|英訳|変換|検査|審査|検出)(し|す|せよ|器|係|者|役|担当)"
    r"|振り分け|書き(換え|直)|言い換え|検索クエリ|タイトルを|要約を|にまとめ|(質問|クエリ)文?を(作成|生成)|独立した質問"
)
CONVERSE = _pattern(
    r"\b(answer|respond|reply|help|assist|support|talk)(s|ing)?\b|答え(?!な|ず)|回答(?!しな|せず)|返[答信]|応答|応対|対応|案内|サポート"
)
# The model is given a part to play. With no task beside it, that part is to talk with the user.
ROLE = _pattern(r"あなたは|として(振る舞|ふるま)|\byou('re| are) |\bact as ")
ANSWER_VERB = _pattern(r"\b(answer|respon[ds]e?|reply)\b|答え|回答|返答|返信|応答|応対")
# An answer that a program will parse.
MACHINE_FORMAT = _pattern(
    r"\byes\W{1,3}(or\W{1,3})?no\b|\b(one|single) (word|label)\b"
    r"|\b(only|just) (with )?(the|a|one) (\w+ )?(label|category|number|score|name|query|title)"
    r"|\b(output|return|print) (only|just|exactly) \W?(?-i:[A-Z]{2,})\b"
    r"|(ラベル|カテゴリー?|名|数字|番号|語|クエリ)(だけ|のみ)を?(出力|返|答)|[一1]語で"
    r"|[A-Za-z」と] ?(だけ|のみ)を?出力"
    r"|はい」?(か|または)「?いいえ」?(だけ|のみ)?で(答えて|回答し|出力)"
)
JSON_FORMAT = _pattern(r"\bjson\b")
# A system prompt that may hold earlier turns, or a summary of them.
EARLIER_CHAT = re.compile(
    r"[Cc]hat|[Cc]onversation|[Ss]ummary|[Hh]istory|会話|履歴|要約|これまで|やり取り"
)
# A mention of the chat itself, as the material for a task.
THE_CHAT = _pattern(
    r"\b(conversation|chat|dialog(ue)?|transcript|messages?|above|so far|question|query)\b"
    r"|(以下|次|下記|上記|以上|これまで|ここまで|この)の?\w{0,6}"
    r"(会話|チャット|やり取り|対話|履歴|質問|発言|発話|問い?合わ?せ|メッセージ|回答|入力)"
)
# The field of a JSON answer that holds the words for the user.
ANSWER_FIELD = (
    r"(?:\w*(?:answer|reply|response|message)(?:_?text|_to_\w+)?|text|content|回答|返答|応答)"
)
