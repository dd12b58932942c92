"""Tests whether one agent, version or arm is better than another."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations
from statistics import fmean

from msgspec import Struct

from kaoiro.errors import UsageError
from kaoiro.evaluation.stats import inference
from kaoiro.evaluation.stats.inference import FEWEST, Difference
from kaoiro.evaluation.stats.samples import (
    MEASURES,
    RATING,
    Measure,
    Sample,
    choose,
    listed,
    mean_of,
    mode_of,
)

_MOST_IN_ALL_PAIRS = 6
_MOST_JUDGED_GAP = 0.2  # between the shares of two sides that the judge read
# What a t-test needs to find a medium effect (0.5) four times in five, at 5%.
_AMPLE, _AMPLE_PAIRS = 64, 34


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    HIGHER = "higher"
    LOWER = "lower"
    NEGLIGIBLE = "negligible"
    UNCLEAR = "unclear"
    TOO_LITTLE_DATA = "too little data"


class Side(Struct, frozen=True):
    name: str
    conversations: int
    units: int


class MeasureContrast(Struct):
    measure: str
    baseline: float | None
    candidate: float | None
    units: tuple[int, int]
    difference: Difference | None
    adjusted_p: float | None = None
    finding: Finding = Finding.TOO_LITTLE_DATA


class Contrast(Struct, frozen=True):
    baseline: Side
    candidate: Side
    paired: bool
    measures: list[MeasureContrast]
    notes: list[str]


class Comparison(Struct, frozen=True):
    by: str
    mode: str
    alpha: float
    regression: bool
    enough_data: bool
    """Whether a regression could have been found in every contrast."""
    contrasts: list[Contrast]


_Units = dict[str | int, list[Sample]]
"""Conversations by their user. One with no known user is a unit of its own, keyed by a number."""


def compare(
    samples: Sequence[Sample],
    *,
    by: str | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    alarmed: bool = False,
    measures: Sequence[str] = (),
    reverse: Sequence[str] = (),
    alpha: float = 0.05,
    min_effect: float = 0.0,
) -> Comparison:
    """Contrast the candidate with the baseline.

    `alarmed` keeps only conversations with an alarm. `reverse` names ratings that are better low.
    """
    by = by or _what_differs(samples, [name for name in (baseline, candidate) if name])
    groups: dict[str, list[Sample]] = defaultdict(list)
    for each in samples:
        if (name := getattr(each, by)) is not None:
            groups[name].append(each)
    if by == "arm" and not candidate:
        baseline = baseline or "holdout"
    pairs = _pairs(list(groups), by, baseline, candidate)
    compared = [each for name in {name for pair in pairs for name in pair} for each in groups[name]]
    judged = [fmean(each.judged for each in groups[name]) for pair in pairs for name in pair]
    tiers_differ = max(judged) - min(judged) > _MOST_JUDGED_GAP
    without = ["tendency", *["alarmed"] * alarmed, *["attitude", "alarmed"] * tiers_differ]
    names = choose(compared, measures, without)
    if alarmed:
        groups = {name: [s for s in each if s.values["alarmed"]] for name, each in groups.items()}
    low = [RATING + item.removeprefix(RATING) for item in reverse]
    choose(compared, low, without=())  # Refuses a rating that the logs lack.
    kinds = {name: MEASURES.get(name) or Measure(-1 if name in low else 1) for name in names}
    contrasts = [_contrast(groups, *pair, kinds, 1 - alpha) for pair in pairs]
    if tiers_differ:
        contrasts[0].notes.append(
            f"The judge read {min(judged):.0%} of one side and {max(judged):.0%} of another, so "
            "attitude and alarmed are not on one scale. They are tested only if you name them."
        )
    if unnamed := sum(getattr(each, by) is None for each in samples):
        contrasts[0].notes.append(f"Left out {unnamed:,} conversation(s) that name no {by}.")
    agents = dict.fromkeys(each.agent for each in compared)
    # An unnamed agent takes its file's name, so only several agents in one file are a mix.
    expected = len({each.file for each in compared}) if by == "file" else 1
    mixed = len({(each.file, each.agent) for each in compared}) > expected
    if by != "agent" and mixed:
        contrasts[0].notes.append(f"Agents are mixed ({listed(agents)}). Choose one with --agent.")

    rows = [row for contrast in contrasts for row in contrast.measures]
    tested = [(row, row.difference) for row in rows if row.difference]
    for (row, found), p in zip(tested, inference.adjusted([d.p for _, d in tested]), strict=True):
        row.adjusted_p = p
        row.finding = _finding(found, p < alpha, kinds[row.measure].better, min_effect)

    def could_regress(contrast: Contrast) -> bool:
        known = [bool(row.difference) for row in contrast.measures if kinds[row.measure].better]
        return any(known) and (all(known) or not measures)

    regression = any(row.finding is Finding.WORSE for row in rows)
    enough = all(map(could_regress, contrasts))
    return Comparison(by, mode_of(compared), alpha, regression, enough, contrasts)


def _what_differs(samples: Sequence[Sample], named: Sequence[str]) -> str:
    differing = {}
    # The proxy gives every chat a version, if only its model's name. A hold-out was set up to test.
    for field in ("agent", "arm", "version") if samples[0].live else ("agent", "version", "arm"):
        if len(names := {getattr(each, field) for each in samples} - {None}) > 1:
            differing[field] = names
    if not differing:
        raise UsageError(
            f"there is nothing to compare: the logs hold only the agent {samples[0].agent!r}, "
            "in one version and one arm. To compare one file with another, add --by file"
        )
    fitting = (field for field, names in differing.items() if names.issuperset(named))
    return next(fitting, next(iter(differing)))


def _pairs(
    names: list[str], by: str, baseline: str | None, candidate: str | None
) -> list[tuple[str, str]]:
    if len(names) < 2:
        found = f"only {listed(names)}" if names else "none"
        raise UsageError(f"a comparison by {by} needs two of them, and the logs name {found}")
    for name in (baseline, candidate):
        if name is not None and name not in names:
            raise UsageError(f"the logs have no {by} {name!r}, only {listed(names)}")
    if baseline and baseline == candidate:
        raise UsageError(f"{baseline!r} is both the baseline and the candidate")
    if baseline or candidate:
        firsts = [baseline] if baseline else names
        seconds = [candidate] if candidate else names
        return [(first, second) for first in firsts for second in seconds if first != second]
    if len(names) > _MOST_IN_ALL_PAIRS:
        raise UsageError(f"name a --baseline: there are {len(names):,} {by}s ({listed(names)})")
    return list(combinations(names, 2))


def _units(samples: Sequence[Sample]) -> _Units:
    units: _Units = defaultdict(list)
    for number, each in enumerate(samples):
        units[each.user or number].append(each)
    return units


def _contrast(
    groups: dict[str, list[Sample]],
    baseline: str,
    candidate: str,
    kinds: dict[str, Measure],
    level: float,
) -> Contrast:
    first, second = _units(groups[baseline]), _units(groups[candidate])
    shared = {unit for unit in first.keys() & second.keys() if isinstance(unit, str)}
    # No one test fits a mixture of shared and other users, so the larger part is tested.
    paired = bool(shared) and 2 * len(shared) >= min(len(first), len(second))
    first, second = (
        {unit: each for unit, each in side.items() if (unit in shared) == paired}
        for side in (first, second)
    )
    sides = [
        Side(name, sum(map(len, units.values())), len(units))
        for name, units in ((baseline, first), (candidate, second))
    ]
    notes = []
    if left_out := sum(len(groups[side.name]) - side.conversations for side in sides):
        whose = "did not meet both, to pair the rest" if paired else "met both, too few to pair"
        notes.append(f"Left out {left_out:,} conversation(s) of users who {whose}.")
    fewest = min(side.units for side in sides)
    if fewest < FEWEST:
        notes.append(
            f"Too little data: a test needs {FEWEST} users or conversations on each side, "
            f"and one side has {fewest}."
        )
    elif fewest < (ample := _AMPLE_PAIRS if paired else _AMPLE):
        notes.append(
            f"Little data: a medium difference is easily missed with fewer than {ample} "
            f"{'pairs' if paired else 'on each side'}."
        )
    rows = [_row(name, kind, first, second, paired, level) for name, kind in kinds.items()]
    return Contrast(sides[0], sides[1], paired, rows, notes)


def _row(
    name: str, kind: Measure, first: _Units, second: _Units, paired: bool, level: float
) -> MeasureContrast:
    means = [
        {unit: mean for unit, each in side.items() if (mean := mean_of(each, name)) is not None}
        for side in (first, second)
    ]
    if paired:
        a, b = ([side[unit] for unit in means[0] if unit in means[1]] for side in means)
    else:
        a, b = (list(side.values()) for side in means)
    found = inference.difference(a, b, paired=paired, yes_or_no=kind.yes_or_no, level=level)
    return MeasureContrast(
        name, fmean(a) if a else None, fmean(b) if b else None, (len(a), len(b)), found
    )


def _finding(found: Difference, significant: bool, better: int, min_effect: float) -> Finding:
    if not significant:
        return Finding.UNCLEAR
    if found.effect is not None and abs(found.effect) < min_effect:
        return Finding.NEGLIGIBLE
    if not better:
        return Finding.HIGHER if found.value > 0 else Finding.LOWER
    return Finding.BETTER if found.value * better > 0 else Finding.WORSE
