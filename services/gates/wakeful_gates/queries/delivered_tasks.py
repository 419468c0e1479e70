"""Reads what a revert and the forge need to know about tasks that have been delivered."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from wakeful.db import tasks
from wakeful.db.connection import Connection
from wakeful.domain.issues import issue_number
from wakeful.domain.model import Snapshot, Task


class UnreportedTask(Struct, frozen=True):
    """A task whose status the forge has yet to be told."""

    task: Task
    changed_at: datetime
    open_pull: int | None
    """The number of its pull request, if that is open."""


async def unreported(db: Connection, project: UUID) -> list[UnreportedTask]:
    rows = await db.fetch(
        f"""SELECT {tasks.STATE}, changed_at,
                   (SELECT number FROM pulls WHERE task = t.id AND state = 'open') AS pull
            FROM tasks t WHERE project = $1 AND untold ORDER BY changed_at""",
        project,
    )
    return [UnreportedTask(tasks.of_row(r), r["changed_at"], r["pull"]) for r in rows]


async def status_changed_at(db: Connection, task: int) -> datetime:
    at: datetime = await db.fetchval("SELECT changed_at FROM tasks WHERE id = $1", task)
    return at


async def issues_of(db: Connection, project: UUID, keys: Sequence[str]) -> dict[str, int | None]:
    """Return the number of the issue that each task came from, by key. Unknown keys are omitted."""
    query = "SELECT key, source, file_key FROM tasks WHERE project = $1 AND key = ANY($2)"
    rows = await db.fetch(query, project, keys)
    return {key: issue_number(source, file_key) for key, source, file_key in rows}


async def flagged_among(db: Connection, project: UUID, keys: Sequence[str]) -> list[Task]:
    """Return those of these tasks that have flags, in backlog order."""
    rows = await db.fetch(
        f"""SELECT {tasks.STATE} FROM tasks WHERE project = $1 AND key = ANY($2)
            AND concerns -> 'flags' <> '[]' ORDER BY position""",
        *(project, keys),
    )
    return list(map(tasks.of_row, rows))


async def work_of(db: Connection, project: UUID, keys: Sequence[str]) -> dict[str, Snapshot]:
    """Return the work that each task landed with, by key, with the task that landed last first.

    During a rework, that is not the task's saved work.
    """
    rows = await db.fetch(
        """SELECT key, coalesce(rework #>> '{work,base}', work_base),
                  coalesce(rework #>> '{work,commit}', work_commit)
           FROM tasks WHERE project = $1 AND key = ANY($2) ORDER BY changed_at DESC""",
        *(project, keys),
    )
    return {key: Snapshot(base, commit) for key, base, commit in rows}


async def record_merged(db: Connection, project: UUID, unmerged: Sequence[str]) -> None:
    """Record that base has every landed task, apart from those with these keys."""
    await db.execute(
        """UPDATE tasks SET merged_commit = CASE WHEN key <> ALL($2) THEN landed END
           WHERE project = $1 AND landed IS NOT NULL
             AND coalesce(merged_commit = landed, false) = (key = ANY($2))""",
        *(project, unmerged),
    )
