"""Plays a conversation through the reader and `step`."""

from kaoiro.conversation import Policy, Reader, Role, Signal, Turn, start, step
from mlask import Analyzer

READER = Reader(Analyzer())
BOTH = Reader(Analyzer(language="ja,en"))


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


def talk_in_any_language(*texts, policy=None, reader=BOTH):
    """Each turn with its outcome. Unlike in `talk`, a turn is read knowing its conversation."""
    policy = policy or Policy(languages=("ja", "en"))
    state, steps = start("c", policy), []
    for index, text in enumerate(texts):
        turn = reader.read(list(Role)[index % 2], text, so_far=state.language)
        state, outcome = step(state, turn, policy)
        steps.append((turn, outcome))
    return steps


def showing(*exchanges, policy=None, name="c"):
    """The outcomes of user turns that show just these signals, named with spaces between."""
    turns = [Turn(Role.USER, 10, signals=tuple(map(Signal, names.split()))) for names in exchanges]
    return run(turns, policy, name)[1]


def alarms(outcomes):
    return [(at, alarm.kind) for at, outcome in enumerate(outcomes) for alarm in outcome.alarms]
