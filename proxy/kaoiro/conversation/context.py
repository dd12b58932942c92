"""Signals that show only when a turn is set beside the earlier ones."""

from msgspec import Struct
from msgspec.structs import replace

from kaoiro.conversation.signals import SIGNALS
from kaoiro.conversation.turn import Role, Signal, Turn, Wording


class Memory(Struct, frozen=True, array_like=True):
    user: tuple[Wording, ...] = ()
    agent: tuple[Wording, ...] = ()


def detect(memory: Memory, turn: Turn, slow_seconds: float) -> tuple[Memory, tuple[Signal, ...]]:
    signals = [cue for cue in turn.cues if cue.name in SIGNALS]
    now = turn.wording
    if turn.role is Role.USER:
        if turn.length > 5 and any(now.whole == old.whole for old in memory.user):
            signals.append(Signal("user_repeats"))
        return replace(memory, user=(*memory.user[-2:], now)), tuple(signals)
    if turn.failed:
        return memory, (Signal("agent_fails"),)
    if turn.length > 5 and any(now.whole == old.whole for old in memory.agent):
        signals.append(Signal("agent_repeats"))
    if turn.latency is not None and turn.latency > slow_seconds:
        signals.append(Signal("agent_slow"))
    return replace(memory, agent=(*memory.agent[-2:], now)), tuple(signals)
