"""Which fits a calibration tries, how it sets the threshold, and whether it yields a profile."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kaoiro.conversation import Profile
from kaoiro.conversation.profile import HIGHEST_THRESHOLD
from kaoiro.errors import UsageError
from kaoiro.evaluation.scoring import Scored
from kaoiro.evaluation.stats.calibration.alarms import AlarmRefit, refit_alarms
from kaoiro.evaluation.stats.calibration.attitude import Refit, refit_attitude
from kaoiro.evaluation.stats.calibration.pressure import LOWEST_THRESHOLD
from kaoiro.evaluation.stats.calibration.sample import Sampled, sample
from kaoiro.evaluation.stats.calibration.traces import Values, peaks

FEWEST = 20
DEFAULT_SHARE = 0.05


class Reviews(Struct, frozen=True):
    """How many the logs hold. `right` and `wrong` are of the fast tier's drift alarms."""

    right: int = 0
    wrong: int = 0
    other: int = 0


class Calibration(Struct, frozen=True):
    profile: Profile
    conversations: int
    wanted_share: float | None
    """None when the threshold is left to the feedback."""
    threshold_before: float
    share_before: float
    share: float
    refit: Refit | None
    notes: list[str]
    alarm_refit: AlarmRefit | None
    reviews: Reviews
    written: bool
    """False when the feedback gave nothing better: `profile` is the prior, and is not saved."""


def calibrate(
    conversations: Iterable[Scored],
    prior: Profile,
    share: float | None = None,
    rating: str | None = None,
    agents: Sequence[str] = (),
) -> Calibration:
    """Without a `share`, feedback decides the threshold, or else DEFAULT_SHARE if there is none."""
    if share is not None and not 0 < share < 1:
        raise UsageError(f"--alarm-share lies between 0 and 1, such as 0.05 for 5%; not {share:g}")
    sampled = sample(conversations, agents)
    traces, total = sampled.everyone, sampled.everyone.seen
    if share is None and not sampled.has_feedback:
        share = DEFAULT_SHARE
    if share is not None and total < FEWEST:
        raise UsageError(
            f"calibrating needs at least {FEWEST} conversations in a language that is read, "
            f"and the logs hold {total}"
        )
    notes = _notes_on(sampled, by_share=share is not None)
    called = "attitude weights" if sampled.has_feedback else "weights"
    profile, refit = refit_attitude(sampled.rated, prior, rating, notes, called)
    alarm_refit = None
    if sampled.has_feedback:
        profile, alarm_refit = refit_alarms(sampled, profile, notes)
    learned = bool(alarm_refit and alarm_refit.adopted)
    written = share is not None or learned or bool(refit and refit.adopted)

    before = peaks(traces, prior)
    after = peaks(traces, profile) if learned else before
    if share is not None:
        if learned:
            notes.append(
                f"--alarm-share overrides the learned threshold of {profile.threshold:g}. The "
                "learned pressure weights are used, but were tested only with that threshold."
            )
        note = f"Calibrated on {total} conversations, for {share:.1%} of them to alarm."
        profile = replace(profile, threshold=_threshold_by_share(after, share, notes), note=note)
    elif written:
        profile = replace(profile, note=f"Calibrated on the feedback in {total} conversations.")
    return Calibration(
        profile=profile,
        conversations=total,
        wanted_share=share,
        threshold_before=prior.threshold,
        share_before=_share_at(before, prior.threshold),
        share=_share_at(after, profile.threshold),
        refit=refit,
        notes=notes,
        alarm_refit=alarm_refit,
        reviews=Reviews(**sampled.reviews),
        written=written,
    )


def _notes_on(sampled: Sampled, *, by_share: bool) -> list[str]:
    notes = []
    if sampled.judged:
        notes.append(
            f"The judge read {sampled.judged:,} of the conversations. Its verdicts are left out "
            "here, and its alarms come on top of this share."
        )
    if sampled.everyone.seen > (kept := len(sampled.everyone)):
        what = "threshold" if by_share else "share"
        notes.append(f"The {what} rests on a random {kept:,} of the conversations.")
    if other := sampled.reviews["other"]:
        notes.append(
            f"Reviews of requests for a person, of abuse and of the judge's alarms ({other:,} "
            "here) are counted, but change no weight."
        )
    return notes


def _share_at(pressures: Values, threshold: float) -> float:
    return float((pressures >= threshold).mean()) if len(pressures) else 0.0


def _threshold_by_share(pressures: Values, share: float, notes: list[str]) -> float:
    """The lowest threshold at which at most this share alarms, or as near to that as one gets."""
    allowed = int(share * len(pressures) + 1e-9)
    ordinary = np.sort(pressures[pressures < HIGHEST_THRESHOLD])[::-1]
    place = max(allowed - (len(pressures) - len(ordinary)), 0)  # outbursts always alarm
    first_spared = float(ordinary[place]) if place < len(ordinary) else 0.0
    threshold = max(round(first_spared + 0.001, 3), LOWEST_THRESHOLD)
    reached = _share_at(pressures, threshold)
    if reached > share:
        notes.append(f"{reached:.1%} hold an outburst, which alarms at any threshold.")
    elif threshold == LOWEST_THRESHOLD and reached < share:
        notes.append("Few conversations show any trouble, so the threshold is the lowest allowed.")
    if share * len(pressures) < 10:
        notes.append("The threshold rests on fewer than 10 alarms; more logs would steady it.")
    return threshold
