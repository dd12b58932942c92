"""A chat through the proxy, as a real Phoenix server shows it."""

import time

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from tests.support import judge
from tests.support.chats import CALM, FOR_A_PERSON, LOST, OUTBURST
from tests.support.phoenix import phoenix
from tests.support.programs import PATIENCE
from tests.support.servers import agent, eventually, proxy

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with phoenix(tmp_path_factory.mktemp("phoenix")) as running:
        yield running


def spans_in(server, project, count):
    """Phoenix answers the exporter first, and saves the spans later."""

    def saved():
        time.sleep(0.2)
        known = project in [each["name"] for each in server.get("/v1/projects")]
        spans = server.get(f"/v1/projects/{project}/spans") if known else []
        return len(spans) >= count and sorted(spans, key=lambda span: span["start_time"])

    return eventually(saved, PATIENCE)


def evaluations(span):
    events = [e["attributes"] for e in span["events"] if e["name"] == "gen_ai.evaluation.result"]
    return {fields["gen_ai.evaluation.name"]: fields for fields in events}


def test_a_chat_is_one_session_whose_scores_can_be_read(server):
    said, shown = [CALM, OUTBURST, FOR_A_PERSON], []
    variables = {
        "OTEL_RESOURCE_ATTRIBUTES": "openinference.project.name=chat",
        "KAOIRO_SHOW_ATTITUDE": "true",
    }
    with agent(lambda _: LOST) as bot:
        flags = "--upstream", bot.url, "--otlp", server.url, "--text", "masked"
        with proxy(*flags, **variables) as running:
            history = []
            for text in said:
                shown.append(float(running.chat(*history, text)[1]["X-Affect-Attitude"]))
                history += text, LOST
            spans = spans_in(server, "chat", 3)
            (at_the_desk,) = running.api("/api/conversations")[1]["conversations"]

    (session,) = server.get("/v1/projects/chat/sessions")
    assert session["session_id"] == at_the_desk["id"]
    traces = {trace["trace_id"] for trace in session["traces"]}
    assert traces == {span["context"]["trace_id"] for span in spans} and len(traces) == 3
    assert [span["attributes"]["input.value"] for span in spans] == said
    scores = [evaluations(span)["attitude"]["gen_ai.evaluation.score.value"] for span in spans]
    assert scores == pytest.approx(shown, abs=0.006)
    assert [span["attributes"]["metadata.attitude"] for span in spans] == scores
    assert scores[1] < -0.5 < scores[0]
    assert evaluations(spans[2])["trouble"]["gen_ai.evaluation.score.value"] > 0.5
    assert evaluations(spans[2])["alarm"]["gen_ai.evaluation.score.label"] == "handoff_request"


def test_an_app_that_traces_itself_gets_the_readings_in_its_own_trace_and_session(server, bot):
    resource = Resource({"openinference.project.name": "app"})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(server.url + "/v1/traces")))
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
        "OTEL_RESOURCE_ATTRIBUTES": "openinference.project.name=app",
        "KAOIRO_OTLP__REFERENCE": "true",
    }
    with (
        judge.model() as model,
        proxy("--upstream", bot.url, *judge.flags(model), **variables) as running,
        provider.get_tracer("app").start_as_current_span("turn") as span,
    ):
        span.set_attribute("session.id", "order-7")
        headers = {"X-Conversation-Id": "order-7"}
        TraceContextTextMapPropagator().inject(headers)
        running.chat(OUTBURST, headers=headers)
        spans_in(server, "app", 2)  # the first span to arrive decides the trace's session

    turn, exchange, verdict = spans_in(server, "app", 3)
    assert exchange["parent_id"] == turn["context"]["span_id"]
    assert verdict["parent_id"] == exchange["context"]["span_id"]
    assert evaluations(verdict)["verdict"]["gen_ai.evaluation.score.label"] == "unresolved"
    (session,) = server.get("/v1/projects/app/sessions")
    assert (session["session_id"], len(session["traces"])) == ("order-7", 1)
