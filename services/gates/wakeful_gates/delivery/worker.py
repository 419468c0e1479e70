"""Takes a project's delivery steps one at a time, until none is left or one has to wait.

`wakeful.domain.delivery.next_step` chooses each step. This module loads what the step needs, takes
it, and records what went wrong.
"""

import asyncio
from functools import partial
from typing import Literal

import structlog
from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import pending_work
from wakeful.db.leased import LeasedDatabase
from wakeful.db.leases import LeaseLostError
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.delivery import next_step
from wakeful.domain.target import PendingPush
from wakeful.domain.transitions import projects, verdicts
from wakeful.forges import ForgeUnavailableError, TokenError
from wakeful.foundation.errors import NotFoundError, WakefulError
from wakeful.foundation.text import listed, storable
from wakeful.git.command import GitError, PushRefusedError
from wakeful.git.remote import is_missing, retry_delays
from wakeful.runtime.job_context import SEARCH_SECONDS, JobContext
from wakeful.runtime.service_context import ServiceContext
from wakeful_gates.delivery import user_commands
from wakeful_gates.delivery.branch import pushing
from wakeful_gates.delivery.branch.delivery import BranchDelivery
from wakeful_gates.delivery.factory import choose_delivery
from wakeful_gates.delivery.forge.clients import ForgeClients, poll_interval
from wakeful_gates.delivery.forge_poll import poll_forge
from wakeful_gates.delivery.sources.polling import poll_due_sources
from wakeful_gates.queries import pending_pushes, requests, task_queues
from wakeful_gates.queries.project_warnings import save_check_warnings
from wakeful_gates.queries.requests import Answer, Request
from wakeful_gates.review.findings import describe_error
from wakeful_gates.submissions import SubmittedTask, load_submitted

_REFUSED_TASKS_ADVICE = (
    "If the remote will never accept this push, `wakeful sync` abandons it and blocks its tasks."
)
_REFUSED_REBASE_ADVICE = (
    "If that is because the push is forced, as it is after base moves, allow that for branches "
    "under wakeful/, or merge the target with git and delete it."
)
_STILL_TRYING = "The push of the target is stored, and Wakeful keeps trying it."

log = structlog.get_logger()

_Work = PendingPush | Request | SubmittedTask | Literal["poll_sources", "poll_forge", "follow_base"]


class _Step(Struct, frozen=True):
    job: JobContext
    work: _Work
    request: Request | None
    """The oldest request that waits. It fails if this step does, so that its user is answered."""


