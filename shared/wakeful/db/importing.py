"""Reads and writes tasks and their dependencies in bulk, for the importer."""

from collections.abc import Mapping, Sequence
from typing import get_args
from uuid import UUID

from msgspec import Struct

from wakeful.db import bulk
from wakeful.db.connection import Connection
from wakeful.db.tasks import POSITION_BLOCK
from wakeful.domain.model import Status
from wakeful.schemas.backlog import BacklogTask, Priority

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
"""A task's priority is stored as its index here."""

_TYPED_COLUMNS = """position bigint, source text, file_key text, place text, unread boolean,
    title text, description text, module text, story bigint, priority smallint,
    check_command text, coder text, digest text"""
_COLUMNS = bulk.names(_TYPED_COLUMNS)
_REWRITE = f"""UPDATE tasks t SET {", ".join(f"{name} = new.{name}" for name in _COLUMNS)},
        allow = string_to_array(new.allow, ','), file_description = NULL
    FROM {bulk.unnest(f"id bigint, {_TYPED_COLUMNS}, allow text")} WHERE t.id = new.id"""
_MOVE = bulk.update(
    "tasks", "position bigint, source text, file_key text, place text, file_description text"
)
_ANALYZE_ABOVE = 1000
"""After this many new rows, a table's statistics are refreshed. Otherwise the planner takes the
table for a small one, and scans it once for each task."""
_BATCH_SIZE = 10_000

Dependencies = set[tuple[int, int]]
"""Pairs of task ids: a task, and a task that it comes after."""


class StoredTask(Struct, frozen=True):
    """What the importer needs to know of a task that is already in the database."""

    id: int
    key: str
    source: str | None
    """The backlog that it came from, or None if it was added by hand."""
    file_key: str | None
    """Its key in that backlog. It differs from `key` if another task already had that."""
    title: str
    status: Status
    left_file: bool
    """Whether it was cancelled because it was ticked in its file, or removed from it."""
    digest: str | None
    position: int
    place: str
    description: str
    """The description that the file last had, even if the task itself was not updated."""
    published: bool = False
    """Whether it has an open pull request."""
    unread: bool = False


class ResolvedTask(Struct, frozen=True):
    """A task that is about to be stored, with its key, story and dependencies resolved."""

    key: str
    task: BacklogTask
    after: list[str]
    """The stored keys of its dependencies, which may differ from their keys in the file."""
    story: int | None
    position: int
    source: str | None = None
    digest: str | None = None
    """A hash of what the task asks for, by which the next import sees whether it was edited."""
    unread: bool = False


async def list_stored_tasks(db: Connection, project: UUID) -> list[StoredTask]:
    """List the project's tasks. One that is being reworked has landed, so it counts as done."""
    query = """SELECT id, key, source, file_key, title,
                      CASE WHEN landed IS NULL THEN status ELSE 'done' END, left_file, digest,
                      position, place, coalesce(file_description, description), published, unread
               FROM tasks WHERE project = $1"""
    return [StoredTask(*row.values()) async for row in db.cursor(query, project, prefetch=5000)]


async def find_next_block(db: Connection, project: UUID) -> int:
    """Return the first position of the block that follows all of the project's tasks."""
    last = await db.fetchval("SELECT max(position) FROM tasks WHERE project = $1", project)
    return 0 if last is None else (int(last) // POSITION_BLOCK + 1) * POSITION_BLOCK


async def find_task_ids(db: Connection, project: UUID, keys: list[str]) -> dict[str, int]:
    query = "SELECT key, id FROM tasks WHERE project = $1 AND key = ANY($2)"
    return {row["key"]: row["id"] for row in await db.fetch(query, project, keys)}


async def insert_tasks(db: Connection, project: UUID, entries: Sequence[ResolvedTask]) -> None:
    columns = ["project", "key", "ready", "allow", *_COLUMNS]
    rows = (
        (project, entry.key, not entry.after, entry.task.allow, *_to_columns(entry))
        for entry in entries
    )
    await db.copy_records_to_table("tasks", columns=columns, records=rows)
    if len(entries) > _ANALYZE_ABOVE:
        await db.execute("ANALYZE tasks")


async def update_tasks(
    db: Connection, entries: Sequence[ResolvedTask], ids: Mapping[str, int]
) -> None:
    """Overwrite stored tasks with their entries.

    Each row is written once, because a second write makes Postgres check its foreign keys again.
    """
    for start in range(0, len(entries), _BATCH_SIZE):
        batch = entries[start : start + _BATCH_SIZE]
        # An array cannot hold lists of different lengths, so `allow` is sent as text.
        rows = [
            (ids[entry.key], *_to_columns(entry), ",".join(entry.task.allow)) for entry in batch
        ]
        await db.execute(_REWRITE, *zip(*rows, strict=True))


async def update_locations(
    db: Connection, pairs: Sequence[tuple[ResolvedTask, StoredTask]]
) -> None:
    """Record where tasks now stand in their file, and how it describes them, for the next import.

    Only rows that differ are written. What the tasks ask for does not change.
    """
    moved = []
    for new, old in pairs:
        location = (new.position, new.source, new.task.key, new.task.place, new.task.description)
        if location != (old.position, old.source, old.file_key, old.place, old.description):
            moved.append((old.id, *location))
    await bulk.run(db, [bulk.of_rows(_MOVE, moved)])


async def mark_read(db: Connection, tasks: Sequence[int]) -> None:
    if tasks:
        await db.execute("UPDATE tasks SET unread = false WHERE id = ANY($1)", tasks)


async def insert_dependencies(db: Connection, edges: Dependencies) -> None:
    await db.copy_records_to_table("dependencies", records=sorted(edges))
    if len(edges) > _ANALYZE_ABOVE:
        await db.execute("ANALYZE dependencies")


async def prune_dependencies(db: Connection, tasks: list[int], keep: Dependencies) -> Dependencies:
    """Delete the dependencies of these tasks that are not in `keep`, and return those that stay."""
    query = "SELECT task, after FROM dependencies WHERE task = ANY($1)"
    stored = {(task, after) async for task, after in db.cursor(query, tasks, prefetch=5000)}
    if stale := stored - keep:
        query = """DELETE FROM dependencies
                   WHERE (task, after) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[]))"""
        await db.execute(query, *zip(*stale, strict=True))
    return stored & keep


async def release_dependents(db: Connection, tasks: Sequence[int]) -> list[int]:
    """Delete all dependencies on the cancelled or reverted tasks among these.

    Return the tasks that had such a dependency.
    """
    query = """DELETE FROM dependencies USING tasks t
               WHERE after = t.id AND t.id = ANY($1) AND t.status IN ('cancelled', 'reverted')
               RETURNING task"""
    return [row["task"] for row in await db.fetch(query, tasks)]


async def detach_costs(db: Connection, tasks: Sequence[int]) -> None:
    """Take past costs off these tasks. They still count for the project and its daily budget."""
    if tasks:
        await db.execute("UPDATE costs SET task = NULL WHERE task = ANY($1)", tasks)


def _to_columns(entry: ResolvedTask) -> tuple[object, ...]:
    """Return the entry's values in the order of `_COLUMNS`."""
    task, priority = entry.task, PRIORITIES.index(entry.task.priority)
    location = (entry.position, entry.source, task.key, task.place, entry.unread)
    text = (task.title, task.description, task.module)
    return (*location, *text, entry.story, priority, task.check, task.coder, entry.digest)
