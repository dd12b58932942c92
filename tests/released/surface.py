"""Lists what the running code offers to users, as one string for each fact.

`record.py` saved the release's lists in files/surface.json, and test_surface.py checks that
today's lists still hold every string.
"""

import base64
import enum
import hmac
import inspect
import json
import pkgutil
import typing
from pathlib import Path

import typer
from prometheus_client.parser import text_string_to_metric_families

from tests.released import scenario
from tests.released.scenario import FILES, FOR_A_PERSON, OUTBURST
from tests.support.command import kaoiro
from tests.support.programs import mosquitto
from tests.support.servers import agent, eventually, fetch, proxy
from tests.support.subscriber import subscriber

EXAMPLES = Path(__file__).parents[2] / "docs/examples"

PACKAGES = ["kaoiro", "kaoiro.conversation", "kaoiro.transcripts", "mlask"]
# Functions and classes that users call. Their arguments are pinned.
CALLED = """
    kaoiro:Monitor kaoiro:Monitor.observe kaoiro:Monitor.forget kaoiro:Monitor.metrics
    kaoiro.conversation:Policy kaoiro.conversation:Reader kaoiro.conversation:Reader.read
    kaoiro.conversation:load_profile kaoiro.conversation:start kaoiro.conversation:step
    kaoiro.evaluation.arabchat:estimated_verdict kaoiro.evaluation.arabchat:satisfaction
    kaoiro.evaluation.arabchat:verdict kaoiro.evaluation.scoring:score
    kaoiro.evaluation.class_a:Refusals kaoiro.evaluation.class_a:classes_of
    kaoiro.evaluation.class_a:judge kaoiro.evaluation.galaxy:concept_errors
    kaoiro.evaluation.galaxy:information_bit_rate kaoiro.evaluation.galaxy:lost_attributes
    kaoiro.evaluation.galaxy:new_attributes kaoiro.evaluation.galaxy:turns_needed
    kaoiro.evaluation.galaxy:user_frustration kaoiro.evaluation.galaxy:word_errors
    kaoiro.evaluation.silvervarg:Code kaoiro.evaluation.silvervarg:measures
    kaoiro.evaluation.silvervarg:parse_code
    kaoiro.transcripts:Columns kaoiro.transcripts:Conversation kaoiro.transcripts:Line
    kaoiro.transcripts:Transcripts kaoiro.transcripts:Transcripts.read kaoiro.transcripts:dialogue
    kaoiro.transcripts:read_conversations kaoiro.transcripts:write_dialogues
    mlask:Analyzer mlask:Analyzer.analyze mlask:MLAsk mlask:MLAsk.analyze mlask.compat:MLAsk
""".split()
# Classes that users receive. Their attributes are pinned.
RETURNED = """
    kaoiro:Assessment kaoiro.conversation:Alarm kaoiro.conversation:Outcome
    kaoiro.evaluation.arabchat:Verdict kaoiro.evaluation.class_a:Mark
    kaoiro.evaluation.class_a:QueryClass kaoiro.evaluation.galaxy:Ratio
    kaoiro.evaluation.silvervarg:Act kaoiro.evaluation.silvervarg:Response
    kaoiro.evaluation.scoring:Scored kaoiro.evaluation.scoring:ScoredTurn
    kaoiro.events:AlarmEvent kaoiro.events:CounteractionEvent kaoiro.events:Event
    kaoiro.events:MatchedPhrase kaoiro.events:ReplyEvent kaoiro.events:SeenSignal
    kaoiro.events:StaffEvent kaoiro.events:StatusEvent kaoiro.events:TrendEvent
    kaoiro.events:TurnEvent kaoiro.events:UtteranceEvent
    kaoiro.transcripts:Conversation kaoiro.transcripts:Line kaoiro.transcripts:Recorded
    mlask:Analysis mlask:Emotion mlask:Evidence mlask:Kind mlask:Polarity mlask:Shift
""".split()


def python_names():
    for package in PACKAGES:
        module = pkgutil.resolve_name(package)
        yield from (f"{package}:{name}" for name in module.__all__ if hasattr(module, name))
    for name in CALLED:
        yield from _arguments(name)
    for name in RETURNED:
        yield from (f"{name}.{each}" for each in _attributes(pkgutil.resolve_name(name)))


