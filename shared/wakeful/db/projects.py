"""The `projects` table."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

import msgspec
from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.db.leases import HELD, LeaseLostError
from wakeful.domain.model import Project
from wakeful.foundation.errors import NotFoundError
from wakeful.foundation.text import quote, storable
from wakeful.settings import Layers

FORGE_UNTOLD = """(p.forge_due IS NOT NULL
    AND EXISTS (SELECT FROM tasks WHERE project = p.id AND untold))"""
"""Of a row `p` of this table."""


async def load(
    db: Connection, which: str | UUID, *, lock: bool, leases: Collection[UUID] = ()
) -> tuple[Project, datetime]:
    """A project by name or id, and the database's time.

    Raises LeaseLostError unless each of the `leases` is held. They stay so for the transaction.
    """
    column, value = ("id", which) if isinstance(which, UUID) else ("name", storable(which))
    # Unlike FOR UPDATE, this lets through the engine's inserts, whose foreign keys name the row.
    locking = "FOR NO KEY UPDATE" if lock else ""
    query = f"SELECT *, now() FROM projects WHERE {column} = $1 {locking}"
    if leases:
        query = f"SELECT *, ARRAY({HELD.format('$2')}) AS held FROM ({query}) p"
    row = await db.fetchrow(query, value, *([leases] if leases else []))
    if row is None:
        raise NotFoundError(f"There is no project {quote(str(which))}.")
    if leases and set(row["held"]) != set(leases):
        raise LeaseLostError
    return of_row(row), row["now"]


def of_row(row: Record) -> Project:
    return Project(
        id=row["id"],
        name=row["name"],
        remote=row["remote"],
        layers=msgspec.convert(row["layers"], Layers),
        default_branch=row["default_branch"],
        paused=row["paused"],
        cannot_follow=row["cannot_follow"],
        gate_faults=row["gate_faults"],
    )


async def save(db: Connection, project: Project) -> None:
    await db.execute(
        """UPDATE projects SET layers = $2, default_branch = $3, paused = $4, gate_faults = $5,
               cannot_follow = $7, forge_due = CASE WHEN $6 THEN coalesce(forge_due, now()) END
           WHERE id = $1""",
        project.id,
        project.layers,
        project.default_branch,
        project.paused and storable(project.paused),
        project.gate_faults,
        project.forge is not None,
        project.cannot_follow,
    )
