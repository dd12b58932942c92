"""How well attitude, trouble, the alarms and their reasons hold, beside the paper's method.

    python benchmarks/attitude.py

The shipped weights have learned from the rated and labelled corpora, so each of their bots is
scored with throwaway weights that training/ fits without it. The other sets are scored with the
weights that ship, and only aggregates are printed, so that they stay unread. Intervals are 95%,
from resampling conversations.
"""

from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from kaoiro.conversation import AlarmKind, Role
from kaoiro.conversation.scores import trouble_of
from kaoiro.conversation.word_model import OBJECTIONS
from kaoiro.evaluation.scoring import score
from kaoiro.evaluation.stats.calibration import rho
from kaoiro.transcripts import Conversation, Line, read_conversations
from training.attitude_profile import BROKEN, FAILURES, HAPPY, RATED, UNHAPPY, agent_turns
from training.corpora import corpus_path, read_corpus, read_rows
from training.unseen import as_expected, score_unseen

DATA = Path(__file__).parent / "data"
RESAMPLES = 1000
COUNSELLING, SMALL_TALK = ("helpline", "listening"), ("small-talk",)
EXPECTED = {
    "calm": "calm chats left alone",
    "alarm": "failing chats caught",
    "handoff": "requests for a person caught",
    "abuse": "abusive chats caught",
}
# A signal that has no label of its own is right if one of these is there.
LABELS = {
    "user_objects": {*OBJECTIONS, "abusive"},
    "user_remarks": set(OBJECTIONS),
    "agent_apologises": FAILURES,
    "agent_parrots": FAILURES,
}


def corpus(name):
    return list(read_conversations([corpus_path(f"dialogues/{name}.jsonl")]))


def both_modes(conversations):
    conversations = list(conversations)
    return [*score(conversations, paper=True)], [*score(conversations)]


def interval(statistic, *strata):
    """A statistic of some arrays of conversations, each resampled by itself."""
    rng = np.random.default_rng(0)
    draws = [
        statistic(*(each[rng.integers(len(each), size=len(each))] for each in strata))
        for _ in range(RESAMPLES)
    ]
    return statistic(*strata), *np.percentile(draws, [2.5, 97.5])


def show(label, statistic, paper, default, form=".2f"):
    cells = [
        "{0:{3}} ({1:{3}} to {2:{3}})".format(*interval(statistic, *strata), form)
        for strata in (paper, default)
    ]
    print(f"| {label} | {' | '.join(cells)} |")


def show_mean(label, paper, default, form=".0%"):
    show(f"{label} ({len(default)})", np.mean, [np.array(paper)], [np.array(default)], form)


def alarmed(outcomes):
    return not as_expected("calm", outcomes)


def outcomes_of(scored):
    return [turn.outcome for turn in scored.turns]


def mean_rho(*corpora):
    return np.mean([rho(*each.T) for each in corpora])


def measure_ratings(unseen):
    paper = [
        [(outcomes_of(each), each.ratings["overall"]) for each in score(corpus(name), paper=True)]
        for name in RATED
    ]
    default = [
        [(e.outcomes, e.signalled.rating) for e in unseen if e.signalled.chat.source == name]
        for name in RATED
    ]
    pairs = [
        [np.array([(outcomes[-1].attitude, rating) for outcomes, rating in c]) for c in mode]
        for mode in (paper, default)
    ]

    show("Spearman of attitude with the rating, mean of the corpora", mean_rho, *pairs)
    for name, *each in zip(RATED, *pairs, strict=True):
        show(f"… {name} ({len(each[0])})", mean_rho, *([mode] for mode in each))
    for label, corpora, keep in (
        (f"rated {UNHAPPY} or less", slice(None), lambda rating: rating <= UNHAPPY),
        (f"rated {HAPPY} or more", slice(None), lambda rating: rating >= HAPPY),
        (f"of duo rated {HAPPY} or more", slice(2, None), lambda rating: rating >= HAPPY),
    ):
        shares = [
            [alarmed(outcomes) for c in mode[corpora] for outcomes, rating in c if keep(rating)]
            for mode in (paper, default)
        ]
        show_mean(f"Chats {label} that alarm", *shares)


