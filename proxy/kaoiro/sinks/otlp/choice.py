"""Whether spans are sent, and where to: kaoiro's settings first, then OpenTelemetry's variables."""

import logging
import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from kaoiro.errors import UsageError
from kaoiro.privacy import TextPolicy
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.options import OtlpOptions, split_url

if TYPE_CHECKING:
    from kaoiro.sinks.otlp.sink import OtlpSink

_logger = logging.getLogger(__name__)
_BASE, _WHOLE = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
_NO_GRPC = "kaoiro speaks OTLP over HTTP, but OpenTelemetry's variables ask for grpc"


def otlp_sink(options: OtlpOptions, metrics: Metrics, policy: TextPolicy) -> "OtlpSink | None":
    if not (options.enabled and (options.url or _variable(_WHOLE) or _variable(_BASE))):
        return None
    if _variable("OTEL_SDK_DISABLED").lower() == "true":
        _logger.info("no spans are sent, because OTEL_SDK_DISABLED is true")
        return None
    if options.url:
        if _asks_for_grpc():
            _logger.warning("%s; --otlp must name the collector's HTTP port", _NO_GRPC)
        return _sink(_traces_url(options.url.get_secret_value()), options, metrics, policy)
    if "otlp" not in (_variable("OTEL_TRACES_EXPORTER").lower() or "otlp"):
        return None
    # A platform may set these variables for every process, so they must never stop the chat.
    try:
        return _sink(_url_from_variables(), options, metrics, policy)
    except UsageError as error:
        _logger.warning("no spans are sent: %s", error)
        return None


def _sink(url: str, options: OtlpOptions, metrics: Metrics, policy: TextPolicy) -> "OtlpSink":
    try:
        from kaoiro.sinks.otlp.sink import OtlpSink

        return OtlpSink(url, options, metrics, text_policy=policy)
    except ImportError:
        raise UsageError("OTLP export needs the otlp extra: pip install '.[otlp]'") from None
    except ValueError:  # its message may quote a header
        raise UsageError("the OpenTelemetry SDK refuses the value of an OTEL_ variable") from None


def _url_from_variables() -> str:
    if _asks_for_grpc():
        raise UsageError(f"{_NO_GRPC}; give --otlp the collector's HTTP port, usually 4318")
    name = _WHOLE if _variable(_WHOLE) else _BASE
    url = _variable(name)
    try:
        split_url(url, ("http", "https"), "http://HOST:4318")
    except ValueError as error:
        raise UsageError(f"{name} {error}") from None
    return url if name == _WHOLE else _traces_url(url)


def _traces_url(base: str) -> str:
    parts = urlsplit(base)
    # Vendors print the whole URL as often as the base, and no collector has the path twice.
    path = parts.path.rstrip("/").removesuffix("/v1/traces")
    return parts._replace(path=f"{path}/v1/traces").geturl()


def _asks_for_grpc() -> bool:
    for_traces = _variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
    return (for_traces or _variable("OTEL_EXPORTER_OTLP_PROTOCOL")).lower() == "grpc"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
