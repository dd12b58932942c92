import asyncio
import base64
import contextlib
import json
import ssl
import time

import pytest
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from kaoiro.observation import Status
from kaoiro.privacy import TextPolicy
from kaoiro.sinks.options import WebhookOptions
from kaoiro.sinks.webhook import WebhookSink
from tests.support.observations import Scraped, alarmed, eventually, flushed, observed, running
from tests.support.programs import certificates, free_port


class Receiver:
    """Answers with `answers` in turn, then with 204. None stands for no answer."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.requests = []
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/SECRET"

    @property
    def bodies(self):
        return [json.loads(body) for body, _, _ in self.requests]

    async def handle(self, request):
        self.requests.append((await request.read(), dict(request.headers), time.monotonic()))
        answer = self.answers.pop(0) if self.answers else 204
        if answer is None:
            await asyncio.Event().wait()
        headers = {429: {"Retry-After": "1"}, 307: {"Location": "/elsewhere"}}.get(answer)
        return web.Response(status=answer, headers=headers)

    @contextlib.asynccontextmanager
    async def listening(self, tls=None):
        runner = web.ServerRunner(web.Server(self.handle, handler_cancellation=True))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self.port, ssl_context=tls).start()
        try:
            yield self
        finally:
            await runner.cleanup()


def sink_for(url, metrics, policy=TextPolicy.PHRASES, **options):
    options = WebhookOptions(url=url, **options)
    return WebhookSink(options, metrics, secret="the secret", text_policy=policy)


async def deliver(receiver, *observations, tls=None, **options):
    metrics = Scraped()
    async with receiver.listening(tls), running(sink_for(receiver.url, metrics, **options)) as sink:
        for observation in observations:
            sink.publish(observation)
        await flushed(sink)
    return metrics


async def test_it_gets_alarms_and_counteractions_only():
    receiver = Receiver()
    turns = observed(), alarmed(counts=False), alarmed(actions=["hint", "notify"], reference="t 7")
    await deliver(receiver, *turns, link="https://desk.example/{reference}")
    assert [body.get("action", body["type"]) for body in receiver.bodies] == [
        "alarm",
        "hint",
        "notify",
    ]
    assert receiver.bodies[2]["link"] == "https://desk.example/t%207"


PADDED = base64.b64encode(bytes(range(32))).decode()


@pytest.mark.parametrize("own", [None, *(f"whsec_{key}" for key in (PADDED, PADDED.rstrip("=")))])
async def test_the_reference_library_verifies_the_signature(own):
    receiver = Receiver()
    await deliver(receiver, alarmed(), secret=own)
    ((body, headers, _),) = receiver.requests
    verifier = Webhook(own or b"the secret")
    assert verifier.verify(body, headers)["id"] == headers["Webhook-Id"]
    later = {"Webhook-Timestamp": str(int(headers["Webhook-Timestamp"]) + 1)}
    with pytest.raises(WebhookVerificationError, match="No matching signature"):
        verifier.verify(body, headers | later)


async def test_a_retry_is_the_same_event_and_respects_retry_after():
    receiver = Receiver(429, 503)
    metrics = await deliver(receiver, alarmed())
    first, second, third = receiver.requests
    assert first[0] == second[0] == third[0]
    assert second[2] - first[2] >= 0.99
    assert metrics.drops("webhook", "alarm") == 0


async def test_a_frozen_receiver_is_tried_again():
    receiver = Receiver(None)
    await deliver(receiver, alarmed(), timeout=0.5)
    assert len(receiver.requests) >= 2


async def test_a_dead_receiver_gets_everything_when_it_returns(caplog):
    receiver, metrics = Receiver(), Scraped()
    async with running(sink_for(receiver.url, metrics)) as sink:
        for index in range(3):
            sink.publish(alarmed(index))
        await eventually(lambda: metrics.is_down("webhook"))
        async with receiver.listening():
            await flushed(sink)
    assert [body["turn"] for body in receiver.bodies] == [0, 1, 2]
    assert not metrics.is_down("webhook")
    assert len(caplog.messages) == 1 and "SECRET" not in caplog.text


@pytest.mark.parametrize(("answer", "retry_for"), [(404, 3600), (307, 3600), (503, 0)])
async def test_a_refused_or_expired_event_is_counted_as_dropped(answer, retry_for):
    receiver = Receiver(answer)
    metrics = await deliver(receiver, alarmed(0), alarmed(1), retry_for=retry_for)
    assert [body["turn"] for body in receiver.bodies] == [0, 1]
    assert metrics.drops("webhook", "alarm") == 1


async def test_an_event_that_breaks_the_receiver_lets_the_others_pass():
    receiver = Receiver(500, 500, 500)
    await deliver(receiver, alarmed(0), alarmed(1))
    assert [body["turn"] for body in receiver.bodies] == [0, 0, 0, 1, 0]


@pytest.mark.parametrize("trusted", [True, False])
async def test_https_is_verified(tmp_path, trusted):
    ca_file = certificates(tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "server.pem")
    receiver = Receiver()
    receiver.url = receiver.url.replace("http:", "https:")
    await deliver(receiver, alarmed(), tls=tls, ca_file=ca_file if trusted else None, retry_for=0)
    assert len(receiver.requests) == trusted


async def test_slack_gets_what_people_need_and_a_user_cannot_ping_them():
    receiver = Receiver()
    trick = "<!channel> <https://x.example|ここ> & @here"
    turn = alarmed(actions=["hint", "notify"], status=Status.OBSERVED, text=trick, reference=trick)
    options = {"format": "slack", "reference": True, "link": "https://desk.example/{reference}"}
    await deliver(receiver, turn, policy=TextPolicy.FULL, **options)
    (alarm,) = receiver.bodies
    assert "態度が悪化" in alarm["text"] and "同じ応答の繰り返し" in alarm["text"]
    assert "未実行" in alarm["text"] and "確認してください" in alarm["text"]
    heading, details = (block["text"] for block in alarm["blocks"])
    for formatted in alarm["text"], heading["text"]:
        assert formatted.count("<") == 1 and "<https://desk.example/%3C%21" in formatted
        assert "@here" not in formatted
    assert details["type"] == "plain_text" and "&lt;!channel&gt;" in details["text"]


async def test_a_receiver_without_blocks_still_shows_a_plain_reference():
    receiver = Receiver()
    options = {"format": "slack", "language": "en", "reference": True}
    await deliver(receiver, alarmed(reference="ticket-7"), **options)
    assert receiver.bodies[0]["text"].endswith("Conversation: ticket-7")
