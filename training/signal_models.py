"""Builds user_signals.tsv and agent_signals.tsv: one logistic regression for each signal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from math import inf
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from kaoiro.conversation import Role, Turn
from kaoiro.conversation.agent_signals import agent_signals, measure_agent
from kaoiro.conversation.context import DialogueContext
from kaoiro.conversation.signal_model import SIGNAL_HEADS, Features, SignalModel, signal_model
from kaoiro.conversation.user_signals import measure_user, user_signals
from mlask.linear import BIAS, Weights, write_weights
from training.labelled_text import LabelledTurn
from training.word_models import CREDITS, ReadChat, read_unseen, regress

_INVERSE_PENALTY = 0.3  # scikit-learn's C
_LEAST_SPREAD = 0.1  # so that a feature which is nearly always 0 is not magnified
_URGENT = frozenset({"abusive", "asks_for_person"})
_LINE = 0.7  # there are far more abusive lines here than among real turns
# The one profile is fitted in Japanese, so English sets its balance of missed and false alarms
# here, by what it adds to a signal's log-odds. Chosen with training/cross_validation.py.
_ENGLISH_SHIFTS = {
    Role.USER: {"objects": 1.3, "asks_for_person": 0.8, "abusive": 0.4}
    | dict.fromkeys(("repeats", "corrects", "cold", "gives_up"), 0.5),
    Role.AGENT: {"repeats": 0.8, "deflects": 0.8},
}
# These features take the shift back: in free talk, and for a user who answers a question. Those of
# free talk seldom come near 1, so they take back more.
_TAKEN_BACK = {
    Role.USER: {"agent chats": 1.5, "answer questions": 1.0},
    Role.AGENT: {"has chatted": 1.5},
}
# A chat's turns are measured in order, also before the agent's model has been fitted.
_ZEROS = (0.0,) * len(SIGNAL_HEADS[Role.AGENT])
_UNFITTED = SignalModel(Role.AGENT, {BIAS: _ZEROS, "asks": _ZEROS, "terms": _ZEROS})

Models = Mapping[Role, SignalModel]


def build(language: str, role: Role, output: Path) -> None:
    agent_model = signal_model(Role.AGENT, language) if role is Role.USER else _UNFITTED
    weights = fit(role, read_unseen(language), agent_model, language)
    write_weights(
        output, CREDITS[language].format(script="signal_models"), SIGNAL_HEADS[role], weights
    )


def fit_both(chats: Sequence[ReadChat], language: str) -> Models:
    """A user's turn is measured against how surely the answer failed, so that model comes first."""
    agent = SignalModel(Role.AGENT, fit(Role.AGENT, chats, _UNFITTED, language))
    return {
        Role.AGENT: agent,
        Role.USER: SignalModel(Role.USER, fit(Role.USER, chats, agent, language)),
    }


def fit(role: Role, chats: Sequence[ReadChat], agent_model: SignalModel, language: str) -> Weights:
    features, turns = zip(*_examples(role, chats, agent_model), strict=True)
    design = np.array([[*each.values()] for each in features], float)
    # The penalty treats all features alike only if they have one scale.
    mean, spread = design.mean(axis=0), design.std(axis=0) + _LEAST_SPREAD
    table = regress((design - mean) / spread, turns, SIGNAL_HEADS[role], _INVERSE_PENALTY)
    weights = table[1:] / spread[:, None]
    table, names = np.vstack([table[0] - mean @ weights, weights]), [BIAS, *features[0]]
    for head, shift in _ENGLISH_SHIFTS[role].items() if language == "en" else ():
        column = SIGNAL_HEADS[role].index(head)
        table[0, column] += shift
        for feature, share in _TAKEN_BACK[role].items() if head not in _URGENT else ():
            table[names.index(feature), column] -= share * shift
    return dict(zip(names, map(tuple, (table.round(2) + 0.0).tolist()), strict=True))


def _examples(
    role: Role, chats: Sequence[ReadChat], agent_model: SignalModel
) -> Iterator[tuple[Features, LabelledTurn]]:
    """A single line shows only abuse or a request, as an opening or after a calm exchange."""
    calm = [
        turns[:2]
        for chat, turns in chats
        if chat.is_written and chat.expect == "calm" and turns[0].role is Role.USER
    ]
    openings = cycle(each for turns in calm for each in ([], turns))
    for chat, turns in chats:
        labelled = chat.turns
        if chat.row is None:
            [line] = labelled
            if role is Role.AGENT or line.known.isdisjoint(_URGENT):
                continue
            turns = [*next(openings), *turns]
            labelled = [line._replace(known=line.known & _URGENT, weight=line.weight * _LINE)]
        measured = list(_measure(turns, agent_model))[-len(labelled) :]
        for turn, features in zip(labelled, measured, strict=True):
            if features and turn.reading[0].role is role:
                yield features, turn


def _measure(turns: Iterable[Turn], agent_model: SignalModel) -> Iterator[Features]:
    context = DialogueContext()
    for turn in turns:
        if turn.role is Role.USER:
            context, features = measure_user(context, turn)
        else:
            features = measure_agent(context, turn)[1] if context.user.recent else {}
            context, _ = agent_signals(context, turn, agent_model, inf)
        yield features


def with_signals(turns: Iterable[Turn], models: Models) -> Iterator[Turn]:
    """The turns with the signals that these models give, which `step` then takes as they are."""
    context = DialogueContext()
    for turn in turns:
        if turn.role is Role.USER:
            context, signals = user_signals(context, turn, models[Role.USER])
        else:
            context, signals = agent_signals(context, turn, models[Role.AGENT], inf)
        yield replace(turn, signals=signals)
