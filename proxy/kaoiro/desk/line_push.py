"""Sends a message to a LINE chat, through the Messaging API's push."""

import os
import time
import uuid
from http import HTTPStatus

import aiohttp

from kaoiro.desk.errors import DeskError, blocked
from kaoiro.forward_proxy import proxy_for
from kaoiro.pipeline.record import Record
from kaoiro.pipeline.route import LiveRoute
from kaoiro.retry import Backoff, RequestError, retry, retry_after
from kaoiro.staff import Obstacle

_TIMEOUT = aiohttp.ClientTimeout(total=3)
_BACKOFF, _ATTEMPTS = Backoff(first=0.3, longest=1.0), 2
_ADVICE = {
    401: "; check line_channel_token",
    403: "; check line_channel_token",
    429: "; the month's messages may be used up",
}


async def push(route: LiveRoute, record: Record, text: str) -> None:
    token = route.settings.line_channel_token
    chat = route.cipher.decrypt(record.key, record.reach.address).decode()
    if not (token and chat):
        raise blocked(Obstacle.NO_LINE_TOKEN)
    url = f"{route.settings.line_api_url}/v2/bot/message/push"
    body = {"to": chat, "messages": [{"type": "text", "text": text}]}
    # With this key LINE sends the message once, however often it is asked.
    headers = {
        "Authorization": f"Bearer {token.get_secret_value()}",
        "X-Line-Retry-Key": str(uuid.uuid4()),
    }

    async def send() -> None:
        try:
            async with session.post(url, json=body, headers=headers, allow_redirects=False) as got:
                status, wait = got.status, retry_after(got.headers, time.time())
        except (aiohttp.ClientError, TimeoutError):
            raise RequestError("LINE could not be reached") from None
        if status not in (HTTPStatus.OK, HTTPStatus.CONFLICT):
            raise RequestError(f"LINE answered {status}{_ADVICE.get(status, '')}", status, wait)

    async with aiohttp.ClientSession(timeout=_TIMEOUT, proxy=proxy_for(url, os.environ)) as session:
        try:
            await retry(send, _BACKOFF, lambda error, n: n < _ATTEMPTS and not error.retry_after)
        except RequestError as error:
            raise DeskError(502, "not_sent", f"the message was not sent: {error}") from None
