"""Decides which evidence may be published where the user's text may not."""

import re

from mlask import Evidence, Kind, Shift

_BEFORE_NAME = re.compile(r"\b(mrs?|ms|miss|dr|name is|name's|name:)\.? $", re.IGNORECASE)
_AFTER_NAME = re.compile(r" [A-Z][a-z]|'s\b")
_LEAD = 10  # characters


def published_text(evidence: Evidence, utterance: str) -> str:
    """A tone that no word carries spans the whole utterance, and so gives nothing."""
    if evidence.kind is Kind.TONE and not evidence.phrase:
        return ""
    return "" if evidence.text.isascii() and _may_be_name(evidence, utterance) else evidence.text


def _may_be_name(evidence: Evidence, utterance: str) -> bool:
    """English names are often words with a feeling, such as Joy, Grace and Mr. Love."""
    text, start = evidence.text, evidence.start
    if _BEFORE_NAME.search(utterance, max(start - _LEAD, 0), start):
        return True
    if text == text.lower():
        return False
    if evidence.kind in (Kind.TONE, Kind.MARK) or Shift.TOPIC in evidence.shifts:
        return True
    return _AFTER_NAME.match(utterance, evidence.end) is not None
