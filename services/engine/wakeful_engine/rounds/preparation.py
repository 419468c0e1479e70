"""Prepares a worktree for a round: fetches, checks out the task's saved work, and runs setup."""

import asyncio
from collections.abc import Callable

from msgspec import Struct

from wakeful.domain.model import Sha, Task
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import tail
from wakeful.git.command import GitError
from wakeful.git.copied_files import load_copied_files
from wakeful.git.mirror import Mirror
from wakeful.git.remote import is_missing, retry_delays
from wakeful.git.snapshot import list_untracked, undo_edits
from wakeful.git.workspace import resolve_base
from wakeful.runtime.job_context import JobContext
from wakeful.sandbox import Sandbox
from wakeful.sandbox.process import describe_ending
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain, find_toolchain, with_setup_of
from wakeful_engine.queries.rounds import RoundRecord, load_round_commit
from wakeful_engine.rounds.start_point import find_start_point
from wakeful_engine.rounds.worktree import Worktree, WorktreeState


class PreparedWorktree(Struct, frozen=True):
    """A worktree that is ready for the coder, and what the coder must be told about it."""

    state: WorktreeState
    sandbox: Sandbox
    toolchain: Toolchain
    conflicts: list[str]
    setup_failure: str | None
    """Why setup failed with the task's saved work in place. The coder may be able to fix it."""


async def prepare_worktree(
    job: JobContext, settings: Settings, task: Task, record: RoundRecord, log: Callable[[str], None]
) -> PreparedWorktree:
    """Make the round's worktree ready, reusing the previous round's files if they are up to date.

    `settings` are those of the round's coder, so that the sandbox shows no other coder's files.
    Raise WakefulError if setup fails on a checkout that has none of the task's work in it.
    """
    while True:
        await job.wait_for_repository()
        try:
            return await _prepare(job, settings, task, record, log)
        except (WakefulError, OSError):
            if not is_missing(job.project.remote):
                raise


async def _prepare(
    job: JobContext, settings: Settings, task: Task, record: RoundRecord, log: Callable[[str], None]
) -> PreparedWorktree:
    project, mirror, work = job.project, job.mirror, task.work
    worktree = Worktree(mirror, record.worktree)
    heads = await _fetch_with_retries(mirror, log)
    _, base = resolve_base(project, settings, heads)
    tip = await find_start_point(job, task, heads)
    noop = settings.coder == "noop"
    toolchain = Toolchain(None, None) if noop else await find_toolchain(mirror, base, settings)

    copied = await load_copied_files(mirror, settings, base)
    previous = worktree.read_state()
    if previous and not (previous.copied == copied.paths and copied.are_intact_in(worktree.tree)):
        previous = None  # The coder must see the copied files as the gates do.
    if previous and previous.has_stray_work:
        tip = previous.base  # This keeps the checkout. Landing merges the work with what is newer.
    if previous and work and work.base == tip and await _was_saved_as(job, previous, work.commit):
        start, conflicts, leave_out, is_fresh = work.commit, list[str](), previous.leave_out, False
    else:
        if work:
            await job.restore(work.commit, work.base)
        start, conflicts = await worktree.check_out(task.key, tip, work)
        copied.write_into(worktree.tree)
        leave_out, is_fresh = {}, True

    sandbox = Sandbox(
        settings=settings,
        role="coder",
        mirror=mirror,
        tree=worktree.tree,
        scratch=worktree.scratch,
        copied=copied,
        base=base,
    )
    failure = None
    if toolchain.setup and is_fresh:
        own = await with_setup_of(mirror, start, toolchain)
        setup = await sandbox.set_up(own)
        if setup.status != 0:
            ending = describe_ending(setup.status, setup.limit, settings.test_timeout)
            failure = f"The setup command `{own.setup}` {ending}: {tail(setup.output)}"
            if start == tip:
                raise WakefulError(failure)
            log(f"{failure}\n")
        # Nothing that setup edited or created belongs in the coder's change.
        await undo_edits(mirror, start, worktree.tree)
        leave_out = await list_untracked(mirror, start, worktree.tree)
    messages = previous.messages if previous and not is_fresh else ()
    state = WorktreeState(record.id, tip, start, leave_out, messages=messages, copied=copied.paths)
    worktree.write_state(state)
    return PreparedWorktree(state, sandbox, toolchain, conflicts, failure)


async def _fetch_with_retries(mirror: Mirror, log: Callable[[str], None]) -> dict[str, Sha]:
    """Fetch the remote's branches. Without retries, a short outage would block task after task."""
    # A forge gets only one retry, because the agent pauses while a forge is unavailable.
    for delay in retry_delays(mirror.remote)[: 1 if mirror.forge else None]:
        try:
            return await mirror.fetch()
        except GitError as error:
            if is_missing(mirror.remote):
                raise
            log(f"{error}\nTrying again in {delay:g} s.\n")
            await asyncio.sleep(delay)
    return await mirror.fetch()


async def _was_saved_as(job: JobContext, state: WorktreeState, commit: Sha) -> bool:
    saved = await job.database.unfenced.read(lambda db: load_round_commit(db, state.round))
    return state.is_reusable and saved == commit
