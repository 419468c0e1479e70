"""The `pulls` table: each task's branch on the forge, and what is known of its pull request."""

from collections import defaultdict
from uuid import UUID

import msgspec

from wakeful.db.connection import Connection
from wakeful.domain.pulls import Parent, StoredPull
from wakeful.foundation.text import storable

_FIELDS = StoredPull.__struct_encode_fields__
_SAVE = f"""
    INSERT INTO pulls (project, {", ".join(_FIELDS)})
    VALUES ($1, {", ".join(f"${n}" for n, _ in enumerate(_FIELDS, 2))})
    ON CONFLICT (task) DO UPDATE SET {", ".join(f"{f} = excluded.{f}" for f in _FIELDS[1:])}"""


async def save(db: Connection, project: UUID, pull: StoredPull) -> None:
    await db.execute(_SAVE, project, *msgspec.structs.astuple(pull))


async def load(db: Connection, task: int) -> StoredPull | None:
    row = await db.fetchrow("SELECT * FROM pulls WHERE task = $1", task)
    return _of_row(dict(row)) if row else None


async def all_open(db: Connection, project: UUID) -> list[StoredPull]:
    """Read the project's open pull requests, oldest first."""
    query = "SELECT * FROM pulls WHERE project = $1 AND state = 'open' ORDER BY position"
    return [_of_row(dict(row)) for row in await db.fetch(query, project)]


async def of_branch(db: Connection, project: UUID, branch: str) -> StoredPull | None:
    query = "SELECT * FROM pulls WHERE project = $1 AND branch = $2"
    row = await db.fetchrow(query, project, storable(branch))
    return _of_row(dict(row)) if row else None


async def recently_closed(db: Connection, project: UUID) -> list[StoredPull]:
    """Read the closed pull requests that are watched in case a person reopens them.

    That of a cancelled task is watched for a week, and again after `task reopen`.
    """
    rows = await db.fetch(
        """SELECT p.* FROM pulls p JOIN tasks t ON t.id = p.task
           WHERE p.project = $1 AND state = 'closed' AND number IS NOT NULL AND status <> 'done'
             AND (status <> 'cancelled' OR changed_at > now() - interval '7 days')""",
        project,
    )
    return [_of_row(dict(row)) for row in rows]


async def branch_names(db: Connection, project: UUID) -> set[str]:
    rows = await db.fetch("SELECT branch FROM pulls WHERE project = $1", project)
    return {branch for (branch,) in rows}


async def count_pushed(db: Connection, project: UUID) -> int:
    """Count the open pull requests whose branch has been pushed, or is being pushed."""
    query = """SELECT count(*) FROM pulls WHERE project = $1 AND state = 'open'
               AND (revision IS NOT NULL OR pushing IS NOT NULL)"""
    return int(await db.fetchval(query, project))


async def load_parents(db: Connection, tasks: list[int]) -> dict[int, list[Parent]]:
    """Read what each task is stacked on: its dependencies, and those that it conflicted with."""
    rows = await db.fetch(
        """SELECT e.task, id, key, status, landed, bool_or(needed) FROM (
               SELECT task, after, true AS needed FROM dependencies WHERE task = ANY($1)
               UNION SELECT task, unnest(also_after), false FROM pulls WHERE task = ANY($1)
           ) e JOIN tasks ON id = after GROUP BY e.task, id ORDER BY id""",
        tasks,
    )
    parents = defaultdict(list)
    for task, *parent in rows:
        parents[task].append(Parent(*parent))
    return parents


def _of_row(row: dict[str, object]) -> StoredPull:
    # JSON's keys are text, and those of `included_heads` are numbers.
    return msgspec.convert(row | {"marker": str(row["marker"])}, StoredPull, str_keys=True)
