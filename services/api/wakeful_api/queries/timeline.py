"""Queries for the timeline page."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful_api.queries.task_spending import UNREPORTED_ROUNDS


class TimelineAttempt(Struct, frozen=True):
    id: UUID
    task: int
    agent: str
    started_at: datetime
    ended_at: datetime | None
    key: str
    outcome: str | None
    title: str
    total: int
    """How many attempts the period has, including those beyond the limit."""
    cost_micros: int | None
    unreported_rounds: int
    rounds: list[list[datetime | None]]
    """The start and end of each of its first 20 rounds."""


async def find_work_period(
    db: Connection, project: UUID, before: datetime | None
) -> tuple[datetime, datetime | None, datetime | None]:
    """Return the earlier of `before` and now, then when work began and last ended up to then."""
    query = """SELECT least(now(), $2), min(a.started_at), max(least(a.ended_at, now(), $2))
               FROM attempts a JOIN tasks t ON t.id = a.task
               WHERE t.project = $1 AND started_at <= least(now(), $2)"""
    ((cutoff, first, latest),) = await db.fetch(query, project, before)
    return cutoff, first, latest


async def list_attempts(
    db: Connection, project: UUID, start: datetime, end: datetime, limit: int
) -> list[TimelineAttempt]:
    """Return the attempts that overlap a period: running ones, and then the latest to end."""
    query = f"""SELECT a.*, (SELECT sum(micros)::bigint FROM costs
                        WHERE task = a.task AND attempt = a.id) AS cost_micros,
                  {UNREPORTED_ROUNDS.format("attempt = a.id")} AS unreported_rounds,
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
           ORDER BY ended_at DESC, started_at DESC"""
    return [TimelineAttempt(**row) for row in await db.fetch(query, project, start, end, limit)]


async def sum_costs_without_attempt(
    db: Connection, project: UUID, start: datetime, end: datetime
) -> int:
    """Return what a period's plans have cost, and its reviews of tasks that no agent held."""
    query = """SELECT coalesce(sum(micros), 0)::bigint FROM costs
               WHERE project = $1 AND attempt IS NULL AND at BETWEEN $2 AND $3"""
    return int(await db.fetchval(query, project, start, end))


async def list_stops(
    db: Connection, project: UUID, start: datetime, end: datetime, limit: int
) -> list[tuple[str, datetime, str, str]]:
    """Return the agent, time, event type and message of each time an agent tripped or paused."""
    query = """SELECT agent, at, type, left(data->>'message', 200) AS message FROM events
               WHERE project = $1 AND type IN ('dev.idle_tripped', 'dev.paused')
               AND at BETWEEN $2 AND $3 ORDER BY id DESC LIMIT $4"""
    return [tuple(row) for row in await db.fetch(query, project, start, end, limit)]


async def list_agent_names(db: Connection, project: UUID, limit: int) -> list[str]:
    query = "SELECT name FROM agents WHERE project = $1 ORDER BY module, ordinal LIMIT $2"
    return [row["name"] for row in await db.fetch(query, project, limit)]
