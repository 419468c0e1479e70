"""Reads and writes pull requests and their tasks. Nothing here needs git."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from wakeful.branching.pull_stacks import PullStack
from wakeful.db import pulls, tasks
from wakeful.db.leased import Action
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import POLL_AT_ONCE, Task, TaskSpec
from wakeful.domain.pulls import StoredPull
from wakeful.domain.transitions import projects, pull_requests, verdicts
from wakeful.domain.transitions.transition import NO_CHANGE, Event, Transition
from wakeful.forges import Forge, ForgeUnavailableError, TokenError
from wakeful.foundation.errors import NotFoundError, WakefulError
from wakeful.foundation.secrets import redacted
from wakeful.git.command import RemoteError
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.linked_revisions import link_revision

T = TypeVar("T")


@dataclass
class PullStore:
    """A project's stored pull requests, and its forge. Our own writes keep `stack` current."""

    job: JobContext
    forge: Forge
    stack: PullStack

    async def reload_stack(self, *also: int) -> None:
        self.stack = await self.read(lambda tx: PullStack.read(tx.db, tx.project.id, *also))

    async def load_task(self, id: int) -> Task:
        return await self.read(lambda tx: tasks.load(tx.db, tx.project.id, id))

    async def load_spec(self, id: int) -> TaskSpec:
        return await self.read(lambda tx: tasks.load_spec(tx.db, id))

    async def read(self, action: Action[T]) -> T:
        return await self.job.database.read(action)

    async def write(self, action: Action[T]) -> T:
        """Commit the action with the project locked."""
        return await self.job.database.write(action, lock_project=True)

    async def save(
        self, pull: StoredPull, transition: Callable[[Task, UnitOfWork], Transition] | None = None
    ) -> StoredPull:
        """Store the pull request, together with a transition of its task as that is now."""

        async def store(tx: UnitOfWork) -> None:
            task = await tasks.lock(tx.db, tx.project.id, pull.task)
            decided = transition(task, tx) if transition else NO_CHANGE
            await tx.apply(decided)
            await store_pull(tx, pull, decided.task or task)
            if decided.task:
                await tasks.withdraw_approval(tx.db, task.id)
            task = await tasks.lock(tx.db, tx.project.id, pull.task) if decided.task else task
            if task.status == "done" and task.revisions.pending and not task.rework:
                await link_revision(tx, task, "Its pull request has been merged meanwhile.")

        if transition or pull != self.stack.pulls.get(pull.task):
            await self.write(store)
        return self.stack.update(pull)

    async def announce(self, pull: StoredPull, kind: str, message: str) -> StoredPull:
        """Store the pull request with an event about it."""
        facts = {"number": pull.number, "url": pull.url, "branch": pull.branch}
        return await self.save(
            pull, lambda task, _: Transition(events=(Event(kind, message, None, task.key, facts),))
        )

    @asynccontextmanager
    async def noting_problems(self, pull: StoredPull) -> AsyncIterator[None]:
        """Store an error that concerns only this pull request, so that it holds up no other.

        It is announced unless it is the problem already stored. The next poll tries again.
        """
        try:
            yield
        except (ForgeUnavailableError, TokenError, RemoteError, NotFoundError):
            raise
        except WakefulError as error:
            latest = self.stack.pulls.get(pull.task, pull)
            noted = replace(latest, problem=redacted(str(error)), awaits_forge=False)
            if noted.problem == latest.problem:
                await self.save(noted)
            else:
                await self.announce(noted, "pr.problem", str(error))

    async def send_back(
        self, pull: StoredPull, verdict: verdicts.SendBackVerdict, *, qa_failure: str | None = None
    ) -> StoredPull:
        """Return the task to a coder, who goes on from the branch as it is.

        `qa_failure` is shown on the forge as a failed QA status.
        """
        revision = pull.revision
        assert revision
        if qa_failure:
            failed = GateResult(gate="qa", passed=False, summary=qa_failure)
            results = [failed, *(result for result in revision.results if result.gate != "qa")]
            pull = replace(pull, revision=replace(revision, results=results))
        return await self.save(
            replace(pull, awaits_forge=False),
            lambda task, tx: pull_requests.send_back(
                task, revision.round, revision.start_to_head, verdict, tx.project.settings
            ),
        )


async def store_pull(tx: UnitOfWork, pull: StoredPull, task: Task) -> None:
    """Write a pull request, and ask for a poll at once, because more follows from any change.

    `task` is its task, which must be locked and up to date.
    """
    await pulls.save(tx.db, tx.project.id, pull)
    await tx.apply(
        pull_requests.track_pull(task, pull), projects.schedule_poll(tx.project, POLL_AT_ONCE)
    )
    await tx.refresh_readiness(await tasks.dependents(tx.db, [pull.task]))
