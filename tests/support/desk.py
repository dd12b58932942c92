"""Works the desk of a running proxy. The sentences are model-written."""

import json
from urllib.parse import quote, urlencode

from tests.support.servers import eventually

ASKS = "オペレーターにつないでください"
ABUSE = "黙れ、このポンコツが！バカじゃないの"
CALM = "営業時間は何時までですか"
STAFF = "担当の佐藤です。すぐにお調べします。"
BOT = "承知しました。"


def say(served, conversation, *texts, **headers):
    """The text of the answer to a chat that has this id."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    status, _, body = served.chat(*texts, headers={"X-Conversation-Id": conversation} | named)
    assert status == 200
    return json.loads(body)["choices"][0]["message"]["content"]


def act(served, conversation, what, method="POST", expect=200, **body):
    status, answer = served.api(
        f"/api/conversations/{quote(conversation, '')}/{what}", body, method
    )
    assert status == expect, answer
    return answer


def shown(served, conversation):
    def found():
        status, answer = served.api(f"/api/conversations/{quote(conversation, '')}")
        return answer if status == 200 else None

    return eventually(found)


def listed(served, **query):
    status, answer = served.api(f"/api/conversations?{urlencode(query)}")
    assert status == 200, answer
    return answer["conversations"]


def reaches(served, conversation, state):
    eventually(lambda: shown(served, conversation)["state"] == state)


def has_heard(served, conversation, text):
    """Waits until the user's request has arrived, and is being held."""
    eventually(lambda: text in [turn["text"] for turn in shown(served, conversation)["turns"]])
