"""One conversation as the numbers that `compare` and `correlate` work on."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from kaoiro.conversation import Role, Tendency
from kaoiro.errors import UsageError
from kaoiro.evaluation.papers.keywords import Keywords
from kaoiro.evaluation.papers.measures import PAPER_MEASURES, measure_conversation
from kaoiro.evaluation.scoring import Scored
from kaoiro.transcripts.types import REPLAYED
from mlask.emotions import VALENCE

RATING = "rating:"
ESTIMATED = "estimated_"


class Measure(NamedTuple):
    better: int
    """1 when higher is better, -1 when lower is, 0 when neither is."""
    yes_or_no: bool = False


MEASURES = {
    "attitude": Measure(1),
    # The paper wants it high, but in support an angry customer is engaged too.
    "engagement": Measure(0),
    "tendency": Measure(1),
    "positive": Measure(1, yes_or_no=True),
    "negative": Measure(-1, yes_or_no=True),
    "positive_emotions": Measure(1),
    "trouble": Measure(-1),
    "alarmed": Measure(-1, yes_or_no=True),
    "user_turns": Measure(0),
} | {
    prefix + name: Measure(measure.better)
    for name, measure in PAPER_MEASURES.items()
    for prefix in ("", ESTIMATED)
}

# Every further test weakens the others, so near-duplicates are shown only when they are named.
_ONLY_WHEN_NAMED = frozenset(
    {"user_turns", "partial", "satisfaction"}
    | {
        ESTIMATED + name
        for name in PAPER_MEASURES.keys() - {"success", "capped_satisfaction", "repetition"}
    }
)
_SIGN = {Tendency.POSITIVE: 1.0, Tendency.UNDETERMINED: 0.0, Tendency.NEGATIVE: -1.0}


class Sample(Struct, frozen=True):
    id: str
    agent: str
    values: dict[str, float]
    """Only the measures that the conversation supports."""
    user: str | None = None
    version: str | None = None
    arm: str | None = None
    file: str | None = None
    paper: bool = False
    judged: bool = False
    live: bool = False
    """It is from the proxy's own log or history."""


def refuse_replayed(scored: Scored) -> None:
    if REPLAYED in scored.conversation.extra:
        raise UsageError(
            f"conversation {scored.id} is from a replay, whose users were reacting to other "
            "answers. To compare versions there, give `kaoiro replay` both of them"
        )


def sample(scored: Scored, keywords: Keywords | None = None, file: str | None = None) -> Sample:
    refuse_replayed(scored)
    counted = [each for each in scored.turns if each.line.counts]
    said = [each for each in counted if each.line.role is Role.USER]
    values = {"user_turns": float(len(said)), "alarmed": float(bool(scored.alarms))}
    if scored.engagement is not None:
        values |= {
            "attitude": scored.attitude,
            "engagement": scored.engagement,
            "tendency": _SIGN[scored.tendency],
            "positive": float(scored.tendency is Tendency.POSITIVE),
            "negative": float(scored.tendency is Tendency.NEGATIVE),
        }
    signs = [VALENCE[emotion] for each in said for emotion in each.turn.affect.emotions]
    if signs := [sign for sign in signs if sign]:
        values["positive_emotions"] = fmean(sign > 0 for sign in signs)
    if troubles := [each.trouble for each in counted if each.trouble is not None]:
        values["trouble"] = fmean(troubles)
    for (name, estimate), ratio in measure_conversation(scored, keywords).items():
        if ratio.value is not None:
            values[ESTIMATED * estimate + name] = ratio.value
    values |= {RATING + item: rating for item, rating in scored.ratings.items()}
    arm = scored.arm and scored.arm.value
    named = scored.user, scored.version, arm, file
    live = any(line.recorded for line in scored.conversation.lines[:1])
    judged = bool(scored.verdicts)
    return Sample(scored.id, scored.agent, values, *named, scored.paper, judged, live)


def of_agents(samples: Iterable[Sample], agents: Sequence[str]) -> list[Sample]:
    """The samples of these agents, or of all if none is named."""
    found = list(samples)
    if not found:
        raise UsageError("the logs hold no conversations")
    known = dict.fromkeys(each.agent for each in found)
    for agent in agents:
        if agent not in known:
            raise UsageError(f"the logs have no agent {agent!r}, only {listed(known)}")
    return [each for each in found if not agents or each.agent in agents]


def choose(samples: Sequence[Sample], named: Sequence[str], without: Sequence[str]) -> list[str]:
    """The named measures, or else the usual ones that the samples have, less `without`."""
    present = dict.fromkeys(name for each in samples for name in each.values)
    offered = [name for name in MEASURES if name in present]
    offered += [name for name in present if name.startswith(RATING)]
    for name in named:
        if name not in present:
            needs = f" It needs {PAPER_MEASURES[name].needs}." if name in PAPER_MEASURES else ""
            raise UsageError(
                f"these logs have no measure {name!r}.{needs} They have {listed(offered, 50)}"
            )
    return list(dict.fromkeys(named)) or [
        name
        for name in offered
        if name not in _ONLY_WHEN_NAMED
        and name not in without
        and not (name.startswith(ESTIMATED) and name.removeprefix(ESTIMATED) in present)
    ]


def mean_of(samples: Iterable[Sample], measure: str) -> float | None:
    values = [each.values[measure] for each in samples if measure in each.values]
    return fmean(values) if values else None


def mode_of(samples: Iterable[Sample]) -> str:
    return " and ".join(sorted({"paper" if each.paper else "default" for each in samples}))


def listed(names: Iterable[str], most: int = 12) -> str:
    shown = [repr(name)[1:-1] for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
