"""How Japanese text is split into clauses and terms, and how a question or a topic is found."""

import re
from itertools import accumulate

from kaoiro.conversation.language import Clauses
from kaoiro.conversation.patterns import Notation
from mlask import Analysis, Kind
from mlask.features import words_of
from mlask.lang.ja.normalization import normalize
from mlask.tokens import LINE_END, SPACE

_MOST_GAP = 10  # characters: a word or two, so that both parts belong to one statement
_MOST_TRAILING = 8  # characters that draw a clause out, or laugh after it: もういいよーw
NOTATION = Notation(
    breaks="\n?、",
    gap=rf"[^\n?]{{0,{_MOST_GAP}}}?",
    trailing=f"[ーっ〜w笑]{{0,{_MOST_TRAILING}}}",
    literal=str,
    may_end_before=re.compile("[ぁ-ん]"),  # an inflected ending
)

TERM = re.compile(
    r"""(?:
        # Any two turns share the kanji of courtesy and of asking, so these are passed over.
        [教願知何私僕俺下頂致御様方思言事申訳]
      | 恐れ入|失礼|迷惑|質問|問い?合|不明|気軽|具体的|大変|本当|出来
      | ( [一-鿿]  # one kanji, so that 変更 and 変える share a term without a tokenizer
        | [ァ-ヺ][ァ-ヺー]+ | [a-z]+ | [0-9]+
        | (?<=\n)(?![こそあど][れこのち])[ぁ-ん]{3,4}(?=を)  # an object in kana: りんごを
        )
    )[ぁ-ん、]*+  # taking the kana after a term is faster than searching through them
    """,
    re.VERBOSE,
)
"""`findall` gives a turn's terms, and an empty string for each word that is passed over."""

PIECE = re.compile(r"[一-鿿]{1,2}|[ァ-ヺー]+|[ぁ-ん]{1,3}|[a-z]+|[0-9]|[。?{]")
"""`findall` cuts a text where its script changes, which stands in for a tokenizer."""

QUOTED = "〓"  # stands for each character of a quotation
_MOST_QUOTED = 80  # characters; a longer span is more likely a bracket that was left open
_QUOTATION = re.compile(rf"(?<=[「『“])[^「」『』”]{{1,{_MOST_QUOTED}}}(?=[」』”])")
_ONE_QUOTATION = re.compile(r"\n[「『“]([^「」『』“”]+)[」』”]\n")
_ASKING_END = re.compile(
    r"(?:すか|うか|たか|んか|のか|るか|のですが|んですが|けど|は"  # questions
    r"|たい|たいです|ください|教えて|しい|どうぞ|願いします)、*\n"  # wishes and requests
)
# These nouns only stress a feeling or fill a pause: 本当にむかつく names no topic.
_NOT_TOPICS = frozenset({"本当", "本真", "事", "訳", "感じ", "正直", "気"})


def user_clauses(analysis: Analysis) -> Clauses:
    surfaces = [word.surface for word in analysis.words]
    clauses = clause_text("".join(surfaces))
    edges = [0, *accumulate(map(len, surfaces), initial=1)]
    own = without_quotations(clauses)
    starts = enumerate(edges[1:-1]) if own != clauses else ()
    quoted = [range(index, index + 1) for index, at in starts if own[at] == QUOTED]
    return Clauses(clauses, own, edges, words_of(analysis.words, quoted))


def agent_clauses(text: str) -> Clauses:
    """An agent's turn is not tokenized, which would double the cost of an exchange."""
    clauses = clause_text(normalize(text).text)
    return Clauses(clauses, clauses, (), PIECE.findall(clauses.replace("\n", "。")))


def clause_text(normalized: str) -> str:
    """The analyzer's normalised text with only the notation's breaks between its clauses.

    A line break is added at each end, so every character moves one place to the right.
    """
    text = normalized.replace("。", "\n").replace("！", "\n").replace(LINE_END, "\n")
    text = text.replace("？", "?").replace(SPACE, "、").replace("…", "、")
    return f"\n{text}\n"


def without_quotations(clauses: str) -> str:
    """Blank out quotations, which are not the user's own words. No character changes its place."""
    if "「" not in clauses and "『" not in clauses and "“" not in clauses:
        return clauses
    # A turn that is one quotation is the user's own: the agent may say to type 「オペレーター」.
    if whole := _ONE_QUOTATION.fullmatch(clauses):
        return f"\n\n{whole[1]}\n\n"
    return _QUOTATION.sub(lambda found: QUOTED * len(found[0]), clauses)


def asks(clauses: str) -> bool:
    """Whether the text holds a question or a request."""
    return "?" in clauses or _ASKING_END.search(clauses) is not None


def sentences_of(clauses: str) -> list[str]:
    return clauses.replace("?", "\n").split()


def letters_of(clauses: str) -> str:
    """Clause text without its breaks and long vowel marks, so that はーい！ equals はい."""
    return clauses.replace("\n", "").replace("?", "").replace("、", "").replace("ー", "")


def names_a_topic(analysis: Analysis) -> bool:
    """Whether the turn has a noun, beside its emotion words, that the feeling may be about."""
    return any(
        token.pos == "名詞"
        and token.lemma not in _NOT_TOPICS
        and not any(
            each.start <= token.start < each.end
            for each in analysis.evidence
            if each.kind is not Kind.TONE
        )
        for token in analysis.tokens
    )
