"""Builds profile.json: what each signal adds to attitude, to pressure and to trouble.

Each of the three fits is drawn toward the prior below, and holds every weight to its sign. They use
the Japanese chats. A signal means the same in English, so one profile serves both languages.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import optimize, special

from kaoiro.conversation import SIGNALS, Profile, Role, Turn
from kaoiro.conversation.drift import OUTBURST, OUTBURSTS, PRESSURE_DECAY
from kaoiro.conversation.profile import SignalWeights
from kaoiro.conversation.signal_model import signal_model
from kaoiro.evaluation.stats.calibration import SignalTrace, Values, fit_attitude
from training.labelled_text import LabelledChat
from training.signal_models import Models, with_signals
from training.word_models import ReadChat, read_unseen

RATED = ("dslc3-open", "dslc3-situation", "duo")
UNHAPPY, HAPPY = 2, 4  # the highest and the lowest such rating, on the scale of 1 to 5
BROKEN = 0.5  # the share of annotators from which an agent's turn counts as a breakdown

# The prior: what each signal should add to the attitude, and toward a threshold of 1. A named
# objection comes with `user_objects`, so the two add up.
PRIOR = {
    "user_repeats": (-0.1, 0.25),
    "user_corrects": (-0.1, 0.25),
    "user_puzzled": (-0.1, 0.25),
    "user_remarks": (-0.3, 0.5),
    "user_objects": (-0.25, 0.5),
    "user_complains": (-0.4, 0.8),
    "user_gives_up": (-0.4, 0.9),
    "user_curt": (-0.05, 0.0),
    "user_cold": (-0.3, 0.6),
    "user_negative": (-0.15, 0.15),
    "user_asks_for_person": (-0.1, 0.1),
    "user_abusive": (-0.8, 1.5),
    "user_thanks": (0.25, -0.35),
    "user_approves": (0.25, -0.35),
    "user_engaged": (0.08, -0.05),
    # Only English turns have these two, so the fits leave them as they are.
    "user_sounds_positive": (0.25, 0.0),
    "user_sounds_negative": (-0.1, 0.0),
    "user_elaborates": (0.01, 0.0),
    "agent_repeats": (-0.35, 0.4),
    "agent_misunderstands": (-0.2, 0.35),
    "agent_apologises": (-0.1, 0.2),
    "agent_ignores": (-0.1, 0.1),
    "agent_deflects": (-0.2, 0.3),
    "agent_parrots": (-0.1, 0.15),
    "agent_strays": (-0.08, 0.0),
    "agent_fails": (-0.25, 0.45),
    "agent_slow": (-0.09, 0.2),
    "agent_asks": (0.03, 0.0),
    "agent_responds": (0.06, 0.0),
}
# These facts about a turn say too little to raise an alarm, or to hold one back.
_NO_PRESSURE = (
    *("user_curt", "user_elaborates", "user_sounds_positive", "user_sounds_negative"),
    *("agent_strays", "agent_responds"),
)
# No chat here has an HTTP error or a latency, so these weights are set and not learned.
_SET = ("agent_fails", "agent_slow")
_TROUBLE_PER_PRESSURE = 2.0
_TROUBLE_OF_AN_ERROR = 5.0
FAILURES = frozenset({"repeats", "ignores", "misunderstands", "deflects", "fails", "misinforms"})
# The prior of attitude is worth this many rated chats. Chats with one bot are much alike, so they
# count for far less here than an operator's own do in `kaoiro calibrate`.
_CAUTION = 1000
# What it costs to get all chats of one kind wrong, and to move one pressure by 1.
_COSTS = {"alarm": 2.5, "calm": 4.0, "long calm": 3.0, "people": 1.0}
_COSTS |= {"unhappy": 0.5, "happy": 1.0, "happy with a model": 1.5}
_COST_OF_MOVING = 0.4
_LONG = 6  # user turns
_STEEPNESS = 5  # of the logistic curve that smooths "the peak is on the wrong side of 1"
_MOST_EXCHANGES = 30  # of each chat, so that all chats fit one array
_SIGNS = [(None, 0) if SIGNALS[name].good else (0, None) for name in PRIOR]


class SignalledChat(NamedTuple):
    chat: LabelledChat
    turns: tuple[Turn, ...]
    """With their signals."""

    @property
    def rating(self) -> float:
        assert self.chat.row, "a single line has no rating"
        return float(self.chat.row["ratings"]["overall"])


def build(output: Path) -> None:
    output.write_bytes(fit(signalled_as_shipped()).to_json())


def signalled_as_shipped() -> list[SignalledChat]:
    return signalled(read_unseen("ja"), {role: signal_model(role, "ja") for role in Role})


def signalled(chats: Iterable[ReadChat], models: Models) -> list[SignalledChat]:
    return [SignalledChat(c, tuple(with_signals(turns, models))) for c, turns in chats if c.row]


def fit(chats: Sequence[SignalledChat]) -> Profile:
    cohorts = [
        ([SignalTrace(each.turns, {}, None) for each in rated], np.array([e.rating for e in rated]))
        for name in RATED
        if (rated := [each for each in chats if each.chat.source == name])
    ]
    return _fit_trouble(chats, _fit_pressure(chats, fit_attitude(cohorts, prior(), _CAUTION)))


def prior() -> Profile:
    weights = {
        name: SignalWeights(attitude, pressure, _TROUBLE_PER_PRESSURE * pressure)
        for name, (attitude, pressure) in PRIOR.items()
    }
    weights["agent_fails"] = replace(weights["agent_fails"], trouble=_TROUBLE_OF_AN_ERROR)
    return Profile(threshold=1.0, trouble_bias=0.0, weights=weights)


def _kind(each: SignalledChat) -> str:
    chat = each.chat
    if chat.source in RATED:
        happy = "happy with a model" if chat.source == "duo" else "happy"
        return "unhappy" if each.rating <= UNHAPPY else happy if each.rating >= HAPPY else ""
    if chat.expect == "calm" and not chat.is_written:
        return "people"
    is_long = sum(turn.role is Role.USER for turn in each.turns) >= _LONG
    return "long calm" if chat.expect == "calm" and is_long else chat.expect


def _fit_pressure(chats: Sequence[SignalledChat], profile: Profile) -> Profile:
    """Minimises a smoothed count of the chats whose peak pressure is on the wrong side of 1."""
    chats = [each for each in chats if _kind(each) in _COSTS]
    strengths = np.array([_exchanges(each.turns) for each in chats])
    kinds = [*map(_kind, chats)]
    # An outburst alarms whatever the weights are, so a chat that has one teaches nothing.
    outbursts = strengths[:, :, [list(PRIOR).index(name) for name in OUTBURSTS]] >= OUTBURST
    sizes = Counter(kinds)
    costs = np.array([_COSTS[kind] / sizes[kind] for kind in kinds]) * ~outbursts.any((1, 2))
    slopes = np.where(np.isin(kinds, ["unhappy", "alarm"]), -_STEEPNESS, _STEEPNESS)
    start = np.array([pressure for _, pressure in PRIOR.values()])

    def loss(weights: Values) -> tuple[float, Values]:
        held, at_peak = np.zeros((2, len(kinds), len(weights)))
        for turn in range(strengths.shape[1]):
            held = PRESSURE_DECAY * held + strengths[:, turn]
            held[held @ weights < 0] = 0
            higher = held @ weights > at_peak @ weights
            at_peak[higher] = held[higher]
        wrong, moved = special.expit(slopes * (at_peak @ weights - 1)), weights - start
        gradient = at_peak.T @ (costs * wrong * (1 - wrong) * slopes) + 2 * _COST_OF_MOVING * moved
        return costs @ wrong + _COST_OF_MOVING * moved @ moved, gradient

    bounds = _bounds(start, (*_NO_PRESSURE, *_SET, "user_abusive"))
    fitted = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
    return _with_weights(profile, "pressure", fitted)


def _bounds(start: Values, fixed: Sequence[str]) -> list[tuple[float | None, float | None]]:
    return [
        (value, value) if name in fixed else sign
        for name, value, sign in zip(PRIOR, start, _SIGNS, strict=True)
    ]


def _exchanges(turns: Iterable[Turn]) -> Values:
    """A row of signal strengths for each user turn, with those of the agent's turns before it."""
    rows, at = np.zeros((_MOST_EXCHANGES, len(PRIOR))), 0
    for turn in turns:
        for signal in turn.signals or () if at < _MOST_EXCHANGES else ():
            column = list(PRIOR).index(signal.name)
            rows[at, column] = max(rows[at, column], signal.strength)
        at += turn.role is Role.USER
    rows[at:] = 0
    return rows


