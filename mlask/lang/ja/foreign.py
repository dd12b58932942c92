"""Whether a text is Japanese, or clearly in another language."""

import re

from mlask.language import Fit
from mlask.tokens import SPACE, TaggedText

# A ツ alone is part of a face: ¯\_(ツ)_/¯.
SCRIPT = re.compile("[ぁ-ゖ一-鿿ァ-ヺｦ-ﾝ](?<!ツ(?![ぁ-ー一-鿿]))")
_SURE, _LIKELY, _NO = Fit.SURE, Fit.LIKELY, Fit.NO  # looking a member up on its enum is slow
_SHORT = 40  # characters; a shorter text that has any kana is Japanese
_FIRST, _LAST = 3, 4  # characters at the two ends; kana there frames the text as Japanese
# Latin prose is foreign if it has this many letters for each Japanese character beside it.
_LETTERS_PER_JAPANESE = 10
_LETTERS_PER_HAN = 5  # fewer where there is no kana at all
_FEWEST_OTHER_LETTERS = 4  # of a script such as Cyrillic; a kaomoji has fewer
_FEWEST_WORDS = 4  # Latin words that make prose without a function word; a product name has fewer
_FEWEST_SPOKEN = 3  # Latin words, as in "my name is"
_LONGEST_GREETING = 11  # Japanese characters
_FIRST_PERSON = re.compile(r"(?<![a-z])(i|me|my)(?![a-z])")
_GRAMMAR = re.compile(
    r"[a-z][\W\d]*([とをがのはでにも]|って|みたい)|[「『]|です|(?<!ござい)ま[すし]|ない"
)
_KANA = re.compile(r"[ぁ-ゖァ-ヺ]")
_HIRAGANA = re.compile(r"[ぁ-ゖ]")
_HAN = re.compile(r"[一-鿿]")
_HANGUL = re.compile("[가-힣]{2}")
_WORDS = re.compile(r"[^\W\d_ぁ-ヿ一-鿿々]{2,}")
_LATIN = re.compile(r"[a-z]+")
# Grammar words and simplified characters that Japanese does not write.
_CHINESE = re.compile(
    "[你您们們吗嗎呢吧么麼这说說请谢很对时过还为问题觉欢爱务东车开关无见样帮钱]"
    "|我[的是不想要在]|不是|[没沒]有|這[是個]|謝謝|客服"
)
# Any one of these marks a text as foreign, so words of Japanese chat, such as OK, are left out.
_FUNCTION_WORDS = frozenset(
    "a an the i you he she it we they my your me is are am was be do does don can will have has "
    "not this that what how why where when who to of in on for with and but so very please "
    "hello thanks thank good morning help "
    "el la los es un una que por de en le les je est pas vous merci bonjour hola gracias "
    "der die das ich ist und nicht danke".split()
)


def fit(utterance: TaggedText) -> Fit:
    """Reads the normalised text, from which code and addresses are already gone."""
    text = utterance.normalized
    if len(text) < _SHORT and text[:1] > "z" and SPACE not in text:
        for word in utterance.words:  # the commonest case, without the cost of a search
            if "ぁ" <= word.initial <= "ゖ":
                return _SURE
    if _is_foreign(text):
        return _NO
    return _SURE if _KANA.search(text) and not _only_borrows(text) else _LIKELY


def _only_borrows(text: str) -> bool:
    """Whether kana is only a word in an English sentence, as in "How far is ディズニー?"."""
    if not text[:1].isascii() or (_HIRAGANA.search(text) and SCRIPT.search(text[-_LAST:])):
        return _only_greets(text)
    return _is_prose(text)


def _only_greets(text: str) -> bool:
    """An English speaker adds a greeting or a name, where a Japanese one frames a quotation."""
    return (
        _FIRST_PERSON.search(text) is not None
        and len(_LATIN.findall(text)) >= _FEWEST_SPOKEN
        and len(SCRIPT.findall(text)) <= _LONGEST_GREETING
        and not _GRAMMAR.search(text)
    )


def _is_foreign(text: str) -> bool:
    kana = _KANA.search(text)
    if kana and len(text) < _SHORT:
        return False
    words = _WORDS.findall(text)
    letters = sum(map(len, words))
    han = len(_HAN.findall(text))
    if kana:
        # An English question that quotes a Japanese word, but not a remark on a pasted log.
        japanese = han + len(_KANA.findall(text))
        framed = _KANA.search(text[:_FIRST] + text[-_LAST:])
        return not framed and japanese * _LETTERS_PER_JAPANESE < letters and _is_prose(text)
    if han:
        return _is_chinese(text) or (han * _LETTERS_PER_HAN < letters and _is_prose(text))
    other_script = sum(len(word) for word in words if not word.isascii() and len(set(word)) > 1)
    return other_script >= _FEWEST_OTHER_LETTERS or bool(_HANGUL.search(text)) or _is_prose(text)


def _is_chinese(text: str) -> bool:
    """Japanese character sets lack most simplified characters, such as the 转 of 转人工."""
    characters = "".join(_HAN.findall(text))
    return bool(_CHINESE.search(text)) or b"?" in characters.encode("euc_jis_2004", "replace")


def _is_prose(text: str) -> bool:
    words = _LATIN.findall(text)
    grammar = sum(word in _FUNCTION_WORDS for word in words if len(word) > 1 or len(words) > 2)
    return grammar > 0 or sum(len(set(word)) > 2 for word in words) >= _FEWEST_WORDS
