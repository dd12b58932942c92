"""Splits a message at its labels: headings, tags, rules, and words before a colon."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from kaoiro.prompts.vocabulary import (
    APP_METADATA,
    DOCUMENTS,
    ENGLISH_SENTENCE,
    JAPANESE,
    QUESTION,
    Label,
    is_sentence,
    label_of,
)
from kaoiro.prompts.voice import instructs, is_order, says_i

_LABEL = re.compile(
    r"^[ \t]*(?:#{1,6}[ \t]*(?P<heading>[^\n:：]{1,40})[:：]?"
    r"|[【\[]{1,2}[ #]*(?P<bracket>[^\n【】\[\]#:：]{1,30}?)[ #]*[】\]]{1,2}[:：]?"
    r"|(?P<rule>[-=]{3,}|```\w*|\"\"\"|''')[ \t]*$"
    r"|(?P<colon>[^\n:：<。！？]{1,120})(?!(?<=\d)[:：]\d)(?:：|:(?!//)))"
    r"|<(?P<closing>/)?(?P<tag>[^\W\d][\w-]{0,30}(?: [A-Za-z]{1,20}){0,3})"
    r"(?P<attributes> [^<>\n]{0,200})?>",
    re.MULTILINE,
)
_LONGEST_NAME = 120
_SPEAKER_ATTRIBUTE = re.compile(r"(?:role|type|from|speaker)=[\"'](\w+)")
_CITES = re.compile(r"\b(?:your|the) (?:faqs?|docs)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"(?!\[\w+\] \w)[{\[][ -~]{1,80}[}\]]")
# Sections that hold the app's own text, or text that has no label.
UNLABELLED = (Label.OTHER, Label.END, Label.INSTRUCTIONS)
SPOKEN = (Label.WORDS, Label.USER)

_Found = tuple[re.Match[str], Label, str]


class Section(Struct):
    label: Label
    name: str
    text: str
    is_field: bool = False
    """A label in the user's language, a colon and a value on one line, as in a form."""
    is_tag: bool = False

    @property
    def is_open(self) -> bool:
        return bool(self.name) and self.label is not Label.END and not self.text


def split_sections(text: str, *, english: bool) -> list[Section]:
    """Splits at the labels that we know. Others may be a part of a document or of an answer.

    `english` says that the user writes English, so that an English label may be their own.
    """
    sections, start = [Section(Label.OTHER, "", "")], 0
    labels = [(found, *_read_label(found)) for found in _LABEL.finditer(text)]
    if english:
        labels = list(_apps_labels(labels))
    users = [found.start() for found, label, _ in labels if label is Label.USER] or [0]
    for found, label, name in labels:
        current = sections[-1]
        if label is Label.OTHER:
            is_open_label = found.end() == len(text)
            ends_words = current.label is Label.WORDS and not found["colon"]
            if not (is_open_label or ends_words or (found["tag"] and current.label in UNLABELLED)):
                continue
        in_transcript = current.label is Label.AGENT and found.start() < users[-1]
        if (
            found["rule"]
            and in_transcript
            and (users[0] < start if english else JAPANESE.search(text, start, found.start()))
        ):
            continue  # an answer in Markdown may hold rules and fences of its own
        current.text, start = text[start : found.start()].strip(), found.end()
        if found["rule"] and current.name and not current.text and current.label is not Label.END:
            continue  # it opens the section that was just named
        if found["rule"] and current.label in UNLABELLED and (last := _last_line(current.text)):
            # Such as "The context follows." before a rule.
            named = label_of(last[-_LONGEST_NAME:].rstrip(":：.。"))
            label, name = (named, last) if named in (Label.CONTEXT, Label.WORDS) else (label, name)
        is_field = _is_inline(found) and (english or not name.isascii())
        sections.append(Section(label, name, "", is_field, bool(found["tag"])))
    sections[-1].text = text[start:].strip()
    sections = sections if sections[0].text else sections[1:]
    return _without_examples(sections, english=english)


