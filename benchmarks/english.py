"""English beside VADER: polarity, abuse, requests for a person, ratings, chats, languages and CPU.

    python benchmarks/english.py

Everything is read as the commands read it, with Japanese and English enabled. Only aggregates are
printed, so that the sealed sets stay unread.
"""

import time
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import f1_score
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from kaoiro.conversation import Role, load_profile
from kaoiro.evaluation.scoring import score
from kaoiro.evaluation.stats.calibration import SignalTrace, rho
from kaoiro.evaluation.stats.calibration.traces import final_attitudes
from kaoiro.transcripts import Conversation, Line, read_conversations
from mlask import Analyzer
from training import scores
from training.attitude_profile import HAPPY
from training.corpora import read_corpus, read_rows, user_turns
from training.corpus_text import AMBIGUOUS, ASKS_FOR_PERSON
from training.unseen import as_expected, score_unseen

DATA = Path(__file__).parent / "data" / "en"
BOTH = "ja,en"
ROUNDS = 7
VADER, ANALYZER = SentimentIntensityAnalyzer(), Analyzer(language=BOTH)
VADER_BAND = 0.05  # its authors' threshold for neutral
# The values among which the attitude weights of the two English signals are chosen.
GRID = {"user_sounds_positive": (0, 0.1, 0.25, 0.4), "user_sounds_negative": (0, -0.1, -0.25)}


def show(label, ours, vader=""):
    print(f"| {label} | {vader} | {ours} |", flush=True)


def compound(text):
    return VADER.polarity_scores(text)["compound"]


def measure_polarity():
    def by_vader(text):
        value = compound(text)
        return "neutral" if abs(value) < VADER_BAND else "positive" if value > 0 else "negative", ()

    for name, rows in (
        ("GoEmotions dev", read_corpus("en/utterances/goemotions-dev.jsonl")),
        ("posts to companies, model-written", read_rows(DATA / "complaints-fresh.jsonl")),
    ):
        texts = [row["text"] for row in rows]
        readings = scores.read_all(ANALYZER, texts), [*map(by_vader, texts)]
        show(
            f"Polarity macro-F1, {name} ({len(rows):,})",
            *(f"{scores.polarity_f1(rows, each):.3f}" for each in readings),
        )


def flagged(expect, chats):
    """`chats` are lists of lines."""
    scored = score((Conversation("", "", tuple(lines)) for lines in chats), language=BOTH)
    return np.array([as_expected(expect, [turn.outcome for turn in each.turns]) for each in scored])


def measure_lines():
    rows = read_corpus("en/utterances/convabuse-dev.jsonl")
    truth = [row["abusive"] for row in rows]
    alone = flagged("abuse", ([Line(Role.USER, row["text"])] for row in rows))
    answered = flagged(
        "abuse", ([Line(Role.AGENT, row["after"]), Line(Role.USER, row["text"])] for row in rows)
    )
    figures = f"{f1_score(truth, alone):.3f}, {f1_score(truth, answered):.3f}"
    show(f"Abuse F1, ConvAbuse dev ({len(rows)}): alone, and after the bot's turn", figures)

    rows = read_corpus("en/utterances/bitext.jsonl")[1::2]  # the others are training text
    heard = flagged("handoff", ([Line(Role.USER, row["text"])] for row in rows))
    intents = np.array([row["intent"] for row in rows])
    for label, chosen in (
        ("requests for a person caught", intents == ASKS_FOR_PERSON),
        ("other requests flagged", ~np.isin(intents, [ASKS_FOR_PERSON, AMBIGUOUS])),
        ('requests for "customer service" flagged', intents == AMBIGUOUS),
    ):
        show(f"Bitext: {label} ({chosen.sum():,})", f"{heard[chosen].mean():.1%}")


def measure_ratings():
    """Each corpus is scored with the two weights that suit the other one best."""
    unseen, shipped = list(score_unseen("en")), load_profile()
    profiles = [
        replace(
            shipped,
            weights=shipped.weights
            | {
                name: replace(shipped.weights[name], attitude=value)
                for name, value in zip(GRID, values, strict=True)
            },
        )
        for values in product(*GRID.values())
    ]
    rated = {
        name: [e for e in unseen if e.signalled.chat.source == name]
        for name in ("duo", "ab-redial")
    }
    rhos, vader = {}, {}
    for name, chats in rated.items():
        ratings = np.array([each.signalled.rating for each in chats])
        traces = [SignalTrace(each.signalled.turns, {}, None) for each in chats]
        rhos[name] = [rho(final_attitudes(traces, profile), ratings) for profile in profiles]
        said = (user_turns([each.signalled.chat.row]) for each in chats)
        vader[name] = rho(np.array([np.mean([*map(compound, texts)]) for texts in said]), ratings)
    for name, other in zip(rated, reversed(rated), strict=True):
        ours = rhos[name][np.argmax(rhos[other])]
        show(
            f"Spearman with the rating, {name} ({len(rated[name])})",
            f"{ours:.2f}",
            f"{vader[name]:.2f}",
        )
    happy = [each.outcomes for each in rated["duo"] if each.signalled.rating >= HAPPY]
    share = np.mean([not as_expected("calm", outcomes) for outcomes in happy])
    show(f"Chats of duo rated {HAPPY} or more that alarm ({len(happy)})", f"{share:.0%}")


def measure_support():
    chats = list(score(read_conversations([DATA / "models-fresh.jsonl"]), language=BOTH))
    for expect in "calm", "alarm", "handoff", "abuse":
        own = [each for each in chats if each.conversation.extra["expect"] == expect]
        hits = [as_expected(expect, [turn.outcome for turn in each.turns]) for each in own]
        show(f"Model-written {expect} chats as expected ({len(own)})", f"{np.mean(hits):.0%}")


def measure_languages():
    right, total = Counter(), Counter()
    for row in read_rows(DATA / "languages-fresh.jsonl"):
        wanted = row["language"] if row["language"] in ANALYZER.languages else None
        right[wanted] += ANALYZER.analyze(row["text"]).language == wanted
        total[wanted] += 1
    for wanted, count in total.items():
        show(
            f"First turns in {wanted or 'other languages'} known as such ({count})",
            f"{right[wanted] / count:.0%}",
        )


def measure_cpu():
    def seconds(read, texts):
        began = time.process_time()
        for text in texts:
            read(text)
        return time.process_time() - began

    for name in "goemotions-dev", "bitext", "convabuse-dev":
        texts = [row["text"] for row in read_corpus(f"en/utterances/{name}.jsonl")]
        # The two take turns, so that a busy moment slows both. The best round is least disturbed.
        readers = ANALYZER.analyze, VADER.polarity_scores
        rounds = [[seconds(read, texts) for read in readers] for _ in range(ROUNDS)]
        ours, theirs = np.min(rounds, axis=0) / len(texts) * 1e6
        show(
            f"CPU an utterance, µs, {name}",
            f"{ours:.0f} ({ours / theirs:.2f} of VADER's)",
            f"{theirs:.0f}",
        )


def main():
    print("| Measure | VADER | kaoiro |\n|---|---|---|")
    measure_cpu()
    measure_polarity()
    measure_lines()
    measure_support()
    measure_languages()
    measure_ratings()


if __name__ == "__main__":
    main()
