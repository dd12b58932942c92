import asyncio
import threading

import pytest
from aiohttp import web

from tests.support.replay import Agent, Files, echo


@pytest.fixture
def serve():
    loop, runners = asyncio.new_event_loop(), []
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def start(answer):
        agent, app = Agent(answer), web.Application()
        app.router.add_post("/{path:.*}", agent.handle)
        runners.append(web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True))
        await runners[-1].setup()
        await web.TCPSite(runners[-1], "127.0.0.1", 0).start()
        agent.url = f"http://127.0.0.1:{runners[-1].addresses[0][1]}"
        return agent

    yield lambda answer=echo: asyncio.run_coroutine_threadsafe(start(answer), loop).result()
    for runner in runners:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)
