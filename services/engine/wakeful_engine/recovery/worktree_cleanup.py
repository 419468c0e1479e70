"""Looks after this host's worktrees: saves what is unsaved, and removes what nothing refers to."""

import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import structlog

from wakeful.db import projects, tasks
from wakeful.domain.model import Project
from wakeful.domain.transitions import agents as machine
from wakeful.foundation.errors import NotFoundError, WakefulError
from wakeful.git.checkout import remove, remove_old_spares, retire
from wakeful.git.snapshot import ChangeTooLargeError
from wakeful.runtime.service_context import ServiceContext
from wakeful_engine.rounds import round_store
from wakeful_engine.rounds.worktree import Worktree, WorktreeState

_MAKING_SECONDS = 60
"""A folder is made a moment before its lock is taken."""
_ROUNDS = """SELECT r.*, t.attempt IS NOT DISTINCT FROM r.attempt
                         OR t.status = 'blocked' AND t.rounds = r.number AS referred_to,
                    a.outcome IN ('done', 'approved') AS passed
             FROM rounds r JOIN tasks t ON t.id = r.task JOIN attempts a ON a.id = r.attempt
             WHERE r.id = ANY($1)"""

log = structlog.get_logger()


async def clean_up_worktrees(service: ServiceContext) -> None:
    here = service.workspace.projects()
    async with service.database.connection() as db:
        known = {id for (id,) in await db.fetch("SELECT id FROM projects WHERE id = ANY($1)", here)}
    for id in here:
        if id not in known:
            await _remove_if_removed(service, id)
            continue
        with suppress(FileNotFoundError, NotFoundError):
            if folders := list(service.workspace.worktrees(id).iterdir()):
                await _tidy_project(service, id, folders)


async def remove_spares(service: ServiceContext) -> None:
    for id in service.workspace.projects():
        await remove_old_spares(service.workspace.folder / str(id))


async def _remove_if_removed(service: ServiceContext, id: UUID) -> None:
    """A folder that this database has never heard of may be another's only copy."""
    async with service.database.connection() as db:
        removed = await db.fetchval(
            "SELECT true FROM events WHERE project = $1 AND type = 'project.removed'", id
        )
    if removed:
        await remove(service.workspace.folder / str(id))


async def _tidy_project(service: ServiceContext, id: UUID, folders: list[Path]) -> None:
    """Most folders are in use or kept for a blocked task, and one query rules those out."""
    async with service.database.connection() as db:
        project, _ = await projects.load(db, id, lock=False)
    if service.environment.only_project not in (None, project.name):
        return
    mirror, rounds = service.workspace.mirror(project), dict[Path, UUID]()
    for folder in folders:
        with suppress(OSError, ValueError):
            if note := Worktree(mirror, folder / "tree").read_state():
                rounds[folder] = note.round
    async with service.database.connection() as db:
        rows = await db.fetch(_ROUNDS, list(rounds.values()))
    kept = {r["id"] for r in rows if r["ended_at"] is None or (r["commit"] and r["referred_to"])}
    for folder in folders:
        if rounds.get(folder) not in kept:
            await clean_up_folder(service, project, folder)


async def clean_up_folder(service: ServiceContext, project: Project, folder: Path) -> None:
    worktree = Worktree(service.workspace.mirror(project), folder / "tree")
    try:
        with worktree.try_lock() as unused:
            if unused:
                await _tidy_unused(service, project, worktree)
    except FileNotFoundError:
        pass
    except (WakefulError, OSError, ValueError) as error:
        log.warning("worktree left as it is", folder=str(folder), cause=str(error))


async def _tidy_unused(service: ServiceContext, project: Project, worktree: Worktree) -> None:
    note = worktree.read_state()
    if note is None:
        if time.time() - worktree.folder.stat().st_mtime > _MAKING_SECONDS:
            await remove(worktree.folder)
        return
    async with service.database.connection() as db:
        round = await db.fetchrow(_ROUNDS, [note.round])
    if round is None or round["ended_at"] is None:
        return
    if round["commit"] is None:
        await _salvage(service, project, worktree, note, round["task"], round["number"])
    elif not round["referred_to"]:
        # The note goes first, so that a half-removed tree is never taken for a change.
        worktree.delete_state()
        # A person may still have a shell in the worktree of an attempt that went wrong.
        if round["passed"]:
            retire(worktree.mirror, worktree.tree)
        await remove(worktree.folder)


async def _salvage(
    service: ServiceContext,
    project: Project,
    worktree: Worktree,
    note: WorktreeState,
    task_id: int,
    number: int,
) -> None:
    refused = worktree.folder / "too-large"
    if refused.exists() or not worktree.tree.exists():
        return
    try:
        saved = await worktree.save(note)
    except ChangeTooLargeError as error:
        refused.write_text(f"{error}\n")
        return
    async with service.transaction(project.id, step="salvage", lock_project=False) as tx:
        task = await tasks.lock(tx.db, project.id, task_id)
        await round_store.keep(tx, note.round, saved)
        await tx.apply(machine.salvage(task, number, saved.work))
