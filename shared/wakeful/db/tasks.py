"""The `tasks` and `dependencies` tables."""

from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

import msgspec
from asyncpg import Record

from wakeful.db import bulk
from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Connection
from wakeful.domain.gate_results import storable_copy
from wakeful.domain.issues import SOURCE_KINDS
from wakeful.domain.model import (
    Block,
    Claim,
    CoderReport,
    Concerns,
    ReviewOutage,
    Revisions,
    Rework,
    Snapshot,
    Task,
    TaskSpec,
)
from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import quote, storable

STATE = f"""id, key, module, status, agent, attempt, stage, block_origin, block_reason, question,
    rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback,
    note, budget_micros, landed, left_file, published, untold, report, concerns, removal_allowed,
    review_outage_since, review_due, waits_for, refused_on, rework, revisions, coder, escalated,
    coalesce(source, '') ~ '^({"|".join(SOURCE_KINDS)}):' AS from_issue"""
"""The columns of a `Task`."""

POSITION_BLOCK = 2**20
"""Each backlog file, and each task added by hand, gets a block of this many positions. A file can
then be reordered without moving any other task."""

CLAIMABLE = "status = 'todo' AND ready"
IS_TERMINAL = "status IN ('done', 'cancelled', 'reverted')"
IS_UNDER_WAY = "status IN ('in_progress', 'in_review')"
RELEASES_DEPENDENTS = "(landed IS NOT NULL OR status = 'approved' AND published)"
"""Holds for a task if those that come after it may start."""
MAY_REMOVE_TESTS = "('test-removal' = ANY(allow) OR removal_allowed IS NOT NULL)"
"""Holds for a task if its backlog or a person lets it remove tests."""
HAS_PRIORITY = "(conflicts > 0 AND attempt IS NOT NULL AND review_due IS NULL)"
"""Holds for a task that has met a conflict, while an agent holds it and it can go on."""
CAN_LAND = f"""(t.stage = 'queued'
    AND NOT EXISTS (SELECT FROM tasks WHERE id = t.waits_for AND {HAS_PRIORITY}))"""
"""Holds for a queued task `t` that waits for no other."""
AWAITS_REVIEW = "(stage = 'review' AND coalesce(review_due <= now(), true))"
"""Holds for a submitted task, unless it is waiting out its reviewer's outage."""

_REVISIONS_HEADING = """## Changes that a person asked for

They were asked for after the work was read. Each overrides whatever comes before it."""

_WANTED_CODER = "CASE WHEN escalated THEN 'escalate' ELSE coalesce(coder, '') END"
"""The same as `Task.wanted_coder`."""
_CLAIMABLE_IN_MODULE = f"""project = $1 AND module = $2 AND {CLAIMABLE}
    AND id <> ALL($3) AND {_WANTED_CODER} <> ALL($4)"""

_SAVE = bulk.update(
    "tasks",
    """status text, agent text, attempt uuid, stage text, block_origin text, block_reason text,
       question boolean, rounds integer, corrections integer, conflicts integer,
       interruptions integer, work_base text, work_commit text, unsaved_round integer,
       feedback text, note text, budget_micros bigint, landed text, left_file boolean,
       published boolean, untold boolean, report jsonb, concerns jsonb, removal_allowed text,
       review_outage_since timestamptz, review_due timestamptz, waits_for bigint,
       refused_on text, rework jsonb, revisions jsonb, escalated boolean""",
    "changed_at = CASE WHEN old.status = new.status THEN changed_at ELSE now() END",
)


async def load(db: Connection, project: UUID, which: str | int) -> Task:
    """Read a task by key or id, without locking it."""
    return await _load_one(db, project, which, "")


async def lock(db: Connection, project: UUID, which: str | int) -> Task:
    """Read a task by key or id, and lock it. A task must be locked before it is changed."""
    return await _load_one(db, project, which, "FOR NO KEY UPDATE")


async def _load_one(db: Connection, project: UUID, which: str | int, locking: str) -> Task:
    column, value = ("id", which) if isinstance(which, int) else ("key", storable(which))
    row = await db.fetchrow(
        f"SELECT {STATE} FROM tasks WHERE project = $1 AND {column} = $2 {locking}", project, value
    )
    if row is None:
        raise NotFoundError(f"There is no task {quote(str(which))}.")
    return of_row(row)


