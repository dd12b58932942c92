"""Fitting the drift threshold and the pressure weights to labels.

A conversation alarms when its peak reaches the threshold. That step has no slope to follow, so the
fit smooths it into a chance, and minimises the Brier score with a ridge penalty toward the prior.
The Brier score is bounded: a user who gave one star and showed nothing cannot drag the threshold
down, as they would with the log loss.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from scipy import optimize, special

from kaoiro.conversation import SIGNALS, Profile, Role
from kaoiro.conversation.drift import PRESSURE_DECAY
from kaoiro.conversation.profile import HIGHEST_THRESHOLD
from kaoiro.evaluation.stats.calibration.feedback import Labelled
from kaoiro.evaluation.stats.calibration.traces import SignalTrace, Values, peaks, replay

LOWEST_THRESHOLD = 0.3  # below it, one faint sign would alarm
_STEEPNESS = 4.0  # a peak of half the threshold is a chance of 6%, and one of twice it 94%
_CAUTION = 10.0  # the ridge penalty: moving a weight by 0.3 must put about one label right
_LARGEST = 5.0  # several times the shipped threshold; a fit has no use for more


def fit_pressure(labelled: Sequence[Labelled], prior: Profile, *, only_quieter: bool) -> Profile:
    """No weight changes its sign. With `only_quieter`, no conversation's pressure can rise."""
    # An outburst alarms whatever the profile, so its label says nothing about the weights.
    ordinary = peaks((each.trace for each in labelled), prior) < HIGHEST_THRESHOLD
    labelled = [each for each, kept in zip(labelled, ordinary, strict=True) if kept]
    if not labelled:
        return prior
    names = list(prior.weights)
    exchanges = [_exchanges(each.trace, prior) for each in labelled]
    order = np.argsort([-len(each) for each in exchanges], kind="stable")
    rounds = _by_round([exchanges[index] for index in order])
    labels = np.array([labelled[index].should_alarm for index in order])
    present = np.array([*(prior.weights[name].pressure for name in names), prior.threshold])

    def loss(values: Values) -> tuple[float, Values]:
        weights, threshold = values[:-1], values[-1]
        exposure = _exposure_at_peak(rounds, weights)
        peak = np.maximum(exposure @ weights, 1e-9)
        chance = special.expit(_STEEPNESS * np.log(peak / threshold))
        error, moved = chance - labels, values - present
        slope = 2 * error * _STEEPNESS * chance * (1 - chance)
        gradient = np.append((slope / peak) @ exposure, -slope.sum() / threshold)
        return error @ error + _CAUTION * moved @ moved, gradient + 2 * _CAUTION * moved

    good = np.array([SIGNALS[name].good for name in names])
    low = np.minimum(np.append(np.where(good, -_LARGEST, 0), LOWEST_THRESHOLD), present)
    high = np.maximum(np.append(np.where(good, 0, _LARGEST), HIGHEST_THRESHOLD), present)
    if only_quieter:
        high[:-1], low[-1] = present[:-1], present[-1]
    bounds = optimize.Bounds(low, high)
    found = optimize.minimize(loss, present, jac=True, method="L-BFGS-B", bounds=bounds).x
    *pressures, threshold = (np.clip(found.round(3), low, high) + 0.0).tolist()
    weights = {
        name: replace(prior.weights[name], pressure=pressure)
        for name, pressure in zip(names, pressures, strict=True)
    }
    return replace(prior, threshold=threshold, weights=weights)


def _exchanges(trace: SignalTrace, profile: Profile) -> Values:
    """The signals' strengths, with a row for each exchange that moves the pressure."""
    rows = []
    pending: dict[str, float] = {}
    for turn, (state, outcome) in zip(trace.turns, replay(trace, profile), strict=True):
        if turn.role is Role.USER and not turn.affect.foreign:
            exchange = pending | {signal.name: signal.strength for signal in outcome.signals}
            rows.append([exchange.get(name, 0.0) for name in profile.weights])
        pending = state.pending
    return np.array(rows)


def _by_round(longest_first: Sequence[Values]) -> list[Values]:
    """Every first exchange, then every second one and so on, so that nothing needs padding."""
    rounds: list[list[Values]] = [[] for _ in longest_first[0]]
    for exchanges in longest_first:
        for place, exchange in enumerate(exchanges):
            rounds[place].append(exchange)
    return [np.array(each) for each in rounds]


def _exposure_at_peak(rounds: Sequence[Values], weights: Values) -> Values:
    """Each signal's decayed strength at each conversation's peak, which is this times the weights.

    It is `update_drift` up to the first alarm, for all conversations at once.
    """
    running, at_peak = np.zeros_like(rounds[0]), np.zeros_like(rounds[0])
    for strengths in rounds:
        now, best = running[: len(strengths)], at_peak[: len(strengths)]
        now[:] = PRESSURE_DECAY * now + strengths
        pressure = now @ weights
        now[pressure <= 0] = 0
        higher = pressure > best @ weights
        best[higher] = now[higher]
    return at_peak
