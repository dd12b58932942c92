"""`kaoiro serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kaoiro.cli.options import JudgeModel, JudgeUrl, Languages
from kaoiro.errors import UsageError

Host = Annotated[str | None, Option(help="Address of the proxy port.", show_default="127.0.0.1")]
Port = Annotated[int | None, Option(help="0 takes any free port.", show_default="8700")]
AdminHost = Annotated[
    str | None, Option(help="Beyond loopback, set KAOIRO_ADMIN_TOKEN.", show_default="127.0.0.1")
]
AdminPort = Annotated[int | None, Option(help="Console, metrics and health.", show_default="8701")]
Mqtt = Annotated[str | None, Option(metavar="URL", help="Publish events to mqtt://HOST:PORT.")]
Store = Annotated[
    str | None, Option(metavar="URL", help="Share conversations through redis://HOST:PORT.")
]
History = Annotated[
    str | None,
    Option(metavar="FILE|URL", help="Keep the desk's history in SQLite, or in postgresql://…."),
]


def serve(
    upstream: Annotated[str | None, Option(metavar="URL", help="Where the agent listens.")] = None,
    host: Host = None,
    port: Port = None,
    admin_host: AdminHost = None,
    admin_port: AdminPort = None,
    agent: Annotated[
        str | None, Option(help="The agent's name in metrics and topics.", show_default="default")
    ] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file of settings, routes and rules.")
    ] = None,
    act: Annotated[
        bool | None, Option(help="Carry out counteractions, rather than only publish them.")
    ] = None,
    holdout: Annotated[
        float | None, Option(help="Share of conversations left alone, for comparison.")
    ] = None,
    paper: Annotated[bool | None, Option(help="Use the published ML-Ask method alone.")] = None,
    language: Languages = None,
    profile: Annotated[Path | None, Option(help="A profile from `kaoiro calibrate`.")] = None,
    text: Annotated[
        str | None,
        Option(
            metavar="phrases|masked|full",
            help="What text events and the desk carry.",
            show_default="phrases",
        ),
    ] = None,
    mqtt: Mqtt = None,
    webhook: Annotated[
        str | None, Option(metavar="URL", help="Post alarms and counteractions here.")
    ] = None,
    otlp: Annotated[
        str | None, Option(metavar="URL", help="Send a span for each exchange to this collector.")
    ] = None,
    store: Store = None,
    history: History = None,
    agent_version: Annotated[
        str | None, Option(help="For requests without X-Agent-Version.", show_default="the model")
    ] = None,
    log: Annotated[Path | None, Option(help="Record masked conversations for `report`.")] = None,
    judge: JudgeUrl = None,
    judge_model: JudgeModel = None,
    no_proxy: Annotated[
        bool, Option("--no-proxy", help="Open only the admin port, for turns that the bot posts.")
    ] = False,
) -> None:
    """Relay chat to an agent, and publish how its users feel."""
    flags = {name: value for name, value in locals().items() if name != "no_proxy"}
    from kaoiro import app, logs
    from kaoiro.config import Settings, load_settings
    from kaoiro.config.loading import judge_flags
    from kaoiro.service import Service

    flags["judge"] = judge_flags(judge, flags.pop("judge_model"))

    def load() -> Settings:
        settings = load_settings(**flags)
        if not (no_proxy or any(route.upstream for route in settings.all_routes)):
            raise UsageError(
                "say where the agent listens: --upstream URL, or [[routes]] in --config"
            )
        if judge_model and not settings.judge.url:
            raise UsageError("--judge-model needs --judge URL")
        return settings

    logs.configure(load().log_format)
    app.run(app.serve(Service(load), relaying=not no_proxy))
