"""The rewrite stage: the plan becomes headers, a hinted body, or a reply in the agent's place."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from kaoiro.config import Upstream
from kaoiro.conversation import Action
from kaoiro.pipeline import hints
from kaoiro.pipeline.flow import Flow, Plan
from kaoiro.pipeline.staff_hints import fitted_to_a_header
from kaoiro.protocols import Exchange, Request, Response
from kaoiro.protocols.json_edit import put
from kaoiro.staff import STAFF_RULE


class Rewrite(Struct, frozen=True):
    body: bytes | None = None
    """Replaces the request's body. It is not compressed."""
    headers: Mapping[str, str] = {}
    reply: Response | None = None
    """Answers the user, and the request is not relayed."""
    upstream: Upstream | None = None
    """Takes the request in place of the route's own upstream."""
    path: str = ""
    """The path to ask that upstream for."""
    without_hint: "Rewrite | None" = None
    """Set if the body has a new hint: what to send if the agent refuses it."""


UNCHANGED = Rewrite()
# Signatures and checksums have many names, and an altered body would fail any of them.
_SIGNING_HEADER = re.compile("signature|digest|hmac|content-(md5|sha)|checksum", re.IGNORECASE)
_SIGNING_SCHEME = re.compile(r"\S*(hmac|signature|aws4)", re.IGNORECASE)


def rewrite(flow: Flow, *, acting: bool) -> Rewrite:
    exchange, plan, request = flow.exchange, flow.plan, flow.request
    if not (exchange and request):
        return UNCHANGED
    if flow.reply:
        return Rewrite(reply=exchange.reply(flow.reply.text))
    if flow.withheld:
        return _withheld(flow, exchange, request, acting)
    if plan and (reply := plan.get(Action.REPLY)):
        return Rewrite(reply=exchange.reply(reply.text))
    result = _rewrite(flow, exchange, request, plan, acting)
    if plan and plan.get(Action.HINT) and result.body and "X-Affect-Hint" not in result.headers:
        others = [each for each in plan.counteractions if each.action is not Action.HINT]
        fallback = _rewrite(flow, exchange, request, replace(plan, counteractions=others), acting)
        if fallback.body != result.body:
            return replace(result, without_hint=fallback)
    return result


def _withheld(flow: Flow, exchange: Exchange, request: Request, acting: bool) -> Rewrite:
    """Staff will answer by push, so the client is only told that its message has arrived."""
    if (rest := exchange.without(flow.withheld)) is None:
        return Rewrite(reply=exchange.receipt())
    others = _rewrite(flow, exchange, request, flow.plan, acting)
    return replace(others, body=rest[0], headers={**others.headers, **rest[1]})


def _rewrite(
    flow: Flow, exchange: Exchange, request: Request, plan: Plan | None, acting: bool
) -> Rewrite:
    hint = plan.hint if plan else None
    upstream = flow.route.upstreams.get(plan.reroute) if plan and plan.reroute else None
    if exchange.list_path and flow.route.settings.hint_position == "append":
        body, carried = hints.append(flow, hint, acting=acting)
    else:
        hinted = exchange.hint(hint) if hint else None
        body, carried = hinted or exchange.body, hinted is not None
    if body and not upstream and _is_signed(request):  # a reroute leaves the signature behind
        body, carried, flow.new_hint = None, False, None
    if plan is None:
        return Rewrite(body)

    headers = {"X-Affect-Attitude": f"{plan.attitude:.2f}"}
    if len(exchange.messages) > 1 and plan.message_id:
        headers["X-Affect-Event"] = quote(plan.message_id, errors="replace")
    if not (plan.counteractions or plan.reroute):
        return Rewrite(body, headers)
    actions = [each.action for each in plan.counteractions] + [Action.REROUTE] * bool(plan.reroute)
    headers["X-Affect-Action"] = ", ".join(dict.fromkeys(actions))
    if hint and not carried:
        from_staff = any(each.rule == STAFF_RULE for each in plan.counteractions)
        headers["X-Affect-Hint"] = quote(fitted_to_a_header(hint) if from_staff else hint)
    path = request.path
    if upstream and upstream.model and "/models/" in path:  # Gemini names the model in the path
        before, _, after = path.rpartition("/models/")
        path = f"{before}/models/{quote(upstream.model)}:{after.partition(':')[2]}"
    elif upstream and upstream.model:
        body = put(body or request.body, ["model"], upstream.model) or body
    return Rewrite(body, headers, upstream=upstream, path=path)


def _is_signed(request: Request) -> bool:
    return bool(
        any(_SIGNING_HEADER.search(name) for name in request.headers)
        or _SIGNING_SCHEME.match(request.headers.get("Authorization", ""))
        or "signature=" in request.query.lower()
    )


def apology(flow: Flow, *, paused: bool) -> Response | None:
    """The reply to give when the agent is down, if the route has one and the client can take it."""
    text, exchange = flow.route.settings.apology, flow.exchange
    if text and exchange and Action.REPLY in exchange.abilities and not paused:
        return exchange.reply(flow.route.worded(text, flow.record))
    return None
