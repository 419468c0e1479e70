"""Builds the timeline page, which has a lane for each agent and a bar for each attempt."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful_api.dashboard.timeline_labels import MAX_CHARACTERS, place_labels
from wakeful_api.queries import timeline as queries

MAX_ITEMS = 500
_MAX_LANES = 100
_TICK_SPACING = 110
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400)


class TimeSpan(Struct, frozen=True):
    """The period that the timeline shows. It converts times to positions across the page."""

    start: datetime
    end: datetime

    def offset(self, moment: datetime | None) -> float:
        """Return a moment's position as a percentage. None means not yet, and is at the end."""
        share = ((moment or self.end) - self.start) / (self.end - self.start)
        return round(100 * min(max(share, 0), 1), 3)

    def width(self, start: datetime, end: datetime | None) -> float:
        """Return a bar's width as a percentage, never so small that the bar is invisible."""
        return round(max(self.offset(end) - self.offset(start), 0.15), 3)

    def ticks(self, most: int) -> tuple[int, list[datetime]]:
        """Return the seconds between the ticks on the axis, and at most `most` ticks."""
        step = next(s for s in _STEPS if (self.end - self.start).total_seconds() / s <= most)
        first = (int(self.start.timestamp()) // step + 1) * step
        seconds = range(first, int(self.end.timestamp()) + 1, step)
        return step, [datetime.fromtimestamp(second, UTC) for second in seconds]


class Total(Struct):
    attempts: int = 0
    time: timedelta = timedelta(0)
    cost_micros: int | None = None
    unreported_rounds: int = 0


class TimelineLane(Struct):
    attempts: list[queries.TimelineAttempt] = []
    stops: list[tuple[datetime, str, str]] = []
    """When its agent tripped, or paused for its provider: the time, event type and message."""


async def load_timeline(
    db: Connection, project: UUID, hours: int, before: int
) -> dict[str, object]:
    """Return the template's values for the `hours` before a Unix time, or before now if that is 0.

    If `hours` is 0, show the last 24 hours in which there was work, trimmed to fit that work.
    """
    until = datetime.fromtimestamp(before, UTC) if before else None
    cutoff, first, latest = await queries.find_work_period(db, project, until)
    end = cutoff if hours or latest is None else latest
    start = end - timedelta(hours=hours or 24)
    attempts = await queries.list_attempts(db, project, start, end, MAX_ITEMS)
    total = attempts[0].total if attempts else 0
    if total > MAX_ITEMS:
        # Shorten the period, or the attempts that were left out would look like idle time.
        start = min(attempts[-1].ended_at or end, end - timedelta(seconds=2))
    elif attempts and not hours:
        start = max(start, min(attempt.started_at for attempt in attempts))
        margin = max((end - start) / 60, timedelta(seconds=1))
        start, end = start - margin, min(end + margin, cutoff)
    names = await queries.list_agent_names(db, project, _MAX_LANES)
    lanes = defaultdict(TimelineLane, {name: TimelineLane() for name in names})
    for attempt in attempts:
        lanes[attempt.agent].attempts.append(attempt)
    for agent, at, type, message in await queries.list_stops(db, project, start, end, MAX_ITEMS):
        lanes[agent].stops.append((at, type, message))
    span = TimeSpan(start, end)
    width, label_rows = place_labels(
        [
            [(a.id, span.offset(a.started_at), a.key) for a in lane.attempts]
            for lane in lanes.values()
        ]
    )
    # Plans are made before the work, so the latest work's costs include the whole day's.
    since = start if hours or total > MAX_ITEMS else min(start, end - timedelta(hours=24))
    return {
        "span": span,
        "ticks": span.ticks(max(width // _TICK_SPACING, 8)),
        "width": width,
        "label_rows": label_rows,
        "label_length": MAX_CHARACTERS,
        "overall": _add_up(attempts, cutoff, lambda _: "").get(""),
        "by_agent": _add_up(attempts, cutoff, lambda attempt: attempt.agent),
        "by_task": _add_up(attempts, cutoff, lambda attempt: attempt.key),
        "other_micros": await queries.sum_costs_without_attempt(db, project, since, end),
        "lanes": lanes,
        "attempts": attempts,
        "total": total,
        "earlier": math.ceil(start.timestamp()) if first and first < start else None,
    }


def _add_up(
    attempts: Sequence[queries.TimelineAttempt],
    now: datetime,
    group_of: Callable[[queries.TimelineAttempt], str],
) -> dict[str, Total]:
    """Return the attempts' time and cost for each group, with the most expensive first."""
    totals: dict[str, Total] = defaultdict(Total)
    for attempt in attempts:
        total = totals[group_of(attempt)]
        total.attempts += 1
        total.time += (attempt.ended_at or now) - attempt.started_at
        total.unreported_rounds += attempt.unreported_rounds
        if attempt.cost_micros is not None:
            total.cost_micros = (total.cost_micros or 0) + attempt.cost_micros
    return dict(sorted(totals.items(), key=lambda item: (-(item[1].cost_micros or 0), item[0])))
