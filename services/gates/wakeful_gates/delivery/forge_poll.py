"""Polls a project's forge once: catches up with its pull requests, and sends it the news.

Either kind of delivery can have a forge. Under branch delivery, a person can still reopen a pull
request from before the setting changed.
"""

from datetime import timedelta

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions import projects
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.forge.clients import ForgeClients, poll_interval
from wakeful_gates.delivery.forge.task_outcomes import report_outcomes
from wakeful_gates.delivery.pull_requests.reconcile import reconcile_all


async def poll_forge(job: JobContext, forges: ForgeClients) -> None:
    forge = await forges.get(job.project)
    lookup_seconds = await reconcile_all(job, forge)
    await report_outcomes(job, forge)
    # However many pull requests are open, most of the worker's time is left for new work.
    interval = max(poll_interval(), timedelta(seconds=10 * lookup_seconds))

    async def store(tx: UnitOfWork) -> None:
        # An activation during this poll has asked for one that begins after it.
        if tx.project.activations == job.project.activations:
            await tx.apply(projects.forge_polled(tx.project, tx.now, interval))

    await job.database.write(store, lock_project=True)
