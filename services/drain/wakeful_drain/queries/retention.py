"""Deletes old rows that nothing will need again. Events and the bundles of landings are kept."""

from wakeful.db.connection import Database
from wakeful.db.tasks import IS_TERMINAL

KEPT_DAYS = 30

_OLD = f"< now() - interval '{KEPT_DAYS} days'"
_FINISHED = f"t.{IS_TERMINAL} AND t.changed_at {_OLD}"
_DELETIONS = (
    f"DELETE FROM logs USING tasks t WHERE t.id = logs.task AND {_FINISHED}",
    # A task's latest work is never deleted, because `task diff`, revert and reopen read it.
    f"""DELETE FROM bundles b USING rounds r, tasks t
        WHERE b.commit = r.commit AND r.task = t.id AND b.project = t.project AND {_FINISHED}
          AND b.commit IS DISTINCT FROM t.work_commit""",
    f"DELETE FROM baselines WHERE at {_OLD}",
    f"DELETE FROM requests WHERE status <> 'pending' AND at {_OLD}",
    f"DELETE FROM set_aside WHERE at {_OLD}",
    "DELETE FROM notifications WHERE due_at < now() - interval '1 day'",
)


async def delete_old_rows(database: Database) -> None:
    async with database.connection() as db:
        for statement in _DELETIONS:
            await db.execute(statement)
