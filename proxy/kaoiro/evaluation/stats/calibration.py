"""Fitting a profile to logs: the alarm threshold, and the attitude weights if there are ratings."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy import optimize, stats
from sklearn.model_selection import GroupKFold

from kaoiro.conversation import (
    SIGNALS,
    Affect,
    Outcome,
    Policy,
    Profile,
    Role,
    Signal,
    State,
    Turn,
    start,
    step,
)
from kaoiro.conversation.profile import HIGHEST_THRESHOLD
from kaoiro.conversation.scores import IMPRESSION_DECAY
from kaoiro.errors import UsageError
from kaoiro.evaluation.scoring import Scored
from kaoiro.evaluation.stats.samples import listed, refuse_replayed

FEWEST = 20
FEWEST_RATED = 40
_MOST = 10_000  # conversations; a sample of that size fixes a 5% share to within half a point
_FOLDS = 5
_LOWEST_THRESHOLD = 0.3  # below it, one faint sign would alarm
_SPREAD = 0.5  # the impression that stands for one standard deviation of the ratings
_CAUTION = 10.0  # the ridge penalty: the present weights count as about 10 rated conversations

Values = NDArray[np.float64]


class SignalTrace(NamedTuple):
    """A conversation cut down to its signals."""

    turns: tuple[Turn, ...]
    ratings: dict[str, float]
    person: Hashable


class Refit(Struct, frozen=True):
    """Spearman's rho of attitude with the rating, on conversations left out of each fit."""

    rating: str
    conversations: int
    before: float
    after: float
    gain_low: float
    gain_high: float
    adopted: bool


class Calibration(Struct, frozen=True):
    profile: Profile
    conversations: int
    wanted_share: float
    threshold_before: float
    share_before: float
    share: float
    refit: Refit | None
    notes: list[str]


def trace_of(scored: Scored) -> SignalTrace:
    turns = [
        Turn(
            each.turn.role,
            each.turn.length,
            Affect(foreign=each.turn.affect.foreign),
            signals=tuple(Signal(signal.name, signal.strength) for signal in each.outcome.signals),
        )
        for each in scored.turns
    ]
    return SignalTrace(tuple(turns), scored.ratings, scored.user or (scored.agent, scored.id))


def replay(trace: SignalTrace, profile: Profile) -> Iterator[tuple[State, Outcome]]:
    policy = Policy(profile=profile, rules=())
    state = start("", policy)
    for turn in trace.turns:
        state, outcome = step(state, turn, policy)
        yield state, outcome


def final_attitudes(traces: Iterable[SignalTrace], profile: Profile) -> Values:
    return np.array([[*replay(trace, profile)][-1][1].attitude for trace in traces])


def peaks(traces: Iterable[SignalTrace], profile: Profile) -> Values:
    """Each conversation's highest pressure: it alarms at any threshold up to that."""
    never = replace(profile, threshold=HIGHEST_THRESHOLD)
    return np.array([max(state.drift.pressure for state, _ in replay(c, never)) for c in traces])


def threshold_for(pressures: Values, share: float) -> float:
    """The lowest threshold at which at most this share alarms, or as near to that as one gets."""
    allowed = int(share * len(pressures) + 1e-9)
    ordinary = np.sort(pressures[pressures < HIGHEST_THRESHOLD])[::-1]
    place = max(allowed - (len(pressures) - len(ordinary)), 0)  # outbursts always alarm
    first_spared = float(ordinary[place]) if place < len(ordinary) else 0.0
    return max(round(first_spared + 0.001, 3), _LOWEST_THRESHOLD)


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


