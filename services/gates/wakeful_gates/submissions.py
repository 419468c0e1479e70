"""Loads a task that was submitted to the gates, and stores the verdicts of review and delivery."""

from collections.abc import Sequence
from uuid import uuid4

from msgspec import Struct

from wakeful.db import tasks
from wakeful.db.output_recorder import OutputRecorder
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Snapshot, Submission, Task, TaskSpec
from wakeful.domain.transitions import projects, verdicts
from wakeful.domain.transitions.transition import NO_CHANGE
from wakeful_gates.queries.verdicts import add_results, request_approval


class SubmittedTask(Struct, frozen=True):
    """A task that is `in_review`, as it was when it was read."""

    task: Task
    work: Snapshot
    submission: Submission
    spec: TaskSpec

    def new_recorder(self) -> OutputRecorder:
        """Return a recorder that adds to the log of the submitted round."""
        return OutputRecorder(uuid4(), self.task.id, self.task.rounds, self.submission.attempt)


async def load_submitted(tx: UnitOfWork, task_id: int) -> SubmittedTask | None:
    """Read the task, or return None if it is not `in_review`."""
    task = await tasks.load(tx.db, tx.project.id, task_id)
    submission = Submission.of(task)
    if submission is None or task.work is None:
        return None
    return SubmittedTask(task, task.work, submission, await tasks.load_spec(tx.db, task_id))


async def apply_verdict(
    tx: UnitOfWork,
    submitted: SubmittedTask,
    verdict: verdicts.Verdict,
    results: Sequence[GateResult] = (),
) -> bool:
    """Store a verdict, with the results behind it. The project must be locked.

    Return False, and change nothing, if the task has moved on since it was read.
    """
    task = await tasks.lock(tx.db, tx.project.id, submitted.task.id)
    transition = verdicts.apply(task, submitted.submission, verdict, tx.project.settings)
    if transition == NO_CHANGE:
        return False
    await tx.apply(transition)
    if results:
        await add_results(tx.db, task.id, submitted.submission, results)
    judged = transition.task
    if isinstance(verdict, verdicts.Passed) and judged and judged.status == "approved":
        commit, reason = submitted.work.commit, judged.concerns.hold
        await request_approval(tx.db, tx.project.id, task.id, commit, reason)
    if isinstance(verdict, verdicts.ReviewerDown) and judged and judged.block:
        verdict = verdicts.GateFailed(judged.block.reason)
    await tx.apply(projects.count_gate_faults(tx.project, verdict))
    return True
