"""Chats through the real command, and turns posted to it, as a collector sees them."""

import json
import subprocess
import sys
import threading

import pytest

from tests.protocols.clients import CLIENTS, configuration
from tests.protocols.vendors import vendors
from tests.support import judge
from tests.support.chats import CALM, FOR_A_PERSON, OUTBURST
from tests.support.collector import ACCEPTED, PARENT, TRACE, TRACEPARENT, collector
from tests.support.programs import PATIENCE
from tests.support.servers import agent, environment, eventually, fetch, messages, proxy

SURE = "承知しました。"


@pytest.fixture(scope="module")
def receiver():
    with collector() as running:
        yield running


@pytest.fixture(scope="module")
def traced(bot, receiver):
    with proxy("--upstream", bot.url, "--otlp", receiver.url, "--text", "full") as running:
        yield running


def texts(spans):
    return [(span.get("input.value"), span.get("output.value")) for span in spans]


def python(program, *arguments, **variables):
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, env=environment(**variables), capture_output=True, text=True)


def test_a_span_joins_the_trace_of_a_request_that_is_relayed_unchanged(bot, traced, receiver):
    for traceparent, said in (TRACEPARENT, [CALM]), ("00-oops", [CALM, SURE, FOR_A_PERSON]):
        headers = {"traceparent": traceparent, "tracestate": "a=b", "X-Agent-Version": "join"}
        assert traced.chat(*said, headers=headers, stream=True)[0] == 200
        seen = bot.seen[-1]
        assert (seen.headers["traceparent"], seen.headers["tracestate"]) == (traceparent, "a=b")
        assert seen.json == {"model": "m", "messages": messages(*said), "stream": True}
    first, second = spans = receiver.until(2, agent_version="join")
    assert texts(spans) == [(CALM, SURE), (FOR_A_PERSON, SURE)]
    assert (first.trace, first.parent, second.parent) == (TRACE, PARENT, "")
    assert first["session.id"] == second["session.id"]
    assert second["kaoiro.alarms"] == ["handoff_request"]
    assert first["kaoiro.latency"] > 0 and first.start < first.end


def test_restored_history_and_a_regenerated_answer_have_no_span(traced, receiver):
    said = [
        "返品したいです。",
        "どの商品でしょうか。",
        "青い靴です。",
        "いつ届きましたか。",
        "昨日です。",
    ]
    for history in said, said, [*said, SURE, "I would like to speak to a manager, please."]:
        traced.chat(*history, headers={"X-Agent-Version": "resent"})
    spans = receiver.until(2, agent_version="resent")
    figures = [(s["kaoiro.turn"], s["kaoiro.answers"], s["kaoiro.language"]) for s in spans]
    assert figures == [(4, 1, "ja"), (6, 1, "en")]


def test_a_greeting_that_the_request_only_quotes_stays_out_of_its_trace(traced, receiver):
    said = [
        {"role": "assistant", "content": "いらっしゃいませ。"},
        *messages("送料はいくらですか。"),
    ]
    headers = {"traceparent": TRACEPARENT, "X-Agent-Version": "greeting"}
    fetch(traced.url + "/v1/chat/completions", {"model": "m", "messages": said}, headers=headers)
    spans = receiver.until(2, agent_version="greeting")
    assert {span["kaoiro.turn"]: span.parent for span in spans} == {0: "", 1: PARENT}


def test_posted_turns_take_the_trace_from_a_header_or_a_field(traced, receiver):
    def post(text, headers=(), **fields):
        turn = {"conversation": "p", "text": text, "version": "posted", **fields}
        return json.loads(fetch(traced.admin + "/api/turns", turn, headers=headers)[2])

    assessed = post(OUTBURST, {"traceparent": TRACEPARENT})
    post(SURE, role="agent")
    post(CALM, traceparent=TRACEPARENT.replace(PARENT, "1" * 16))
    post(SURE, role="agent")
    first, second = receiver.until(2, agent_version="posted")
    assert (first.parent, second.parent) == (PARENT, "1" * 16)
    assert first["session.id"] == assessed["conversation"]
    assert first.evaluations[0][:2] == ("attitude", assessed["attitude"])


def test_a_failed_answer_is_an_error_and_the_retry_is_another_span():
    answers = [(500, {}, b"{}"), SURE]
    with (
        agent(lambda _: answers.pop(0)) as bot,
        collector() as receiver,
        proxy("--upstream", bot.url, "--otlp", receiver.url, "--text", "full") as running,
    ):
        assert [running.chat(CALM)[0] for _ in range(2)] == [500, 200]
        failed, retried = spans = receiver.until(2)
    assert texts(spans) == [(CALM, None), (None, SURE)]
    assert (failed.failed, failed["error.type"], retried.failed) == (True, "agent_failed", False)
    assert failed["session.id"] == retried["session.id"]


