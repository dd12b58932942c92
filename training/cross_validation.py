"""Cross-validates a model on its training text, to choose constants without using a test set."""

import argparse
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from kaoiro.conversation.signal_model import SIGNAL_HEADS
from mlask import Analyzer, tone_fit
from mlask.lang import LANGUAGES
from mlask.lang.en import ENGLISH
from training import scores, tone
from training.corpora import Row, read_corpus, user_turns
from training.unseen import as_expected, score_unseen

_LEFT_OUT = ["social", "reviews", "support"]  # one model-written domain for each fold of tone


def validate_japanese_tone() -> None:
    """Each fold leaves out a third of NAIST's training dialogues and one model-written domain."""
    naist = read_corpus("utterances/naist-train.jsonl")
    customers, written = tone.training_half("asdc"), tone.model_written("ja")
    calm = tone_fit.calm_examples(user_turns(customers[::2]))
    calm += tone_fit.small_talk_examples(user_turns(tone.training_half("realpersonachat")))
    unseen_calm = user_turns(customers[1::2])
    rows, readings = [], []
    for fold, domain in enumerate(_LEFT_OUT):
        examples = tone.naist_examples(row for row in naist if _fold_of(row) != fold) + calm
        examples += [each for name, text in written.items() if name != domain for each in text]
        with tempfile.TemporaryDirectory() as directory:
            tone_fit.write(tone_fit.fit(examples), path := Path(directory, "tone.tsv"))
            analyzer = Analyzer(tone=path)
        held = [row for row in naist if _fold_of(row) == fold and row["role"] == "user"]
        rows += held
        readings += scores.read_all(analyzer, (row["text"] for row in held))
        unseen = [example._asdict() for example in written[domain]]
        f1 = scores.polarity_f1(unseen, scores.read_all(analyzer, (r["text"] for r in unseen)))
        share = scores.negative_share(unseen_calm, scores.read_all(analyzer, unseen_calm))
        print(f"without {domain}: polarity macro-F1 there {f1:.3f}; calm as negative {share:.3f}")
    print(f"NAIST: polarity macro-F1 {scores.polarity_f1(rows, readings):.3f}", end="; ")
    print(f"emotion micro-F1 {scores.emotion_f1(rows, readings):.3f}")


def _fold_of(row: Row) -> int:
    return zlib.crc32(row["dialogue"].encode()) % len(_LEFT_OUT)


def validate_english_tone() -> None:
    """Each fold leaves out a third of GoEmotions' training part and one model-written domain."""
    comments, written = (
        read_corpus("en/utterances/goemotions-train.jsonl"),
        tone.model_written("en"),
    )
    for fold, domain in enumerate(("companies", "support")):
        examples = tone.goemotions_examples(r for at, r in enumerate(comments) if at % 3 != fold)
        examples += [each for name, text in written.items() if name != domain for each in text]
        with tempfile.TemporaryDirectory() as directory:
            weights = tone.fit("en", examples)
            tone_fit.write(weights, path := Path(directory, "tone.tsv"), ENGLISH)
            analyzer = Analyzer(tone=path, language="en")
        unseen = [example._asdict() for example in written[domain]]
        for name, rows in ("GoEmotions", comments[fold::3]), (domain, unseen):
            f1 = scores.polarity_f1(rows, scores.read_all(analyzer, (row["text"] for row in rows)))
            print(f"without {domain}: polarity macro-F1 on {name} {f1:.3f}")


def validate_signals(language: str) -> None:
    """Each fold leaves out a third of the briefs and of the bots, for all three layers."""
    given, right, labelled = Counter[str](), Counter[str](), Counter[str]()
    expected = defaultdict[str, list[bool]](list)
    for (chat, _), outcomes, _ in score_unseen(language):
        if not chat.is_written:
            continue
        expected[chat.expect].append(as_expected(chat.expect, outcomes))
        for turn, outcome in zip(chat.turns, outcomes, strict=True):
            role, shown = turn.reading[0].role, {signal.name for signal in outcome.signals}
            for head in turn.known.intersection(SIGNAL_HEADS[role]):
                name = f"{role}_{head}"
                given[name] += name in shown
                labelled[name] += head in turn.labels
                right[name] += name in shown and head in turn.labels
    for name in sorted(labelled):
        precision, recall = right[name] / (given[name] or 1), right[name] / labelled[name]
        print(f"{name}: precision {precision:.2f}, recall {recall:.2f}")
    for expect, hits in expected.items():
        print(f"{expect} chats as expected: {sum(hits) / len(hits):.0%} of {len(hits):,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m training.cross_validation", description=__doc__)
    parser.add_argument("model", choices=["tone", "signals"])
    parser.add_argument("--language", choices=LANGUAGES, default="ja")
    arguments = parser.parse_args()
    if arguments.model == "signals":
        validate_signals(arguments.language)
    else:
        {"ja": validate_japanese_tone, "en": validate_english_tone}[arguments.language]()
