"""`kaoiro calibrate`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaoiro.cli.options import Agents, Json, LogLoader, Logs, reads_logs
from kaoiro.cli.output import check_output, need_statistics, print_result
from kaoiro.errors import UsageError

if TYPE_CHECKING:
    from kaoiro.evaluation.stats.calibration import AlarmRefit, Calibration, Refit


@reads_logs
def calibrate(
    logs: Logs,
    loader: LogLoader,
    alarm_share: Annotated[
        float | None,
        typer.Option(
            help="The share of conversations that should raise a drift alarm. By default 0.05, "
            "unless the desk has gathered ratings or reviews to learn from."
        ),
    ] = None,
    rating: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The rating to fit, high for good, if there are several."
        ),
    ] = None,
    agents: Agents = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the profile.")
    ] = Path("profile.json"),
    force: Annotated[bool, typer.Option("--force", help="Replace that file if it exists.")] = False,
    json: Json = False,
) -> None:
    """Fit the alarm threshold and the weights to your logs, ratings and reviews of alarms."""
    need_statistics("calibrate")
    from rich.text import Text

    from kaoiro.conversation import load_profile
    from kaoiro.evaluation.stats import calibration
    from kaoiro.text import printable

    if loader.paper:
        raise UsageError("paper mode has no weights and no threshold to calibrate")
    # `kaoiro calibrate .` writes its profile beside the logs.
    check_output(
        output, filter(Path.is_file, loader.inputs(logs)), unless=None if force else "--force"
    )
    prior = loader.profile or load_profile()
    result = calibration.calibrate(loader.score(logs), prior, alarm_share, rating, agents or ())
    if result.written:
        try:
            output.write_bytes(result.profile.to_json())
        except OSError as error:
            raise UsageError(f"cannot write {output}: {error.strerror}") from error
    print_result(result, (Text(printable(line)) for line in _lines(result, output)), json)


def _lines(result: "Calibration", output: Path) -> Iterator[str]:
    yield f"Drift alarms in {result.conversations:,} conversations"
    yield f"  before  {result.share_before:6.1%}  at threshold {result.threshold_before:g}"
    if result.written:
        yield f"  now     {result.share:6.1%}  at threshold {result.profile.threshold:g}"
    reviews = result.reviews
    if reviews.right or reviews.wrong:
        yield f"Staff marked {reviews.right:,} drift alarms right and {reviews.wrong:,} wrong."
    if refit := result.refit:
        yield f"Spearman of attitude with {refit.rating!r} in {refit.conversations:,} conversations"
        yield from _gain(refit)
        yield "The refitted weights are used." if refit.adopted else "No clear gain: weights kept."
    if alarms := result.alarm_refit:
        yield (
            "Matthews correlation of drift alarms with the feedback in "
            f"{alarms.conversations:,} conversations"
        )
        yield from _gain(alarms)
        yield "The refitted alarm is used." if alarms.adopted else "The refitted alarm is not used."
    yield from result.notes
    if result.written:
        yield f"Wrote {output}. Give it to `kaoiro serve` or `kaoiro report` with --profile."
        return
    why = (
        "no fit was clearly better than the present profile on held-out conversations"
        if refit or alarms
        else "there is not yet enough feedback to test a fit"
    )
    yield f"Wrote nothing, because {why}."
    if output.exists():
        yield f"{output} is left as it was."
    yield "Gather more feedback, or set the threshold by share with --alarm-share."


def _gain(refit: "Refit | AlarmRefit") -> Iterator[str]:
    yield f"  before  {refit.before:z6.2f}"
    yield f"  refit   {refit.after:z6.2f}  cross-validated"
    yield (
        f"  gain    {refit.after - refit.before:+z6.2f}  "
        f"95% interval {refit.gain_low:+z.2f} to {refit.gain_high:+z.2f}"
    )
