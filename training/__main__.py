"""Rebuilds the weight files that ship, or checks that they are what the training gives."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kaoiro import UsageError
from kaoiro.conversation import Role
from kaoiro.conversation.signal_model import SIGNAL_HEADS
from kaoiro.conversation.word_model import WORD_HEADS
from mlask import LexiconError, tone_fit
from mlask.lang.en.grammar import VOCABULARY
from mlask.tables import SHIPPED
from mlask.tone import HEADS as TONE_HEADS
from training import attitude_profile, signal_models, tone, tone_base, vocabulary, word_models
from training.comparison import compare_models, compare_profiles, compare_word_lists

_MOST_SHOWN = 5


class WeightFile(NamedTuple):
    path: Path
    build: Callable[[Path], None]
    compare: Callable[[Path, Path], list[str]]


_compare_tone = partial(compare_models, heads=TONE_HEADS, smallest=tone_fit.SMALLEST_WEIGHT)


def _files_of(language: str) -> Iterator[WeightFile]:
    folder = SHIPPED / language
    yield WeightFile(
        folder / tone_fit.SHIPPED_WEIGHTS,
        partial(tone.build, language),
        partial(_compare_tone, smallest=tone.SMALLEST_WEIGHT),
    )
    yield WeightFile(
        folder / tone_fit.BASE_WEIGHTS,
        partial(tone_base.build, language),
        partial(_compare_tone, extra=["spread"]),
    )
    for role in Role:
        yield WeightFile(
            folder / f"{role}_words.tsv",
            partial(word_models.build, language, role),
            partial(compare_models, heads=WORD_HEADS[role], smallest=word_models.SMALLEST_WEIGHT),
        )
    for role in Role.AGENT, Role.USER:
        yield WeightFile(
            folder / f"{role}_signals.tsv",
            partial(signal_models.build, language, role),
            partial(compare_models, heads=SIGNAL_HEADS[role], smallest=0.0),
        )


# The order matters. Each file is built with the shipped ones above it. Those are loaded once,
# when they are first needed, which is after they have been rebuilt.
WEIGHT_FILES = {
    file.path.relative_to(SHIPPED).with_suffix("").as_posix(): file
    for file in (
        *_files_of("ja"),
        WeightFile(SHIPPED / "profile.json", attitude_profile.build, compare_profiles),
        WeightFile(VOCABULARY, vocabulary.build, compare_word_lists),
        *_files_of("en"),
    )
}


def main(argv: Sequence[str] | None = None, files: Mapping[str, WeightFile] = WEIGHT_FILES) -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help=f"a file, or either half of its name; by default all of: {', '.join(files)}",
    )
    parser.add_argument("--check", action="store_true", help="compare, and change no file")
    arguments = parser.parse_args(argv)
    aliases = {name: {name, *name.split("/")} for name in files}
    if unknown := [name for name in arguments.names if name not in set().union(*aliases.values())]:
        parser.error(f"unknown weight file {unknown[0]!r}; use {', '.join(files)}")

    chosen = {
        name: file for name, file in files.items() if aliases[name] & set(arguments.names or files)
    }
    try:
        if not arguments.check:
            for file in chosen.values():
                file.build(file.path)
                print(f"wrote {file.path}", flush=True)
        elif stale := [name for name, file in chosen.items() if not _is_reproduced(name, file)]:
            sys.exit(f"Not reproduced: {', '.join(stale)}. Run `make weights` and measure again.")
    except (LexiconError, UsageError) as error:
        sys.exit(str(error))


def _is_reproduced(name: str, file: WeightFile) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        file.build(rebuilt := Path(scratch, file.path.name))
        differences = file.compare(file.path, rebuilt)
    outcome = f"differences: {len(differences):,}" if differences else "reproduced"
    print(f"{name}: {outcome}", *differences[:_MOST_SHOWN], sep="\n  ", flush=True)
    return not differences


if __name__ == "__main__":
    main()
