"""One package for each language, which holds all that is particular to it."""

import re
from collections.abc import Sequence

from mlask.lang.en import ENGLISH
from mlask.lang.ja import JAPANESE
from mlask.language import Language

# The order settles ties. Japanese is first, because Japanese with English words in it is Japanese.
LANGUAGES = {language.code: language for language in (JAPANESE, ENGLISH)}


def languages_of(codes: str | Sequence[str]) -> tuple[Language, ...]:
    """The languages that "en", "ja,en" or ["ja", "en"] names. Raises ValueError for others."""
    listed = codes if isinstance(codes, str) else " ".join(codes)
    named = re.findall(r"[^\s,]+", listed.lower())
    for code in named or [""]:
        if code not in LANGUAGES:
            raise ValueError(f"unknown language {code!r}; use {', '.join(LANGUAGES)}, or several")
    return tuple(language for code, language in LANGUAGES.items() if code in named)
