"""The `requests` table: git work that the user has asked the gates to do."""

from uuid import UUID

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import WAKE_GATES
from wakeful.schemas.response_bodies import RequestView

_VIEW = "id, kind, status, message, warnings, commit, url, task"


async def queue_request(tx: UnitOfWork, kind: str, arguments: object) -> RequestView:
    """Store a request. The gates are woken once the transaction commits."""
    query = f"INSERT INTO requests (project, kind, arguments) VALUES ($1, $2, $3) RETURNING {_VIEW}"
    (row,) = await tx.db.fetch(query, tx.project.id, kind, arguments)
    tx.wake(WAKE_GATES)
    return RequestView(**row)


async def find_request(db: Connection, project: UUID, id: int) -> RequestView | None:
    query = f"SELECT {_VIEW} FROM requests WHERE project = $1 AND id = $2"
    return RequestView(**row) if (row := await db.fetchrow(query, project, id)) else None


async def list_open_requests(db: Connection, project: UUID) -> dict[str, Record]:
    """Return each task's last revert or revision, by key, if it waits or has failed.

    A failure is left out once the task's status has changed.
    """
    query = """SELECT key, kind, r.status, message FROM (
                   SELECT DISTINCT ON (arguments->>'key') arguments->>'key' AS key, kind, status,
                          message, at
                   FROM requests WHERE project = $1 AND kind IN ('revert', 'revise')
                   ORDER BY arguments->>'key', id DESC) r JOIN tasks t USING (key)
               WHERE project = $1
               AND (r.status = 'pending' OR r.status = 'failed' AND at > changed_at)"""
    return {row["key"]: row for row in await db.fetch(query, project)}


async def find_recent_merge(db: Connection, project: UUID) -> RequestView | None:
    """Return the last merge that the review page asked for, if it waits or is of the last hour."""
    query = f"""SELECT {_VIEW} FROM requests WHERE project = $1 AND arguments ? 'offered'
                AND (status = 'pending' OR at > now() - interval '1 hour')
                ORDER BY id DESC LIMIT 1"""
    return RequestView(**row) if (row := await db.fetchrow(query, project)) else None
