"""The `targets` table, which records where the gates last left each target branch."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.domain.model import Sha
from wakeful.domain.target import PendingPush, RecordedTarget


async def load_all(db: Connection, project: UUID) -> list[RecordedTarget]:
    query = "SELECT name, built_on, tip FROM targets WHERE project = $1 ORDER BY name"
    return [RecordedTarget(*row) for row in await db.fetch(query, project)]


async def record_push(db: Connection, project: UUID, push: PendingPush) -> bool:
    """Record where the push has left the target. Return False if that was already recorded."""
    if push.forgotten:
        query = "DELETE FROM targets WHERE project = $1 AND name = ANY($2)"
        await db.execute(query, project, push.forgotten)
    changed = await db.fetchval(
        """INSERT INTO targets VALUES ($1, $2, $3, $4)
           ON CONFLICT (project, name) DO UPDATE SET built_on = $3, tip = $4
           WHERE (targets.built_on, targets.tip) <> ($3, $4) RETURNING true""",
        *(project, push.target, push.built_on, push.commit),
    )
    return bool(changed)


async def dependencies_by_other_target(
    db: Connection, task: int, current_target: str
) -> list[tuple[str, Sha, str, Sha]]:
    """Pair each landed dependency of the task with each other target that has unmerged work.

    A row is the dependency's key and commit, and then the target's name and tip.
    """
    rows = await db.fetch(
        """SELECT key, landed, name, tip FROM dependencies d JOIN tasks t ON t.id = d.after
           JOIN targets USING (project)
           WHERE d.task = $1 AND landed IS NOT NULL AND name <> $2 AND tip <> built_on""",
        *(task, current_target),
    )
    return [(key, landed, name, tip) for key, landed, name, tip in rows]
