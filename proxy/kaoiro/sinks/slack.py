"""An alarm, a counteraction or a staff action as a message for a Slack incoming webhook."""

import html
import re
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from kaoiro.conversation import SIGNALS, Tier
from kaoiro.events import AlarmEvent, CounteractionEvent, DeskEvent, StaffEvent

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
_ACTIONS = {
    "take_over": ("担当者が対応を開始しました", "Staff took over"),
    "hand_back": ("ボットに戻しました", "Handed back to the bot"),
    "takeover_expired": ("自動でボットに戻しました", "The takeover ended by itself"),
    "message": ("担当者が返信しました", "Staff answered"),
    "hint": ("担当者がヒントを送りました", "Staff sent the bot a hint"),
    "mark_handled": ("対応済みにしました", "Marked as handled"),
    "undo_handled": ("対応済みを取り消しました", "No longer marked as handled"),
    "rating": ("ユーザーが評価しました", "The user gave a rating"),
    "review": ("アラームの正誤を記録しました", "An alarm was reviewed"),
}


def _say(language: str, key: str) -> str:
    if key in SIGNALS:
        return str(getattr(SIGNALS[key], language))
    return _WORDS[key][language == "en"] if key in _WORDS else key


def _counteraction(language: str, event: CounteractionEvent) -> str:
    """Its name, and the reason if it was not taken."""
    name = _say(language, event.action)
    return f"{name} ({_say(language, event.status)})" if event.status in _WORDS else name


def message(event: StaffEvent, language: str, more: Sequence[StaffEvent] = ()) -> dict[str, object]:
    """`more` are the other alarms and notices of the same turn."""
    say = partial(_say, language)
    title = f"[{event.agent}] "
    lines = []
    if isinstance(event, AlarmEvent):
        title += say(event.kind)
    elif isinstance(event, CounteractionEvent):
        title += _counteraction(language, event)
        if detail := event.message or event.upstream:
            lines.append(detail[:_QUOTED_CHARACTERS])
    for other in more:
        if isinstance(other, AlarmEvent):
            lines.append(say(other.kind))
        elif isinstance(other, CounteractionEvent):
            lines.append(f"{_counteraction(language, other)}: {other.message[:_QUOTED_CHARACTERS]}")
    if reasons := dict.fromkeys(reason for each in (event, *more) for reason in each.reasons):
        lines.append(f"{say('reasons')}: {', '.join(map(say, reasons))}")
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
    return _blocks(heading, ours, lines)


def desk_message(event: DeskEvent, language: str) -> dict[str, object]:
    title = f"[{event.agent}] {_ACTIONS[event.action][language == 'en']}"
    ours = [f"{_say(language, 'conversation')}: {event.conversation}"]
    details = event.name, event.rating and f"{event.rating:g} / 5", event.text
    lines = [*ours, *(each[:_QUOTED_CHARACTERS] for each in details if each)]
    return _blocks(f"*{_escaped(title)}*", ours, lines)


def _blocks(heading: str, ours: Sequence[str], lines: Sequence[str]) -> dict[str, object]:
    """Whatever a person wrote is in `lines`, a plain_text block that can neither ping nor link."""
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
