"""One language's words for the page."""

import tomllib
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from markupsafe import Markup, escape

from kaoiro.conversation import SIGNALS, Cause
from kaoiro.evaluation.report import labels
from kaoiro.evaluation.report.labels import Language
from kaoiro.evaluation.report.words.messages import Section, translate

DateStyle = Literal["full", "year", "month", "day", "clock"]


@cache
def table(name: str) -> dict[str, Any]:
    source = files("kaoiro.evaluation.report.words") / f"{name}.toml"
    return tomllib.loads(source.read_text(encoding="utf-8"))


class Wording:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.words = table(language)

    def say(self, key: str, **values: object) -> Markup:
        """The values are escaped, unless they are markup already."""
        return escape(self.words[key]).format(s="s" * (values.get("count") != 1), **values)

    def date(self, time: datetime, style: DateStyle = "full") -> str:
        return str(self.words["dates"][style]).format(time=time)

    def signal(self, name: str) -> str:
        japanese = self.language == "ja" and name in SIGNALS
        return SIGNALS[name].ja if japanese else labels.signal(name)

    def reason(self, name: str) -> str:
        """The Japanese labels are nouns, such as 言い直し, and need no subject."""
        return self.signal(name) if self.language == "ja" else labels.reason(name)

    def cause(self, cause: Cause) -> str:
        return str(self.words["other_cause"]) if cause is Cause.OTHER else self.signal(cause.signal)

    def message(self, english: str, section: Section) -> str:
        """One that has no translation stays in English, so that no warning is lost."""
        if self.language == "en":
            return english
        return translate(english, section, table(f"{self.language}_messages"))
