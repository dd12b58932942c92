"""A log that the real proxy wrote reports the figures that the proxy published."""

import json
from datetime import UTC

import pytest

from kaoiro.conversation import load_profile
from kaoiro.evaluation.report.summary import Summary
from kaoiro.evaluation.scoring import score
from kaoiro.transcripts import read_conversations
from tests.support.logs import SOUR, SWEET, conversation
from tests.support.servers import agent, proxy

PRIVATE = [
    "電話は090-1234-5678です",
    "承知しました。",
    "¿Dónde está mi pedido?",
    "配送中です。",
    "遅いなあ",
]
CHATS = [SOUR, SWEET, PRIVATE]


def scripted(seen):
    said = [message["content"] for message in seen.json["messages"]]
    chat = next(chat for chat in CHATS if chat[0] == said[0])
    return chat[len(said)] if len(said) < len(chat) else "はい。"


def figures(scored):
    return [(turn.outcome.attitude, turn.outcome.alarms, turn.trouble) for turn in scored.turns]


@pytest.mark.parametrize("paper", [False, True])
def test_a_log_reports_what_was_published(tmp_path, paper):
    log = tmp_path / "chat.jsonl"
    with (
        agent(scripted) as bot,
        proxy("--upstream", bot.url, "--log", log, *["--paper"] * paper) as running,
    ):
        for length in (1, 3, 3, 5):  # the second turn's reply is regenerated
            for number, chat in enumerate(CHATS):
                if length <= len(chat):
                    named = {"X-Conversation-Id": str(number)}
                    assert running.chat(*chat[:length], headers=named, stream=paper)[0] == 200
        names = [
            "attitude",
            "engagement",
            "utterances_total",
            "conversations_total",
            "alarms_total",
        ]
        live = {name: running.metric(f"kaoiro_{name}") for name in names}
        running.stop()

    notes = []
    logged = list(read_conversations([log], notify=notes.append))
    summary = Summary(UTC)
    for scored in score(logged):
        summary.add(scored)
    [reported] = summary.agents.values()
    assert live == {
        "attitude": pytest.approx(reported.turns.attitude),
        "engagement": pytest.approx(reported.turns.engagement),
        "utterances_total": reported.utterances,
        "conversations_total": reported.conversations,
        "alarms_total": reported.alarms.total(),
    }
    assert (reported.utterances, reported.replies, reported.foreign, notes) == (8, 8, 1, [])
    assert reported.alarms["drift"] >= 1
    assert "1234" not in json.dumps([line.text for chat in logged for line in chat.lines])

    played = [conversation([*chat, "はい。"]) for chat in CHATS]
    offline = [figures(scored) for scored in score(played, paper=paper)]
    assert [figures(scored) for scored in score(logged)] == offline
    assert [figures(scored) for scored in score(logged, profile=load_profile(None))] == offline
