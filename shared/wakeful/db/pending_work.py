"""Reads which kinds of work each project has for the gates."""

from datetime import datetime
from uuid import UUID

from asyncpg import Record

from wakeful.db import projects, task_sources
from wakeful.db.connection import Connection
from wakeful.db.tasks import AWAITS_REVIEW, CAN_LAND
from wakeful.domain.delivery import PendingWork
from wakeful.domain.model import Project

COLUMNS = f"""
    EXISTS (SELECT FROM tasks WHERE project = p.id AND {AWAITS_REVIEW}) AS review,
    (SELECT min(review_due) FROM tasks WHERE project = p.id AND stage = 'review') AS review_due,
    EXISTS (SELECT FROM tasks t WHERE project = p.id AND {CAN_LAND}) AS queued_task,
    EXISTS (SELECT FROM landings WHERE project = p.id) AS target_push,
    EXISTS (SELECT FROM requests WHERE project = p.id AND status = 'pending') AS request,
    EXISTS (SELECT FROM tasks WHERE project = p.id AND untold) AS forge_update,
    EXISTS (SELECT FROM tasks WHERE project = p.id AND stage = 'landing') OR EXISTS (
        SELECT FROM pulls WHERE project = p.id AND state = 'open' AND unsettled) AS pull_request,
    EXISTS (SELECT FROM targets WHERE project = p.id AND rebuild_due = '-infinity') AS rebuild,
    EXISTS (SELECT FROM targets WHERE project = p.id AND rebuild_due <= now()) AS base_poll,
    EXISTS (SELECT FROM task_sources s WHERE project = p.id AND {task_sources.IS_DUE})
        AS source_poll,
    EXISTS (SELECT FROM task_sources s WHERE project = p.id AND {task_sources.KEEPS_RUN_GOING})
        AS source_update"""
"""The fields of `PendingWork`, for a row `p` of `projects`."""
_NOT_IDLE = f"""
    SELECT project FROM tasks WHERE stage IS NOT NULL
    UNION SELECT project FROM tasks WHERE untold
    UNION SELECT project FROM task_sources s WHERE {task_sources.IS_DUE}
    UNION SELECT project FROM landings
    UNION SELECT project FROM requests WHERE status = 'pending'
    UNION SELECT project FROM targets WHERE rebuild_due <= now()
    UNION SELECT id FROM projects WHERE forge_due <= now()"""
"""Finds every project for which `domain.delivery` may start a job, and some others."""


async def load(db: Connection, project: UUID) -> PendingWork:
    (row,) = await db.fetch(f"SELECT {COLUMNS} FROM (SELECT $1::uuid AS id) p", project)
    return of_row(row)


async def load_all(db: Connection, only: str | None) -> list[tuple[Project, PendingWork, datetime]]:
    """Read each project that may have work for the gates, with that work and the database's time.

    The gates ask every few seconds, so idle projects are ruled out first, by small indexes.
    """
    query = f"""SELECT *, now(), {COLUMNS} FROM projects p
                WHERE id = ANY(ARRAY({_NOT_IDLE})) AND ($1::text IS NULL OR name = $1)"""
    return [(projects.of_row(row), of_row(row), row["now"]) for row in await db.fetch(query, only)]


def of_row(row: Record) -> PendingWork:
    return PendingWork(**{name: row[name] for name in PendingWork.__struct_fields__})
