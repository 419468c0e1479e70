"""Ends the rounds of engines that died, saving their files if this host has them."""

import structlog

from wakeful.db import tasks
from wakeful.db.leased import LeasedDatabase
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project, Task
from wakeful.domain.round_results import Interrupted
from wakeful.runtime.service_context import ServiceContext
from wakeful_engine.rounds import round_store
from wakeful_engine.rounds.round_store import FinishedRound, RoundRecord, SavedWork
from wakeful_engine.rounds.worktree import Worktree

log = structlog.get_logger()


async def rescue_expired_rounds(service: ServiceContext) -> None:
    for lease in await service.leases.take_over_expired(
        ["round"], service.environment.only_project
    ):
        service.leases.start(lease, _rescue(service, service.under_lease(lease)))


async def _rescue(service: ServiceContext, database: LeasedDatabase) -> None:
    lease = database.lease

    async def read(tx: UnitOfWork) -> tuple[Project, Task, RoundRecord]:
        (row,) = await tx.db.fetch(
            """SELECT r.* FROM agents a JOIN rounds r USING (attempt)
               WHERE a.id = $1 AND r.ended_at IS NULL""",
            lease.subject,
        )
        task = await tasks.load(tx.db, lease.project, row["task"])
        return tx.project, task, RoundRecord.of(row)

    project, task, record = await database.read(read)
    saved, whereabouts = await _salvage(service, project, task, record)
    ending = Interrupted(whereabouts, retry=project.settings.on_interrupt == "retry")
    ended = FinishedRound(lease, record, ending, saved)
    await database.write(lambda tx: round_store.end(tx, [ended]), lock_project=False, step="rescue")


async def _salvage(
    service: ServiceContext, project: Project, task: Task, record: RoundRecord
) -> tuple[SavedWork | None, str]:
    diff = f"`wakeful task diff {task.key}`"
    place = f"{record.worktree} on {record.host.partition('/')[0]}"
    later = f"Its files are in {place}, and are saved for {diff} once an engine there can."
    nothing = "Its coder had not begun." + (f" {diff} shows the saved work." if task.work else "")
    if record.host != service.workspace.host:
        return None, later
    worktree = Worktree(service.workspace.mirror(project), record.worktree)
    if not worktree.folder.exists():
        return None, nothing
    try:
        with worktree.try_lock() as unused:
            # An engine that is frozen, not dead, still has a coder that writes here.
            if not unused:
                return None, later
            note = worktree.read_state()
            if note is None or note.round != record.id:
                return None, nothing
            saved = await worktree.save(note)
    except Exception:
        log.exception("salvage failed", task=task.key)
        return None, later
    return saved, f"Its work is saved as {saved.work.commit[:10]}: see {diff}, or {place}."
