"""What the English words around a phrase do to it: negation, degree, and whose feeling it is."""

from collections.abc import Sequence

from mlask.analysis import Kind, Shift
from mlask.lang.en import grammar
from mlask.lang.en.tagger import (
    CAPITALISED,
    ELLIPSIS,
    EXCLAMATION,
    MARK,
    PAUSE,
    QUESTION,
    STOP,
)
from mlask.lexicon import MILD, LexiconRow
from mlask.matching import PhraseMatch
from mlask.tokens import Word

INTENSIFIED, SOFTENED = 1.3, 0.7
_SENTENCE_ENDS = frozenset({STOP, QUESTION, EXCLAMATION, ELLIPSIS})
_CONTRASTS = grammar.words("contrast")
_BREAKS = _SENTENCE_ENDS | {PAUSE} | _CONTRASTS | grammar.words("conjunction")
_NEGATORS = grammar.words("negator")
_INTENSIFIERS, _SOFTENERS = grammar.words("intensifier"), grammar.words("softener")
_AUXILIARIES, _SUBJECTS = grammar.words("auxiliary"), grammar.words("subject")
# A negation reaches across these: "I do not think that it is a very good idea".
_TRANSPARENT = grammar.words(
    "transparent", "intensifier", "insert", "auxiliary", "determiner", "subject", "object"
)
_FILLERS = grammar.words("filler")
_CONDITIONS, _CONCESSIONS = grammar.words("condition"), grammar.words("concession")
_WISHES, _EXPECTATIONS = grammar.words("wish"), grammar.words("expectation")
_ASKING, _REPROACHING = grammar.words("asking"), grammar.words("reproaching")
_REPORTS, _OTHERS = grammar.words("report"), grammar.words("other_person")
_COMPARING = grammar.words("comparing")
_SELF = frozenset({"i", "we", "me", "us"})
_GOVERNING = frozenset().union(
    *(_NEGATORS, _CONDITIONS, _CONCESSIONS, _WISHES, _EXPECTATIONS, _REPORTS, _OTHERS),
    *(_ASKING, ("from", "than", "was")),
)
"""Most leads have none of these words and ask nothing, which spares them the checks below."""
_MOST_NEGATED = 9  # words between a negation and the phrase
_LONGEST_LEAD = 12  # words; it bounds the work, and a word further back governs something else


def opens_clause(tokens: Sequence[Word], first: int) -> bool:
    while first and tokens[first - 1].key in _FILLERS:
        first -= 1
    return not first or tokens[first - 1].pos is MARK or tokens[first - 1].key in _CONTRASTS


def closes_clause(tokens: Sequence[Word], last: int) -> bool:
    return last == len(tokens) or tokens[last].pos is MARK or tokens[last].key in _CONTRASTS


def lead_of(tokens: Sequence[Word], first: int) -> list[str]:
    """The keys before a phrase in its clause, the nearest first."""
    lead = []
    for index in range(first - 1, max(first - _LONGEST_LEAD, 0) - 1, -1):
        if (key := tokens[index].key) in _BREAKS:
            break
        lead.append(key)
    return lead


def is_plain(lead: Sequence[str], word: Word) -> bool:
    """Nothing but its degree can change a phrase that starts with this word."""
    return not lead or (
        _GOVERNING.isdisjoint(lead)
        and word.form is not CAPITALISED
        and _AUXILIARIES.isdisjoint(_opening(lead)[:1])
    )


def _opening(lead: Sequence[str]) -> Sequence[str]:
    """The first words of the clause, in their order."""
    opening = lead[:-4:-1]
    return opening if _FILLERS.isdisjoint(opening) else [k for k in opening if k not in _FILLERS]


def is_negated(lead: Sequence[str], tokens: Sequence[Word], last: int) -> bool:
    if _NEGATORS.isdisjoint(lead) and "from" not in lead and "than" not in lead:
        return False
    negations = 0
    for index, key in enumerate(lead[:_MOST_NEGATED]):
        further = lead[index + 1] if index + 1 < len(lead) else ""
        if key in _NEGATORS:
            between = lead[:index]
            if key == "no":
                # "no it is great" and "no not good" answer a question. "ain't no good" denies once.
                return negations % 2 == 1 if negations else _SUBJECTS.isdisjoint(between)
            if further == "why" or (between and between[-1] in ("only", "just")):
                break
            # "never been so happy", "could not be more pleased", "can not praise it enough"
            stresses = key == "never" or further in ("can", "could")
            following = [word.key for word in tokens[last : last + 3]]
            if stresses and (not _COMPARING.isdisjoint(between) or "enough" in following):
                break
            negations += 1
            if further in _AUXILIARIES and _SUBJECTS.isdisjoint(between) and between:
                break  # the clause has had its verb
        elif (further, key) in (("far", "from"), ("less", "than")):
            return True
        elif key not in _TRANSPARENT:
            break
    return negations % 2 == 1


