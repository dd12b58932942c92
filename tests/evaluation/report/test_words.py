import ast
import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import kaoiro
from kaoiro.conversation import AlarmKind, Role
from kaoiro.evaluation.papers.measures import PAPER_MEASURES
from kaoiro.evaluation.report.labels import Language
from kaoiro.evaluation.report.timeline import PERIODS
from kaoiro.evaluation.report.words.wording import Wording, table
from mlask import Emotion

SOURCE = Path(kaoiro.__file__).parent
JAPANESE = re.compile("[ぁ-ヿ一-鿿]")


def entries(words):
    for key, value in words.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", text) for inner, text in value.items())
        else:
            yield key, value


def fields(template):
    return {field.split(".")[0] for _, field, _, _ in Formatter().parse(template) if field} - {"s"}


@pytest.mark.parametrize("language", get_args(Language)[1:])
def test_every_language_has_the_keys_and_fields_of_english(language):
    own, english = ({k: fields(v) for k, v in entries(table(each))} for each in (language, "en"))
    assert own == english


def test_every_role_alarm_emotion_and_period_has_a_name():
    named = {"roles": Role, "alarms": AlarmKind, "emotion_names": Emotion, "periods": PERIODS}
    for key, members in named.items():
        assert set(table("en")[key]) == set(map(str, members))


def test_no_japanese_entry_has_an_english_word():
    for key, text in entries(table("ja")):
        assert not re.search("[A-Za-z]", re.sub(r"\{.*?\}|kaoiro", "", text)), key


def test_emotions_have_the_consoles_names():
    console = (SOURCE / "console" / "static" / "ja.js").read_text(encoding="utf-8")
    for emotion, name in table("ja")["emotion_names"].items():
        assert f'{emotion}: "{name}"' in console


def test_every_measure_and_what_it_needs_is_translated():
    for measure in PAPER_MEASURES.values():
        assert JAPANESE.search(Wording("ja").message(measure.label, "measures"))
        assert JAPANESE.search(Wording("ja").message(measure.needs, "needs"))


def test_a_translation_uses_only_the_fields_of_its_template():
    for section in table("ja_messages").values():
        for template, translation in section.items():
            assert fields(translation) <= fields(template), template


def test_every_template_is_still_worded_as_in_the_source():
    """A message that is reworded would otherwise turn English again, unnoticed."""
    strings = "\n".join(
        node.value
        for package in ("cli", "evaluation", "transcripts")
        for path in (SOURCE / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    # Messages are put together from pieces, which end at fields, at commas or before "that".
    pieces = {
        piece.strip()
        for section in table("ja_messages").values()
        for template in section
        for piece in re.split(r"\{\w+\}|[,:]|(?=that )", template)
    }
    assert not {piece for piece in pieces if piece not in strings}


@pytest.mark.parametrize(
    ("english", "japanese"),
    [
        (
            "a.xlsx: left out times of day that have no date (1,200), first at sheet 四月, row 3",
            "a.xlsx：日付のない時刻を1,200件除外しました（最初はシート「四月」の3行目）。",
        ),
        (
            "standard input, line 7: left out a torn record, as a crash or a full disk leaves",
            "標準入力 の7行目：途中で切れた記録を除外しました。",
        ),
    ],
)
def test_the_parts_of_a_note_are_translated_too(english, japanese):
    assert Wording("ja").message(english, "notes").startswith(japanese)
