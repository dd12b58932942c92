"""Starts the bot and the proxy, plays the users, and stays up for the reader's own words."""

import asyncio
import itertools
import json
from typing import Any

from aiohttp import ClientSession, web
from rich.console import Console

from kaoiro.app import Addresses, listening, on_signals
from kaoiro.config import load_settings
from kaoiro.demo.bot import CHAT_PATH, bot_app
from kaoiro.demo.chat import SampleChat
from kaoiro.demo.terminal import TerminalSink
from kaoiro.demo.users import ASKS_FOR_A_PERSON, SCRIPTS, Customer
from kaoiro.service import Service

_PAUSE_SECONDS, _NEXT_CUSTOMER_SECONDS = 0.6, 20
_RATINGS = 5, 4


async def run_demo(*, loop: bool, once: bool, **flags: Any) -> None:
    console = Console(highlight=False)
    terminal = TerminalSink(console)
    bot = web.AppRunner(bot_app(), access_log=None)
    await bot.setup()
    try:
        await web.TCPSite(bot, "127.0.0.1", 0).start()
        upstream = f"http://127.0.0.1:{bot.addresses[0][1]}"
        flags |= {"upstream": upstream, "agent": "demo", "act": True, "text": "full"}
        service = Service(lambda: load_settings(history={"reference": True}, **flags), [terminal])
        stop, chat = on_signals(service), SampleChat()
        async with listening(service, more_routes=chat.routes) as addresses:
            chat.url = addresses.proxy + CHAT_PATH
            playing = _play(service, console, terminal, addresses, loop=loop, once=once)
            users = asyncio.create_task(playing)
            users.add_done_callback(lambda _: stop.set())
            await stop.wait()
            if not users.cancel():
                users.result()
    finally:
        await bot.cleanup()


async def _play(
    service: Service,
    console: Console,
    terminal: TerminalSink,
    addresses: Addresses,
    *,
    loop: bool,
    once: bool,
) -> None:
    url = addresses.proxy + CHAT_PATH
    console.print("[bold]kaoiro demo[/]. The bot and its users are scripted; the proxy is real.")
    console.print("The gauge is each user's attitude toward the bot, from -1 to +1.")
    async with ClientSession() as session:
        pause = _PAUSE_SECONDS if console.is_terminal else 0
        for script, rating in zip(SCRIPTS, _RATINGS, strict=True):
            await (customer := Customer(session, url, pause)).say(*script)
            await customer.rate(service, rating)
        await (customer := Customer(session, url, pause)).say(*ASKS_FOR_A_PERSON)
        if once:
            return
        body = json.dumps(
            {"messages": [{"role": "user", "content": "全然だめじゃん！"}]}, ensure_ascii=False
        )
        console.print(
            f"\nThat customer is waiting for you at the desk: {addresses.admin}/\n"
            "Open the conversation, take over, answer, and hand back.\n"
            "You can also chat with the bot there, or from another terminal:\n\n"
            f"  curl {url} -H 'Content-Type: application/json' -d '{body}'\n\n"
            f"Metrics are at {addresses.admin}/metrics. Ctrl-C stops the demo.",
            markup=False,
            soft_wrap=True,
        )
        terminal.quiet = loop
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_keep_one_waiting(service, customer, session, url))
            for script in itertools.cycle(SCRIPTS if loop else ()):
                await Customer(session, url, _PAUSE_SECONDS).say(*script)


async def _keep_one_waiting(
    service: Service, customer: Customer, session: ClientSession, url: str
) -> None:
    while True:
        await customer.wait_for_staff(service)
        await asyncio.sleep(_NEXT_CUSTOMER_SECONDS)
        await (customer := Customer(session, url, _PAUSE_SECONDS)).say(*ASKS_FOR_A_PERSON)
