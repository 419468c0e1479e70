"""The `task_sources` table, and what each task's issue has been told."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from wakeful.db import tasks
from wakeful.db.connection import Connection
from wakeful.domain.issues import Progress
from wakeful.domain.model import Task
from wakeful.domain.source_polls import SourcePoll

UNREPORTED = """split_part(source, ':', 1) IN ('issues', 'linear', 'jira')
    AND status NOT IN ('todo', 'cancelled', 'reverted')
    AND reported_at IS DISTINCT FROM changed_at"""
"""Whether a task's issue has yet to be told of its status. An index has the same condition."""
_HAS_NEWS = (
    f"EXISTS (SELECT FROM tasks WHERE project = s.project AND source = s.name AND {UNREPORTED})"
)
IS_DUE = f"(due <= now() OR failing_since IS NULL AND {_HAS_NEWS})"
KEEPS_RUN_GOING = f"(due = '-infinity' OR s.run_waits AND {_HAS_NEWS})"
"""These two are conditions on a row `s` of `task_sources`."""


class IssueTask(Struct, frozen=True):
    """A task whose issue needs attention: it has news, awaits an answer, or awaits a merge."""

    task: Task
    issue: str
    changed_at: datetime
    reported: Progress | None
    has_news: bool


async def add(db: Connection, project: UUID, names: Sequence[str]) -> None:
    query = """INSERT INTO task_sources (project, name) SELECT $1, unnest($2::text[])
               ON CONFLICT DO NOTHING"""
    await db.execute(query, project, names)


async def poll_at_once(
    db: Connection, project: UUID, followed: Sequence[str], *, reimport: bool
) -> bool:
    """Have each source polled afresh, and return whether there is any. Unused ones are deleted."""
    await db.execute(
        """DELETE FROM task_sources s WHERE project = $1 AND name <> ALL($2)
           AND NOT EXISTS (SELECT FROM tasks WHERE project = $1 AND source = s.name)""",
        *(project, followed),
    )
    await add(db, project, followed)
    query = """UPDATE task_sources SET due = '-infinity', failing_since = NULL, run_waits = true,
                   digest = CASE WHEN NOT $2 THEN digest END, warnings = '{}'
               WHERE project = $1 RETURNING true"""
    return bool(await db.fetchval(query, project, reimport))


async def load_polls(db: Connection, project: UUID, *, only_due: bool) -> list[SourcePoll]:
    rows = await db.fetch(
        f"""SELECT name, CASE WHEN due <= now() THEN now() ELSE due END, failing_since, run_waits,
                   digest, warnings
            FROM task_sources s WHERE project = $1 AND ({IS_DUE} OR NOT $2) ORDER BY name""",
        *(project, only_due),
    )
    return [SourcePoll(*row.values()) for row in rows]


async def save_poll(db: Connection, project: UUID, poll: SourcePoll) -> None:
    await db.execute(
        """UPDATE task_sources SET due = $3, failing_since = $4, run_waits = $5, digest = $6,
               warnings = $7 WHERE project = $1 AND name = $2""",
        *(project, poll.name, poll.due, poll.failing_since, poll.run_waits, poll.digest),
        poll.warnings,
    )


async def list_issue_tasks(db: Connection, project: UUID, source: str) -> list[IssueTask]:
    rows = await db.fetch(
        f"""SELECT {tasks.STATE}, file_key, changed_at, reported, {UNREPORTED} AS has_news
            FROM tasks WHERE project = $1 AND source = $2
              AND ({UNREPORTED} OR question OR status = 'done' AND reported = 'review')
            ORDER BY changed_at""",
        *(project, source),
    )
    return [
        IssueTask(tasks.of_row(r), r["file_key"], r["changed_at"], r["reported"], r["has_news"])
        for r in rows
    ]


async def mark_reported(db: Connection, item: IssueTask, progress: Progress | None) -> None:
    """Record what the issue was told. A status that has changed again meanwhile is still news."""
    query = "UPDATE tasks SET reported_at = $2, reported = $3 WHERE id = $1"
    await db.execute(query, item.task.id, item.changed_at, progress)


class KnownIssues(Struct, frozen=True):
    """The keys of the issues that are tasks of a project already."""

    every: set[str]
    waiting: set[str]
    """Those of one source that an import would cancel, if it lacked them."""
    begun: set[str]
    """Those of one source that Wakeful has worked on, and has not closed."""


async def load_known_issues(db: Connection, project: UUID, source: str) -> KnownIssues:
    rows = await db.fetch(
        """SELECT file_key, source = $2 AND status IN ('todo', 'blocked') AS waiting,
                  source = $2 AND rounds > 0 AND status NOT IN ('cancelled', 'reverted')
                      AND reported IS DISTINCT FROM 'done' AS begun
           FROM tasks WHERE project = $1 AND starts_with(source, split_part($2, ':', 1) || ':')""",
        *(project, source),
    )
    return KnownIssues(
        every={row["file_key"] for row in rows},
        waiting={row["file_key"] for row in rows if row["waiting"]},
        begun={row["file_key"] for row in rows if row["begun"]},
    )
