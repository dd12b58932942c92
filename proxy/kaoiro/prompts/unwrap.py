"""Takes an app's text off the messages of a list, so that they read as they did when new."""

import re
from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import replace

from kaoiro.conversation import Role
from kaoiro.prompts.agent_text import is_tool_result, spoken_text
from kaoiro.prompts.template import Template, parse_template, words_after_result
from kaoiro.protocols import Message

_MOST_LINES = 5000
_APP_OPENING = re.compile("\0[{`\\[(（【思観ツ]")
_TEXT = attrgetter("text")


def template_of(text: str) -> Template | None:
    # Nearly every utterance is one plain line, and this runs on each message of each request.
    if "\n" in text or ":" in text or "<" in text or text.startswith(("[", "(", "（", "【")):
        return parse_template(text)
    return None


def own_words(message: Message, template: Template) -> Message:
    if template.words is None:
        return replace(message, unscored=True) if template.has_documents else message
    return replace(message, text=template.words)


def _has_app_text(message: Message) -> bool:
    """One quick scan spares a plain chat from having each of its messages examined."""
    text = "\0".join(["", *map(_TEXT, message.earlier or ()), message.text])
    return "\n" in text or ":" in text or "<" in text or _APP_OPENING.search(text) is not None


def unwrap_earlier(message: Message, body_bytes: int) -> Message:
    """Takes the templates off the earlier messages, and drops tool calls and results in text."""
    if not (message.earlier and _has_app_text(message)):
        return message
    kept: list[Message] = []
    awaits_result = False
    unread = _too_old_to_read(message.earlier) if body_bytes > _MOST_LINES else 0
    for at, each in enumerate(message.earlier):
        if at < unread:
            kept.append(replace(each, unscored=each.role is Role.USER))
        elif each.role is Role.AGENT:
            text = spoken_text(each.text)
            awaits_result = text is None
            if text is not None:
                kept.append(each if text is each.text else Message(Role.AGENT, text))
        elif awaits_result:
            awaits_result = False
            if words := words_after_result(each.text):
                kept.append(replace(each, text=words))
        elif (template := template_of(each.text)) is None:
            kept.append(each)
        elif not (kept and is_tool_result(each.text)):
            kept.append(own_words(each, template))
    if awaits_result and (words := words_after_result(message.text)):
        return replace(message, text=words, earlier=kept)
    if awaits_result or is_tool_result(message.text):
        for place in range(len(kept) - 1, -1, -1):
            if (asked := kept[place]).role is Role.USER:
                return replace(asked, earlier=kept[:place], retry=True, user=message.user)
    return replace(message, earlier=kept)


def _too_old_to_read(earlier: Sequence[Message]) -> int:
    """How many of the oldest messages must stay as they are, so that the rest take little time."""
    lines = 0
    for at in range(len(earlier) - 1, -1, -1):
        if (message := earlier[at]).role is Role.USER:
            lines += message.text.count("\n") + message.text.count("<")
            if lines > _MOST_LINES:
                return at + 1
    return 0
