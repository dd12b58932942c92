"""Takes a templated message apart: the user's words, a transcript, and the job that it sets."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from kaoiro import lenient_json
from kaoiro.conversation import Role
from kaoiro.prompts import english
from kaoiro.prompts.sections import UNLABELLED, Section, split_sections
from kaoiro.prompts.vocabulary import (
    ANSWER_FIELD,
    ANSWER_VERB,
    CONVERSE,
    ENGLISH_SENTENCE,
    JAPANESE,
    JSON_FORMAT,
    MACHINE_FORMAT,
    QUESTION,
    TASK,
    THE_CHAT,
    Label,
    has_japanese_text,
)
from kaoiro.prompts.voice import says_i
from kaoiro.protocols import Message

# A template has its labels and the user's words near its two ends, and documents in between.
_END_CHARACTERS = 6000
_FORM_SECTIONS = 6
_INSTRUCTION_LINES = 2
# A date or a time in brackets, before or after the user's words.
_STAMP = r"[\[(（【][^\n\[\]()（）【】]{0,30}\d\d?[:/-]\d\d(?:[^\n\[\]【】]{0,60})[\])）】]"
# A closing paragraph in brackets that tells the model how to answer.
_ASIDE = (
    r"\n[\[(（【](?:[^\n]{0,300}(?:こと|答えてください|回答してください|せよ)。?"
    r"|(?:Answer|Respond|Reply) (?:in|with|within|using|briefly|politely)\b[^\n]{0,300})[\])）】]"
)
_CLOCK = (
    r"(?:現在の?(?:時刻|日時)|(?:Current|Today's) (?:time|date)\w*|Timestamp) ?[:：][^\n]{1,60}"
)
_STAMPS = re.compile(
    rf"\A(?:\s*(?:{_STAMP}|{_CLOCK}\n)){{1,4}}|\n(?:{_STAMP}|{_ASIDE}|{_CLOCK})\s*\Z"
)
_DIRECTIVE = re.compile(
    r"(?:(?:以下|上記|下記|以上|次|上|資料|情報|FAQ|文脈)[のをに]|(?:回答|返信|返答)文?を(?:書|作)).*"
    r"(?:ください|なさい|せよ|こと)"
)
_STYLE = re.compile(
    r"(?:字以内で|敬語で|日本語で|簡潔に|丁寧に).{0,20}(?:回答し|答え|返信し|返答し)"
)
_SENTENCE_END = re.compile(r"[。\n]|\. ")
_AND_ANSWER = re.compile(r"\b(?:and|then) (?:answer|reply|respond)\b(?! with| only)")
_PERSONA = re.compile(
    r"あなたは.{1,60}(?:係|担当者?|アシスタント|AI|専門家|オペレーター|スタッフ)です。"
)
_WORDS_KEY = re.compile(r"question|query|input|utterance|user_?(message|text)|質問|発言", re.I)
_SPEAKERS = {Label.USER: Role.USER, Label.AGENT: Role.AGENT}


class Template(Struct, frozen=True):
    words: str | None
    """The user's newest words. None if we cannot tell which they are, or there are none."""
    transcript: Sequence[Message] = ()
    """The turns before them."""
    answers: bool | None = True
    """It asks for an answer to the user, and not for some other text. None if it does not say."""
    continues: bool = False
    """It holds steps that the agent has already taken for these words."""
    opening: str = ""
    """The app's fixed text at its start."""
    has_documents: bool = False


def parse_template(text: str) -> Template | None:
    """None for a message that shows no sign of an app: all of it is the user's."""
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    if text.startswith("{") and (found := _json_template(text)):
        return found
    unstamped = _STAMPS.sub("", text).strip()
    if has_japanese_text(unstamped):
        template = _in_japanese(unstamped)
        if template and not JAPANESE.search(template.words or ""):
            template = _english_among_japanese(unstamped) or template
    else:
        template = _in_english(unstamped)
    if template is None and unstamped and unstamped != text.strip():
        return Template(unstamped)
    return template


def _in_japanese(text: str) -> Template | None:
    sections = split_sections(text, english=False)
    if not _is_template(sections):
        return None
    place = _words_place(sections)
    return _read(text, sections, place, lambda section: _split_words(section.text))


