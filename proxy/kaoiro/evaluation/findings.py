"""Comparisons, correlations and replays in a terminal. Others' text is never markup."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from kaoiro.evaluation.comparison import Comparison, Contrast, Finding
from kaoiro.evaluation.correlation import GROUPS, Agreement, Correlation, Groups
from kaoiro.evaluation.inference import FEWEST, Difference
from kaoiro.evaluation.labels import MISSING, counted, signed
from kaoiro.evaluation.plain import printable, shortened
from kaoiro.evaluation.replay.results import SideBySide, VersionResult
from kaoiro.evaluation.replay.running import Replay
from kaoiro.evaluation.samples import ESTIMATED

_COLOURS = {Finding.BETTER: "green", Finding.WORSE: "bold red", Finding.UNCLEAR: "dim"}
_MISSES_SHOWN = 5

Shown = Iterator[RenderableType]


def _line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _grid(align: str, headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    """`align` has a < for each column of words, and a > for each of numbers."""
    columns = [
        Column(_line(header), justify="right" if side == ">" else "left", overflow="fold")
        for side, header in zip(align, headers, strict=True)
    ]
    table = Table(
        *columns,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        padding=(0, 1, 0, 0),
    )
    for row in rows:
        table.add_row(*(_line(cell) if isinstance(cell, str) else cell for cell in row))
    return table


def _measure(name: str) -> str:
    return "~" + name.removeprefix(ESTIMATED) if name.startswith(ESTIMATED) else name


def _mean(value: float | None) -> str:
    return MISSING if value is None else f"{value:z.2f}"


def _interval(interval: tuple[float, float] | None) -> str:
    return f"{signed(interval[0])}…{signed(interval[1])}" if interval else MISSING


def _p(p: float | None) -> str:
    return MISSING if p is None else "<.001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def _gap(found: Difference | None, adjusted_p: float | None) -> list[str]:
    if found is None:
        return [MISSING] * 3
    return [_interval(found.interval), signed(found.effect), _p(adjusted_p)]


def _level(alpha: float) -> str:
    return f"{100 - 100 * alpha:g}%"


def _legend(measures: Iterable[str]) -> str:
    estimates = any(name.startswith(ESTIMATED) for name in measures)
    return "p is adjusted for the number of tests." + " ~ marks an estimate." * estimates


def show_comparison(comparison: Comparison) -> Shown:
    for contrast in comparison.contrasts:
        yield from _contrast(contrast, comparison)
        yield ""
    rows = [row for contrast in comparison.contrasts for row in contrast.measures]
    tests = {f"{d.test} with {d.effect_name}": None for row in rows if (d := row.difference)}
    if tests:
        yield _line(f"Tests: {'; '.join(tests)}. {_legend(row.measure for row in rows)}", "dim")


def _contrast(contrast: Contrast, comparison: Comparison) -> Shown:
    old, new = contrast.baseline, contrast.candidate
    yield _line(f"{new.name} against the baseline {old.name}, {comparison.mode} mode", "bold")
    sizes = f"{new.conversations:,} against {counted(old.conversations, 'conversation')}"
    if contrast.paired:
        sizes += f", paired by {counted(old.units, 'user')}"
    elif (old.units, new.units) != (old.conversations, new.conversations):
        sizes += f", of {new.units:,} and {old.units:,} users"
    yield _line(sizes)
    # Long names often differ only at their ends, and would crowd out the figures.
    short = max(cell_len(old.name), cell_len(new.name)) <= 10
    names = [old.name, new.name] if short else ["baseline", "candidate"]
    yield _grid(
        "<>>>>><",
        ["measure", *names, f"change, {_level(comparison.alpha)}", "effect", "p", ""],
        (
            [
                _measure(row.measure),
                _mean(row.baseline),
                _mean(row.candidate),
                *_gap(row.difference, row.adjusted_p),
                Text(row.finding.value, _COLOURS.get(row.finding, "")),
            ]
            for row in contrast.measures
        ),
    )
    parts = [
        f"{finding} in {', '.join(found)}"
        for finding in (Finding.WORSE, Finding.BETTER)
        if (found := [_measure(row.measure) for row in contrast.measures if row.finding is finding])
    ]
    if parts:
        yield _line(f"{new.name} is {'; and '.join(parts)}.")
    elif any(row.difference for row in contrast.measures):
        yield _line("Neither is clearly better. The intervals show how far apart they may be.")
    yield from map(_line, contrast.notes)


def show_correlation(correlation: Correlation) -> Shown:
    answers = counted(correlation.respondents, "response")
    about = counted(correlation.conversations, "conversation")
    yield _line(f"{answers} about {about}, {correlation.mode} mode", "bold")
    rows: list[list[str | Text]] = []
    for item in correlation.items:
        label = f"{item.item} {item.about}".strip() + " (reversed)" * item.reversed
        rows += [
            [label * (not place), *_agreement(each, correlation.alpha)]
            for place, each in enumerate(item.measures)
        ]
    level = _level(correlation.alpha)
    yield _grid("<<>>>>", ["item", "measure", "n", "rho", f"{level} interval", "p"], rows)
    shown = [each for item in correlation.items for each in item.measures]
    legend = f"Spearman's rho. {_legend(each.measure for each in shown)}"
    if any(each.counterpart for each in shown):
        legend += " * marks the paper's own counterpart of the item."
    yield _line(legend, "dim")
    if correlation.groups:
        yield ""
        yield from _groups(correlation.groups, level)
    yield from map(_line, correlation.notes)


def _agreement(each: Agreement, alpha: float) -> list[str | Text]:
    name = _measure(each.measure) + " *" * each.counterpart
    if each.rho is None or each.adjusted_p is None:
        return [name, f"{each.n:,}", MISSING, each.lacks or "", MISSING]
    rho = Text(signed(each.rho.value), "bold" if each.adjusted_p < alpha else "dim")
    return [name, f"{each.n:,}", rho, _interval(each.rho.interval), _p(each.adjusted_p)]


def _groups(groups: Groups, level: str) -> Shown:
    sizes = ", ".join(f"{size:,} {group}" for group, size in groups.sizes.items())
    yield _line(f"Groups by {groups.by}: {sizes}", "bold")
    yield _grid(
        "<>>>>>>",
        ["measure", *GROUPS, f"gap, {level}", "g", "p"],
        (
            [
                _measure(row.measure),
                *map(_mean, row.means.values()),
                *_gap(row.difference, row.adjusted_p),
            ]
            for row in groups.measures
        ),
    )
    yield _line(
        "The gap is positive and neutral minus negative, by Welch's t-test. "
        f"It needs {FEWEST} on each side.",
        "dim",
    )


def show_replay(replay: Replay) -> Shown:
    asked = counted(replay.questions, "user turn")
    where = counted(replay.conversations, "conversation")
    yield _line(f"{asked} of {where}, in the {replay.context} context", "bold")
    for version in replay.versions:
        yield ""
        yield from _version(version)
    if replay.side_by_side:
        yield ""
        yield from _side_by_side(replay.side_by_side, *(each.name for each in replay.versions))
    yield ""
    yield from map(_line, [f"Wrote {replay.log}", *replay.notes])


def _version(version: VersionResult) -> Shown:
    answered = f"{version.answered:,} answered, {version.as_logged:,} of them as logged"
    yield Text.assemble(_line(version.name, "bold"), f": {answered}")
    for error, count in list(version.errors.items())[:_MISSES_SHOWN]:
        yield _line(f"{count:,} failed: {error}", "red")
    if version.scores:
        yield _grid(
            "<>>>>>",
            ["class", "turns", "right", "wrong", "no answer", "score"],
            (
                [
                    name,
                    *(f"{n:,}" for n in (each.total, each.right, each.wrong, each.no_answer)),
                    f"{each.right / each.total:.0%}",
                ]
                for name, each in version.scores.items()
            ),
        )
    if version.altered:
        yield _line(f"Followed an altered display in {version.copied:,} of {version.altered:,}.")
    for miss in version.misses[:_MISSES_SHOWN]:
        expected = " | ".join("; ".join(values) for values in miss.canonical)
        yield _line(f"{miss.conversation}, turn {miss.turn}: {shortened(miss.text, 28)}")
        yield _line(f"  wanted {shortened(expected, 34)}", "dim")
        yield _line(f"  got    {shortened(miss.answer, 34) or '(nothing)'}", "dim")
    if len(version.misses) > _MISSES_SHOWN:
        yield _line(f"The log has {len(version.misses) - _MISSES_SHOWN:,} more misses.", "dim")


def _side_by_side(both: SideBySide, first: str, second: str) -> Shown:
    yield _line(f"{second} against {first}", "bold")
    yield _line(f"{both.differing:,} of {counted(both.answered, 'answer')} differ.")
    if not both.conversations:
        return
    yield _line(f"{both.fixed:,} became right, and {both.broken:,} stopped being right.")
    if found := both.difference:
        yield _line(
            f"Share of right answers in a conversation: {signed(found.value)} "
            f"(95% interval {_interval(found.interval)}; {found.test} test, p {_p(found.p)})."
        )
    else:
        yield _line(f"Too little data: a test needs {FEWEST} conversations with scored turns.")
