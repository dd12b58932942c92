"""The sink, with the real SDK, against a collector on loopback."""

import logging
import ssl
import threading

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from kaoiro import UsageError
from kaoiro.config import load_settings
from kaoiro.conversation import Role, Verdict
from kaoiro.conversation.turn import Signal
from kaoiro.conversation.verdict import Cause, Failure, Resolution
from kaoiro.privacy import TextPolicy
from kaoiro.sinks.options import OtlpOptions
from kaoiro.sinks.otlp.choice import otlp_sink
from tests.support.collector import ACCEPTED, PARENT, TRACE, TRACEPARENT, collector
from tests.support.observations import Scraped, alarmed, eventually, flushed, observed, running
from tests.support.programs import PATIENCE, certificates, free_port

VERDICT = Verdict(
    -0.9,
    "090-1234-5678を二度聞きました。",
    (Failure(1, Cause.REPEATS),),
    outcome=Resolution.UNRESOLVED,
    topic="返品",
    turns=2,
)


def answer(index=1, **fields):
    return observed(index, role=Role.AGENT, **{"text": "承知しました。"} | fields)


def sink_for(url, metrics=None, policy=TextPolicy.PHRASES, **options):
    return otlp_sink(OtlpOptions(url=url, **options), metrics or Scraped(), policy)


async def deliver(url, *observations, **options):
    metrics = Scraped()
    async with running(sink_for(url, metrics, **options)) as sink:
        for observation in observations:
            sink.publish(observation)
        await flushed(sink)
    return metrics


async def spans_of(*observations, **options):
    with collector() as receiver:
        await deliver(receiver.url, *observations, **options)
    return sorted(receiver.spans, key=lambda span: span.end)


async def test_an_exchange_is_one_span_with_its_scores():
    asked = alarmed(2, at=100.0, user="u1", actions=["hint"], outcome={"trouble": 0.75})
    figures = {"attitude": -0.7, "trouble": 0.25, "signals": (Signal("agent_repeats"),)}
    (span,) = await spans_of(asked, answer(3, at=101.5, outcome=figures))
    assert (span.name, span.parent, span.failed) == ("exchange support", "", False)
    assert (span.start, span.end) == (100.0, 101.5)
    assert span == {
        "session.id": "c1",
        "gen_ai.conversation.id": "c1",
        "gen_ai.agent.name": "support",
        "user.hash": "u1",
        "openinference.span.kind": "CHAIN",
        "kaoiro.conversation": "c1",
        "kaoiro.turn": 2,
        "kaoiro.language": "ja",
        "kaoiro.arm": "treated",
        "kaoiro.attitude": -0.6,
        "kaoiro.engagement": 0.0,
        "kaoiro.tendency": "negative",
        "kaoiro.risk": 0.0,
        "kaoiro.signals": ["user_negative", "agent_repeats"],
        "kaoiro.alarms": ["drift"],
        "kaoiro.emotions": ["ikari"],
        "kaoiro.phrases": ["腹が立つ"],
        "kaoiro.previous_trouble": 0.75,
        "kaoiro.trouble": 0.25,
        "kaoiro.answers": 1,
        "metadata": '{"attitude": -0.6, "trouble": 0.25, "alarms": ["drift"]}',
    }
    assert span.evaluations == [
        ("attitude", -0.6, "negative", "user_negative"),
        ("previous_trouble", 0.75, None, None),
        ("alarm", None, "drift", "agent_repeats, user_negative"),
        ("trouble", 0.25, None, "agent_repeats"),
    ]
    counteraction = {"kaoiro.action": "hint", "kaoiro.rule": "ladder", "kaoiro.status": "taken"}
    assert ("kaoiro.counteraction", counteraction) in span.events
    assert span.schema == "https://opentelemetry.io/schemas/1.38.0"
    assert span.resource["service.name"] == "kaoiro"


@pytest.mark.parametrize(
    ("policy", "said", "why", "topic"),
    [
        ("phrases", None, None, None),
        ("masked", "腹が立つ。[電話番号]に電話して", "[電話番号]を二度聞きました。", "返品"),
        ("full", "腹が立つ。090-1234-5678に電話して", VERDICT.why, "返品"),
    ],
)
async def test_no_more_text_than_the_policy_allows(policy, said, why, topic):
    turns = alarmed(), answer(text="はい"), answer(2, text="どうぞ"), observed(2, verdict=VERDICT)
    exchange, verdict = await spans_of(*turns, policy=TextPolicy(policy))
    assert exchange.get("input.value") == said
    assert exchange.get("output.value") == (said and "はい\n\nどうぞ")
    assert verdict.evaluations == [("verdict", -0.9, "unresolved", why)]
    assert verdict.get("kaoiro.verdict.topic") == topic


