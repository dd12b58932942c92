"""POST alarms, counteractions and staff actions to a URL, signed as Standard Webhooks."""

import asyncio
import base64
import hmac
import json
import os
import time
from urllib.parse import urlsplit

import aiohttp

from kaoiro.conversation import Action
from kaoiro.events import AlarmEvent, CounteractionEvent, desk_event, event_id, staff_event
from kaoiro.forward_proxy import proxy_for
from kaoiro.observation import Observation
from kaoiro.outage import describe
from kaoiro.privacy import TextPolicy
from kaoiro.retry import Backoff, RequestError, retry, retry_after
from kaoiro.sinks import slack
from kaoiro.sinks.backlog import Backlog, QueueItem, staff_items
from kaoiro.sinks.metrics import Metrics
from kaoiro.sinks.options import WebhookOptions
from kaoiro.sinks.tls import client_context

_BACKOFF = Backoff(first=0.5, longest=30.0)
_LONGEST_RETRY_AFTER = 300
_TRIES_IN_A_ROW = 3
# People read Slack, and a hint to the agent asks nothing of them.
_FOR_PEOPLE = frozenset({"alarm", Action.NOTIFY})


def signature(secret: bytes, event_id: str, timestamp: int, body: bytes) -> str:
    """The time is signed with the body, so that a receiver can refuse a replayed request."""
    digest = hmac.digest(secret, f"{event_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(digest).decode()


class WebhookSink:
    def __init__(
        self,
        options: WebhookOptions,
        metrics: Metrics,
        *,
        secret: str | bytes,
        text_policy: TextPolicy = TextPolicy.PHRASES,
    ) -> None:
        self._options = options
        self._policy = text_policy
        self._secret = options.signing_key(secret)
        self._url = options.url.get_secret_value()
        self._proxy = proxy_for(self._url, os.environ)
        self._tls = client_context(options.ca_file) if options.ca_file else True
        host = urlsplit(self._url).hostname
        self._slack = options.format == "slack" or (
            options.format == "auto" and host == "hooks.slack.com"
        )
        self._wanted = options.events or (_FOR_PEOPLE if self._slack else None)
        what = f"The webhook at {host}"
        self._backlog = Backlog("webhook", what, options.queue, metrics, self._build)

    def takes(self, name: str) -> bool:
        return self._wanted is None or name in self._wanted

    def publish(self, observation: Observation) -> None:
        if observation.action and self.takes("desk"):
            self._backlog.put(QueueItem("desk", observation, 0))
        if observation.counts and (observation.outcome.alarms or observation.decisions):
            merged = self._merged(observation)[1:]
            for name, item in zip(_names(observation), staff_items(observation), strict=True):
                if self.takes(name) and item.n not in merged:
                    self._backlog.put(item)

    def _merged(self, seen: Observation) -> list[int]:
        """The places of a turn's alarms and notices, which Slack gets as one message."""
        names = enumerate(_names(seen) if self._slack else ())
        return [n for n, name in names if name in _FOR_PEOPLE and self.takes(name)]

    async def run(self) -> None:
        timeout = aiohttp.ClientTimeout(total=self._options.timeout)
        try:
            async with aiohttp.ClientSession(
                timeout=timeout, cookie_jar=aiohttp.DummyCookieJar(), proxy=self._proxy
            ) as session:
                while True:
                    if batch := await self._backlog.take(1):
                        await self._deliver(session, *batch[0])
                    else:
                        self._backlog.settle()
        finally:
            self._backlog.abandon()

    async def flush(self) -> None:
        await self._backlog.emptied()

    async def _deliver(self, session: aiohttp.ClientSession, item: QueueItem, body: bytes) -> None:
        def expired() -> bool:
            return time.time() - item.observation.at >= self._options.retry_for

        def may_retry(error: RequestError, _: int) -> bool:
            # One event that makes the receiver crash must not hold up the others for an hour.
            return not (expired() or (error.status == 500 and item.attempts >= _TRIES_IN_A_ROW))

        try:
            await retry(lambda: self._post(session, item, body), _BACKOFF, may_retry)
        except RequestError as error:
            if error.transient and not expired():
                self._backlog.settle(last=True)
                await asyncio.sleep(max(error.retry_after, _BACKOFF.delay(item.attempts)))
                return
            self._backlog.drop(item)
        self._backlog.settle([item])

    async def _post(self, session: aiohttp.ClientSession, item: QueueItem, body: bytes) -> None:
        """One attempt. Raises RequestError unless the receiver accepts the event."""
        item.attempts += 1
        seen, now = item.observation, int(time.time())
        name = event_id(seen.at, seen.agent, seen.conversation, seen.index, item.n or 0)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "kaoiro",
            "Webhook-Id": name,
            "Webhook-Timestamp": str(now),
            "Webhook-Signature": signature(self._secret, name, now, body),
        }
        try:
            async with session.post(
                self._url, data=body, headers=headers, ssl=self._tls, allow_redirects=False
            ) as response:
                status, wait = response.status, retry_after(response.headers, time.time())
        except Exception as error:
            failure = RequestError(describe(error))
        else:
            if 200 <= status < 300:
                self._backlog.worked()
                return
            failure = RequestError(f"it answered {status}", status, min(wait, _LONGEST_RETRY_AFTER))
        self._backlog.failed(str(failure))
        raise failure

    def _build(self, item: QueueItem) -> bytes:
        seen, language = item.observation, self._options.language
        if seen.action:
            action = desk_event(seen, self._policy)
            if not self._slack:
                return action.model_dump_json().encode()
            return json.dumps(slack.desk_message(action, language), ensure_ascii=False).encode()
        first = staff_event(seen, self._policy, item.n or 0)
        event = self._options.referring(first, seen.reference)
        if not self._slack:
            return event.model_dump_json().encode()
        merged = self._merged(seen)
        more: list[AlarmEvent | CounteractionEvent] = [
            staff_event(seen, self._policy, n) for n in merged[1:] if item.n in merged
        ]
        return json.dumps(slack.message(event, language, more), ensure_ascii=False).encode()


def _names(seen: Observation) -> list[str]:
    """What `webhook.events` calls each of the turn's alarms and counteractions."""
    return ["alarm"] * len(seen.outcome.alarms) + [d.counteraction.action for d in seen.decisions]
