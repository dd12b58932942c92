"""Talks to a real model server through the proxy, with the vendors' own client libraries.

    python -m benchmarks.model_server http://127.0.0.1:8080

The server must speak Chat Completions, Responses and Anthropic Messages, as llama-server does, and
must decode greedily without a prompt cache, so that two runs give the same answers:

    llama-server -m MODEL.gguf --temp 0 --no-cache-prompt -np 1 -n 24

Each conversation is held three times: directly, through a proxy that only observes, and through
one that hints every turn and answers the second itself. The exit status is 1 if any check fails.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from tests.protocols import clients
from tests.support.servers import proxy

APIS = {
    "chat-completions": clients.chat_completions,
    "responses": partial(clients.responses, chained=False),
    "anthropic": clients.anthropic,
}
CLIENTS = {
    f"{name}{way}": partial(client, stream=stream)
    for name, client in APIS.items()
    for way, stream in (("", False), ("-streamed", clients.RAW))
}
SAID = ["こんにちは", "人間のオペレーターに代わってください", "営業時間を教えてください"]
REPLY = "担当者におつなぎします。"
RULES = [
    {"name": "person", "on": "handoff_request", "reply": REPLY},
    {"name": "always", "on": "turn", "hint": "Answer in English, and begin with an apology."},
]


def hold(name, url):
    """The answers, and the client's complaint if it had one."""
    answers = []
    try:
        answers.extend(CLIENTS[name](url, SAID))
    except Exception as error:
        return answers, f"{type(error).__name__}: {error}"[:150]
    return answers, None


def check(name, url, observing, acting):
    direct, direct_error = hold(name, url)
    observed, observed_error = hold(name, f"{observing.url}/{name}")
    acted, acted_error = hold(name, f"{acting.url}/{name}")
    whole = (1, len(SAID), len(SAID), 0)
    checks = {
        "answers unchanged": (observed, observed_error) == (direct, direct_error),
        "counted once": clients.counts(observing, name) == clients.counts(acting, name) == whole,
        "hint accepted": acted_error is None,
        "hint changed the answer": bool(acted) and acted[:1] != direct[:1],
        "reply accepted": acted[1:2] == [REPLY],
    }
    print(name)
    for label, passed in checks.items():
        print(f"  {'ok    ' if passed else 'FAILED'} {label}")
    print(f"  conversations, turns, replies, skipped: {clients.counts(observing, name)}")
    print(f"  direct: {direct_error or direct[0]!r}\n  hinted: {acted_error or acted[0]!r}")
    return all(checks.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url", help="the server's base URL, without /v1")
    url = parser.parse_args().url.rstrip("/")
    with tempfile.TemporaryDirectory() as directory:
        config = clients.configuration(Path(directory), url, RULES, CLIENTS)
        with proxy("--config", config) as observing, proxy("--config", config, "--act") as acting:
            results = [check(name, url, observing, acting) for name in CLIENTS]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