def calibrate(
    conversations: Iterable[Scored],
    prior: Profile,
    share: float,
    rating: str | None = None,
    agents: Sequence[str] = (),
) -> Calibration:
    if not 0 < share < 1:
        raise UsageError(f"--alarm-share lies between 0 and 1, such as 0.05 for 5%; not {share:g}")
    traces, rated, total, judged = _sample(conversations, agents)
    if total < FEWEST:
        raise UsageError(
            f"calibrating needs at least {FEWEST} conversations in which the user speaks Japanese, "
            f"and the logs hold {total}"
        )
    notes = []
    if judged:
        notes.append(
            f"The judge read {judged:,} of the conversations. Its verdicts are left out here, and "
            "its alarms come on top of this share."
        )
    if total > len(traces):
        notes.append(f"The threshold rests on a random {len(traces):,} of the conversations.")
    profile, refit = _refit(rated, prior, rating, notes)

    pressures = peaks(traces, profile)
    threshold = threshold_for(pressures, share)
    reached = float((pressures >= threshold).mean())
    if reached > share:
        notes.append(f"{reached:.1%} hold an outburst, which alarms at any threshold.")
    elif threshold == _LOWEST_THRESHOLD and reached < share:
        notes.append("Few conversations show any trouble, so the threshold is the lowest allowed.")
    if share * len(traces) < 10:
        notes.append("The threshold rests on fewer than 10 alarms; more logs would steady it.")
    note = f"Calibrated on {total} conversations, for {share:.1%} of them to alarm."
    return Calibration(
        profile=replace(profile, threshold=threshold, note=note),
        conversations=total,
        wanted_share=share,
        threshold_before=prior.threshold,
        share_before=float((pressures >= prior.threshold).mean()),
        share=reached,
        refit=refit,
        notes=notes,
    )


class _Reservoir(list[SignalTrace]):
    """A seeded random sample of bounded size."""

    def __init__(self) -> None:
        self.seen = 0
        self._random = random.Random(0)

    def offer(self, trace: SignalTrace) -> None:
        self.seen += 1
        if len(self) < _MOST:
            self.append(trace)
        elif (place := self._random.randrange(self.seen)) < _MOST:
            self[place] = trace


def _sample(
    conversations: Iterable[Scored], agents: Sequence[str]
) -> tuple[list[SignalTrace], list[SignalTrace], int, int]:
    # Few users leave a rating, so rated conversations are sampled apart from the rest.
    everyone, rated = _Reservoir(), _Reservoir()
    known: set[str] = set()
    judged = 0
    for scored in conversations:
        refuse_replayed(scored)
        known.add(scored.agent)
        if scored.engagement is not None and (not agents or scored.agent in agents):
            trace = trace_of(scored)
            everyone.offer(trace)
            judged += bool(scored.verdicts)
            if trace.ratings:
                rated.offer(trace)
    if unknown := set(agents) - known:
        raise UsageError(f"the logs have no agent {min(unknown)!r}, only {listed(sorted(known))}")
    return everyone, rated, everyone.seen, judged


def _choose_rating(traces: Sequence[SignalTrace], wanted: str | None) -> str | None:
    names = Counter(name for trace in traces for name in trace.ratings)
    found = listed(names) or "none"
    if wanted is not None and wanted not in names:
        raise UsageError(f"no conversation has the rating {wanted!r}; the logs have: {found}")
    if wanted is None and len(names) > 1 and "overall" not in names:
        raise UsageError(f"the logs have several ratings; choose one with --rating: {found}")
    return wanted or ("overall" if "overall" in names else next(iter(names), None))


def _refit(
    traces: Sequence[SignalTrace], prior: Profile, wanted: str | None, notes: list[str]
) -> tuple[Profile, Refit | None]:
    name = _choose_rating(traces, wanted)
    if name is None:
        notes.append("The logs have no ratings, so the weights stay as they are.")
        return prior, None
    traces = [trace for trace in traces if name in trace.ratings]
    ratings = np.array([trace.ratings[name] for trace in traces])
    people: dict[Hashable, int] = {}
    groups = [people.setdefault(trace.person, len(people)) for trace in traces]
    if len(traces) < FEWEST_RATED or len(people) < _FOLDS or not np.ptp(ratings):
        notes.append(
            f"Refitting the weights needs {FEWEST_RATED} rated conversations, from {_FOLDS} users "
            f"or more, with ratings that differ; the logs have {len(traces)} from {len(people)}."
        )
        return prior, None

    before, after = final_attitudes(traces, prior), np.zeros(len(traces))
    for train, test in GroupKFold(_FOLDS).split(ratings, groups=groups):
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
