"""The `approvals` table: commits that have passed the gates and wait for the user."""

from uuid import UUID

from wakeful.db.connection import Connection


async def set_approval_status(db: Connection, id: int, status: str) -> None:
    await db.execute("UPDATE approvals SET status = $2 WHERE id = $1", id, status)


async def find_waiting_approvals(db: Connection, project: UUID, keys: list[str]) -> dict[str, int]:
    """Return the id of each waiting approval among these tasks, by task key."""
    query = """SELECT t.key, a.id FROM tasks t JOIN approvals a ON a.task = t.id
               WHERE t.project = $1 AND t.key = ANY($2) AND a.status = 'waiting'"""
    return {row["key"]: row["id"] for row in await db.fetch(query, project, keys)}
