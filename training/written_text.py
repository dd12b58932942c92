"""Reads the project's own chats and lines, under `text/`, as labelled text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from kaoiro.conversation import Role
from mlask.tables import read_table
from training import TEXT
from training.corpora import Row, read_rows
from training.labelled_text import (
    FOLDS,
    OBJECTING,
    SMALL_TALK,
    LabelledChat,
    LabelledTurn,
    labelled,
    line,
    partly_labelled,
)

_BRIEF = 60  # chats; a longer file was written from several briefs
_LINE = 0.6  # lines were written in great numbers for each label, and lack their context


def chat_files(language: str) -> list[Path]:
    return sorted((TEXT / language / "chats").glob("*.jsonl"))


def written_chats(language: str) -> Iterator[LabelledChat]:
    for number, path in enumerate(chat_files(language)):
        for place, row in enumerate(read_rows(path)):
            fold = (number + place // _BRIEF) % FOLDS
            yield LabelledChat(path.stem, fold, list(_written_turns(language, row["turns"])), row)


def _written_turns(language: str, rows: Iterable[Row]) -> Iterator[LabelledTurn]:
    confided, answers = False, list[set[str]]()
    for row in rows:
        labels = set(row["labels"])
        if row["role"] == Role.AGENT:
            answers.append(labels - {"declines"})
            yield labelled(
                language, row["role"], row["text"], labels | {"consoles"} if confided else labels
            )
            continue
        confided, turn = "confides" in labels, labelled(language, row["role"], row["text"], labels)
        # To try again once, when the agent has asked for that, is no objection.
        asked = answers and answers[-1] & {"misunderstands", "fails"} and not any(answers[:-1])
        yield turn._replace(labels=frozenset(labels)) if asked and labels == {"repeats"} else turn


def written_lines(language: str) -> Iterator[LabelledChat]:
    folder = TEXT / language
    for path in sorted(folder.glob("lines/*.tsv")):
        for number, cells in _numbered([path], "labels"):
            given = cells["labels"].strip("-").replace(",", " ").split()
            # Lines that were written together are alike, so they share a fold.
            yield line(
                path.stem, number // 100, labelled(language, Role.USER, cells["text"], given, _LINE)
            )
    for number, cells in _numbered(folder.glob("objections.tsv"), "label"):
        labels = () if cells["label"] == "calm" else ("objects",)
        yield line(
            "objections",
            number,
            partly_labelled(language, cells["text"], labels, labels or OBJECTING, _LINE),
        )
    for number, cells in _numbered(folder.glob("handoffs.tsv"), "label"):
        known = ("asks_for_person",)
        labels = known if cells["label"] == "person" else ()
        yield line(
            "handoffs", number, partly_labelled(language, cells["text"], labels, known, _LINE)
        )
    for number, cells in _numbered(folder.glob("tone/*.tsv"), "polarity"):
        if cells["polarity"] != "negative":
            yield line(
                "tone", number, partly_labelled(language, cells["text"], (), OBJECTING, SMALL_TALK)
            )


def _numbered(paths: Iterable[Path], column: str) -> Iterator[tuple[int, dict[str, str]]]:
    for path in sorted(paths):
        yield from enumerate(cells for _, cells in read_table(path, ("text", column)))
