"""How well a judge's attitude agrees with users' own ratings, from a batch's answers.

    kaoiro judge corpora/dialogues/{dslc3-*,duo}.jsonl --model NAME --requests requests.jsonl
    python -m benchmarks.judge output.jsonl

Only the conversations that have an answer count. Intervals are 95%, from resampling them.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.attitude import corpus, interval, mean_rho
from kaoiro.conversation.verdict_step import DRIFT_ATTITUDE
from kaoiro.evaluation.judging.batch import read_answers
from kaoiro.evaluation.judging.cases import Case
from kaoiro.judge.options import PromptOptions
from training.attitude_profile import HAPPY, RATED, UNHAPPY


def main():
    cases = {name: [*map(Case, corpus(name))] for name in RATED}
    every = [case for each in cases.values() for case in each]
    verdicts = read_answers(every, PromptOptions(), map(Path, sys.argv[1:]), print)
    pairs = {
        name: np.array(
            [
                (verdicts[c.id].attitude, c.conversation.ratings["overall"])
                for c in each
                if c.id in verdicts
            ]
        )
        for name, each in cases.items()
    }
    for label, strata in ("mean", pairs.values()), *((name, [p]) for name, p in pairs.items()):
        figures = "{:.2f} ({:.2f} to {:.2f})".format(*interval(mean_rho, *strata))
        print(f"Spearman, {label} ({sum(map(len, strata))}): {figures}")
    attitudes, ratings = np.vstack([*pairs.values()]).T
    for label, chosen in (
        (f"{UNHAPPY} or less", ratings <= UNHAPPY),
        (f"{HAPPY} or more", ratings >= HAPPY),
    ):
        share = np.mean(attitudes[chosen] <= DRIFT_ATTITUDE)
        print(f"Chats rated {label} that the verdict alarms ({chosen.sum()}): {share:.0%}")


if __name__ == "__main__":
    main()
