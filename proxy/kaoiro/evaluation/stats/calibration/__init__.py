"""Fitting a profile to logs: `kaoiro calibrate`.

trace      a conversation cut down to its signals, which any profile can replay
peak       a conversation's highest pressure
feedback   what the desk gathered: users' ratings, and the staff's reviews of alarms
label      whether a conversation should have raised a drift alarm, by its feedback
prior      the present profile, which a fit is held toward and has to beat
"""

from kaoiro.evaluation.stats.calibration.alarms import AlarmRefit
from kaoiro.evaluation.stats.calibration.attitude import Refit, fit_attitude, rho
from kaoiro.evaluation.stats.calibration.run import Calibration, calibrate
from kaoiro.evaluation.stats.calibration.traces import SignalTrace, Values, replay

__all__ = [
    "AlarmRefit",
    "Calibration",
    "Refit",
    "SignalTrace",
    "Values",
    "calibrate",
    "fit_attitude",
    "replay",
    "rho",
]