def agent_turns(each: SignalledChat) -> Iterator[tuple[dict[str, float], bool]]:
    """For each of the agent's turns: the signals that its trouble rests on, and whether it failed.

    People's labels are taken where the corpus has them.
    """
    assert each.chat.row, "a single line has no agent"
    for index, (turn, row) in enumerate(zip(each.turns, each.chat.row["turns"], strict=True)):
        if turn.role is Role.AGENT and (each.chat.is_written or "breakdown" in row):
            reaction = [t for t in each.turns[index + 1 : index + 2] if t.role is Role.USER]
            signals = {s.name: s.strength for t in (turn, *reaction) for s in t.signals or ()}
            labelled = not FAILURES.isdisjoint(each.chat.turns[index].labels)
            yield signals, row["breakdown"] >= BROKEN if "breakdown" in row else labelled


def _fit_trouble(chats: Iterable[SignalledChat], profile: Profile) -> Profile:
    """Logistic regression. DBDC3's bots fail half the time, so they get a bias of their own."""
    turns = [(*turn, each.chat.is_written) for each in chats for turn in agent_turns(each)]
    design = np.array(
        [[own, not own, *(found.get(name, 0) for name in PRIOR)] for found, _, own in turns], float
    )
    broken = np.array([label for _, label, _ in turns])
    start = np.array([0.0, 0.0, *(weights.trouble for weights in prior().weights.values())])

    def loss(weights: Values) -> tuple[float, Values]:
        logits, moved = design @ weights, weights - start
        value = np.logaddexp(0, logits).sum() - logits @ broken + moved @ moved / 2
        return value, design.T @ (special.expit(logits) - broken) + moved

    bounds = [(None, None), (None, None), *_bounds(start[2:], _SET)]
    bias, _, *fitted = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
    return replace(_with_weights(profile, "trouble", fitted), trouble_bias=round(float(bias), 2))


def _with_weights(profile: Profile, field: str, values: Iterable[float]) -> Profile:
    weights = {
        name: replace(profile.weights[name], **{field: round(float(value), 2) + 0.0})
        for name, value in zip(PRIOR, values, strict=True)
    }
    return replace(profile, weights=weights)
