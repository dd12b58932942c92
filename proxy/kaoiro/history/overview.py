"""The figures of a period: how much went wrong, how staff did, and what to fix."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from math import sqrt
from statistics import NormalDist, StatisticsError, correlation, fmean, median
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select

from kaoiro.history.queries import Filter, conditions
from kaoiro.history.schema import TagKind, conversations, tags
from kaoiro.history.summary import ConversationState

FEWEST = 20
"""A mean of fewer conversations gets no interval, and so few ratings no correlation."""
_RANKED, _VERSIONS = 10, 20
_Z = NormalDist().inv_cdf(0.975)

Figures = dict[str, Any]
_Where = Sequence[ColumnElement[bool]]
_c = conversations.c


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


_SUMS = (
    func.count().label("conversations"),
    _count(_c.alarms > 0).label("alarmed"),
    func.count(_c.attitude).label("scored"),
    func.avg(_c.attitude).label("attitude"),
    func.avg(_c.attitude * _c.attitude).label("squared"),
)


def overview(connection: Connection, wanted: Filter, *, all_topics: bool) -> Figures:
    where = conditions(wanted)
    total = connection.execute(
        select(
            *_SUMS,
            func.coalesce(func.sum(_c.alarms), 0).label("alarms"),
            func.coalesce(func.sum(_c.right_alarms), 0).label("right"),
            func.coalesce(func.sum(_c.wrong_alarms), 0).label("wrong"),
            _count(_c.state == ConversationState.WAITING.value).label("waiting"),
        ).where(*where)
    ).one()
    responded = select(_c.response_seconds).where(*where, _c.response_seconds.is_not(None))
    seconds = connection.scalars(responded).all()
    reviewed = total.right + total.wrong
    by_version = select(_c.agent, _c.version, *_SUMS).where(*where, _c.version.is_not(None))
    by_version = by_version.group_by(_c.agent, _c.version).order_by(func.count().desc(), _c.version)
    return _figures(total) | {
        "alarms": total.alarms,
        "waiting": total.waiting,
        "first_response": {
            "conversations": len(seconds),
            "median_seconds": median(seconds) if seconds else None,
        },
        "reviews": {
            "right": total.right,
            "wrong": total.wrong,
            "share_right": total.right / reviewed if reviewed else None,
            "interval": _wilson(total.right, reviewed),
        },
        "ratings": _ratings(connection, where),
        "reasons": _ranked(connection, where, TagKind.REASON),
        "causes": _ranked(connection, where, TagKind.CAUSE),
        "topics": _topics(connection, where if all_topics else [*where, _c.listed_topic]),
        "versions": [
            {"agent": row.agent, "version": row.version} | _figures(row)
            for row in connection.execute(by_version.limit(_VERSIONS))
        ],
    }


def _figures(row: Any) -> Figures:
    interval = None
    if row.scored >= FEWEST:
        margin = _Z * sqrt(max(row.squared - row.attitude**2, 0) / (row.scored - 1))
        interval = max(row.attitude - margin, -1), min(row.attitude + margin, 1)
    return {
        "conversations": row.conversations,
        "attitude": row.attitude,
        "attitude_interval": interval,
        "alarmed": row.alarmed,
        "alarmed_interval": _wilson(row.alarmed, row.conversations),
    }


def _wilson(hits: int, total: int) -> tuple[float, float] | None:
    """The 95% interval of a share. The proxy runs without SciPy, which the reports use."""
    if not total:
        return None
    centre, margin = hits + _Z**2 / 2, _Z * sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return max((centre - margin) / (total + _Z**2), 0), min((centre + margin) / (total + _Z**2), 1)


def _ratings(connection: Connection, where: _Where) -> Figures:
    rated = select(_c.rating, _c.attitude).where(*where, _c.rating.is_not(None))
    pairs = connection.execute(rated.where(_c.attitude.is_not(None))).all()
    ratings, attitudes = [pair.rating for pair in pairs], [pair.attitude for pair in pairs]
    spearman = None
    if len(pairs) >= FEWEST:
        with suppress(StatisticsError):  # one side never varies
            spearman = correlation(_ranks(ratings), _ranks(attitudes))
    groups = {n: [a for r, a in pairs if n - 0.5 <= r < n + 0.5] for n in range(1, 6)}
    return {
        "conversations": len(pairs),
        "spearman": spearman,
        "by_rating": [
            {"rating": n, "conversations": len(group), "attitude": fmean(group) if group else None}
            for n, group in groups.items()
        ],
    }


def _ranks(values: Sequence[float]) -> list[float]:
    ordered = sorted(values)
    return [(bisect_left(ordered, each) + bisect_right(ordered, each)) / 2 for each in values]


def _ranked(connection: Connection, where: _Where, kind: TagKind) -> list[Figures]:
    counted = select(tags.c.value, func.count()).join(conversations, _c.id == tags.c.conversation)
    counted = counted.where(*where, tags.c.kind == kind.value).group_by(tags.c.value)
    rows = connection.execute(counted.order_by(func.count().desc(), tags.c.value).limit(_RANKED))
    return [{"name": name, "conversations": count} for name, count in rows]


def _topics(connection: Connection, where: _Where) -> list[Figures]:
    """Those that most often raised an alarm come first."""
    alarmed = _count(_c.alarms > 0)
    counted = select(_c.topic, func.count(), alarmed).where(*where, _c.topic.is_not(None))
    counted = counted.group_by(_c.topic).order_by(alarmed.desc(), func.count().desc(), _c.topic)
    return [
        {"name": name, "conversations": count, "alarmed": bad}
        for name, count, bad in connection.execute(counted.limit(_RANKED))
    ]
