"""The labelled chats and turns that the word models and the signal models learn from.

Some text says nothing about some labels. A corpus of calm talk, for one, shows what is no
objection, but does not say which of its turns are thanks. So each turn also has *known* labels.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kaoiro.conversation import Role
from kaoiro.conversation.reader import Reading, read_agent, read_user
from kaoiro.conversation.signal_model import SIGNAL_HEADS
from kaoiro.conversation.word_model import OBJECTIONS, WORD_HEADS
from mlask import Analyzer
from mlask.tables import read_table
from training import TEXT
from training.corpora import Row, read_corpus, read_rows

FOLDS = 3
_ALL = frozenset(label for heads in (WORD_HEADS, SIGNAL_HEADS) for r in Role for label in heads[r])
_OBJECTING = frozenset({"objects", *OBJECTIONS, "abusive"})
_BAD = _ALL - {"confides", "thanks", "approves", "engaged", "declines", "consoles", "negative"}
_NONE = frozenset[str]()
# Text that was not written for these models counts for less, because its labels are inferred.
_SMALL_TALK = 0.3
_BRIEF = 60  # chats; a longer file was written from several briefs
_FREE_TALK = (
    *("casual-", "companions", "counselling", "curious-", "debating", "helpline-", "interviewed"),
    *("long-counselling", "long-friendly", "long-small-talk", "open-talk", "planning-", "worries-"),
    *("dbdc3", "dslc3-", "duo", "realpersonachat"),
)
_LINE = 0.6  # lines were written in great numbers for each label, and lack their context
_TOXIC = 0.5  # the share of annotators from which a comment counts as abusive


class LabelledTurn(NamedTuple):
    reading: Reading
    labels: frozenset[str]
    known: frozenset[str]
    weight: float


class LabelledChat(NamedTuple):
    source: str
    fold: int
    """Chats from one brief or with one bot are much alike, so they share a fold."""
    turns: list[LabelledTurn]
    row: Row | None = None
    """None for a single turn."""

    @property
    def expect(self) -> str:
        """`calm`, `alarm`, `handoff` or `abuse`. Empty if the chat does not say."""
        return str(self.row.get("expect", "")) if self.row else ""

    @property
    def is_written(self) -> bool:
        """It is one of the project's own chats."""
        return bool(self.row and "labels" in self.row["turns"][0])


_analyzer = cache(Analyzer)  # made on first use, which is after tone has been rebuilt


def read_turn(role: str, text: str) -> Reading:
    return read_user(_analyzer().analyze(text)) if role == Role.USER else read_agent(text)


def labels_of(role: str, given: Iterable[str]) -> frozenset[str]:
    labels = frozenset(given)
    objects = role == Role.USER and not labels.isdisjoint(OBJECTIONS)
    return labels | {"objects"} if objects else labels


def bot_of(row: Row) -> str:
    """The three variants in DUO are one model."""
    return str(row["agent"]).partition("-")[0]


def chat_files() -> list[Path]:
    return sorted((TEXT / "chats").glob("*.jsonl"))


@cache
def labelled_chats() -> list[LabelledChat]:
    chats = *_written_chats(), *_written_lines(), *_calm_corpora(), *_labelled_corpora()
    return [*map(_with_kind, chats)]


def _with_kind(chat: LabelledChat) -> LabelledChat:
    """Labels the agent's turns by whether the chat is free talk, and not a service."""
    labels = {"chats"} if chat.source.startswith(_FREE_TALK) else set()
    turns = [t._replace(labels=t.labels | labels, known=t.known | {"chats"}) for t in chat.turns]
    return chat._replace(turns=turns) if chat.row else chat


