import html
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from kaoiro.conversation import SIGNALS, Cause, Verdict
from kaoiro.conversation.verdict import Failure
from kaoiro.evaluation.report.run import Outputs, run_report
from kaoiro.evaluation.scoring import score
from kaoiro.transcripts.columns import JAPAN
from kaoiro.transcripts.types import Judged
from tests.support.command import kaoiro
from tests.support.logs import NOON, SOUR, SWEET, conversation

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
DAY = 86_400
# Names, flags and the fields of a log, which are the same in every language.
NAMES = set(
    "kaoiro JST ID ArabChat Silvervarg Jönsson Galaxy-II keywords conversation-column".split()
    + "code attributes understood transcript".split()
)


def shown(page):
    """Each piece of text that a reader sees or hears."""
    page = re.sub(r"<style.*?</style>", "", page, flags=re.DOTALL)
    pieces = re.findall(r'(?:title|aria-label)="([^"]*)"', page) + re.split(r"<[^>]*>", page)
    return [html.unescape(piece).strip() for piece in pieces if piece.strip()]


def english(page):
    return set(re.findall(r"[A-Za-z][A-Za-zö-]+", " ".join(shown(page)))) - NAMES


def page_of(tmp_path, chats, language="ja", notes=()):
    def scoring(notify):
        for note in notes:
            notify(note)
        return score(chats)

    path = tmp_path / "out.html"
    outputs = Outputs(html=path, inputs=[Path("ログ")] * 5, html_language=language)
    run_report(scoring, outputs, keywords=None, zone=JAPAN, top=10, notify=lambda _: None)
    return path.read_text(encoding="utf-8")


def judged(chat):
    failures = (Failure(3, Cause.REPEATS), Failure(None, Cause.OTHER))
    verdict = Verdict(
        -0.9, "同じ案内が続いた。", failures, wants_person=True, topic="解約", turns=5
    )
    last = replace(chat.lines[-1], verdicts=(Judged(verdict),))
    return replace(chat, lines=(*chat.lines[:-1], last))


def test_the_page_is_in_english_by_default_and_has_its_plots(tmp_path):
    assert kaoiro("report", EXAMPLES / "trial.csv", "--html", tmp_path / "out.html").code == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert '<html lang="en">' in page
    assert {"Worst conversations", "the user's turn"} <= set(shown(page))


@pytest.mark.filterwarnings("error::UserWarning")
def test_no_english_is_left_in_a_japanese_page_with_every_section(tmp_path):
    long = [
        *[*SWEET, "どういたしまして。"] * 20,
        *SOUR,
        "",
        "Hello, is anybody there?",
        *["はい"] * 9,
    ]
    chats = [
        judged(conversation(SOUR, "1", "窓口", NOON)),
        conversation(long, "2", "窓口", NOON),
        *(conversation(SWEET, str(n), f"案内{n}", NOON + n * DAY) for n in range(3, 12)),
    ]
    page = page_of(tmp_path, chats)
    assert '<html lang="ja">' in page
    assert english(page) <= {"Hello", "is", "anybody", "there"}
    assert {"改善のポイント", "その他の原因", SIGNALS["agent_repeats"].ja} <= set(shown(page))
    assert "ユーザーの発話（何回目か）</text>" in page


def test_no_english_is_left_in_a_japanese_page_with_nothing_to_show(tmp_path):
    page = page_of(tmp_path, [conversation(["ありがとう！"], "1", "案内")])
    assert "該当する応答はありません。" in page
    assert not english(page)


def test_notes_about_the_input_are_in_japanese(tmp_path):
    log = tmp_path / "ログ.csv"
    rows = ["四月の記録", "会話ID,話者,本文,評価", "1,user,何時,5", ",bot,八時,4", "1,user,,良い"]
    log.write_text("\n".join([*rows, "1,tool,検索,"]), encoding="utf-8")
    ran = kaoiro("report", log, "--html", "-", "--html-language", "ja")
    assert ran.err.count("kaoiro: note:") >= 4
    assert "見出しより上の行を1件除外しました（最初は1行目）" in ran.out
    assert not english(ran.out.replace(str(log), "").replace(log.name, ""))


def test_a_note_is_kept_as_text_whether_or_not_it_has_a_translation(tmp_path):
    notes = ["<b>{0} holds no turns", "<b>something new"]
    page = page_of(tmp_path, [conversation(SWEET)], notes=notes)
    assert {"<b>{0}：会話のデータがありません。", "<b>something new"} <= set(shown(page))


@pytest.mark.parametrize(
    ("language", "span", "ticks"),
    [
        ("ja", DAY, {"18:00", "4月2日"}),
        ("ja", 4 * DAY, {"4月2日", "4月3日"}),
        ("ja", 400 * DAY, {"7月", "2026年"}),
        ("en", 400 * DAY, {"Jul", "2026"}),
    ],
)
def test_a_plots_dates_are_in_the_pages_language(tmp_path, language, span, ticks):
    chats = [conversation(SWEET, "1", at=NOON), conversation(SWEET, "2", at=NOON + span)]
    assert ticks <= set(re.findall(r">([^<]*)</text>", page_of(tmp_path, chats, language)))


@pytest.mark.parametrize(
    ("language", "per_conversation", "per_turn"),
    [
        ("en", "Attitude per conversation", "Attitude per turn"),
        ("ja", "会話ごとの態度", "発話ごとの態度"),
    ],
)
def test_the_summary_gives_both_means_of_attitude(tmp_path, language, per_conversation, per_turn):
    chats = [conversation(SOUR, "1", "窓口"), conversation(SWEET, "2", "案内")]
    scored = list(score(chats))
    ends = [each.attitude for each in scored]
    turns = [turn.outcome.attitude for each in scored for turn in each.turns[::2]]
    means = [f"{sum(each) / len(each):+.2f}".replace("-", "−") for each in (ends, turns)]
    page = page_of(tmp_path, chats, language)
    totals = dict(re.findall(r"<dt>(.*?)</dt><dd[^>]*>(.*?)</dd>", page))
    assert [totals[per_conversation], totals[per_turn]] == means
    assert means[0] != means[1]
