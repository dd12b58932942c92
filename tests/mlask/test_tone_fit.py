"""Training tone on an operator's text. All sentences are model-written."""

import pytest

from mlask import Analyzer, tone, tone_fit
from mlask.linear import read_weights
from mlask.tables import SHIPPED
from mlask.tone_examples import read_examples

analyze = Analyzer().analyze
LABELLED = "text\tpolarity\temotions\n" + "".join(
    f"{item}{ending}\t{label}\n"
    for item in ("棚", "机", "椅子", "窓", "壁", "床", "扉", "鏡")
    for ending, label in (("が三角です", "negative\tikari"), ("が四角です", "neutral\t"))
)


@pytest.fixture
def labelled(tmp_path):
    path = tmp_path / "labelled.tsv"
    path.write_text(LABELLED, encoding="utf-8")
    return path


def test_training_adapts_the_shipped_weights_and_keeps_the_rest(labelled, tmp_path):
    tone_fit.train([labelled], weights := tmp_path / "tone.tsv")
    adapted = Analyzer(tone=weights).analyze
    assert analyze("箱が三角です").polarity == "neutral"
    assert (adapted("箱が三角です").polarity, adapted("箱が四角です").polarity) == (
        "negative",
        "neutral",
    )
    assert adapted("もう、いちいち言わないでよ").polarity == "negative"


def test_training_is_reproducible_and_carries_the_licence(labelled, tmp_path):
    for name in "ab":
        tone_fit.train([labelled], tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert "CC BY-SA 4.0" in (tmp_path / "a").read_text(encoding="utf-8")


def test_a_fresh_start_knows_the_model_written_text_and_nothing_of_the_corpora(labelled, tmp_path):
    tone_fit.train([labelled], weights := tmp_path / "tone.tsv", fresh=True)
    fresh = Analyzer(tone=weights).analyze
    assert fresh("箱が三角です").polarity == "negative"
    assert fresh("もう、いちいち言わないでよ").polarity == "negative"
    known = set(read_weights(SHIPPED / "ja" / tone_fit.BASE_WEIGHTS, tone_fit.BASE_COLUMNS))
    known |= {name for each in read_examples(labelled) for name in tone_fit.features_of(each.text)}
    assert set(read_weights(weights, tone.HEADS)) <= known


def test_a_small_spread_holds_a_weight_in_place(labelled):
    examples, prior = read_examples(labelled), {"三角": (0.0, -1.0, 0.0, 0.0, 0.0, 0.0)}
    assert tone_fit.fit(examples, prior)["三角"][1] > -0.6
    assert tone_fit.fit(examples, prior, {"三角": 0.01})["三角"][1] == -1.0
