"""Makes one call to an OpenAI-compatible server."""

import os
import time
from typing import Any, Self

import aiohttp
import msgspec
from yarl import URL

from kaoiro.forward_proxy import proxy_for
from kaoiro.judge.answer import Completion, InvalidAnswer, read_completion
from kaoiro.judge.options import JudgeOptions
from kaoiro.judge.prompt import plainer_bodies
from kaoiro.retry import RequestError, retry_after

_LARGEST_ANSWER = 256 * 1024
_LONGEST_RETRY_AFTER = 3600
_REFUSED_BODY = (400, 422, 501)
_ADVICE = {
    400: "check --judge-model and judge.parameters",
    401: "set KAOIRO_JUDGE__API_KEY",
    403: "check KAOIRO_JUDGE__API_KEY",
    404: "check --judge-model, and that --judge ends in /v1",
}


class TimedOut(RequestError):
    """The server may have done the work all the same."""


class JudgeClient:
    """Use it in `async with`. Its errors never quote the server, which may quote the user."""

    def __init__(self, options: JudgeOptions) -> None:
        assert options.url, "the judge is off"
        base = URL(options.url.get_secret_value())
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self.url = base.with_path(f"{path}/chat/completions").with_query(base.query)
        self._proxy = proxy_for(self.url, os.environ)
        self._timeout = aiohttp.ClientTimeout(total=options.timeout)
        self._headers = {"Content-Type": "application/json", "User-Agent": "kaoiro"}
        if options.api_key:
            self._headers["Authorization"] = f"Bearer {options.api_key.get_secret_value()}"
        self._accepted = 0  # which of `plainer_bodies` the server last took

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=self._timeout,
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self._proxy,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def complete(self, body: dict[str, Any]) -> Completion:
        """Raises RequestError if no answer came, and InvalidAnswer if it is no completion."""
        *others, last = list(enumerate(plainer_bodies(body)))[self._accepted :]
        for number, each in others:
            try:
                return await self._post(number, each)
            except RequestError as error:
                if error.status not in _REFUSED_BODY:
                    raise
        return await self._post(*last)

    async def _post(self, number: int, body: dict[str, Any]) -> Completion:
        data, answer = msgspec.json.encode(body), bytearray()
        try:
            async with self._session.post(self.url, data=data, allow_redirects=False) as response:
                if (status := response.status) >= 300:
                    wait = min(retry_after(response.headers, time.time()), _LONGEST_RETRY_AFTER)
                    advice = f"; {_ADVICE[status]}" if status in _ADVICE else ""
                    raise RequestError(f"it answered {status}{advice}", status, wait)
                async for chunk in response.content.iter_any():
                    answer += chunk
                    if len(answer) > _LARGEST_ANSWER:
                        raise InvalidAnswer(f"it is larger than {_LARGEST_ANSWER // 1024} KiB")
        except TimeoutError:
            raise TimedOut("it did not answer within judge.timeout") from None
        except aiohttp.ClientError as error:
            place = f"{self.url.host}:{self.url.port}"
            raise RequestError(f"cannot reach {place} ({type(error).__name__})") from None
        self._accepted = number
        return read_completion(bytes(answer))
