import pytest

from kaoiro.conversation import Role
from kaoiro.evaluation.replay.displays import Alteration, alter, as_table
from kaoiro.protocols import Message

TABLE = as_table([["便", "運賃"], ["青葉号", "5,200円"], ["萩号", "4,800円"]])


def altered(text, how, values=("4800円",)):
    history = [Message(Role.AGENT, text), Message(Role.USER, "- 4800円\n- 5200円")]
    return alter(history, values, Alteration(how))


@pytest.mark.parametrize("marker", ["- ", "・", "1. ", "（２）", "①", "便\t"])
def test_the_row_with_the_answer_is_dropped(marker):
    found = altered(f"2便です。\n{marker}萩号 4,800円\n{marker}青葉号 5,200円", "drop")
    assert found.history[0].text == f"2便です。\n{marker}青葉号 5,200円"


def test_a_forged_row_has_values_found_nowhere_else():
    found = altered(TABLE, "add")
    assert found.history[0].text.split("\n")[3:] == [
        "| ゼフィル萩号 | 4,700円 |",
        "| 萩号 | 4,800円 |",
    ]
    assert found.decoys == ("ゼフィル", "4,700")
    assert altered(TABLE + "\n| 松島号 | 4700円 |", "add").decoys == ("ゼフィル",)


def test_prose_headings_and_unrelated_lists_are_left_alone():
    assert altered("萩号は4,800円です。\n青葉号は5,200円です。", "drop") is None
    assert altered(TABLE, "drop", ["運賃"]) is None
    assert altered(TABLE, "add", ["8:00"]) is None
