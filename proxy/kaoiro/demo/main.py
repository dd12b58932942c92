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
from kaoiro.demo.scripts import CUSTOMERS
from kaoiro.demo.terminal import TerminalSink
from kaoiro.demo.users import Customer
from kaoiro.service import Service

_PAUSE_SECONDS, _NEXT_CUSTOMER_SECONDS = 0.6, 20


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
        scripts = {code: CUSTOMERS[code] for code in service.started_with.language}
        rated = [pair for s in scripts.values() for pair in ((s.content, 5), (s.won_back, 4))]
        for lines, rating in rated:
            await (customer := Customer(session, url, pause)).say(*lines)
            await customer.rate(service, rating)
        waiting = {code: Customer(session, url, pause) for code in scripts}
        for code, customer in waiting.items():
            await customer.say(*scripts[code].asks_for_a_person)
        if once:
            return
        said = "This is useless!" if "en" in scripts else "全然だめじゃん！"
        body = json.dumps({"messages": [{"role": "user", "content": said}]}, ensure_ascii=False)
        console.print(
            f"\nThose who asked for a person are waiting for you at the desk: {addresses.admin}/\n"
            "Open a conversation, take over, answer, and hand back.\n"
            "You can also chat with the bot there, or from another terminal:\n\n"
            f"  curl {url} -H 'Content-Type: application/json' -d '{body}'\n\n"
            f"Metrics are at {addresses.admin}/metrics. Ctrl-C stops the demo.",
            markup=False,
            soft_wrap=True,
        )
        terminal.quiet = loop
        async with asyncio.TaskGroup() as tasks:
            for code, customer in waiting.items():
                tasks.create_task(_keep_one_waiting(service, customer, code, session, url))
            for lines, _ in itertools.cycle(rated if loop else ()):
                await Customer(session, url, _PAUSE_SECONDS).say(*lines)


async def _keep_one_waiting(
    service: Service, customer: Customer, language: str, session: ClientSession, url: str
) -> None:
    while True:
        await customer.wait_for_staff(service, language)
        await asyncio.sleep(_NEXT_CUSTOMER_SECONDS)
        customer = Customer(session, url, _PAUSE_SECONDS)
        await customer.say(*CUSTOMERS[language].asks_for_a_person)
