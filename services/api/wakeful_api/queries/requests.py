"""The `requests` table: git work that the user has asked the gates to do."""

from uuid import UUID

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.schemas.api import RequestView

_VIEW = "id, kind, status, message, warnings, commit, url, task"


async def insert_request(db: Connection, project: UUID, kind: str, args: object) -> RequestView:
    query = f"INSERT INTO requests (project, kind, arguments) VALUES ($1, $2, $3) RETURNING {_VIEW}"
    (row,) = await db.fetch(query, project, kind, args)
    return RequestView(**row)


async def find_request(db: Connection, project: UUID, id: int) -> RequestView | None:
    query = f"SELECT {_VIEW} FROM requests WHERE project = $1 AND id = $2"
    return RequestView(**row) if (row := await db.fetchrow(query, project, id)) else None


async def find_latest_revert(db: Connection, project: UUID, key: str) -> Record | None:
    """Return the status and message of the last request to revert a task, for the task's page."""
    query = """SELECT status, message FROM requests WHERE project = $1 AND kind = 'revert'
               AND arguments->>'key' = $2 ORDER BY id DESC LIMIT 1"""
    return await db.fetchrow(query, project, key)
