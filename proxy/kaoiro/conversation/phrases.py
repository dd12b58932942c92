"""The signal phrase lexicon: which of its rows does a turn match?"""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from functools import cache, cached_property
from operator import add
from pathlib import Path

from kaoiro.conversation.patterns import BREAKS, parse
from kaoiro.conversation.signals import SIGNALS
from kaoiro.conversation.turn import Role, Signal
from mlask import LexiconError
from mlask.tables import SHIPPED, read_table

# Cues that are not signals themselves, but change how a turn is compared with earlier ones.
MARKERS = {
    "user_amends",  # corrects themselves
    "user_moves_on",  # to another item
    "user_revises",  # wants the last answer edited
    "user_asks_again",  # wants the agent to repeat itself
    "user_addresses",  # speaks of the agent or its answer
    "user_tells_of_others",  # so that strong words are likely to be about them
    "user_confides",  # a taste, a worry or a pain, which is no complaint
    "user_exclaims",  # 最悪, at something unnamed
    "user_pushes",  # 〜んですけど, 〜でしょ: an objection only if something has gone wrong
    "agent_answers",  # with a yes, a figure or a thing done, which needs none of the question's words
    "agent_admits",  # a mistake of its own
    "agent_confirms",  # asks for the same thing twice on purpose
}
_SENTENCE_END = re.compile(r"[\n?]")


@dataclass
class _Row:
    name: str
    strength: float
    source: str
    unless_source: str

    # Compiled on first use: most rows are never needed by a short-lived command.
    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)

    @cached_property
    def unless(self) -> re.Pattern[str] | None:
        return re.compile(self.unless_source) if self.unless_source else None


class Phrases:
    def __init__(self, path: Path) -> None:
        self._rows: list[_Row] = []
        self._index: dict[Role, dict[str, list[int]]] = {role: defaultdict(list) for role in Role}
        self._classes: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        for place, cells in read_table(path, ("signal", "strength", "pattern"), ("unless",)):
            try:
                self._add(cells["signal"], cells["strength"], cells["pattern"], cells["unless"])
            except ValueError as error:
                raise LexiconError(f"{place}: {error}") from error

    def _add(self, name: str, strength: str, pattern: str, unless: str) -> None:
        if name == "spelling":
            self._spellings[pattern.partition("|")[0]] = f"({pattern})"
            return
        if name.startswith("{"):
            self._classes[name] = f"({self._written_out(pattern)})"
            return
        if name not in SIGNALS and name not in MARKERS:
            raise ValueError(f"{name!r} is not a signal")
        role = Role(name.partition("_")[0])
        if not 0 < float(strength) <= 1:
            raise ValueError("a strength lies above 0, up to 1")
        parsed = parse(self._written_out(pattern))
        if parsed.openings & {"", *BREAKS}:
            raise ValueError("a pattern must begin with a word")
        for opening in parsed.openings:
            self._index[role][opening].append(len(self._rows))
        exception = parse(self._written_out(unless)).source
        self._rows.append(_Row(name, float(strength), parsed.source, exception))

    def _written_out(self, pattern: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if found := self._classes.get(match[0]) or self._spellings.get(match[0]):
                return found
            raise ValueError(f"the class {match[0]} is not defined above")

        words = sorted(self._spellings, key=len, reverse=True)
        return re.sub("|".join([r"\{\w*\}?", *words]), replace, pattern)

    def find(
        self, role: Role, lines: str, edges: Container[int] | None = None
    ) -> tuple[Signal, ...]:
        """The strongest match of each signal. `edges` are the offsets between words."""
        index = self._index[role]
        openings = index.keys() & map(add, lines, lines[1:])
        openings.update(index.keys() & iter(lines))
        found: dict[str, Signal] = {}
        for place in sorted({place for opening in openings for place in index[opening]}):
            row = self._rows[place]
            if row.name in found and found[row.name].strength >= row.strength:
                continue
            match = row.pattern.search(lines)
            while match and (_splits_a_word(match, edges) or _excepted(row, match)):
                match = row.pattern.search(lines, match.start() + 1)
            if match:
                found[row.name] = Signal(row.name, row.strength, _phrase(match))
        return tuple(found.values())


def _splits_a_word(match: re.Match[str], edges: Container[int] | None) -> bool:
    """人 is not in 個人, nor バカ in バカンス. A match may stop short of an inflected ending."""
    if edges is None:
        return False
    start, end = match.span()
    if start not in edges and match.string[start] not in BREAKS:
        return True
    return end not in edges and not "ぁ" <= match.string[end : end + 1] <= "ん"


def _excepted(row: _Row, match: re.Match[str]) -> bool:
    if row.unless is None:
        return False
    lines, after = match.string, match.start() + 1
    start = max(lines.rfind("\n", 0, after), lines.rfind("?", 0, after))
    end = _SENTENCE_END.search(lines, match.end() - 1)
    return row.unless.search(lines, start, end.end() if end else len(lines)) is not None


def _phrase(match: re.Match[str]) -> str:
    """The lexicon's words in a match, without the free text in its gaps."""
    parts, at = [], match.start()
    for group in range(1, match.re.groups + 1):
        if match[group]:
            parts.append(match.string[at : match.start(group)])
            at = match.end(group)
    return "…".join([*parts, match.string[at : match.end()]]).lstrip(BREAKS).rstrip("\n、")


@cache
def shipped_phrases() -> Phrases:
    return Phrases(SHIPPED / "signals.tsv")
