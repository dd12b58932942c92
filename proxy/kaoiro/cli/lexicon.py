"""`kaoiro lexicon`: an operator's own words and tone."""

from pathlib import Path
from typing import Annotated

import typer

from kaoiro.cli.options import language_codes
from kaoiro.cli.output import check_output
from kaoiro.errors import UsageError
from kaoiro.text import printable
from mlask.lang import LANGUAGES

app = typer.Typer(help="Import, check and train what the analyzer knows.")

Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


@app.command("import")
def import_(
    directory: Annotated[Path, typer.Argument(help="It holds emotions/ and emotemes/.")],
    output: Output,
    new_only: Annotated[
        bool, typer.Option("--new-only", help="Leave out the phrases that kaoiro has.")
    ] = False,
    force: Force = False,
) -> None:
    """Turn the dictionaries of pymlask or mlask-official into an overlay."""
    from mlask.importers import import_dictionaries

    check_output(output, unless=None if force else "--force")
    imported = import_dictionaries(directory, output, new_only)
    for reason in imported.skipped:
        typer.echo(f"skipped: {printable(reason)}", err=True)
    known = f", left out {imported.known:,} that kaoiro has" if new_only else ""
    typer.echo(f"Wrote {imported.written:,} rows to {output}{known}.")


@app.command()
def check(
    overlays: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[OVERLAY]...", help="Without any, the shipped lexicon."),
    ] = None,
) -> None:
    """List bad rows, rows without effect, and rows that replace a shipped one."""
    from mlask import overlay_check

    findings = overlay_check.check(overlays or ())
    for label, lines in (("note", findings.overrides), ("warning", findings.warnings)):
        for line in lines:
            typer.echo(f"{label}: {printable(line)}")
    if findings.errors:
        raise UsageError("\n".join(findings.errors))
    typer.echo(f"Rows: {findings.rows:,}. Without effect: {len(findings.warnings):,}.")


@app.command()
def train(
    labelled: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="TSV or JSON Lines: text, polarity, emotions."),
    ],
    output: Output,
    calm: Annotated[
        list[Path] | None, typer.Option(help="Dialogues in which no user is upset. Repeatable.")
    ] = None,
    small_talk: Annotated[
        list[Path] | None,
        typer.Option(help="Everyday dialogues, taken as calm but for listed words. Repeatable."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start from weights that no corpus has shaped.")
    ] = False,
    language: Annotated[
        str, typer.Option(metavar="ja|en", help="The language of the text.")
    ] = "ja",
    force: Force = False,
) -> None:
    """Adapt the tone model to your own labelled text."""
    try:
        from mlask import tone_fit
    except ModuleNotFoundError as error:
        raise UsageError(f"training needs {error.name}; run: pip install '.[evaluation]'") from None

    code, *others = language_codes([language])
    if others:
        raise UsageError("--language: weights are for one language, so train each by itself")
    inputs = [*labelled, *(calm or ()), *(small_talk or ())]
    check_output(output, inputs, unless=None if force else "--force")
    examples, features = tone_fit.train(
        labelled, output, calm or (), small_talk or (), fresh, LANGUAGES[code]
    )
    typer.echo(f"Learned from {examples:,} utterances; wrote {features:,} features to {output}.")
