"""Compares a rebuilt weight file with the one that ships."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from kaoiro.conversation import load_profile
from mlask.linear import read_weights
from mlask.tables import read_table

# Weights are written with two decimals. Another processor or BLAS adds in another order, which can
# round one the other way. This allows that one step, and not two.
TOLERANCE = 0.015


def compare_models(
    shipped: Path, rebuilt: Path, heads: Sequence[str], smallest: float, extra: Sequence[str] = ()
) -> list[str]:
    """The features that differ. `extra` names the columns that are not weights.

    A file omits a feature whose weights are all below `smallest`, so a feature that is right at
    that limit may be in only one of the two files.
    """
    old, new = (read_weights(path, [*heads, *extra]) for path in (shipped, rebuilt))
    differences = []
    for name in sorted(old.keys() | new.keys()):
        if name in old and name in new:
            excess = max(abs(a - b) for a, b in zip(old[name], new[name], strict=True))
        else:
            excess = max(map(abs, (old.get(name) or new[name])[: len(heads)])) - smallest
        if excess > TOLERANCE:
            differences.append(f"{name}: ships as {old.get(name)}, rebuilt as {new.get(name)}")
    return differences


def compare_profiles(shipped: Path, rebuilt: Path) -> list[str]:
    old, new = _profile_numbers(shipped), _profile_numbers(rebuilt)
    return [
        f"{name}: ships as {old.get(name)}, rebuilt as {new.get(name)}"
        for name in sorted(old.keys() | new.keys())
        if name not in old or name not in new or abs(old[name] - new[name]) > TOLERANCE
    ]


def _profile_numbers(path: Path) -> dict[str, float]:
    fields = msgspec.to_builtins(load_profile(path))
    numbers = {name: value for name, value in fields.items() if isinstance(value, float)}
    for signal, weights in fields["weights"].items():
        numbers |= {f"{signal}.{name}": value for name, value in weights.items()}
    return numbers


def compare_word_lists(shipped: Path, rebuilt: Path) -> list[str]:
    old, new = (
        {row["word"] for _, row in read_table(path, ["word"])} for path in (shipped, rebuilt)
    )
    return [f"{word}: {'gone' if word in old else 'new'}" for word in sorted(old ^ new)]
