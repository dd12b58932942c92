"""Testing a fit of the drift alarm on held-out conversations, against the present profile."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import stats
from scipy.spatial import distance
from sklearn.model_selection import GroupKFold

from kaoiro.conversation import Profile
from kaoiro.evaluation.stats.calibration.feedback import BAD_RATING, GOOD_RATING, Labelled
from kaoiro.evaluation.stats.calibration.pressure import fit_pressure
from kaoiro.evaluation.stats.calibration.sample import Sampled
from kaoiro.evaluation.stats.calibration.traces import FOLDS, Values, alarmed, people_of

FEWEST_LABELLED = 40
FEWEST_EACH_WAY = 10
FEWEST_QUIET = 20  # well-rated conversations without an alarm, to show what more alarms would cost

# The four cells of a confusion table, in the order of 2 * label + alarm.
_CELL_LABELS, _CELL_ALARMS = np.array([0.0, 0.0, 1.0, 1.0]), np.array([0.0, 1.0, 0.0, 1.0])


class AlarmRefit(Struct, frozen=True):
    """Matthews correlation of drift alarms with labels, on conversations left out of each fit."""

    conversations: int
    should_alarm: int
    only_quieter: bool
    before: float
    after: float
    gain_low: float
    gain_high: float
    adopted: bool


def refit_alarms(
    sampled: Sampled, prior: Profile, notes: list[str]
) -> tuple[Profile, AlarmRefit | None]:
    labelled = sampled.labelled
    traces = [each.trace for each in labelled]
    labels = np.array([each.should_alarm for each in labelled], dtype=int)
    groups = people_of(traces)
    total, bad, people = len(labels), int(labels.sum()), len(set(groups))
    if total < FEWEST_LABELLED or min(bad, total - bad) < FEWEST_EACH_WAY or people < FOLDS:
        notes.append(
            f"Refitting the drift alarm needs {FEWEST_LABELLED} labelled conversations from "
            f"{FOLDS} users or more: at least {FEWEST_EACH_WAY} that should alarm (an alarm marked "
            f"right, or a rating of {BAD_RATING} or less) and {FEWEST_EACH_WAY} that should not "
            f"(marked wrong, or {GOOD_RATING} or more). The logs have {bad} and {total - bad}, "
            f"from {people}."
        )
        return prior, None
    quiet = sum(not each.fired and not each.should_alarm for each in labelled)
    if only_quieter := quiet < FEWEST_QUIET:
        notes.append(
            "Staff review only alarms that fired, so this fit may only take alarms away. Adding "
            f"any needs {FEWEST_QUIET} conversations without an alarm that are rated "
            f"{GOOD_RATING} or more; the logs have {quiet}."
        )

    before, after = alarmed(traces, prior), np.zeros(total, dtype=bool)
    for train, test in GroupKFold(FOLDS).split(labels, groups=groups):
        fitted = fit_pressure([labelled[i] for i in train], prior, only_quieter=only_quieter)
        after[test] = alarmed([traces[i] for i in test], fitted)
    counts = np.ones(total) if only_quieter else _stands_for(labelled, sampled)
    tables = np.zeros((people, 2, 4))
    for side, alarms in enumerate((before, after)):
        np.add.at(tables, (groups, side, 2 * labels + alarms), counts)

    def gain_and_score(drawn: Sequence[int]) -> tuple[float, float]:
        old, new = map(_matthews, tables[drawn].sum(axis=0))
        return new - old, new

    # People are resampled, because one person's conversations tend to get the same label.
    (low, worst), (high, _) = stats.bootstrap(
        (np.arange(people),),
        gain_and_score,
        vectorized=False,
        n_resamples=1000,
        batch=50,
        method="percentile",
        random_state=0,
    ).confidence_interval
    old, new = map(_matthews, tables.sum(axis=0))
    # Where the prior is worse than chance, silence would be a gain. So the fit must beat chance.
    adopted = bool(low > 0 and worst > 0)
    if low > 0 and not adopted:
        notes.append("The refitted alarm beats the present one, but does not clearly beat chance.")
    profile = fit_pressure(labelled, prior, only_quieter=only_quieter) if adopted else prior
    return profile, AlarmRefit(total, bad, only_quieter, old, new, float(low), float(high), adopted)


def _stands_for(labelled: Sequence[Labelled], sampled: Sampled) -> Values:
    """How many conversations each label stands for: inverse probability weights.

    Reviews make a label far likelier where an alarm fired. Unweighted, new false alarms in the many
    quiet conversations would look cheap. The fit needs no weights, as it is given the signals,
    which decide what fires.
    """
    fired = np.array([each.fired for each in labelled], dtype=int)
    everyone = np.array([sampled.everyone.seen - sampled.fired, sampled.fired], dtype=np.float64)
    return np.asarray(everyone[fired] / np.bincount(fired)[fired])


def _matthews(table: Values) -> float:
    """Pearson's r of alarm with label. Never alarming and always alarming both score 0."""
    square = table.reshape(2, 2)
    if not (square.sum(axis=0).all() and square.sum(axis=1).all()):
        return 0.0
    # scikit-learn's matthews_corrcoef gives the same, but takes seconds over the resamples.
    return round(1 - float(distance.correlation(_CELL_LABELS, _CELL_ALARMS, table)), 12)
