"""A shop's bot that knows a few keywords and speaks Chat Completions. It is only a script."""

from aiohttp import web

from kaoiro.conversation import Role
from kaoiro.demo.scripts import BOT
from kaoiro.protocols import ProtocolOptions, Request, Unreadable, adapters_for
from mlask.lang.ja import JAPANESE

CHAT_PATH = "/v1/chat/completions"


def answer(text: str, *, hinted: bool) -> str:
    lines, text = BOT["ja" if JAPANESE.script.search(text) else "en"], text.lower()
    known = (reply for words, reply in lines.answers if any(word in text for word in words))
    changed = lines.about_a_parcel if lines.parcel in text else lines.about_anything
    return next(known, changed if hinted else lines.lost)


def bot_app() -> web.Application:
    (adapter,) = adapters_for(ProtocolOptions(protocol="openai"))

    async def chat(request: web.Request) -> web.Response:
        body = await request.read()
        try:
            exchange = adapter.read(Request("POST", request.path, "", request.headers, body))
        except Unreadable:
            exchange = None
        if exchange and (said := [s.text for s in exchange.messages if s.role is Role.USER]):
            words, note, _ = said[-1].partition("<operator_note>")
            reply = exchange.reply(answer(words, hinted=bool(note)))
        else:
            reply = adapter.error(400, 'send {"messages": [{"role": "user", "content": "..."}]}')
        headers = {"Content-Type": reply.content_type}
        return web.Response(status=reply.status, body=reply.body, headers=headers)

    app = web.Application()
    app.router.add_post(CHAT_PATH, chat)
    return app
