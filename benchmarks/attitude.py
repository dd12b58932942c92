"""How well attitude, trouble and the alarms agree with people, beside the paper's method.

CORPORA=DIR python benchmarks/attitude.py [--write]

Every figure on a rated or labelled corpus comes from a profile fitted without that bot.
--write fits one on all bots, and ships it. Intervals are 95%, by resampling conversations.
"""

import os
import sys
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy import optimize, special
from sklearn.metrics import roc_auc_score

from kaoiro.conversation import SIGNALS, AlarmKind, Role, load_profile
from kaoiro.evaluation.calibration import (
    chat_of,
    fit_attitude,
    peaks,
    rho,
    threshold_for,
)
from kaoiro.evaluation.scoring import score
from kaoiro.transcripts import read_conversations
from mlask.tables import SHIPPED

RATED = ("dslc3-open", "dslc3-situation", "duo")
DATA = Path(__file__).parent / "data"
# The threshold is the lowest that alarms on no more than these shares of the training chats.
HAPPY_SHARE = 0.07
CALM_SUPPORT_SHARE = 0.04
RESAMPLES = 1000


def load(name):
    own = DATA / f"{name}.jsonl"
    path = own if own.exists() else Path(os.environ["CORPORA"], "dialogues", f"{name}.jsonl")
    return list(read_conversations([path]))


def prior():
    """Only the pressures are set by hand, on support-dev. The fits start from multiples of them."""
    shipped = load_profile()
    weights = {
        name: replace(each, attitude=-0.4 * each.pressure, trouble=1.5 * each.pressure)
        for name, each in shipped.weights.items()
    }
    weights["agent_fails"] = replace(weights["agent_fails"], trouble=4.0)  # no corpus has errors
    return replace(shipped, weights=weights)


def ratings_of(scored):
    return np.array([each.ratings["overall"] for each in scored])


def fit_ratings(corpora, calm_support, without=None):
    kept = [[each for each in corpus if each.agent != without] for corpus in corpora]
    profile = fit_attitude([([*map(chat_of, each)], ratings_of(each)) for each in kept], prior())
    happy = [chat_of(each) for corpus in kept for each in corpus if each.ratings["overall"] >= 4]
    threshold = max(
        threshold_for(peaks(happy, profile), HAPPY_SHARE),
        threshold_for(peaks(calm_support, profile), CALM_SUPPORT_SHARE),
    )
    return replace(profile, threshold=threshold)


def labelled_turns(scored):
    """Each labelled agent turn, the signals that its trouble rests on, and its label."""
    for index, turn in enumerate(scored.turns):
        if "breakdown" in turn.line.extra:
            reaction = [t for t in scored.turns[index + 1 : index + 2] if t.line.role is Role.USER]
            signals = {s.name: s.strength for t in (turn, *reaction) for s in t.outcome.signals}
            yield turn, signals, float(turn.line.extra["breakdown"])


def fit_trouble(scored, profile):
    """Logistic regression toward the prior, each weight held to its sign."""
    names = list(profile.weights)
    turns = [each for chat in scored for each in labelled_turns(chat)]
    design = np.array([[1.0, *(signals.get(name, 0) for name in names)] for _, signals, _ in turns])
    broken = np.array([share >= 0.5 for *_, share in turns])
    start = np.array([0.0, *(prior().weights[name].trouble for name in names)])

    def loss(weights):
        logits, moved = design @ weights, weights - start
        value = np.logaddexp(0, logits).sum() - logits @ broken + moved @ moved / 2
        return value, design.T @ (special.expit(logits) - broken) + moved

    bounds = [(None, None), *((None, 0) if SIGNALS[name].good else (0, None) for name in names)]
    _, *fitted = optimize.minimize(loss, start, jac=True, bounds=bounds).x.round(2).tolist()
    weights = {
        name: replace(profile.weights[name], trouble=value + 0.0)
        for name, value in zip(names, fitted, strict=True)
    }
    # The bias is not taken: more than half of these bots' turns fail, unlike a working agent's.
    return replace(profile, weights=weights)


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


def show_share(label, paper, default):
    show(f"{label} ({len(paper)})", np.mean, [np.array(paper)], [np.array(default)], ".0%")


