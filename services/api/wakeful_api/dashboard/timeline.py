"""Builds the timeline page, which has a lane for each agent and a bar for each attempt."""

import math
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful_api.queries import timeline as queries

MAX_ITEMS = 500
_MAX_LANES = 100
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

    @property
    def step(self) -> int:
        """Return the seconds between ticks on the axis, chosen to give at most eight steps."""
        return next(s for s in _STEPS if (self.end - self.start).total_seconds() / s <= 8)

    def ticks(self) -> list[datetime]:
        first = (int(self.start.timestamp()) // self.step + 1) * self.step
        seconds = range(first, int(self.end.timestamp()) + 1, self.step)
        return [datetime.fromtimestamp(second, UTC) for second in seconds]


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
    return {
        "span": TimeSpan(start, end),
        "lanes": lanes,
        "attempts": attempts,
        "total": total,
        "earlier": math.ceil(start.timestamp()) if first and first < start else None,
    }
