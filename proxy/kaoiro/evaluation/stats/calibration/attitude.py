"""Fitting the attitude weights to ratings, and testing the fit on held-out conversations."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import optimize, stats
from sklearn.model_selection import GroupKFold

from kaoiro.conversation import SIGNALS, Profile, Role
from kaoiro.conversation.scores import IMPRESSION_DECAY
from kaoiro.errors import UsageError
from kaoiro.evaluation.stats.calibration.traces import (
    FOLDS,
    SignalTrace,
    Values,
    final_attitudes,
    people_of,
)
from kaoiro.evaluation.stats.samples import listed

FEWEST_RATED = 40
_SPREAD = 0.5  # the impression that stands for one standard deviation of the ratings
_CAUTION = 10.0  # the ridge penalty: the present weights count as about 10 rated conversations


class Refit(Struct, frozen=True):
    """Spearman's rho of attitude with the rating, on conversations left out of each fit."""

    rating: str
    conversations: int
    before: float
    after: float
    gain_low: float
    gain_high: float
    adopted: bool


def fit_attitude(
    cohorts: Sequence[tuple[Sequence[SignalTrace], Values]],
    prior: Profile,
    caution: float = _CAUTION,
) -> Profile:
    """Ridge regression toward the prior's weights. A weight may not change its sign.

    A cohort is some conversations with their ratings, on a scale of its own.
    """
    names = list(prior.weights)
    rows, targets = [], []
    for traces, ratings in cohorts:
        exposure = np.array([_exposure(trace, names) for trace in traces])
        rows.append(exposure - exposure.mean(axis=0))
        targets.append(_SPREAD * (ratings - ratings.mean()) / (ratings.std() or 1.0))
    pull = np.sqrt(caution)
    rows.append(pull * np.eye(len(names)))
    targets.append(pull * np.array([prior.weights[name].attitude for name in names]))
    good = np.array([SIGNALS[name].good for name in names])
    bounds = np.where(good, 0, -2), np.where(good, 2, 0)
    fitted = optimize.lsq_linear(np.vstack(rows), np.concatenate(targets), bounds, "bvls").x
    weights = {
        name: replace(prior.weights[name], attitude=round(float(value), 3) + 0.0)
        for name, value in zip(names, fitted, strict=True)
    }
    return replace(prior, weights=weights)


def _exposure(trace: SignalTrace, names: Sequence[str]) -> list[float]:
    """Each signal's summed strength at the end of the conversation, after its decay."""
    totals = dict.fromkeys(names, 0.0)
    fading = 1.0
    for turn in reversed(trace.turns):
        if turn.affect.foreign:
            continue
        for signal in turn.signals or ():
            if signal.name in totals:
                totals[signal.name] += fading * signal.strength
        if turn.role is Role.USER:
            fading *= IMPRESSION_DECAY
    return list(totals.values())


def rho(x: Values, y: Values, axis: int = -1) -> Values:
    """Spearman's rho along an axis; 0 where one side never varies."""
    a, b = (stats.rankdata(each, axis=axis) for each in (x, y))
    a, b = (each - each.mean(axis, keepdims=True) for each in (a, b))
    scale = np.sqrt((a * a).sum(axis) * (b * b).sum(axis))
    return np.asarray((a * b).sum(axis) / np.maximum(scale, 1e-12))


def _choose_rating(traces: Sequence[SignalTrace], wanted: str | None) -> str | None:
    names = Counter(name for trace in traces for name in trace.ratings)
    found = listed(names) or "none"
    if wanted is not None and wanted not in names:
        raise UsageError(f"no conversation has the rating {wanted!r}; the logs have: {found}")
    if wanted is None and len(names) > 1 and "overall" not in names:
        raise UsageError(f"the logs have several ratings; choose one with --rating: {found}")
    return wanted or ("overall" if "overall" in names else next(iter(names), None))


def refit_attitude(
    traces: Sequence[SignalTrace], prior: Profile, wanted: str | None, notes: list[str], called: str
) -> tuple[Profile, Refit | None]:
    """`called` is what the notes call the attitude weights."""
    name = _choose_rating(traces, wanted)
    if name is None:
        notes.append(f"The logs have no ratings, so the {called} stay as they are.")
        return prior, None
    traces = [trace for trace in traces if name in trace.ratings]
    ratings = np.array([trace.ratings[name] for trace in traces])
    groups = people_of(traces)
    people = set(groups)
    if len(traces) < FEWEST_RATED or len(people) < FOLDS or not np.ptp(ratings):
        notes.append(
            f"Refitting the {called} needs {FEWEST_RATED} rated conversations, from {FOLDS} "
            f"users or more, with ratings that differ; the logs have {len(traces)} from "
            f"{len(people)}."
        )
        return prior, None

    before, after = final_attitudes(traces, prior), np.zeros(len(traces))
    for train, test in GroupKFold(FOLDS).split(ratings, groups=groups):
        fitted = fit_attitude([([traces[index] for index in train], ratings[train])], prior)
        after[test] = final_attitudes([traces[index] for index in test], fitted)
    low, high = stats.bootstrap(
        (before, after, ratings),
        lambda old, new, rated, axis: rho(new, rated, axis) - rho(old, rated, axis),
        paired=True,
        n_resamples=1000,
        batch=50,
        method="percentile",
        random_state=0,
    ).confidence_interval
    old, new = float(rho(before, ratings)), float(rho(after, ratings))
    # The new weights are used only if the gain's 95% interval lies above 0.
    adopted = bool(low > 0 and new > 0)
    if old < -0.1:
        notes.append(f"Attitude runs against {name!r}. Is a high rating a good one?")
    profile = fit_attitude([(traces, ratings)], prior) if adopted else prior
    return profile, Refit(name, len(traces), old, new, float(low), float(high), adopted)
