"""What `compare`, `correlate` and `replay` share: their extra, some options, and their output."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaoiro.errors import UsageError

if TYPE_CHECKING:
    from rich.console import RenderableType

REGRESSION = 1
UNDECIDED = 3
"""Exit codes. A user's mistake is 2."""

Json = Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")]
Agents = Annotated[
    list[str] | None, typer.Option("--agent", metavar="NAME", help="Only this agent. Repeatable.")
]
Measures = Annotated[
    list[str] | None,
    typer.Option("--measure", metavar="NAME", help="Only this measure, as attitude. Repeatable."),
]
KeywordsFile = Annotated[
    Path | None,
    typer.Option(
        "--keywords", metavar="FILE", help="Your keyword groups, for ArabChat's measures."
    ),
]
Alpha = Annotated[float, typer.Option(min=0.0001, max=0.5, help="The level of significance.")]


def need_statistics(command: str) -> None:
    if find_spec("scipy") is None:
        raise UsageError(f"{command} needs the evaluation extra: pip install '.[evaluation]'")


def put(result: object, shown: Iterable["RenderableType"], json: bool) -> None:
    import msgspec
    from rich.text import Text

    from kaoiro.evaluation.terminal import standard_output

    if json:
        typer.echo(msgspec.json.format(msgspec.json.encode(result)))
        return
    console = standard_output()
    for part in shown:
        console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)
