"""A scripted agent on loopback, and the files of one replay."""

import asyncio
import json
import time

from aiohttp import web

from kaoiro.transcripts import read_conversations
from tests.support.command import kaoiro

KEY = "sk-test/0123456789"


class Agent:
    """`answer(body)` gives a reply's text or a whole response, and may be a coroutine."""

    def __init__(self, answer):
        self.answer = answer
        self.requests, self.bodies, self.times = [], [], []
        self.open = self.most_open = 0

    @property
    def asked(self):
        return [last(body) for body in self.bodies]

    async def handle(self, request):
        body = await request.json()
        self.requests.append(request)
        self.bodies.append(body)
        self.times.append(time.monotonic())
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            reply = self.answer(body)
            reply = await reply if asyncio.iscoroutine(reply) else reply
        finally:
            self.open -= 1
        if isinstance(reply, str):
            message = {"role": "assistant", "content": reply}
            return web.json_response({"choices": [{"index": 0, "message": message}]})
        return reply


def last(body):
    return body["messages"][-1]["content"] if "messages" in body else body.get("message")


def echo(body):
    return f"re:{last(body)}"


class Files:
    def __init__(self, directory):
        self.directory, self.log, self.out = (
            directory,
            directory / "in.jsonl",
            directory / "out.jsonl",
        )
        self.write(["q0", "a0", "q1", "a1", "q2", "a2"])

    def write(self, *chats):
        """Turns alternate. Each is a text, or a text with its further fields."""

        def turn(index, given):
            text, more = (given, {}) if isinstance(given, str) else given
            return {"role": "agent" if index % 2 else "user", "text": text, **more}

        self.log.write_text(
            "".join(
                json.dumps({"id": f"c{n}", "turns": [turn(*each) for each in enumerate(chat)]})
                + "\n"
                for n, chat in enumerate(chats)
            )
        )

    def arguments(self, url, *more):
        return ["replay", str(self.log), "--upstream", url, "--out", str(self.out), *map(str, more)]

    def replay(self, agent, *more, **variables):
        return kaoiro(*self.arguments(getattr(agent, "url", agent), *more), **variables)

    def texts(self):
        return [[line.text for line in chat.lines] for chat in read_conversations([self.out])]

    def left(self):
        return {path.name for path in self.directory.iterdir()} - {"in.jsonl"}


def said(body):
    return [message["content"] for message in body["messages"]]
