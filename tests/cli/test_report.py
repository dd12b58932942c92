import csv
import io
import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from kaoiro.transcripts import dialogue
from tests.support.logs import NOON, SOUR, SWEET, conversation
from tests.support.needs import program

EXTRA = ["jinja2", "jiwer", "matplotlib", "numpy", "python_calamine", "scipy", "sklearn"]
MARKUP = '</p><script>document.title="ran"</script><img src=x>[/bold][red]$x^$ {{7*7}}'


def report(*arguments, without=(), stdin=None, **variables):
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({without!r}));"
        "from kaoiro.cli import main; main()"
    )
    return subprocess.run(
        [sys.executable, "-c", code, "report", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"COLUMNS": "200"} | variables,
    )


def saved(path, *chats):
    path.write_bytes(b"".join(map(dialogue, chats)))
    return path


@pytest.fixture
def chats(tmp_path):
    return saved(
        tmp_path / "chats.jsonl",
        conversation(SOUR, "sour", "support", NOON, ratings={"overall": 1}),
        conversation(SWEET, "sweet", "案内", NOON + 7200),
        conversation(SWEET, "also sweet", "support", NOON + 9000),
    )


@pytest.fixture
def hostile(tmp_path):
    words = f"{MARKUP}\x1b]0;title\x07"
    texts = [SOUR[0], words, SOUR[2], words, words + SOUR[4]]
    chat = conversation(texts, "[/bold]<b>\x1b[2J", "<i>[red]$x^$", NOON, ratings={MARKUP: 1})
    return saved(tmp_path / "<u>.jsonl", chat, conversation(SWEET, at=NOON + 7200))


def test_json_has_the_promised_shape(chats):
    result = json.loads(report(chats, "--json", "--paper").stdout)
    support, sour = result["agents"][0], result["conversations"][0]
    assert [each["id"] for each in result["conversations"]] == ["sour", "sweet", "also sweet"]
    assert (support["agent"], support["conversations"]) == ("support", 2)
    assert (support["positive"], support["negative"]) == (1, 1)
    assert support["engagement"] == (1 / 3 + 1 / 2) / 2
    assert (sour["engagement"], sour["tendency"], sour["attitude"]) == (1 / 3, "negative", -1)
    assert sour["alarms"] == [
        {"turn": 4, "kind": "drift", "reasons": ["user_negative"], "tier": "fast"}
    ]
    assert [turn["role"] for turn in sour["turns"]] == ["user", "agent", "user", "agent", "user"]
    assert (sour["turns"][3]["trouble"], sour["turns"][4]["polarity"]) == (1, "negative")
    assert all(m["value"] is not None or m["lacks"] for m in support["measures"])


def test_the_terminal_gives_attitude_per_conversation_and_per_turn(chats):
    support = json.loads(report(chats, "--json").stdout)["agents"][0]
    lines = [" ".join(line.split()) for line in report(chats, COLUMNS="80").stdout.splitlines()]
    assert lines[3:5] == [
        "attitude per attitude",
        "agent chats conversation per turn engagement alarmed",
    ]
    expected = f"support 2 {support['attitude']:+.2f} {support['turn_attitude']:+.2f} "
    assert lines[6].startswith(expected)


def test_the_papers_measures_come_from_a_tables_columns():
    table = "session,question,reply,user_code,agent_code\n1,何時,八時,Q,3\n1,どこ,八時,Q,1 REP\n"
    [agent] = json.loads(report("-", "--json", stdin=table).stdout)["agents"]
    measures = {each["name"]: each for each in agent["measures"]}
    assert (measures["repetition"]["value"], measures["repetition"]["estimate"]) == (0.5, False)
    assert "--keywords" in measures["satisfaction"]["lacks"]


@pytest.mark.parametrize(("code", "line"), [("9", 3), ("", 2)])
def test_a_mistake_in_a_papers_field_names_file_and_line(code, line):
    result = report("-", stdin=f"session,speaker,text,code\n1,user,何時,Q\n1,bot,八時,{code}\n")
    assert f"standard input, line {line}: conversation 1, turn 1, code" in result.stderr


