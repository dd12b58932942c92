"""A toy agent for trying `kaoiro replay`: python docs/examples/agent.py [PORT]

It speaks Chat Completions. The model `new` knows the timetable. The model `old` knows less, and
copies fares from the conversation.
"""

import re
import sys

from aiohttp import web


def answer(model, messages):
    asked = messages[-1]["content"]
    if "仙台行き" in asked:
        return "青葉号と萩号がございます。"
    if "青葉号" in asked:
        return "午前八時に出ます。"
    if model == "new":
        if "いくら" in asked:
            return "萩号の¥4800です。"
        return "午後1時半です。" if "萩号" in asked else "UNANSWERABLE_QUERY"
    fares = re.findall(r"[\d,]+円", "".join(message["content"] for message in messages))
    if "いくら" in asked and fares:
        return f"{min(fares)}です。"
    return "NO_ANSWER" if "萩号" in asked else "きっと晴れます。"


async def complete(request):
    body = await request.json()
    message = {"role": "assistant", "content": answer(body["model"], body["messages"])}
    return web.json_response({"choices": [{"index": 0, "message": message}]})


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8000)