def test_the_judges_verdict_follows_its_exchange(bot):
    with (
        judge.model() as model,
        collector() as receiver,
        proxy("--upstream", bot.url, "--otlp", receiver.url, *judge.flags(model)) as running,
    ):
        running.chat(OUTBURST, headers={"traceparent": TRACEPARENT})
        exchange, verdict = receiver.until(2)
    assert (verdict.trace, verdict.parent) == (TRACE, exchange.id)
    assert verdict.evaluations[0] == ("verdict", -0.9, "unresolved", None)


def test_every_protocol_gives_one_session_with_a_span_for_each_exchange(tmp_path):
    with vendors() as vendor, collector() as receiver:
        config = configuration(tmp_path, vendor.url, [])
        with proxy("--config", config, "--otlp", receiver.url) as running:
            for name, client in CLIENTS.items():
                list(client(f"{running.url}/{name}", [CALM, FOR_A_PERSON]))
            running.stop()
    for name in CLIENTS:
        spans = [span for span in receiver.spans if span["gen_ai.agent.name"] == name]
        assert sorted((s["kaoiro.turn"], s["kaoiro.answers"]) for s in spans) == [(0, 1), (2, 1)]
        assert len({span["session.id"] for span in spans}) == 1, name


def test_a_collector_that_never_answers_holds_up_neither_the_chat_nor_the_exit(bot):
    over = threading.Event()
    with collector(lambda: over.wait(5 * PATIENCE) and ACCEPTED) as receiver:
        variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
            "OTEL_EXPORTER_OTLP_TIMEOUT": "1000",
            "OTEL_EXPORTER_OTLP_HEADERS": "malformed SECRET",
        }
        with proxy("--upstream", bot.url, **variables) as running:
            running.chat(CALM)
            eventually(lambda: receiver.seen)
            assert running.chat(CALM, SURE, OUTBURST)[0] == 200
            assert running.stop() == 0
        over.set()
    assert "Stopped with 2 left in the queue for otlp" in running.log
    assert "SECRET" not in running.log


HOST_APP = """
import asyncio, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from kaoiro import Monitor

async def main():
    monitor, provider, own = Monitor(otlp=sys.argv[1]), TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(own))
    trace.set_tracer_provider(provider)  # only the first call in a process has any effect
    tracer = trace.get_tracer("app")
    with tracer.start_as_current_span("start"):
        await monitor.__aenter__()
    with tracer.start_as_current_span("turn") as span:
        await monitor.observe("inside", "こんにちは")
    await monitor.observe("outside", "こんにちは")
    await monitor.__aexit__()
    print(f"{span.get_span_context().span_id:016x}", *(s.name for s in own.get_finished_spans()))

asyncio.run(main())
"""


def test_the_monitor_joins_the_current_span_and_leaves_the_apps_provider_alone():
    with collector() as receiver:
        ran = python(HOST_APP, receiver.url)
    assert ran.returncode == 0, ran.stderr
    turn, *own_spans = ran.stdout.split()
    assert own_spans == ["start", "turn"]
    assert [span.parent for span in receiver.until(2)] == [turn, ""]


WITHOUT_THE_EXTRA = "import sys; sys.modules['opentelemetry'] = None\n"
ONE_TURN = """
import asyncio, sys, kaoiro
async def main():
    async with kaoiro.Monitor() as monitor:
        assessment = await monitor.observe("c", "こんにちは")
    print(assessment.skipped, "kaoiro.sinks.otlp.sink" in sys.modules)
asyncio.run(main())
"""


def test_without_the_extra_the_flag_is_an_error_and_the_variables_only_a_warning(receiver):
    command = WITHOUT_THE_EXTRA + "from kaoiro.cli import main; main()"
    flag = python(command, "serve", "--no-proxy", "--admin-port", "0", "--otlp", receiver.url)
    variable = python(WITHOUT_THE_EXTRA + ONE_TURN, OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url)
    assert (flag.returncode, variable.returncode, variable.stdout) == (2, 0, "False False\n")
    for ran in flag, variable:
        assert "needs the otlp extra: pip install '.[otlp]'" in ran.stderr
        assert "Traceback" not in ran.stderr


def test_when_it_is_off_the_sink_is_not_even_imported():
    assert python(ONE_TURN).stdout == "False False\n"