def test_table_json_and_csv_need_no_extra(chats, tmp_path):
    table = report(chats, "--csv", tmp_path / "out.csv", without=EXTRA)
    assert table.stdout.startswith("3 conversations, 7 user turns, default mode")
    assert "案内" in table.stdout
    assert SOUR[1] in table.stdout
    content = (tmp_path / "out.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbfid,agent,")
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert (rows[0]["start"], rows[0]["rating_overall"]) == ("2025-04-01 12:00:00", "1.0")
    assert (rows[1]["agent"], rows[1]["rating_overall"]) == ("案内", "")
    assert float(rows[0]["attitude"]) < 0
    piped = report("-", "--json", without=EXTRA, stdin="会話ID,質問,回答\n1,嬉しい！,どうも\n")
    assert json.loads(piped.stdout)["agents"][0]["positive"] == 1


def test_what_needs_the_extra_says_how_to_install_it(chats, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04")
    for arguments in ([chats, "--html", tmp_path / "out.html"], [tmp_path / "book.xlsx"]):
        result = report(*arguments, without=EXTRA)
        assert result.returncode == 2
        assert "pip install '.[evaluation]'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{chats} --csv {chats}", "is also an input"),
        ("- --keywords {chats} --csv {chats}", "is also an input"),
        ("{tmp} --csv {tmp}/out.csv", "whose files are all input"),
        ("{chats} --html {tmp}/no/out.html", "there is no directory"),
        ("{chats} --json --csv -", "only one of"),
        ("{chats} --html-language ja", "give --html FILE too"),
        ("{chats} --html-language en --json", "give --html FILE too"),
        ("{chats} --timezone Mars", "'Mars' is not a zone"),
        ("{chats} --encoding rot13", "no text encoding"),
        ("{chats} {tmp}/gone.csv --json", "gone.csv: No such file"),
        ("{chats} --config {tmp}/gone.toml", "gone.toml"),
    ],
)
def test_a_mistake_gives_one_line_and_harms_nothing(chats, tmp_path, arguments, message):
    before = chats.read_bytes()
    result = report(*arguments.format(chats=chats, tmp=tmp_path).split())
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert message in line
    assert chats.read_bytes() == before


def test_the_proxys_settings_choose_the_mode(chats, tmp_path):
    (tmp_path / "kaoiro.toml").write_text("paper = true\n")
    result = report(chats, "--json", "--config", tmp_path / "kaoiro.toml")
    assert json.loads(result.stdout)["modes"] == ["paper"]


def test_text_stays_text_in_the_terminal(hostile):
    printed = report(hostile).stdout
    assert "<i>[red]$x^$" in printed
    assert "[/bold]<b>" in printed
    assert not {"\x1b", "\x07"} & set(printed)


def test_a_terminal_that_cannot_show_japanese_still_gets_its_table(chats):
    assert "support" in report(chats, PYTHONIOENCODING="ascii").stdout


def test_variables_choose_the_mode_too(chats):
    assert json.loads(report(chats, "--json", KAOIRO_PAPER="true").stdout)["modes"] == ["paper"]


def test_no_cell_runs_as_a_formula(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(1)", "＝1+1", "x;=1+1"]
    texts = [[f"{formula} 腹が立つ！"] for formula in formulas]
    path = saved(tmp_path / "in.jsonl", *map(conversation, texts, formulas, formulas))
    rows = list(csv.reader(io.StringIO(report(path, "--csv", "-", "--paper").stdout)))[1:]
    expected = ["'=1+1", "'+1", "'-1", "'@SUM(1)", "'＝1+1", "x;'=1+1"]
    assert [(row[0], row[1], row[-1]) for row in rows] == [
        (text, text, f"{text} 腹が立つ！") for text in expected
    ]


@pytest.mark.parametrize(
    ("language", "title"),
    [("en", "kaoiro report: <u>.jsonl"), ("ja", "kaoiro レポート：<u>.jsonl")],
)
def test_the_page_stands_alone_and_text_stays_text(hostile, tmp_path, language, title):
    path = tmp_path / "out.html"
    result = report(hostile, "--html", path, "--html-language", language)
    assert result.returncode == 0
    assert "Warning" not in result.stderr
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium", "chromium-browser")
        )
        # Escaping must hold by itself, without the page's content security policy.
        page = browser.new_page(bypass_csp=True, viewport={"width": 375, "height": 700})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.title() == title
        assert page.locator("script, img").count() == 0
        assert MARKUP in page.locator("details .turn.agent").first.inner_text()
        assert "<i>[red]$x^$" in page.locator("tbody th").first.inner_text()
        assert "腹が立つ" in page.locator("mark.bad").all_inner_texts()
        assert page.locator("figure svg").count() == 4
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert requests == [path.as_uri()]
        browser.close()
