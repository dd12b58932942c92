"""Train the objection model, and print its cross-validated AUC.

CORPORA=DIR python benchmarks/attitude_objections.py [--write]

It reads none of the chats that benchmarks/attitude.py measures on.
"""

import json
import os
import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from kaoiro.conversation.objection import HEADS, WEIGHTS, ObjectionModel, features
from kaoiro.conversation.reader import listed_cues
from mlask import Analyzer, tone
from mlask.tables import SHIPPED, read_table

DATA = Path(__file__).parent / "data"
LABELS = ("calm", *HEADS)
HEADER = """\
# format: 1
# The objection model's weights, made by benchmarks/attitude_objections.py. CC BY-SA 4.0.
# Learned from model-written text, RealPersonaChat (nu-dialogue) and NAIST's dialogues with a
# robot (Yoshino et al., LREC 2018), both CC BY-SA 4.0.
feature\tmild\tannoyed
"""


def written():
    path = DATA / "objections-train.tsv"
    return [(row["text"], row["label"], 1.0) for _, row in read_table(path, ("text", "label"))]


def in_support_chats():
    """Every other development chat. The pressures are fitted on the rest."""
    lines = (DATA / "support-dev.jsonl").read_text(encoding="utf-8").splitlines()
    for chat in map(json.loads, lines[::2]):
        texts = [turn["text"] for turn in chat["turns"] if turn["role"] == "user"]
        if chat["expect"] == "calm":
            yield from ((text, "calm", 1.0) for text in texts)
        elif chat["expect"] == "alarm":
            yield from ((text, "mild", 0.5) for text in texts[1:-1][-1:])
            yield from ((texts[-1], label, 0.5) for label in HEADS)


def borrowed():
    """The tone model's text, where anger in a post is about something else, and small talk."""
    for domain in ("support", "assistant", "social"):
        for _, row in read_table(SHIPPED / "training" / f"{domain}.tsv", ("text", "emotions")):
            if domain != "social" and "ikari" in row["emotions"]:
                yield row["text"], "annoyed", 0.5
            elif domain == "social" or "iya" not in row["emotions"]:
                yield row["text"], "calm", 0.5
    path = Path(os.environ["CORPORA"], "dialogues", "realpersonachat.jsonl")
    chats = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    texts = [turn["text"] for chat in chats for turn in chat["turns"]]
    for text in random.Random(0).sample(texts, 6000):
        yield text, "calm", 0.2
    path = Path(os.environ["CORPORA"], "utterances", "naist-train.jsonl")
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    texts = sorted({row["text"] for row in rows if row["polarity"] != "negative"})
    for text in texts:  # the only casual speech here that people wrote
        yield text, "calm", 0.25


def fit(examples):
    # Each text is also shown without its listed phrases: the model is for turns that have none.
    rows = [(each, label, weight / 2) for *both, label, weight, _ in examples for each in both]
    counts = Counter(name for present, *_ in examples for name in set(present))
    vectorizer = DictVectorizer()
    design = vectorizer.fit_transform(
        {
            name: n * tone.damping(len(present))
            for name, n in Counter(present).items()
            if counts[name] > 1
        }
        for present, _, _ in rows
    )
    model = LogisticRegression(C=2, max_iter=1000).fit(
        design, [LABELS.index(row[1]) for row in rows], sample_weight=[row[2] for row in rows]
    )
    table = np.column_stack([model.intercept_, model.coef_])
    names = [tone.BIAS, *vectorizer.feature_names_]
    pairs = zip(names, (table[1:] - table[0]).T.round(2), strict=True)
    return {name: complex(*pair) for name, pair in pairs if max(abs(pair)) >= 0.1}


def main():
    analyzer = Analyzer()

    def example(text, label, weight):
        analysis = analyzer.analyze(text)
        cues = listed_cues(analysis)[1]
        return features(analysis, cues), features(analysis, ()), label, weight, (analysis, cues)

    own = [example(*row) for row in written()]
    extra = [example(*row) for row in (*borrowed(), *in_support_chats())]
    labels = np.array([row[2] for row in own])
    scores = np.zeros(len(own))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(own, labels):
        model = ObjectionModel(fit([own[index] for index in train] + extra))
        scores[test] = [model.score(*own[index][-1]) for index in test]
    print(f"{len(own)} written turns, AUC {roc_auc_score(labels != 'calm', scores):.2f}")
    for label in LABELS:
        print(f"mean score of {label}: {scores[labels == label].mean():.2f}")
    if "--write" in sys.argv:
        rows = [f"{name}\t{w.real:g}\t{w.imag:g}\n" for name, w in fit(own + extra).items()]
        WEIGHTS.write_text(HEADER + "".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
