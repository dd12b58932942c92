"""The `kaoiro` command. Each module parses its flags, calls one function and prints."""

import os
import sys
from importlib.metadata import version as installed_version
from typing import Annotated

import typer

from kaoiro.cli import (
    analyze,
    calibrate,
    compare,
    correlate,
    demo,
    judge,
    lexicon,
    replay,
    report,
    serve,
)
from kaoiro.errors import UsageError
from kaoiro.text import printable
from mlask import LexiconError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    serve.serve,
    analyze.analyze,
    report.report,
    judge.judge,
    compare.compare,
    correlate.correlate,
    replay.replay,
    calibrate.calibrate,
):
    app.command()(command)
app.add_typer(lexicon.app, name="lexicon")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Read how the users of a chatbot feel. Start with `kaoiro demo`."""
    if version:
        typer.echo(f"kaoiro {installed_version('kaoiro')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def main() -> None:
    try:
        sys.exit(app(standalone_mode=False))
    except (UsageError, LexiconError) as error:
        _refuse(str(error))
    except typer.TyperException as error:
        _refuse(error.format_message())
    except typer.Abort:
        sys.exit(130)
    except BrokenPipeError:  # as in `kaoiro report | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse(message: str) -> None:
    # A message may quote an id or a name from the input.
    shown = "\n".join(map(printable, message.split("\n")))
    print(f"kaoiro: {shown}", file=sys.stderr)
    sys.exit(2)
