"""Whether a phrase is the speaker's own feeling, here and now. Default mode only."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from mlask.analysis import Kind, Shift
from mlask.emotions import Emotion
from mlask.lang.ja.phrases import BREAKS
from mlask.lang.ja.shifters import Ending, ShifterRole, grammar
from mlask.lang.ja.tagger import IMPERATIVE, PAUSE, QUESTION, STOP, TOPIC, VOLITIONAL
from mlask.lexicon import EXTREME, MILD, LexiconRow
from mlask.matching import PhraseMatch
from mlask.tokens import TaggedText, Word

_REACH = 30  # tokens looked at on either side, which keeps a long text linear
_CONDITIONS = frozenset({"たら", "なら", "ば", "場合"})
_CLAUSE_ENDS = frozenset({"けれど", "から", "し"})
_CLOSING = {"「": "」", "『": "』", "“": "”", '"': '"'}
_OPENING = re.compile(f"[{''.join(_CLOSING)}]")
_NO_KEYS: set[str] = set()
_STATES = frozenset({"居る", "有る", "出来る", "呉れる"})
# What remains of a phrase's weight when it only describes a noun. Praise is then mostly scenery,
# as in 綺麗な部屋に荷物を置く, whereas a complaint or a past experience still tells of a feeling.
_BACKGROUND = 0.35
_RECOUNTED = 0.8
_REGRET_REACH = 3  # tokens before よかった: room for ほう, が and one adverb
_HOPE_REACH = 5  # tokens before a phrase: room for a condition, a comma and some intensifiers
_SHORTEST_CLAUSE = 3  # tokens; with fewer after it, けど only trails off
_LONGEST_NOUN = 8  # tokens of a compound noun


class Clause(Struct, gc=False):
    """What the rest of the clause after a phrase does: it asks, requests, supposes and so on."""

    question: bool = False
    request: bool = False
    condition: bool = False
    past: bool = False
    seeks_agreement: bool = False  # 遅いよね？
    explains: bool = False  # it has the の of 何が楽しいの
    bare_no: bool = False  # it ends in の, which asks if a question word came before


class PhraseScope(Struct, gc=False):
    """`excluded` is why the phrase does not count, or None. `flipped` is a rhetorical denial."""

    excluded: Shift | None = None
    factor: float = 1.0
    flipped: bool = False


def quoted_tokens(utterance: TaggedText) -> set[int]:
    """The indices inside closed quotation marks, unless the marks enclose the whole utterance."""
    tokens = utterance.words
    quoted: set[int] = set()
    if not _OPENING.search(utterance.normalized):
        return quoted
    opened, closing = 0, ""
    for index, token in enumerate(tokens):
        if token.pos not in BREAKS:
            continue
        if closing and closing in token.surface:
            if opened or index < len(tokens) - 1:
                quoted.update(range(opened + 1, index))
            closing = ""
        elif not closing and token.surface[-1] in _CLOSING:
            opened, closing = index, _CLOSING[token.surface[-1]]
    return quoted


def last_contrast(tokens: Sequence[Word], before: int) -> int:
    """The index of the last けど, のに or でも before a token, or -1."""
    words = grammar().words["contrast"]
    for index in range(before - 1, 0, -1):
        token = tokens[index]
        if token.key in words and token.pos != "副詞":
            return index
        previous = tokens[index - 1]
        if _is_noni(tokens, index) or (previous.key == "物" and token.key == "の" and index > 1
                                       and tokens[index - 2].form == "連体形"):  # fmt: skip
            return index
        if token.lemma == "も" and previous.key == "で" and index > 1:
            opener = tokens[index - 2]
            if opener.pos in BREAKS or opener.key == "其れ":
                return index
    return -1


def is_thwarted(tokens: Sequence[Word], ending: Ending) -> bool:
    """楽しみにしてたのに: what was good, or hoped for, came to nothing."""
    at = ending.end
    if at < len(tokens) and tokens[at].key == "だ":
        at += 1
    return at < len(tokens) and (
        _is_noni(tokens, at) or (at + 1 < len(tokens) and _is_noni(tokens, at + 1))
    )


def is_reproach(tokens: Sequence[Word], match: PhraseMatch[LexiconRow], ending: Ending) -> bool:
    """バカじゃないの asks for agreement even without a ？, unless it is about oneself."""
    keys = [token.key for token in tokens[match.last : ending.end + 1] if token.key != "の"]
    if ending.negations != 1 or keys[:2] != ["で", "ない"] or tokens[match.last].surface == "で":
        return False
    last = tokens[ending.end - 1]
    is_open = last.key == "の" or last.folded in ("ね", "ねー", "ねえ")
    return is_open and grammar().words["self"].isdisjoint(t.key for t in _lead(tokens, match.first))


def is_regretted(tokens: Sequence[Word], match: PhraseMatch[LexiconRow]) -> bool:
    """見なきゃよかった and 前のほうがよかった wish that things were otherwise."""
    first = match.first
    if tokens[first].lemma != "良い" or tokens[match.last - 1].key != "た":
        return False
    near = [token for token in tokens[max(first - _REGRET_REACH, 0) : first] if token.pos != "副詞"]
    if len(near) > 1 and near[-1].lemma == "が":
        return near[-2].key == "方"
    return bool(near) and (near[-1].key in ("ば", "たら") or near[-1].form == "仮定形")


def is_qualified(tokens: Sequence[Word], ending: Ending) -> bool:
    """便利なんだけど、…: praise that only leads up to a "but"."""
    for token in tokens[ending.end : -_SHORTEST_CLAUSE]:
        if token.key not in ("だ", "の"):
            return token.key == "けれど"
    return False


def find_scope(
    tokens: Sequence[Word], match: PhraseMatch[LexiconRow], ending: Ending, sign: int
) -> PhraseScope:
    """`sign` is the phrase's valence after its negations."""
    row = match.value
    head, tail = tokens[match.first], tokens[match.last - 1]
    lead = _lead(tokens, match.first)
    if ending.scope:
        return PhraseScope(None if _outlasts_scope(tokens, row, ending) else ending.scope)
    if _is_compound(tokens, match):
        return PhraseScope(Shift.TOPIC)
    words = grammar().words
    keys = {token.key for token in lead} if lead else _NO_KEYS
    if not words["other"].isdisjoint(keys) and row.kind is Kind.EXPRESSION:
        seems = any(t.key in ("そう", "様", "みたい") for t in tokens[match.last : ending.end])
        acts = tail.pos == "動詞" or any(
            t.key in ("為る", "感ずる") for t in tokens[match.last : ending.end]
        )
        if _is_anothers(lead, tail, acts, seems):
            return PhraseScope(Shift.OTHER_PERSON)
    if tail.pos in BREAKS or tail.pos == "感動詞" or tail.subpos == "終助詞":
        return PhraseScope()  # the row is a whole remark: は？, ありがとう

    clause = _read_clause(tokens, match.last, ending.end)
    modifies = _modifies(tokens, ending.end)
    if clause.condition and (
        modifies or tail.pos == "名詞" or not words["supposing"].isdisjoint(keys)
    ):
        return PhraseScope(Shift.CONDITION)
    if _is_plea(tokens, ending.end):
        # 心配しないで comforts; イライラさせないで and 馬鹿にしないで complain.
        if row.sign < 0 and (ending.causative or row.kind is Kind.EVALUATION):
            return PhraseScope(flipped=sign > 0)
        if ending.negations or (sign > 0 and tokens[ending.end - 1].pos == "動詞"):
            return PhraseScope(Shift.WISH)
    if sign > 0 and lead and not clause.past and ending.factor <= 1 and _is_hoped_for(lead, head):
        return PhraseScope(Shift.WISH)
    if sign > 0 and clause.explains and not modifies and _denies(lead):
        return PhraseScope(flipped=True)
    unmarked = clause.bare_no and not words["interrogative"].isdisjoint(keys)
    if (clause.question or unmarked) and not ending.asserted and not clause.seeks_agreement:
        return _in_question(lead, row, ending, clause, sign, modifies)
    if clause.request and (modifies or tail.pos == "名詞"):
        complaint = sign < 0 and row.kind is Kind.EVALUATION and row.strength > MILD
        return PhraseScope(None if complaint else Shift.TOPIC, _RECOUNTED)
    if modifies and not _is_predicate(tokens, ending.end):
        return PhraseScope(None, _RECOUNTED if clause.past or sign < 0 else _BACKGROUND)
    return PhraseScope()