def _is_inline(found: re.Match[str]) -> bool:
    return bool(found["colon"]) and found.string[found.end() : found.end() + 1] != "\n"


def _apps_labels(labels: Sequence[_Found]) -> Iterator[_Found]:
    """Leaves out what only looks like a label in an English user's words."""
    current, has_parts, markup = Label.OTHER, False, set()
    for found, label, name in _outside_tagged_text(labels):
        if found["colon"] and _is_prose(found, label, name, current):
            label = Label.OTHER
        if found["tag"] and label is Label.OTHER and not _starts_line(found):
            markup.add(name)  # such as <b>
        if found["bracket"] and label is Label.OTHER and found.string.startswith(" ", found.end()):
            continue  # "[link] is broken"
        is_last = label is Label.OTHER and found.end() == len(found.string)
        if (found["tag"] and name in markup) or (
            is_last and not (has_parts and _may_be_open(name))
        ):
            continue
        current = current if label is Label.OTHER else label
        has_parts |= label in SPOKEN or bool(found["rule"])
        yield found, label, name


def _outside_tagged_text(labels: Sequence[_Found]) -> Iterator[_Found]:
    """Tagged words hold no labels, and a question in a tagged document is not the user's."""
    closed_at = {name: found.start() for found, _, name in labels if found["closing"]}
    tag, holds = None, Label.OTHER
    for found, label, name in labels:
        if tag is None:
            is_closed = found["tag"] and closed_at.get(name, 0) > found.start()
            if is_closed and label in (Label.WORDS, Label.CONTEXT):
                tag, holds = name, label
        elif found["closing"] and name == tag:
            tag = None
        elif holds is Label.WORDS or (label in (Label.WORDS, Label.ANSWER) and not found["tag"]):
            continue
        yield found, label, name


def _starts_line(found: re.Match[str]) -> bool:
    return found.string[found.start() - 1 : found.start()] in ("", "\n", ">")


def _may_be_open(name: str) -> bool:
    """A user's sentence may end in a colon too."""
    return is_order(name) or not (says_i(name) or is_sentence(name))


def _is_prose(found: re.Match[str], label: Label, name: str, current: Label) -> bool:
    """Such as "I read the FAQ:", "Error message:", or "Date: 3 May"."""
    if instructs(name):
        return False
    if label is Label.WORDS:
        return " " in name.strip("*- ") and not QUESTION.search(name)
    if says_i(name) or _CITES.search(name):
        return True
    if label is Label.METADATA and _is_inline(found):
        return not APP_METADATA.search(name)
    if label is Label.CONTEXT and not DOCUMENTS.search(name):
        return _is_inline(found) and (current in (*SPOKEN, Label.AGENT) or is_sentence(name))
    return False


def _without_examples(sections: list[Section], *, english: bool) -> list[Section]:
    """A template shows the format that it wants, in English and with placeholders."""
    in_japanese = [at for at, each in enumerate(sections) if JAPANESE.search(each.text)]
    users = (at for at, each in enumerate(sections) if each.label is Label.USER)
    first_user = next(users, len(sections))
    for at, section in enumerate(sections):
        if _PLACEHOLDER.fullmatch(section.text):
            section.text = ""
        elif english:
            follows_step = 0 < at < first_user and sections[at - 1].label is Label.STEP
            if follows_step and section.label is Label.AGENT:
                section.label = Label.OTHER
        elif in_japanese and at < in_japanese[0] and ENGLISH_SENTENCE.search(section.text):
            section.label = Label.STEP if section.label is Label.STEP else Label.OTHER
    return sections


def _read_label(found: re.Match[str]) -> tuple[Label, str]:
    name = (found["heading"] or found["bracket"] or found["colon"] or found["tag"] or "").strip()
    if found["attributes"] and (speaker := _SPEAKER_ATTRIBUTE.search(found["attributes"])):
        name = speaker[1]
    return Label.END if found["rule"] or found["closing"] else label_of(name.strip("*- ")), name


def _last_line(text: str) -> str:
    return text.rpartition("\n")[2]
