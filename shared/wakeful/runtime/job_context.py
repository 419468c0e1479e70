"""The context of a job, which is a round, a review or a step of delivery."""

import asyncio
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from wakeful.db import bundles, events
from wakeful.db.leased import LeasedDatabase
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project, Sha
from wakeful.domain.transitions.transition import Event
from wakeful.git.mirror import Mirror
from wakeful.git.remote import is_missing
from wakeful.git.workspace import Workspace
from wakeful.runtime.background_tasks import BackgroundTasks

SEARCH_SECONDS = 1.0
"""How often a job looks for a repository that is missing."""


@dataclass
class JobContext:
    """What one job works with: its project, its git mirror, and the database under its lease."""

    project: Project
    """The project as it was when the job began, except that it follows a moved repository."""
    database: LeasedDatabase
    workspace: Workspace
    cleanup_tasks: BackgroundTasks
    """Runs clean-up that the job need not wait for."""

    @cached_property
    def mirror(self) -> Mirror:
        return self.workspace.mirror(self.project)

    async def restore(self, *commits: Sha) -> None:
        """Make sure that the mirror has these commits, loading them from Postgres or the remote."""
        for commit in commits:
            await bundles.restore(self.database.unfenced, self.project.id, self.mirror, commit)

    async def find_repository(self) -> bool:
        """Return whether the repository is there, after following it if its folder has moved.

        If it is missing, an event says so, at most once an hour.
        """
        if not is_missing(self.project.remote):
            return True

        async def look_up(tx: UnitOfWork) -> str:
            remote = tx.project.remote
            message = (
                f"{remote} is gone, so work waits. If you moved it, run `wakeful status` in its "
                "new folder."
            )
            missing = Event("repository.missing", message)
            if is_missing(remote) and not await events.is_recent(tx.db, tx.project.id, missing):
                tx.record(missing)
            return remote

        remote = await self.database.write(look_up, lock_project=True)
        self.project = replace(self.project, remote=remote)
        self.mirror.follow_move(remote)
        return not is_missing(remote)

    async def wait_for_repository(self) -> None:
        """Wait until `find_repository` succeeds. A moved folder is no fault of a task's."""
        while not await self.find_repository():
            await asyncio.sleep(SEARCH_SECONDS)