def left_out(conversations, fit):
    """Each conversation, scored with a profile that never saw its bot."""
    return [
        scored
        for bot in dict.fromkeys(each.agent for each in conversations)
        for scored in score([each for each in conversations if each.agent == bot], profile=fit(bot))
    ]


def measure_ratings(raw, scored, calm_support):
    # The three variants in duo are one model, so they are left out together.
    def fit(bot):
        others = [
            corpus for corpus in scored if not (bot.startswith("gpt") and bot in agents(corpus))
        ]
        return fit_ratings(others, calm_support, bot)

    def agents(corpus):
        return {each.agent for each in corpus}

    modes = [[*score(each, paper=True)] for each in raw], [left_out(each, fit) for each in raw]
    pairs = [
        [np.array([(each.attitude, each.ratings["overall"]) for each in corpus]) for corpus in mode]
        for mode in modes
    ]

    def mean_rho(*corpora):
        return np.mean([rho(*each.T) for each in corpora])

    show("Spearman of attitude with the rating, mean of the corpora", mean_rho, *pairs)
    for name, paper, default in zip(RATED, *pairs, strict=True):
        show(f"… {name} ({len(paper)})", mean_rho, [paper], [default])
    for label, keep in (("2 or less", lambda r: r <= 2), ("4 or more", lambda r: r >= 4)):
        alarmed = [
            [bool(c.alarms) for corpus in mode for c in corpus if keep(c.ratings["overall"])]
            for mode in modes
        ]
        show_share(f"Chats rated {label} that alarm", *alarmed)


def measure_trouble(raw, scored):
    def fit(bot):
        return fit_trouble([each for each in scored if each.agent != bot], prior())

    def auc(chats):
        troubles, broken = np.concatenate(chats).T
        return roc_auc_score(broken, troubles)

    modes = []
    for mode in ([*score(raw, paper=True)], left_out(raw, fit)):
        chats = np.empty(len(mode), dtype=object)
        for index, chat in enumerate(mode):
            chats[index] = [(turn.trouble, share >= 0.5) for turn, _, share in labelled_turns(chat)]
        modes.append([chats])
    show(f"AUC of trouble for breakdown, dbdc3 ({len(raw)})", auc, *modes)


def as_expected(scored):
    kinds = {alarm.kind for _, alarm in scored.alarms}
    expect = scored.conversation.extra["expect"]
    wanted = {"handoff": AlarmKind.HANDOFF_REQUEST, "abuse": AlarmKind.ABUSE}
    return not kinds if expect == "calm" else wanted.get(expect, AlarmKind.DRIFT) in kinds


def measure_support(name, profile):
    """Aggregates only, so that a fresh set stays unread."""
    raw = load(name)
    modes = [*score(raw, paper=True)], [*score(raw, profile=profile)]
    for expect, label in (
        ("alarm", "failing chats caught"),
        ("handoff", "requests for a person caught"),
        ("calm", "calm chats left alone"),
    ):
        hits = [
            [as_expected(each) for each in mode if each.conversation.extra["expect"] == expect]
            for mode in modes
        ]
        show_share(f"{name}: {label}", *hits)


def main():
    raw = [load(name) for name in RATED]
    scored = [[*score(each)] for each in raw]
    calm_support = [
        chat_of(each)
        for each in score(load("support-dev"))
        if each.conversation.extra["expect"] == "calm"
    ]
    breakdowns = load("dbdc3")
    labelled = [*score(breakdowns)]
    profile = load_profile()
    if "--write" in sys.argv:
        profile = fit_trouble(labelled, fit_ratings(scored, calm_support))
        (SHIPPED / "profile.json").write_bytes(profile.to_json())

    print("| Measure (conversations) | Paper mode | Default |\n|---|---|---|")
    measure_ratings(raw, scored, calm_support)
    measure_trouble(breakdowns, labelled)
    calm = load("asdc")
    modes = score(calm, paper=True), score(calm, profile=profile)
    show_share("Calm customers who alarm, asdc", *([bool(c.alarms) for c in m] for m in modes))
    if "--fresh" in sys.argv:
        measure_support("support-fresh", profile)
    measure_support("support-dev", profile)


if __name__ == "__main__":
    main()
