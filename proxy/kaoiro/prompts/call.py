"""Says what a request to a model is for, as far as the request alone shows it."""

import re
import zlib
from enum import Enum, auto
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from kaoiro.conversation import Role
from kaoiro.prompts.template import Template, sets_task
from kaoiro.prompts.unwrap import own_words, template_of, unwrap_earlier
from kaoiro.prompts.vocabulary import (
    ANSWER_FIELD,
    CONVERSE,
    EARLIER_CHAT,
    ENGLISH_SENTENCE,
    JAPANESE,
    JSON_FORMAT,
    MACHINE_FORMAT,
    ROLE,
    TASK,
    THE_CHAT,
    has_japanese_text,
)
from kaoiro.prompts.voice import sets_task_on_chat
from kaoiro.protocols import Message, ModelCall

# A system prompt names its job at its start. Later come documents, dates and the user's details.
_JOB_CHARACTERS = 500
_KIND_CHARACTERS = 80
_KIND_TEMPLATE_CHARACTERS = 24
_LINES_AT_EACH_END = 25
_CHARACTERS_AT_EACH_END = 20_000
_LAST_LINES = 3
_LAST_TURNS = 4
_STRUCTURED, _TEMPLATED = 1, 2  # added to the hash of the system prompt
_SHORTEST_JOB = 20  # a shorter system prompt says too little to judge it by
_TAG = re.compile(r"</?\w[^<>\n]{0,80}>")
_LINE_LABEL = re.compile(r"^[^。]{1,60}?(?:：|: )|^[-*・>]+")
_SPEAKER = re.compile("(?:user|human|customer|assistant|ai|bot|agent): ", re.IGNORECASE)
_ROLE = attrgetter("role")
_ORDER = re.compile(r"[^。\n]*(?:会話|やり取り|チャット)[^。\n]*(?:ください|せよ|なさい)")
_DIGITS = re.compile(r"\d+")
_SCHEMA = re.compile(rb'"properties"\s*:\s*\{\s*"')
_SCHEMA_ANSWER = re.compile(
    rf'"{ANSWER_FIELD}"\s*:\s*\{{\s*"(?:type|description|title|anyOf)"'.encode(), re.IGNORECASE
)
_PROMPT_KEY = re.compile(r'"(\w+)"\s*:')
_ANSWER_KEY = re.compile(ANSWER_FIELD, re.IGNORECASE)
_MOST_SYSTEM_PROMPTS = 1000
_system_prompts: dict[int, tuple[bool, bool, int]] = {}
"""By the hash of a system prompt's start: what `_read_instructions` found. It has no text."""


class Purpose(Enum):
    CHAT = auto()
    """It asks for the answer to the user."""
    DOUBTFUL = auto()
    """It looks like an internal call, but some apps ask for their answers in this way."""
    INTERNAL = auto()
    """It is about the conversation, and holds no new words of the user's."""


class Call(Struct, frozen=True):
    message: Message
    """The user's newest turn and those before it, without the app's text."""
    purpose: Purpose
    kind: int
    instructions: str
    prompt: str
    """The newest message as it was sent."""
    listed: "Call | None" = None
    """Set if the message is templated: the call as it reads once it is part of a longer list."""

    unfamiliar: bool = False
    """Its system prompt neither sets a task nor asks for a conversation."""
    provisional: bool = False
    """Nothing marks it as internal, but it has none of what an answer is usually made from."""

    def is_like(self, kind: int | None) -> bool:
        """Whether it is of this kind, or only asks for structured output under the same prompt."""
        return kind == self.kind or (bool(self.instructions) and kind == self.kind - _STRUCTURED)

    @property
    def opens_with_summary(self) -> bool:
        """The app has put text of its own in place of the oldest turns."""
        return bool(self.message.earlier and self.message.earlier[0].unscored)

    def quoted_lines(self) -> list[str]:
        """The lines in which the app may have quoted this conversation."""
        earlier = self.message.earlier or ()
        texts = [message.text for message in (*earlier[:1], *earlier[1:][-4:])]
        if self.listed or self.purpose is not Purpose.CHAT:
            texts.append(self.prompt)
        instructions, texts = _both_ends(self.instructions), [*map(_both_ends, texts)]
        if EARLIER_CHAT.search(instructions):
            texts.append(instructions)
        lines = [line.strip() for text in texts for line in _TAG.sub("\n", text).splitlines()]
        lines += [message.text for message in earlier[-4:] if "\n" in message.text]
        if (
            JAPANESE.search(self.message.text)
            or _user_writes_japanese(self.message)
            or self.message.silent
        ):
            lines = [line for line in lines if JAPANESE.search(line)] or lines
        # In English, only a speaker's name sets a turn apart from the instructions around it.
        middle = slice(_LINES_AT_EACH_END, -_LINES_AT_EACH_END)
        lines[middle] = [*filter(_SPEAKER.match, lines[middle])][-_LAST_TURNS:]
        # An app adds a summary to the end of its system prompt, maybe unlabelled or in English.
        lines += map(str.strip, instructions.strip().rsplit("\n", _LAST_LINES)[1:])
        return [*dict.fromkeys([*lines, *(_LINE_LABEL.sub("", line) for line in lines)])]


