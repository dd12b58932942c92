"""Plays a conversation through the reader and `step`."""

from kaoiro.conversation import Policy, Reader, Role, Signal, Turn, start, step
from mlask import Analyzer

READER = Reader(Analyzer())


def run(turns, policy=None, name="c"):
    """The last state, and every outcome."""
    policy = policy or Policy()
    state, outcomes = start(name, policy), []
    for turn in turns:
        state, outcome = step(state, turn, policy)
        outcomes.append(outcome)
    return state, outcomes


def read(texts):
    """The user speaks first, and the two take turns."""
    return [READER.read(list(Role)[index % 2], text) for index, text in enumerate(texts)]


def talk(*texts, policy=None):
    return run(read(texts), policy)[1]


def showing(*exchanges, policy=None, name="c"):
    """The outcomes of user turns that show just these signals, named with spaces between."""
    turns = [Turn(Role.USER, 10, signals=tuple(map(Signal, names.split()))) for names in exchanges]
    return run(turns, policy, name)[1]


def alarms(outcomes):
    return [(at, alarm.kind) for at, outcome in enumerate(outcomes) for alarm in outcome.alarms]
