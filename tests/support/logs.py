"""Small logs, made the way the proxy makes them. The sentences are model-written."""

from functools import cache

from kaoiro.conversation import Policy, Reader, Role, start, step
from kaoiro.observation import Observation
from kaoiro.transcripts import Conversation, Line
from kaoiro.transcripts.log import record
from mlask import Analyzer

STOCK_REPLY = "よくある質問のページをご覧ください。"
SOUR = [
    "解約の方法を教えてください。",
    STOCK_REPLY,
    "そうじゃなくて、解約の方法です。",
    STOCK_REPLY,
    "さっきから同じ答えばかりで、本当に腹が立つ！",
]
SWEET = ["営業時間は何時までですか", "営業時間は夜八時までです。", "ありがとう、嬉しい！"]
NOON = 1_743_476_400  # 2025-04-01 12:00 in Japan


def roles(texts):
    return [(Role.AGENT if index % 2 else Role.USER, text) for index, text in enumerate(texts)]


def conversation(texts, id="c1", agent="support", at=None, **more):
    lines = tuple(
        Line(role, text, None if at is None else at + index)
        for index, (role, text) in enumerate(roles(texts))
    )
    return Conversation(id, agent, lines, **more)


@cache
def _reader(paper):
    return Reader(Analyzer("paper" if paper else "default"))


def observations(texts, id="c1", agent="support", at=NOON, policy=None):
    policy = policy or Policy()
    state, seen = start(id, policy), []
    for index, (role, text) in enumerate(roles(texts)):
        turn = _reader(policy.paper).read(role, text)
        state, outcome = step(state, turn, policy)
        seen.append(Observation(agent, id, index, at + index, text, turn, outcome))
    return seen


def write_log(path, seen, shown=lambda text: text, mode="default"):
    path.write_bytes(b"".join(record(each, shown(each.text), mode) for each in seen))
    return path
