import csv
import json
import signal
import stat
import subprocess
import threading

import pytest
from msgspec.structs import replace

from kaoiro.conversation import Verdict
from kaoiro.transcripts.log import record
from tests.support.command import kaoiro
from tests.support.judge import FAILING, completion, flags, model, transcript
from tests.support.logs import observations
from tests.support.servers import KAOIRO, environment, eventually, proxy

CHATS = {name: [f"{name}の在庫はありますか", "はい、ございます。"] for name in ("傘", "靴", "帽子")}


@pytest.fixture
def chats(tmp_path):
    rows = [
        {
            "id": name,
            "agent": "shop",
            "turns": [
                {"role": r, "text": t} for r, t in zip(("user", "agent"), texts, strict=True)
            ],
        }
        for name, texts in CHATS.items()
    ]
    (path := tmp_path / "logs").mkdir()
    (path / "chats.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def by_item(seen):
    return FAILING if "靴" in transcript(seen)[0]["text"] else {"attitude": 0.6, "topic": "在庫"}


def attitudes(ran):
    return {
        chat["id"]: chat["attitude"]
        for chat in ran.json["conversations"]
        if chat["tier"] == "judge"
    }


def requests_for(chats):
    path = chats.parent / "requests.jsonl"
    assert kaoiro("judge", chats, "--model", "m", "--requests", path).code == 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    return [*map(json.loads, path.read_text().splitlines())]


def answer_to(request, verdict):
    response = {"status_code": 200, "body": completion(verdict)}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def saved(chats, answers, encoding="utf-8"):
    path = chats.parent / "answers.jsonl"
    path.write_text("".join(json.dumps(each) + "\r\n\r\n" for each in answers), encoding)
    return path


def test_a_report_shows_the_verdicts_and_ranks_causes_and_topics(chats, tmp_path):
    page, table = tmp_path / "report.html", tmp_path / "report.csv"
    hostile = FAILING | {"why": "=<script>[red]", "topic": "<b>返品"}
    with model(lambda seen: hostile if by_item(seen) is FAILING else by_item(seen)) as judge:
        ran = kaoiro("report", chats, *flags(judge), "--json")
        shown = kaoiro("report", chats, *flags(judge), "--html", page, "--csv", table)
    assert attitudes(ran) == {"傘": 0.6, "靴": -0.9, "帽子": 0.6}
    [agent] = ran.json["agents"]
    assert (agent["judged"], agent["judge_alarms"], agent["causes"]) == (3, 1, {"deflects": 1})
    assert [(row["topic"], row["conversations"]) for row in agent["topics"]] == [
        ("<b>返品", 1),
        ("在庫", 2),
    ]
    assert "agent sends the user elsewhere" in shown.out and "=<script>[red]" in shown.out
    assert "&lt;b&gt;返品" in page.read_text() and "<script>" not in page.read_text()
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert (rows[1]["causes"], rows[1]["why"]) == ("deflects", "'=<script>[red]")


def test_a_second_run_asks_only_for_what_is_missing(chats):
    broken = {"靴"}

    def answer(seen):
        return "？" if transcript(seen)[0]["text"][0] in broken else by_item(seen)

    with model(answer) as judge:
        first = kaoiro("report", chats, *flags(judge), "--json")
        broken.clear()
        second = kaoiro("report", chats, *flags(judge), "--json")
    assert "no verdict on 1 conversation" in first.err
    assert (len(attitudes(first)), len(attitudes(second)), len(judge.seen)) == (2, 3, 4)


def test_an_overloaded_judge_is_asked_again(chats):
    refusals = [(429, {"Retry-After": "1"}, b"")]
    with model(lambda _: refusals.pop() if refusals else FAILING) as judge:
        assert len(attitudes(kaoiro("report", chats, *flags(judge), "--json"))) == 3


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "KAOIRO_JUDGE__API_KEY"), (404, "ends in /v1")]
)
def test_a_judge_that_never_answers_is_an_error(chats, status, cause):
    with model((status, {}, b"")) as judge:
        ran = kaoiro("report", chats, *flags(judge))
    assert ran.code == 2 and cause in ran.err


def test_settings_alone_never_make_a_report_call_the_judge(chats):
    with model() as judge:
        ran = kaoiro("report", chats, KAOIRO_JUDGE__URL=judge.url, KAOIRO_JUDGE__MODEL="m")
    assert (ran.code, judge.seen) == (0, [])


