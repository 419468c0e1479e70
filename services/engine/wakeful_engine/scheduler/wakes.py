"""Receives wakes, runs a claim transaction for them, and starts the rounds that it claimed.

The engine's wakes name an agent, and sometimes its module. The transaction locks the agent's row
and reads what is true now, so a wake that is late or repeated does no harm.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

import structlog

from wakeful.db import leases
from wakeful.db.connection import DatabaseUnavailableError
from wakeful.domain.model import Project
from wakeful.foundation.errors import NotFoundError
from wakeful.runtime.batching import Batcher
from wakeful.runtime.bus.consumer import RetryLaterError
from wakeful.runtime.service_context import ServiceContext
from wakeful.schemas.messages import Message
from wakeful_engine.queries.agents import list_due_agents, list_free_agents, list_runnable_agents
from wakeful_engine.recovery.worktree_cleanup import clean_up_folder
from wakeful_engine.rounds.finishing import RoundFinisher
from wakeful_engine.rounds.runner import Round
from wakeful_engine.rounds.watcher import RoundWatcher
from wakeful_engine.scheduler.claims import ClaimTransaction

log = structlog.get_logger()


class Scheduler:
    """Wakes agents. Wakes of one project that arrive together share a transaction."""

    def __init__(self, service: ServiceContext) -> None:
        self.watcher = RoundWatcher(service.database)
        self._service = service
        self._wakes = Batcher(self._wake_batch)
        self._finisher = RoundFinisher(service)
        self._starting: set[UUID] = set()
        """The lease tokens of rounds that hold a slot on this engine but are not running yet."""

    async def handle_wake(self, message: Message) -> None:
        """Wake the message's agent. Raise RetryLaterError if the message must come again."""
        if message.agent is None:
            raise ValueError("a wake must name its agent")
        handled = await self._wakes.submit(message.project, message.agent)
        if message.module is not None:
            handled = await self._wake_module(message.project, message.module) and handled
        if not handled:
            raise RetryLaterError

    async def wake_runnable_agents(self) -> None:
        """Wake every agent that has something to do, in case its message was lost."""
        async with self._service.database.connection() as db:
            agents = await list_runnable_agents(db, self._service.environment.only_project)
        await asyncio.gather(*(self._try_to_wake(*agent) for agent in agents))

    async def wake_due_agents(self) -> None:
        """Wake agents whose pause has ended, and those that wait for reserved money."""
        async with self._service.database.connection() as db:
            agents = await list_due_agents(db, self._service.environment.only_project)
        await asyncio.gather(*(self._try_to_wake(*agent) for agent in agents))

    async def finish_claims(self) -> None:
        """Wait briefly for transactions under way, since each may have claimed a task."""
        await self._wakes.jobs.finish(1)

    async def _try_to_wake(self, project: str, name: str) -> None:
        try:
            with suppress(DatabaseUnavailableError):
                await self._wakes.submit(project, name)
        except Exception:
            log.exception("wake failed", project=project, agent=name)

    async def _wake_module(self, project: str, module: str) -> bool:
        """Wake a large module's agents, a page at a time, for as long as it has a task to claim.

        The drain sends a message only to the first few. Return False if any must be woken again.
        """
        last_ordinal = 0
        while True:
            async with self._service.database.connection() as db:
                agents = await list_free_agents(db, project, module, last_ordinal)
            if not agents:
                return True
            wakes = (self._wakes.submit(project, name) for name in agents.values())
            if not all(await asyncio.gather(*wakes)):
                return False
            last_ordinal = max(agents)

    async def _wake_batch(self, project_name: str, names: list[str]) -> Sequence[bool]:
        """Advance the agents and start their rounds. Return False for each that needs a retry."""
        structlog.contextvars.bind_contextvars(project=project_name)
        service, claims = self._service, ClaimTransaction(self._service, self._starting)
        try:
            project = await self._commit_claims(claims, project_name, names)
        except NotFoundError:
            pass  # The project has been removed.
        else:
            for folder in filter(lambda folder: folder.exists(), claims.folders_to_clean):
                # Clean up at once, so that the agent's next checkout can reuse these files.
                service.cleanup_tasks.start(clean_up_folder(service, project, folder))
            for started in claims.started_rounds:
                job = service.job_context(project, service.under_lease(started.lease))
                round = Round(job, started, self._finisher, self.watcher, service.stopping)
                service.leases.start(started.lease, round.run())
        finally:
            self._starting.difference_update(claims.lease_tokens)
        return [name not in claims.agents_to_retry for name in names]

    async def _commit_claims(
        self, claims: ClaimTransaction, project: str, names: list[str]
    ) -> Project:
        try:
            async with self._service.transaction(project, woken=names, lock_project=False) as tx:
                await claims.advance_agents(tx)
        except DatabaseUnavailableError:
            # The commit may have succeeded although its reply was lost. If the leases exist, it
            # did, and this engine must run the rounds.
            tokens, database = claims.lease_tokens, self._service.database
            if not tokens or not await database.read(lambda db: leases.still_held(db, tokens)):
                raise
        return tx.project
