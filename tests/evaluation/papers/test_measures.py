import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from kaoiro.conversation import SIGNALS, Role
from kaoiro.errors import UsageError
from kaoiro.evaluation.papers import inputs
from kaoiro.evaluation.papers.keywords import Keywords, load_keywords
from kaoiro.evaluation.papers.measures import PaperMeasures
from kaoiro.evaluation.scoring import score
from kaoiro.transcripts import Conversation, Line, read_conversations
from tests.support.chats import CALM, LOST
from tests.support.logs import SOUR, conversation, observations, write_log

KEYWORDS = Keywords({"fee": ["料金", "値段"], "cancel": ["取り消す"], "both": ["値段", "駐車場"]})


def user(text=CALM, **logged):
    return Line(Role.USER, text, logged=logged)


def agent(text="はい。", **logged):
    return Line(Role.AGENT, text, logged=logged)


def chat(*lines, id="c1", **more):
    return Conversation(id, "support", lines, **more)


def figures(*chats, keywords=None):
    measures = PaperMeasures(keywords)
    for scored in score(chats):
        measures.add(scored)
    return {figure.name: figure for figure in measures.figures("support")}


def test_keywords_are_found_by_lemma_and_may_be_in_two_groups():
    assert KEYWORDS.find("予約を取り消しました") == {"cancel"}
    assert KEYWORDS.find("お値段は？") == {"fee", "both"}
    assert KEYWORDS.find("料理の金額") == set()


def test_english_keywords_are_found_in_their_inflections():
    keywords = Keywords({"cancel": ["cancel", "取り消す"], "fee": ["fee"]})
    assert keywords.find("I cancelled it, so why the Fees?") == {"cancel", "fee"}
    assert keywords.find("I feel that the coffee was cold") == set()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("group\tkeywords\nfee\t\n", r"k.tsv:2: a row needs a group and at least one keyword"),
        ("group\tkeywords\nfee\t$\n", "has no words"),
        ("group\twords\n", "expected the columns group, keywords"),
        ("group\tkeywords\n", "lists no keyword groups"),
        ("# format: 2\ngroup\tkeywords\n", "format 2"),
    ],
)
def test_a_bad_keywords_file_is_refused(tmp_path, text, cause):
    (tmp_path / "k.tsv").write_text(text)
    with pytest.raises(UsageError, match=cause):
        load_keywords(tmp_path / "k.tsv")


def test_five_logged_successes_give_the_sum_and_the_capped_sum():
    found = figures(chat(*[user("料金は？"), agent(groups="fee")] * 5), keywords=KEYWORDS)
    assert round(found["satisfaction"].value, 2) == 106.27
    assert found["capped_satisfaction"].value == 100
    assert (found["success"].value, found["success"].count) == (1, 5)
    assert not found["success"].estimate


def test_satisfaction_runs_over_a_users_conversations_and_is_averaged_over_users():
    good, bad = (
        [user("料金は？"), agent(groups=["fee"])],
        [user("料金は？"), agent(groups="cancel")],
    )
    chats = chat(*good, user="a"), chat(*good, id="c2", user="a"), chat(*bad, id="c3", user="b")
    found = figures(*chats, keywords=KEYWORDS)["satisfaction"]
    assert (found.value, found.count) == (pytest.approx((50 + 50**1.01) / 2), 2)


def test_without_logged_groups_the_replies_text_gives_an_estimate():
    lines = [
        agent(),
        user("料金は？"),
        user("取り消したい"),
        agent("料金は千円です"),
        agent("以上です"),
    ]
    found = figures(chat(*lines, user("料金は？")), keywords=KEYWORDS)["partial"]
    assert (found.value, found.count, found.estimate) == (1, 1, True)


def test_an_error_is_a_fail_even_when_nothing_was_asked():
    failed = replace(agent(""), failed=True)
    assert figures(chat(user("こんにちは"), failed), keywords=KEYWORDS)["fail"].value == 1