async def lock_keys(db: Connection, project: UUID, keys: Sequence[str]) -> list[Task]:
    rows = db.cursor(
        f"""SELECT {STATE} FROM tasks WHERE project = $1 AND key = ANY($2)
            ORDER BY position FOR NO KEY UPDATE""",
        project,
        keys,
        prefetch=5000,
    )
    return [of_row(row) async for row in rows]


async def lock_all(db: Connection, ids: Collection[int]) -> dict[int, Task]:
    query = f"SELECT {STATE} FROM tasks WHERE id = ANY($1) ORDER BY position FOR NO KEY UPDATE"
    return {row["id"]: of_row(row) for row in await db.fetch(query, ids)}


async def lock_postponed_reviews(db: Connection, project: UUID) -> list[Task]:
    query = f"""SELECT {STATE} FROM tasks WHERE project = $1 AND stage = 'review'
                AND review_due IS NOT NULL ORDER BY position FOR NO KEY UPDATE"""
    return list(map(of_row, await db.fetch(query, project)))


async def reworked(db: Connection, project: UUID, *, lock: bool = False) -> list[Task]:
    """Return the landed tasks that are being worked on again, or whose result waits."""
    query = f"""SELECT {STATE} FROM tasks WHERE project = $1 AND rework IS NOT NULL
                ORDER BY position {"FOR NO KEY UPDATE" if lock else ""}"""
    return list(map(of_row, await db.fetch(query, project)))


async def lock_next_claimable(
    db: Connection,
    project: UUID,
    module: str,
    count: int,
    *,
    besides: Collection[int] = (),
    not_wanting: Collection[str] = (),
) -> list[Task]:
    """Lock the next claimable tasks. `SKIP LOCKED` here is the only authority on claims.

    It also skips a row that another transaction holds for a moment. So if there are too few, ask
    `any_claimable` before an agent goes to sleep. `not_wanting` has values of `Task.wanted_coder`.
    """
    rows = await db.fetch(
        f"""SELECT {STATE} FROM tasks WHERE {_CLAIMABLE_IN_MODULE}
            ORDER BY priority, position LIMIT $5 FOR UPDATE SKIP LOCKED""",
        *(project, module, besides, not_wanting, count),
    )
    return list(map(of_row, rows))


async def any_claimable(
    db: Connection,
    project: UUID,
    module: str,
    *,
    besides: Collection[int],
    not_wanting: Collection[str],
) -> bool:
    query = f"SELECT true FROM tasks WHERE {_CLAIMABLE_IN_MODULE} LIMIT 1"
    return bool(await db.fetchval(query, project, module, besides, not_wanting))


async def load_spec(db: Connection, task: int) -> TaskSpec:
    row = await db.fetchrow(
        f"""SELECT t.key, t.title, t.description, t.check_command, {MAY_REMOVE_TESTS} AS may_remove,
                  t.revisions, t.revises,
                  t.unread, s.title AS story_title, s.description AS story_description
           FROM tasks t LEFT JOIN stories s ON s.id = t.story WHERE t.id = $1""",
        task,
    )
    if row is None:
        raise NotFoundError("The task has been removed with its project.")
    notes = msgspec.convert(row["revisions"], Revisions).notes
    revised = "\n\n".join([row["description"], _REVISIONS_HEADING, *notes]).strip()
    return TaskSpec(
        key=row["key"],
        title=row["title"],
        description=revised if notes else row["description"],
        first_description=row["description"] if notes else None,
        story_title=row["story_title"],
        story_description=row["story_description"] or "",
        check=row["check_command"],
        unread=row["unread"],
        is_revision=bool(notes or row["revises"]),
        allow=("test-removal",) if row["may_remove"] else (),
    )


async def withdraw_approval(db: Connection, task: int) -> None:
    query = "UPDATE approvals SET status = 'withdrawn' WHERE task = $1 AND status = 'waiting'"
    await db.execute(query, task)


async def dependents(db: Connection, tasks: Sequence[int]) -> list[int]:
    rows = await db.fetch("SELECT DISTINCT task FROM dependencies WHERE after = ANY($1)", tasks)
    return [row["task"] for row in rows]


