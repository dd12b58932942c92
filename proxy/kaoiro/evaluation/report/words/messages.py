"""Translates a finished English message, by finding the template that it was made from."""

import re
from collections.abc import Mapping
from string import Formatter
from typing import Literal

Section = Literal["notes", "papers", "measures", "needs"]
Messages = Mapping[str, Mapping[str, str]]
"""For each section, English templates and their translations."""


def translate(english: str, section: str, messages: Messages) -> str:
    """The first template that fits is used. A field named after a section is translated by it."""
    for template, translation in messages.get(section, {}).items():
        if found := re.fullmatch(_pattern(template), english, re.DOTALL):
            fields = found.groupdict().items()
            return translation.format_map({k: translate(v, k, messages) for k, v in fields})
    return english


def _pattern(template: str) -> str:
    pattern = ""
    for literal, field, _, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if field:
            value = r"\d[\d, ]*" if field.endswith(("count", "number")) else ".+?"
            pattern += f"(?P<{field}>{value})"
    return pattern
