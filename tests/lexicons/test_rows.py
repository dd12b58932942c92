"""The shipped word lists: every row can fire, and none repeats or contradicts another."""

from collections import Counter, defaultdict
from functools import partial

import pytest

from mlask import Emotion, Kind, lexicon, loader
from mlask.emotions import VALENCE
from mlask.lang import LANGUAGES
from mlask.tables import read_table

TABLES = ["expressions", "evaluative", "emotemes", "emoticons", "formulas", "emoticon_symbols"]
EMOTEMES = sorted(lexicon.EMOTEMES)


@pytest.fixture(params=LANGUAGES.values(), ids=LANGUAGES)
def language(request):
    return request.param


def rows_of(language, *kinds):
    return [row for row in loader.shipped_rows(language) if row.kind in kinds]


def sentences(language, row, spelling):
    """Places where the row should be found. A particle suits only some of the words before it."""
    if language.code == "en":
        return [f"About that, {spelling if row.kind is Kind.EMOTICON else spelling.strip('^$')} ."]
    if row.kind is Kind.PARTICLE:
        return [f"{clause}{spelling}。" for clause in ("明日は行く", "今日は雨", "これは高い")]
    if row.kind is Kind.EMOTICON:
        return [f"さっき着きました{spelling}"]
    return [f"さっきの件、{spelling.strip('^$')}。"]


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind is not Kind.TONE])
def test_every_row_and_spelling_fires_in_a_sentence(language, kind):
    rows_in = partial(loader.matching_rows, language, loader.load(language))
    silent = [
        (row.place, spelling)
        for row in rows_of(language, kind)
        for spelling in (row.word, *row.spellings)
        if not any(row in rows_in(sentence) for sentence in sentences(language, row, spelling))
    ]
    assert rows_of(language, kind) or (language.code, kind) == ("en", Kind.PARTICLE)
    assert silent == []


def test_no_row_repeats_another_after_normalisation(language):
    phrases = defaultdict(list)
    for row in loader.shipped_rows(language):
        phrases[loader.row_key(language, row)].append(row.phrase)
    assert [same for same in phrases.values() if len(same) > 1] == []


def test_no_spelling_repeats_a_phrase_or_another_spelling(language):
    written = Counter(
        (row.kind in EMOTEMES, spelling)
        for row in loader.shipped_rows(language)
        for spelling in (row.word, *row.spellings)
    )
    assert [spelling for (_, spelling), count in written.items() if count > 1] == []


def test_each_emoticon_symbol_is_one_character_and_is_listed_once(language):
    table = read_table(language.directory / "emoticon_symbols.tsv", ["symbol"])
    symbols = [cells["symbol"] for _, cells in table]
    assert {len(symbol) for symbol in symbols} == {1}
    assert len(symbols) == len(set(symbols))


def test_no_emotion_contradicts_the_polarity_of_its_row(language):
    for row in loader.shipped_rows(language):
        valences = {row.sign, *(VALENCE[emotion] for emotion in row.emotions)}
        assert not (min(valences) < 0 < max(valences)), row.place


@pytest.mark.parametrize("name", TABLES)
def test_each_table_opens_with_its_format(language, name):
    assert (
        (language.directory / f"{name}.tsv").read_text(encoding="utf-8").startswith("# format: 1\n")
    )


@pytest.mark.parametrize("kind", [Kind.EXPRESSION, Kind.EMOTICON])
def test_every_type_of_emotion_can_be_named(language, kind):
    assert {emotion for row in rows_of(language, kind) for emotion in row.emotions} == set(Emotion)
