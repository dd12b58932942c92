"""The signal lexicon, `signals.tsv`: loads its rows, and finds those that a turn matches."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from kaoiro.conversation.language import DialogueLanguage
from kaoiro.conversation.patterns import Notation, parse_pattern, to_regex
from kaoiro.conversation.signals import SIGNALS
from kaoiro.conversation.turn import Role, Signal
from mlask import LexiconError
from mlask.tables import read_table

# Cues that are not signals themselves, but help the models to tell signals from look-alikes.
MARKERS = {
    "user_amends",  # corrects their own mistake
    "user_moves_on",  # turns to another item
    "user_revises",  # wants the last answer edited
    "user_asks_again",  # wants the agent to repeat itself
    "user_addresses",  # speaks of the agent or its answer
    "user_tells_of_others",  # speaks of other people, so strong words may be about them
    "user_mentions_person",  # mentions a person or a call, and so may be asking for one
    "user_confides",  # tells of a taste, a worry or a pain, which is no complaint
    "user_exclaims",  # exclaims, as in 最悪, without saying at what
    "user_pushes",  # 〜んですけど, 〜でしょ: an objection only if something has gone wrong
    "agent_answers",  # gives a yes or no or a figure, or reports something done
    "agent_questions",  # asks for information
    "agent_admits",  # admits a mistake of its own
    "agent_confirms",  # asks for the same thing twice on purpose
}
_SENTENCE_END = re.compile(r"[\n?]")


class _LazyRegex:
    """A regex that is compiled on first use, because a short command needs few of them."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self._source)


class _SignalPattern(NamedTuple):
    pattern: _LazyRegex
    name: str
    strength: float
    unless: _LazyRegex | None


class _TrieNode(Struct):
    """Patterns are indexed by the first characters of their matches, one node a character."""

    children: dict[str, "_TrieNode"] = {}
    patterns: list[_SignalPattern] = []


class SignalLexicon:
    def __init__(self, path: Path, notation: Notation) -> None:
        self._notation = notation
        self._index = {role: _TrieNode() for role in Role}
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
            self._classes[name] = f"({self._expanded(pattern)})"
            return
        if name not in SIGNALS and name not in MARKERS:
            raise ValueError(f"{name!r} is not a signal")
        if not 0 < float(strength) <= 1:
            raise ValueError("a strength lies above 0, up to 1")
        notation = self._notation
        index = self._index[Role(name.partition("_")[0])]
        exception = _LazyRegex(to_regex(self._expanded(unless), notation)) if unless else None
        for parsed in parse_pattern(self._expanded(pattern), notation):
            if parsed.openings & {"", *notation.breaks}:
                raise ValueError("a pattern must begin with a word")
            entry = _SignalPattern(_LazyRegex(parsed.source), name, float(strength), exception)
            for opening in parsed.openings:
                node = index
                for character in opening:
                    node = node.children.setdefault(character, _TrieNode())
                node.patterns.append(entry)

    def _expanded(self, pattern: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if found := self._classes.get(match[0]) or self._spellings.get(match[0]):
                return found
            raise ValueError(f"the class {match[0]} is not defined above")

        words = sorted(self._spellings, key=len, reverse=True)
        return re.sub("|".join([r"\{\w*\}?", *words]), replace, pattern)

    def find(self, role: Role, clauses: str, edges: Sequence[int] = ()) -> tuple[Signal, ...]:
        """The strongest match of each cue.

        `edges` are the offsets between words. If they are given, a match must start at one.
        """
        index = self._index[role].children
        letters = [*clauses, "\0"]  # which ends every walk
        found: dict[str, Signal] = {}
        for start in edges or range(len(clauses)):
            node, at = index.get(letters[start]), start
            while node is not None:
                for pattern, name, strength, unless in node.patterns:
                    if name in found and found[name].strength >= strength:
                        continue
                    match = pattern.compiled.match(clauses, start)
                    if match and not (
                        self._splits_a_word(match, edges) or (unless and _excepted(unless, match))
                    ):
                        found[name] = Signal(name, strength, _phrase(match, self._notation.breaks))
                at += 1
                node = node.children.get(letters[at])
        return tuple(found.values())

    def _splits_a_word(self, match: re.Match[str], edges: Sequence[int]) -> bool:
        """バカ is not in バカンス, but a match may stop short of an inflected ending."""
        end, ending = match.end(), self._notation.may_end_before
        return bool(edges) and end not in edges and not (ending and ending.match(match.string, end))


def _excepted(unless: _LazyRegex, match: re.Match[str]) -> bool:
    clauses, after = match.string, match.start() + 1
    start = max(clauses.rfind("\n", 0, after), clauses.rfind("?", 0, after))
    end = _SENTENCE_END.search(clauses, match.end() - 1)
    return unless.compiled.search(clauses, start, end.end() if end else len(clauses)) is not None


def _phrase(match: re.Match[str], breaks: str) -> str:
    """The lexicon's words in a match, without the free text in its gaps."""
    parts, at = [], match.start()
    for group in range(1, match.re.groups + 1):
        if match[group]:
            parts.append(match.string[at : match.start(group)])
            at = match.end(group)
    return (
        "…".join([*parts, match.string[at : match.end()]])
        .lstrip(breaks)
        .rstrip(breaks.replace("?", " "))  # a cited phrase keeps its question mark
    )


@cache
def shipped_signal_lexicon(language: DialogueLanguage) -> SignalLexicon:
    return SignalLexicon(language.analyzer.directory / "signals.tsv", language.notation)
