"""Works through all that waits to move one project's target or pull requests, one at a time."""

import asyncio
from functools import partial
from typing import Literal

import structlog
from msgspec.structs import replace

from wakeful.db.leased import LeasedDatabase
from wakeful.db.leases import LeaseLostError
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import NotFoundError, WakefulError
from wakeful.foundation.text import listed, storable
from wakeful.git.command import GitError, PushRefusedError
from wakeful.git.remote import retry_delays
from wakeful.runtime.service_context import ServiceContext
from wakeful.settings.environment import forge_poll_seconds
from wakeful_gates.delivery.branch import merge_queue, pushing
from wakeful_gates.delivery.branch.pushing import PendingPush
from wakeful_gates.delivery.branch.target import CannotFollowError, Failures, Target
from wakeful_gates.delivery.forge import backoff
from wakeful_gates.delivery.forge.backoff import Contacts
from wakeful_gates.delivery.pull_requests import publishing, reconcile
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.user_commands import Answer, Request, carry_out
from wakeful_gates.review import submitted_task
from wakeful_gates.review.submitted_task import SubmittedTask

Job = PendingPush | SubmittedTask | Literal["tend"]

_FORGE = f"SELECT {backoff.WAITS} AS waits, {backoff.DUE} AS due FROM projects p WHERE id = $1"

_TASKS_REFUSED = (
    "If the remote will never take this, `wakeful sync` takes it back, and blocks its tasks."
)
_REBUILD_REFUSED = (
    "If that is because the push is forced, as it is after base moves, allow that for branches "
    "under wakeful/, or merge the target with git and delete it."
)
_STORED = "The target's move is stored, and Wakeful goes on trying it."

log = structlog.get_logger()