def _outlasts_scope(tokens: Sequence[Word], row: LexiconRow, ending: Ending) -> bool:
    if ending.last is ShifterRole.WISH and row.sign < 0 and not ending.negations:
        # 泣きたい is sad already, unlike 後悔したくない.
        after = tokens[ending.end].key if ending.end < len(tokens) else ""
        return tokens[ending.end - 1].key in ("たい", "為") and after != "ない"
    if ending.last is ShifterRole.REQUEST and row.kind is Kind.EVALUATION:
        return row.sign < 0 and not ending.negations  # いい加減にしてください
    return False


def _in_question(
    lead: Sequence[Word], row: LexiconRow, ending: Ending, clause: Clause, sign: int, modifies: bool
) -> PhraseScope:
    keys = [token.key for token in lead]
    text = "".join(token.folded for token in lead)
    evaluates = row.kind is Kind.EVALUATION
    asks_why = not grammar().words["why"].isdisjoint(keys) or any(
        word in text for word in ("なんで", "何で", "どうして")
    )
    if sign < 0 and asks_why and (evaluates or ending.negations or "こんな" in keys):
        return PhraseScope()  # なんでこんなに遅いの？
    if sign < 0 and evaluates and row.word.startswith(("何", "いつ", "どう", "どんだけ")):
        return PhraseScope()  # the row is itself a rhetorical question: いつまで待たせる
    if modifies:
        if "こんな" in keys and sign < 0 and evaluates:
            return PhraseScope()
        return PhraseScope(
            None if "こんな" in keys and sign > 0 and not asks_why else Shift.QUESTION
        )
    if ending.negations == 1 and (evaluates or row.emotions[0] is Emotion.IYA):
        if not clause.explains:
            return PhraseScope(flipped=True)  # ひどくない？
    elif sign < 0 and evaluates and (Emotion.IKARI in row.emotions or row.strength == EXTREME):
        return PhraseScope()  # ふざけてるの？
    if sign > 0 and "こんな" in keys and not asks_why and not clause.explains:
        return PhraseScope()  # こんなに嬉しいことがあるだろうか
    if sign < 0 and (ending.causative or ending.factor > 1):
        return PhraseScope()  # 遅すぎでは？
    return PhraseScope(Shift.QUESTION)


