"""The `projects` table."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

import msgspec
from asyncpg import Record
from msgspec.structs import astuple

from wakeful.db.connection import Connection
from wakeful.db.leases import HELD, LeaseLostError
from wakeful.domain.model import POLL_AT_ONCE, ForgePolling, Project
from wakeful.foundation.errors import NotFoundError
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import quote, storable
from wakeful.settings import Layers

_MINUS_INFINITY = datetime.min
"""How asyncpg reads and writes '-infinity', which is the stored form of POLL_AT_ONCE."""


async def load(
    db: Connection, which: str | UUID, *, lock: bool, leases: Collection[UUID] = ()
) -> tuple[Project, datetime]:
    """Read a project by name or id, and the database's time.

    Raise LeaseLostError unless each of the `leases` is held. None can then be taken over until the
    transaction ends.
    """
    column, value = ("id", which) if isinstance(which, UUID) else ("name", storable(which))
    # Unlike FOR UPDATE, this does not block the engine's inserts, whose foreign keys name the row.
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
    due = POLL_AT_ONCE if row["forge_due"] == _MINUS_INFINITY else row["forge_due"]
    return Project(
        id=row["id"],
        name=row["name"],
        remote=row["remote"],
        aliases=tuple(row["aliases"]),
        layers=msgspec.convert(row["layers"], Layers),
        default_branch=row["default_branch"],
        paused=row["paused"],
        cannot_follow=row["cannot_follow"],
        gate_faults=row["gate_faults"],
        landing_waits=row["landing_waits"],
        run_waits=row["run_waits"],
        activations=row["activations"],
        polling=ForgePolling(due, row["forge_away_since"]) if due else None,
    )


async def save(db: Connection, project: Project) -> None:
    """Write a project that is locked. Only the unit of work calls this."""
    due, since = astuple(project.polling) if project.polling else (None, None)
    await db.execute(
        """UPDATE projects SET layers = $2, default_branch = $3, paused = $4, gate_faults = $5,
               cannot_follow = $6, landing_waits = $7, forge_due = $8, forge_away_since = $9,
               run_waits = $10, activations = $11
           WHERE id = $1""",
        project.id,
        project.layers,
        project.default_branch,
        project.paused and redacted(project.paused),
        project.gate_faults,
        project.cannot_follow and redacted(project.cannot_follow),
        project.landing_waits and redacted(project.landing_waits),
        _MINUS_INFINITY if due == POLL_AT_ONCE else due,
        since,
        project.run_waits,
        project.activations,
    )
