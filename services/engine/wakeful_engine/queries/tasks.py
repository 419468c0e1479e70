"""The query for the finished tasks that a coder's prompt lists."""

from wakeful.db.connection import Connection
from wakeful.db.tasks import RELEASES_DEPENDENTS
from wakeful.domain.model import Sha

_EARLIER_TASKS = f"""
    SELECT title, coalesce(landed, work_commit), report->>'summary' FROM (
        SELECT after AS id, true AS needed FROM dependencies WHERE task = $1
        UNION ALL (
            SELECT id, false FROM tasks
            WHERE status = 'done' AND story = (SELECT story FROM tasks WHERE id = $1)
            ORDER BY changed_at DESC LIMIT $2)
    ) near JOIN tasks USING (id) WHERE {RELEASES_DEPENDENTS}
    GROUP BY 1, 2, 3 ORDER BY bool_or(needed) DESC, max(changed_at) DESC LIMIT $2"""


async def list_earlier_tasks(
    db: Connection, task: int, limit: int
) -> list[tuple[str, Sha, str | None]]:
    """Return the title, commit and summary of its dependencies, then its story's latest tasks."""
    rows = await db.fetch(_EARLIER_TASKS, task, limit)
    return [(title, commit, summary) for title, commit, summary in rows]
