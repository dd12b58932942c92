"""Model-written conversations with the desk's feedback."""

import random

from msgspec.structs import replace

from kaoiro.conversation import AlarmKind, Role
from kaoiro.conversation.outcome import Tier
from kaoiro.evaluation.scoring import score
from kaoiro.transcripts.types import DESK_RATING, Conversation, Line, Review
from tests.support.chats import CALM, LOST

# With the shipped profile, the first two raise a drift alarm and the others do not.
GIVES_UP = CALM, "10時からです。", "もういいです。他で聞きます。"
MISUNDERSTOOD = CALM, LOST, "営業時間は？", LOST, "営業時間は？"
CORRECTS = CALM, "10時からです。", "違います。土曜日の営業時間です。"
CONTENT = CALM, "10時からです。", "分かりました"

RIGHT = Review(AlarmKind.DRIFT, Tier.FAST, correct=True)
WRONG = Review(AlarmKind.DRIFT, Tier.FAST, correct=False)


def chats(count, texts, *reviews, rating=None, user=None):
    lines = tuple(Line((Role.USER, Role.AGENT)[at % 2], text) for at, text in enumerate(texts))
    ratings = {DESK_RATING: rating} if rating else {}
    given = bool(reviews or rating)
    chat = Conversation("", "bot", lines, user=user, ratings=ratings, reviews=reviews)
    return [replace(chat, has_feedback=given)] * count


def scored(conversations):
    return score(replace(each, id=str(number)) for number, each in enumerate(conversations))


def shuffled(conversations, seed):
    """The same feedback, on the wrong conversations."""
    others = random.Random(seed).sample(conversations, len(conversations))
    return [replace(a, lines=b.lines) for a, b in zip(conversations, others, strict=True)]


REVIEWED = chats(30, GIVES_UP, RIGHT) + chats(30, MISUNDERSTOOD, WRONG)
