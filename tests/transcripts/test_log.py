import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from kaoiro.errors import UsageError
from kaoiro.evaluation.scoring import score
from kaoiro.transcripts import read_conversations
from kaoiro.transcripts.log import record
from tests.support.logs import NOON, SOUR, SWEET, observations, write_log


def read(*paths):
    notes = []
    return list(read_conversations(paths, notify=notes.append)), notes


def texts(chat):
    return [line.text for line in chat.lines]


def test_format_1_opens_for_ever():
    """Never regenerate this file: it stands for the logs that users already have."""
    chats, notes = read(Path(__file__).with_name("format-1.jsonl"))
    sour, sweet = score(chats)
    assert not notes
    assert (sour.agent, sour.user, sour.arm) == ("support", "b7e2a41c09d35f68", "treated")
    assert (sour.attitude, sour.engagement, sour.tendency) == (-0.9074, 1 / 3, "negative")
    assert [(index, alarm.kind) for index, alarm in sour.alarms] == [(4, "drift")]
    assert sour.turns[-1].turn.affect.emotions == ("ikari", "iya")
    assert (sour.turns[1].line.time, sour.turns[1].line.latency) == (NOON + 1, 0.8)
    assert (sweet.paper, sweet.arm, sweet.attitude, len(sweet.turns)) == (True, "holdout", 1, 3)
    assert not sweet.turns[0].line.recorded.has_text


def test_a_record_keeps_the_reading_and_the_outcome(tmp_path):
    seen = observations(SOUR)
    [chat], _ = read(write_log(tmp_path / "log", seen))
    for line, live in zip(chat.lines, seen, strict=True):
        assert line.recorded.turn.affect == live.turn.affect
        assert line.recorded.outcome == replace(live.outcome, counteractions=())


def test_a_record_holds_only_the_text_it_is_given_and_never_the_bots_own_id():
    seen = replace(observations(["山田です"])[0], reference="ticket-7")
    assert b"ticket-7" not in record(seen, None, "default")
    assert "山田" not in record(seen, None, "default").decode()
    assert json.loads(record(seen, "やあ\n\ud83d", "default"))["text"] == "やあ\n\ufffd"


def test_replicas_are_merged_even_when_their_clocks_differ(tmp_path):
    seen = observations(SOUR)
    write_log(tmp_path / "chat.jsonl", [replace(o, at=o.at + 60) for o in seen[:2]] + seen[4:])
    write_log(tmp_path / "chat.replica-2.jsonl", seen[2:4])
    [chat], notes = read(tmp_path)
    assert (texts(chat), notes) == (SOUR, [])


def test_files_that_were_not_given_are_pointed_out(tmp_path):
    seen = observations(SOUR)
    write_log(tmp_path / "chat.until-20250401T030001.000000Z.jsonl", seen[:2])
    [chat], notes = read(write_log(tmp_path / "chat.jsonl", seen[2:]))
    assert texts(chat) == SOUR[2:]
    assert notes[0].endswith("chat*.jsonl")
    assert "lacks some turns of 1 conversation" in notes[1]


def test_a_copy_of_a_file_adds_nothing(tmp_path):
    paths = [write_log(tmp_path / name, observations(SOUR)) for name in "ab"]
    assert read(*paths) == read(paths[0])


def test_an_edit_supersedes_its_turn_and_all_later_ones(tmp_path):
    edited = [*SOUR[:2], "ありがとう"]
    seen = observations(SOUR) + observations(edited, at=NOON + 60)[2:]
    [chat], _ = read(write_log(tmp_path / "log", seen))
    assert texts(chat) == edited


def test_a_regenerated_reply_counts_once_and_restored_history_not_at_all(tmp_path):
    seen = observations(SOUR[:4])
    again = replace(seen[3], at=NOON + 60, text="別の答え", counts=False)
    seen[:2] = [replace(each, counts=False) for each in seen[:2]]
    [chat], _ = read(write_log(tmp_path / "log", [*seen, again]))
    assert texts(chat)[3] == "別の答え"
    assert [line.counts for line in chat.lines] == [False, False, True, True]


@pytest.mark.parametrize("joint", [b"", b"\n", b"\0\0\0"])
def test_a_record_torn_at_any_byte_costs_only_itself(tmp_path, joint):
    torn = record(observations(SOUR, id="torn")[0], SOUR[0], "default")
    intact = write_log(tmp_path / "log", observations(SWEET)).read_bytes()
    for cut in range(1, len(torn) - 1):
        for content in (torn[:cut] + joint + intact, intact + torn[:cut] + joint):
            (tmp_path / "log").write_bytes(content)
            [chat], [note] = read(tmp_path / "log")
            assert texts(chat) == SWEET
            assert "torn record" in note


def test_a_log_that_another_tool_rewrote_still_opens(tmp_path):
    path = write_log(tmp_path / "log", observations(SWEET))
    before = read(path)
    lines = [json.loads(line) | {"added_later": 1} for line in path.read_bytes().splitlines()]
    path.write_text("\r\n".join(json.dumps(line, sort_keys=True) for line in lines), "utf-16")
    assert read(path) == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"kaoiro_log":4,"anything":"else"}', "line 4: it has format 4.*Upgrade"),
        ('{"kaoiro_log":1,"at":"noon"}', r"line 4: not a record of a kaoiro log \(at: "),
    ],
)
def test_a_record_that_is_whole_but_not_understood_is_refused(tmp_path, line, message):
    path = write_log(tmp_path / "log", observations(SWEET))
    path.write_bytes(path.read_bytes() + line.encode())
    with pytest.raises(UsageError, match=message):
        read(path)
