"""Imports a backlog file, for the first time or again."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from wakeful.db import bulk, tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.issues import ISSUE_SOURCE_PREFIX
from wakeful.domain.transitions import user_actions
from wakeful.foundation.keys import free_key, make_key
from wakeful.schemas.api import Imported
from wakeful.schemas.backlog import Backlog, BacklogTask, unknown_after
from wakeful_api.importer import new_tasks
from wakeful_api.importer.matching import MatchResult, StoredTask, match
from wakeful_api.importer.new_tasks import POSITION_BLOCK, TaskDraft
from wakeful_api.projects import agent_pool

_WAITING = ("todo", "blocked")
_UNDER_WAY = ("in_progress", "in_review", "approved")
_SEPARATORS = (r"\s*,\s*", r"\s(?:and|&|\+)\s", r"\s+")
_MOVE = bulk.update(
    "tasks", "position bigint, source text, file_key text, place text, file_description text"
)
_STORED = """SELECT id, key, source, file_key, title, status, left_file, digest, position, place,
                    coalesce(file_description, description), published
             FROM tasks WHERE project = $1"""


async def import_backlog(tx: UnitOfWork, backlog: Backlog) -> Imported:
    rows = tx.db.cursor(_STORED, tx.project.id, prefetch=5000)
    stored = [StoredTask(*row.values()) async for row in rows]
    matching = match(backlog, stored)
    warnings = list(matching.warnings)
    drafts = await _drafts(tx, backlog, stored, matching)
    new = [draft for draft in drafts if draft.task.key not in matching.known]
    old = [(d, matching.known[d.task.key]) for d in drafts if d.task.key in matching.known]
    warnings += [
        f"Another task has the key {draft.task.key}, so this file's is called {draft.key}."
        for draft in new
        if draft.key != draft.task.key
    ]

    # An agent may have claimed a task since it was read, so its status is read again, under lock.
    edited = [d for d, known in old if d.digest != known.digest and known.status != "done"]
    back = [known.key for _, known in old if known.left_file]
    gone = [known.key for known in matching.gone if known.status in (*_WAITING, *_UNDER_WAY)]
    locked = await tasks.lock_keys(tx.db, tx.project.id, [*(d.key for d in edited), *back, *gone])
    now = {task.key: task for task in locked}
    changed = [draft for draft in edited if now[draft.key].status not in _UNDER_WAY]
    cancelled = [key for key in gone if now[key].status in _WAITING]
    warnings += [
        f"{key} is under way, and goes on as it was. `wakeful task cancel {key}` stops it."
        for key in [*(draft.key for draft in edited), *gone]
        if now[key].status in _UNDER_WAY
    ]

    repurposed = [now[d.key] for d in changed if now[d.key].id in matching.repurposed]
    emptied = [user_actions.repurpose(task) for task in repurposed]
    bare = {change.task.key: change.task for change in emptied if change.task}
    now |= bare
    warnings += [
        f"{key} asks for other work than it did, so its saved work and notes are dropped."
        for key in bare
    ]

    rewritten = {draft.key for draft in changed}
    await _note_places(tx, [(draft, known) for draft, known in old if draft.key not in rewritten])
    await new_tasks.write(tx, new, changed)
    await tx.apply(
        *emptied,
        *(user_actions.cancel(now[key], left_file=True) for key in cancelled),
        *(user_actions.reopen(now[key]) for key in back),
    )
    if back:
        await agent_pool.staff(tx, {draft.task.module for draft, known in old if known.left_file})
    await _satisfy(tx, [known.id for known in matching.ticked])
    await tx.db.execute(
        """DELETE FROM stories s WHERE project = $1 AND source = $2 AND file_key <> ALL($3)
           AND NOT EXISTS (SELECT FROM tasks WHERE story = s.id)""",
        *(tx.project.id, backlog.source, [story.key for story in backlog.stories]),
    )
    returned = set(back)
    return Imported(
        added=[*(draft.key for draft in new), *back],
        updated=[draft.key for draft in changed if draft.key not in returned],
        cancelled=cancelled,
        warnings=warnings,
    )


def _outside_after(backlog: Backlog, stored: Sequence[StoredTask]) -> dict[str, set[str]]:
    """By key in the file, the stored keys of what a task comes after that the file has not."""
    if backlog.source.startswith(ISSUE_SOURCE_PREFIX):
        return _unmerged_after(backlog, stored)
    names: dict[str, StoredTask] = {}
    # Where a name has several meanings, this file's task wins, and then the latest.
    ranked = sorted(stored, key=lambda known: (known.source == backlog.source, known.id))
    for each in ranked if backlog.outside else ():
        called = (each.title, each.key, each.file_key or each.key)
        names |= dict.fromkeys(map(make_key, called), each)

    def named(text: str, separators: Sequence[str]) -> list[StoredTask | None]:
        if (known := names.get(make_key(text))) or not separators:
            return [known]
        return [k for part in re.split(separators[0], text) for k in named(part, separators[1:])]

    found: defaultdict[str, set[str]] = defaultdict(set)
    for after in backlog.outside:
        for known in named(after.name, _SEPARATORS):
            if known is None:
                finished = (other.key for other in stored if other.status == "done")
                keys = [*(task.key for task in backlog.tasks), *finished]
                raise unknown_after(backlog.source, after, keys, "")
            if known.status not in ("done", *_UNDER_WAY):
                hint = f"{known.key} is neither in this file nor finished. Add it, ticked or not."
                raise unknown_after(backlog.source, after, (), hint)
            found[after.task].add(known.key)
    return found


def _unmerged_after(backlog: Backlog, stored: Sequence[StoredTask]) -> dict[str, set[str]]:
    """A closed issue satisfies a dependency, unless its pull request has yet to reach base."""
    unmerged = {known.file_key: known.key for known in stored if known.published}
    found: defaultdict[str, set[str]] = defaultdict(set)
    for after in backlog.outside:
        if after.name in unmerged:
            found[after.task].add(unmerged[after.name])
    return found


async def _drafts(
    tx: UnitOfWork, backlog: Backlog, stored: Sequence[StoredTask], matching: MatchResult
) -> list[TaskDraft]:
    outside = _outside_after(backlog, stored)
    stories = await _import_stories(tx, backlog)
    taken = {known.key for known in stored}
    keys = {key: known.key for key, known in matching.known.items()}
    for task in sorted(backlog.tasks, key=lambda task: task.key in taken):
        if task.key not in keys:
            keys[task.key] = free_key(task.key, taken)
    first = next((known.position for known in stored if known.source == backlog.source), None)
    start = (
        await new_tasks.find_next_block(tx)
        if first is None
        else first // POSITION_BLOCK * POSITION_BLOCK
    )

    def draft(position: int, task: BacklogTask) -> TaskDraft:
        after = sorted(
            {*(keys[key] for key in task.after), *outside.get(task.key, ())} - {keys[task.key]}
        )
        story = stories[task.story] if task.story else None
        said = msgspec.json.encode([replace(task, key="", line=None, place="", after=after), story])
        digest = hashlib.sha256(said).hexdigest()[:32]
        return TaskDraft(keys[task.key], task, after, story, position, backlog.source, digest)

    return [draft(position, task) for position, task in enumerate(backlog.tasks, start)]


async def _import_stories(tx: UnitOfWork, backlog: Backlog) -> dict[str, int]:
    """Each story's id, by its key in the file."""
    rows = await tx.db.fetch(
        "SELECT id, key, source, file_key, ready FROM stories WHERE project = $1", tx.project.id
    )
    taken = {row["key"] for row in rows}
    keys = {row["file_key"]: row["key"] for row in rows if row["source"] == backlog.source}
    stories = backlog.stories
    written = await tx.db.fetch(
        """INSERT INTO stories (project, source, key, file_key, title, description, ready)
           SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::bool[])
           ON CONFLICT (project, key) DO UPDATE SET title = excluded.title,
               description = excluded.description, ready = excluded.ready OR stories.promoted
           RETURNING id, file_key, ready""",
        tx.project.id,
        backlog.source,
        [keys.get(story.key) or free_key(story.key, taken) for story in stories],
        [story.key for story in stories],
        [story.title for story in stories],
        [story.description for story in stories],
        [story.ready for story in stories],
    )
    was_ready = {row["id"]: row["ready"] for row in rows}
    turned = [
        row["id"] for row in written if was_ready.get(row["id"], row["ready"]) != row["ready"]
    ]
    affected = await tx.db.fetch("SELECT id FROM tasks WHERE story = ANY($1)", turned)
    await tx.refresh_readiness([row["id"] for row in affected])
    return {row["file_key"]: row["id"] for row in written}


async def _note_places(tx: UnitOfWork, old: Sequence[tuple[TaskDraft, StoredTask]]) -> None:
    moved = [
        (known.id, *seen)
        for d, known in old
        if (seen := (d.position, d.source, d.task.key, d.task.place, d.task.description))
        != (known.position, known.source, known.file_key, known.place, known.description)
    ]
    await bulk.run(tx.db, [bulk.of_rows(_MOVE, moved)])


async def _satisfy(tx: UnitOfWork, ticked: Sequence[int]) -> None:
    """A person has done these tasks, so nothing waits for them, whichever file it came from."""
    freed = await tx.db.fetch(
        """DELETE FROM dependencies USING tasks t
           WHERE after = t.id AND t.id = ANY($1) AND t.status IN ('cancelled', 'reverted')
           RETURNING task""",
        ticked,
    )
    await tx.refresh_readiness([row["task"] for row in freed])
