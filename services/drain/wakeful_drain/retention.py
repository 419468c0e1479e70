"""Deletes from Postgres what nothing will need again. Events and landings' bundles stay."""

from wakeful.db.connection import Database
from wakeful.db.tasks import IS_OVER

KEPT_DAYS = 30

_OLD = f"< now() - interval '{KEPT_DAYS} days'"
_FINISHED = f"t.{IS_OVER} AND t.changed_at {_OLD}"
_PRUNING = (
    f"DELETE FROM logs USING tasks t WHERE t.id = logs.task AND {_FINISHED}",
    # A task's latest work stays for good: `task diff`, revert and reopen all read it.
    f"""DELETE FROM bundles b USING rounds r, tasks t
        WHERE b.commit = r.commit AND r.task = t.id AND b.project = t.project AND {_FINISHED}
          AND b.commit IS DISTINCT FROM t.work_commit""",
    f"DELETE FROM baselines WHERE at {_OLD}",
    f"DELETE FROM requests WHERE status <> 'pending' AND at {_OLD}",
    f"DELETE FROM set_aside WHERE at {_OLD}",
    "DELETE FROM notifications WHERE due_at < now() - interval '1 day'",
)


async def prune(database: Database) -> None:
    async with database.connection() as db:
        for statement in _PRUNING:
            await db.execute(statement)