class DeliveryWorker:
    def __init__(
        self, service: ServiceContext, database: LeasedDatabase, forges: ForgeClients
    ) -> None:
        self._service = service
        self._database = database
        self._forges = forges
        self._made_dry_run = False

    async def run(self) -> None:
        """Take steps until none is left.

        An error of git or of the system, such as a full disk, is retried. Any other error stops the
        worker. But if the error was reported to a user's waiting command, the worker goes on.
        """
        failures = 0
        while step := await self._database.write(self._load_next_step, lock_project=True):
            project = step.job.project
            task = step.work.task.key if isinstance(step.work, SubmittedTask) else None
            structlog.contextvars.bind_contextvars(project=project.name, task=task)
            try:
                if not step.request and not await step.job.find_repository():
                    # Load the step again, so that a user's command is not left waiting.
                    await asyncio.sleep(SEARCH_SECONDS)
                    continue
                await self._take_step(step)
                failures = 0
            except (LeaseLostError, NotFoundError):
                raise
            except Exception as error:
                if not step.request and is_missing(step.job.project.remote):
                    continue
                if outage := await self._forges.diagnose(project, error):
                    await self._record_outage(outage, step.request)
                    return
                delays = retry_delays(project.remote)
                may_hold_agents = project.landing_waits is None or project.run_waits
                if isinstance(error, PushRefusedError) and may_hold_agents:
                    delays = delays[:2]  # Agents are freed only once the failure is recorded.
                may_pass = isinstance(error, GitError | OSError)
                if may_pass and failures < len(delays) and not step.request:
                    await asyncio.sleep(delays[failures])
                    failures += 1
                    continue
                await self._record_failure(error, step)
                if not step.request:
                    return

    async def _load_next_step(self, tx: UnitOfWork) -> _Step | None:
        db, project = tx.db, tx.project
        pending = await pending_work.load(db, project.id)
        request = await requests.oldest_pending(db, project.id) if pending.request else None
        only_requests = self._service.environment.duties == "requests"
        work: _Work | None = None
        if request.is_dry_run if request else (only_requests and self._made_dry_run):
            # Not even a stored push is finished on behalf of `wakeful doctor`.
            pending = replace(pending, target_push=False)
        match next_step(project, pending, tx.now, only_requests=only_requests):
            case "complete_push":
                work = await pending_pushes.load(db, project.id)
            case "answer_request":
                work = request
            case "poll_sources" | "poll_forge" | "follow_base" as name:
                work = name
            case "deliver_task":
                first = await task_queues.first_queued(db, project.id)
                work = await load_submitted(tx, first) if first else None
            case "finished":
                await tx.apply(projects.delivery_resumed(project))
        job = self._service.job_context(project, self._database)
        return _Step(job, work, request) if work else None

    async def _take_step(self, step: _Step) -> None:
        in_run = self._service.environment.duties == "all"
        delivery = choose_delivery(step.job, self._forges, in_run=in_run)
        match step.work:
            case PendingPush():
                await self._recover_push(step.job, step.work, step.request)
            case Request():
                await self._answer(step.job, step.work)
            case "poll_sources":
                await poll_due_sources(step.job, self._forges)
            case "poll_forge":
                await poll_forge(step.job, self._forges)
            case "follow_base":
                await BranchDelivery(step.job, self._forges, in_run=in_run).follow_base()
            case SubmittedTask():
                await delivery.deliver(step.work)

    async def _recover_push(
        self, job: JobContext, push: PendingPush, request: Request | None
    ) -> None:
        """Finish a push that an earlier step stored. A waiting request may have it abandoned."""
        try:
            await pushing.complete_push(job, push, recovering=True)
        except PushRefusedError as refusal:
            # The remote may accept it later, so only `sync` gives up tasks. A rebase can be redone.
            make_way = partial(pushing.make_way, push=push, refusal=refusal)
            if request and (request.kind == "sync" or not push.tasks):
                await self._abandon_push(refusal, warn=request)
            elif request or not await self._database.write(make_way, lock_project=True):
                raise
        await self._database.write(
            lambda tx: tx.apply(projects.delivery_resumed(tx.project)), lock_project=True
        )

    async def _answer(self, job: JobContext, request: Request) -> None:
        self._made_dry_run = request.is_dry_run
        try:
            answer = await user_commands.carry_out(job, self._forges, request)
        except PushRefusedError as refusal:
            # A command that is reported as failed must not take effect later.
            await self._abandon_push(refusal, warn=request)
            message = f"The remote refused the push. {refusal}\n{_REFUSED_REBASE_ADVICE}"
            raise WakefulError(message) from None

        async def store(tx: UnitOfWork) -> None:
            await requests.close(tx.db, request, "done", answer)
            if request.is_dry_run:
                return
            await tx.apply(projects.delivery_resumed(tx.project))
            if request.kind == "check":
                await save_check_warnings(tx.db, tx.project.id, answer.warnings)

        await self._database.write(store, lock_project=True, failpoint="answer")

    async def _abandon_push(self, refusal: PushRefusedError, warn: Request) -> None:
        async def store(tx: UnitOfWork) -> None:
            if keys := await pushing.abandon_push(tx, refusal):
                warning = f"Blocked, because the remote refused the push: {listed(keys)}."
                await requests.set_warning(tx.db, warn, warning)

        await self._database.write(store, lock_project=True)

    async def _record_outage(
        self, outage: ForgeUnavailableError | TokenError, request: Request | None
    ) -> None:
        async def store(tx: UnitOfWork) -> None:
            facts = (tx.project, tx.now, poll_interval(), str(outage))
            if request:
                await requests.close(tx.db, request, "failed", Answer(str(outage)))
            elif isinstance(outage, TokenError):
                await tx.apply(projects.token_refused(*facts))
            else:
                await tx.apply(projects.forge_unavailable(*facts, outage.retry_after_seconds))

        await self._database.write(store, lock_project=True)

    async def _record_failure(self, error: Exception, step: _Step) -> None:
        if not isinstance(error, WakefulError):
            log.error("landing failed", exc_info=error)
        reason = storable(describe_error(error))
        push = await self._database.read(lambda tx: pending_pushes.load(tx.db, tx.project.id))
        if push and isinstance(error, PushRefusedError):
            reason += f"\n{_REFUSED_TASKS_ADVICE if push.tasks else _REFUSED_REBASE_ADVICE}"
        elif push and isinstance(step.work, Request):
            reason += f"\n{_STILL_TRYING}"

        async def store(tx: UnitOfWork) -> None:
            if step.request:
                await requests.close(tx.db, step.request, "failed", Answer(reason))
            elif tx.project.activations == step.job.project.activations:
                # A poll that failed is not repeated before the next one is due.
                await tx.apply(projects.forge_polled(tx.project, tx.now, poll_interval()))
            if not isinstance(step.work, Request):
                await _hold_delivery(tx, error, reason)

        await self._database.write(store, lock_project=True)


async def _hold_delivery(tx: UnitOfWork, error: Exception, reason: str) -> None:
    """Record why nothing lands. If only the push is in the way, the agents go on to other tasks."""
    run_waits, until = False, tx.project.settings.until
    if isinstance(error, pushing.TargetCheckedOutError):
        run_waits = until is None or tx.now < until
    elif isinstance(error, PushRefusedError):
        # The remote may take the next task, so the run lasts until that has been tried.
        run_waits = await task_queues.any_on_its_way(tx.db, tx.project.id)
    if isinstance(error, pushing.TargetCheckedOutError | PushRefusedError):
        held = await task_queues.lock_held_in_queue(tx.db, tx.project.id)
        await tx.apply(*map(verdicts.free_agent, held))
    await tx.apply(projects.delivery_failed(tx.project, reason, run_waits=run_waits))
