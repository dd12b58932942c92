"""Finds people's names in English text, by lists of names and by the words around them.

The surer the cue, the less it asks of the word. After "my name is", any word will do that is not
an everyday one. After "thanks" or "I'm", a word that no list has needs a capital. With no cue, it
must be a listed name.
"""

import re
import unicodedata
from collections.abc import Iterator

from kaoiro.privacy.english.words import (
    GIVEN_NAMES,
    GRAMMAR,
    NAMES,
    PLACE_NAMES,
    SURNAMES,
    WORD_NAMES,
    is_common,
)
from kaoiro.privacy.shared import NAME, Span

_MOST_WORDS = 4
_CONTEXT = 30  # characters before a word that may show what it is

_LETTERS = (
    r"(?:[OoDd]'(?=[^\W\d_]{3}))?[^\W\d_]{1,30}+(?:-[^\W\d_]{1,30}+){0,2}+(?![\w@]|'(?!s\b)\w)"
)
_PARTICLE = "van|von|der|den|de|del|della|di|da|dos|du|la|le|bin|binti|ibn|al|el"
_WORD = re.compile(rf"(?<![\w@]){_LETTERS}")
_NEXT = re.compile(rf" (?:(?:{_PARTICLE})[ -]|[A-Z]\.? ){{0,3}}(?P<word>{_LETTERS})")
_INITIALS = re.compile(r"(?:[A-Z]\. ?|[B-HJ-Z] ){1,3}(?=[A-Z])")
_LAST_INITIAL = re.compile(r" [B-HJ-Z](?=\.|,|\s*\Z)")
_PREVIOUS = re.compile(r"(?<![\w'-])(?:[A-Z]\. ?|(?P<word>[^\W\d_][\w-]{1,24}) )$")
_ENDS_PHRASE = re.compile(r" ?(?:[.,!?;:)\n|]|\Z)| (?:here|speaking|again|from|and I)\b")
_MID_SENTENCE = re.compile(r"[a-z],? $")

_WHOSE = (
    "my|his|her|their|your|the|our|'s|full|first|last|middle|maiden|family|given|legal"
    "|customer|contact|passenger|guest|patient"
)
_RELATION = (
    "wife|husband|partner|son|daughter|mother|mum|mom|father|dad|brother|sister|friend|colleague"
    "|boss|manager|supervisor|neighbou?r|fianc[eé]e?|boyfriend|girlfriend|aunt|uncle|cousin"
    "|grand(?:son|daughter|mother|father|ma|pa)|landlord|agent|rep|representative|advis[eo]r"
    "|technician|driver"
)
_COURTESY = (
    "thanks|thank you|thx|sorry|apologi[sz]e|apologies|welcome|of course|no problem|no worries"
    "|understand|certainly|absolutely|sure|great|perfect|okay|ok|got it|all set|help"
    "|good (?:news|question)|(?:good|nice|lovely) day"
)
_ONE_OR_TWO_WORDS = r"[\w'-]{2,30}+(?: [\w'-]{2,30}+)?"


def _cues(*patterns: str) -> list[re.Pattern[str]]:
    """Each ends where a name would start. They are searched apart, because they may overlap."""
    return [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in patterns]


