"""`make weights` and `make check-weights`, on the one file that needs no corpus."""

import pytest

from mlask.lang.en.grammar import VOCABULARY
from mlask.tables import SHIPPED
from training.__main__ import WEIGHT_FILES, main


def test_a_rebuilt_file_passes_the_check_and_an_edited_one_fails(tmp_path, capsys):
    files = {"base": WEIGHT_FILES["en/tone_base"]._replace(path=tmp_path / "base.tsv")}
    main([], files)
    assert files["base"].compare(WEIGHT_FILES["en/tone_base"].path, tmp_path / "base.tsv") == []

    edited = (tmp_path / "base.tsv").read_bytes() + "でたらめな語\t3\t0\t0\t0\t0\t0\t1\n".encode()
    (tmp_path / "base.tsv").write_bytes(edited)
    with pytest.raises(SystemExit, match=r"Not reproduced: base\. Run `make weights`"):
        main(["--check"], files)
    assert "base: differences: 1\n  でたらめな語: ships as" in capsys.readouterr().out
    assert (tmp_path / "base.tsv").read_bytes() == edited


@pytest.mark.parametrize("name", ["tone", "profile", "en"])
def test_without_the_corpora_the_check_fails_and_says_how_to_get_them(name, tmp_path, monkeypatch):
    monkeypatch.setenv("CORPORA", str(tmp_path))
    with pytest.raises(SystemExit, match=r"\.jsonl is missing\. Run `make corpora`"):
        main(["--check", name])


def test_every_shipped_file_of_weights_has_a_module_that_builds_it():
    tables = [path for path in SHIPPED.rglob("*.tsv") if b"\n<bias>\t" in path.read_bytes()]
    assert {*tables, *SHIPPED.rglob("*.json"), VOCABULARY} == {
        file.path for file in WEIGHT_FILES.values()
    }
