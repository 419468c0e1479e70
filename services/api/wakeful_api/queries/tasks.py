"""Reads the `tasks` table, mostly as the views that the api returns."""

from typing import Any
from uuid import UUID

import msgspec
from asyncpg import Record

from wakeful.db import gate_steps, tasks
from wakeful.db.connection import Connection
from wakeful.db.importing import PRIORITIES
from wakeful.domain.gate_results import CHANGED_EXPECTATION
from wakeful.git.checkout import task_branch_name
from wakeful.schemas.response_bodies import TaskDetail, TaskView
from wakeful_api.queries.task_spending import UNREPORTED_ROUNDS

_COLUMNS = f"""
    t.key, t.title, t.module, t.priority, t.status, t.stage, t.agent, t.block_origin,
    t.coder, t.escalated,
    t.block_reason, t.question, t.rounds, t.corrections, t.landed AS commit,
    t.work_commit AS saved_commit, t.report ->> 'summary' AS summary,
    coalesce(t.concerns -> 'flags', '[]') AS flags,
    coalesce(t.accepted_commit = t.work_commit, false) AS accepted,
    coalesce(t.merged_commit = t.landed, false) AS merged,
    coalesce(t.revisions #> '{{pending,notes}}', '[]') AS revision_notes,
    (SELECT key FROM tasks WHERE id = t.revises) AS revises,
    (SELECT size FROM bundles WHERE project = t.project AND commit = t.work_commit) AS size,
    t.unread, (SELECT key FROM tasks WHERE id = t.proposed_by) AS proposed_by,
    (SELECT key FROM stories WHERE id = t.story) AS story,
    coalesce((SELECT ready FROM stories WHERE id = t.story), true) AS ready,
    ARRAY(SELECT (SELECT ARRAY[key, {tasks.RELEASES_DEPENDENTS}::text]
                  FROM tasks WHERE id = d.after)
          FROM dependencies d WHERE d.task = t.id ORDER BY d.after) AS after,
    (SELECT jsonb_build_object('branch', branch, 'number', number, 'url', url,
        'state', CASE WHEN inside IS NULL THEN state ELSE 'merged' END,
        'stacked_on', ARRAY(
            SELECT key FROM jsonb_object_keys(revision -> 'footing' -> 'holds') AS held
            JOIN tasks ON id = held::bigint WHERE status <> 'done' ORDER BY id))
     FROM pulls WHERE task = t.id AND revision IS NOT NULL) AS pull,
    (SELECT sum(micros)::bigint FROM costs WHERE task = t.id) AS cost_micros,
    {UNREPORTED_ROUNDS.format("task = t.id")} AS unreported_rounds,
    -- A cancelled revision leaves later verdicts than that of the work which the task has.
    (SELECT results FROM verdicts WHERE task = t.id
     ORDER BY commit = t.work_commit DESC, id DESC LIMIT 1) AS evidence"""


async def list_task_views(
    db: Connection, project: UUID, status: str | None, skip: int = 0, limit: int | None = None
) -> list[TaskView]:
    """Return tasks in backlog order, with their dependencies, costs and latest gate results."""
    rows = await db.fetch(
        f"""SELECT {_COLUMNS} FROM (
                SELECT * FROM tasks WHERE project = $1 AND ($2::text IS NULL OR status = $2)
                ORDER BY position, id OFFSET $3 LIMIT $4) t
            ORDER BY position, id""",
        *(project, status, skip, limit),
    )
    return [msgspec.convert(_to_view_fields(row), TaskView) for row in rows]


async def list_unreviewed_views(db: Connection, project: UUID) -> list[TaskView]:
    """Return the tasks that may need a person, in backlog order. `concern_of` says which do."""
    query = f"""SELECT {_COLUMNS} FROM tasks t WHERE project = $1 AND (
                    status IN ('blocked', 'approved') OR status = 'done' AND NOT coalesce(
                        accepted_commit = work_commit OR merged_commit = landed, false))
                ORDER BY position, id"""
    rows = await db.fetch(query, project)
    return [msgspec.convert(_to_view_fields(row), TaskView) for row in rows]