_SURE_CUES = _cues(
    rf"\b(?:(?:{_WHOSE}) (?:sur)?name(?: is| was|'s| should be| ?[:=-])|surname(?: is)?"
    r"|(?:first|last|maiden) name(?= (?-i:[A-Z]))"
    r"|name on (?:the |my )?[a-z]{1,12}(?: is| should be|:)"
    r"|(?<![a-z] )name(?:'s| is| ?[:=-])|(?:under|in|by) the name(?: of)?"
    r"|(?:card|account) ?holder(?: name)?(?: is|:)|i(?:'m| am) called|i go by|attn)"
    r"[ :]{1,3}+[\"']?",
    r"\b(?:mr|mrs|mx|dr|prof|(?<!\d )ms"
    r"|(?-i:(?:Miss|Professor|Doctor|Sir|Dame|Rev|Shri|Smt)(?=\.? [A-Z])))(?:\. ?| )",
)
_CUES = _cues(
    r"\b(?:i'?m|i am|this is|call me|named|signed|c/o|on behalf of|(?:addressed|registered) to"
    r"|(?:booked|booking|reservation|account|it's|it|is) under|ask for|tell|signed for by"
    r"|(?:transfer|connect|put) (?:me|you)(?: back| through)? (?:to|with)"
    r"|hi(?: there)?|hello(?: again)?|hey|dear|morning|afternoon|evening|(?:good)?bye|welcome back"
    r"|thanks?(?: you)?(?: so much| very much| a lot| again)?|thx|sorry|cheers"
    r"|(?:speak|spoke|spoken|speaking|talk|talked|talking|chatted|chatting|dealt) (?:to|with)"
    rf"|(?:my|our|your|the) (?:{_RELATION})(?: is| was| called)?),? ",
    # "Sorry about that, Ifeoma."
    rf"\b(?:{_COURTESY})\b[^.,!?\n|]{{0,50}}+, (?={_ONE_OR_TWO_WORDS}(?:[.,!?]| ?-|\Z))",
    # A sign-off.
    r"\b(?:regards|sincerely|best(?: wishes)?(?=,|\n)|thanks|thank you|cheers|warmly|respectfully"
    r"|yours(?: truly| faithfully)?)[,.!]? {0,2}(?:\n\s{0,3}| (?=[^\n]{2,30}\Z))",
    # "Thandiwe here" and "Zoltan, your refund is on its way."
    rf"(?:^|(?<=[.!?,] )|(?<=it's ))(?={_ONE_OR_TWO_WORDS}"
    r"(?: (?:here|speaking)(?:[.,!]|\Z| from| again)|, (?:your|thank|I'm sorry|I understand)))",
    r"\bit'?s (?=[\w-]{2,30}+(?:[.,]|\Z))",
    # "Marisol promised a refund."
    r"(?<![\w'-])(?=(?-i:[A-Z])[\w-]{2,30}+ (?:said|told me|promised)\b)",
)
# Someone who writes in lower case: "hi its darnell again", "i'm fenwick, from accounts".
_LOWER_CASE_SELF = re.compile(
    r"\b(?:i'?m|this is|it'?s) ([a-z]{3,20}+)(?=,? (?:again|here|speaking|from)\b)"
)
# Where a full name may stand. A product's name more often comes after "the" or "my".
_BEFORE_A_FULL_NAME = re.compile(
    r"\b(?:for|by|with|to|from|and|or|is|was|name,|[Ii]t'?s) (?=[A-Z][\w-]{1,24}+ [A-Z])"
)
# After a sentence, so that it is not the last item of a list.
_DASH = re.compile(r"[.!?]\s{1,3}[-~]{1,2} ?(?=[^\n.!?]{2,30}+\.?\s{0,3}\Z)")
# A full name alone, or before the rest of someone's details, answers "Who am I speaking with?".
_ALONE = re.compile(r"(?:[Ii]t'?s |[Yy]es, )?([\w-]{2,24}(?: [\w'-]{2,24}){1,2})(?:[.,\n]|\Z)")
# A name beside these is a place's or a thing's: San Jose, the Louis sofa, Anna Street.
_BEFORE_A_THING = re.compile(
    r"(?:\b(?:san|santa|st\.?|saint|fort|lake|port|mount|new|north|south|the|an?) |[/\\])$", re.I
)
_AFTER_A_THING = re.compile(
    r" (?:street|st|road|rd|avenue|ave|station|airport|square|university|island|collection)\b", re.I
)
_BEFORE_A_PERSON = re.compile(r"\b(?:with|by|ask|asked|tell|told|it's|from|to|for) $|[a-z], $")
_AFTER_A_PERSON = re.compile(r" (?:said|says|told|promised|called|from)\b")
_AUXILIARIES = ("will", "may")  # they start a question, with a capital
_LONGEST_ACRONYM = 3


def names(text: str) -> Iterator[Span]:
    for pattern in *_SURE_CUES, *_CUES, _DASH:
        is_sure = pattern in _SURE_CUES
        for cue in pattern.finditer(text):
            initials = _INITIALS.match(text, cue.end())
            word = _WORD.match(text, initials.end() if initials else cue.end())
            if word and (_may_be_name(word) if is_sure else _is_likely_name(word)):
                yield cue.end(), _end(word, is_sure=is_sure), NAME
    for word in _WORD.finditer(text):
        if _key(word[0]).partition("-")[0] in NAMES and _is_name_without_cue(word):
            yield _start(word), _end(word, is_sure=False), NAME
    for cue in _BEFORE_A_FULL_NAME.finditer(text):
        if (word := _WORD.match(text, cue.end())) and _starts_unlisted_name(word):
            yield word.start(), _end(word, is_sure=False), NAME
    for found in _LOWER_CASE_SELF.finditer(text):
        if not is_common(found[1]):
            yield *found.span(1), NAME
    if (alone := _ALONE.match(text)) and all(map(_is_unusual_and_capitalised, alone[1].split())):
        yield *alone.span(1), NAME


