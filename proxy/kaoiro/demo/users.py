"""Scripted customers. Their words are model-written."""

import asyncio
from collections.abc import Sequence

from aiohttp import ClientSession

SCRIPTS: Sequence[Sequence[str]] = (
    (
        "こんにちは！",
        "ギフト用のラッピングはできますか？",
        "わあ、カードも付くんですね！うれしいです、ありがとう！",
    ),
    (
        "窓口は何時までですか？",
        "先週頼んだ荷物がまだ届きません。",
        "だから、荷物が届かないって言ってるんです。もう、イライラするなあ！",
        "注文番号は4021です。",
        "よかった、安心しました！ありがとう、助かりました。",
    ),
    (
        "送料はいくらですか？",
        "担当者につないでください。",
    ),
)


async def play(session: ClientSession, url: str, script: Sequence[str], pause: float) -> None:
    """Chat as a stateless client does, resending the whole history each time."""
    messages = []
    for text in script:
        messages.append({"role": "user", "content": text})
        async with session.post(url, json={"model": "demo", "messages": messages}) as response:
            response.raise_for_status()
            messages.append((await response.json())["choices"][0]["message"])
        await asyncio.sleep(pause)
