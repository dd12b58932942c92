"""Which headers cross the proxy, and the few that it adds."""

from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy

_HOP_BY_HOP = frozenset(
    {
        "connection",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)
_OURS = "x-affect-"
# A credential can have any name, so a reroute keeps only what is known to be none.
_SAFE_TO_REROUTE = frozenset(
    {
        "accept",
        "accept-encoding",
        "accept-language",
        "anthropic-beta",
        "anthropic-version",
        "content-encoding",
        "content-length",
        "content-type",
        "user-agent",
        "x-conversation-id",
        "x-forwarded-for",
        "x-forwarded-host",
        "x-forwarded-proto",
        "x-line-signature",
    }
)


def end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    dropped = _HOP_BY_HOP
    if named := headers.getall("Connection", ()):
        # Content-Length frames the body: without it the body could pass for a second request.
        tokens = {token.strip().lower() for value in named for token in value.split(",")}
        dropped = dropped | (tokens - {"content-length"})
    kept: CIMultiDict[str] = CIMultiDict()
    spellings: dict[str, str] = {}
    for name, value in headers.items():
        lower = name.lower()
        if lower not in dropped:
            # aiohttp's client keeps only the last of two spellings of one name.
            kept.add(spellings.setdefault(lower, name), value)
    return kept


def for_upstream(request: web.BaseRequest, *, keep_host: bool) -> CIMultiDict[str]:
    headers = end_to_end(request.headers)
    for name in [name for name in headers if name[: len(_OURS)].lower() == _OURS]:
        headers.popall(name, None)
    headers.popall("Expect", None)
    if host := headers.get("Host"):
        headers.setdefault("X-Forwarded-Host", host)
    if not keep_host:
        headers.popall("Host", None)
    headers.setdefault("X-Forwarded-Proto", "http")
    if request.remote:
        headers["X-Forwarded-For"] = ", ".join(
            [*headers.getall("X-Forwarded-For", ()), request.remote]
        )
    return headers


def without_credentials(headers: CIMultiDict[str]) -> CIMultiDict[str]:
    return CIMultiDict((k, v) for k, v in headers.items() if k.lower() in _SAFE_TO_REROUTE)


class Relayed(web.StreamResponse):
    """A response that gains no Server or Content-Type header of aiohttp's."""

    _send_headers_immediately = False

    async def _prepare_headers(self) -> None:
        absent = [name for name in ("Server", "Content-Type") if name not in self.headers]
        await super()._prepare_headers()
        for name in absent:
            self.headers.popall(name, None)
