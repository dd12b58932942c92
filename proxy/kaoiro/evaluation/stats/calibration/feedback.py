"""What the desk's ratings and reviews say about a conversation's drift alarms."""

from typing import NamedTuple

from kaoiro.conversation import AlarmKind
from kaoiro.conversation.outcome import Alarm, Tier
from kaoiro.evaluation.scoring import Scored
from kaoiro.evaluation.stats.calibration.traces import SignalTrace
from kaoiro.transcripts.types import DESK_RATING, Conversation, Review

BAD_RATING = 2
GOOD_RATING = 4


class Labelled(NamedTuple):
    trace: SignalTrace
    should_alarm: bool
    fired: bool
    """It raised a drift alarm when it was served, so staff could review it."""


def is_fast_drift(about: Alarm | Review) -> bool:
    """Only these alarms depend on the pressure."""
    return about.kind is AlarmKind.DRIFT and about.tier is Tier.FAST


def should_alarm(conversation: Conversation) -> bool | None:
    """None if the feedback does not say."""
    # A review is about the alarm itself, while a rating may be about the product or the price.
    if reviews := list(filter(is_fast_drift, conversation.reviews)):
        return any(review.correct for review in reviews)
    # A rating from another source may be on any scale.
    rating = conversation.ratings.get(DESK_RATING) if conversation.has_feedback else None
    if rating is None or BAD_RATING < rating < GOOD_RATING:
        return None
    return rating <= BAD_RATING


def fired(scored: Scored) -> bool:
    """Whether it raised a drift alarm as it was served, which may have been by another profile."""
    outcomes = ((each.line.recorded or each).outcome for each in scored.turns)
    alarms = [alarm for outcome in outcomes for alarm in outcome.alarms]
    return any(map(is_fast_drift, alarms)) or any(map(is_fast_drift, scored.conversation.reviews))
