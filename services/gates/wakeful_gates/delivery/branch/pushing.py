"""Moves the target. A lease cannot fence a push, so each is stored first and settled after."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project, Sha
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import Event
from wakeful.foundation import failpoints
from wakeful.foundation.errors import WakefulError
from wakeful.git.command import GitError, PushRefusedError
from wakeful.git.mirror import Mirror
from wakeful.git.remote import checked_out_at
from wakeful.runtime.job_context import JobContext
from wakeful_gates.review import submitted_task


class PendingPush(Struct, frozen=True, kw_only=True):
    """Stored as JSON in `landings`."""

    target: str
    expected: Sha | None
    commit: Sha
    built_on: Sha
    """The commit of base under `commit`."""
    task: int | None = None
    beneath: list[tuple[int, Sha]] = []
    """The other tasks of its batch, oldest first, each with its commit."""
    moved: dict[str, Sha] = {}
    """By key, the done tasks' commits afterwards."""
    reverted: dict[str, str] = {}
    """By key, why a done task is no longer on the target."""
    forgotten: list[str] = []
    """Earlier targets that are deleted, and whose work is now accounted for."""
    message: str | None = None
    """For the event of a rebuild."""

    @property
    def tasks(self) -> list[tuple[int, Sha]]:
        return [*self.beneath, (self.task, self.commit)] if self.task else []


async def refuse_if_checked_out(project: Project, target: str) -> None:
    if folder := await checked_out_at(project.remote, target):
        raise WakefulError(
            f"{target} is checked out in {folder}, so Wakeful cannot move it. Switch that checkout "
            "to another branch."
        )


async def store(tx: UnitOfWork, landing: PendingPush) -> None:
    await tx.db.execute("INSERT INTO landings VALUES ($1, $2)", tx.project.id, landing)


async def stored(tx: UnitOfWork) -> PendingPush | None:
    found = await tx.db.fetchval("SELECT landing FROM landings WHERE project = $1", tx.project.id)
    return msgspec.convert(found, PendingPush) if found else None


async def complete_push(
    job: JobContext, project: Project, landing: PendingPush, *, inherited: bool
) -> bool:
    """Carry out a stored landing, or find that it has been, or never can be: then it is False."""
    mirror = job.mirror
    if inherited:
        await job.restore(landing.commit)
    pushed = await _outcome(mirror, landing) if inherited else None
    if pushed is None:
        await refuse_if_checked_out(project, landing.target)
        try:
            with failpoints.around("push"):
                await mirror.push(landing.target, landing.commit, landing.expected)
            pushed = True
        except GitError:
            # A predecessor's push may have won, or a person's.
            if (pushed := await _outcome(mirror, landing)) is None:
                raise
    # A person may have moved the target back to the middle of a batch that was pushed.
    arrived = [
        task for task, commit in landing.tasks if pushed or await _is_on_a_branch(mirror, commit)
    ]

    async def conclude(tx: UnitOfWork) -> None:
        void = verdicts.PushAbandoned()
        await _end(tx, {t: verdicts.Landed(c) if t in arrived else void for t, c in landing.tasks})
        if pushed:
            await note_down(tx, landing)

    await job.database.write(conclude, step="settle_landing", lock_project=True)
    return pushed


async def take_back(tx: UnitOfWork, refusal: PushRefusedError) -> list[str]:
    """Give up the stored landing, which the remote has just refused. Gives the keys it blocks."""
    landing = await stored(tx)
    verdict = verdicts.GateFailed(f"The remote refused to take it. {refusal}")
    return await _end(tx, {task: verdict for task, _ in landing.tasks}) if landing else []


async def _end(tx: UnitOfWork, ends: Mapping[int, verdicts.Verdict]) -> list[str]:
    await tx.db.execute("DELETE FROM landings WHERE project = $1", tx.project.id)
    keys = []
    for task, verdict in ends.items():
        case = await submitted_task.load_submitted(tx, task)
        if case and case.submission.stage == "landing":
            await submitted_task.apply_verdict(tx, case, verdict)
            keys.append(case.task.key)
    return keys


async def note_down(tx: UnitOfWork, landing: PendingPush) -> None:
    """Bring the database in line with a target that now stands at the landing's commit."""
    noted = await tx.db.fetchval(
        """INSERT INTO targets VALUES ($1, $2, $3, $4)
           ON CONFLICT (project, name) DO UPDATE SET built_on = $3, tip = $4
           WHERE (targets.built_on, targets.tip) <> ($3, $4) RETURNING true""",
        *(tx.project.id, landing.target, landing.built_on, landing.commit),
    )
    if landing.forgotten:
        query = "DELETE FROM targets WHERE project = $1 AND name = ANY($2)"
        await tx.db.execute(query, tx.project.id, landing.forgotten)
    if landing.moved or landing.reverted:
        found = await tasks.lock_keys(tx.db, tx.project.id, [*landing.moved, *landing.reverted])
        changes = [
            verdicts.revert(task, landing.reverted[task.key])
            if task.key in landing.reverted
            else verdicts.move(task, landing.moved[task.key])
            for task in found
        ]
        await tx.apply(*changes)
    if landing.message and noted:
        tx.record(Event("target.rebuilt", landing.message, data={"commit": landing.commit}))


async def _is_on_a_branch(mirror: Mirror, commit: Sha) -> bool:
    return bool(await mirror.git("for-each-ref", "--contains", commit, "refs/heads"))


async def _outcome(mirror: Mirror, landing: PendingPush) -> bool | None:
    """Whether the push has happened. None: not yet, and it still can."""
    heads = await mirror.fetch()
    tip = heads.get(landing.target)
    if tip == landing.commit:
        return True
    if landing.task and await _is_on_a_branch(mirror, landing.commit):
        # A person may have built on it, or merged it and deleted the target.
        return True
    if tip == landing.expected:
        return None
    if tip is None or not await mirror.contains(tip, landing.commit):
        return False
    return landing.expected is None or not await mirror.contains(tip, landing.expected)
