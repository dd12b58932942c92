"""The demo runs from an installed copy, with the checkout out of sight."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.needs import missing, program
from tests.support.servers import environment

PROJECT = Path(__file__).parents[2]


def run(*command, cwd):
    done = subprocess.run(
        command, cwd=cwd, env=environment(), capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    venv.create(home, with_pip=True)
    return home


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_demo_runs(home, source):
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", PROJECT, cwd=home)
        (target,) = home.glob("kaoiro-*.whl")
    else:
        program("git")
        if not (PROJECT / ".git").exists():
            missing("the git repository")
        target = f"git+{PROJECT.as_uri()}"
    run(home / "bin/pip", "uninstall", "-qy", "kaoiro", cwd=home)
    run(home / "bin/pip", "install", "-q", target, cwd=home)
    demo = run(home / "bin/kaoiro", "demo", "--once", "--port", "0", "--admin-port", "0", cwd=home)
    assert "ALARM" in demo
    assert "The user wants to deal with a person." in " ".join(demo.split())
    report = run(
        home / "bin/kaoiro",
        "report",
        PROJECT / "training/text/ja/chats/short-support.jsonl",
        cwd=home,
    )
    assert "attitude" in report.lower()
