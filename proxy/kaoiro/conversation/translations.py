"""A text that kaoiro sends, in the conversation's language."""

from collections.abc import Mapping
from typing import Any

from pydantic import GetPydanticSchema, ValidatorFunctionWrapHandler
from pydantic_core import core_schema

from kaoiro.conversation.lang import DIALOGUE_LANGUAGES
from kaoiro.conversation.language import Texts

# A default is given as its Japanese text, which is what the first release's settings held.
_DEFAULT_NAMES = {
    getattr(DIALOGUE_LANGUAGES["ja"].texts, name): name
    for name, kind in Texts.__annotations__.items()
    if kind is str
}


def _known_language(code: str) -> str:
    if code not in DIALOGUE_LANGUAGES:
        raise ValueError(f"{code!r} is not a language; use {' or '.join(DIALOGUE_LANGUAGES)}")
    return code


def _one_or_table(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """Checks each text of a table as one text is checked, so that errors read the same."""
    if not isinstance(value, Mapping):
        return handler(value)
    if not value:
        raise ValueError('give a text, or one for each language, as in {ja = "…", en = "…"}')
    return {_known_language(code): handler(text) for code, text in value.items()}


Translatable = str | dict[str, str]
"""One text for every conversation, or a text for each language by its code."""


def in_language(text: Translatable, language: str) -> str:
    """A table that lacks the language gives its first text."""
    if not isinstance(text, str):
        return text.get(language) or next(iter(text.values()))
    name = _DEFAULT_NAMES.get(text)
    return str(getattr(texts_in(language), name)) if name else text


def texts_in(language: str) -> Texts:
    return DIALOGUE_LANGUAGES[language].texts


def translatable(one: Any) -> GetPydanticSchema:
    """Annotates a `Translatable` setting, each text of which is validated as the type `one`."""
    return GetPydanticSchema(
        lambda _, handler: core_schema.no_info_wrap_validator_function(
            _one_or_table,
            handler.generate_schema(one),
            serialization=core_schema.simple_ser_schema("any"),
        )
    )