def _arguments(name):
    parameters = [
        each
        for each in inspect.signature(pkgutil.resolve_name(name)).parameters.values()
        if each.name != "self" and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    yield f"{name} requires ({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for position, each in enumerate(parameters):
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{name}({each.name}=)"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{name} takes {each.name} at {position}"


def _attributes(kind):
    if issubclass(kind, enum.Enum):
        return [f"{each.name} = {each.value!r}" for each in kind]
    ours = [base for base in kind.__mro__ if base.__module__.startswith(("kaoiro", "mlask"))]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    return [name for name in names if not name.startswith(("_", "model_")) and name != "words"]


def flags(command=None, path="kaoiro"):
    command = command or typer.main.get_command(pkgutil.resolve_name("kaoiro.cli:app"))
    required = sum(each.required for each in command.params)
    # To require less breaks no program.
    yield from (f"{path} requires {count}" for count in range(required, len(command.params) + 1))
    for each in command.params:
        option = each.param_type_name == "option"
        for flag in (*each.opts, *each.secondary_opts) if option else ["ARGUMENT"]:
            yield f"{path} {flag}" + (" VALUE" if option and not each.is_flag else "")
            if each.multiple or each.nargs == -1:
                yield f"{path} {flag} repeats"
            yield from (f"{path} {flag} {choice}" for choice in _choices(each))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{path} {name}")


def _choices(parameter):
    kind = parameter.type_descriptor.annotation
    return (
        list(kind)
        if isinstance(kind, enum.EnumType)
        else [each for each in typing.get_args(kind) if isinstance(each, str)]
    )


def settings():
    """Each key of the config file, with its choices and its default."""
    root = pkgutil.resolve_name("kaoiro.config:Settings").model_json_schema()

    def walk(schema, path):
        if "$ref" in schema:
            yield from walk(root["$defs"][schema["$ref"].rpartition("/")[2]], path)
        if isinstance(default := schema.get("default"), bool | int | float | str):
            yield f"{path} is {default!r} by default"
        yield from (f"{path} takes {choice!r}" for choice in schema.get("enum", ()))
        for each in schema.get("anyOf", ()):
            yield from walk(each, path)
        for each in schema.get("items"), schema.get("additionalProperties"):
            if isinstance(each, dict):
                yield from walk(each, f"{path}[]")
        for name, each in schema.get("properties", {}).items():
            yield (key := f"{path}.{name}".lstrip("."))
            yield from walk(each, key)

    return walk(root, "")


def keys(document, path):
    """The path of every key in a JSON document."""
    if isinstance(document, list):
        for each in document:
            yield from keys(each, path)
    elif isinstance(document, dict):
        for name, each in document.items():
            yield f"{path}.{name}"
            yield from keys(each, f"{path}.{name}")


def json_output(scratch):
    trial = EXAMPLES / "trial.csv", "--paper"
    answers = "--preset", "ptaszynski", "--questionnaire", EXAMPLES / "trial-answers.csv"
    for command, *arguments in (
        ("analyze", OUTBURST),
        ("compare", *trial),
        ("correlate", *trial, *answers),
        ("calibrate", trial[0], FILES / "chat.jsonl", "-o", scratch / "surface.json"),
    ):
        yield from keys(kaoiro(command, *arguments, "--json").json, command)
    with agent() as bot:
        versions = "--upstream", bot.url, "--model", "old", "--model", "new"
        out = "--out", scratch / "surface.jsonl"
        ran = kaoiro("replay", EXAMPLES / "class-a.jsonl", *versions, *out, "--json")
        yield from keys(ran.json, "replay")


SERVED = """
upstream = "${AGENT_URL}"
agent = "support"
act = true
show_attitude = true
hint_position = "header"
secret = "s"
line_channel_secret = "line"
"""


def traffic(scratch):
    """The routes, headers, metrics and events of a proxy that has seen a few chats."""
    config = scratch / "surface.toml"
    config.write_text(SERVED, encoding="utf-8")
    with (
        mosquitto(scratch) as broker,
        subscriber(broker) as events,
        agent() as bot,
        agent() as desk,
        proxy(
            *("--config", config, "--mqtt", broker.url, "--webhook", desk.url), AGENT_URL=bot.url
        ) as running,
    ):
        headers = scenario.named(running, "named-1", OUTBURST)[1]
        _line_batch(running)
        found = {"routes": list(_routes(running)), "metrics": list(_metrics(running))}
        for topic in "utterance", "reply", "alarm", "counteraction", "trend":
            eventually(lambda topic=topic: events.on(topic))
        eventually(lambda: desk.seen)
        running.stop()
    sent = [("user", headers), ("webhook", desk.seen[0].headers)]
    sent += [("agent", seen.headers) for seen in bot.seen]
    found["headers"] = [
        f"{name.title()} to the {receiver}"
        for receiver, headers in sent
        for name in headers
        if name.lower().startswith(("x-affect-", "x-forwarded-", "webhook-"))
    ]
    found["events"] = [key for seen in desk.seen for key in keys(seen.json, "webhook")]
    for topic, event in events:
        found["events"] += keys(event, topic.replace(event.get("instance", "\0"), "<instance>"))
    return found


def _line_batch(running):
    events = [
        {"type": "message", "timestamp": 1, "webhookEventId": user, "replyToken": user}
        | {"source": {"type": "user", "userId": user}, "message": {"type": "text", "text": text}}
        for user, text in (("U1", "こんにちは"), ("U2", FOR_A_PERSON))
    ]
    body = json.dumps({"destination": "B1", "events": events}).encode()
    signature = base64.b64encode(hmac.digest(b"line", body, "sha256")).decode()
    fetch(running.url + "/callback", body=body, headers={"X-Line-Signature": signature})


def _routes(running):
    turn = {"conversation": "c", "text": FOR_A_PERSON, "role": "user", "agent": "support"}
    turn |= {"id": "1", "tenant": "t", "user": "u", "failed": False, "latency": 1}
    for method, path, document in (
        *(("GET", path, None) for path in ("/", "/metrics", "/healthz", "/readyz")),
        ("POST", "/api/turns", turn),
        ("PUT", "/api/turns", turn),
        ("GET", "/api/counteractions", None),
        ("PUT", "/api/counteractions", {"paused": False}),
        ("DELETE", "/api/conversations/c?tenant=t", None),
        ("POST", "/api/reload", {}),
    ):
        status, headers, body = fetch(running.admin + path, document, method=method)
        yield (route := f"{method} {path} {status}")
        if headers.get_content_type() == "application/json":
            yield from keys(json.loads(body), route)


def _metrics(running):
    for family in text_string_to_metric_families(running.metrics()):
        for sample in family.samples:
            if sample.name.startswith("kaoiro_") and not sample.name.endswith("_created"):
                yield f"{sample.name} is a {family.type} by ({', '.join(sorted(sample.labels))})"
                yield from (f"{sample.name} {k}={v}" for k, v in sample.labels.items())
