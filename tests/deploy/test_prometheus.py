import functools
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from kaoiro import Monitor
from tests.support.needs import program

ROOT = Path(__file__).parents[2]
HERE = ROOT / "deploy" / "prometheus"


def run(name, *arguments):
    done = subprocess.run([program(name), *arguments], cwd=HERE, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@functools.cache
def registered():
    return set(re.findall(r"# TYPE (\w+)", Monitor().metrics().decode()))


def test_the_configuration_is_valid():
    assert "1 rule files found" in run("promtool", "check", "config", "prometheus.yml")


def test_the_rules_pass_their_tests():
    assert "SUCCESS" in run("promtool", "test", "rules", "rules.test.yml")


def test_every_alert_is_seen_firing_in_a_test():
    alerts = set(re.findall(r"alert: (\w+)", (HERE / "rules.yml").read_text(encoding="utf-8")))
    tests = yaml.safe_load((HERE / "rules.test.yml").read_bytes())["tests"]
    cases = [case for test in tests for case in test.get("alert_rule_test", ())]
    assert alerts == {case["alertname"] for case in cases if case["exp_alerts"]}


def test_the_rules_use_metrics_that_exist():
    names = re.findall(r"(?<!:)\bkaoiro_\w+", (HERE / "rules.yml").read_text(encoding="utf-8"))
    assert set() < {re.sub("_(bucket|count)$", "", name) for name in names} <= registered()


def test_every_metric_is_documented():
    page = (ROOT / "docs/reference/metrics.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(kaoiro_\w+)", page, re.MULTILINE)) == registered()


@pytest.mark.parametrize(
    ("concerns", "receiver"), [("users", "agent-owners"), ("proxy", "operations")]
)
def test_alertmanager_routes_by_whom_an_alert_concerns(concerns, receiver):
    run("amtool", "check-config", "alertmanager.yml")
    arguments = "config", "routes", "test", "--config.file=alertmanager.yml", f"concerns={concerns}"
    assert run("amtool", *arguments).strip() == receiver
