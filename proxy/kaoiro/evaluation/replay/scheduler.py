"""Sends every question to every version, a few at a time."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import aiohttp
from msgspec import Struct

from kaoiro.conversation import Role
from kaoiro.errors import UsageError
from kaoiro.evaluation.journal import Journal, fingerprint
from kaoiro.evaluation.replay.client import QuestionError, ReplayClient
from kaoiro.evaluation.replay.displays import Alteration, alter
from kaoiro.evaluation.replay.scripts import Question, Script
from kaoiro.evaluation.replay.versions import AgentVersion
from kaoiro.protocols import Message
from kaoiro.retry import SharedPause


class ReplayContext(StrEnum):
    CANONICAL = "canonical"
    OWN = "own"


class ReplayAnswer(Struct):
    text: str = ""
    error: str | None = None
    altered: str | None = None
    """The answer when a display in the history was altered."""
    decoys: tuple[str, ...] = ()


ReplayAnswers = dict[tuple[str, int, int], ReplayAnswer]
"""By the version's name, the script's number and the question's index."""


@dataclass(frozen=True)
class ReplayOptions:
    context: ReplayContext = ReplayContext.CANONICAL
    alteration: Alteration | None = None
    concurrency: int = 4
    retries: int = 5
    timeout: float = 120.0


async def ask_all(
    scripts: Sequence[Script],
    versions: Sequence[AgentVersion],
    options: ReplayOptions,
    journal: Journal,
    advance: Callable[[], object],
) -> ReplayAnswers:
    """`advance` is called once for each question and version."""
    async with aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(total=options.timeout),
        connector=aiohttp.TCPConnector(limit=options.concurrency),
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as http:
        pauses: dict[object, SharedPause] = defaultdict(SharedPause)
        clients = [
            ReplayClient(version, http, pauses[version.upstream.origin()], options.retries)
            for version in versions
        ]
        run = _Scheduler(scripts, options, journal, advance, {})
        jobs = run.jobs(clients)

        async def work() -> None:
            for job in jobs:
                await job()

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(options.concurrency):
                    group.create_task(work())
        except* UsageError as errors:
            raise errors.exceptions[0] from None
    return run.answers


@dataclass
class _Scheduler:
    scripts: Sequence[Script]
    options: ReplayOptions
    journal: Journal
    advance: Callable[[], object]
    answers: ReplayAnswers

    def jobs(self, clients: Sequence[ReplayClient]) -> Iterator[Callable[[], Awaitable[None]]]:
        for client in clients:
            client.has_answered = _identity(client.version) in self.journal.answers
        for number, script in enumerate(self.scripts):
            if self.options.context is ReplayContext.OWN:
                yield from (partial(self._converse, client, number) for client in clients)
                continue
            for question in script.questions:
                yield from (partial(self._ask, client, number, question) for client in clients)

    def _key(
        self, client: ReplayClient, number: int, history: Sequence[Message], *asked: object
    ) -> str:
        conversation = self.scripts[number].conversation
        who = _identity(client.version), conversation.agent, conversation.id
        # Spelled out, because stored journals depend on it and `Message` may gain fields.
        earlier = [{"role": each.role, "text": each.text} for each in history]
        return fingerprint(who, earlier, asked)

    def _keep(self, client: ReplayClient, answers: dict[str, str]) -> None:
        # An empty entry under the version's identity restores `has_answered` on resuming.
        self.journal.add({_identity(client.version): "", **answers})

    async def _once(
        self, client: ReplayClient, number: int, history: Sequence[Message], question: Question
    ) -> str:
        key = self._key(client, number, history, question.index, question.text)
        if key not in self.journal.answers:
            session = client.version.session(key)
            self._keep(client, {key: await client.ask(session, history, question.text)})
        return self.journal.answers[key]

    async def _ask(self, client: ReplayClient, number: int, question: Question) -> None:
        history = self.scripts[number].history(question.index)
        answer = ReplayAnswer()
        try:
            answer.text = await self._once(client, number, history, question)
            values = [value for each in question.canonical for value in each if value[0] != "!"]
            how = self.options.alteration
            if how and (altered := alter(history, values, how)):
                answer.altered = await self._once(client, number, altered.history, question)
                answer.decoys = altered.decoys
        except QuestionError as failure:
            answer = ReplayAnswer(error=str(failure))
        self._record(client, number, question, answer)

    async def _converse(self, client: ReplayClient, number: int) -> None:
        """The questions in order, each after the version's own answers."""
        script = self.scripts[number]
        # A new name each time, or an agent that keeps the history would remember the last replay.
        session = client.version.session(f"kaoiro-replay-{secrets.token_hex(8)}")
        history = script.history(script.questions[0].index) if script.questions else []
        said = [question.text for question in script.questions]
        # That kind of agent cannot resume halfway, so only finished conversations are saved.
        whole: dict[str, str] = {}
        error = None
        for question in script.questions:
            if error:
                self._record(client, number, question, ReplayAnswer(error="an earlier turn failed"))
                continue
            try:
                if session.resends_history:
                    text = await self._once(client, number, history, question)
                elif (key := self._key(client, number, (), question.index, said)) in (
                    self.journal.answers
                ):
                    text = self.journal.answers[key]
                else:
                    text = whole[key] = await client.ask(session, history, question.text)
            except QuestionError as failure:
                text, error = "", str(failure)
            self._record(client, number, question, ReplayAnswer(text, error))
            history.append(Message(Role.USER, question.text))
            if text:
                history.append(Message(Role.AGENT, text))
        if whole and not error:
            self._keep(client, whole)

    def _record(
        self, client: ReplayClient, number: int, question: Question, answer: ReplayAnswer
    ) -> None:
        self.answers[client.version.name, number, question.index] = answer
        self.advance()


def _identity(version: AgentVersion) -> str:
    address = str(version.upstream.with_query(None))
    return fingerprint(version.name, address, version.protocol, version.model, version.system)