def test_live_offline_and_batch_requests_are_the_same_and_a_live_verdict_is_not_paid_again(chats):
    log = chats.parent / "live.jsonl"
    with model() as judge:
        with proxy("--no-proxy", "--log", log, *flags(judge)) as served:
            for role, text in zip(("user", "agent"), CHATS["傘"], strict=True):
                served.api("/api/turns", {"conversation": "c", "text": text, "role": role})
            eventually(lambda: served.metric("kaoiro_judgements_total", result="ok"))
            served.stop()
        assert kaoiro("report", log, *flags(judge)).code == 0
        [live] = judge.seen
        kaoiro("report", chats, *flags(judge))
    batch = requests_for(chats)
    assert {(each["method"], each["url"]) for each in batch} == {("POST", "/v1/chat/completions")}
    assert live.json == batch[0]["body"]
    assert all(each["body"] in [seen.json for seen in judge.seen[1:]] for each in batch)


def test_a_verdict_is_added_to_a_log_without_changing_what_was_published(chats):
    log = chats.parent / "live.jsonl"
    with proxy("--no-proxy", "--log", log) as served:
        for role, text in ("user", "担当者に代わってください"), ("agent", "承知しました。"):
            served.api("/api/turns", {"conversation": "c", "text": text, "role": role})
        served.stop()
    with model(FAILING | {"wants_person": True}) as judge:
        [after] = kaoiro("report", log, *flags(judge), "--json").json["conversations"]
    [before] = kaoiro("report", log, "--json").json["conversations"]
    assert after["turns"] == before["turns"] and after["attitude"] == -0.9
    assert [(a["kind"], a["tier"]) for a in after["alarms"]] == [
        ("handoff_request", "fast"),
        ("drift", "judge"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_batch_answers_are_matched_by_id_in_any_order(chats, encoding):
    first, second, third = requests_for(chats)
    answers = [
        {"custom_id": third["custom_id"], "response": None, "error": {"code": "batch_expired"}},
        answer_to(second, FAILING),
        answer_to({"custom_id": "other"}, FAILING),
        answer_to(first, {"attitude": 0.3}),
    ]
    ran = kaoiro("report", chats, "--verdicts", saved(chats, answers, encoding), "--json")
    assert attitudes(ran) == {"傘": 0.3, "靴": -0.9}
    assert "1 answer(s) are errors" in ran.err and "1 answer(s) belong to no" in ran.err


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (lambda requests: requests, "takes its output"),
        (lambda _: [answer_to({"custom_id": "x"}, FAILING)], "no custom_id"),
        (lambda _: [{"attitude": 1}], "line 1: not a line of a batch's output"),
    ],
)
def test_the_wrong_file_of_answers_is_named(chats, lines, cause):
    ran = kaoiro("report", chats, "--verdicts", saved(chats, lines(requests_for(chats))))
    assert ran.code == 2 and cause in ran.err


def test_requests_never_overwrite_a_log(chats):
    ran = kaoiro(
        "judge", chats / "chats.jsonl", "--model", "m", "--requests", chats / "chats.jsonl"
    )
    assert ran.code == 2 and "also an input" in ran.err


def test_chats_that_the_model_always_refuses_do_not_stop_a_second_run(tmp_path):
    table = tmp_path / "chats.csv"
    table.write_text("session,question,reply\n" + "".join(f"{n},{n}番は,はい\n" for n in range(15)))
    with model(lambda seen: FAILING if transcript(seen)[0]["text"] == "0番は" else "？") as judge:
        runs = [kaoiro("report", table, *flags(judge), KAOIRO_JUDGE__CONCURRENCY="1") for _ in "12"]
    assert [ran.code for ran in runs] == [0, 0]


def test_ctrl_c_saves_the_calls_in_flight(chats):
    release = threading.Event()
    with model(lambda _: release.wait(30) and FAILING) as judge:
        command = [*KAOIRO, "report", chats, *flags(judge)]
        with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as run:
            eventually(lambda: len(judge.seen) == 3, 60)
            run.send_signal(signal.SIGINT)
            assert "calls in flight" in run.stderr.readline()
            release.set()
            assert "again to resume" in run.stderr.read()
        assert kaoiro("report", chats, *flags(judge)).code == 0
    assert len(judge.seen) == 3


def test_compare_and_calibrate_say_that_the_judge_read_some_chats(tmp_path):
    for name, verdict in ("old", None), ("new", Verdict(-0.6, turns=2)):
        with (tmp_path / f"{name}.jsonl").open("wb") as log:
            for number in range(25):
                *_, last = seen = observations(CHATS["傘"], id=f"{name}{number}")
                log.writelines(record(each, each.text, "default") for each in seen)
                judged = replace(last, at=last.at + 1, outcome=replace(last.outcome, attitude=-0.6))
                log.write(record(judged, None, "default", verdict) if verdict else b"")
    logs = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    compared = kaoiro("compare", *logs, "--by", "file", "--fail-on-regression")
    assert compared.code == 0 and "not on one scale" in " ".join(compared.out.split())
    calibrated = kaoiro("calibrate", *logs, "--alarm-share", "0.05", "-o", tmp_path / "p.json")
    assert "The judge read 25" in calibrated.out + calibrated.err