async def test_a_long_or_broken_text_is_sent_and_spoils_no_batch():
    turns = observed(text="あ" * 9000, agent_version="v\ud800"), answer(text="\ud800")
    (span,) = await spans_of(*turns, policy=TextPolicy.FULL)
    assert (len(span["input.value"]), span["output.value"]) == (4000, "\ufffd")


@pytest.mark.parametrize(("reference", "session"), [(False, "c1"), (True, "order-7")])
async def test_the_bots_own_id_names_the_session_only_on_request(reference, session):
    turns = observed(reference="order-7"), answer(), observed(1, verdict=VERDICT)
    spans = await spans_of(*turns, reference=reference)
    names = "session.id", "gen_ai.conversation.id", "kaoiro.conversation"
    assert [[span[name] for name in names] for span in spans] == [[session, session, "c1"]] * 2


@pytest.mark.parametrize("traceparent", [TRACEPARENT, None])
async def test_a_late_verdict_is_a_child_of_the_exchange_that_was_judged(traceparent):
    turns = observed(traceparent=traceparent), answer(), observed(2), alarmed(2, verdict=VERDICT)
    judged, later, verdict = await spans_of(*turns)
    assert (verdict.name, verdict.trace, verdict.parent) == (
        *("verdict support", judged.trace, judged.id),
    )
    assert (judged.trace == TRACE) == bool(traceparent)
    assert later.trace != judged.trace
    assert [name for name, *_ in verdict.evaluations] == ["verdict", "alarm"]
    assert verdict["kaoiro.verdict.causes"] == ["repeats"]


@pytest.mark.parametrize(
    "traceparent",
    ["", "x", TRACEPARENT[:-1], TRACEPARENT + "-0", f"00-{'0' * 32}-{PARENT}-01", "\udcff"],
)
async def test_a_malformed_traceparent_is_ignored(traceparent):
    (span,) = await spans_of(observed(traceparent=traceparent))
    assert (span.parent, span["kaoiro.answers"]) == ("", 0)
    assert span.trace not in (TRACE, "0" * 32)


@pytest.mark.parametrize(("sampler", "sent"), [(None, 0), ("always_on", 2)])
async def test_a_trace_that_the_app_does_not_sample_follows_the_sampler(monkeypatch, sampler, sent):
    if sampler:
        monkeypatch.setenv("OTEL_TRACES_SAMPLER", sampler)
    turns = observed(traceparent=TRACEPARENT[:-1] + "0"), answer(), observed(1, verdict=VERDICT)
    with collector() as receiver:
        metrics = await deliver(receiver.url, *turns)
    assert [span.trace for span in receiver.spans] == [TRACE] * sent
    assert metrics.drops("otlp", "exchange") == 0


async def test_the_standard_variables_are_enough(monkeypatch, tmp_path):
    ca_file = certificates(tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca_file)
    tls.load_cert_chain(tmp_path / "server.pem")
    tls.verify_mode = ssl.CERT_REQUIRED
    with collector(tls=tls) as receiver:
        for name, value in {
            "EXPORTER_OTLP_ENDPOINT": receiver.url + "/api/public/otel/",
            "EXPORTER_OTLP_HEADERS": "Authorization=Basic a2V5==,x-team=a%20b",
            "EXPORTER_OTLP_CERTIFICATE": ca_file,
            "EXPORTER_OTLP_CLIENT_CERTIFICATE": tmp_path / "client.pem",
            "EXPORTER_OTLP_COMPRESSION": "gzip",
            "SERVICE_NAME": "shop",
            "RESOURCE_ATTRIBUTES": "deployment.environment.name=staging",
        }.items():
            monkeypatch.setenv(f"OTEL_{name}", str(value))
        await deliver(None, observed())
    (seen,), (span,) = receiver.seen, receiver.spans
    assert seen.path == "/api/public/otel/v1/traces"
    names = "Authorization", "X-Team", "Content-Type", "Content-Encoding"
    assert [seen.headers[name] for name in names] == [
        *("Basic a2V5==", "a b", "application/x-protobuf", "gzip"),
    ]
    assert span.resource["service.name"] == "shop"
    assert span.resource["deployment.environment.name"] == "staging"


