"""Reads the word lists and overlays, checks their rows, and compiles them for matching."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from mlask.analysis import LONGEST_EVIDENCE, Kind
from mlask.emoticons import Emoticons
from mlask.emotions import VALENCE, Emotion, Polarity
from mlask.errors import LexiconError
from mlask.language import Language
from mlask.lexicon import EMOTEMES, PLAIN, Lexicon, LexiconRow
from mlask.matching import PhraseTable, without_anchors
from mlask.spreadsheet import fold, read_spreadsheet
from mlask.tables import SHIPPED, read_table

COLUMNS = ("kind", "emotions", "polarity", "strength", "spellings")
MUTE = "mute"  # an overlay's word for a formula
_FILES = {
    "emotemes.tsv": None,
    "evaluative.tsv": Kind.EVALUATION,
    "expressions.tsv": Kind.EXPRESSION,
    "formulas.tsv": Kind.FORMULA,
    "emoticons.tsv": Kind.EMOTICON,
}
_KINDS = {kind.value: kind for kind in Kind if kind is not Kind.TONE} | {MUTE: Kind.FORMULA}
_SIGNS = {Polarity.POSITIVE.value: 1, Polarity.NEGATIVE.value: -1, Polarity.NEUTRAL.value: 0}


def read_rows(language: Language, path: Path, kind: Kind | None = None) -> Iterator[LexiconRow]:
    """The rows of a word list or an overlay. `kind` is that of rows which name none."""
    for place, cells in read_cells(path):
        yield parse_row(language, place, cells, kind)


def read_cells(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    if SHIPPED in path.parents:
        yield from read_table(path, ["phrase"], COLUMNS)
        return
    for place, cells in read_spreadsheet(path, ["phrase"], COLUMNS):
        keywords = {name: fold(cells[name]) for name in COLUMNS if name != "spellings"}
        # A column of numbers with gaps is often saved as 2.0.
        keywords["strength"] = re.sub(r"[.,]0+$", "", keywords["strength"])
        keywords["emotions"] = re.sub("[、;]", ",", keywords["emotions"])
        yield place, cells | keywords


def parse_row(
    language: Language, place: str, cells: dict[str, str], kind: Kind | None = None
) -> LexiconRow:
    try:
        return _row(language, place, cells, kind)
    except ValueError as error:
        raise LexiconError(f"{place}: {error}") from None


@cache
def shipped_rows(language: Language) -> tuple[LexiconRow, ...]:
    files = {language.directory / name: kind for name, kind in _FILES.items()}
    files[SHIPPED / "emoji.tsv"] = Kind.EMOTICON  # the same in every language
    return tuple(row for path, kind in files.items() for row in read_rows(language, path, kind))


def row_key(language: Language, row: LexiconRow) -> tuple[str, ...]:
    """Two rows have the same key if they match the same text, so that one would hide the other."""
    if row.kind in (Kind.EMOTICON, Kind.MARK):
        return ("symbols", language.normalize(row.phrase).text)
    if row.kind in EMOTEMES:
        return ("emoteme", *language.phrase_key(_literal(row)))
    return ("expression", *language.phrase_key(row.phrase))


def load(language: Language, paper: bool = False, overlays: Sequence[Path] = ()) -> Lexicon:
    """The shipped lexicon with an operator's overlays applied. A later overlay wins."""
    if not overlays:
        return _shipped(language, paper)
    rows = _rows_of_mode(language, paper)
    for path in overlays:
        added = list(read_rows(language, path))
        muted = {row.word for row in added if row.kind is Kind.FORMULA}
        replaced = {row_key(language, row) for row in added}
        rows = [
            row for row in rows if row.word not in muted and row_key(language, row) not in replaced
        ]
        rows += [row for row in added if not (paper and row.kind is Kind.EVALUATION)]
    return _compile(language, rows)


def matching_rows(language: Language, lexicon: Lexicon, text: str) -> list[LexiconRow]:
    """The rows that match a text, before grammar decides whether they count."""
    tokens, endings = language.tokenize(text), lexicon.endings
    tables = (lexicon.expressions, lexicon.emotemes)
    rows = [match.value for table in tables for match in table.find(tokens)]
    rows += [endings[token.folded] for token in tokens if token.folded in endings]
    return rows + [row for *_, row in lexicon.emoticons.find(language.normalize(text).text) if row]


@cache
def _shipped(language: Language, paper: bool) -> Lexicon:
    return _compile(language, _rows_of_mode(language, paper))


