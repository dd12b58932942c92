"""Sends kaoiro's readings to a tracing system, as OpenTelemetry spans.

- A *collector* is whatever takes OTLP over HTTP, such as Phoenix, Langfuse or Tempo.
- An exchange is *open* while more of its answer may come. Once closed, it becomes one span.
- An *evaluation* is one score on a span, in the form that the GenAI conventions give it.

`choice` decides whether there is such a sink. It is the only way in, and works without the extra.
"""
