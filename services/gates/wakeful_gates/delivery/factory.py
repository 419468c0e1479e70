"""Chooses the kind of delivery that a project's settings ask for."""

from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.branch.delivery import BranchDelivery
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.protocol import Delivery
from wakeful_gates.delivery.pull_requests.delivery import PullRequestDelivery


def choose_delivery(job: JobContext, forges: ForgeClients, *, in_run: bool = False) -> Delivery:
    if job.project.settings.opens_pull_requests:
        return PullRequestDelivery(job, forges)
    return BranchDelivery(job, forges, in_run=in_run)
