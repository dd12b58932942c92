"""Finds numbers and names in Japanese text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from kaoiro.privacy.shared import (
    CLOCK,
    DATE,
    FEWEST_SECRET_DIGITS,
    HALF_WIDTH,
    NAME,
    NUMBER,
    PHONE,
    POSTAL,
    Span,
    count_digits,
)
from mlask.lang.ja.tagger import may_be_surname, tokenize
from mlask.tokens import Token

# Digits in Japanese numbers. A number shorter than a postal code identifies nobody.
_POSTAL_DIGITS = 7
_POSTAL_HYPHEN_AT = 3  # 123-4567
_PHONE_DIGITS = (10, 11)  # a landline and a mobile; a shorter number with a unit is an amount
_MOST_NAME_TOKENS = 3  # the tagger splits a rare full name into about this many
_SHORTEST_CARD = 12  # a My Number; with a unit after it, it is three amounts
_PIECE_LENGTH = 500  # characters; the tagger reads a piece of this size whole

_KANJI = "[一-鿿々ヶ㐀-䶿\uf900-\ufaff\U00020000-\U0003ffff]"
_DIGITS = re.compile(r"(?:〒 ?|\+|\((?=\d{1,5}\)))?\d(?:[-\s().・/_の\u200b]{0,3}+\d)*+")
# Other separators also make lists, ranges and prices, so with them a number needs a known shape.
_GAP = r"(?:[\W_の]{1,3}+|ハイフン)"
_SHAPES = re.compile(
    rf"(?<![\d+])(?<!\d[,.])(?:(?P<phone>\+\d{{1,4}}(?:{_GAP}\d{{1,4}}){{2,4}}"
    rf"|0(?:(?![./]){_GAP}\d|\d){{9,10}})"
    rf"|(?P<card>\d{{4}}(?:(?:{_GAP}\d{{4}}){{2,3}}|{_GAP}\d{{6}}{_GAP}\d{{4,5}}))"
    rf"|(?P<postal>(?:(?<=郵便番号)|(?<=郵便番号[は: ])|〒 ?)\d{{3}}{_GAP}\d{{4}}))(?!\d)"
)
# Prices and years are the usual lists of four digits: 1980、2500、3000 and 2023、2024、2025.
_LIST = re.compile(r"(?:(?:[1-9]\d\d0|19\d\d|20[0-3]\d)\D*)+")
_UNIT = re.compile(
    r" ?(?:[円万億人件個回点年分秒枚台桁歳%]|時間|文字|ポイント|マイル|ドル|センチ|キロ|km)"
)
_LONG_UNITS = frozenset(
    {"年間", "分間", "秒間", "人分", "人前", "人中", "年度", "年代", "年生", "円玉"}
)
_MEASURE = re.compile(r"\d+(?:[ckm]?m|k?g|ml|[gmt]b)", re.IGNORECASE)
_LAST_GROUP = re.compile(r"\D*\d+(?:,\d{3})*(?:\.\d+)?$")
_UNIT_CONTEXT = 8  # characters; enough for the tagger to tell the unit 個 from the word 個人

# The labels are folded, so コード is コ-ド.
_LABEL = (
    r"(?:番号(?!札)|ばんごう|コ-ド|ナンバ-|パスワ-ド|パスキ-|暗証|あんしょう|認証|ワンタイム|数字|記号|店番"
    r"|口座(?!から|[にへ]|の?残)|(?:会員|保険|免許|社員|学生)証|診察券|パスポ-ト"
    r"|[下上末の]\d(?:桁|ケタ|けた)|末尾"
    r"|(?<![a-z])(?:id|pin|pw|otp|cv[vc]2?|no\.|(?:pass)?code|password|number|account)(?![a-z]))"
)
# What these number is the same for every customer.
_IMPERSONAL = re.compile(
    r"(?:エラ-|ステ-タス|商品|製品|品|型|部品|モデル|バ-ジョン|ポ-ト|ペ-ジ|郵便|jan|error|status|model)"
    r"[ の]?$",
    re.IGNORECASE,
)
_LONGEST_QUALIFIER = 8
_VALUE = rf"(?<![a-z\d])(?P<value>[a-z]{{0,8}}+-?\d(?:[a-z\d]|{_GAP}\d){{0,40}}+)"
_LABELLED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # The label may be followed by a length or a few words: 認証コード(6桁)は、たしか123456.
        rf"(?P<label>{_LABEL})(?=(?:\d(?:桁|ケタ|けた)|[^\d。!?]){{0,14}}?"
        rf"{_VALUE}(?!桁|ケタ|けた))",
        rf"{_VALUE}[」 ]?(?:が|は|という|って|の|is )[^\d。、!?]{{0,8}}?(?P<label>{_LABEL})",
    )
]
_ANY_LABEL = re.compile(_LABEL, re.IGNORECASE)

# The tagger reads only the ends of a long text, so it is given a piece at a time.
_PIECE = re.compile(rf".{{1,{_PIECE_LENGTH}}}(?:[。、！？\n]|\Z)|.{{1,{_PIECE_LENGTH}}}", re.DOTALL)
_HONORIFICS = frozenset({"さん", "様", "さま", "氏", "君", "くん", "ちゃん", "殿"})
_TITLES = frozenset({"先生", "先輩", "社長", "部長", "課長", "係長", "店長", "主任"})
# Before an honorific these name a role: 担当者さん, 本屋さん, 皆様, お疲れ様, 2名様.
_ROLE = re.compile(
    r"(?:.*[者員屋師士手長主客方家社店達名人]|皆|みな|奥|神|王|姫|娘|嫁|婿|孫|旦那|息子|子供|彼女?|親御?"
    r"|[父母兄姉弟妹]|[犬猫]|ねこ|わん|にゃん|おじい?|おばあ?|じい|ばあ|疲れ|苦労|担当|生徒|学生"
    r"|[俳声女]優|ユーザー?|スタッフ|オペレーター?|ドライバー|メーカー|ロボット|ボット|ai|bot)"
)
_WORD = rf"(?:{_KANJI}|[ァ-ヺーｦ-ﾟA-Za-z・])"
_FULL_NAME = rf"(?:{_WORD}{{1,20}}+(?: {_WORD}{{1,20}}+)?[ぁ-ゖ]{{0,4}}?|[ぁ-ゖー ]{{2,12}}?)"
_QUESTION = r"(?!何|なん|なに|どう|どの|どこ|どちら|まだ|ない|あり|秘密|内緒|必要|不要|変更|同じ)"
_INTRODUCTIONS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"(?:名前|なまえ|氏名|名字|苗字|名義人?|宛名|フリガナ|ふりがな)は[、 ]?「?{_QUESTION}"
        rf"({_FULL_NAME})(?=」|です|でござ|だよ|で、|とい|と言|って|に(?:なり|して)| *[。!(]| *$)",
        r"(?:名前|なまえ|氏名|名字|苗字|名義人?|宛名|フリガナ|ふりがな|\b(?i:name)) ?[:】] ?"
        r"([^\s、。,(:]{1,20}(?: [^\s、。,(:]{1,20}+(?!:))?)",
        rf"(?:^|(?<=[、。! 「はの]))({_FULL_NAME})」?と(?:申し|もうし)ま",
        rf"(?:私|わたし|僕|ぼく|俺)は[、 ]?「?({_FULL_NAME})」?(?:と|って)(?:いい|言い)ます",
    )
]
_BETWEEN_NAMES = ("\u3000", "・")
_ONE_KANJI = re.compile(_KANJI)
# A word that may be its speaker's name, as in 森です and 担当の松本ですが. The tagger decides.
_SELF = re.compile(
    rf"(?:^|(?<=[\W_はのもたるす]))(?P<word>(?:{_KANJI}|[ァ-ヺー]){{1,8}}+|[ぁ-ゖ]{{2,6}}?)"
    r"(?: (?P<given>\w{1,5}?))?"
    r"(?:です(?![かねと])|でございます|だけど|(?:と|って)(?:いい|言い)ます|という者)",
)
# After these, a speaker says who they are, so a given name or a rare surname is masked too.
_SPEAKER = re.compile(
    r"(?:(?:私|わたし|わたくし|僕|ぼく|俺|自分|当方|担当者?|本人|契約者|予約者|代表者?|姓)は"
    r"|(?:担当|[部課係社科室組店妻夫母父娘]|会員|契約者|息子|代理人?|保護者)の"
    r"|どうも|こんにちは|こんばんは|(?:はじ|初)めまして|もしもし|お世話にな(?:って(?:おり|い))?り?ます)\W?$"
)
_LONGEST_CUE = 12
# Names keep old and variant forms of kanji, for many of which the dictionary has no entry.
_VARIANTS = str.maketrans(
    "髙﨑嵜碕𠮷濵濱德邉邊齋齊澤廣國櫻瀨栁桒𣘺嶋嶌眞惠榮龍瀧黑增靑淸緖賴橫寬曻舘冨藏關淺條塲圡𡈽𠀋槗",
    "高崎崎崎吉浜浜徳辺辺斎斉沢広国桜瀬柳桑橋島島真恵栄竜滝黒増青清緒頼横寛昇館富蔵関浅条場土土丈橋",
)
_PLAIN_KANJI = {
    code: ord(unicodedata.normalize("NFC", chr(code))) for code in range(0xF900, 0xFB00)
} | _VARIANTS
# A variation selector picks a glyph for the kanji before it, as for the 辻 with one dot.
_SELECTORS = re.compile("[\ufe00-\ufe02\U000e0100-\U000e01ef]")


def numbers(folded: str, text: str) -> Iterator[Span]:
    if not _DIGITS.search(folded):
        return
    for pattern in DATE, CLOCK:
        folded = pattern.sub(lambda found: "日" * len(found[0]), folded)
    for found in _DIGITS.finditer(folded):
        start, written = found.start(), found[0]
        if _POSTAL_DIGITS <= count_digits(written) < min(_PHONE_DIGITS) and written[0] != "0":
            written = _without_amount(written, text, found.end())
        digits, end = count_digits(written), start + len(written)
        if digits < _POSTAL_DIGITS:
            continue
        if digits == _POSTAL_DIGITS and (written[0] == "〒" or written[_POSTAL_HYPHEN_AT] == "-"):
            yield start, end, POSTAL
        elif written[0] == "+" or (digits in _PHONE_DIGITS and written.lstrip("(")[0] == "0"):
            yield start, end, PHONE
        else:
            yield start, end, NUMBER
    for found in _SHAPES.finditer(folded):
        if found["postal"]:
            yield *found.span(), POSTAL
        elif found["phone"]:
            if count_digits(found[0]) >= min(_PHONE_DIGITS):
                yield *found.span(), PHONE
        elif not _LIST.fullmatch(found[0]) and not (
            _is_amount(text, found.end()) and count_digits(found[0]) == _SHORTEST_CARD
        ):
            yield *found.span(), NUMBER
    yield from _labelled_numbers(folded, text)


def _labelled_numbers(folded: str, text: str) -> Iterator[Span]:
    """Numbers that are too short to mask but for a word that names them, such as 暗証番号."""
    for pattern in _LABELLED if _ANY_LABEL.search(folded) else ():
        for found in pattern.finditer(folded):
            start, label = found.start("value"), found.start("label")
            if _IMPERSONAL.search(folded[max(label - _LONGEST_QUALIFIER, 0) : label]):
                continue
            value = _without_amount(found["value"], text, found.end("value"))
            if count_digits(value) >= FEWEST_SECRET_DIGITS and not _MEASURE.fullmatch(value):
                yield start, start + len(value), NUMBER


def _without_amount(written: str, text: str, end: int) -> str:
    """Digits that end at `end`, less their last group if it has a unit: 1234 of 1234、3回."""
    return _LAST_GROUP.sub("", written) if _is_amount(text, end) else written


def _is_amount(text: str, end: int) -> bool:
    """Whether a unit follows the number that ends here, and not a word such as 個人 or 年金."""
    after = text[end : end + _UNIT_CONTEXT].translate(HALF_WIDTH)
    if not (unit := _UNIT.match(after)):
        return False
    word = next((each for each in tokenize(f"5{after}") if each.end > unit.end()), None)
    return word is None or word.end == 1 + unit.end() or word.surface in _LONG_UNITS


def names(text: str) -> Iterator[Span]:
    plain = text.translate(_PLAIN_KANJI)
    if not _SELECTORS.search(plain):
        yield from _plain_names(plain)
        return
    places = [index for index, each in enumerate(plain) if not _SELECTORS.match(each)]
    places.append(len(plain))
    for start, end, label in _plain_names(_SELECTORS.sub("", plain)):
        yield places[start], places[end], label


def _plain_names(text: str) -> Iterator[Span]:
    half_width = text.translate(HALF_WIDTH)
    for pattern in _INTRODUCTIONS:
        for found in pattern.finditer(half_width):
            yield *found.span(1), NAME
    for found in _SELF.finditer(half_width):
        before = half_width[max(found.start() - _LONGEST_CUE, 0) : found.start()]
        if _is_own_name(found["word"], before):
            yield found.start(), found.end("given" if found["given"] else "word"), NAME
    for piece in _PIECE.finditer(text.replace("`", " ")):  # the tagger passes over code
        tokens, offset = tokenize(piece[0]), piece.start()
        named = [token.personal for token in tokens]
        for i, token in enumerate(tokens):
            if token.surface in _HONORIFICS or token.surface in _TITLES:
                named[i] = False
                first = _name_start(tokens, i)
                named[first:i] = [True] * (i - first)
        i = 0
        while i < len(tokens):
            if named[i]:
                first, i = i, _name_end(tokens, named, i)
                yield offset + tokens[first].start, offset + tokens[i].end, NAME
            i += 1


def _is_own_name(word: str, before: str) -> bool:
    """Whether the word before です is the speaker's name.

    The tagger takes 森 for a forest and 松本 for a city, but for people when さん follows. It does
    not do so for 東京, nor for 白 or 上, which the dictionary also lists as surnames.
    """
    first = tokenize(f"{word}さん")[0]
    if _SPEAKER.search(before):
        return first.personal or may_be_surname(word)
    if before.endswith(("は", "も")) or _ROLE.fullmatch(word):  # 出身は松本です, 夕食の方です
        return False
    return first.personal and first.end <= len(word) and may_be_surname(first.surface)


def _name_start(tokens: Sequence[Token], honorific: int) -> int:
    """The index of the first token of the name before an honorific, or `honorific` if none is."""
    first = honorific
    while first > max(honorific - _MOST_NAME_TOKENS, 0) and _may_be_in_name(tokens[first - 1]):
        first -= 1
    if 1 < first < honorific and tokens[first - 1].surface in _BETWEEN_NAMES:
        before = tokens[first - 2]
        if before.pos == "名詞" and before.subpos != "数詞" and not before.native:
            first -= 2  # John Smithさん
    if first == honorific:  # the tagger takes many names in kana for verbs: ゆいちゃん
        kana = honorific and tokens[honorific].pos == "接尾辞" and tokens[honorific - 1]
        if not kana or kana.pos not in ("動詞", "形容詞", "副詞", "感動詞", "形状詞"):
            return honorific
        first -= 1
    last = tokens[honorific - 1]
    if last.subpos == "固有名詞":
        return first
    polite = first > 0 and tokens[first - 1].surface in ("お", "ご", "御")
    if polite or _ROLE.fullmatch(last.surface):
        return honorific
    if tokens[honorific].surface in _TITLES and last.reading and len(last.surface) > 1:
        return honorific  # 営業部長, but not 森部長
    return first


def _may_be_in_name(token: Token) -> bool:
    if token.surface in _HONORIFICS or token.subpos == "数詞":
        return False
    return token.pos == "名詞" or (token.pos == "接尾辞" and token.surface in "子美太也香奈")


def _name_end(tokens: Sequence[Token], named: Sequence[bool], i: int) -> int:
    """The index of a full name's last token. The dictionary often knows only half of a name."""
    while i + 1 < len(tokens):
        ahead = i + 1 + (tokens[i + 1].surface in _BETWEEN_NAMES and i + 2 < len(tokens))
        token = tokens[ahead]
        unlisted = _may_be_in_name(token) and (
            token.subpos == "固有名詞"
            or not token.reading
            or (_ONE_KANJI.fullmatch(token.surface) and token.surface not in "宛家製社店")
        )
        if not (named[ahead] or unlisted):
            break
        i = ahead
    return i
