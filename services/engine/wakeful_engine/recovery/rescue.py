"""Ends the rounds of engines that died, and saves their files if they are on this host."""

import structlog

from wakeful.db import tasks
from wakeful.db.leased import LeasedDatabase
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project, Task
from wakeful.domain.round_results import Interrupted
from wakeful.runtime.job_context import JobContext
from wakeful.runtime.service_context import ServiceContext
from wakeful_engine.queries.rounds import RoundRecord, load_open_round
from wakeful_engine.rounds.finishing import FinishedRound, end_rounds
from wakeful_engine.rounds.worktree import SavedWork, Worktree

log = structlog.get_logger()


async def rescue_expired_rounds(service: ServiceContext) -> None:
    """Take over each round whose lease has expired, and start a job that ends it."""
    only_project = service.environment.only_project
    for lease in await service.leases.take_over_expired(["round"], only_project):
        service.leases.start(lease, _rescue_round(service, service.under_lease(lease)))


async def _rescue_round(service: ServiceContext, database: LeasedDatabase) -> None:
    lease = database.lease

    async def load_round(tx: UnitOfWork) -> tuple[Project, Task, RoundRecord]:
        record = await load_open_round(tx.db, agent=lease.subject)
        return tx.project, await tasks.load(tx.db, lease.project, record.task), record

    project, task, record = await database.read(load_round)
    saved, message = await _salvage_files(service.job_context(project, database), task, record)
    result = Interrupted(message, retry=project.settings.on_interrupt == "retry")
    finished = FinishedRound(lease, record, result, saved)
    await database.write(
        lambda tx: end_rounds(tx, [finished]), lock_project=False, failpoint="rescue"
    )


async def _salvage_files(
    job: JobContext, task: Task, record: RoundRecord
) -> tuple[SavedWork | None, str]:
    """Save the round's files if possible. Also return a message that says where they are.

    Files that cannot be saved now are saved later by `worktree_cleanup`, on their own host.
    """
    diff = f"`wakeful task diff {task.key}`"
    place = f"{record.worktree} on {record.host.partition('/')[0]}"
    unsaved = f"Its files are in {place}. {diff} will show them once an engine there saves them."
    not_begun = "Its coder had not begun." + (f" {diff} shows the saved work." if task.work else "")
    if record.host != job.workspace.host:
        return None, unsaved
    worktree = Worktree(job.mirror, record.worktree)
    if not worktree.folder.exists():
        return None, not_begun
    try:
        with worktree.try_lock() as locked:
            # An engine that is frozen rather than dead still has a coder that writes here.
            if not locked:
                return None, unsaved
            state = worktree.read_state()
            if state is None or state.round != record.id:
                return None, not_begun
            saved = await worktree.save(state)
    except Exception:
        log.exception("salvage failed", task=task.key)
        return None, unsaved
    return saved, f"Its work is saved as {saved.snapshot.commit[:10]}: see {diff}, or {place}."