def classify(message: Message, call: ModelCall, body: bytes, utterance: str | None) -> Call:
    """`utterance` is the user's words, if the app has said which they are."""
    doubtful, unfamiliar, kind = _read_instructions(call.instructions)
    if call.structured:
        doubtful, kind = _is_for_a_program(call.instructions, body, doubtful), kind + _STRUCTURED
    message = unwrap_earlier(message, len(body))
    prompt = message.text
    template = template_of(prompt)
    if template or utterance is not None:
        plain = own_words(message, template) if template else message
        listed = Call(plain, Purpose.CHAT, kind, "", prompt)
    if utterance is not None:
        return Call(_with_utterance(message, utterance), Purpose.CHAT, kind, "", prompt, listed)
    has_history = Role.AGENT in map(_ROLE, (message.earlier or ())[:0:-1])
    if has_history and _is_task_on_the_chat(message, template, call.instructions):
        silent = replace(message, text="", silent=True)
        return Call(silent, Purpose.INTERNAL, kind, call.instructions, prompt)
    if template is None:
        purpose = Purpose.DOUBTFUL if doubtful else Purpose.CHAT
        return Call(message, purpose, kind, call.instructions, prompt, None, unfamiliar, unfamiliar)

    own = own_words(message, template)
    if template.continues:
        own = replace(own, retry=True)
    if has_history:
        # The app sends its chat as a list, so a template here only decorates the user's words.
        doubtful |= template.answers is False and bool(template.words) and bool(TASK.search(prompt))
    else:
        # Under a system prompt that asks for a conversation, an odd message is likely the user's.
        converses = len(call.instructions) >= _SHORTEST_JOB and not unfamiliar
        doubtful |= not (converses if template.answers is None else template.answers)
        kind = zlib.crc32(_fixed(template.opening[:_KIND_TEMPLATE_CHARACTERS]), kind + _TEMPLATED)
        if template.transcript:
            own = replace(own, earlier=template.transcript)
    purpose = Purpose.DOUBTFUL if doubtful else Purpose.CHAT
    if template.words is None and not has_history and (doubtful or template.transcript):
        own, purpose = replace(own, text="", silent=True), Purpose.INTERNAL
    provisional = bool(template.opening) and not (
        has_history or template.has_documents or template.transcript
    )
    unfamiliar &= has_history
    return Call(own, purpose, kind, call.instructions, prompt, listed, unfamiliar, provisional)


def _read_instructions(instructions: str) -> tuple[bool, bool, int]:
    start = instructions[:_JOB_CHARACTERS]
    if (found := _system_prompts.get(hash(start))) is None:
        if len(_system_prompts) >= _MOST_SYSTEM_PROMPTS:
            _system_prompts.clear()
        is_task = sets_task(start) or bool(MACHINE_FORMAT.search(start))
        first_line = start.lstrip().partition("\n")[0][:_KIND_CHARACTERS]
        unfamiliar = len(start) >= _SHORTEST_JOB and not CONVERSE.search(start)
        if unfamiliar and JSON_FORMAT.search(start):
            is_task |= not any(map(_ANSWER_KEY.fullmatch, _PROMPT_KEY.findall(instructions)))
        unfamiliar &= not ROLE.search(start)
        found = _system_prompts[hash(start)] = is_task, unfamiliar, zlib.crc32(_fixed(first_line))
    return found


def _user_writes_japanese(message: Message) -> bool:
    recent = (message.earlier or ())[-2 * _LAST_TURNS :]
    return any(
        each.role is Role.USER and has_japanese_text(each.text[:_JOB_CHARACTERS]) for each in recent
    )


def _both_ends(text: str) -> str:
    """Searching megabytes would hold up every other chat."""
    if len(text) <= 2 * _CHARACTERS_AT_EACH_END:
        return text
    return f"{text[:_CHARACTERS_AT_EACH_END]}\n{text[-_CHARACTERS_AT_EACH_END:]}"


def _fixed(text: str) -> bytes:
    return _DIGITS.sub("", text).encode("utf-8", "replace")


def _is_for_a_program(instructions: str, body: bytes, sets_a_task: bool) -> bool:
    """A structured answer is for the user only if it has a field for their answer."""
    if _SCHEMA.search(body):
        return sets_a_task or not _SCHEMA_ANSWER.search(body)
    keys = _PROMPT_KEY.findall(instructions)
    return sets_a_task or bool(keys and not any(map(_ANSWER_KEY.fullmatch, keys)))


def _with_utterance(message: Message, utterance: str) -> Message:
    earlier, template = message.earlier, template_of(message.text)
    found = template.words if template else message.text.strip()
    if earlier and found != utterance.strip():  # so the earlier ones may still be wrapped too
        earlier = [replace(each, unscored=each.role is Role.USER) for each in earlier]
    elif not earlier and template and template.transcript:
        earlier = template.transcript
    return replace(message, text=utterance, earlier=earlier, silent=not utterance.strip())


def _is_task_on_the_chat(message: Message, template: Template | None, instructions: str) -> bool:
    """Such as "Summarise the conversation above", added to the chat's own message list."""
    if template and (template.words or template.transcript):
        return False
    start = message.text[:_JOB_CHARACTERS]
    last_line = message.text[-_JOB_CHARACTERS:].rstrip().rpartition("\n")[2]
    if not (has_japanese_text(start) or _user_writes_japanese(message)):
        # What stands between the two ends may be a summary, or something that the user pasted.
        ends = start.partition("\n")[0], last_line
        return any(sets_task_on_chat(each, has_system_prompt=bool(instructions)) for each in ends)
    is_english = ENGLISH_SENTENCE.match(start) and not JAPANESE.search(last_line)
    # Under the chat's own system prompt, a Japanese request is the user's.
    if not is_english and (instructions or not _ORDER.match(start)):
        return False
    return bool(THE_CHAT.search(start) and (TASK.search(start) or MACHINE_FORMAT.search(start)))
