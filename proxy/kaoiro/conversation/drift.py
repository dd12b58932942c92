"""Detects drift with a leaky one-sided CUSUM over the signals.

Bad signals add pressure, good ones take it away, and some of it leaks with each user turn. An
episode of drift starts when the pressure reaches the profile's threshold. One strong signal can
do that, and so can several weaker ones. The episode lasts until the pressure has
fallen well below the threshold.
"""

from msgspec import Struct

from kaoiro.conversation.profile import Profile
from kaoiro.conversation.turn import Strengths

PRESSURE_DECAY = 0.8
"""The share of the pressure that is left after one exchange."""
OUTBURSTS = ("user_abusive", "user_complains")
OUTBURST = 0.9
"""From this strength, those start an episode, however high an operator has set the threshold."""
_RECOVERY_LEVEL = 0.4  # times the threshold; the gap keeps an episode from flickering on and off
_CEILING = 1.6  # times the threshold; without it, a long bad stretch would hide a recovery
_RELIEF_IN_DRIFT = 2  # a user who is pleased again has let go of more than the last few turns
_WORSENING = 0.4  # this much new pressure, about one correction, shows that things still go badly
_NEGLIGIBLE_PRESSURE = 0.02  # a cause that has faded to this is dropped, to keep the state small
_MIN_REASON_SHARE = 0.1  # a smaller share of the pressure explains nothing to an operator


class Drift(Struct, frozen=True, array_like=True):
    causes: dict[str, float] = {}
    """The pressure, split by the signal that it came from."""
    drifting: bool = False
    worsened: bool = False
    """The last exchange added much pressure."""

    @property
    def pressure(self) -> float:
        return sum(self.causes.values())

    @property
    def reasons(self) -> tuple[str, ...]:
        ranked = sorted(self.causes, key=lambda name: (-self.causes[name], name))
        least = _MIN_REASON_SHARE * self.pressure
        return tuple(name for name in ranked if self.causes[name] >= least)


def update_drift(drift: Drift, exchange: Strengths, profile: Profile) -> Drift:
    """Add the signals of one exchange: a user's turn, and the agent's turns before it."""
    causes = {}
    for name, value in drift.causes.items():
        if value > _NEGLIGIBLE_PRESSURE:
            causes[name] = PRESSURE_DECAY * value
    weights = profile.weights
    added = relief = 0.0
    for name, strength in exchange.items():
        if name in weights:
            amount = weights[name].pressure * strength
            if amount > 0:
                causes[name] = causes.get(name, 0.0) + amount
                added += amount
            else:
                relief -= amount
    threshold, worsened = profile.threshold, added - relief >= _WORSENING
    for name in OUTBURSTS:
        if exchange.get(name, 0.0) >= OUTBURST:
            causes[name] = max(causes.get(name, 0.0), threshold)
            relief, worsened = 0.0, True
            break

    total = sum(causes.values())
    pressure = total - (relief * _RELIEF_IN_DRIFT if drift.drifting else relief)
    if pressure <= 0:
        return Drift({}, False, worsened)
    pressure = min(pressure, _CEILING * threshold)
    if pressure < total:
        causes = {name: value * pressure / total for name, value in causes.items()}
    drifting = pressure >= (threshold * _RECOVERY_LEVEL if drift.drifting else threshold)
    return Drift(causes, drifting, worsened)
