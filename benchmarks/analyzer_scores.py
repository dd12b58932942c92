"""The measures that the analyzer's benchmarks share."""

import json
import os
import sys
from pathlib import Path

from sklearn.metrics import f1_score

POLARITIES = ["positive", "negative", "neutral"]
NAIST_TYPES = {"yorokobi", "yasu", "ikari", "aware"}
DATA = Path(__file__).parent / "data"


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def corpus(name):
    path = Path(os.environ.get("CORPORA", ""), name)
    if not path.is_file():
        sys.exit(f"Set CORPORA to the directory that holds {name}")
    return read_lines(path)


def customer_turns(dialogues):
    return [
        {"text": turn["text"]}
        for dialogue in dialogues
        for turn in dialogue["turns"]
        if turn["role"] == "user"
    ]


def read_all(analyzer, rows):
    """A reading is a polarity and a list of emotion types."""
    return [(each.polarity, each.emotions) for each in (analyzer.analyze(r["text"]) for r in rows)]


def polarity_f1(rows, readings):
    truth = [str(row["polarity"]) for row in rows]
    guesses = [str(polarity) for polarity, _ in readings]
    return f1_score(truth, guesses, labels=POLARITIES, average="macro", zero_division=0)


def emotion_f1(rows, readings, types=None):
    """Micro-F1. Without `types`, naming a type that the corpus never uses counts as an error."""
    right = total = 0
    for row, (_, emotions) in zip(rows, readings, strict=True):
        named = {each for each in emotions if types is None or each in types}
        right += len(named & set(row["emotions"]))
        total += len(named) + len(row["emotions"])
    return 2 * right / total


def negative_share(rows, readings):
    return sum(polarity == "negative" for polarity, _ in readings) / len(rows)


def solved_share(rows, readings):
    """The polarity is right, and so is one emotion type; or there is none, and none is named."""
    return sum(
        polarity == row["polarity"]
        and (bool(set(emotions) & set(row["emotions"])) if row["emotions"] else not emotions)
        for row, (polarity, emotions) in zip(rows, readings, strict=True)
    ) / len(rows)


def naist_emotion_f1(rows, readings):
    return emotion_f1(rows, readings, NAIST_TYPES)
