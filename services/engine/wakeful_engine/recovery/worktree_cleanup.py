"""Cleans up this host's worktrees: saves unsaved work, and removes those that are not needed."""

import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import structlog

from wakeful.db import bundles, projects, tasks
from wakeful.domain.model import Project
from wakeful.domain.transitions import agents as transitions
from wakeful.foundation.errors import NotFoundError, WakefulError
from wakeful.git.checkout_pool import keep_as_spare, remove_old_spares
from wakeful.git.copied_files import load_copied_files
from wakeful.git.removal import remove_folder
from wakeful.git.snapshot import ChangeTooLargeError
from wakeful.runtime.service_context import ServiceContext
from wakeful_engine.queries.projects import find_existing_projects, was_project_removed
from wakeful_engine.queries.rounds import RoundStatus, load_round_statuses, set_round_commit
from wakeful_engine.rounds.worktree import Worktree, WorktreeState

_NEW_FOLDER_SECONDS = 60
"""A new folder is left alone for this long, because a round creates it just before locking it."""

log = structlog.get_logger()


async def clean_up_worktrees(service: ServiceContext) -> None:
    """Clean up the worktrees of every project that has a folder on this host."""
    on_disk = service.workspace.projects()
    async with service.database.connection() as db:
        existing = await find_existing_projects(db, on_disk)
    for id in on_disk:
        if id not in existing:
            await _clean_up_unknown_project(service, id)
            continue
        with suppress(FileNotFoundError, NotFoundError):
            if folders := list(service.workspace.worktrees(id).iterdir()):
                await _clean_up_project(service, id, folders)


async def remove_spares(service: ServiceContext) -> None:
    """Remove checkouts that were kept for reuse, and that no round has taken for a while."""
    for id in service.workspace.projects():
        await remove_old_spares(service.workspace.folder / str(id))


async def _clean_up_unknown_project(service: ServiceContext, id: UUID) -> None:
    """Delete a project's folder only if this database recorded the project's removal.

    Otherwise the folder may belong to another database, and hold the only copy of some work.
    """
    async with service.database.connection() as db:
        removed = await was_project_removed(db, id)
    if removed:
        await remove_folder(service.workspace.folder / str(id))


async def _clean_up_project(service: ServiceContext, id: UUID, folders: list[Path]) -> None:
    """Clean up the folders. One query rules out those that are in use or kept for their task."""
    async with service.database.connection() as db:
        project, _ = await projects.load(db, id, lock=False)
    if service.environment.only_project not in (None, project.name):
        return
    mirror, round_by_folder = service.workspace.mirror(project), dict[Path, UUID]()
    for folder in folders:
        with suppress(OSError, ValueError):
            if state := Worktree(mirror, folder / "tree").read_state():
                round_by_folder[folder] = state.round
    async with service.database.connection() as db:
        statuses = await load_round_statuses(db, list(round_by_folder.values()))
    kept = {id for id, s in statuses.items() if not s.has_ended or (s.is_saved and s.is_current)}
    for folder in folders:
        if round_by_folder.get(folder) not in kept:
            await clean_up_folder(service, project, folder)


async def clean_up_folder(service: ServiceContext, project: Project, folder: Path) -> None:
    """Save or remove one attempt's folder, unless a live process is using it."""
    worktree = Worktree(service.workspace.mirror(project), folder / "tree")
    try:
        with worktree.try_lock() as locked:
            if locked:
                await _save_or_remove(service, project, worktree)
    except FileNotFoundError:
        pass
    except (WakefulError, OSError, ValueError) as error:
        log.warning("worktree not cleaned up", folder=str(folder), cause=str(error))


async def _save_or_remove(service: ServiceContext, project: Project, worktree: Worktree) -> None:
    state = worktree.read_state()
    if state is None:
        if time.time() - worktree.folder.stat().st_mtime > _NEW_FOLDER_SECONDS:
            await remove_folder(worktree.folder)
        return
    async with service.database.connection() as db:
        status = (await load_round_statuses(db, [state.round])).get(state.round)
    if status is None or not status.has_ended:
        return
    if not status.is_saved:
        await _salvage_files(service, project, worktree, state, status)
    elif not status.is_current:
        # Delete the state first, so that a half-removed tree is never saved as the coder's change.
        worktree.delete_state()
        # Reuse the checkout only if it passed. A user may still have a shell in one that failed.
        if status.passed:
            keep_as_spare(worktree.mirror, worktree.tree)
        await remove_folder(worktree.folder)


async def _salvage_files(
    service: ServiceContext,
    project: Project,
    worktree: Worktree,
    state: WorktreeState,
    status: RoundStatus,
) -> None:
    """Save the files of a round that ended without saving them. If too large, try only once."""
    too_large_marker = worktree.folder / "too-large"
    if too_large_marker.exists() or not worktree.tree.exists():
        return
    if state.copied:
        # This process may not know their secrets yet. Saving the work matters more than that.
        with suppress(WakefulError):
            await load_copied_files(worktree.mirror, project.settings, state.base)
    try:
        saved = await worktree.save(state)
    except ChangeTooLargeError as error:
        too_large_marker.write_text(f"{error}\n")
        return
    async with service.transaction(project.id, failpoint="salvage", lock_project=False) as tx:
        task = await tasks.lock(tx.db, project.id, status.task)
        await bundles.save(tx.db, project.id, saved.bundle, saved.patch)
        await set_round_commit(tx.db, state.round, saved.bundle.commit)
        await tx.apply(transitions.salvage(task, status.number, saved.snapshot))