def _denies(lead: Sequence[Word]) -> bool:
    """どこが便利なの, 誰がこんなもの喜ぶんだよ: a question that expects "nothing"."""
    for word, particle in pairwise(lead):
        if particle.lemma == "が" and word.key in ("何", "何処", "誰"):
            scorns = any(token.key in ("こんな", "そんな", "あんな") for token in lead)
            return scorns or (particle is lead[-1] and word.key != "誰")
    return False


def _lead(tokens: Sequence[Word], first: int) -> Sequence[Word]:
    """The tokens before a phrase, back to the start of its clause."""
    start = first
    while start and first - start < _REACH:
        token = tokens[start - 1]
        if token.key in (STOP, QUESTION) or (
            token.key in _CLAUSE_ENDS and token.subpos != "格助詞"
        ):
            break
        start -= 1
    return tokens[start:first]


def _read_clause(tokens: Sequence[Word], last: int, end: int) -> Clause:
    question = request = condition = agreement = explains = bare_no = False
    past = tokens[last - 1].key == "た"
    asking, interrogatives = grammar().words["asking"], grammar().words["interrogative"]
    index = last - 1
    for token in tokens[last : end + _REACH]:
        index += 1
        key = token.key
        if key == STOP:
            question |= index + 1 < len(tokens) and tokens[index + 1].key == QUESTION
            break
        if key == QUESTION:
            question = True
            break
        before = tokens[index - 1]
        bare_no = key == "の" and token.subpos != "格助詞"
        request |= key == "て" and _is_plea(tokens, index) and before.key != "ない" and index > end
        if token.subpos == "終助詞":
            question |= key in ("か", "け", "かしら")
            if key == "な" and before.key == "か" and not explains:
                question = False  # 少し怖いかな only softens, unlike 怖いのかな
                continue
            agreement = key in ("よ", "じゃん") or (not question and key in ("ね", "な"))
            explains |= key == "の"
        elif token.subpos == "準体助詞":
            explains = True
        elif key == "だろう":
            agreement = token.surface in ("でしょ", "だろ", "やろ", "っしょ")
        elif index < end:
            past |= key == "た"
        elif before.subpos == "終助詞" or (key in _CLAUSE_ENDS and token.subpos == "接続助詞"):
            break
        elif key in ("で", "に") and before.subpos == "準体助詞" and token.surface != "じゃ":
            break  # ので, のに
        elif index == end and _joins_clauses(tokens, index):
            break
        elif key in _CONDITIONS:
            condition = True
            break
        elif key == "た":
            past = True
        elif key in interrogatives and before.lemma == "は" and tokens[index - 2].key == "の":
            question = True  # 安いのはどれ needs no question mark
        elif key in asking or key in ("たい", "欲しい") or key.endswith((IMPERATIVE, VOLITIONAL)):
            request = True
    return Clause(question, request and not past, condition, past, agreement, explains, bare_no)


def _joins_clauses(tokens: Sequence[Word], index: int) -> bool:
    """遅くて… and 不安で… state a fact, whatever the rest of the sentence does."""
    token = tokens[index]
    return token.key in ("て", "で", PAUSE) and tokens[index - 1].pos != "助詞"


def _is_noni(tokens: Sequence[Word], index: int) -> bool:
    return tokens[index].key == "に" and tokens[index - 1].subpos == "準体助詞"


