"""The page's line plots, as SVG. They hold no text from the log: the page gives the legend."""

import io
import math
import warnings
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any, Literal

import matplotlib
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from kaoiro.evaluation.report.timeline import TurnTotals
from kaoiro.evaluation.report.words.wording import DateStyle, Wording

# Okabe and Ito's colours, which stay apart under colour blindness, less their yellow.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a7a7a", "#8a6fdf")
_MARKERS = "osD^vPX*"
GLYPHS = "●■◆▲▼✚✖★"
_INK = "#767e88"  # legible on a light page and on a dark one

Measure = Literal["attitude", "engagement"]


def by_turn(series: Sequence[Sequence[TurnTotals]], measure: Measure, wording: Wording) -> str:
    figure, axes = _axes()
    for index, by_period in enumerate(series):
        _line(axes, index, range(1, len(by_period) + 1), [getattr(t, measure) for t in by_period])
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_xlabel(wording.words["by_turn_axis"], color=_INK)
    _scale(axes, measure)
    return _svg(figure, f"turn-{measure}")


def over_time(
    series: Sequence[Sequence[tuple[datetime, TurnTotals]]],
    measure: Measure,
    period: int,
    zone: tzinfo,
    wording: Wording,
) -> str:
    figure, axes = _axes()
    step = timedelta(seconds=period)
    for index, points in enumerate(series):
        times: list[datetime] = []
        values: list[float | None] = []
        for start, totals in points:
            if times and start - times[-1] > step:  # no line across a time with no turns
                times.append(times[-1] + step)
                values.append(None)
            times.append(start)
            values.append(getattr(totals, measure))
        _line(axes, index, times, values)
    starts = [start for points in series for start, _ in points]
    axes.set_xlim(min(starts) - step, max(starts) + step)
    calendar: Any = dates
    locator = calendar.AutoDateLocator(tz=zone, minticks=3, maxticks=7)
    if timedelta(days=3) <= max(starts) - min(starts) < timedelta(days=120):
        # The automatic ticks start again each month, so the 31st would run into the 1st.
        every = math.ceil((max(starts) - min(starts)).days / 4)
        locator = calendar.DayLocator(interval=every, tz=zone)
    axes.xaxis.set_major_locator(locator)
    ticks = calendar.num2date(locator(), zone)

    def label(number: float, _: int) -> str:
        tick = calendar.num2date(number, zone)
        return wording.date(tick, _date_style(tick, ticks))

    axes.xaxis.set_major_formatter(label)
    _scale(axes, measure)
    return _svg(figure, f"time-{measure}")


def _date_style(tick: datetime, ticks: Sequence[datetime]) -> DateStyle:
    """The unit in which the ticks differ. One that opens a day or a year names that instead."""
    if tick.hour or tick.minute:
        return "clock"
    if any(each.day > 1 or each.hour or each.minute for each in ticks):
        return "day"
    return "month" if tick.month > 1 else "year"


def _axes() -> tuple[Figure, Any]:
    figure = Figure(figsize=(5.2, 2.7), layout="constrained")
    axes = figure.subplots()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelcolor=_INK, pad=6)
    axes.grid(axis="y", color=_INK, alpha=0.22, linewidth=0.6)
    return figure, axes


def _scale(axes: Any, measure: Measure) -> None:
    if measure == "attitude":
        # Means are small, so the axis narrows; zero stays in the middle.
        reach = max(map(abs, axes.dataLim.intervaly))
        top = next((top for top in (0.2, 0.4, 0.6) if reach <= top), 1.0)
        ticks = [top * half / 2 for half in range(-2, 3)]
        axes.set_ylim(-1.06 * top, 1.06 * top)
        axes.set_yticks(ticks, [f"{tick:+g}".replace("-", "−") if tick else "0" for tick in ticks])
        axes.axhline(0, color=_INK, linewidth=0.8)
    else:
        axes.set_ylim(-0.03, 1.03)
        axes.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])


def _line(axes: Any, index: int, xs: Sequence[object], values: Sequence[float | None]) -> None:
    ys = [math.nan if value is None else value for value in values]
    axes.plot(xs, ys, color=COLOURS[index], marker=_MARKERS[index], markersize=3.2, linewidth=1.5)


def _svg(figure: Figure, name: str) -> str:
    out = io.StringIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}),
        warnings.catch_warnings(),
    ):
        # The browser draws the text, so it does not matter that matplotlib's font has no Japanese.
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(out, format="svg", transparent=True, metadata=unsigned)
    svg = out.getvalue()
    return svg[svg.index("<svg") :].replace('<g id="', f'<g id="{name}-')
