"""The `requests` table: the user's commands that the gates carry out, and their answers."""

from datetime import timedelta
from typing import Any, Literal
from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Sha
from wakeful.foundation.secrets import redacted


class Request(Struct, frozen=True):
    id: int
    kind: Literal["check", "sync", "merge", "revert", "revise"]
    arguments: dict[str, Any]
    age: timedelta = timedelta(0)
    """How long it had waited when it was read."""

    @property
    def is_dry_run(self) -> bool:
        """Whether it must change nothing. The check that prepares an activated run does."""
        return self.kind == "check" and "passed_with" not in self.arguments


class Answer(Struct, frozen=True):
    message: str
    commit: Sha | None = None
    """The target's tip afterwards."""
    warnings: list[str] = []
    url: str | None = None
    """The pull request that a merge opened or updated."""
    task: str | None = None
    """The key of the task that carries out a revision."""


async def oldest_pending(db: Connection, project: UUID) -> Request:
    (row,) = await db.fetch(
        """SELECT id, kind, arguments, now() - at FROM requests
           WHERE project = $1 AND status = 'pending' ORDER BY id LIMIT 1""",
        project,
    )
    return Request(*row)


async def is_pending(db: Connection, request: Request) -> bool:
    query = "SELECT status = 'pending' FROM requests WHERE id = $1"
    return bool(await db.fetchval(query, request.id))


async def set_warning(db: Connection, request: Request, warning: str) -> None:
    """Store a warning that will come before those of the answer."""
    await db.execute("UPDATE requests SET warnings = $2 WHERE id = $1", request.id, [warning])


async def close(
    db: Connection, request: Request, status: Literal["done", "failed"], answer: Answer
) -> None:
    """Store the answer, and drop a check's copy of the settings, which may hold secrets.

    A request that has an answer already keeps it.
    """
    warnings = list(map(redacted, answer.warnings))
    await db.execute(
        """UPDATE requests SET status = $2, message = $3, warnings = warnings || $4, commit = $5,
               url = $6, task = $7, arguments = arguments - 'as'
           WHERE id = $1 AND status = 'pending'""",
        *(request.id, status, redacted(answer.message), warnings, answer.commit, answer.url),
        answer.task,
    )
