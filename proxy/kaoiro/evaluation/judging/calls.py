"""Calls the judge for each logged conversation. The journal keeps what has been paid for."""

import asyncio
import signal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from kaoiro.conversation import Verdict
from kaoiro.errors import UsageError
from kaoiro.evaluation.journal import Journal, fingerprint
from kaoiro.evaluation.judging.cases import Case
from kaoiro.judge.answer import InvalidAnswer
from kaoiro.judge.client import JudgeClient
from kaoiro.judge.options import JudgeOptions
from kaoiro.retry import OVERLOADED, Backoff, RequestError, SharedPause, retry
from kaoiro.text import encodable
from kaoiro.transcripts import Notify

_BACKOFF = Backoff(first=1.0, longest=60.0)
_RETRIES, _RETRIES_WHEN_OVERLOADED = 2, 6
_GIVE_UP_AFTER = 10  # conversations in a row
_LONGEST_WAIT = 600.0
_REFUSED = 400


def ask_judge(
    cases: Iterable[Case],
    options: JudgeOptions,
    journal_path: Path,
    advance: Callable[[Case], None],
    notify: Notify,
) -> dict[str, Verdict]:
    """The verdicts by the id of their case. Raises UsageError if the judge does not work."""
    with closing(Journal(journal_path)) as journal:
        calls = _Calls(options, journal, advance, notify)
        try:
            asyncio.run(calls.run(iter(cases)))
        except* UsageError as errors:
            raise errors.exceptions[0] from None
    if calls.failures and not calls.verdicts:
        raise UsageError(f"the judge gave no verdict: {calls.failures.most_common(1)[0][0]}")
    for cause, count in calls.failures.items():
        notify(f"the judge gave no verdict on {count:,} conversation(s): {cause}")
    notify(
        f"the judge made {calls.made:,} call(s) for {calls.tokens:,} tokens, and {calls.reused:,} "
        f"earlier verdict(s) were used again. Its answers are kept in {journal_path}"
    )
    return calls.verdicts


class _Calls:
    def __init__(
        self,
        options: JudgeOptions,
        journal: Journal,
        advance: Callable[[Case], None],
        notify: Notify,
    ) -> None:
        self._options, self._journal, self._advance = options, journal, advance
        self._client, self._pause = JudgeClient(options), SharedPause()
        self._notify, self._failures_in_a_row = notify, 0
        self._stopped = ""
        self.verdicts: dict[str, Verdict] = {}
        self.failures = Counter[str]()
        self.made = self.reused = self.tokens = 0

    async def run(self, cases: Iterator[Case]) -> None:
        loop = asyncio.get_running_loop()

        def interrupt() -> None:
            loop.remove_signal_handler(signal.SIGINT)  # so that a second Ctrl-C does not wait
            self._stopped = "it was interrupted"
            self._notify("waiting to save the calls in flight; Ctrl-C again quits")

        with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread
            loop.add_signal_handler(signal.SIGINT, interrupt)
        async with self._client, asyncio.TaskGroup() as workers:
            for _ in range(self._options.concurrency):
                workers.create_task(self._work(cases))
        if self._stopped:  # only now, so that the calls in flight were saved
            raise UsageError(f"the judge stopped: {self._stopped}. Run the command again to resume")

    async def _work(self, cases: Iterator[Case]) -> None:
        while not self._stopped and (case := next(cases, None)):
            try:
                await self._judge(case)
                self._failures_in_a_row = 0
            except (InvalidAnswer, RequestError) as error:
                self._failed(error)
            self._advance(case)

    async def _judge(self, case: Case) -> None:
        if case.is_judged:
            self.reused += 1
            return
        body = case.request(self._options)
        key = fingerprint(str(self._client.url), body)
        if (content := self._journal.answers.get(key)) is not None:
            self.reused += 1
        else:
            content, tokens = await retry(
                lambda: self._client.complete(body), _BACKOFF, self._may_retry, self._pause
            )
            self.made, self.tokens = self.made + 1, self.tokens + (tokens or 0)
        self.verdicts[case.id] = case.verdict(content, self._options)
        if key not in self._journal.answers:
            self._journal.add({key: encodable(content)})

    def _may_retry(self, error: RequestError, failures: int) -> bool:
        most = _RETRIES_WHEN_OVERLOADED if error.status in OVERLOADED else _RETRIES
        if error.retry_after > _LONGEST_WAIT:
            self._stopped = f"it asks to wait {error.retry_after / 60:,.0f} minutes"
            self._pause.until = 0.0
        return failures <= most and not self._stopped

    def _failed(self, error: InvalidAnswer | RequestError) -> None:
        invalid = isinstance(error, InvalidAnswer)
        cause = f"its answer is no verdict, because {error}" if invalid else str(error)
        self.failures[cause] += 1
        # Once the judge is known to work, a chat that it will not answer says nothing of the rest.
        about_this_chat = isinstance(error, InvalidAnswer) or error.status == _REFUSED
        self._failures_in_a_row += not (
            about_this_chat and (self.verdicts or self._journal.answers)
        )
        if self._failures_in_a_row >= _GIVE_UP_AFTER:
            self._stopped = self._stopped or cause
