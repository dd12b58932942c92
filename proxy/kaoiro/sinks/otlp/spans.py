"""Builds spans with a tracer provider of our own. A host app's global one is left alone."""

from importlib.metadata import version

from opentelemetry.context import Context
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.trace import Span, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from kaoiro.privacy import TextPolicy
from kaoiro.sinks.otlp.attributes import SCHEMA_URL, span_attributes, span_events
from kaoiro.sinks.otlp.exchanges import PendingSpan, SpanIdentity

_PROPAGATOR = TraceContextTextMapPropagator()


def current_traceparent() -> str | None:
    """That of the span in which a host app is calling us, if there is one."""
    carrier: dict[str, str] = {}
    _PROPAGATOR.inject(carrier)
    return carrier.get("traceparent")


class _ChosenIds(IdGenerator):
    identity: SpanIdentity

    def generate_trace_id(self) -> int:
        return self.identity.trace_id

    def generate_span_id(self) -> int:
        return self.identity.span_id


class SpanBuilder:
    def __init__(self, policy: TextPolicy, *, reference: bool) -> None:
        self._policy, self._reference, self._ids = policy, reference, _ChosenIds()
        provider = TracerProvider(
            resource=_resource(), id_generator=self._ids, shutdown_on_exit=False
        )
        self._tracer = provider.get_tracer("kaoiro", version("kaoiro"), SCHEMA_URL)

    def build(self, pending: PendingSpan) -> list[ReadableSpan]:
        """The finished span, or none if the sampler passes it over."""
        turns, identity = pending.observations, pending.identity
        first = turns[0]
        # A judged exchange is started again only to learn its trace, and whether it was sampled.
        parent = self._start("", pending.judged) if pending.judged else None
        began = max(first.at - (first.turn.latency or 0), 0)  # an answer may be alone in its span
        name = f"{'verdict' if first.verdict else 'exchange'} {first.agent}"
        span = self._start(name, identity, parent, began)
        if not (isinstance(span, ReadableSpan) and span.get_span_context().trace_flags.sampled):
            return []
        session = (identity.reference if self._reference else None) or first.conversation
        span.set_attributes(span_attributes(turns, session, self._policy))
        for seen in turns:
            for event, fields in span_events(seen, self._policy):
                span.add_event(event, fields, _nanoseconds(seen.at))
        if any(seen.turn.failed for seen in turns):
            span.set_status(StatusCode.ERROR)
        span.end(_nanoseconds(max(turns[-1].at, began)))
        return [span]

    def _start(
        self, name: str, identity: SpanIdentity, parent: Span | None = None, at: float = 0.0
    ) -> Span:
        # Never the current context, which holds whatever span a host app had when we started.
        if parent:
            context = set_span_in_context(parent, Context())
        else:
            context = _PROPAGATOR.extract({"traceparent": identity.traceparent or ""}, Context())
        self._ids.identity = identity
        return self._tracer.start_span(name, context, start_time=_nanoseconds(at))


def _resource() -> Resource:
    resource = Resource.create()
    unnamed = str(resource.attributes[SERVICE_NAME]).startswith("unknown_service")
    return resource.merge(Resource({SERVICE_NAME: "kaoiro"})) if unnamed else resource


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)
