"""The `baselines` table, which caches test results so that a tree is tested only once."""

from uuid import UUID

from wakeful.db.connection import Connection


async def load(db: Connection, project: UUID, key: str) -> bytes | None:
    query = "SELECT value FROM baselines WHERE project = $1 AND key = $2"
    row = await db.fetchrow(query, project, key)
    return row["value"] if row else None


async def save(db: Connection, project: UUID, key: str, value: bytes) -> None:
    query = """INSERT INTO baselines VALUES ($1, $2, $3)
               ON CONFLICT (project, key) DO UPDATE SET value = $3, at = now()"""
    await db.execute(query, project, key, value)
