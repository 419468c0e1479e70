"""Who worked on what, and when: a lane for each agent."""

import math
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from asyncpg import Record
from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Project

MOST = 500
_MOST_LANES = 100
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400)


class TimeSpan(Struct, frozen=True):
    start: datetime
    end: datetime

    def place(self, moment: datetime | None) -> float:
        """As a percentage of the span. What has not happened yet is at its end."""
        share = ((moment or self.end) - self.start) / (self.end - self.start)
        return round(100 * min(max(share, 0), 1), 3)

    def width(self, start: datetime, end: datetime | None) -> float:
        return round(max(self.place(end) - self.place(start), 0.15), 3)

    @property
    def step(self) -> int:
        return next(s for s in _TICKS if (self.end - self.start).total_seconds() / s <= 8)

    def ticks(self) -> list[datetime]:
        first = (int(self.start.timestamp()) // self.step + 1) * self.step
        seconds = range(first, int(self.end.timestamp()) + 1, self.step)
        return [datetime.fromtimestamp(second, UTC) for second in seconds]


class Lane(Struct):
    attempts: list[Record] = []
    stops: list[Record] = []
    """The times at which its agent tripped, or paused for its provider."""


async def timeline(db: Connection, project: Project, hours: int, before: int) -> dict[str, object]:
    """So many `hours`, or with none, the latest 24 in which there was work, up to a Unix time."""
    ((limit, first, latest),) = await db.fetch(
        """SELECT least(now(), $2), min(a.started_at), max(least(a.ended_at, now(), $2))
           FROM attempts a JOIN tasks t ON t.id = a.task
           WHERE t.project = $1 AND started_at <= least(now(), $2)""",
        *(project.id, datetime.fromtimestamp(before, UTC) if before else None),
    )
    end = limit if hours or latest is None else latest
    start = end - timedelta(hours=hours or 24)
    attempts = await db.fetch(
        """SELECT a.*, (SELECT sum(micros)::bigint FROM costs
                        WHERE task = a.task AND attempt = a.id) AS cost_micros,
                  ARRAY(SELECT ARRAY[started_at, ended_at] FROM rounds WHERE attempt = a.id
                        ORDER BY started_at LIMIT 20) AS rounds
           FROM (SELECT a.id, a.task, a.agent, started_at, ended_at, key,
                        CASE WHEN outcome = 'blocked' AND EXISTS (
                            SELECT FROM rounds WHERE attempt = a.id AND ending = 'asked'
                        ) THEN 'question' ELSE outcome END AS outcome,
                        left(title, 200) AS title, count(*) OVER () AS total
                 FROM attempts a JOIN tasks t ON t.id = a.task
                 WHERE t.project = $1 AND coalesce(ended_at, now()) > $2 AND started_at <= $3
                 ORDER BY ended_at DESC LIMIT $4) a
           ORDER BY ended_at DESC, started_at DESC""",
        *(project.id, start, end, MOST),
    )
    total = attempts[0]["total"] if attempts else 0
    if total > MOST:
        # Further back, attempts that are left out would look like rest.
        start = min(attempts[-1]["ended_at"] or end, end - timedelta(seconds=2))
    elif attempts and not hours:
        start = max(start, min(attempt["started_at"] for attempt in attempts))
        margin = max((end - start) / 60, timedelta(seconds=1))
        start, end = start - margin, min(end + margin, limit)
    stops = await db.fetch(
        """SELECT agent, at, type, left(data->>'message', 200) AS message FROM events
           WHERE project = $1 AND type IN ('dev.idle_tripped', 'dev.paused')
           AND at BETWEEN $2 AND $3 ORDER BY id DESC LIMIT $4""",
        *(project.id, start, end, MOST),
    )
    query = "SELECT name FROM agents WHERE project = $1 ORDER BY module, ordinal LIMIT $2"
    lanes: dict[str, Lane] = defaultdict(Lane)
    lanes.update({row["name"]: Lane() for row in await db.fetch(query, project.id, _MOST_LANES)})
    for attempt in attempts:
        lanes[attempt["agent"]].attempts.append(attempt)
    for stop in stops:
        lanes[stop["agent"]].stops.append(stop)
    return {
        "span": TimeSpan(start, end),
        "lanes": lanes,
        "attempts": attempts,
        "total": total,
        "earlier": math.ceil(start.timestamp()) if first and first < start else None,
    }
