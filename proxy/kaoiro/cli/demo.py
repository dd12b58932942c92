"""`kaoiro demo`."""

import logging
from typing import Annotated

from typer import Option

from kaoiro.cli.options import Languages
from kaoiro.cli.serve import AdminHost, AdminPort, Host, Mqtt, Port, Store


def demo(
    host: Host = None,
    port: Port = None,
    admin_host: AdminHost = None,
    admin_port: AdminPort = None,
    mqtt: Mqtt = None,
    store: Store = None,
    language: Languages = None,
    loop: Annotated[bool, Option("--loop", help="Keep the scripted users coming.")] = False,
    once: Annotated[bool, Option("--once", help="Exit after the script.")] = False,
) -> None:
    """Watch a scripted bot and its users, then help some of them yourself. Needs no network."""
    flags = dict(locals())
    from kaoiro import app, logs
    from kaoiro.demo.main import run_demo

    logs.configure("text", logging.WARNING)
    app.run(run_demo(**flags))
