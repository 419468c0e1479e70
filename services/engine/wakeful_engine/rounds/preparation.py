"""Gets a worktree ready for a round: the target's tip, the saved work, and the dependencies."""

import asyncio
from collections.abc import Callable
from uuid import UUID

from msgspec import Struct

from wakeful.domain.model import Sha, Task
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import tail
from wakeful.git.command import GitError
from wakeful.git.mirror import Mirror
from wakeful.git.remote import retry_delays
from wakeful.git.snapshot import undo_edits, untracked
from wakeful.git.workspace import base_of
from wakeful.runtime.job_context import JobContext
from wakeful.sandbox import Sandbox
from wakeful.toolchain import Toolchain, find_toolchain
from wakeful_engine.rounds import start_point
from wakeful_engine.rounds.round_store import RoundRecord
from wakeful_engine.rounds.worktree import Worktree, WorktreeState


class PreparedWorktree(Struct, frozen=True):
    note: WorktreeState
    sandbox: Sandbox
    toolchain: Toolchain
    conflicts: list[str]
    setup_failure: str | None
    """Setup fails with the task's own saved work in place, which the coder may be able to mend."""


async def prepare_worktree(
    job: JobContext, task: Task, record: RoundRecord, log: Callable[[str], None]
) -> PreparedWorktree:
    project, mirror, settings, work = job.project, job.mirror, job.project.settings, task.work
    worktree = Worktree(mirror, record.worktree)
    heads = await _fetch(mirror, log)
    _, base = base_of(project, settings, heads)
    tip = await start_point.find_start_point(job, task, heads)
    noop = settings.coder == "noop"
    toolchain = Toolchain(None, None) if noop else await find_toolchain(mirror, base, settings)

    earlier = worktree.read_state()
    if earlier and work and work.base == tip and await _saved_as(job, earlier.round) == work.commit:
        note, conflicts = WorktreeState(record.id, tip, work.commit, earlier.leave_out), list[str]()
    else:
        if work:
            await job.restore(work.commit)
        start, conflicts = await worktree.check_out(task.key, tip, work)
        note, earlier = WorktreeState(record.id, tip, start, {}), None

    sandbox = Sandbox(
        settings=settings, role="coder", mirror=mirror, tree=worktree.tree, scratch=worktree.scratch
    )
    failure = None
    if toolchain.setup and earlier is None:
        ended = await sandbox.set_up(toolchain)
        if ended.status != 0:
            how = "ran out of time" if ended.status is None else "failed"
            failure = f"The setup command `{toolchain.setup}` {how}: {tail(ended.output)}"
            if note.start == tip:
                raise WakefulError(failure)
            log(f"{failure}\n")
        await undo_edits(mirror, note.start, worktree.tree)
        note = WorktreeState(
            record.id, tip, note.start, await untracked(mirror, note.start, worktree.tree)
        )
    worktree.write_state(note)
    return PreparedWorktree(note, sandbox, toolchain, conflicts, failure)


async def _fetch(mirror: Mirror, log: Callable[[str], None]) -> dict[str, Sha]:
    """Patiently, or a short outage of the remote would block one task after another."""
    # When a forge stays away, the agent pauses instead.
    for delay in retry_delays(mirror.remote)[: 1 if mirror.forge else None]:
        try:
            return await mirror.fetch()
        except GitError as error:
            log(f"{error}\nTrying again in {delay:g} s.\n")
            await asyncio.sleep(delay)
    return await mirror.fetch()


async def _saved_as(job: JobContext, round: UUID) -> Sha | None:
    query = "SELECT commit FROM rounds WHERE id = $1"
    row = await job.database.unfenced.read(lambda db: db.fetchrow(query, round))
    return row["commit"] if row else None
