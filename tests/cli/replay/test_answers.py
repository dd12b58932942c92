"""What a replay asks, and how it scores the answers. The sentences are model-written."""

import pytest

from kaoiro.conversation import Reader
from kaoiro.transcripts import read_conversations
from mlask import Analyzer
from tests.support.command import kaoiro
from tests.support.logs import SOUR, observations, write_log
from tests.support.replay import last, said


def test_each_turn_is_asked_with_the_logged_history(serve, files):
    agent = serve()
    ran = files.replay(agent)
    assert sorted(map(said, agent.bodies)) == [
        ["q0"],
        ["q0", "a0", "q1"],
        ["q0", "a0", "q1", "a1", "q2"],
    ]
    assert files.texts() == [["q0", "re:q0", "q1", "re:q1", "q2", "re:q2"]]
    assert (ran.code, files.left(), files.out.stat().st_mode & 0o077) == (0, {"out.jsonl"}, 0)
    assert "compares answers, not attitudes" in ran.out
    assert "is from a replay" in kaoiro("compare", files.out, files.log).err


def test_in_its_own_context_an_agent_sees_its_own_answers(serve, files):
    agent, prompt = serve(), files.directory / "prompt.txt"
    prompt.write_text("丁寧に", encoding="utf-8")
    files.replay(agent, "--context", "own", "--system", prompt)
    assert said(agent.bodies[-1]) == ["丁寧に", "q0", "re:q0", "q1", "re:q1", "q2"]


def test_our_own_log_is_replayed_unless_it_kept_no_text(serve, files):
    agent = serve()
    write_log(files.log, observations(SOUR), shown=lambda text: None)
    assert "logged without its text" in files.replay(agent).err
    write_log(files.log, observations(SOUR))
    assert files.replay(agent).code == 0
    assert sorted(agent.asked) == sorted(SOUR[::2])


def test_every_class_and_every_mark(serve, files):
    turns = {
        "三千円です": {"answer": 3000},
        "四千円です": {"answer": "3000円"},
        "萩号、8時": {"answer": ["萩号", "8:00"], "classes": ["context", "ungrammatical"]},
        "13時です": {"answer": "8:00 | 13:00"},
        "UNANSWERABLE_QUERY": {"answer": "UNANSWERABLE_QUERY"},
        "扱っていません": {"classes": "unanswerable"},
        "それも扱っていません": {"answer": "萩号", "classes": "Context"},
        "NO_ANSWER": {"answer": "UNANSWERABLE_QUERY"},
        "もう一度どうぞ": {"answer": "萩号"},
        "採点なし": {},
    }
    files.write(*([turn, "a"] for turn in turns.items()))
    words = "--unanswerable", "扱っていません", "--no-answer", "もう一度"
    [version] = files.replay(serve(last), *words, "--json").json["versions"]
    assert {name: list(score.values()) for name, score in version["scores"].items()} == {
        "all": [5, 2, 2],
        "A": [1, 1, 1],
        "context": [1, 1, 0],
        "unanswerable": [2, 0, 1],
        "ambiguous": [1, 0, 0],
        "ungrammatical": [1, 0, 0],
    }
    assert [miss["conversation"] for miss in version["misses"]] == ["c1", "c6", "c7", "c8"]
    assert version["answered"] == 10


@pytest.mark.parametrize("how", ["add", "drop"])
def test_an_altered_display_exposes_the_agent_that_copies(serve, files, how):
    rows = [["便", "運賃"], ["青葉号", "5200円"], ["萩号", "4800円"]]
    files.write(["便は？", ("こちらです。", {"display": rows}), ("最安は？", {"answer": "4800円"})])

    def copy(body):
        shown = "".join(said(body)).split()
        return min((cell for cell in shown if cell.endswith("円")), default="")

    honest, copier = serve(lambda body: "4800円です"), serve(copy)
    result = files.replay(honest, "--upstream", copier.url, "--alter", how, "--json").json
    assert [
        (each["scores"]["all"]["right"], each["altered"], each["copied"])
        for each in result["versions"]
    ] == [(1, 1, 0), (1, 1, 1)]


def test_dates_move_in_questions_history_and_canonical_answers(serve, files):
    files.write(["4月1日に泊まる", "4月1日ですね", ("いつ？", {"answer": "4月1日"})])
    agent = serve(lambda body: "4/15です")
    result = files.replay(agent, "--shift-weeks", 2, "--json").json
    assert max(map(said, agent.bodies)) == ["4月15日に泊まる", "4月15日ですね", "いつ？"]
    assert result["versions"][0]["scores"]["all"]["right"] == 1


@pytest.mark.parametrize(
    ("models", "chats", "code"),
    [(["good", "bad"], 8, 1), (["bad", "good"], 8, 0), (["good", "bad"], 3, 3)],
)
def test_two_versions_gate_a_release(serve, files, models, chats, code):
    files.write(*[[("運賃は？", {"answer": "100円"}), "a", "どうも"]] * 8)
    agent = serve(lambda body: "100円" if body["model"] == "good" else "200円")
    flags = "--model", models[0], "--model", models[1], "--limit", chats, "--fail-on-regression"
    ran = files.replay(agent, *flags, "--json")
    both = ran.json["side_by_side"]
    assert (ran.code, both["differing"], both["fixed"] + both["broken"]) == (code, 2 * chats, chats)
    assert [chat.agent for chat in read_conversations([files.out])] == models * chats


def test_an_answer_is_shown_as_text(serve, files):
    files.write([("q", {"answer": "x"})])
    ran = files.replay(serve(lambda body: "[/bold]\x1b[2J"))
    assert "[/bold]" in ran.out
    assert "\x1b" not in ran.out


def test_a_replay_neither_reads_affect_nor_takes_its_settings(serve, files, monkeypatch):
    monkeypatch.delattr(Analyzer, "__init__")
    monkeypatch.delattr(Reader, "read")
    agent = serve()
    assert files.replay(agent, KAOIRO_PROFILE="absent.json").code == 0
    assert "No such option" in files.replay(agent, "--rescore").err


def test_a_report_on_the_new_log_says_what_its_users_were_reacting_to(serve, files):
    files.replay(serve())
    page = files.directory / "page.html"
    ran = kaoiro("report", files.out, "--json", "--html", page)
    for text in (ran.err, *ran.json["notes"], page.read_text(encoding="utf-8")):
        assert "reacting to the old answers" in text
    assert len(ran.json["notes"]) == 1
    assert kaoiro("report", files.log, "--json").json["notes"] == []
