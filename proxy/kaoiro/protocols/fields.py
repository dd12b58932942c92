"""Field paths: how configuration points at a value in a request, a response or a frame."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import parse_qs, unquote

from kaoiro.protocols.base import Request

_STEP = re.compile(r"\[(-?\d+|\*)\]|(?:^|\.)([^.\[\]]+)")


class Field:
    """`a.b[0].c`, `a[-1]` or `a[*].b` in a body, and `$` for a body that is plain text; or else
    `header:NAME`, `query:NAME` or `path:PATTERN`."""

    def __init__(self, path: str) -> None:
        source, colon, name = path.partition(":")
        self.source = source if colon and source in ("header", "query", "path") else "body"
        self.steps: tuple[str | int, ...] = ()
        self._name = name
        self.whole = path == "$"
        if self.source == "body" and not self.whole:
            found = list(_STEP.finditer(path))
            if not path or "".join(step[0] for step in found) != path:
                raise ValueError(f"{path!r} is not a field path such as messages[-1].text")
            self.steps = tuple(
                step[2] or ("*" if step[1] == "*" else int(step[1])) for step in found
            )
        elif self.source == "path":
            try:
                self._pattern = re.compile(name or ".+")
            except re.error as error:
                raise ValueError(f"{name!r} is not a regular expression: {error}") from None
        elif not name and not self.whole:
            raise ValueError(f"{path!r} lacks a name after the colon")

    def texts(self, document: object, request: Request) -> list[str]:
        """Every value here that is a string, a number or a boolean, as text."""
        if self.source == "body":
            return list(_walk(document, self.steps))
        if self.source == "query":
            return parse_qs(request.query).get(self._name, [])
        if self.source == "header":
            value = request.headers.get(self._name)
            return [] if value is None else [value.encode(errors="replace").decode()]
        found = self._pattern.search(request.path)
        return [unquote(found[1 if found.re.groups else 0] or "")] if found else []

    def first(self, document: object, request: Request) -> str | None:
        return next(filter(None, self.texts(document, request)), None)

    def can_be_set(self, document: object) -> bool:
        """Whether nothing but objects, or nothing at all, lies on the way to this field."""
        for step in self.steps:
            if not isinstance(document, dict):
                return document is None
            document = document.get(step)
        return True


class Conditions:
    """Holds when any of the fields has a value in which its pattern is found."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = [(Field(path), re.compile(pattern)) for path, pattern in patterns.items()]
        self.need_body = any(field.source == "body" for field, _ in self._patterns)

    def hold(self, document: object, request: Request) -> bool:
        return any(
            pattern.search(text)
            for field, pattern in self._patterns
            for text in field.texts(document, request)
        )


def _walk(value: object, steps: tuple[str | int, ...]) -> Iterator[str]:
    if not steps:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, bool):
                yield "true" if item else "false"
            elif isinstance(item, str | int | float):
                yield str(item)
        return
    step, rest = steps[0], steps[1:]
    if isinstance(value, dict):
        if step in value:
            yield from _walk(value[step], rest)
    elif isinstance(value, list):
        if step == "*":
            for item in value:
                yield from _walk(item, rest)
        elif isinstance(step, int) and -len(value) <= step < len(value):
            yield from _walk(value[step], rest)
