"""What a span says. docs/guides/tracing.md describes every name.

The `gen_ai` names are still in development, and the SDK's constants for them are private.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from kaoiro.conversation import Role
from kaoiro.observation import Observation
from kaoiro.privacy import TextPolicy
from kaoiro.text import encodable

SCHEMA_URL = "https://opentelemetry.io/schemas/1.38.0"
"""The version of the semantic conventions that these names follow."""
_EVALUATION = "gen_ai.evaluation.result"
_HEADLINES = "attitude", "trouble", "alarms"

SpanFields = dict[str, Any]


def span_attributes(turns: Sequence[Observation], session: str, policy: TextPolicy) -> SpanFields:
    first, outcome = turns[0], turns[0].outcome
    shared = {
        "session.id": session,
        "gen_ai.conversation.id": session,
        "gen_ai.agent.name": first.agent,
        "user.hash": first.user,
        "kaoiro.conversation": first.conversation,
        "kaoiro.turn": first.index,
        "kaoiro.agent_version": first.agent_version,
        "kaoiro.language": first.turn.language,
        "kaoiro.arm": outcome.arm,
        # Few systems can search or chart events, so the scores are attributes too.
        "kaoiro.attitude": outcome.attitude,
        "kaoiro.engagement": outcome.engagement,
        "kaoiro.tendency": outcome.tendency,
        "kaoiro.risk": outcome.risk,
        "kaoiro.signals": [signal.name for seen in turns for signal in seen.outcome.signals],
        "kaoiro.alarms": [alarm.kind for seen in turns for alarm in seen.outcome.alarms],
    }
    own = _verdict(first, policy) if first.verdict else _exchange(turns, policy)
    fields = _given(shared | own)
    # Phoenix shows `metadata` as soon as a span is opened, and folds the rest away.
    shown = {name: fields[key] for name in _HEADLINES if (key := f"kaoiro.{name}") in fields}
    return fields | {"metadata": json.dumps(shown)}


def _exchange(turns: Sequence[Observation], policy: TextPolicy) -> SpanFields:
    answers = [seen for seen in turns if seen.turn.role is Role.AGENT]
    # OpenInference's names are those by which Phoenix and Langfuse lay out a session.
    fields: SpanFields = {"openinference.span.kind": "CHAIN", "kaoiro.answers": len(answers)}
    if (asked := turns[0]).turn.role is Role.USER:
        fields |= {
            "input.value": asked.shown(policy),
            "kaoiro.emotions": list(asked.turn.affect.emotions),
            "kaoiro.phrases": [phrase.text for phrase in asked.turn.affect.phrases],
            "kaoiro.previous_trouble": asked.outcome.trouble,
        }
    if answers:
        troubles = [seen.outcome.trouble for seen in answers if seen.outcome.trouble is not None]
        fields |= {
            "output.value": "\n\n".join(filter(None, (seen.shown(policy) for seen in answers))),
            "error.type": "agent_failed" if any(seen.turn.failed for seen in answers) else None,
            "kaoiro.trouble": max(troubles, default=None),
            "kaoiro.latency": answers[0].turn.latency,
            "kaoiro.speaker": answers[0].speaker,
        }
    return fields


def _verdict(seen: Observation, policy: TextPolicy) -> SpanFields:
    verdict = seen.shown_verdict(policy)
    assert verdict, "only a verdict has such a span"
    return {
        "openinference.span.kind": "EVALUATOR",
        "kaoiro.verdict.attitude": verdict.attitude,
        "kaoiro.verdict.outcome": verdict.outcome,
        "kaoiro.verdict.causes": list(verdict.causes),
        "kaoiro.verdict.wants_person": verdict.wants_person,
        "kaoiro.verdict.abusive": verdict.abusive,
        "kaoiro.verdict.topic": verdict.topic,
        "kaoiro.verdict.turns": verdict.turns,
        "kaoiro.verdict.late": verdict.late,
    }


def span_events(seen: Observation, policy: TextPolicy) -> Iterator[tuple[str, SpanFields]]:
    """The evaluations and counteractions of one turn or verdict, each with its event's name."""
    outcome = seen.outcome
    signals = ", ".join(signal.name for signal in outcome.signals)
    if verdict := seen.shown_verdict(policy):
        yield _evaluation("verdict", verdict.attitude, verdict.outcome, verdict.why)
    elif seen.turn.role is Role.USER:
        yield _evaluation("attitude", outcome.attitude, outcome.tendency, signals)
        if outcome.trouble is not None:
            yield _evaluation("previous_trouble", outcome.trouble)
    elif outcome.trouble is not None:
        yield _evaluation("trouble", outcome.trouble, explanation=signals)
    for alarm in outcome.alarms:
        yield _evaluation("alarm", label=alarm.kind, explanation=", ".join(alarm.reasons))
    for decision in seen.decisions:
        fields = {
            "kaoiro.action": decision.counteraction.action,
            "kaoiro.rule": decision.counteraction.rule,
            "kaoiro.status": decision.status,
        }
        yield "kaoiro.counteraction", _given(fields)


def _evaluation(
    name: str, value: float | None = None, label: str = "", explanation: str = ""
) -> tuple[str, SpanFields]:
    fields = {
        "gen_ai.evaluation.name": name,
        "gen_ai.evaluation.score.value": None if value is None else float(value),
        "gen_ai.evaluation.score.label": label,
        "gen_ai.evaluation.explanation": explanation,
    }
    return _EVALUATION, _given(fields)


def _given(fields: SpanFields) -> SpanFields:
    """OTLP has no null, so what is unknown or empty is left out."""
    return {name: _plain(value) for name, value in fields.items() if value not in (None, "", [])}


def _plain(value: object) -> object:
    """The SDK refuses a list of enums, and one lone surrogate would fail a whole batch."""
    if isinstance(value, list):
        return list(dict.fromkeys(map(_plain, value)))
    return encodable(str(value)) if isinstance(value, str) else value
