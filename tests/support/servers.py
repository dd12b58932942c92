"""The real `kaoiro` command on free loopback ports, and a stand-in agent to put behind it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

KAOIRO = [sys.executable, "-m", "kaoiro"]
CHAT = "/v1/chat/completions"


def environment(**more):
    clean = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("KAOIRO_", "OTEL_")) and not name.lower().endswith("_proxy")
    }
    return clean | more


def eventually(check, seconds=20):
    """The first true value of check()."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def fetch(url, document=None, *, method=None, headers=(), body=None):
    """Status, headers and body, whatever the status."""
    if document is not None:
        body = json.dumps(document, ensure_ascii=False).encode()
    sent = {"Content-Type": "application/json"} if body is not None else {}
    request = urllib.request.Request(url, body, sent | dict(headers), method=method)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = opener.open(request, timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.headers, response.read()


def messages(*texts):
    """A history that alternates from the user."""
    return [
        {"role": "assistant" if index % 2 else "user", "content": text}
        for index, text in enumerate(texts)
    ]


class Proxy:
    def __init__(self, arguments, variables):
        # A busy test machine must not be taken for a slow store.
        variables = {"KAOIRO_LIMITS__BUDGET_SECONDS": "20"} | variables
        self.process = subprocess.Popen(
            [*KAOIRO, "serve", "--port", "0", "--admin-port", "0", *map(str, arguments)],
            env=environment(**variables),
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.lines = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        token = variables.get("KAOIRO_ADMIN_TOKEN")
        self._authorised = {"Authorization": f"Bearer {token}"} if token else {}

    def _read(self):
        with self.process.stderr as lines:
            for line in lines:
                self.lines.append(line)

    def wait_until_listening(self):
        def started():
            assert self._reader.is_alive(), self.log
            return next((json.loads(line) for line in self.lines if '"proxy":' in line), None)

        line = eventually(started, 90)
        self.url, self.admin = line["proxy"], line["admin"]
        self.port, self.admin_port = (urlsplit(url).port for url in (self.url, self.admin))

    @property
    def log(self):
        return "".join(self.lines)

    def api(self, path, document=None, method=None):
        status, _, body = fetch(
            self.admin + path, document, method=method, headers=self._authorised
        )
        return status, json.loads(body)

    def metrics(self):
        return fetch(self.admin + "/metrics", headers=self._authorised)[2].decode()

    def metric(self, name, **labels):
        """The sum of the samples that have these labels, or None if there are none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.metrics())
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def chat(self, *texts, headers=(), path=CHAT, **fields):
        return fetch(
            self.url + path, {"model": "m", "messages": messages(*texts), **fields}, headers=headers
        )

    def stop(self, number=signal.SIGTERM):
        """Stop it, flushing its queues, and give its exit status."""
        if self.process.poll() is None:
            self.process.send_signal(number)
        try:
            self.process.wait(40)
        finally:
            self.process.kill()
        self._reader.join(5)
        return self.process.returncode


@contextlib.contextmanager
def proxy(*arguments, **variables):
    """`with proxy("--upstream", url, "--act", KAOIRO_SECRET="s") as running:`"""
    running = Proxy(arguments, variables)
    try:
        running.wait_until_listening()
        yield running
    finally:
        running.stop(signal.SIGKILL)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.path, self.headers, self.body)
        self.server.seen.append(seen)
        answer = self.server.answer(seen)
        status, headers, body = answer if isinstance(answer, tuple) else completion(answer, seen)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Seen:
    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body

    @property
    def json(self):
        return json.loads(self.body)


def completion(text, seen):
    """A Chat Completions answer, streamed if that was asked for."""
    head = {"id": "c", "created": 1, "model": "m"}
    if b'"stream":true' not in seen.body.replace(b" ", b""):
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": "stop",
        }
        document = {**head, "object": "chat.completion", "choices": [choice]}
        return 200, {"Content-Type": "application/json"}, json.dumps(document).encode()
    events = [
        json.dumps({**head, "choices": [{"index": 0, "delta": {"content": text[at : at + 3]}}]})
        for at in range(0, len(text), 3)
    ]
    body = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
    return 200, {"Content-Type": "text/event-stream"}, body.encode()


@contextlib.contextmanager
def agent(answer=lambda seen: "承知しました。", tls=None):
    """`answer` gives a reply's text, or (status, headers, body). Requests gather in `.seen`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answer, server.seen = answer, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
