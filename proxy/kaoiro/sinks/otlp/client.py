"""Posts spans with the SDK's exporter, which reads the standard variables. Its calls block."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import requests
from google.protobuf.message import DecodeError
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import ReadableSpan

from kaoiro.forward_proxy import proxy_for
from kaoiro.outage import describe
from kaoiro.retry import RequestError, retry_after

_LONGEST_RETRY_AFTER = 300


class _WatchedSession(requests.Session):
    """Keeps what became of the last request, since the exporter says only that it failed.

    It raises an error that the exporter neither retries nor finds a secret in to log.
    """

    outcome: requests.Response | RequestError

    def request(self, *args: Any, **options: Any) -> requests.Response:
        options["allow_redirects"] = False  # the headers may hold a key
        try:
            response = super().request(*args, **options)
        except Exception as error:
            self.outcome = RequestError(_cause(error))
        else:
            if 200 <= (status := response.status_code) < 300:
                self.outcome = response
                return response
            wait = min(retry_after(response.headers, time.time()), _LONGEST_RETRY_AFTER)
            self.outcome = RequestError(f"it answered {status}", status, wait)
        raise self.outcome


class CollectorClient:
    def __init__(self, url: str) -> None:
        self._session = _WatchedSession()
        # Or ~/.netrc would replace the Authorization header, and loopback would be proxied.
        self._session.trust_env = False
        if proxy := proxy_for(url, os.environ):
            self._session.proxies = {"all": str(proxy)}
        self._exporter = OTLPSpanExporter(url, session=self._session)

    def send(self, spans: Sequence[ReadableSpan]) -> int:
        """One attempt. Returns how many of the spans were rejected, or raises RequestError."""
        self._session.outcome = RequestError("the SDK could not encode a batch", 400)
        with suppress(Exception):  # some versions of the exporter raise, and others only log
            self._exporter.export(spans)
        if isinstance(outcome := self._session.outcome, RequestError):
            raise outcome
        with suppress(DecodeError):
            answer = ExportTraceServiceResponse.FromString(outcome.content)
            return max(int(answer.partial_success.rejected_spans), 0)
        return 0

    def close(self) -> None:
        self._session.close()


def _cause(error: BaseException) -> str:
    """The library's own messages quote the URL's path and the headers. The system's do not."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    plain = isinstance(error, OSError) and not isinstance(error, requests.RequestException)
    return describe(error) if plain else type(error).__name__
