"""OpenAI's Batch files: writes the requests, and reads the answers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from kaoiro.conversation import Verdict
from kaoiro.errors import UsageError
from kaoiro.evaluation.journal import private
from kaoiro.evaluation.judging.cases import Case
from kaoiro.judge.answer import InvalidAnswer, read_completion
from kaoiro.judge.options import PromptOptions
from kaoiro.transcripts import Notify, dialogues, files

_MOST_REQUESTS, _MOST_BYTES = 50_000, 200_000_000  # that OpenAI takes in one batch


class _BatchResponse(Struct):
    status_code: int = 200
    body: Any = None


class _BatchAnswer(Struct):
    custom_id: str
    response: _BatchResponse | None = None
    error: Any = None


def write_requests(
    cases: Iterable[Case], options: PromptOptions, path: Path, notify: Notify
) -> int:
    """Returns how many were written."""
    written: set[str] = set()
    try:
        with open(path, "wb", opener=private) as file:
            for case in cases:
                if (name := case.id) not in written:  # a batch refuses an id that it has had
                    written.add(name)
                    request = {"custom_id": name, "method": "POST", "url": "/v1/chat/completions"}
                    body = {"body": case.request(options)}
                    file.write(msgspec.json.encode(request | body) + b"\n")
            size = file.tell() if file.seekable() else 0
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    if len(written) > _MOST_REQUESTS or size > _MOST_BYTES:
        notify("OpenAI takes at most 50,000 requests and 200 MB in a batch: split the file's lines")
    return len(written)


def read_answers(
    cases: Iterable[Case], options: PromptOptions, paths: Iterable[Path], notify: Notify
) -> dict[str, Verdict]:
    """The verdicts by the id of their case. A failed request's answer is counted and left out."""
    contents: dict[str, str] = {}
    for path in paths:
        for answer in _answers(path):
            contents[answer.custom_id] = _content(answer) or contents.get(answer.custom_id, "")
    verdicts: dict[str, Verdict] = {}
    unanswered, failed = 0, set()
    for case in cases:
        if (name := case.id) not in contents:
            unanswered += 1
            continue
        try:
            verdicts[name] = case.verdict(contents[name], options)
        except InvalidAnswer:
            failed.add(name)
    strangers = len(contents) - len(verdicts) - len(failed)
    if strangers == len(contents):
        raise UsageError(
            "no custom_id in --verdicts belongs to these conversations. Give the same logs and "
            "reading options as to `kaoiro judge`"
        )
    for count, what in (
        (len(failed), "answer(s) are errors or hold no verdict"),
        (unanswered, "conversation(s) have no answer in --verdicts"),
        (strangers, "answer(s) belong to no conversation here, or to one that has changed since"),
    ):
        if count:
            notify(f"{count:,} {what}")
    return verdicts


def _answers(path: Path) -> Iterable[_BatchAnswer]:
    name = str(path)
    with (
        files.opened(path) as file,
        files.as_text(file, name, files.encoding_of(file, name)) as text,
    ):
        for place, value in dialogues.read_objects(text, name):
            if isinstance(value, dict) and "body" in value and "response" not in value:
                raise UsageError(f"{place}: this is a batch's input; --verdicts takes its output")
            try:
                yield msgspec.convert(value, _BatchAnswer)
            except msgspec.ValidationError as error:
                raise UsageError(f"{place}: not a line of a batch's output ({error})") from None


def _content(answer: _BatchAnswer) -> str:
    if answer.error or not answer.response or answer.response.status_code != 200:
        return ""
    try:
        return read_completion(msgspec.json.encode(answer.response.body)).content
    except (InvalidAnswer, UnicodeEncodeError):
        return ""
