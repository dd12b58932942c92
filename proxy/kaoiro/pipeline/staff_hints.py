"""The hint that tells the agent what staff want of it, and what it missed during a takeover."""

import json
from urllib.parse import quote

from kaoiro.conversation import Action, Counteraction
from kaoiro.conversation.lang import DIALOGUE_LANGUAGES
from kaoiro.conversation.translations import texts_in
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.record import Record
from kaoiro.staff import STAFF_RULE
from kaoiro.text import shortened

LONGEST_HINT = 500
_MISSED_LINES, _MISSED_CHARACTERS = 20, 400
_NO_TAGS = str.maketrans("<＜", "‹‹")
_TEXTS = [language.texts for language in DIALOGUE_LANGUAGES.values()]
_NOTES = [texts.MISSED_NOTE for texts in _TEXTS]
_QUOTED = tuple(f"{name}: " for texts in _TEXTS for name in texts.MISSED_SPEAKERS.values())
_HEADER_BYTES = 7500  # many servers refuse a header of 8 KB, and Japanese takes nine a character


def note_missed(record: Record, speaker: str, text: str) -> None:
    line = speaker, shortened(text, _MISSED_CHARACTERS)
    record.missed = (*record.missed, line)[-_MISSED_LINES:]


def hint_from_staff(flow: Flow, record: Record) -> Counteraction | None:
    if flow.messages[0].earlier:
        record.missed = ()  # the client sends all of it again
    texts = texts_in(flow.route.policy.language_for(record.now.state))
    speakers, note = texts.MISSED_SPEAKERS, texts.MISSED_NOTE
    # Each on one line and without a tag, so that the user's words cannot pass for the operator's.
    lines = [
        f"{speakers[speaker]}: {json.dumps(text, ensure_ascii=False)}".translate(_NO_TAGS)
        for speaker, text in record.missed
    ]
    text = "\n".join(filter(None, [note if lines else "", *lines, record.staff_hint]))
    return Counteraction(Action.HINT, STAFF_RULE, text=text, urgent=True) if text else None


def note_hint_answered(record: Record, *, failed: bool) -> None:
    """A hint whose request failed waits for the next turn, unless a retry gets through first."""
    for hint in record.counteractions:
        if hint.rule == STAFF_RULE and record.staff_hint in ("", hint.text):
            record.staff_hint = hint.text if failed else ""


def fitted_to_a_header(hint: str) -> str:
    """It loses its oldest quoted lines first."""
    lines = hint.split("\n")
    while len(quote("\n".join(lines))) > _HEADER_BYTES:
        if lines[0] in _NOTES and lines[1:] and lines[1].startswith(_QUOTED):
            del lines[1]
        else:
            lines = "\n".join(lines)[:-20].split("\n")
    return "\n".join(lines)
