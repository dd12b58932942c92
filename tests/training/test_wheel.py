"""The wheel holds what is read at run time, and no training text. Users can still train tone."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from mlask import Analyzer

PROJECT = Path(__file__).parents[2]
LEXICONS = PROJECT / "lexicons"
LABELLED = re.compile(rb"\ntext\t[a-z]")  # the header of training text


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    home = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", PROJECT]
    subprocess.run(command, cwd=home, check=True)
    with zipfile.ZipFile(next(home.glob("kaoiro-*.whl"))) as wheel:
        wheel.extractall(home / "site")
    return home / "site"


def test_it_has_the_lexicons_and_no_labelled_text(unpacked):
    assert {path.name for path in unpacked.glob("[a-z]*") if "." not in path.name} == {
        "kaoiro",
        "mlask",
        "mlask_lexicons",
    }
    tables = {path.relative_to(unpacked) for path in unpacked.rglob("*.tsv")}
    assert tables == {path.relative_to(LEXICONS) for path in LEXICONS.rglob("*.tsv")}
    assert [path for path in tables if LABELLED.search((unpacked / path).read_bytes())] == []


@pytest.mark.parametrize("flags", [[], ["--fresh"]], ids=["adapted", "fresh"])
def test_tone_is_trained_from_the_wheel_outside_the_checkout(unpacked, tmp_path, flags):
    rows = [
        f"{item}が三角です\tnegative\n{item}が四角です\tneutral\n" for item in "棚机窓壁床扉鏡箱"
    ]
    (tmp_path / "labelled.tsv").write_text("text\tpolarity\n" + "".join(rows), encoding="utf-8")
    subprocess.run(
        [sys.executable, "-m", "kaoiro", "lexicon", "train", "labelled.tsv", "-o", "t.tsv", *flags],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(unpacked)},
        check=True,
    )
    analyze = Analyzer(tone=tmp_path / "t.tsv").analyze
    texts = ["皿が三角です", "皿が四角です", "もう、いちいち言わないでよ"]
    assert [analyze(text).polarity for text in texts] == ["negative", "neutral", "negative"]