def _written_chats() -> Iterator[LabelledChat]:
    for number, path in enumerate(chat_files()):
        for place, row in enumerate(read_rows(path)):
            fold = (number + place // _BRIEF) % FOLDS
            yield LabelledChat(path.stem, fold, list(_written_turns(row["turns"])), row)


def _written_turns(rows: Iterable[Row]) -> Iterator[LabelledTurn]:
    confided, answers = False, list[set[str]]()
    for row in rows:
        labels = set(row["labels"])
        if row["role"] == Role.AGENT:
            answers.append(labels - {"declines"})
            yield _turn(row["role"], row["text"], labels | {"consoles"} if confided else labels)
            continue
        confided, turn = "confides" in labels, _turn(row["role"], row["text"], labels)
        # To try again once, when the agent has asked for that, is no objection.
        asked = answers and answers[-1] & {"misunderstands", "fails"} and not any(answers[:-1])
        yield turn._replace(labels=frozenset(labels)) if asked and labels == {"repeats"} else turn


def _turn(role: str, text: str, given: Iterable[str], weight: float = 1.0) -> LabelledTurn:
    labels = labels_of(role, given)
    # Writers gave an abusive turn, or a request for a person, no second label for its objection.
    urgent = not labels.isdisjoint({"abusive", "asks_for_person"})
    known = _ALL - ({"objects", "complains", "negative"} - labels) if urgent else _ALL
    return LabelledTurn(read_turn(role, text), labels, known, weight)


def _line(source: str, number: int, turn: LabelledTurn) -> LabelledChat:
    return LabelledChat(source, number % FOLDS, [turn])


def _partly(text: str, labels: Iterable[str], known: Iterable[str], weight: float) -> LabelledTurn:
    return LabelledTurn(read_turn(Role.USER, text), frozenset(labels), frozenset(known), weight)


def _written_lines() -> Iterator[LabelledChat]:
    for path in sorted((TEXT / "lines").glob("*.tsv")):
        for number, (_, cells) in enumerate(read_table(path, ("text", "labels"))):
            given = cells["labels"].strip("-").replace(",", " ").split()
            # Lines that were written together are alike, so they share a fold.
            yield _line(path.stem, number // 100, _turn(Role.USER, cells["text"], given, _LINE))
    for number, (_, cells) in enumerate(read_table(TEXT / "objections.tsv", ("text", "label"))):
        calm = cells["label"] == "calm"
        labels = _NONE if calm else frozenset({"objects"})
        known = _OBJECTING if calm else labels
        yield _line("objections", number, _partly(cells["text"], labels, known, _LINE))
    for number, (_, cells) in enumerate(read_table(TEXT / "handoffs.tsv", ("text", "label"))):
        labels = frozenset({"asks_for_person"}) if cells["label"] == "person" else _NONE
        yield _line("handoffs", number, _partly(cells["text"], labels, {"asks_for_person"}, _LINE))
    for path in sorted((TEXT / "tone").glob("*.tsv")):
        for number, (_, cells) in enumerate(read_table(path, ("text", "polarity"))):
            if cells["polarity"] != "negative":
                yield _line("tone", number, _partly(cells["text"], (), _OBJECTING, _SMALL_TALK))


def _calm_corpora() -> Iterator[LabelledChat]:
    """Only the first, third, fifth ... hotel chats: the benchmark measures on the others."""
    for name, every, weight in ("asdc", 2, 1.0), ("realpersonachat", 1, _SMALL_TALK):
        for number, row in enumerate(read_corpus(f"dialogues/{name}.jsonl")[::every]):
            turns = [
                LabelledTurn(read_turn(t["role"], t["text"]), _NONE, _BAD, weight)
                for t in row["turns"]
            ]
            yield LabelledChat(name, number % FOLDS, turns, row | {"expect": "calm"})
    naist = read_corpus("utterances/naist-train.jsonl")
    calm = {row["text"] for row in naist if row["polarity"] != "negative" or row["role"] == "agent"}
    for number, text in enumerate(sorted(calm)):
        yield _line("naist", number, _partly(text, (), _BAD, _SMALL_TALK))


def _labelled_corpora() -> Iterator[LabelledChat]:
    """Real chats with bots, whose turns a model has labelled, and real toxic comments."""
    for path in sorted((TEXT / "corpus-labels").glob("*.jsonl")):
        labelled = {row["id"]: row["labels"] for row in read_rows(path)}
        rows = read_corpus(f"dialogues/{path.name}")
        bots = sorted({bot_of(row) for row in rows})
        for row in rows:
            turns = [
                _turn(turn["role"], turn["text"], labelled[row["id"]].get(str(index), ()))
                for index, turn in enumerate(row["turns"])
            ]
            turns = [turn._replace(known=turn.known & _BAD) for turn in turns]
            yield LabelledChat(path.stem, bots.index(bot_of(row)) % FOLDS, turns, row)
    # Only the first, third, fifth ... comments: the benchmark measures on the others.
    for number, row in enumerate(read_corpus("utterances/toxic.jsonl")[::2]):
        labels = {"abusive"} if row["toxic"] >= _TOXIC else _NONE
        yield _line("toxic", number, _partly(row["text"], labels, {"abusive"}, 1.0))