def _rows_of_mode(language: Language, paper: bool) -> list[LexiconRow]:
    beyond = (Kind.EVALUATION, Kind.FORMULA) if paper else ()
    return [row for row in shipped_rows(language) if row.kind not in beyond]


def _compile(language: Language, rows: Iterable[LexiconRow]) -> Lexicon:
    expressions: PhraseTable[LexiconRow] = language.phrase_table()
    emotemes: PhraseTable[LexiconRow] = language.phrase_table()
    endings: dict[str, LexiconRow] = {}
    symbols: dict[str, LexiconRow] = {}
    for row in rows:
        spellings = (row.word, *row.spellings)
        if row.kind in (Kind.EMOTICON, Kind.MARK):
            symbols |= {language.normalize(spelling).text: row for spelling in spellings}
        elif row.kind not in EMOTEMES:
            expressions.add(row.phrase, row, row.spellings)
        else:
            if row.kind is not Kind.INTERJECTION and row.kind is not Kind.MIMETIC:
                for spelling in spellings:
                    endings["".join(token.folded for token in language.tokenize(spelling))] = row
            emotemes.add(_literal(row), row, row.spellings)
    path = language.directory / "emoticon_symbols.tsv"
    alphabet = language.normalize(
        "\n".join(row["symbol"] for _, row in read_table(path, ["symbol"]))
    ).text
    return Lexicon(expressions, emotemes, endings, Emoticons(symbols, alphabet))


def _literal(row: LexiconRow) -> str:
    """An emoteme is matched by its letters alone: すげえ is one, but its lemma すごい is not."""
    return "=" + row.phrase.replace("=", "")


def _row(language: Language, place: str, cells: dict[str, str], kind: Kind | None) -> LexiconRow:
    phrase = cells["phrase"]
    emotions = parse_emotions(cells["emotions"])
    polarity = cells["polarity"]
    if polarity and polarity not in _SIGNS:
        raise ValueError(f"unknown polarity {polarity!r}; use {', '.join(_SIGNS)}")
    if cells["kind"]:
        if cells["kind"] not in _KINDS:
            raise ValueError(f"unknown kind {cells['kind']!r}; use {', '.join(_KINDS)}")
        kind = _KINDS[cells["kind"]]
    elif kind is None:
        if not (emotions or polarity):
            raise ValueError(f"{phrase!r} needs emotions, a polarity, or a kind such as {MUTE}")
        kind = Kind.EVALUATION if polarity else Kind.EXPRESSION
    if kind is Kind.EXPRESSION and not emotions:
        raise ValueError(f"the expression {phrase!r} needs emotions")
    if kind is Kind.EVALUATION and not polarity:
        raise ValueError(f"the evaluation {phrase!r} needs a polarity")
    if (kind in EMOTEMES or kind is Kind.FORMULA) and (emotions or polarity):
        raise ValueError(f"a row of the kind {cells['kind'] or kind} takes no emotions or polarity")
    if cells["strength"] not in ("", "1", "2", "3"):
        raise ValueError(f"the strength must be 1, 2 or 3, not {cells['strength']!r}")

    spellings = tuple(filter(None, map(str.strip, cells["spellings"].split("|"))))
    for spelling in (phrase, *spellings):
        bare = spelling if kind is Kind.EMOTICON else without_anchors(spelling)
        if not language.normalize(bare).text.strip():
            raise ValueError(f"the phrase {spelling!r} has no words")
        if len(bare) > LONGEST_EVIDENCE:
            raise ValueError(f"a phrase may have at most {LONGEST_EVIDENCE} characters")
    # The paper gives shame either valence. In what people type, it is nearly always unpleasant.
    valence = sum(VALENCE[emotion] for emotion in emotions) or -(emotions == (Emotion.HAJI,))
    sign = _SIGNS[polarity] if polarity else (valence > 0) - (valence < 0)
    own = not place.startswith(str(SHIPPED))
    word = phrase if kind is Kind.EMOTICON else without_anchors(phrase)
    return LexiconRow(
        phrase, word, kind, emotions, sign, int(cells["strength"] or PLAIN), spellings, place, own
    )


def parse_emotions(cell: str) -> tuple[Emotion, ...]:
    emotions = []
    for name in filter(None, map(str.strip, cell.split(","))):
        try:
            emotions.append(Emotion(name))
        except ValueError:
            raise ValueError(f"unknown emotion {name!r}; use {', '.join(Emotion)}") from None
    return tuple(dict.fromkeys(emotions))
