"""Carries out the user's commands that need git: check, sync, merge, revert and revise."""

from msgspec.structs import replace

from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery import revising, run_start
from wakeful_gates.delivery.branch.delivery import BranchDelivery
from wakeful_gates.delivery.branch.merging import merge_offered_work
from wakeful_gates.delivery.factory import choose_delivery
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.forge_poll import poll_forge
from wakeful_gates.delivery.sources.polling import poll_all_sources
from wakeful_gates.queries.requests import Answer, Request


async def carry_out(job: JobContext, forges: ForgeClients, request: Request) -> Answer:
    """Carry out the request. Raise WakefulError with the reason if it cannot be done."""
    branch = BranchDelivery(job, forges)
    match request.kind:
        case "check" if "only_places" in request.arguments:
            return await run_start.check_places_exist(job, request.arguments["only_places"])
        case "check":
            if request.is_dry_run:
                return await run_start.check(job, forges, request.arguments)
            # This comes before the engine starts, so that no agent claims a closed issue's task.
            warnings = [*request.arguments["passed_with"], *await poll_all_sources(job, forges)]
            return await run_start.prepare(job, branch, warnings)
        case "sync":
            delivery = choose_delivery(job, forges) if job.project.forge else branch
            if job.project.forge:
                await poll_forge(job, forges)
            answer = await delivery.sync(reset=request.arguments.get("reset", False))
            return replace(answer, warnings=answer.warnings + await poll_all_sources(job, forges))
        case "merge" if "offered" in request.arguments:
            return await merge_offered_work(job, branch, request)
        case "merge":
            return await branch.prepare_merge()
        case "revert":
            return await branch.revert(**request.arguments)
        case "revise":
            return await revising.revise(job, forges, request)
