import subprocess

import pytest
from prometheus_client import generate_latest

from kaoiro.conversation.outcome import Arm, Tendency
from kaoiro.conversation.turn import Affect, Role
from kaoiro.observation import Status
from mlask import Emotion
from tests.support.needs import program
from tests.support.observations import ANGRY, Scraped, alarmed, observed

AGENT = {"agent": "support"}


def test_before_any_traffic_counters_are_zero_and_gauges_have_no_sample():
    metrics = Scraped()
    for name in "utterances_total", "replies_total", "conversations_total":
        assert metrics.value(name, **AGENT) == 0
    for kind in "drift", "handoff_request", "abuse":
        assert metrics.value("alarms_total", kind=kind, **AGENT) == 0
    hints = {"action": "hint", "status": "taken", "arm": "treated"}
    assert metrics.value("counteractions_total", **hints, **AGENT) == 0
    assert metrics.value("analysis_seconds_bucket", le="0.15", **AGENT) == 0
    exposed = generate_latest(metrics.registry).decode()
    for name in "attitude", "engagement":
        assert metrics.value(name, **AGENT) is None
        assert f"# TYPE kaoiro_{name} gauge" in exposed


def test_gauges_are_means_over_japanese_user_turns():
    metrics = Scraped()
    metrics.publish(observed(opens=True, outcome={"attitude": 0.2}))
    metrics.publish(observed(role=Role.AGENT, affect=ANGRY, outcome={"attitude": 1.0}))
    metrics.publish(observed(role=Role.AGENT, failed=True))
    metrics.publish(observed(affect=Affect(foreign=True), outcome={"attitude": 1.0}))
    metrics.publish(observed(affect=ANGRY, counts=False, outcome={"attitude": 1.0}))
    metrics.publish(observed(affect=ANGRY, outcome={"attitude": -0.8}))
    expected = {
        "attitude": pytest.approx(-0.3),
        "engagement": 0.5,
        "window_utterances": 2,
        "utterances_total": 3,
        "foreign_utterances_total": 1,
        "replies_total": 1,
        "conversations_total": 1,
    }
    assert {name: metrics.value(name, **AGENT) for name in expected} == expected
    treated = AGENT | {"arm": "treated"}
    assert metrics.value("scored_utterances_total", **treated) == 2
    assert metrics.value("emotive_utterances_total", **treated) == 1
    assert metrics.value("attitude_points_total", sign="positive", **treated) == 0.2
    assert metrics.value("attitude_points_total", sign="negative", **treated) == 0.8
    assert metrics.value("emotions_total", emotion="ikari", **AGENT) == 1


def test_turns_leave_the_window():
    now = [0.0]
    metrics = Scraped(window=60, clock=lambda: now[0])
    for now[0], attitude in (0, -1.0), (30, 0.5):
        metrics.publish(observed(outcome={"attitude": attitude}))
    readings = [metrics.value("attitude", **AGENT) for now[0] in (59, 61, 91)]
    assert readings == [-0.25, 0.5, None]


def test_a_conversation_has_one_tendency_at_a_time():
    metrics = Scraped()
    positive, negative = Tendency.POSITIVE, Tendency.NEGATIVE
    # Restored from its history, so it was already positive when first counted.
    metrics.publish(
        observed(opens=True, previous_tendency=positive, outcome={"tendency": positive})
    )
    metrics.publish(observed(previous_tendency=positive, outcome={"tendency": negative}))
    metrics.publish(observed(previous_tendency=negative, outcome={"tendency": negative}))
    assert [
        metrics.value("tendency_changes_total", tendency=tendency, change=change, **AGENT)
        for tendency in (positive, negative)
        for change in ("entered", "left")
    ] == [1, 1, 1, 0]


def test_a_point_on_an_axis_is_shared_by_two_quadrants():
    metrics = Scraped()
    metrics.publish(observed(affect=ANGRY))
    metrics.publish(observed(affect=Affect(True, emotions=(Emotion.ODOROKI,), arousal=0.8)))
    assert [
        metrics.value("quadrants_total", quadrant=quadrant, **AGENT)
        for quadrant in ("positive_active", "negative_active", "negative_passive")
    ] == [0.5, 1.5, 0]


def test_alarms_counteractions_and_recoveries_carry_the_arm():
    metrics = Scraped()
    holdout = {"arm": Arm.HOLDOUT}
    metrics.publish(alarmed(actions=["hint"], status=Status.HELD_OUT, outcome=holdout))
    metrics.publish(observed(outcome=holdout | {"recovered": True}))
    assert metrics.value("alarms_total", kind="drift", **AGENT) == 1
    assert metrics.value("alarm_reasons_total", reason="agent_repeats", **AGENT) == 1
    held = {"action": "hint", "status": "held_out", "arm": "holdout"}
    assert metrics.value("counteractions_total", **held, **AGENT) == 1
    for name in "episodes_total", "recoveries_total":
        assert [metrics.value(name, arm=arm, **AGENT) for arm in Arm] == [0, 1]


def test_health_is_reported():
    metrics = Scraped()
    for status in 200, 503, None, 999:
        metrics.relayed("support", status)
    metrics.analysed("support", 0.2)
    metrics.skipped("support", "too_large")
    metrics.connections(lambda: 7)
    metrics.store_up(False)
    results = [metrics.value("requests_total", result=r, **AGENT) for r in ("2xx", "5xx", "failed")]
    assert results == [1, 1, 2]
    buckets = [metrics.value("analysis_seconds_bucket", le=le, **AGENT) for le in ("0.15", "0.25")]
    assert buckets == [0, 1]
    assert metrics.value("skipped_total", reason="too_large", **AGENT) == 1
    assert (metrics.value("connections"), metrics.value("store_up")) == (7, 0)


def test_promtool_accepts_the_exposition():
    metrics = Scraped(['日本語 "bot"'])
    metrics.publish(alarmed(actions=["hint"]))
    command = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=generate_latest(metrics.registry), capture_output=True)
    assert checked.returncode == 0, checked.stderr
