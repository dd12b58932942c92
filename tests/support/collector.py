"""A collector on loopback that decodes OTLP, and keeps the spans that it accepts."""

import contextlib
import gzip
from types import SimpleNamespace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.servers import agent, eventually

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"
ACCEPTED = 200, {"Content-Type": "application/x-protobuf"}, b""


def _value(value):
    if (kind := value.WhichOneof("value")) == "array_value":
        return [_value(each) for each in value.array_value.values]
    return getattr(value, kind)


def _fields(attributes):
    return {each.key: _value(each.value) for each in attributes}


class Span(dict):
    """Its attributes, with the rest of the span as fields."""

    def __init__(self, span, scope, resource):
        super().__init__(_fields(span.attributes))
        self.name, self.failed = span.name, span.status.code == span.status.STATUS_CODE_ERROR
        self.trace, self.id = span.trace_id.hex(), span.span_id.hex()
        self.parent = span.parent_span_id.hex()
        self.start, self.end = span.start_time_unix_nano / 1e9, span.end_time_unix_nano / 1e9
        self.events = [(event.name, _fields(event.attributes)) for event in span.events]
        self.schema, self.resource = scope.schema_url, _fields(resource.attributes)

    @property
    def evaluations(self):
        """Each as (name, value, label, explanation)."""
        keys = "name", "score.value", "score.label", "explanation"
        return [
            tuple(fields.get(f"gen_ai.evaluation.{key}") for key in keys)
            for name, fields in self.events
            if name == "gen_ai.evaluation.result"
        ]


def _decoded(seen):
    zipped = seen.headers["Content-Encoding"] == "gzip"
    body = gzip.decompress(seen.body) if zipped else seen.body
    return [
        Span(span, scope, each.resource)
        for each in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in each.scope_spans
        for span in scope.spans
    ]


@contextlib.contextmanager
def collector(*answers, tls=None):
    """Gives `answers` in turn, and then accepts. Each is (status, headers, body) or a function."""
    waiting, spans = list(answers), []

    def answer(seen):
        given = waiting.pop(0) if waiting else ACCEPTED
        given = given() if callable(given) else given
        if given[0] == 200:
            spans.extend(_decoded(seen))
        return given

    def until(count, **attributes):
        """The spans with these `kaoiro.` attributes, oldest first, once there are enough."""

        def found():
            wanted = {f"kaoiro.{name}": value for name, value in attributes.items()}
            some = [span for span in spans if wanted.items() <= span.items()]
            return len(some) >= count and sorted(some, key=lambda span: span.end)

        return eventually(found)

    with agent(answer, tls) as server:
        yield SimpleNamespace(url=server.url, seen=server.seen, spans=spans, until=until)
