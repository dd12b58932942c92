"""Where the channel can push, the staff's message is delivered at once."""

import asyncio
import base64
import contextlib
import hmac
import json

import aiohttp
import pytest
import socketio
from aiohttp import web

from kaoiro.conversation.lang.ja.texts import HOLDING_REPLY, UNATTENDED_REPLY
from tests.support.desk import ASKS, BOT, CALM, STAFF, act, has_heard, shown
from tests.support.programs import redis
from tests.support.servers import agent, eventually, fetch, proxy

ACTING = "--act", "--text", "full"
CUSTOM = {
    "KAOIRO_TEXT_FIELD": "text",
    "KAOIRO_CONVERSATION_FIELD": "id",
    "KAOIRO_REPLY_FIELD": "answer",
    "KAOIRO_HINT_FIELD": "note",
}
TEMPLATE = {"KAOIRO_REPLY_TEMPLATE": '{"answer": "$text"}'}


@contextlib.asynccontextmanager
async def serving(app):
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def socket_bot(heard):
    async def handle(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        async for frame in socket:
            heard.append(frame.json())
            await socket.send_json({"answer": BOT})
        return socket

    app = web.Application()
    app.router.add_get("/", handle)
    return serving(app)


async def answer(socket):
    return (await socket.receive_json(timeout=30))["answer"]


async def test_a_websocket_on_one_replica_gets_what_staff_write_on_another(tmp_path):
    heard = []
    async with socket_bot(heard) as url, aiohttp.ClientSession() as session:
        with contextlib.ExitStack() as stack:
            flags = "--upstream", url, *ACTING, "--store", stack.enter_context(redis(tmp_path)).url
            settings = CUSTOM | TEMPLATE | {"KAOIRO_SECRET": "s" * 32}
            one, other = (stack.enter_context(proxy(*flags, **settings)) for _ in "12")
            user, stranger = [await session.ws_connect(one.url) for _ in "12"]
            for socket, name, text in (user, "ws", ASKS), (stranger, "other", CALM):
                await socket.send_json({"id": name, "text": text})
                assert await answer(socket) == BOT
            act(other, "ws", "takeover")
            act(other, "ws", "messages", text=STAFF)
            assert await answer(user) == STAFF
            await user.send_json({"id": "ws", "text": "注文番号は4021です"})
            await stranger.send_json({"id": "other", "text": "ありがとう"})
            assert await answer(stranger) == BOT
            has_heard(other, "ws", "注文番号は4021です")
            act(other, "ws", "takeover", "DELETE")
            await user.send_json({"id": "ws", "text": CALM})
            assert await answer(user) == BOT
            assert [frame["text"] for frame in heard if frame["id"] == "ws"] == [ASKS, CALM]
            assert STAFF in heard[-1]["note"] and "4021" in heard[-1]["note"]
            roles = [turn["role"] for turn in shown(one, "ws")["turns"]]
            assert roles[:4] == ["user", "agent", "staff", "user"]


async def test_a_user_on_a_socket_is_asked_to_wait_once_and_told_when_nobody_comes():
    limits = {"KAOIRO_LIMITS__HOLD_SECONDS": "0.3", "KAOIRO_LIMITS__TAKEOVER_SECONDS": "3"}
    async with socket_bot([]) as url, aiohttp.ClientSession() as session:
        with proxy("--upstream", url, *ACTING, **CUSTOM, **TEMPLATE, **limits) as served:
            user = await session.ws_connect(served.url)
            await user.send_json({"id": "ws", "text": ASKS})
            await answer(user)
            act(served, "ws", "takeover")
            for text in "もしもし", "まだですか":
                await user.send_json({"id": "ws", "text": text})
            assert [await answer(user), await answer(user)] == [HOLDING_REPLY, UNATTENDED_REPLY]
            await user.send_json({"id": "ws", "text": CALM})
            assert await answer(user) == BOT


async def test_a_socket_is_found_after_a_long_wait_among_others_and_after_a_reconnection():
    idle = {"KAOIRO_LIMITS__CONVERSATION_SECONDS": "3"}
    async with socket_bot([]) as url, aiohttp.ClientSession() as session:
        with proxy("--upstream", url, *ACTING, **CUSTOM, **TEMPLATE, **idle) as served:
            gateway = await session.ws_connect(served.url)
            for name in "first", "second":
                await gateway.send_json({"id": name, "text": ASKS})
                await answer(gateway)
            await asyncio.sleep(3.2)  # the store forgets them
            act(served, "first", "takeover")
            act(served, "first", "messages", text=STAFF)
            assert await answer(gateway) == STAFF
            await gateway.close()
            act(served, "first", "messages", text="もう一点ございます。")
            again = await session.ws_connect(served.url)
            await again.send_json({"id": "first", "text": "もしもし"})
            assert await answer(again) == "もう一点ございます。"


def test_a_custom_protocol_without_a_template_says_what_it_needs():
    with agent() as bot, proxy("--upstream", bot.url, *ACTING, **CUSTOM) as served:
        fetch(served.url + "/chat", {"id": "a", "text": ASKS})
        assert "reply_template" in act(served, "a", "takeover", expect=409)["error"]


async def test_socket_io_is_pushed_to_over_a_websocket_and_not_over_polling():
    server, app, heard = socketio.AsyncServer(async_mode="aiohttp"), web.Application(), []
    server.attach(app)

    @server.on("user_uttered")
    async def uttered(sid, data):
        heard.append(data["message"])
        await server.emit("bot_uttered", {"text": BOT}, to=sid)

    async def connected(url, name, transports):
        client, got = socketio.AsyncClient(reconnection=False), asyncio.Queue()
        client.on("bot_uttered", lambda data: got.put_nowait(data["text"]))
        await client.connect(url, transports=transports)
        await client.emit("user_uttered", {"message": ASKS, "session_id": name})
        assert await asyncio.wait_for(got.get(), 30) == BOT
        return client, got

    async with serving(app) as url:
        with proxy("--upstream", url, *ACTING) as served:
            client, got = await connected(served.url, "upgraded", None)
            polling, _ = await connected(served.url, "polls", ["polling"])
            assert act(served, "polls", "takeover", expect=409)["code"] == "polling"
            act(served, "upgraded", "takeover")
            await client.call(
                "user_uttered", {"message": CALM, "session_id": "upgraded"}, timeout=30
            )
            act(served, "upgraded", "messages", text=STAFF)
            assert await asyncio.wait_for(got.get(), 30) == STAFF
            assert heard == [ASKS, ASKS]
            for each in client, polling:
                await each.eio.disconnect(abort=True)


SECRET = "channel-secret"


def signature(body):
    return base64.b64encode(hmac.digest(SECRET.encode(), body, "sha256")).decode()


def webhook(served, *said):
    events = [
        {
            "type": "unsend" if text == "unsend" else "message",
            "timestamp": 1,
            "source": {"type": "user", "userId": user},
            "webhookEventId": f"{user}-{text}",
            "replyToken": f"token-{user}-{text}",
            "message": {"type": "image" if text == "image" else "text", "id": "1", "text": text},
        }
        for user, text in said
    ]
    body = json.dumps({"destination": "Ubot", "events": events}).encode()
    status, _, _ = fetch(
        served.url + "/hook", body=body, headers={"X-Line-Signature": signature(body)}
    )
    assert status == 200


@pytest.fixture
def line():
    with agent(lambda _: (server.status, {}, b"{}")) as server:
        server.status = 200
        server.settings = {
            "KAOIRO_LINE_CHANNEL_SECRET": SECRET,
            "KAOIRO_LINE_CHANNEL_TOKEN": "channel-token",
            "KAOIRO_LINE_API_URL": server.url,
        }
        yield server


def test_line_is_pushed_to_and_other_users_events_still_reach_the_bot(line, tmp_path):
    from linebot.v3 import WebhookParser
    from linebot.v3.messaging import PushMessageRequest

    flags = *ACTING, "--history", tmp_path / "h.db"
    with agent() as bot:
        with proxy("--upstream", bot.url, *flags, **line.settings) as served:
            webhook(served, ("Uhanako", ASKS))
            served.stop()
        assert b"Uhanako" not in (tmp_path / "h.db").read_bytes()
        with proxy("--upstream", bot.url, *flags, **line.settings) as served:
            act(served, "Uhanako", "takeover")
            act(served, "Uhanako", "messages", text=STAFF)
            (pushed,) = line.seen
            sent = PushMessageRequest.from_json(pushed.body.decode())
            assert (pushed.path, sent.to, sent.messages[0].text) == (
                "/v2/bot/message/push",
                "Uhanako",
                STAFF,
            )
            assert pushed.headers["Authorization"] == "Bearer channel-token"

            webhook(served, ("Uhanako", "もしもし"))
            assert len(bot.seen) == 1
            webhook(served, ("Uhanako", "まだですか"), ("Utaro", CALM))
            seen = bot.seen[-1]
            validator = WebhookParser(SECRET).signature_validator
            assert validator.validate(seen.body.decode(), seen.headers["X-Line-Signature"])
            assert [event["source"]["userId"] for event in seen.json["events"]] == ["Utaro"]

            line.status = 401
            refused = act(served, "Uhanako", "messages", expect=502, text="届きません")
            assert "line_channel_token" in refused["error"]
            act(served, "Uhanako", "takeover", "DELETE")
            webhook(served, ("Uhanako", CALM))
            assert "X-Affect-Hint" in bot.seen[-1].headers
            texts = [turn["text"] for turn in shown(served, "Uhanako")["turns"]]
            assert texts == [ASKS, STAFF, "もしもし", "まだですか", CALM]


def test_a_line_user_is_asked_to_wait(line):
    settings = line.settings | {"KAOIRO_LIMITS__HOLD_SECONDS": "0.2"}
    with agent() as bot, proxy("--upstream", bot.url, *ACTING, **settings) as served:
        webhook(served, ("Uhanako", ASKS))
        act(served, "Uhanako", "takeover")
        webhook(served, ("Uhanako", "もしもし"))
        assert eventually(lambda: line.seen)[0].json["messages"][0]["text"] == HOLDING_REPLY


def test_staff_see_that_a_picture_came_and_an_unsent_message_is_gone(line):
    with agent() as bot, proxy("--upstream", bot.url, *ACTING, **line.settings) as served:
        webhook(served, ("Uhanako", ASKS))
        act(served, "Uhanako", "takeover", name="佐藤")
        webhook(served, ("Uhanako", "image"))
        assert [turn["length"] for turn in shown(served, "Uhanako")["turns"]][1:] == [0]
        for text in "暗証番号は青い空", "unsend":
            webhook(served, ("Uhanako", text))
        found = shown(served, "Uhanako")
        assert (found["taken_over_by"], found["turns"]) == ("佐藤", [])
        act(served, "Uhanako", "takeover", "DELETE")
        webhook(served, ("Uhanako", CALM))
        assert "X-Affect-Hint" not in bot.seen[-1].headers


def test_line_without_a_token_says_what_it_needs():
    with agent() as bot, proxy("--upstream", bot.url, *ACTING) as served:
        webhook(served, ("Uhanako", ASKS))
        assert "line_channel_token" in act(served, "Uhanako", "takeover", expect=409)["error"]
