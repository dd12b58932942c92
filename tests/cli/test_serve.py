import socket
import subprocess

import pytest

from tests.support.servers import KAOIRO, environment

UPSTREAM = ["--upstream", "http://127.0.0.1:{port}"]


def run(*arguments):
    return subprocess.run(
        [*KAOIRO, *arguments], env=environment(), capture_output=True, encoding="utf-8", timeout=120
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve"], "--upstream URL"),
        (["serv"], "No such command"),
        (["serve", "--upsteam", "x"], "No such option"),
        (["serve", *UPSTREAM, "--port", "eighty"], "--port"),
        (["serve", "--config", "missing.toml"], "cannot read missing.toml"),
        (["serve", *UPSTREAM, "--port", "{port}"], "(--port): Address already in use"),
        (["demo", "--port", "0", "--admin-port", "{port}"], "(--admin-port): Address already"),
        (["serve", *UPSTREAM, "--host", "a..b"], "not a host name"),
        (["serve", *UPSTREAM, "--admin-host", "0.0.0.0"], "needs KAOIRO_ADMIN_TOKEN"),
    ],
)
def test_a_mistake_exits_2_with_one_line(arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run(*(argument.format(port=taken.getsockname()[1]) for argument in arguments))
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_the_demo_shows_an_alarm_a_hint_and_a_change_of_course():
    result = run("demo", "--once", "--port", "0", "--admin-port", "0")
    assert (result.returncode, result.stderr) == (0, "")
    story = ["scripted", "ALARM", "hint", "お荷物のこと", "recovered", "handoff_request"]
    places = [result.stdout.index(part) for part in story]
    assert places == sorted(places)


def test_the_proxy_starts_without_the_evaluation_extra():
    code = "import sys, kaoiro.cli, kaoiro.app; print(*sys.modules)"
    loaded = subprocess.check_output([KAOIRO[0], "-c", code], text=True).split()
    assert not {"numpy", "scipy", "sklearn", "matplotlib", "jiwer", "jinja2"} & set(loaded)