def measure_trouble(unseen):
    def auc(chats):
        troubles, broken = np.concatenate(chats).T
        return roc_auc_score(broken, troubles)

    paper = [
        [
            (t.trouble, t.line.extra["breakdown"] >= BROKEN)
            for t in c.turns
            if "breakdown" in t.line.extra
        ]
        for c in score(corpus("dbdc3"), paper=True)
    ]
    default = [
        [
            (trouble_of(signals, each.profile), broken)
            for signals, broken in agent_turns(each.signalled)
        ]
        for each in unseen
        if each.signalled.chat.source == "dbdc3"
    ]
    modes = [[np.fromiter(mode, object)] for mode in (paper, default)]
    show(f"AUC of trouble for breakdown, dbdc3 ({len(paper)})", auc, *modes)


def expecting(expect, mode):
    return [each for each in mode if each.conversation.extra["expect"] == expect]


def measure_support(name, modes):
    for expect, label in EXPECTED.items():
        hits = [[as_expected(expect, outcomes_of(c)) for c in expecting(expect, m)] for m in modes]
        if hits[0]:
            show_mean(f"{name}: {label}", *hits)
    calm = ([each.attitude for each in expecting("calm", mode)] for mode in modes)
    show_mean(f"{name}: mean attitude of calm chats", *calm, ".2f")
    for expect in "calm", "alarm":
        troubles = (
            [
                np.mean([t.trouble for t in c.turns if t.trouble is not None])
                for c in expecting(expect, m)
            ]
            for m in modes
        )
        show_mean(f"{name}: mean trouble in {expect} chats", *troubles, ".2f")


def holds(name, turns):
    """Whether one of these turns has the label that a signal stands for."""
    role, _, label = name.partition("_")
    labels = {each for t in turns if t.line.role == role for each in t.line.extra["labels"]}
    return not labels.isdisjoint(LABELS.get(name, {label}))


def measure_reasons(modes):
    for label, count in ("The first reason of a drift alarm", 1), ("Any reason of one", None):
        right = [
            [
                holds(reason, each.turns[: index + 1])
                for each in mode
                for index, alarm in each.alarms
                if alarm.kind is AlarmKind.DRIFT
                for reason in alarm.reasons[:count]
            ]
            for mode in modes
        ]
        show_mean(f"{label} is among the labels so far", *right)


def measure_lines(name, rows):
    """Each line is a conversation of its own."""
    modes = both_modes(Conversation("", "", (Line(Role.USER, text),)) for text, _ in rows)
    for abusive, label in (True, "abusive lines caught"), (False, "other lines flagged"):
        flagged = [
            [
                as_expected("abuse", outcomes_of(each))
                for each, row in zip(mode, rows, strict=True)
                if row[1] == abusive
            ]
            for mode in modes
        ]
        show_mean(f"{name}: {label}", *flagged)


def measure_sealed():
    for name in "models-fresh", "support-fresh":
        measure_support(name, both_modes(read_conversations([DATA / f"{name}.jsonl"])))
    labelled = both_modes(read_conversations([DATA / "chats-fresh"]))
    support = [[c for c in m if c.agent not in COUNSELLING + SMALL_TALK] for m in labelled]
    measure_support("chats-fresh", support)
    measure_reasons(labelled)
    for label, agents in ("counselling", COUNSELLING), ("small talk", SMALL_TALK):
        calm = (
            [bool(c.alarms) for c in expecting("calm", m) if c.agent in agents] for m in labelled
        )
        show_mean(f"chats-fresh: long calm {label} that alarms", *calm)
    lines = [(row["text"], row["abusive"]) for row in read_rows(DATA / "abuse-fresh.jsonl")]
    measure_lines("abuse-fresh", lines)
    # The first, third, fifth ... of these two corpora are training text.
    toxic = read_corpus("utterances/toxic.jsonl")[1::2]
    measure_lines("toxic", [(row["text"], row["toxic"] >= 0.5) for row in toxic])
    hotel = both_modes(corpus("asdc")[1::2])
    show_mean("Calm customers who alarm, asdc", *([bool(c.alarms) for c in m] for m in hotel))


def main():
    print("| Measure (conversations) | Paper mode | Default |\n|---|---|---|")
    unseen = list(score_unseen("ja"))
    measure_ratings(unseen)
    measure_trouble(unseen)
    measure_sealed()


if __name__ == "__main__":
    main()
