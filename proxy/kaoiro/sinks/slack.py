"""An alarm or counteraction as a message for a Slack incoming webhook."""

import html
import re
from urllib.parse import quote

from kaoiro.conversation import SIGNALS, Tier
from kaoiro.events import AlarmEvent, CounteractionEvent, StaffEvent

_QUOTED_CHARACTERS = 500
_PLAIN_ID = re.compile(r"[\w-]+")
_WORDS = {
    "drift": ("ユーザーの態度が悪化しています", "A user is turning against the agent"),
    "handoff_request": ("ユーザーが有人対応を求めています", "A user is asking for a person"),
    "abuse": ("ユーザーから暴言がありました", "A user is being abusive"),
    "hint": ("エージェントへのヒント", "Hint to the agent"),
    "notify": ("担当者への通知", "Notice to staff"),
    "reply": ("代理応答", "Reply in the agent's place"),
    "reroute": ("転送", "Reroute"),
    "observed": ("観察のみ・未実行", "observing only, not taken"),
    "held_out": ("対照群のため未実行", "held out, not taken"),
    "paused": ("停止中のため未実行", "paused, not taken"),
    "unsupported": ("リクエストに適用できず未実行", "the request could not carry it, not taken"),
    "reasons": ("理由", "Reasons"),
    "attitude": ("態度", "Attitude"),
    "conversation": ("会話", "Conversation"),
    "said": ("発言", "Said"),
    "judge": ("判定モデル", "the judge"),
    "tier": ("検知", "Found by"),
    "why": ("判定の理由", "The judge says"),
    "open": ("会話を開く", "Open the conversation"),
}


def message(event: StaffEvent, language: str) -> dict[str, object]:
    """Whatever a user wrote goes in a plain_text block, where it can neither ping nor link."""

    def say(key: str) -> str:
        if key in SIGNALS:
            return str(getattr(SIGNALS[key], language))
        return _WORDS[key][language == "en"] if key in _WORDS else key

    title = f"[{event.agent}] "
    lines = []
    if isinstance(event, AlarmEvent):
        title += say(event.kind)
    elif isinstance(event, CounteractionEvent):
        title += say(event.action) + (f" ({say(event.status)})" if event.status in _WORDS else "")
        if detail := event.message or event.upstream:
            lines.append(detail[:_QUOTED_CHARACTERS])
    if event.reasons:
        lines.append(f"{say('reasons')}: {', '.join(map(say, event.reasons))}")
    if event.tier is Tier.JUDGE:
        lines.append(f"{say('tier')}: {say('judge')}")
    lines.append(f"{say('attitude')}: {event.attitude:+.2f}")
    # A client chooses the reference, so formatted text gets it only if it is a plain id.
    plain = event.reference if _PLAIN_ID.fullmatch(event.reference or "") else event.conversation
    ours = [*lines, f"{say('conversation')}: {plain}"]
    lines.append(f"{say('conversation')}: {event.reference or event.conversation}")
    if event.text:
        lines.append(f"{say('said')}: {event.text[:_QUOTED_CHARACTERS]}")
    if event.verdict and event.verdict.why:
        lines.append(f"{say('why')}: {event.verdict.why}")
    heading = f"*{_escaped(title)}*"
    if event.link:
        url = _escaped(quote(event.link, safe="%/:?#[]@!$&'()*+,;="))
        heading += f"\n<{url}|{say('open')}>"
    return {
        # Shown in notifications, and by Slack-compatible receivers that have no blocks.
        "text": "\n".join([heading, *map(_escaped, ours)]),
        "blocks": [
            {"type": "section", "text": {"type": "mrkdwn", "text": heading, "verbatim": True}},
            {
                "type": "section",
                "text": {"type": "plain_text", "text": _escaped("\n".join(lines))[:3000]},
            },
        ],
        "unfurl_links": False,
    }


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
