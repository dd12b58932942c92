"""`kaoiro compare` and `kaoiro correlate`, from files to the exit code."""

import os
import subprocess
import sys

import pytest

from kaoiro.conversation import Policy
from kaoiro.transcripts import dialogue
from tests.support.command import kaoiro
from tests.support.logs import SOUR, SWEET, conversation, observations, write_log


def saved(path, agent, sweet, sour):
    chats = [
        conversation(texts, f"{path.stem}{n}", agent, ratings={"overall": 5 if n < sweet else 1})
        for n, texts in enumerate([SWEET] * sweet + [SOUR] * sour)
    ]
    path.write_bytes(b"".join(map(dialogue, chats)))
    return path


@pytest.fixture
def logs(tmp_path):
    return saved(tmp_path / "good.jsonl", "good", 11, 1), saved(
        tmp_path / "bad.jsonl", "bad", 1, 11
    )


@pytest.mark.parametrize("mode", [[], ["--paper"]])
@pytest.mark.parametrize(("baseline", "code", "word"), [("good", 1, "worse"), ("bad", 0, "better")])
def test_a_regression_fails_the_pipeline(logs, mode, baseline, code, word):
    ran = kaoiro("compare", *logs, *mode, "--baseline", baseline, "--fail-on-regression")
    assert ran.code == code
    assert f"is {word} in attitude" in ran.out


def test_without_the_flag_a_regression_is_only_reported(logs):
    ran = kaoiro("compare", *logs, "--measure", "negative", "--json")
    [row] = ran.json["contrasts"][0]["measures"]
    assert (ran.code, ran.json["regression"], row["finding"]) == (0, True, "worse")
    assert (row["baseline"], row["candidate"]) == (1 / 12, 11 / 12)
    assert row["difference"]["test"] == "Fisher's exact"


def test_a_gate_does_not_guess_which_agent_is_the_old_one(logs):
    ran = kaoiro("compare", *logs, "--fail-on-regression")
    assert (ran.code, ran.out) == (2, "")
    assert "--baseline" in ran.err


def test_too_little_data_does_not_pass_a_gate(tmp_path):
    old, new = (
        saved(tmp_path / "old.jsonl", "bot", 9, 0),
        saved(tmp_path / "new.jsonl", "bot", 0, 3),
    )
    ran = kaoiro("compare", old, new, "--by", "file", "--fail-on-regression")
    assert ran.code == 3
    assert "Too little data" in ran.out


def test_the_arms_of_a_live_log(tmp_path):
    policy = Policy(holdout=0.5)
    seen = [each for n in range(30) for each in observations(SOUR, f"c{n}", policy=policy)]
    held_out = sum(each.index == 0 and each.outcome.arm == "holdout" for each in seen)
    ran = kaoiro(
        "compare", write_log(tmp_path / "log.jsonl", seen), "--fail-on-regression", "--json"
    )
    baseline = ran.json["contrasts"][0]["baseline"]
    assert (ran.code, baseline["name"], baseline["conversations"]) == (0, "holdout", held_out)


def test_logged_ratings_are_correlated(logs):
    [item] = kaoiro("correlate", *logs, "--measure", "attitude", "--json").json["items"]
    assert (item["item"], item["n"], item["mean"]) == ("overall", 24, 3)
    assert item["measures"][0]["rho"]["value"] == pytest.approx(1)
    assert kaoiro("correlate", *logs, "--agent", "bad", "--json").json["conversations"] == 12
    assert "no agent 'x', only good, bad" in kaoiro("correlate", *logs, "--agent", "x").err
    grouped = kaoiro("correlate", *logs, "--points", 5, "--group-by", "overall").out
    assert "12 positive, 0 neutral, 12 negative" in grouped


def test_names_are_shown_as_text(logs, tmp_path):
    ran = kaoiro("compare", logs[0], saved(tmp_path / "odd.jsonl", "[/b]\x1b[2J", 6, 6))
    assert ran.out.count("[/b]") >= 2
    assert "\x1b" not in ran.out


@pytest.mark.parametrize("command", ["compare", "correlate"])
def test_without_scipy_the_message_says_what_to_install(logs, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    ran = kaoiro(command, *logs)
    assert ran.code == 2
    assert ".[evaluation]" in ran.err


def test_output_in_cp932_survives_characters_that_it_lacks(tmp_path):
    logs = [saved(tmp_path / f"{n}.jsonl", name, 1, 1) for n, name in enumerate(["旧", "新🤖"])]
    command = [sys.executable, "-m", "kaoiro", "compare", *logs]
    ran = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp932"}
    )
    assert ran.returncode == 0
    assert "新? against the baseline 旧" in ran.stdout.decode("cp932")


@pytest.mark.parametrize("command", ["report", "compare", "correlate"])
def test_an_error_that_quotes_the_input_does_not_drive_the_terminal(tmp_path, command):
    (tmp_path / "in.csv").write_text("session,speaker,text,code\n\x1b[2J,user,a,?\n")
    ran = kaoiro(command, tmp_path / "in.csv")
    assert "conversation \ufffd[2J, turn 0" in ran.err


def test_files_are_called_mixed_only_when_one_holds_several_agents(logs, tmp_path):
    both = tmp_path / "both.jsonl"
    both.write_bytes(b"".join(path.read_bytes() for path in logs))
    assert "Agents are mixed" not in kaoiro("compare", *logs, "--by", "file").out
    assert "Agents are mixed" in kaoiro("compare", logs[0], both, "--by", "file").out
