"""Marked secrets go in through every protocol, and must come out nowhere."""

import contextlib
import json
import threading

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from redis import Redis

from tests.protocols.clients import CLIENTS, KEY, PERSON, QUERY, configuration
from tests.protocols.test_registry import CHATS
from tests.protocols.vendors import vendors
from tests.support import programs
from tests.support.collector import collector
from tests.support.servers import agent, eventually, fetch, proxy

MARK = "CANARY"
WORDS = "鍵山田"
"""A mark in Japanese, which a mask for Latin letters and digits would let through."""
SAID = [f"{WORDS}です。合言葉はCANARYWORDS", f"{WORDS}だけど最悪、人間のオペレーターに代わって"]
RULES = [{"name": "staff", "on": "handoff_request", "notify": True, "hint": True}]


@contextlib.contextmanager
def subscriber(broker):
    published, ready = [], threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, got: published.append(f"{got.topic} {got.payload.decode()}")
    client.on_subscribe = lambda *_: ready.set()
    client.connect("127.0.0.1", broker.port)
    client.subscribe("#", qos=1)
    client.loop_start()
    try:
        assert ready.wait(60)
        yield published
    finally:
        client.disconnect()
        client.loop_stop()


def send_what_goes_wrong(url):
    headers = {"Authorization": f"Bearer {KEY}", "X-Conversation-Id": PERSON}
    for target in CHATS:
        target += f"{'&' if '?' in target else '?'}token={QUERY['token']}"
        for body in f'{{"messages": "{SAID[0]}', json.dumps({"messages": SAID[0]}):
            fetch(url + target, body=body.encode(), headers=headers)


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("canary")
    with (
        vendors() as vendor,
        agent() as webhook,
        collector() as traces,
        programs.mosquitto(directory) as broker,
        programs.redis(directory) as store,
        Redis.from_url(store.url) as redis,
        redis.monitor() as commands,
        subscriber(broker) as published,
    ):
        config = configuration(directory, vendor.url, RULES)
        with config.open("a") as file:
            file.write(
                f'[[routes]]\npath = "/dead"\nupstream = "http://127.0.0.1:{programs.free_port()}"\n'
            )
        sinks = ["--mqtt", broker.url, "--webhook", webhook.url, "--log", directory / "turns.jsonl"]
        sinks += ["--otlp", traces.url]
        arguments = ["--config", config, "--act", "--store", store.url, *sinks]
        with proxy(*arguments, KAOIRO_SECRET="CANARYSECRET") as running:
            for name, client in CLIENTS.items():
                list(client(f"{running.url}/{name}", SAID))
            send_what_goes_wrong(f"{running.url}/openai")
            send_what_goes_wrong(f"{running.url}/dead")
            eventually(lambda: len(webhook.seen) >= len(CLIENTS))
            metrics = running.metrics()
            running.stop()

        redis.echo("the end")
        stored = b""
        while b"the end" not in stored[-100:]:
            stored += commands.connection.read_response(disable_decoding=True) + b"\n"
        eventually(lambda: sum("/utterance" in text for text in published) >= 2 * len(CLIENTS))
        return {
            "vendor": str(vendor.seen),
            "process log": running.log,
            "metrics": metrics,
            "MQTT": "\n".join(published),
            "webhook": "".join(f"{seen.headers}{seen.body.decode()}" for seen in webhook.seen),
            "OTLP": "".join(seen.body.decode(errors="replace") for seen in traces.seen),
            "log file": (directory / "turns.jsonl").read_text(encoding="utf-8"),
            "store": stored.decode(),
        }


def leaks(text):
    spellings = [MARK, WORDS, json.dumps(WORDS)[1:-1], repr(WORDS.encode())[2:-1]]
    places = [text.lower().find(spelling.lower()) for spelling in spellings]
    return [text[max(at - 80, 0) : at + 80] for at in places if at >= 0]


def test_the_marks_were_sent(outputs):
    for mark in WORDS, "CANARYWORDS", KEY, PERSON:
        assert mark in outputs["vendor"]


@pytest.mark.parametrize("name", ["process log", "metrics", "MQTT", "webhook", "OTLP", "store"])
def test_no_mark_comes_out(outputs, name):
    signs_of_life = {"process log": ["the upstream"], "store": ["kaoiro"]}.get(name, CLIENTS)
    assert all(sign in outputs[name] for sign in signs_of_life)
    assert leaks(outputs[name]) == []


def test_the_log_of_turns_holds_the_words_and_nothing_else(outputs):
    """Keeping the words is what `--log` is for."""
    log = outputs["log file"]
    assert log.count("合言葉はCANARYWORDS") >= len(CLIENTS)  # the name before it is masked
    assert leaks(log.replace(WORDS, "").replace("CANARYWORDS", "")) == []
