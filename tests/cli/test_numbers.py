"""Numbers that no command can use, and format versions that are not written as integers."""

import re
from pathlib import Path

import pytest

from kaoiro.config import load_settings
from kaoiro.conversation import load_profile
from kaoiro.errors import UsageError
from kaoiro.evaluation.journal import Journal
from kaoiro.transcripts import read_conversations
from mlask import LexiconError, loader
from mlask.tables import read_table
from tests.support.command import kaoiro

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
RELEASED = Path(__file__).parents[1] / "released/files"
LONG = "9" * 400


@pytest.mark.parametrize("rating", ["1e308", "-1e308", "inf", LONG], ids=lambda text: text[:6])
@pytest.mark.parametrize("command", ["report", "compare", "correlate", "calibrate"])
def test_a_huge_rating_is_left_out_with_a_note(tmp_path, command, rating):
    def run(first):
        texts = ["ありがとう", "最悪です", "違います"]
        rows = [f"{n},{n % 2},{texts[n % 3]},はい,{n % 5 if n else first}" for n in range(44)]
        path = tmp_path / "log.csv"
        path.write_text("\n".join(["session,agent,question,reply,rating", *rows]), "utf-8")
        output = ["--force", "-o", tmp_path / "p.json"] if command == "calibrate" else []
        return kaoiro(command, path, "--jobs", 1, *output)

    ran = run(rating)
    assert (ran.code, ran.out) == (0, run("").out)
    assert "too large (1), first at line 2" in ran.err


@pytest.mark.parametrize("key", ["attitude", "engagement", "trouble", "length"])
def test_a_huge_figure_in_a_log_is_named(tmp_path, key):
    log = re.sub(
        f'("{key}":)[-.e\\d]+', r"\g<1>" + "9" * 300, (RELEASED / "chat.jsonl").read_text()
    )
    (tmp_path / "log").write_text(log)
    ran = kaoiro("compare", tmp_path / "log")
    assert ran.code == 2
    assert re.search(rf"line \d+: .*{key}", ran.err)


@pytest.mark.parametrize(
    ("command", "flag", "value"),
    [
        ("compare", "--alpha", "nan"),
        ("compare", "--min-effect", "nan"),
        ("calibrate", "--alarm-share", "nan"),
        ("correlate", "--points", LONG),
        ("report", "--jobs", LONG),
        ("replay", "--timeout", "inf"),
        ("replay", "--timeout", "nan"),
        ("replay", "--limit", LONG),
    ],
    ids=lambda text: text[:14],
)
def test_an_unusable_flag_is_named(command, flag, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = kaoiro(command, EXAMPLES / "trial.csv", flag, value)
    assert ran.code == 2
    assert flag in ran.err


def journal(path):
    opened = Journal(path)
    opened.close()
    return opened.answers


def conversations(path):
    return list(read_conversations([path]))


def released(name, key):
    text = (RELEASED / name).read_text("utf-8")
    return re.sub(f'("{key}": ?)1', r"\1VERSION", text)


VERSIONED = {
    "config": ('version = VERSION\nagent = "店"', lambda path: load_settings(path).agent),
    "profile": (released("profile.json", "format"), load_profile),
    "log": (released("chat.jsonl", "kaoiro_log"), conversations),
    "dialogue": (released("replayed.jsonl", "kaoiro_dialogue"), conversations),
    "journal": (released("own.journal", "kaoiro_replay"), journal),
    "overlay": ("# format: VERSION\nphrase\n甲\n", lambda path: list(loader.read_cells(path))),
    "weights": (
        "# format: VERSION\nfeature\n甲\n",
        lambda path: list(read_table(path, ["feature"])),
    ),
}


@pytest.mark.parametrize("kind", VERSIONED)
def test_a_version_is_read_however_it_is_written(tmp_path, kind):
    template, reader = VERSIONED[kind]

    def read(version):
        (tmp_path / "file").write_text(template.replace("VERSION", version), "utf-8")
        return reader(tmp_path / "file")

    assert read('"1"') == read("1.0") == read('"1.0"') == read("1")
    for newer in "4", '"4"', "3.5":
        with pytest.raises((UsageError, LexiconError), match="Upgrade kaoiro"):
            read(newer)
    with pytest.raises((UsageError, LexiconError), match=r"the number [13], not 'one'|of format 1"):
        read('"one"')