async def done_dependents(db: Connection, task: Task, *, cascade: bool) -> list[str]:
    """Return the keys of the done tasks that come after this one, directly or not.

    Raise ConflictError if there are any, unless `cascade` is set.
    """
    rows = await db.fetch(
        """WITH RECURSIVE later AS (
               SELECT task FROM dependencies WHERE after = $1
               UNION SELECT d.task FROM dependencies d JOIN later ON d.after = later.task)
           SELECT key FROM tasks JOIN later ON id = later.task
           WHERE landed IS NOT NULL ORDER BY position""",
        task.id,
    )
    later = [row["key"] for row in rows]
    if later and not cascade:
        raise ConflictError(
            f"Tasks that come after {task.key} have landed: {', '.join(later)}."
        ).with_cli_hint("--cascade reverts them too.")
    return later


async def refresh_readiness(db: Connection, tasks: Sequence[int]) -> set[str]:
    """Recompute `ready`, and return the modules in which a task became claimable.

    Only the unit of work calls this.
    """
    if not tasks:
        return set()
    rows = await db.fetch(
        f"""UPDATE tasks t SET ready = NOT ready
           WHERE id = ANY($1) AND ready <> (
               coalesce((SELECT ready FROM stories WHERE id = t.story), true)
               AND NOT EXISTS (
                   SELECT FROM dependencies d WHERE d.task = t.id
                   AND NOT (SELECT {RELEASES_DEPENDENTS} FROM tasks WHERE id = d.after)))
           RETURNING module, ready AND status = 'todo' AS claimable""",
        tasks,
    )
    return {row["module"] for row in rows if row["claimable"]}


def save(tasks: Iterable[Task]) -> BulkWrite | None:
    """Return the write that stores these tasks. Only the unit of work calls this."""
    return bulk.of_rows(_SAVE, map(_columns, tasks))


def of_row(row: Record) -> Task:
    review_due = row["review_due"]
    return Task(
        id=row["id"],
        key=row["key"],
        module=row["module"],
        status=row["status"],
        claim=Claim(row["agent"], row["attempt"]) if row["attempt"] else None,
        stage=row["stage"],
        block=Block(row["block_origin"], row["block_reason"]) if row["block_origin"] else None,
        question=row["question"],
        rounds=row["rounds"],
        corrections=row["corrections"],
        conflicts=row["conflicts"],
        interruptions=row["interruptions"],
        work=Snapshot(row["work_base"], row["work_commit"]) if row["work_commit"] else None,
        unsaved_round=row["unsaved_round"],
        feedback=row["feedback"],
        note=row["note"],
        report=msgspec.convert(row["report"], CoderReport),
        concerns=msgspec.convert(row["concerns"], Concerns),
        review_outage=review_due and ReviewOutage(row["review_outage_since"], review_due),
        waits_for=row["waits_for"],
        refused_on=row["refused_on"],
        removal_allowed=row["removal_allowed"],
        budget_micros=row["budget_micros"],
        landed=row["landed"],
        rework=row["rework"] and msgspec.convert(row["rework"], Rework),
        revisions=msgspec.convert(row["revisions"], Revisions),
        left_file=row["left_file"],
        from_issue=row["from_issue"],
        published=row["published"],
        needs_forge_update=row["untold"],
        coder=row["coder"],
        escalated=row["escalated"],
    )


def _columns(task: Task) -> tuple[object, ...]:
    return (
        task.id,
        task.status,
        task.claim and task.claim.agent,
        task.claim and task.claim.attempt,
        task.stage,
        task.block and task.block.origin,
        task.block and redacted(task.block.reason),
        task.question,
        task.rounds,
        task.corrections,
        task.conflicts,
        task.interruptions,
        task.work and task.work.base,
        task.work and task.work.commit,
        task.unsaved_round,
        task.feedback and redacted(task.feedback),
        task.note and storable(task.note),
        task.budget_micros,
        task.landed,
        task.left_file,
        task.published,
        task.needs_forge_update,
        storable_copy(task.report),
        storable_copy(task.concerns),
        task.removal_allowed,
        task.review_outage and task.review_outage.since,
        task.review_outage and task.review_outage.next_try,
        task.waits_for,
        task.refused_on,
        task.rework,
        task.revisions,
        task.escalated,
    )
