"""`kaoiro calibrate`, on model-written chats."""

import json
import random

import pytest

from kaoiro.cli.options import LogLoader
from kaoiro.conversation import load_profile
from tests.support.chats import CALM, LOST, OUTBURST
from tests.support.command import kaoiro
from tests.support.feedback import REVIEWED, scored, shuffled

GREETING = [CALM, "10時からです。", "分かりました"]
TALKATIVE = [CALM, "10時からです。", "来週の土曜に家族と一緒に伺う予定で、昼ごろになりそうです"]


def failing(times):
    return [CALM, *[LOST, "営業時間は？"] * times]


@pytest.fixture
def calibrate(tmp_path):
    def run(chats, *flags, ratings=None, **extra):
        with (tmp_path / "log.jsonl").open("w", encoding="utf-8") as log:
            for number, texts in enumerate(chats):
                turns = [
                    {"role": ("user", "agent")[at % 2], "text": text}
                    for at, text in enumerate(texts)
                ]
                rated = {"ratings": {"overall": ratings[number]}} if ratings else {}
                chat = {"id": str(number), "agent": "bot", "turns": turns, **rated, **extra}
                print(json.dumps(chat), file=log)
        return kaoiro("calibrate", log.name, "-o", tmp_path / "profile.json", *flags)

    return run


def test_the_profile_makes_report_alarm_on_the_wanted_share(calibrate, tmp_path):
    chats = [*[GREETING] * 28, *[failing(2)] * 8, *[failing(5)] * 4]
    result = calibrate(chats, "--alarm-share", "0.1", "--json").json
    assert (result["share_before"], result["share"]) == (0.3, 0.1)
    assert load_profile(tmp_path / "profile.json").weights == load_profile().weights
    files = tmp_path / "log.jsonl", "--profile", tmp_path / "profile.json"
    conversations = kaoiro("report", *files, "--json").json["conversations"]
    assert sum(bool(each["alarms"]) for each in conversations) == 4


def test_outbursts_that_no_threshold_spares_are_pointed_out(calibrate):
    ran = calibrate([*[GREETING] * 15, *[[OUTBURST]] * 5])
    assert "25.0% hold an outburst" in ran.out


def test_ratings_that_follow_a_signal_refit_its_weight(calibrate, tmp_path):
    chats = [GREETING, TALKATIVE] * 40
    refit = calibrate(chats, "--json", ratings=[1, 5] * 40).json["refit"]
    assert refit["adopted"]
    assert refit["after"] > refit["before"]
    weights = load_profile(tmp_path / "profile.json").weights
    assert weights["user_elaborates"].attitude > load_profile().weights["user_elaborates"].attitude


def test_ratings_that_are_noise_keep_the_defaults(calibrate, tmp_path):
    ratings = random.Random(0).choices(range(1, 6), k=60)
    ran = calibrate([GREETING, TALKATIVE, failing(2)] * 20, ratings=ratings)
    assert "No clear gain" in ran.out
    assert load_profile(tmp_path / "profile.json").weights == load_profile().weights


@pytest.mark.parametrize(
    ("count", "flags", "extra", "cause"),
    [
        (5, [], {}, "at least 20"),
        (20, ["--alarm-share", "5"], {}, "between 0 and 1"),
        (20, ["--rating", "stars"], {}, "'stars'"),
        (20, ["--agent", "other"], {}, "'other'"),
        (20, ["--paper"], {}, "paper mode"),
        (20, [], {"replayed": True}, "from a replay"),
    ],
)
def test_a_mistake_names_its_cause_and_writes_nothing(
    calibrate, tmp_path, count, flags, extra, cause
):
    ran = calibrate([GREETING] * count, *flags, **extra)
    assert ran.code == 2
    assert cause in ran.err
    assert not (tmp_path / "profile.json").exists()


def test_an_existing_profile_is_kept_without_force(calibrate, tmp_path):
    (tmp_path / "profile.json").write_text("mine")
    assert "--force" in calibrate([GREETING] * 20).err
    assert (tmp_path / "profile.json").read_text() == "mine"
    assert calibrate([GREETING] * 20, "--force").code == 0


def test_without_feedback_the_share_is_five_percent(calibrate):
    result = calibrate([*[GREETING] * 30, *[failing(2)] * 8, *[failing(5)] * 2], "--json").json
    assert (result["wanted_share"], result["share"], result["written"]) == (0.05, 0.05, True)
    assert result["alarm_refit"] is None


@pytest.fixture
def learn(tmp_path, monkeypatch):
    def run(conversations, *flags):
        monkeypatch.setattr(LogLoader, "score", lambda *_: scored(conversations))
        return kaoiro("calibrate", tmp_path / "history.db", "-o", tmp_path / "profile.json", *flags)

    return run


def test_a_profile_learned_from_reviews_is_written(learn, tmp_path):
    ran = learn(REVIEWED)
    assert "Staff marked 30 drift alarms right and 30 wrong." in ran.out
    assert "The refitted alarm is used." in ran.out
    assert load_profile(tmp_path / "profile.json").weights != load_profile().weights


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_reviews_write_nothing(learn, tmp_path, seed):
    ran = learn(shuffled(REVIEWED, seed), "--json")
    assert (ran.code, ran.json["written"], ran.json["wanted_share"]) == (0, False, None)
    assert not (tmp_path / "profile.json").exists()


@pytest.mark.parametrize(
    ("conversations", "why"),
    [(REVIEWED[:3], "not yet enough feedback"), (shuffled(REVIEWED, 0), "no fit was clearly")],
)
def test_feedback_that_teaches_nothing_leaves_the_file_alone(learn, tmp_path, conversations, why):
    (tmp_path / "profile.json").write_text("mine")
    ran = learn(conversations, "--force")
    assert ran.code == 0
    assert why in ran.out
    assert "is left as it was" in ran.out
    assert (tmp_path / "profile.json").read_text() == "mine"


def test_a_share_that_is_asked_for_is_written_whatever_the_feedback(learn, tmp_path):
    result = learn(shuffled(REVIEWED, 0), "--alarm-share", "0.05", "--json").json
    assert result["written"]
    assert load_profile(tmp_path / "profile.json").threshold > load_profile().threshold
