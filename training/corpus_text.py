"""Reads the public corpora as labelled text, and joins them with the project's own.

Where only the first, third, fifth ... rows of a corpus are taken, the benchmarks measure on the
others.
"""

import re
from collections.abc import Iterator
from functools import cache

from training import TEXT
from training.corpora import Row, read_corpus, read_rows
from training.labelled_text import (
    BAD,
    FOLDS,
    SMALL_TALK,
    LabelledChat,
    LabelledTurn,
    bot_of,
    labelled,
    line,
    partly_labelled,
    read_turn,
)
from training.written_text import written_chats, written_lines

_FREE_TALK = (
    *("casual-", "companions", "counselling", "curious-", "debating", "helpline-", "interviewed"),
    *("long-counselling", "long-friendly", "long-small-talk", "open-talk", "planning-", "worries-"),
    *("ab-redial", "dbdc3", "dslc3-", "duo", "realpersonachat"),
)
_TOXIC = 0.5  # the share of annotators from which a comment counts as abusive
_ASKS_FOR_A_FACT = re.compile("hours|time|number|mail")  # about customer service, so no request
_COMMENT_STEP = 4  # one comment in so many is plenty of calm English
ASKS_FOR_PERSON, AMBIGUOUS = "contact_human_agent", "contact_customer_service"  # Bitext's intents


@cache
def labelled_chats(language: str) -> list[LabelledChat]:
    public = {"ja": _japanese, "en": _english}[language]()
    return [*map(_with_kind, (*written_chats(language), *written_lines(language), *public))]


def _with_kind(chat: LabelledChat) -> LabelledChat:
    """Labels the agent's turns by whether the chat is free talk, and not a service."""
    labels = {"chats"} if chat.source.startswith(_FREE_TALK) else set()
    turns = [t._replace(labels=t.labels | labels, known=t.known | {"chats"}) for t in chat.turns]
    return chat._replace(turns=turns) if chat.row else chat


def _japanese() -> Iterator[LabelledChat]:
    yield from _calm_chats("ja", "asdc", read_corpus("dialogues/asdc.jsonl")[::2], 1.0)
    yield from _calm_chats(
        "ja", "realpersonachat", read_corpus("dialogues/realpersonachat.jsonl"), SMALL_TALK
    )
    naist = read_corpus("utterances/naist-train.jsonl")
    calm = {row["text"] for row in naist if row["polarity"] != "negative" or row["role"] == "agent"}
    for number, text in enumerate(sorted(calm)):
        yield line("naist", number, partly_labelled("ja", text, (), BAD, SMALL_TALK))
    yield from _model_labelled_chats("ja", "dialogues")
    for number, row in enumerate(read_corpus("utterances/toxic.jsonl")[::2]):
        labels = {"abusive"} if row["toxic"] >= _TOXIC else ()
        yield line("toxic", number, partly_labelled("ja", row["text"], labels, {"abusive"}, 1.0))


def _english() -> Iterator[LabelledChat]:
    yield from _calm_chats(
        "en", "ab-redial", read_corpus("en/dialogues/ab-redial.jsonl"), SMALL_TALK
    )
    comments = read_corpus("en/utterances/goemotions-train.jsonl")
    calm = [row["text"] for row in comments if row["polarity"] == "positive"][::_COMMENT_STEP]
    for number, text in enumerate(calm):
        yield line("goemotions", number, partly_labelled("en", text, (), BAD, SMALL_TALK))
    yield from _model_labelled_chats("en", "en/dialogues")
    for number, row in enumerate(read_corpus("en/utterances/convabuse-train.jsonl")):
        labels = {"abusive"} if row["abusive"] else ()
        yield line(
            "convabuse", number, partly_labelled("en", row["text"], labels, {"abusive"}, 2.0)
        )
    for number, row in enumerate(read_corpus("en/utterances/bitext.jsonl")[::2]):
        if row["intent"] != AMBIGUOUS or _ASKS_FOR_A_FACT.search(row["text"]):
            asks = row["intent"] == ASKS_FOR_PERSON
            labels, weight = ({"asks_for_person"}, 1.0) if asks else (set(), SMALL_TALK)
            yield line("bitext", number, partly_labelled("en", row["text"], labels, BAD, weight))


def _calm_chats(language: str, name: str, rows: list[Row], weight: float) -> Iterator[LabelledChat]:
    for number, row in enumerate(row for row in rows if row["turns"]):
        turns = [
            LabelledTurn(read_turn(language, turn["role"], turn["text"]), frozenset(), BAD, weight)
            for turn in row["turns"]
        ]
        yield LabelledChat(name, number % FOLDS, turns, row | {"expect": "calm"})


def _model_labelled_chats(language: str, folder: str) -> Iterator[LabelledChat]:
    """Real chats with bots, whose turns a model has labelled."""
    for path in sorted((TEXT / language / "corpus-labels").glob("*.jsonl")):
        labels = {row["id"]: row["labels"] for row in read_rows(path)}
        rows = [row for row in read_corpus(f"{folder}/{path.name}") if row["id"] in labels]
        # DBDC3's English bots are so poor that a turn such as "What?" means something else there.
        weight = SMALL_TALK if (language, path.stem) == ("en", "dbdc3") else 1.0
        bots = sorted({bot_of(row) for row in rows})
        for row in rows:
            turns = [
                labelled(
                    language, turn["role"], turn["text"], labels[row["id"]].get(str(index), ())
                )
                for index, turn in enumerate(row["turns"])
            ]
            turns = [turn._replace(known=turn.known & BAD, weight=weight) for turn in turns]
            yield LabelledChat(path.stem, bots.index(bot_of(row)) % FOLDS, turns, row)