def _in_english(text: str) -> Template | None:
    sections = split_sections(text, english=True)
    if not (sections and english.is_template(sections)):
        return None
    template = _read(text, sections, english.words_place(sections), english.split_words)
    if english.has_unlabelled_documents(sections):
        return replace(template, has_documents=True)
    return template


def _english_among_japanese(text: str) -> Template | None:
    """The app or its documents are Japanese, and this user is not."""
    sections = split_sections(text, english=True)
    place = english.labelled_place(sections)
    if place is None:
        return None
    template = _read(text, sections, place, _split_english_words)
    return template if template.words and not JAPANESE.search(template.words) else None


def _split_english_words(section: Section) -> tuple[str, str]:
    words, rest = english.split_words(section)
    lines = words.splitlines()
    end = next((at for at, line in enumerate(lines) if _instructs_in_japanese(line)), len(lines))
    return "\n".join(lines[:end]).strip(), "\n".join([*lines[end:], rest])


def _read(
    text: str,
    sections: Sequence[Section],
    place: int | None,
    split_words: Callable[[Section], tuple[str, str]],
) -> Template:
    continues = False
    if place is not None:
        continues = any(each.label is Label.STEP and each.text for each in sections[place:])
    words, rest = split_words(sections[place]) if place is not None else ("", "")
    fixed = [each.text for each in sections if each.label in UNLABELLED and each.text != words]
    fixed = [line for each in (*fixed, rest) for line in each.splitlines() if line not in words]
    if not words:  # so the instructions may be anywhere, but they start at the top
        fixed += text.splitlines()[:_INSTRUCTION_LINES]
    return Template(
        words or None,
        _transcript(sections[:place]),
        _answers(sections, "\n".join(fixed)),
        continues,
        (sections[0].name or sections[0].text) if place != 0 or sections[0].name else "",
        any(each.label is Label.CONTEXT for each in sections),
    )


def words_after_result(text: str) -> str | None:
    """Some agents join the user's next words to the result of their last tool, under a label."""
    sections = split_sections(text[-_END_CHARACTERS:].strip(), english=False)
    if len(sections) <= 1 or (last := sections[-1]).label is not Label.WORDS:
        return None
    # An English result may well end with a line such as "Message: not found".
    is_label = last.name.isascii() and (JAPANESE.search(last.text) or QUESTION.search(last.name))
    return last.text if is_label else None


def _json_template(text: str) -> Template | None:
    try:
        document = lenient_json.decode(text, lenient_json.ANY)
    except (ValueError, RecursionError):
        return None
    named = [value for key, value in document.items() if _WORDS_KEY.search(key)]
    words = next(filter(None, named), None)
    words = words[0] if isinstance(words, list) else words
    if not isinstance(words, str):
        return None  # a user may paste JSON too
    return Template(words, opening=next(iter(document)), has_documents=True)


def _is_template(sections: Sequence[Section]) -> bool:
    """A user may well write a label or paste a log, so one label alone is not enough."""
    if not sections:
        return False
    labels, first, last = {each.label for each in sections}, sections[0], sections[-1]
    opening = first.name or first.text.partition("\n")[0]
    instructs = (
        _instructs(opening)
        and not says_i(opening)
        and (len(sections) > 1 or "\n" in first.text or first.name)
    )
    has_words = bool(labels & {Label.WORDS, Label.USER})
    has_open_label = len(sections) > 1 and last.is_open
    return bool(
        any(
            each.label in (Label.CONTEXT, Label.METADATA) and not each.is_field for each in sections
        )
        or (instructs and any(JAPANESE.search(each.text) for each in sections))
        or (has_open_label and (has_words or instructs or last.label is not Label.OTHER))
        or (has_words and labels & {Label.END, Label.INSTRUCTIONS, Label.CONTEXT})
        or (first.label is Label.USER and Label.AGENT in labels and "\n\n" not in last.text)
        or (len(sections) == 1 and first.name.isascii() and first.label is Label.WORDS)
    )


