"""Turns what a model answered into a verdict. Nothing in the answer is trusted."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from kaoiro import lenient_json
from kaoiro.conversation import Cause, Failure, Resolution, Verdict
from kaoiro.conversation.rules import folded
from kaoiro.judge.options import LONGEST_TOPIC
from kaoiro.privacy import clipped
from kaoiro.text import encodable, printable

_LONGEST_WHY = 300
_MOST_FAILURES = 50
_MOST_BRACES = 20  # places at which the object is looked for; more would let babble cost time
_CAUSES = {cause.value: cause for cause in Cause}
_RESOLUTIONS = {each.value: each for each in Resolution}


class InvalidAnswer(Exception):
    """The message says why, and never quotes the answer."""


class Completion(NamedTuple):
    content: str
    tokens: int | None
    """None if the server does not say."""


class _Part(Struct):
    text: str = ""


class _AnswerMessage(Struct):
    content: str | list[_Part] | None = None


class _AnswerChoice(Struct):
    message: _AnswerMessage


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _CompletionBody(Struct):
    choices: list[_AnswerChoice] = []
    usage: _Usage | None = None


_BODY = msgspec.json.Decoder(_CompletionBody)


def read_completion(body: bytes) -> Completion:
    try:
        answer = lenient_json.decode(body, _BODY)
    except (ValueError, RecursionError):
        raise InvalidAnswer("it is not a chat completion") from None
    content = (answer.choices[0].message.content if answer.choices else None) or ""
    usage = answer.usage or _Usage()
    tokens = usage.total_tokens or (usage.prompt_tokens or 0) + (usage.completion_tokens or 0)
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    return Completion(text, tokens if 0 < tokens < 2**31 else None)


def read_verdict(
    content: str, turns: int, agent_turns: Collection[int], topics: Sequence[str] = ()
) -> Verdict:
    """Only the attitude is needed. Any other field that makes no sense is left out."""
    fields = _object_in(content)
    attitude = fields["attitude"]
    if isinstance(attitude, str):
        with suppress(ValueError):
            attitude = float(attitude)
    if type(attitude) not in (int, float) or not -1 <= attitude <= 1:
        raise InvalidAnswer("its attitude is not a number from -1 to 1")
    listed = fields.get("failures")
    failures = [
        _failure(each, agent_turns)
        for each in (listed[:_MOST_FAILURES] if isinstance(listed, list) else ())
        if isinstance(each, dict)
    ]
    topic = _text(fields.get("topic"), LONGEST_TOPIC)
    own = next((each for each in topics if folded(each) == folded(topic)), None)
    return Verdict(
        attitude=float(attitude),
        why=_text(fields.get("why"), _LONGEST_WHY),
        failures=tuple(dict.fromkeys(failures)),
        wants_person=_word(fields.get("wants_person")) == "true",
        abusive=_word(fields.get("abusive")) == "true",
        outcome=_RESOLUTIONS.get(_word(fields.get("outcome")), Resolution.UNKNOWN),
        topic=own or topic,
        listed_topic=own is not None,
        turns=turns,
    )


def _object_in(content: str) -> dict[str, Any]:
    """A model without structured output may reason first, or put the object in a code fence."""
    content = content.rpartition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    for brace in islice(re.finditer("{", content), _MOST_BRACES):
        with suppress(ValueError, RecursionError):
            fields: dict[str, Any] = decoder.raw_decode(content, brace.start())[0]
            if "attitude" in fields:
                return fields
    raise InvalidAnswer("it holds no JSON object with an attitude")


def _failure(fields: dict[str, Any], agent_turns: Collection[int]) -> Failure:
    turn = fields.get("turn")
    return Failure(
        turn if type(turn) is int and turn in agent_turns else None,
        _CAUSES.get(_word(fields.get("cause")), Cause.OTHER),
    )


def _word(value: object) -> str:
    return str(value).strip().lower() if isinstance(value, str | bool) else ""


def _text(value: object, length: int) -> str:
    if not isinstance(value, str):
        return ""
    return printable(encodable(clipped(value, length))).strip()