@pytest.mark.parametrize(
    ("flag", "path"),
    [(None, "/whole"), ("/", "/v1/traces"), ("/a/v1/traces?k=1", "/a/v1/traces?k=1")],
)
async def test_the_flag_goes_before_the_traces_endpoint_and_that_before_the_base(
    monkeypatch, flag, path
):
    with collector() as receiver:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url + "/base")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", receiver.url + "/whole")
        await deliver(flag and receiver.url + flag, observed())
    assert [seen.path for seen in receiver.seen] == [path]


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("OTEL_SDK_DISABLED", "TRUE", "OTEL_SDK_DISABLED is true"),
        ("OTEL_TRACES_EXPORTER", "none", ""),
        ("KAOIRO_OTLP__ENABLED", "false", ""),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", "give --otlp the collector's HTTP port"),
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "SECRET:4317", "TRACES_ENDPOINT must be a URL"),
        ("OTEL_SPAN_EVENT_COUNT_LIMIT", "SECRET", "refuses the value of an OTEL_ variable"),
    ],
)
def test_variables_that_switch_it_off_stop_nothing_else(monkeypatch, caplog, name, value, told):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv(name, value)
    assert otlp_sink(load_settings().otlp, Scraped(), TextPolicy.PHRASES) is None
    assert told in caplog.text and "SECRET" not in caplog.text


async def test_the_flag_speaks_http_though_the_variables_ask_for_grpc(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    assert len(await spans_of(observed())) == 1
    assert "--otlp must name the collector's HTTP port" in caplog.text


def test_the_setting_is_a_url_or_a_table(monkeypatch):
    monkeypatch.setenv("KAOIRO_OTLP", "http://127.0.0.1:4318")
    monkeypatch.setenv("KAOIRO_OTLP__REFERENCE", "true")
    assert load_settings().otlp == OtlpOptions(url="http://127.0.0.1:4318", reference=True)
    with pytest.raises(UsageError, match=r"otlp\.url: must be a URL such as http://HOST:4318"):
        load_settings(otlp="127.0.0.1:4318")


async def test_a_busy_collector_gets_the_same_span_again():
    with collector((503, {}, b""), (429, {}, b"")) as receiver:
        metrics = await deliver(receiver.url, observed())
    assert [seen.body for seen in receiver.seen] == [receiver.seen[0].body] * 3
    assert (len(receiver.spans), metrics.drops("otlp", "exchange")) == (1, 0)
    assert not metrics.is_down("otlp")


@pytest.mark.parametrize("status", [307, 400, 401, 500])
async def test_a_refusal_is_counted_and_logged_without_a_secret(monkeypatch, caplog, status):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-key=SECRET")
    with collector((status, {"Location": "/elsewhere"}, b"SECRET")) as receiver:
        metrics = await deliver(receiver.url + "/SECRET", observed())
    assert (len(receiver.seen), metrics.drops("otlp", "exchange")) == (1, 1)
    assert metrics.is_down("otlp")
    assert f"The OTLP collector at 127.0.0.1 is failing: it answered {status}" in caplog.text
    assert "SECRET" not in caplog.text


async def test_spans_that_a_collector_rejects_from_a_batch_are_counted():
    partly = ExportTraceServiceResponse(partial_success={"rejected_spans": 2})
    with collector((200, {}, partly.SerializeToString())) as receiver:
        metrics = await deliver(receiver.url, observed(0), observed(1), observed(2))
    assert (len(receiver.seen), metrics.drops("otlp", "exchange")) == (1, 2)


async def test_a_collector_that_hangs_is_given_up_and_tried_again(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.5")
    over = threading.Event()
    with collector(lambda: over.wait(PATIENCE) and ACCEPTED) as receiver:
        await deliver(receiver.url, observed())
        assert receiver.spans
        over.set()
    assert "is failing: TimeoutError" in caplog.text


async def test_while_it_is_down_the_queue_stays_bounded_and_the_log_keeps_no_secret(caplog):
    metrics, url = Scraped(), f"http://user:SECRET@127.0.0.1:{free_port()}/SECRET"
    async with running(sink_for(url, metrics, queue=3)) as sink:
        for index in range(10):
            sink.publish(observed(index))
        await eventually(lambda: metrics.is_down("otlp"))
        assert metrics.drops("otlp", "exchange") == 6  # three wait, and the last is open
    assert metrics.drops("otlp", "exchange") == 10
    assert "is failing: ConnectionRefusedError" in caplog.text
    assert "SECRET" not in caplog.text


async def test_a_full_queue_drops_an_alarm_last():
    spans = await spans_of(alarmed(0), *map(observed, range(1, 6)), queue=2)
    assert [span["kaoiro.turn"] for span in spans] == [0, 5]