def _instructs(line: str) -> bool:
    """Whether the line speaks to the model. In a Japanese chat, an English sentence does."""
    if ENGLISH_SENTENCE.match(line):
        return True
    about_chat = THE_CHAT.search(line) and (TASK.search(line) or MACHINE_FORMAT.search(line))
    return bool(
        _PERSONA.match(line) or (_DIRECTIVE.match(line) and (about_chat or CONVERSE.search(line)))
    )


def _words_place(sections: Sequence[Section]) -> int | None:
    """The last labelled question that has no answer after it, as those in an example have."""
    place = None
    for at, section in enumerate(sections):
        if section.label is Label.STEP and place is not None:
            break  # what follows are the agent's own steps, and the results of its tools
        if section.label in (Label.WORDS, Label.USER) and section.text:
            if JAPANESE.search(section.text) or not ENGLISH_SENTENCE.match(section.text):
                place = at
        elif section.label in (Label.ANSWER, Label.AGENT) and section.text:
            place = None
    if place is not None or any(each.label is Label.AGENT and each.text for each in sections):
        return place
    # With no label, they are the only text that is neither a document nor an instruction.
    unlabelled = [
        at
        for at, section in enumerate(sections)
        if section.label in (Label.OTHER, Label.END)
        and JAPANESE.search(_split_words(section.text)[0])
    ]
    return unlabelled[0] if len(unlabelled) == 1 else None


def _split_words(text: str) -> tuple[str, str]:
    """The section's text, apart from the lines in it that instruct the model."""
    if not JAPANESE.search(text):
        words, _, rest = text.partition("\n\n")
        return words.strip(), rest
    words_lines, rest_lines = [], []
    for line in text.splitlines():
        if (not JAPANESE.search(line) and ENGLISH_SENTENCE.match(line)) or _instructs_in_japanese(
            line
        ):
            rest_lines.append(line)
        else:
            words_lines.append(line)
    words = "\n".join(words_lines).strip().strip('"`')
    is_quoted = words.startswith("「") and words.find("」") == len(words) - 1
    return words[1:-1] if is_quoted else words, "\n".join(rest_lines)


def _instructs_in_japanese(line: str) -> bool:
    return not ENGLISH_SENTENCE.match(line) and (_instructs(line) or bool(_STYLE.search(line)))


def _transcript(sections: Sequence[Section]) -> list[Message]:
    turns: list[Message] = []
    for section in sections:
        if role := _SPEAKERS.get(section.label):
            turns.append(Message(role, section.text))
    turns = [turn for turn in turns if turn.text]
    return turns if any(turn.role is Role.AGENT for turn in turns) else []


def _answers(sections: Sequence[Section], instructions: str) -> bool | None:
    last = sections[-1]
    if any(section.label is Label.STEP for section in sections):
        return True
    if MACHINE_FORMAT.search(instructions):
        return False
    if JSON_FORMAT.search(instructions):
        return bool(re.search(rf'[" ]{ANSWER_FIELD}"', instructions, re.IGNORECASE))
    if last.label is Label.END:  # it may end with a form for the model to fill in
        blanks = [each.label for each in sections[-_FORM_SECTIONS:] if each.name and not each.text]
        if Label.ANSWER in blanks:
            return True
    if last.is_open:
        if last.label in (Label.ANSWER, Label.AGENT):
            return not sets_task(instructions)
        if last.label is not Label.METADATA:
            return False
    instructions += "\n".join(each.name for each in sections if ENGLISH_SENTENCE.match(each.name))
    if sets_task(instructions):
        return False
    has_context = any(each.label in (Label.CONTEXT, Label.METADATA) for each in sections)
    return bool(has_context or not instructions.strip() or ANSWER_VERB.search(instructions)) or None


def sets_task(instructions: str) -> bool:
    """Whether they set a task in their first sentence, or before they ask for any answer."""
    task = TASK.search(instructions)
    if task is None:
        return False
    before, after = instructions[: task.start()], _SENTENCE_END.split(instructions[task.end() :])[0]
    if _AND_ANSWER.search(after):
        return False  # "Detect the user's language and reply in it."
    return not (CONVERSE.search(before) and _SENTENCE_END.search(before))
