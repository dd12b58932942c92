"""`kaoiro analyze`: the reading of single utterances."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from kaoiro.cli.options import Languages, language_codes
from kaoiro.errors import UsageError
from kaoiro.text import encodable, printable, shortened
from mlask import Analysis, Analyzer, Evidence
from mlask.emotions import ENGLISH
from mlask.lang import LANGUAGES

_COLOURS = {"positive": "green", "negative": "red", "neutral": "default"}
_SHOWN = 200


def analyze(
    text: Annotated[
        str | None, typer.Argument(help="Without it, one utterance a line from standard input.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    paper: Annotated[
        bool, typer.Option("--paper", help="The published method and nothing else.")
    ] = False,
    overlay: Annotated[
        list[Path] | None, typer.Option(help="Your own word list. Repeatable.")
    ] = None,
    tone: Annotated[
        list[Path] | None,
        typer.Option(help="Weights from `kaoiro lexicon train`. One for each language."),
    ] = None,
    language: Languages = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="Of standard input, such as cp932.")
    ] = "utf-8",
) -> None:
    """Read the affect of an utterance, and show the evidence."""
    analyzer = Analyzer(
        "paper" if paper else "default", overlay or (), tone, language_codes(language)
    )
    console = Console(soft_wrap=True, highlight=False)
    for utterance in _lines(encoding) if text is None else [text]:
        analysis = analyzer.analyze(utterance)
        if as_json:
            line = json.dumps(analysis.as_dict(), ensure_ascii=False)
            typer.echo(encodable(line))
        elif utterance.strip() or text is not None:
            console.print(_picture(analysis, analyzer.languages))


def _lines(encoding: str) -> Iterator[str]:
    """Each line is given as it arrives, so there is no sample to detect the encoding from."""
    from kaoiro.transcripts.files import known_encoding

    if sys.stdin.isatty():
        typer.echo("Type one utterance a line. Ctrl-D ends.", err=True)
    lines = io.TextIOWrapper(sys.stdin.buffer, known_encoding(encoding), "surrogateescape", "\n")
    advice = f"is not valid {encoding.upper()}; name its encoding, as in --encoding cp932"
    try:
        for number, line in enumerate(lines, 1):
            if encodable(line) != line:  # bytes that could not be decoded became surrogates
                raise UsageError(f"line {number} of the input {advice}")
            yield line.removeprefix("\ufeff").rstrip("\r\n")
    except UnicodeError:
        raise UsageError(f"the input {advice}") from None


def _picture(analysis: Analysis, languages: Sequence[str]) -> Text:
    picture = Text(printable(shortened(analysis.text, _SHOWN)))
    for found in analysis.evidence:
        if found.weight and found.end < _SHOWN:
            picture.stylize(f"underline {_colour(found)}", found.start, found.end)
    picture.append("\n  ")
    if analysis.foreign:
        names = " or ".join(LANGUAGES[code].name for code in languages)
        return picture.append(f"not {names}, so not read\n", "dim")
    picture.append(analysis.polarity, f"bold {_COLOURS[analysis.polarity]}")
    if analysis.emotions:
        picture.append("  " + ", ".join(f"{each} ({ENGLISH[each]})" for each in analysis.emotions))
    facts = [f"valence {analysis.valence:+.2f}", f"arousal {analysis.arousal:+.2f}"]
    facts.append(f"emotive, level {analysis.level}" if analysis.emotive else "not emotive")
    facts += ["only the beginning and end were read"] * analysis.truncated
    picture.append("\n  " + "; ".join(facts) + "\n", "dim")
    width = max((cell_len(found.text) for found in analysis.evidence), default=0)
    for found in analysis.evidence:
        picture.append(f"  {found.weight:+.2f}" if found.weight else " " * 7, _colour(found))
        picture.append(f"  {printable(found.text)}{' ' * (width - cell_len(found.text))}  ")
        notes = [", ".join(found.emotions), ", ".join(found.shifts).replace("_", " ")]
        picture.append("; ".join(filter(None, [found.kind, *notes])) + "\n", "dim")
    return picture


def _colour(found: Evidence) -> str:
    return "green" if found.weight > 0 else "red"