def _is_compound(tokens: Sequence[Word], match: PhraseMatch[LexiconRow]) -> bool:
    """Whether the phrase is part of a compound noun, such as 迷惑メール or 満足度."""
    tail = tokens[match.last - 1]
    if match.last == len(tokens) or tail.pos != "名詞" or not tail.native:
        return False
    after = tokens[match.last]
    if after.subpos == "数詞":
        return True  # 最低５分
    if after.key in grammar().endings or after.folded in (
        "すぎ",
        "だらけ",
        "まみれ",
        "さ",
        "同然",
        "知らず",
    ):
        return False
    is_noun = after.pos == "名詞" or (after.pos == "接尾辞" and after.subpos == "名詞的")
    mimetic = tail.folded[:2] == tail.folded[2:] or tail.folded.endswith("り")
    slang = not after.reading or after.key in ("笑い", "草", "泣き", "涙", "中")
    return is_noun and not mimetic and not slang


def _is_anothers(lead: Sequence[Word], tail: Word, acts: bool, seems: bool) -> bool:
    """Whether someone else has the feeling: yes in 母が怒っている, but not in 母が好き."""
    words = grammar().words
    joined = False
    for index in range(len(lead) - 1, 0, -1):
        particle, noun = lead[index], lead[index - 1]
        if particle.key == "たら" or particle.subpos == "接続助詞":
            if not acts or joined:
                return False  # 娘が合格して嬉しい
            joined = True
        if particle.key != TOPIC or particle.lemma == "を":
            continue
        if noun.key in ("様", "公", "達", "等") and index > 1:
            noun = lead[index - 2]  # お客様, 主人公
        if noun.key in words["self"]:
            return False
        if noun.key in words["other"] and not (joined and particle.lemma != "は"):
            if acts or tail.key == "がる":
                # These take their cause as the subject: 上司がむかつく.
                return tail.lemma not in ("むかつく", "立つ", "来る", "苛つく", "助かる")
            has_object = any(token.key == TOPIC for token in lead[index + 1 :])
            if seems or (has_object and particle.lemma == "は"):
                return True
    return False


def _modifies(tokens: Sequence[Word], at: int) -> bool:
    """Whether the phrase describes the next word: 好きな色, 分かりやすく説明する."""
    if at >= len(tokens):
        return False
    before, token = tokens[at - 1], tokens[at]
    if token.surface in ("な", "の", "に") and token.subpos not in ("終助詞", "準体助詞"):
        if at + 1 == len(tokens):
            return False
        if token.surface == "に":
            return before.pos == "形状詞" and tokens[at + 1].pos in ("動詞", "名詞")
        token = tokens[at + 1]
        if token.key == "方":
            return False  # 楽しみのほうが大きい
    elif before.form == "連用形" and before.subpos in ("一般", "非自立可能", "形容詞的"):
        return before.pos != "動詞" and token.pos in ("動詞", "名詞")
    elif before.form not in ("連体形", "終止形"):
        return False
    noun = token.pos == "接頭辞" or (token.pos == "名詞" and token.key not in ("笑い", "草"))
    return noun and (bool(token.reading) or not token.surface.isascii())


def _is_predicate(tokens: Sequence[Word], at: int) -> bool:
    """Whether the described noun is what the sentence asserts: 楽しい一日でした."""
    for token in tokens[at + 1 : at + _LONGEST_NOUN]:
        if token.pos not in ("名詞", "接頭辞", "接尾辞"):
            return token.pos in BREAKS or token.key in ("だ", "で") or token.subpos == "終助詞"
    return tokens[at].pos != "動詞"


def _is_plea(tokens: Sequence[Word], at: int) -> bool:
    """Whether the sentence ends in the て of a request at `at`, as 心配しないで does."""
    if at >= len(tokens):
        return False
    if tokens[at].key != "て" or tokens[at - 1].pos == "形容詞":
        return False
    after = tokens[at + 1] if at + 1 < len(tokens) else None
    return after is None or after.key == STOP or after.subpos == "終助詞"


def _is_hoped_for(lead: Sequence[Word], head: Word) -> bool:
    """Whether a good word only requests (教えていただけると嬉しい) or permits (行ってもいい)."""
    words = grammar().words["intensifier"]
    near = [t for t in lead[-_HOPE_REACH:] if t.key not in words and t.key not in (PAUSE, TOPIC)]
    if not near or any(token.key == "言う" for token in near):
        return False
    last = near[-1]
    if last.key in _CONDITIONS or (last.key == "と" and last.subpos == "接続助詞"):
        return head.pos != "動詞" or head.lemma == "助かる"
    if head.lemma not in ("良い", "宜しい", "大丈夫", "結構"):
        return False
    if last.key == "て":
        # 広くていい praises.
        return lead[-1].lemma == "も" or (
            len(near) > 1 and near[-2].pos == "動詞" and near[-2].key not in _STATES
        )
    return (
        last.key in ("方", "の")
        if lead[-1].lemma == "が"
        else last.subpos == "格助詞" and last.key == "で"
    )