class DeliveryWorker:
    def __init__(
        self,
        service: ServiceContext,
        database: LeasedDatabase,
        failures: Failures,
        contacts: Contacts,
    ) -> None:
        self._service = service
        self._database = database
        self._failures = failures
        self._contacts = contacts

    async def run(self) -> None:
        failed = 0
        while True:
            project, job, request = await self._database.write(self._next, lock_project=True)
            structlog.contextvars.bind_contextvars(
                project=project.name, task=job.task.key if isinstance(job, SubmittedTask) else None
            )
            try:
                if isinstance(job, PendingPush):
                    await self._settle(project, job, request)
                elif request:
                    await self._answer(project, request)
                elif job == "tend":
                    await reconcile.tend(await self._context(project))
                elif isinstance(job, SubmittedTask) and project.settings.deliver == "pr":
                    await publishing.publish(await self._context(project), job)
                elif isinstance(job, SubmittedTask):
                    await self._land(project, job)
                else:
                    return
                failed = 0
            except (LeaseLostError, NotFoundError):
                raise
            except Exception as error:
                if trouble := await self._contacts.trouble(project, error):
                    await self._wait_for_forge(trouble, request)
                    return
                delays = retry_delays(project.remote)
                if isinstance(error, GitError) and failed < len(delays) and not request:
                    await asyncio.sleep(delays[failed])
                    failed += 1
                    continue
                await self._report(error, request, landing_waits=job is not None)
                if not request:
                    return

    async def _next(self, tx: UnitOfWork) -> tuple[Project, Job | None, Request | None]:
        """A stored landing comes before anything else, and people's requests before tasks."""
        asked = await tx.db.fetchrow(
            """SELECT id, kind, arguments FROM requests WHERE project = $1 AND status = 'pending'
               ORDER BY id LIMIT 1""",
            tx.project.id,
        )
        request = Request(*asked.values()) if asked else None
        forge = await tx.db.fetchrow(_FORGE, tx.project.id) if tx.project.forge else None
        if forge and forge["waits"] and not request:
            return tx.project, None, None
        if (landing := await pushing.stored(tx)) or request:
            return tx.project, landing, request
        if self._service.environment.duties == "requests":
            return tx.project, None, None
        if forge and forge["due"]:
            return tx.project, "tend", None
        task = await tx.db.fetchval(
            """SELECT id FROM tasks WHERE project = $1 AND stage = 'queued'
               ORDER BY changed_at, id LIMIT 1""",
            tx.project.id,
        )
        if task is None:
            await _stop_waiting(tx)
        return tx.project, task and await submitted_task.load_submitted(tx, task), None

    async def _settle(
        self, project: Project, landing: PendingPush, request: Request | None
    ) -> None:
        try:
            await pushing.complete_push(
                self._service.job_context(project, self._database), project, landing, inherited=True
            )
        except PushRefusedError as refusal:
            # The remote may yet relent, so only a person gives up tasks. A rebuild can be redone.
            if not request or (landing.tasks and request.kind != "sync"):
                raise
            await self._database.write(
                partial(_take_back_for, request=request, refusal=refusal), lock_project=True
            )
        await self._database.write(_stop_waiting, lock_project=True)

    async def _land(self, project: Project, case: SubmittedTask) -> None:
        target = Target(self._service.job_context(project, self._database), project, self._failures)
        # First, or each look would rebuild and test a target that cannot be moved.
        await pushing.refuse_if_checked_out(project, target.name)
        now = await target.follow()

        async def may_land(tx: UnitOfWork) -> bool:
            await _note_followed(tx)
            # Following base, or a revert, may have taken away what the task comes after.
            if await tx.db.fetchval("SELECT ready FROM tasks WHERE id = $1", case.task.id):
                return True
            await submitted_task.apply_verdict(
                tx, case, verdicts.Requeued("A task that it comes after is no longer done.")
            )
            return False

        if await self._database.write(may_land, lock_project=True):
            await merge_queue.land(self._service.job_context(project, self._database), case, now)

    async def _answer(self, project: Project, request: Request) -> None:
        try:
            answer = await carry_out(
                self._service.job_context(project, self._database), project, request, self._contacts
            )
        except PushRefusedError as refusal:
            # What is answered as failed must not happen later.
            await self._database.write(
                partial(pushing.take_back, refusal=refusal), lock_project=True
            )
            raise WakefulError(
                f"The remote refused the push. {refusal}\n{_REBUILD_REFUSED}"
            ) from None

        async def write(tx: UnitOfWork) -> None:
            await _close(tx, request, "done", answer)
            await _note_followed(tx)
            if request.kind == "check":
                query = "UPDATE projects SET warnings = $2 WHERE id = $1"
                await tx.db.execute(query, project.id, [storable(w) for w in answer.warnings])

        await self._database.write(write, step="answer", lock_project=True)

    async def _context(self, project: Project) -> PullContext:
        return PullContext(
            self._service.job_context(project, self._database),
            project,
            await self._contacts.of(project),
        )

    async def _wait_for_forge(self, trouble: backoff.Trouble, request: Request | None) -> None:
        async def write(tx: UnitOfWork) -> None:
            if request:
                await _close(tx, request, "failed", Answer(str(trouble)))
            else:
                await backoff.note_trouble(tx, trouble, forge_poll_seconds())

        await self._database.write(write, lock_project=True)

    async def _report(self, error: Exception, request: Request | None, landing_waits: bool) -> None:
        if not isinstance(error, WakefulError):
            log.error("landing failed", exc_info=error)
        reason = storable(str(error) if isinstance(error, WakefulError) else repr(error))
        stored = await self._database.read(pushing.stored)
        if stored and isinstance(error, PushRefusedError):
            reason += f"\n{_TASKS_REFUSED if stored.tasks else _REBUILD_REFUSED}"
        elif stored and request and not landing_waits:
            reason += f"\n{_STORED}"

        async def write(tx: UnitOfWork) -> None:
            if request:
                await _close(tx, request, "failed", Answer(reason))
            else:
                # Whatever went wrong at the forge is not tried again before the next look.
                await backoff.note_look(tx, forge_poll_seconds())
            if isinstance(error, CannotFollowError):
                await tx.update_project(replace(tx.project, cannot_follow=reason))
                await tx.pause(reason)
            if landing_waits and await tx.db.fetchval(
                """UPDATE projects SET landing_waits = $2
                   WHERE id = $1 AND landing_waits IS DISTINCT FROM $2 RETURNING true""",
                tx.project.id,
                reason,
            ):
                tx.record(Event("landing.waiting", reason))

        await self._database.write(write, lock_project=True)


async def _take_back_for(tx: UnitOfWork, request: Request, refusal: PushRefusedError) -> None:
    if keys := await pushing.take_back(tx, refusal):
        warning = f"Blocked, because the remote refused the push: {listed(keys)}."
        await tx.db.execute(
            "UPDATE requests SET warnings = $2 WHERE id = $1", request.id, [warning]
        )


async def _note_followed(tx: UnitOfWork) -> None:
    await _stop_waiting(tx)
    if reason := tx.project.cannot_follow:
        await tx.update_project(replace(tx.project, cannot_follow=None))
        if tx.project.paused == reason:
            # Claims stay stopped, since no command but `run` may start a coder.
            await tx.pause("The target could not follow base, and now does.")


async def _stop_waiting(tx: UnitOfWork) -> None:
    await tx.db.execute(
        "UPDATE projects SET landing_waits = NULL WHERE id = $1 AND landing_waits IS NOT NULL",
        tx.project.id,
    )


async def _close(tx: UnitOfWork, request: Request, status: str, answer: Answer) -> None:
    await tx.db.execute(
        "UPDATE requests SET status = $2, message = $3, warnings = warnings || $4, "
        "commit = $5, url = $6 WHERE id = $1",
        request.id,
        status,
        storable(answer.message),
        [storable(warning) for warning in answer.warnings],
        answer.commit,
        answer.url,
    )
