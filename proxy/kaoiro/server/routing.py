"""Which route takes a request, and the URL that it goes to."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode

from yarl import URL

from kaoiro.monitor.watch import Watch

_DOT_SEGMENT = re.compile(r"(?:[/\\]|%2f|%5c)(?:\.|%2e){2}(?:[/\\;]|%2f|%5c|$)", re.IGNORECASE)
# These choose a format. Any other parameter may be a key.
_SAFE_PARAMETERS = frozenset({"alt", "api-version", "stream"})


class EscapingPath(Exception):
    """The path could climb out of the upstream's prefix."""


def choose(watches: Sequence[Watch], host: str, path: str) -> Watch | None:
    """A route for this host wins over one for any host, and then the longest path does."""
    name = re.sub(r":\d+$", "", host).lower()
    fitting = [
        watch
        for watch in watches
        if watch.route.upstream
        and watch.route.host in (None, name)
        and (path + "/").startswith(watch.route.path + "/")
    ]
    return max(fitting, key=lambda w: (bool(w.route.host), len(w.route.path)), default=None)


def target(upstream: URL, path: str, query: str) -> URL:
    """Built from parts, so that nothing a client sends can alter the host."""
    prefix = upstream.raw_path.rstrip("/")
    if prefix and _DOT_SEGMENT.search(path):
        raise EscapingPath
    return URL.build(
        scheme=upstream.scheme,
        authority=upstream.raw_authority,
        path=prefix + path or "/",
        query_string=query,
        encoded=True,
    )


def without_keys(query: str) -> str:
    return urlencode([pair for pair in parse_qsl(query) if pair[0] in _SAFE_PARAMETERS])
