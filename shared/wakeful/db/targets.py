"""The `targets` table, which records where the gates last left each target branch."""

from datetime import timedelta
from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.domain.model import Sha
from wakeful.domain.target import PendingPush, RecordedTarget


async def load_all(db: Connection, project: UUID) -> list[RecordedTarget]:
    query = """SELECT name, built_on, tip, failed_inputs FROM targets WHERE project = $1
               ORDER BY name"""
    return [RecordedTarget(*row) for row in await db.fetch(query, project)]


async def load(db: Connection, project: UUID, name: str) -> RecordedTarget | None:
    return next((each for each in await load_all(db, project) if each.name == name), None)


async def is_rebuild_awaited(db: Connection, project: UUID, name: str, base: Sha) -> bool:
    """Return whether the gates are about to rebuild a target that is not on this base yet."""
    query = """SELECT true FROM targets JOIN projects p ON p.id = project
               WHERE project = $1 AND targets.name = $2 AND built_on <> $3
                 AND rebuild_due = '-infinity' AND landing_waits IS NULL"""
    return bool(await db.fetchval(query, project, name, base))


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


async def request_rebuild(db: Connection, project: UUID) -> bool:
    """Have the gates bring the target up to date. Return False if none is recorded."""
    query = """UPDATE targets SET rebuild_due = '-infinity', failed_inputs = NULL
               WHERE project = $1 RETURNING true"""
    return bool(await db.fetchval(query, project))


async def schedule_base_poll(db: Connection, project: UUID, delay: timedelta | None) -> None:
    """Set when the gates next see whether base has moved. None leaves that to the next landing."""
    query = "UPDATE targets SET rebuild_due = now() + $2::interval WHERE project = $1"
    await db.execute(query, project, delay)


async def record_failure(
    db: Connection, project: UUID, name: str, built_on: Sha, inputs: str | None
) -> None:
    """Record that a rebuild with these inputs has failed. The target may not exist yet."""
    await db.execute(
        """INSERT INTO targets (project, name, built_on, tip, failed_inputs)
           VALUES ($1, $2, $3, $3, $4)
           ON CONFLICT (project, name) DO UPDATE SET failed_inputs = $4""",
        *(project, name, built_on, inputs),
    )


async def forget_failure(db: Connection, project: UUID) -> None:
    await db.execute("UPDATE targets SET failed_inputs = NULL WHERE project = $1", project)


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
