"""The `landings` table, which holds at most one pending push of each project's target."""

from uuid import UUID

import msgspec

from wakeful.db.connection import Connection
from wakeful.domain.target import PendingPush


async def save(db: Connection, project: UUID, push: PendingPush) -> None:
    await db.execute("INSERT INTO landings VALUES ($1, $2)", project, push)


async def load(db: Connection, project: UUID) -> PendingPush | None:
    stored = await db.fetchval("SELECT landing FROM landings WHERE project = $1", project)
    return msgspec.convert(stored, PendingPush) if stored else None


async def delete(db: Connection, project: UUID) -> None:
    await db.execute("DELETE FROM landings WHERE project = $1", project)
