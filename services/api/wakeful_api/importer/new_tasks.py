"""Writes what tasks ask for. Their state is the funnel's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from msgspec import Struct

from wakeful.db import bulk
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import Event, Wake
from wakeful.schemas.backlog import BacklogTask, Priority
from wakeful_api.projects import agent_pool

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
POSITION_BLOCK = 2**20
"""Each file, and each task added by itself, has this many positions."""

_TYPED = """position bigint, source text, file_key text, place text, title text, description text,
    module text, story bigint, priority smallint, check_command text, digest text"""
_COLUMNS = bulk.names(_TYPED)
_REWRITE = f"""UPDATE tasks t SET {", ".join(f"{name} = new.{name}" for name in _COLUMNS)},
                   allow = string_to_array(new.allow, ','), file_description = NULL
               FROM {bulk.unnest(f"id bigint, {_TYPED}, allow text")} WHERE t.id = new.id"""
_MANY = 1000
_BATCH = 10_000

_Edge = tuple[int, int]


class TaskDraft(Struct, frozen=True):
    key: str
    task: BacklogTask
    after: list[str]
    """Stored keys, which may differ from the file's."""
    story: int | None
    position: int
    source: str | None = None
    digest: str | None = None

    def columns(self) -> tuple[object, ...]:
        """The values of `_COLUMNS`."""
        task, priority = self.task, PRIORITIES.index(self.task.priority)
        text = (task.title, task.description, task.module)
        where = (self.position, self.source, task.key, task.place)
        return (*where, *text, self.story, priority, task.check, self.digest)


async def find_next_block(tx: UnitOfWork) -> int:
    last = await tx.db.fetchval("SELECT max(position) FROM tasks WHERE project = $1", tx.project.id)
    return 0 if last is None else (int(last) // POSITION_BLOCK + 1) * POSITION_BLOCK


async def write(
    tx: UnitOfWork, new: Sequence[TaskDraft], changed: Sequence[TaskDraft] = ()
) -> None:
    """Add tasks, rewrite others that the caller has locked, and wake whoever can claim them."""
    project, drafts = tx.project.id, [*new, *changed]
    if not drafts:
        return
    modules = sorted({draft.task.module for draft in drafts})
    await agent_pool.staff(tx, modules)
    await tx.db.copy_records_to_table(
        "tasks",
        columns=["project", "key", "ready", "allow", *_COLUMNS],
        records=((project, d.key, not d.after, d.task.allow, *d.columns()) for d in new),
    )
    if len(new) > _MANY:
        # Without statistics, the planner takes the table for a small one and scans it per task.
        await tx.db.execute("ANALYZE tasks")
    needed = list({key for draft in drafts for key in (draft.key, *draft.after)})
    query = "SELECT key, id FROM tasks WHERE project = $1 AND key = ANY($2)"
    ids = {row["key"]: row["id"] for row in await tx.db.fetch(query, project, needed)}
    edges = {(ids[draft.key], ids[key]) for draft in drafts for key in draft.after}
    if changed:
        await _rewrite(tx, changed, ids)
        edges -= await _keep_only(tx, [ids[draft.key] for draft in changed], edges)
    await tx.db.copy_records_to_table("dependencies", records=sorted(edges))
    if len(edges) > _MANY:
        await tx.db.execute("ANALYZE dependencies")
    await tx.refresh_readiness(list(ids.values()))
    tx.record(*_events("task.created", new), *_events("task.updated", changed))
    tx.wake(*(Wake("task.became_claimable", module=module) for module in modules))


async def _rewrite(tx: UnitOfWork, drafts: Sequence[TaskDraft], ids: Mapping[str, int]) -> None:
    """Each row is written once, since a second write has Postgres check its foreign keys again."""
    for start in range(0, len(drafts), _BATCH):
        batch = drafts[start : start + _BATCH]
        # An array cannot hold lists of different lengths, so `allow` travels as text.
        rows = [(ids[d.key], *d.columns(), ",".join(d.task.allow)) for d in batch]
        await tx.db.execute(_REWRITE, *zip(*rows, strict=True))


async def _keep_only(tx: UnitOfWork, tasks: Sequence[int], wanted: set[_Edge]) -> set[_Edge]:
    """Delete the dependencies of these tasks that are not wanted, and return the others."""
    query = "SELECT task, after FROM dependencies WHERE task = ANY($1)"
    stored = {(task, after) async for task, after in tx.db.cursor(query, tasks, prefetch=5000)}
    if stale := stored - wanted:
        await tx.db.execute(
            """DELETE FROM dependencies
               WHERE (task, after) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[]))""",
            *zip(*stale, strict=True),
        )
    return stored & wanted


def _events(kind: str, drafts: Sequence[TaskDraft]) -> Iterable[Event]:
    return (Event(kind, draft.task.title[:200], task=draft.key) for draft in drafts)
