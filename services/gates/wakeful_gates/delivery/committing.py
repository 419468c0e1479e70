"""What both deliveries need in order to commit: the committer, the message and the warning."""

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import TaskSpec
from wakeful.git.committer import CommitConfig, Committer
from wakeful.git.late_signing import UNSIGNED
from wakeful.runtime.job_context import JobContext
from wakeful_gates.checks import GateFault
from wakeful_gates.checks.commit_message import title_message
from wakeful_gates.checks.commit_rules import finish_message, with_trailers
from wakeful_gates.queries.project_warnings import replace_project_warning
from wakeful_gates.queries.verdicts import last_passing_results
from wakeful_gates.review.check_runner import run_check


async def load_committer(job: JobContext) -> Committer:
    config = await CommitConfig.read(job.mirror.user_repository, job.project.settings)
    return Committer(job.mirror, config)


async def task_message(job: JobContext, committer: Committer, task: int, spec: TaskSpec) -> str:
    """Return the message that the gates checked. If 0.1.0 passed the task, that is its title."""
    results = await job.database.unfenced.read(lambda db: last_passing_results(db, task))
    checked = next((r.commit_message for r in results if r.commit_message), None)
    trailer = f"Wakeful-Task: {spec.key}"
    message = checked or title_message(spec)
    return with_trailers(message, job.project.settings, committer.config, trailer)


async def own_message(job: JobContext, committer: Committer, subject: str, *ours: str) -> str:
    """Return the message of a revert or a merge, as the hook leaves it.

    A refusal is ignored, since no coder wrote the message and none could correct it.
    """
    try:
        message, _ = await run_check(job, lambda context: finish_message(context, [subject], *ours))
    except GateFault:
        return with_trailers(subject, job.project.settings, committer.config, *ours)
    return message


def unsigned_warning(job: JobContext, problem: str) -> str:
    remedy = "`wakeful merge` signs them."
    if job.project.settings.opens_pull_requests:
        remedy = "Unlock your key and run `wakeful sync` before you merge their pull requests."
    return f"{UNSIGNED} {remedy} {problem}"


async def report_unsigned(job: JobContext, committer: Committer) -> None:
    """Put a warning in the project's report, if the committer has left a commit unsigned."""
    if committer.problem:
        await set_unsigned_warning(job, unsigned_warning(job, committer.problem))


async def set_unsigned_warning(job: JobContext, warning: str | None) -> None:
    async def store(tx: UnitOfWork) -> None:
        await replace_project_warning(tx.db, tx.project.id, UNSIGNED, warning)

    await job.database.write(store, lock_project=True)
