"""Imports a backlog file, for the first time or again."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from wakeful.db import importing, stories, task_sources, tasks
from wakeful.db.importing import ResolvedTask, StoredTask
from wakeful.db.tasks import POSITION_BLOCK
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.issues import source_kind
from wakeful.domain.transitions import user_actions
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.keys import make_key, reserve_unique_key
from wakeful.importer import agent_pool
from wakeful.importer.matching import MatchResult, match_tasks
from wakeful.importer.task_writer import save_tasks
from wakeful.schemas.backlog import Backlog
from wakeful.schemas.backlog_validation import unknown_dependency_error
from wakeful.schemas.response_bodies import Imported

_WAITING = ("todo", "blocked")
_UNDER_WAY = ("in_progress", "in_review", "approved")
_SEPARATORS = (r"\s*,\s*", r"\s(?:and|&|\+)\s", r"\s+")
"""What may separate several names in one `after`, in the order in which they are tried."""


async def import_backlog(tx: UnitOfWork, backlog: Backlog) -> Imported:
    """Bring the project's tasks in line with a backlog, and return what changed.

    New tasks are added, edited ones are updated, those that have left the file are cancelled, and
    those that have come back are reopened. A task that is done or under way is never rewritten.
    """
    stored = await importing.list_stored_tasks(tx.db, tx.project.id)
    result = match_tasks(backlog, _list_changeable(backlog, stored))
    entries = await _resolve_tasks(tx, backlog, stored, result)
    new = [entry for entry in entries if entry.task.key not in result.matched]
    pairs = [
        (entry, result.matched[entry.task.key])
        for entry in entries
        if entry.task.key in result.matched
    ]
    warnings = result.warnings + [
        f"Another task has the key {entry.task.key}, so this file's is called {entry.key}."
        for entry in new
        if entry.key != entry.task.key
    ]

    edited = {
        entry.key: entry
        for entry, old in pairs
        if entry.digest != old.digest and old.status != "done"
    }
    returned = {old.key: entry for entry, old in pairs if old.left_file}
    removed = [old.key for old in result.removed if old.status in (*_WAITING, *_UNDER_WAY)]
    # An agent may have claimed a task since it was read, so read its status again under a lock.
    locked = await tasks.lock_keys(tx.db, tx.project.id, [*edited, *returned, *removed])
    current = {task.key: task for task in locked}
    changed = {key: entry for key, entry in edited.items() if current[key].status not in _UNDER_WAY}
    cancelled = [key for key in removed if current[key].status in _WAITING]
    warnings += [
        f"{key} is under way, and goes on as it was. `wakeful task cancel {key}` stops it."
        for key in [*edited, *removed]
        if current[key].status in _UNDER_WAY
    ]

    repurposed = [current[key] for key in changed if current[key].id in result.repurposed]
    resets = [user_actions.repurpose(task) for task in repurposed]
    reset_tasks = {reset.task.key: reset.task for reset in resets if reset.task}
    current |= reset_tasks
    warnings += [
        f"{key} asks for other work than it did, so its saved work and notes are dropped."
        for key in reset_tasks
    ]

    await importing.update_locations(
        tx.db, [(entry, old) for entry, old in pairs if entry.key not in changed]
    )
    # A person who imports a plan has read it, but not a task that goes on with an earlier text.
    read = [
        old.id
        for entry, old in pairs
        if old.unread and not entry.unread and entry.digest == old.digest
    ]
    await importing.mark_read(tx.db, read)
    await importing.detach_costs(tx.db, [task.id for task in repurposed])
    await save_tasks(tx, new, list(changed.values()))
    await tx.apply(
        *resets,
        *(user_actions.cancel(current[key], left_file=True) for key in cancelled),
        *(user_actions.reopen(current[key]) for key in returned),
    )
    if returned:
        await agent_pool.add_missing_agents(tx, {entry.task.module for entry in returned.values()})
    # The user has done the ticked tasks, so no task from any file waits for them any longer.
    released = await importing.release_dependents(tx.db, [old.id for old in result.ticked])
    await tx.refresh_readiness(released)
    if source_kind(backlog.source):
        await task_sources.add(tx.db, tx.project.id, [backlog.source])
    await stories.delete_unused_stories(tx.db, tx.project.id, backlog)
    return Imported(
        added=[*(entry.key for entry in new), *returned],
        updated=[key for key in changed if key not in returned],
        cancelled=cancelled,
        warnings=warnings,
    )


def _list_changeable(backlog: Backlog, stored: Sequence[StoredTask]) -> Sequence[StoredTask]:
    """Return the stored tasks that a backlog may change. For an unread one, only its own.

    A person who has cancelled what a model proposed may write a task with the same title. That is
    new work, which must not stay cancelled.
    """
    if not backlog.unread:
        return [t for t in stored if t.source or not (t.unread and t.status == "cancelled")]
    own = [old for old in stored if old.source == backlog.source]
    if not all(old.unread for old in own):
        raise ConflictError(
            f"A person has imported {backlog.source}, so a backlog that no person has read cannot "
            "replace it. Give this one another name."
        )
    return own


def _resolve_outside_after(backlog: Backlog, stored: Sequence[StoredTask]) -> dict[str, set[str]]:
    """Resolve each `after` that names nothing in the file to a task that is done or under way.

    Return the stored keys of those dependencies, by the dependent task's key in the file.
    """
    dependencies: defaultdict[str, set[str]] = defaultdict(set)
    if source_kind(backlog.source):
        # A closed issue satisfies a dependency, unless its pull request has yet to reach base.
        unmerged = {old.file_key: old.key for old in stored if old.published}
        for after in backlog.outside:
            if after.name in unmerged:
                dependencies[after.task].add(unmerged[after.name])
        return dependencies

    by_name: dict[str, StoredTask] = {}
    # If several tasks have one name, a task from this file wins, and then the latest.
    ranked = sorted(stored, key=lambda old: (old.source == backlog.source, old.id))
    for old in ranked if backlog.outside else ():
        by_name |= dict.fromkeys(map(make_key, (old.title, old.key, old.file_key or old.key)), old)

    def resolve(text: str, separators: Sequence[str]) -> list[StoredTask | None]:
        """Look the text up as one name. If that fails, split it and look up each part."""
        if (task := by_name.get(make_key(text))) or not separators:
            return [task]
        return [t for part in re.split(separators[0], text) for t in resolve(part, separators[1:])]

    for after in backlog.outside:
        for named in resolve(after.name, _SEPARATORS):
            if named is None:
                finished = (other.key for other in stored if other.status == "done")
                keys = [*(task.key for task in backlog.tasks), *finished]
                raise unknown_dependency_error(backlog.source, after, keys, "")
            if named.status not in ("done", *_UNDER_WAY):
                hint = f"{named.key} is neither in this file nor finished. Add it, ticked or not."
                raise unknown_dependency_error(backlog.source, after, (), hint)
            dependencies[after.task].add(named.key)
    return dependencies


async def _resolve_tasks(
    tx: UnitOfWork, backlog: Backlog, stored: Sequence[StoredTask], result: MatchResult
) -> list[ResolvedTask]:
    """Store the backlog's stories, and give each task its key, position and dependencies."""
    outside = _resolve_outside_after(backlog, stored)
    story_ids = await _import_stories(tx, backlog)
    taken = {old.key for old in stored}
    keys = {file_key: old.key for file_key, old in result.matched.items()}
    # Tasks whose keys are free go first, so that a numbered key cannot displace one of them.
    for task in sorted(backlog.tasks, key=lambda task: task.key in taken):
        if task.key not in keys:
            keys[task.key] = reserve_unique_key(task.key, taken)
    start = next((old.position for old in stored if old.source == backlog.source), None)
    if start is None:
        start = await importing.find_next_block(tx.db, tx.project.id)

    entries = []
    for position, task in enumerate(backlog.tasks, start // POSITION_BLOCK * POSITION_BLOCK):
        key = keys[task.key]
        after = sorted({*(keys[name] for name in task.after), *outside.get(task.key, ())} - {key})
        story = story_ids[task.story] if task.story else None
        content = [replace(task, key="", line=None, place="", after=after), story]
        # Without a coder, the digest stays what it was before tasks could have one.
        encoded = msgspec.json.encode(content).replace(b',"coder":null', b"")
        digest = hashlib.sha256(encoded).hexdigest()[:32]
        source, unread = backlog.source, backlog.unread
        entries.append(ResolvedTask(key, task, after, story, position, source, digest, unread))
    return entries


async def _import_stories(tx: UnitOfWork, backlog: Backlog) -> dict[str, int]:
    """Store the backlog's stories, and return their ids by their keys in the file."""
    stored = await stories.list_stored_stories(tx.db, tx.project.id)
    taken = {old.key for old in stored}
    stored_keys = {old.file_key: old.key for old in stored if old.source == backlog.source}
    keys = [
        stored_keys.get(story.key) or reserve_unique_key(story.key, taken)
        for story in backlog.stories
    ]
    saved = await stories.upsert_stories(tx.db, tx.project.id, backlog, keys)
    was_ready = {old.id: old.ready for old in stored}
    toggled = [id for id, _, ready in saved if was_ready.get(id, ready) != ready]
    await tx.refresh_readiness(await stories.list_tasks_of_stories(tx.db, toggled))
    return {file_key: id for id, file_key, _ in saved}
