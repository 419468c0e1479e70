"""What a wake does: lock the agent's row, read what is true now, and go on from there."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

import structlog

from wakeful.db import leases, tasks
from wakeful.db.connection import DatabaseUnavailableError
from wakeful.foundation.errors import NotFoundError
from wakeful.runtime.batching import Batcher
from wakeful.runtime.bus.consumer import RetryLaterError
from wakeful.runtime.service_context import ServiceContext
from wakeful.schemas.messages import Message
from wakeful_engine.recovery import worktree_cleanup
from wakeful_engine.rounds.round_store import RoundCommitter
from wakeful_engine.rounds.runner import Round
from wakeful_engine.scheduler.claims import ClaimTransaction

_CLAIMABLE = f"""p.paused IS NULL AND EXISTS (
    SELECT FROM tasks WHERE project = p.id AND module = {{}} AND {tasks.CLAIMABLE})"""
_HAS_NEWS = """a.state = 'awaiting_gate' AND NOT EXISTS (
    SELECT FROM tasks WHERE id = a.task AND attempt = a.attempt AND status = 'in_review')"""
_RUNNABLE = f"""{_HAS_NEWS}
    OR a.state = 'idle' AND (a.looking OR a.surplus OR {_CLAIMABLE.format("a.module")})"""
_DUE = "a.paused_until <= now() OR a.held_back = 'reserved'"
# An agent that has news, or whose pause is over, may be on its way to sleep.
_NEXT_OF_MODULE = f"""
    SELECT ordinal, name FROM agents a
    WHERE project = (SELECT id FROM projects p WHERE name = $1 AND {_CLAIMABLE.format("$2")})
      AND module = $2 AND ordinal > $3
      AND (state = 'idle' OR paused_until <= now() OR {_HAS_NEWS})
    ORDER BY ordinal LIMIT 32"""

log = structlog.get_logger()


class Scheduler:
    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._batches = Batcher(self._look_together)
        self._ends = RoundCommitter(service)
        self._starting: set[UUID] = set()
        """Lease tokens of rounds that have a place on this replica and are not yet committed."""

    async def handle_wake(self, message: Message) -> None:
        if message.agent is None:
            raise ValueError("a wake must name its agent")
        settled = await self._batches.submit(message.project, message.agent)
        if message.module is not None:
            settled = await self._pass_on(message.project, message.module) and settled
        if not settled:
            raise RetryLaterError

    async def sweep(self) -> None:
        await self._look_at_all(_RUNNABLE)

    async def wake_due_agents(self) -> None:
        await self._look_at_all(_DUE)

    async def finish(self) -> None:
        """A stop lets the looks that have begun end, since each may have claimed."""
        await self._batches.jobs.finish(1)

    async def _pass_on(self, project: str, module: str) -> bool:
        """Look for the agents of a large module, for as long as it has a task to claim."""
        reached = 0
        while True:
            async with self._service.database.connection() as db:
                found = await db.fetch(_NEXT_OF_MODULE, project, module, reached)
            if not found:
                return True
            looks = (self._batches.submit(project, name) for _, name in found)
            if not all(await asyncio.gather(*looks)):
                return False
            reached = found[-1]["ordinal"]

    async def _look_together(self, project: str, names: list[str]) -> Sequence[bool]:
        """False for an agent that has more to do, which cannot be done just now."""
        structlog.contextvars.bind_contextvars(project=project)
        service, look = self._service, ClaimTransaction(self._service, self._starting)
        try:
            try:
                async with service.transaction(project, woken=names, lock_project=False) as tx:
                    await look.advance(tx)
            except DatabaseUnavailableError:
                # The commit may have gone through unheard, and then the rounds are ours to run.
                tokens = [begun.lease.token for begun in look.begun]
                if not tokens or not await service.database.read(
                    lambda db: leases.held(db, tokens)
                ):
                    raise
        except NotFoundError:
            pass
        else:
            for folder in filter(lambda folder: folder.exists(), look.left):
                # At once, so that the agent's next checkout can be made from it.
                service.cleanup_tasks.start(
                    worktree_cleanup.clean_up_folder(service, tx.project, folder)
                )
            for begun in look.begun:
                service.leases.start(
                    begun.lease, Round(service, tx.project, begun, self._ends).run()
                )
        finally:
            self._starting -= look.places
        return [name not in look.unsettled for name in names]

    async def _look_at_all(self, condition: str) -> None:
        async with self._service.database.connection() as db:
            found = await db.fetch(
                f"""SELECT p.name, a.name FROM agents a JOIN projects p ON p.id = a.project
                    WHERE ($1::text IS NULL OR p.name = $1) AND ({condition})""",
                self._service.environment.only_project,
            )
        await asyncio.gather(*(self._look_if_possible(*row) for row in found))

    async def _look_if_possible(self, project: str, name: str) -> None:
        try:
            with suppress(DatabaseUnavailableError):
                await self._batches.submit(project, name)
        except Exception:
            log.exception("look failed", project=project, agent=name)