def _key(word: str) -> str:
    """As the lists spell it: José is jose."""
    if word.isascii():
        return word.lower()
    return "".join(
        each
        for each in unicodedata.normalize("NFD", word.lower())
        if not unicodedata.combining(each)
    )


def _is_capitalised(word: str) -> bool:
    return word[0].isupper() and not word.isupper()


def _is_unusual_and_capitalised(word: str) -> bool:
    return (
        _is_capitalised(word)
        and not is_common(_key(word))
        and word[-1].isalpha()
        and _key(word) not in PLACE_NAMES
    )


def _may_be_name(word: re.Match[str]) -> bool:
    key = _key(word[0])
    return key not in GRAMMAR and len(key) > 1 and (_is_capitalised(word[0]) or not is_common(key))


def _is_likely_name(word: re.Match[str]) -> bool:
    key = _key(word[0])
    if key in WORD_NAMES or key in PLACE_NAMES:
        # "Thanks, Will!" and "this is mark jones", but not "Thanks. Will it ship?"
        is_plain = _is_capitalised(word[0]) and key not in _AUXILIARIES
        return bool(is_plain or _ENDS_PHRASE.match(word.string, word.end()) or _has_surname(word))
    return key in NAMES or (len(key) > 1 and _is_unusual_and_capitalised(word[0]))


def _is_name_without_cue(word: re.Match[str]) -> bool:
    key, text = _key(word[0]).partition("-")[0], word.string
    before = text[max(word.start() - _CONTEXT, 0) : word.start()]
    if _has_surname(word) and key not in SURNAMES:
        return _is_capitalised(word[0]) or key in GIVEN_NAMES or word[0].isupper()
    if _BEFORE_A_THING.search(before) or _AFTER_A_THING.match(text, word.end()):
        return False
    if key in GIVEN_NAMES or key in SURNAMES:
        return _is_capitalised(word[0]) or len(key) > _LONGEST_ACRONYM
    if not _is_capitalised(word[0]) or (key in _AUXILIARIES and not _MID_SENTENCE.search(before)):
        return False
    following = _NEXT.match(text, word.end())
    if following and _is_capitalised(following["word"]):
        # "Jack Brown" is a person, but "Rose Gold" and "Olive Green" are colours.
        second = _key(following["word"])
        return not is_common(second) and not {key, second} <= PLACE_NAMES
    is_person = _BEFORE_A_PERSON.search(before) or _AFTER_A_PERSON.match(text, word.end())
    return key in WORD_NAMES and bool(is_person)


def _starts_unlisted_name(word: re.Match[str]) -> bool:
    second = _NEXT.match(word.string, word.end())
    if not (second and all(map(_is_unusual_and_capitalised, (word[0], second["word"])))):
        return False
    return not _AFTER_A_THING.match(word.string, second.end())


def _has_surname(word: re.Match[str]) -> bool:
    following = _NEXT.match(word.string, word.end())
    return bool(following and _key(following["word"]) in SURNAMES)


def _start(word: re.Match[str]) -> int:
    """A listed surname may come after a given name that no list has, or after an initial."""
    text, start = word.string, word.start()
    if not (previous := _PREVIOUS.search(text, max(start - _CONTEXT, 0), start)):
        return start
    given, at = previous["word"], previous.start()
    if given is None or _is_unusual_and_capitalised(given):
        return at
    is_inside = _MID_SENTENCE.search(text, max(at - _CONTEXT, 0), at)
    is_given = _key(word[0]) in SURNAMES and _is_capitalised(given) and _key(given) not in GRAMMAR
    return at if is_inside and is_given else start


def _end(first: re.Match[str], *, is_sure: bool) -> int:
    """The end of the full name that starts with this word."""
    text, end = first.string, first.end()
    for _ in range(_MOST_WORDS - 1):
        following = _NEXT.match(text, end)
        if not (following and _goes_on(first[0], following, is_sure=is_sure)):
            break
        end = following.end()
    initial = _LAST_INITIAL.match(text, end)
    return initial.end() if initial else end


def _goes_on(first: str, following: re.Match[str], *, is_sure: bool) -> bool:
    word, key = following["word"], _key(following["word"])
    if key in GRAMMAR or len(key) == 1:
        return False
    ends_phrase = bool(_ENDS_PHRASE.match(following.string, following.end()))
    if _is_capitalised(word):
        return is_sure or ends_phrase or not is_common(key)  # many surnames are everyday words
    if _is_capitalised(first):
        return key in SURNAMES or (word.isupper() and not is_common(key))
    if key in WORD_NAMES:
        return ends_phrase or key not in _AUXILIARIES
    return key in NAMES or (not is_common(key) and (is_sure or ends_phrase))