def test_a_log_without_text_gives_no_verdicts(tmp_path):
    log = write_log(tmp_path / "log.jsonl", observations(SOUR), shown=lambda text: None)
    found = figures(*read_conversations([log]), keywords=KEYWORDS)
    assert found["success"].value is None
    assert "text" in found["success"].lacks
    assert found["repetition"].value == 0.5


@pytest.mark.parametrize("place", ["split", "user", "agent"])
def test_figure_8_from_a_log(place):
    lines = []
    for code in ["Q-RR", "D-3", "Q-3", "H-3", "S-RR", "S-RR", "Q-2", "Q-2"]:
        asked, replied = {"split": code.split("-"), "user": (code, ""), "agent": ("", code)}[place]
        lines += [user(code=asked), agent(code=replied)]
    found = figures(chat(agent(), *lines), conversation(SOUR, "uncoded"))
    silvervarg = [each for each in found.values() if each.paper.startswith("Silvervarg")]
    assert [each.value for each in silvervarg] == [0.375, 1, 1, 1, 0.625, 4 / 7, 0.125]
    assert not any(each.estimate for each in silvervarg)


def test_agent_codes_alone_do_not_claim_that_nobody_flamed():
    found = figures(chat(user(), agent(code=3), user(), agent(code=["1", "REP"])))
    assert (found["repetition"].value, found["repetition"].estimate) == (0.5, False)
    assert found["flaming"].estimate
    assert found["habitability"].value is None


def test_signals_stand_in_for_codes_where_they_can():
    found = figures(chat(user(), agent(LOST), user("死ね、このポンコツ"), agent(LOST)))
    assert (found["correct_interpretation"].value, found["coherence"].value) == (0, 0)
    assert (found["repetition"].value, found["flaming"].value) == (0.5, 0.5)
    assert found["flaming"].estimate
    assert (found["control"].value, found["control"].lacks) == (None, "a `code` on each turn")


def test_the_signals_that_stand_in_exist():
    page = (Path(__file__).parents[3] / "docs/reference/papers.md").read_text("utf-8")
    source = Path(inputs.__file__).read_text("utf-8")
    documented = set(re.findall(r"`((?:user|agent)_[a-z]+)`", page))
    assert (
        set(re.findall(r'"((?:user|agent)_[a-z]+)"', source)) - {"user_frustration"} == documented
    )
    assert documented <= SIGNALS.keys()


def test_table_2_from_cells_and_json_alike():
    first = user(
        "札幌、3月7日",
        transcript="札幌 3月1日。",
        attributes="from=羽田； to=札幌; Day=１",
        understood='{"from": "羽田", "to": "札幌", "day": 7, "seat": null}',
    )
    found = figures(chat(first, agent(), user(attributes={"day": 1}, understood={"day": 1.0})))
    assert found["user_frustration"].value == 4 / 3
    assert found["information_bit_rate"].value == 3 / 2
    assert found["concept_error_rate"].value == 1 / 4
    assert found["word_error_rate"].value == 1 / 5


def test_a_measure_that_the_log_cannot_support_says_what_it_lacks():
    found = figures(chat(user(attributes="to=札幌"), agent()))
    assert found["information_bit_rate"].value == 1
    assert "`understood`" in found["user_frustration"].lacks
    assert "`transcript`" in found["word_error_rate"].lacks
    assert "--keywords" in found["satisfaction"].lacks


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([user(code="X")], "turn 0, code: 'X' is not a code"),
        ([user(code="Q-3"), agent(code="1")], "turn 1, code: it contradicts"),
        ([user(code="Q"), agent()], "turn 1, code: the agent's turn needs 3, 2, RR or 1"),
        ([user(attributes="札幌")], "turn 0, attributes: '札幌' is not name=value"),
        ([user(attributes='{"a": ')], "turn 0, attributes: invalid JSON"),
        ([user(attributes=[1])], "turn 0, attributes: write an object"),
        ([user(), agent(groups="fe")], "turn 1, groups: 'fe' is not a group"),
    ],
)
def test_a_bad_field_is_named_with_its_place(lines, cause):
    with pytest.raises(UsageError, match=f"conversation c1, {cause}"):
        figures(chat(*lines), keywords=KEYWORDS)
