"""English through the proxy, its desk, its log and the commands. The chats are model-written."""

import json

import pytest

from kaoiro.conversation.lang.en import texts
from tests.support.command import kaoiro
from tests.support.desk import act, say, shown
from tests.support.servers import agent, eventually, proxy

ANGRY = "this is useless, get me a human"
CONFIG = """
upstream = "{bot}"
act = true
text = "masked"
apology = {{ja = "ただいま混み合っています。", en = "We are busy right now."}}
limits = {{hold_seconds = 0.3, budget_seconds = 5}}
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    def answer(seen):
        return (503, {}, b"busy") if "503" in seen.json["messages"][-1]["content"] else "Sure."

    folder = tmp_path_factory.mktemp("languages")
    with agent(answer) as bot, agent() as hook:
        (folder / "kaoiro.toml").write_text(CONFIG.format(bot=bot.url), encoding="utf-8")
        flags = (
            "--config",
            folder / "kaoiro.toml",
            "--log",
            folder / "chat.jsonl",
            "--webhook",
            hook.url,
        )
        with proxy(*flags) as running:
            running.bot, running.hook, running.folder = bot, hook, folder
            yield running


def test_an_english_request_is_hinted_published_logged_and_held_in_english(served):
    say(served, "angry", ANGRY)
    note = f"<operator_note>\n{texts.OPERATOR_NOTE}\n{texts.OFFER_PERSON}\n</operator_note>"
    assert served.bot.seen[-1].json["messages"][-1]["content"].endswith(note)
    alarm = eventually(lambda: [e.json for e in served.hook.seen if e.json["type"] == "alarm"])[0]
    assert (alarm["kind"], alarm["language"]) == ("handoff_request", "en")
    assert served.metric("kaoiro_languages_total", language="en") >= 1

    act(served, "angry", "takeover")
    assert say(served, "angry", ANGRY, "Sure.", "ok") == texts.HOLDING_REPLY
    turns = eventually(lambda: (found := shown(served, "angry")["turns"])[3:] and found)
    assert [turn["language"] for turn in turns] == ["en"] * 4

    def reported():
        found = kaoiro("report", served.folder / "chat.jsonl", "--json")
        return not found.code and found.json["agents"][0]["languages"].get("en", 0) >= 2

    eventually(reported)


def test_the_apology_follows_the_conversation(served):
    assert say(served, "down-en", "Where is order 503?") == "We are busy right now."
    assert say(served, "down-ja", "注文503はどこですか") == "ただいま混み合っています。"


def test_short_turns_in_a_resent_history_follow_the_turns_before_them(served):
    say(
        served,
        "resent",
        "注文を変更したいです",
        "どうぞ。",
        "ok",
        "Sure.",
        "Can I pay by card?",
        "Yes.",
        "ok",
    )
    turns = eventually(lambda: (found := shown(served, "resent")["turns"])[6:] and found)
    assert [turn["language"] for turn in turns if turn["role"] == "user"] == [
        "ja",
        "ja",
        "en",
        "en",
    ]


def test_with_japanese_alone_english_is_foreign_and_goes_on_unchanged(bot):
    with proxy("--upstream", bot.url, "--act", "--language", "ja") as running:
        say(running, "angry", ANGRY)
        assert bot.seen[-1].json["messages"][-1]["content"] == ANGRY
        eventually(lambda: running.metric("kaoiro_foreign_utterances_total") == 1)


@pytest.mark.parametrize(
    ("flags", "variables", "language"),
    [
        ([], {}, "en"),
        (["--language", "ja"], {}, None),
        ([], {"KAOIRO_LANGUAGE": "ja"}, None),
        (["--language", "EN, ja"], {"KAOIRO_LANGUAGE": "ja"}, "en"),
    ],
)
def test_a_report_reads_both_languages_unless_it_is_told(tmp_path, flags, variables, language):
    chat = {"id": "1", "turns": [{"role": "user", "text": ANGRY}]}
    (path := tmp_path / "chat.jsonl").write_text(json.dumps(chat), encoding="utf-8")
    [found] = kaoiro("report", path, "--json", *flags, **variables).json["conversations"]
    assert (found["turns"][0]["language"], bool(found["alarms"])) == (language, bool(language))


def test_analyze_reads_both_languages_and_names_a_bad_one():
    assert kaoiro("analyze", ANGRY, "--json").json["polarity"] == "negative"
    assert kaoiro("analyze", ANGRY, "--json", "--language", "ja").json["foreign"]
    assert "not Japanese or English, so not read" in kaoiro("analyze", "Где мой заказ").out
    refused = kaoiro("analyze", ANGRY, "--language", "fr")
    assert (refused.code, "--language: unknown language 'fr'" in refused.err) == (2, True)


def test_tone_is_trained_for_english_and_refuses_text_in_the_wrong_language(tmp_path):
    items = "shelf desk window wall floor door mirror box".split()
    rows = [f"the {item} is purple\tnegative\nthe {item} is square\tneutral\n" for item in items]
    (labelled := tmp_path / "labelled.tsv").write_text("text\tpolarity\n" + "".join(rows * 3))
    command = "lexicon", "train", labelled, "-o", tmp_path / "tone.tsv"
    assert "most of the text is not Japanese" in kaoiro(*command).err
    assert kaoiro(*command, "--language", "en").code == 0
    text = "the plate is purple"
    before, after = (
        kaoiro("analyze", text, "--json", *f).json for f in ([], ["--tone", command[-1]])
    )
    assert (before["polarity"], after["polarity"]) == ("neutral", "negative")
