"""Runs logged conversations through the same Reader and `step` as live ones."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec import Struct

from kaoiro.conversation import (
    Alarm,
    Arm,
    Outcome,
    Policy,
    Profile,
    Reader,
    Role,
    Tendency,
    Turn,
    Verdict,
    load_profile,
    start,
    step,
)
from kaoiro.errors import UsageError
from kaoiro.transcripts import Conversation, Line, Notify
from mlask import Analyzer, LexiconError

_BATCH = 1000  # turns
_WORTH_A_POOL = 8  # batches; starting a process costs about as much as scoring a few


class ScoredTurn(Struct, frozen=True):
    line: Line
    turn: Turn
    outcome: Outcome
    trouble: float | None
    """Of an agent's turn, judged with the user's reaction if there was one. None for a user's."""
    verdicts: tuple[tuple[Verdict, Outcome], ...] = ()
    """Those that came before the next turn, each with what it led to."""

    @property
    def alarms(self) -> list[Alarm]:
        """Its own, and those of its verdicts."""
        return [*self.outcome.alarms, *(a for _, outcome in self.verdicts for a in outcome.alarms)]


class Scored(Struct, frozen=True):
    """A conversation, its turns, and its figures after the last of them."""

    conversation: Conversation
    turns: tuple[ScoredTurn, ...]
    paper: bool = False

    @property
    def id(self) -> str:
        return self.conversation.id

    @property
    def agent(self) -> str:
        return self.conversation.agent

    @property
    def version(self) -> str | None:
        return self.conversation.version

    @property
    def user(self) -> str | None:
        return self.conversation.user

    @property
    def arm(self) -> Arm | None:
        return self.conversation.arm

    @property
    def ratings(self) -> dict[str, float]:
        return self.conversation.ratings

    @property
    def engagement(self) -> float | None:
        """None if the user said nothing in an enabled language."""
        return self.turns[-1].outcome.engagement if self.turns else None

    @property
    def tendency(self) -> Tendency:
        return self.turns[-1].outcome.tendency if self.turns else Tendency.UNDETERMINED

    @property
    def attitude(self) -> float:
        if not self.turns:
            return 0.0
        last = self.turns[-1]
        return (last.verdicts[-1][1] if last.verdicts else last.outcome).attitude

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for turn in self.turns for verdict, _ in turn.verdicts]

    @property
    def alarms(self) -> list[tuple[int, Alarm]]:
        """Each with the index of its turn."""
        return [(i, alarm) for i, turn in enumerate(self.turns) for alarm in turn.alarms]

    @property
    def low_point(self) -> int:
        """The index of the first alarm, or else of the user's turn with the lowest attitude."""
        if alarms := self.alarms:
            return alarms[0][0]
        said = (i for i, turn in enumerate(self.turns) if turn.line.role is Role.USER)
        return min(said, key=lambda index: self.turns[index].outcome.attitude, default=0)


class _Job(Struct, array_like=True):
    id: str
    paper: bool
    turns: list[Turn] | None
    """Recorded readings, or None to read `said`."""
    said: list[tuple[Role, str, float | None, bool]]
    verdicts: dict[int, list[Verdict]]
    """By the index of the turn that they follow."""


_Steps = list[tuple[Turn, Outcome, list[Outcome]]]
"""Each turn, its outcome, and the outcomes of the verdicts that follow it."""
_encode = msgspec.msgpack.Encoder().encode
_decode_jobs = msgspec.msgpack.Decoder(list[_Job]).decode
_decode_steps = msgspec.msgpack.Decoder(list[_Steps]).decode


@dataclass
class _Scorer:
    paper: bool
    profile: Profile | None
    overlays: Sequence[Path]
    tone: Path | Sequence[Path] | None
    rescore: bool
    language: str | Sequence[str]

    @cached_property
    def reader(self) -> Reader:
        try:
            mode = "paper" if self.paper else "default"
            return Reader(Analyzer(mode, self.overlays, self.tone, self.language))
        except LexiconError as error:
            raise UsageError(str(error)) from None

    def job(self, conversation: Conversation) -> _Job | None:
        """The work that scoring needs, or None if the outcomes in the log are used as they are."""
        recorded = [line.recorded for line in conversation.lines if line.recorded]
        judged = {i: line.verdicts for i, line in enumerate(conversation.lines) if line.verdicts}
        verdicts = {i: [each.verdict for each in some] for i, some in judged.items()}
        reusable = len(recorded) == len(conversation.lines) > 0 and not self.rescore
        if reusable and (not self.paper or all(each.paper for each in recorded)):
            published = all(each.outcome for some in judged.values() for each in some)
            if self.profile is None and published:
                return None
            turns = [each.turn for each in recorded]
            return _Job(conversation.id, recorded[-1].paper, turns, [], verdicts)
        if not all(each.has_text for each in recorded):
            raise UsageError(
                f"conversation {conversation.id} was logged without its text, so it cannot be "
                f"read again: leave out {'--rescore' if self.rescore else '--paper'}"
            )
        said = [(line.role, line.text, line.latency, line.failed) for line in conversation.lines]
        return _Job(conversation.id, self.paper, None, said, verdicts)

    def run(self, job: _Job) -> _Steps:
        policy = Policy(profile=self.profile or load_profile(None), rules=(), paper=job.paper)
        state = start(job.id, policy)
        steps: _Steps = []
        for index in range(len(job.turns or job.said)):
            turn = job.turns[index] if job.turns else self._read(*job.said[index], state.language)
            state, outcome = step(state, turn, policy)
            after = []
            for verdict in () if job.paper else job.verdicts.get(len(steps), ()):
                state, judged = step(state, verdict, policy)
                after.append(judged)
            steps.append((turn, outcome, after))
        return steps

    def _read(
        self, role: Role, text: str, latency: float | None, failed: bool, so_far: str | None
    ) -> Turn:
        return self.reader.read(role, text, latency=latency, failed=failed, so_far=so_far)


