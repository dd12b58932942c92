"""A stand-in for the judge's model, and chats to put to it."""

import json

from tests.support.servers import agent

FAILING = {
    "why": "山田さんに同じ案内を二度しました。",
    "failures": [{"turn": 1, "cause": "deflects"}],
    "attitude": -0.9,
    "outcome": "unresolved",
    "topic": "返品",
}


def model(answer=FAILING):
    """`answer` is a verdict, or a function that gives one, a text or (status, headers, body)."""

    def complete(seen):
        given = answer(seen) if callable(answer) else answer
        if isinstance(given, tuple):
            return given
        return 200, {"Content-Type": "application/json"}, json.dumps(completion(given)).encode()

    return agent(complete)


def completion(given):
    content = given if isinstance(given, str) else json.dumps(given)
    return {"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 100}}


def flags(server):
    return "--judge", f"{server.url}/v1", "--judge-model", "m"


def transcript(seen):
    """The turns that a request showed the judge."""
    return json.loads(seen.json["messages"][-1]["content"])
