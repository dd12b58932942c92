"""Real chats, by the real client, through the proxy, to a real broker and a real Prometheus."""

import json
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.support.needs import corpus, corpus_path
from tests.support.programs import mosquitto, prometheus
from tests.support.servers import KAOIRO, agent, eventually, proxy
from tests.support.subscriber import subscriber

NAME = "dialogues/dslc3-open.jsonl"


def play(client, number, chat, stream):
    history = []
    for index, turn in enumerate(chat["turns"]):
        role = "user" if turn["role"] == "user" else "assistant"
        history.append({"role": role, "content": turn["text"]})
        if role == "user":
            answer = client.chat.completions.create(
                model=f"{number}", messages=history, stream=stream
            )
            if stream:
                text = "".join(chunk.choices[0].delta.content for chunk in answer)
            else:
                text = answer.choices[0].message.content
            assert text == logged_reply(chat, index + 1)


def logged_reply(chat, index):
    turns = chat["turns"][index : index + 1]
    return "".join(turn["text"] for turn in turns if turn["role"] == "agent")


@pytest.mark.timeout(900)
@pytest.mark.parametrize("stream", [False, True])
def test_live_figures_equal_the_report(tmp_path, stream):
    chats = corpus(NAME)
    report = json.loads(subprocess.check_output([*KAOIRO, "report", corpus_path(NAME), "--json"]))
    user_turns = sum(turn["role"] == "user" for chat in chats for turn in chat["turns"])

    def answer(seen):
        return logged_reply(chats[int(seen.json["model"])], len(seen.json["messages"]))

    with (
        mosquitto(tmp_path) as broker,
        subscriber(broker) as events,
        agent(answer) as bot,
        proxy("--upstream", bot.url, "--mqtt", broker.url, "--text", "full") as running,
        prometheus(tmp_path, [running.admin_port]) as scraper,
        openai.OpenAI(base_url=running.url + "/v1", api_key="k") as client,
        ThreadPoolExecutor(4) as users,
    ):
        list(users.map(lambda item: play(client, *item, stream), enumerate(chats)))
        assert running.metric("kaoiro_utterances_total") == user_turns
        assert running.metric("kaoiro_conversations_total") == len(chats)
        eventually(lambda: len(events.on("utterance")) == user_turns)
        scraper.until(f"kaoiro_utterances_total == {user_turns}")
        scored = [event for event in events.on("utterance") if not event["foreign"]]
        for gauge, field in (("attitude", "attitude"), ("engagement", "emotive")):
            mean = statistics.fmean(event[field] for event in scored)
            scraper.until(f"abs(kaoiro_{gauge} - {mean:.12f}) < 1e-9")
        eventually(lambda: events.on("trend")[-1]["utterances"] == len(scored))
        running.stop()
        eventually(lambda: any(event.get("status") == "offline" for _, event in events))

    live = {}
    for event in sorted(events.on("utterance") + events.on("reply"), key=lambda e: e["turn"]):
        live.setdefault(event["conversation"], []).append(event)
    by_text = {tuple(event["text"] for event in turns): turns for turns in live.values()}
    assert len(by_text) == len(chats)
    for chat, reported in zip(chats, report["conversations"], strict=True):
        last = by_text[tuple(turn["text"] for turn in chat["turns"])][-1]
        for figure in ("engagement", "tendency", "attitude"):
            assert last[figure] == reported[figure]
        alarms = [e for e in events.on("alarm") if e["conversation"] == last["conversation"]]
        assert [(a["turn"], a["kind"], a["reasons"]) for a in alarms] == [
            (a["turn"], a["kind"], a["reasons"]) for a in reported["alarms"]
        ]
