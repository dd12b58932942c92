"""Puts a logged conversation to the judge, and adds the answer to it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from kaoiro.conversation import Role, Verdict
from kaoiro.evaluation.journal import fingerprint
from kaoiro.judge.answer import read_verdict
from kaoiro.judge.options import PromptOptions
from kaoiro.judge.prompt import request_body
from kaoiro.judge.transcript import Transcript
from kaoiro.transcripts import Conversation, Notify
from kaoiro.transcripts.types import Judged


class Case(NamedTuple):
    conversation: Conversation

    @property
    def id(self) -> str:
        """It changes with the text, so an answer about an older state is never taken."""
        said = [(line.role, line.text.encode(errors="replace")) for line in self.conversation.lines]
        names = (self.conversation.agent, self.conversation.id)
        return fingerprint([name.encode(errors="replace") for name in names], said)

    @property
    def is_judged(self) -> bool:
        """The log has a verdict on all of it."""
        lines = self.conversation.lines
        return any(not each.verdict.late for each in lines[-1].verdicts)

    def request(self, options: PromptOptions) -> dict[str, Any]:
        transcript = Transcript()
        for index, line in enumerate(self.conversation.lines):
            transcript.add(index, line.role, line.text, line.failed)
        return request_body(transcript, options)

    def verdict(self, content: str, options: PromptOptions) -> Verdict:
        """Raises InvalidAnswer."""
        lines = self.conversation.lines
        agent_turns = {index for index, line in enumerate(lines) if line.role is Role.AGENT}
        return read_verdict(content, len(lines), agent_turns, options.topics)


def cases(conversations: Iterable[Conversation], notify: Notify) -> Iterator[Case]:
    textless = 0
    for conversation in conversations:
        if any(line.text for line in conversation.lines):
            yield Case(conversation)
        else:
            textless += 1
    if textless:
        notify(f"{textless:,} conversation(s) have no text, so they cannot be judged")


def with_verdicts(
    conversations: Iterable[Conversation], verdicts: Mapping[str, Verdict]
) -> Iterator[Conversation]:
    """`verdicts` are by the id of their case."""
    for conversation in conversations:
        if conversation.lines and (verdict := verdicts.get(Case(conversation).id)):
            *earlier, last = conversation.lines
            last = replace(last, verdicts=(*last.verdicts, Judged(verdict)))
            conversation = replace(conversation, lines=(*earlier, last))
        yield conversation