async def load_task_detail(db: Connection, project: UUID, key: str) -> TaskDetail:
    """Return one task's view, with its description and all of its rounds and verdicts."""
    task = await tasks.load(db, project, key)
    query = f"""SELECT {_COLUMNS}, description, check_command AS check, note, feedback
                FROM tasks t WHERE id = $1"""
    (row,) = await db.fetch(query, task.id)
    history = await db.fetch(
        """SELECT number, a.agent, r.started_at, r.ended_at, ending, commit, worktree, coder, model,
                  (SELECT micros FROM costs WHERE id = r.id) AS cost_micros
           FROM rounds r JOIN attempts a ON a.id = r.attempt
           WHERE r.task = $1 ORDER BY r.started_at""",
        task.id,
    )
    query = "SELECT round, commit, at, passed, results FROM verdicts WHERE task = $1 ORDER BY id"
    verdicts = await db.fetch(query, task.id)
    more = {"history": list(map(dict, history)), "verdicts": list(map(dict, verdicts))}
    detail = msgspec.convert(_to_view_fields(row) | more, TaskDetail)
    for activity in await gate_steps.list_activities(db, project) if task.stage else ():
        if activity.task == task.key:
            detail.review_steps = activity.steps
    return detail


async def find_taken_keys(db: Connection, project: UUID, prefix: str, keys: list[str]) -> set[str]:
    """Return the task keys that start with `prefix` or are among `keys`."""
    query = "SELECT key FROM tasks WHERE project = $1 AND (starts_with(key, $2) OR key = ANY($3))"
    return {row["key"] for row in await db.fetch(query, project, prefix, keys)}


async def has_tasks_under_way(db: Connection, project: UUID) -> bool:
    query = f"SELECT true FROM tasks WHERE project = $1 AND {tasks.IS_UNDER_WAY}"
    return bool(await db.fetchval(query, project))


async def list_sources(db: Connection, project: UUID, skip: int, limit: int) -> list[str]:
    """Return the names of the backlogs that the project's tasks came from."""
    query = """SELECT DISTINCT source FROM tasks WHERE project = $1 AND source IS NOT NULL
               ORDER BY source OFFSET $2 LIMIT $3"""
    return [row["source"] for row in await db.fetch(query, project, skip, limit)]


def _to_view_fields(row: Record) -> dict[str, Any]:
    """Convert a row of `_COLUMNS` to the fields of a `TaskView`."""
    origin, reason = row["block_origin"], row["block_reason"]
    can_wait, pull = row["status"] in ("todo", "blocked"), row["pull"]
    branch = task_branch_name(row["key"]) if row["rounds"] else None
    notes = (note for result in row["evidence"] or [] for note in result.get("notes", ()))
    return {
        **row,
        "merged": row["merged"] or (row["status"] == "done" and pull is not None),
        "changed_expectations": [note for note in notes if note.startswith(CHANGED_EXPECTATION)],
        "priority": PRIORITIES[row["priority"]],
        "blocked": {"origin": origin, "reason": reason} if origin else None,
        "question": reason if row["question"] else None,
        "after": [key for key, _ in row["after"]],
        "waiting_on": [key for key, satisfies in row["after"] if can_wait and satisfies == "false"],
        "branch": pull["branch"] if pull else branch,
        "pull_request": pull if pull and pull["number"] else None,
        "evidence": row["evidence"] or [],
    }


async def open_tasks_have_checks(db: Connection, project: UUID) -> bool:
    """Return whether there are tasks left to do, and each of them has a person's `check`.

    Follow-ups that are only proposed do not count.
    """
    query = f"""SELECT bool_and(check_command IS NOT NULL AND NOT unread) FROM tasks
               WHERE project = $1 AND NOT {tasks.IS_TERMINAL}
               AND (proposed_by IS NULL OR ready)"""
    return bool(await db.fetchval(query, project))
