"""The names and figures that the terminal report and the HTML page share."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kaoiro.conversation import SIGNALS, Cause, Role
from kaoiro.evaluation.display import MISSING
from kaoiro.evaluation.papers.measures import Figure
from kaoiro.evaluation.report.report import Report
from mlask import Emotion

Language = Literal["en", "ja"]

KANJI = {
    Emotion.YOROKOBI: "喜",
    Emotion.SUKI: "好",
    Emotion.YASU: "安",
    Emotion.TAKABURI: "昂",
    Emotion.ODOROKI: "驚",
    Emotion.HAJI: "恥",
    Emotion.IYA: "厭",
    Emotion.AWARE: "哀",
    Emotion.IKARI: "怒",
    Emotion.KOWA: "怖",
}
"""Nakamura's names, from the positive types to the negative."""


def signal(name: str) -> str:
    """A log from another release may name a signal that this one lacks."""
    return SIGNALS[name].en if name in SIGNALS else name


def reason(name: str) -> str:
    """A signal's label, with "user" in front of a user's signal."""
    own = name in SIGNALS and SIGNALS[name].role is Role.USER
    return f"user {signal(name)}" if own else signal(name)


def cause(name: Cause) -> str:
    return "another cause" if name is Cause.OTHER else signal(name.signal)


def figure(measured: Figure) -> str:
    return MISSING if measured.value is None else f"{'~' * measured.estimate}{measured.value:.2f}"


class PaperTable(NamedTuple):
    """One paper's measures over the agents."""

    paper: str
    rows: list[list[Figure]]
    """Each measure that some agent has, with a figure for every agent."""
    lacking: dict[str, list[str]]
    """What the log lacks, and the labels of the measures that need it."""


def measures(report: Report, agents: Sequence[str]) -> list[PaperTable]:
    papers: dict[str, PaperTable] = {}
    for row in zip(*map(report.measures.figures, agents), strict=True):
        paper = papers.setdefault(row[0].paper, PaperTable(row[0].paper, [], {}))
        if any(each.value is not None for each in row):
            paper.rows.append(list(row))
        for lacks in dict.fromkeys(each.lacks for each in row if each.lacks):
            paper.lacking.setdefault(lacks, []).append(row[0].label)
    return list(papers.values())
