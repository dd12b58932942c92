"""Prints each turn as the proxy reads it."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from kaoiro.conversation import SIGNALS, Role
from kaoiro.observation import Observation
from kaoiro.text import printable

_HALF_GAUGE = 6


def gauge(attitude: float) -> Text:
    filled = "█" * round(abs(attitude) * _HALF_GAUGE)
    left, right = (filled, "") if attitude < 0 else ("", filled)
    return Text.assemble(
        (left.rjust(_HALF_GAUGE), "red"),
        ("│", "dim"),
        (right.ljust(_HALF_GAUGE), "green"),
        f" {attitude:+.2f}",
    )


class TerminalSink:
    """A sink for the terminal."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self.quiet = False

    def publish(self, observation: Observation) -> None:
        if (action := observation.action) and not self.quiet and action.rating is None:
            name = printable(action.name)
            self._console.print(Text(f"{'':20}desk    {action.kind} {name}", "cyan"))
        if self.quiet or not observation.counts:
            return
        outcome = observation.outcome
        said = "".join(c if c.isprintable() else " " for c in observation.text[:200])
        rows = Table.grid(padding=(0, 1))
        rows.add_column(width=2 * _HALF_GAUGE + 7)
        rows.add_column(width=7)
        rows.add_column(overflow="fold")
        if observation.opens:
            self._console.print()
        if observation.turn.role is Role.AGENT:
            rows.add_row("", Text(observation.speaker or "bot", "dim"), Text(said, "dim"))
        else:
            rows.add_row(gauge(outcome.attitude), Text("user", "bold"), Text(said))
        for alarm in outcome.alarms:
            reasons = "; ".join(SIGNALS[reason].en for reason in alarm.reasons)
            rows.add_row("", Text("ALARM", "bold red"), Text(f"{alarm.kind}: {reasons}", "red"))
        for decision in observation.decisions:
            taken = decision.counteraction
            rows.add_row("", Text(taken.action, "bold yellow"), Text(taken.text, "yellow"))
        if outcome.recovered:
            rows.add_row("", "", Text("the conversation has recovered", "green"))
        self._console.print(rows)

    async def run(self) -> None:
        """Printing needs no background work."""

    async def flush(self) -> None:
        """Nothing waits."""