def degree(lead: Sequence[str]) -> float:
    for key in lead[:2]:
        if key in _INTENSIFIERS:
            return INTENSIFIED
        if key in _SOFTENERS:
            return SOFTENED
        if key not in ("a", "an", "of"):
            break
    return 1.0


def exclusion(
    lead: Sequence[str], tokens: Sequence[Word], match: PhraseMatch[LexiconRow], sign: int
) -> Shift | None:
    """Why the phrase is not the speaker's own present feeling. `sign` is that after negation."""
    row = match.value
    if _is_name(tokens, match):
        return Shift.TOPIC
    if not _CONDITIONS.isdisjoint(lead) and _is_inside_condition(lead):
        return Shift.CONDITION
    if "would" in lead[:3] and any(
        word.key == "if" for word in tokens[match.last :][:_LONGEST_LEAD]
    ):
        return Shift.CONDITION
    if _is_question(lead, tokens, match.last):
        # "Why is it so slow?" and "Are you stupid?" do not ask whether it is so.
        reproaches = not _REPROACHING.isdisjoint(lead) or ("you" in lead and row.strength > MILD)
        if sign >= 0 or not reproaches:
            return Shift.QUESTION
    if sign > 0 and not _WISHES.isdisjoint(lead[:5]):
        return Shift.WISH
    if not _REPORTS.isdisjoint(lead) and lead[-1] not in _SELF and lead[-1] != "you":
        return Shift.QUOTED
    if row.kind is Kind.EXPRESSION and _is_felt_by_another(lead, tokens, match):
        return Shift.OTHER_PERSON
    return None


def is_thwarted(lead: Sequence[str], tokens: Sequence[Word], last: int) -> bool:
    """ "I used to love it", "it was supposed to be fun", "I was so excited, but"."""
    if not _EXPECTATIONS.isdisjoint(lead[:4]):
        return "to" in lead[:3]
    return is_over(lead, tokens, last)


def is_over(lead: Sequence[str], tokens: Sequence[Word], last: int) -> bool:
    """A past feeling before a "but": "I was worried, but it came today"."""
    return "was" in lead and "i" in lead and _next_break(tokens, last) in ("but", "until")


def is_conceded(lead: Sequence[str], tokens: Sequence[Word], last: int) -> bool:
    """It only leads up to a "but", or stands after "although"."""
    return not _CONCESSIONS.isdisjoint(lead) or _next_break(tokens, last) == "but"


def last_contrast(tokens: Sequence[Word], before: int) -> int:
    """The index of the last "but" before a token, or -1."""
    return next((at for at in range(before - 1, -1, -1) if tokens[at].key in _CONTRASTS), -1)


def quoted_tokens(tokens: Sequence[Word]) -> set[int]:
    """The indexes inside quotation marks, unless these enclose the whole text."""
    marks = [index for index, token in enumerate(tokens) if token.key == '"']
    if marks == [0, len(tokens) - 1]:
        return set()
    spans = zip(marks[::2], marks[1::2], strict=False)
    return {index for start, end in spans for index in range(start, end)}


def _next_break(tokens: Sequence[Word], last: int) -> str:
    for token in tokens[last : last + _LONGEST_LEAD]:
        if token.key in _BREAKS and token.key != PAUSE:
            return token.key
    return ""


def _is_name(tokens: Sequence[Word], match: PhraseMatch[LexiconRow]) -> bool:
    """A capital in mid-sentence makes Joy a person and Great Western a railway."""
    before = tokens[match.first - 1]
    if tokens[match.first].form is not CAPITALISED or tokens[match.first].key == "i":
        return False
    if before.pos is MARK or match.value.own:
        return False
    return not before.form or any(not word.form and word.native for word in tokens[: match.first])


def _is_inside_condition(lead: Sequence[str]) -> bool:
    """Without a comma, a second subject starts the main clause: "if you ask me it is awful"."""
    at = next(index for index, key in enumerate(lead) if key in _CONDITIONS)
    return _SUBJECTS.isdisjoint(lead[: max(at - 1, 0)])


def _is_question(lead: Sequence[str], tokens: Sequence[Word], last: int) -> bool:
    opening = _opening(lead)
    if not opening or not (opening[0] in _AUXILIARIES or opening[0] in _ASKING):
        return False
    if _next_break(tokens, last) == QUESTION:
        return True
    second = opening[1] if opening[1:] else ""
    return second in (_AUXILIARIES if opening[0] in _ASKING else _SUBJECTS)


def _is_felt_by_another(
    lead: Sequence[str], tokens: Sequence[Word], match: PhraseMatch[LexiconRow]
) -> bool:
    """ "My son is scared", but not "he is annoying" or "they let me down"."""
    if _OTHERS.isdisjoint(lead[:4]) or not _SELF.isdisjoint(lead[:4]):
        return False
    rest = [word.key for word in tokens[match.first : match.last + 1]]
    return _SELF.isdisjoint(rest) and not rest[0].endswith(("ing", "ful"))
