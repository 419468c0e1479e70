"""Reads the problems that the report and the overview page warn about."""

from uuid import UUID

from wakeful.db.connection import Connection


async def load_warnings(db: Connection, project: UUID) -> tuple[list[str], int]:
    """Return the project's stored warnings, and how many notifications could not be sent."""
    query = """SELECT warnings,
                      (SELECT count(*) FROM notifications WHERE project = $1 AND failed) AS unsent
               FROM projects WHERE id = $1"""
    (row,) = await db.fetch(query, project)
    return row["warnings"], row["unsent"]


async def list_pull_problems(db: Connection, project: UUID) -> dict[str, str]:
    """Return the problem of each open pull request that has one, by task key."""
    query = """SELECT key, problem FROM pulls p JOIN tasks ON id = task WHERE p.project = $1
               AND state = 'open' AND problem IS NOT NULL ORDER BY p.position"""
    return {row["key"]: row["problem"] for row in await db.fetch(query, project)}