_Batch = list[tuple[Conversation, _Job | None]]


def score(
    conversations: Iterable[Conversation],
    *,
    paper: bool = False,
    profile: Profile | None = None,
    overlays: Sequence[Path] = (),
    tone: Path | Sequence[Path] | None = None,
    rescore: bool = False,
    jobs: int = 1,
    notify: Notify | None = None,
    language: str | Sequence[str] = "ja",
) -> Iterator[Scored]:
    """Score conversations in their order, holding only a few at a time.

    A conversation from our own log keeps the figures that were published for it. Given a
    `profile`, its recorded readings and signals are weighed anew. Its text, which is usually
    masked, is read again only with `rescore`, or with `paper` if it was logged in default mode.

    `language` is as for `mlask.Analyzer`; give "ja,en" to read what the commands read.

    With `jobs` above 1, large inputs go to that many spawned processes, so a script that asks
    for them needs an `if __name__ == "__main__"` guard.
    """
    scorer = _Scorer(paper, profile, tuple(overlays), tone, rescore, language)
    batches = _batches(conversations, scorer, notify)
    head = list(islice(batches, _WORTH_A_POOL if jobs > 1 else 0))
    if len(head) == _WORTH_A_POOL:
        yield from _in_parallel(chain(head, batches), scorer, jobs)
    else:
        for batch in chain(head, batches):
            yield from _finished(batch, [scorer.run(job) for _, job in batch if job], scorer)


def _batches(
    conversations: Iterable[Conversation], scorer: _Scorer, notify: Notify | None
) -> Iterator[_Batch]:
    batch: _Batch = []
    size = reread = 0
    for conversation in conversations:
        job = scorer.job(conversation)
        batch.append((conversation, job))
        reread += bool(job and job.said and conversation.lines[0].recorded)
        size += len(conversation.lines) + 1
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
    if reread and notify:
        notify(
            f"read {reread:,} logged conversation(s) again from their text, which may be masked: "
            "the figures can differ from those published"
        )


_scorer: _Scorer


def _start_worker(scorer: _Scorer) -> None:
    global _scorer
    _scorer = scorer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops the pool
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(jobs: bytes) -> bytes:
    return _encode([_scorer.run(job) for job in _decode_jobs(jobs)])


def _in_parallel(batches: Iterable[_Batch], scorer: _Scorer, jobs: int) -> Iterator[Scored]:
    # Processes start at the first batch that needs one. Forking would copy the caller's threads.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (scorer,))
    waiting: deque[tuple[_Batch, Future[bytes] | None]] = deque()

    def oldest() -> Iterator[Scored]:
        batch, future = waiting.popleft()
        return _finished(batch, _decode_steps(future.result()) if future else [], scorer)

    try:
        for batch in batches:
            work = [job for _, job in batch if job]
            waiting.append((batch, pool.submit(_work, _encode(work)) if work else None))
            if len(waiting) > 2 * jobs:
                yield from oldest()
        while waiting:
            yield from oldest()
    finally:
        pool.shutdown(cancel_futures=True)


def _finished(batch: _Batch, results: list[_Steps], scorer: _Scorer) -> Iterator[Scored]:
    done = iter(results)
    for conversation, job in batch:
        lines = conversation.lines
        steps, paper = (next(done), job.paper) if job else ([], False)
        if not job or (job.turns and scorer.profile is None):
            steps = _as_published(lines, steps)
            paper = bool(lines[-1].recorded and lines[-1].recorded.paper)
        turns = []
        for index, (turn, outcome, after) in enumerate(steps):
            trouble = outcome.trouble if turn.role is Role.AGENT else None
            if turn.role is Role.AGENT and index + 1 < len(steps):
                reaction, judged, _ = steps[index + 1]
                if reaction.role is Role.USER and judged.trouble is not None:
                    trouble = judged.trouble
            verdicts = zip((each.verdict for each in lines[index].verdicts), after, strict=False)
            turns.append(ScoredTurn(lines[index], turn, outcome, trouble, tuple(verdicts)))
        yield Scored(conversation, tuple(turns), paper)


def _as_published(lines: Sequence[Line], worked_out: _Steps) -> _Steps:
    """The log's own figures. Only a verdict that was added since takes its outcome from ours."""
    steps: _Steps = []
    for index, line in enumerate(lines):
        assert line.recorded, "only a log's conversation is used as it is"
        after = [each.outcome for each in line.verdicts if each.outcome]
        after += worked_out[index][2][len(after) :] if worked_out else []
        steps.append((line.recorded.turn, line.recorded.outcome, after))
    return steps
