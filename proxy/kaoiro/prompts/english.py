"""Reads the sections of a message in which the user, like the template, writes English.

The script shows nothing here, and users write "Date:" and "Question:" too. So it takes more labels,
or an app's voice, to show a template.
"""

import re
from collections.abc import Sequence

from kaoiro.prompts import voice
from kaoiro.prompts.sections import SPOKEN, UNLABELLED, Section
from kaoiro.prompts.vocabulary import APP_METADATA, DOCUMENTS, QUESTION, Label

_SHORTEST_DOCUMENT = 60  # characters; less after "Context:" is a user's aside
_LINES_AT_EACH_END = 3  # of a section; instructions stand there
_OWN_STORY = re.compile(r"(?:i|i['’](?:m|ve|d)|my) [^?\n]*?(?:[.!,\n]|\Z)", re.IGNORECASE)
_QUOTED = re.compile(r'\A["`“「]([^"`“”「」]*)["`”」]\Z')


def is_template(sections: Sequence[Section]) -> bool:
    first, last = sections[0], sections[-1]
    opening = first.name or first.text.partition("\n")[0]
    labels = {each.label for each in sections}
    if any(_is_added(each, is_first=each is first) for each in sections):
        return True
    # A user who pastes a chat goes on to say something about it.
    if labels >= {Label.USER, Label.AGENT} and "\n\n" not in last.text:
        is_set_up = voice.is_order(opening) or voice.gives_role(opening)
        if first.label is Label.USER or is_set_up:
            return True
    has_words = any(each.label in SPOKEN and each.text for each in sections)
    if last is not first and last.is_open and not voice.says_i(last.name):
        if has_words or voice.instructs(opening) or last.label is Label.AGENT:
            return True
    elif first.label is Label.OTHER and voice.says_i(opening):
        return False  # the user introduces what they paste
    lines = [line for each in sections for line in _own_lines(each)]
    if any(map(_is_question, sections)):
        return any(map(_goes_with_question, sections)) or any(map(voice.may_instruct, lines))
    if has_words or Label.CONTEXT in labels:
        return any(voice.instructs(line) or voice.asks_for_format(line) for line in lines)
    points_ahead = opening.endswith((".", ":")) and "above" not in opening and "\n" in first.text
    return points_ahead and voice.instructs(opening)


def _goes_with_question(section: Section) -> bool:
    is_block = section.label in (Label.CONTEXT, Label.INSTRUCTIONS) and not section.is_field
    if is_block and not _OWN_STORY.match(section.text):
        return True
    return _is_document(section) or section.name.lower() in ("thought", "instructions")


def has_unlabelled_documents(sections: Sequence[Section]) -> bool:
    """Such as "Answer from these documents.", with some paragraphs and a question after it."""
    opening, _, rest = sections[0].text.partition("\n")
    return bool(voice.instructs(opening) and DOCUMENTS.search(opening)) and "\n\n" in rest.strip()


def _own_lines(section: Section) -> list[str]:
    """The lines in which a template may give its orders: any but a document's or a speaker's."""
    lines = section.text.splitlines()
    if section.label not in UNLABELLED:
        lines = lines[1:] if section.label in SPOKEN else []
    del lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    return [section.name, *lines] if " " in section.name else lines


def _is_question(section: Section) -> bool:
    is_named = section.label is Label.USER or QUESTION.search(section.name)
    return section.label in SPOKEN and bool(section.text and is_named)


def _is_document(section: Section) -> bool:
    is_named = section.label is Label.CONTEXT and DOCUMENTS.search(section.name)
    return bool(is_named) and not _OWN_STORY.match(section.text)


def _is_added(section: Section, *, is_first: bool) -> bool:
    """Whether this section alone shows an app."""
    if section.is_tag:
        is_metadata = section.label is Label.METADATA and APP_METADATA.search(section.name)
        return bool(is_metadata) or _is_question(section) or _is_document(section)
    if section.name.islower() or not section.text:  # such as a key in pasted YAML
        return False
    is_set_apart = not section.is_field or (
        not is_first and len(section.text) >= _SHORTEST_DOCUMENT
    )
    return is_set_apart and _is_document(section)


def labelled_place(sections: Sequence[Section]) -> int | None:
    """The last question that has no answer, as those in an example or a document have."""
    places: list[int] = []
    for at, section in enumerate(sections):
        if not section.text:
            continue
        if section.label is Label.AGENT:
            places.clear()
        elif section.label is Label.ANSWER and places[-1:] == [at - 1]:
            places.pop()
        elif section.label in SPOKEN and not (places and _is_in_result(sections[at - 1])):
            places.append(at)
    questions = [at for at in places if _is_question(sections[at])]
    return max(questions or places, default=None)


def _is_in_result(previous: Section) -> bool:
    return previous.name.lower() == "observation" and "\n\n" not in previous.text


def words_place(sections: Sequence[Section]) -> int | None:
    place = labelled_place(sections)
    if place is not None or any(each.label is Label.AGENT and each.text for each in sections):
        return place
    if len(sections) == 1 and sections[0].label is Label.OTHER:
        return None if has_unlabelled_documents(sections) else 0
    # With no label, they are the only text that is neither a document nor an instruction.
    places = [
        at
        for at, section in enumerate(sections)
        if section.label in (Label.OTHER, Label.END)
        and split_words(section)[0]
        and not (at == 0 and _opens_template(section))
    ]
    if len(places) > 1:
        places = [
            at for at in places if voice.says_i(sections[at].text) or "?" in sections[at].text
        ]
    return places[0] if len(places) == 1 else None


def _opens_template(section: Section) -> bool:
    """What follows an instruction at the top is more of them, whether we know its words or not."""
    return voice.may_instruct(section.text.partition("\n")[0])


def split_words(section: Section) -> tuple[str, str]:
    """The section's text, apart from the lines around it that instruct the model."""
    is_labelled = section.label in SPOKEN
    if section.is_tag and is_labelled:
        return section.text, ""
    lines = section.text.splitlines()
    start = 2 if lines[1:2] == [""] and voice.leads_in(lines[0]) else 0
    # The first line may be "Answer the question", and yet the user's.
    while not is_labelled and start < len(lines) and _is_surely_apps(lines[start]):
        start += 1
    later = range(start + 1, len(lines))
    end = next((at for at in later if voice.may_instruct(lines[at])), len(lines))
    words = "\n".join(lines[start:end]).strip()
    return _QUOTED.sub(r"\1", words), "\n".join(lines[:start] + lines[end:])


def _is_surely_apps(line: str) -> bool:
    return not line or voice.instructs(line) or voice.asks_for_format(line)
