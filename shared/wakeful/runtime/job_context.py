"""The context of a job, which is a round, a review or a step of delivery."""

from dataclasses import dataclass
from functools import cached_property

from wakeful.db import bundles
from wakeful.db.leased import LeasedDatabase
from wakeful.domain.model import Project, Sha
from wakeful.git.mirror import Mirror
from wakeful.git.workspace import Workspace
from wakeful.runtime.background_tasks import BackgroundTasks


@dataclass(frozen=True)
class JobContext:
    """What one job works with: its project, its git mirror, and the database under its lease."""

    project: Project
    """The project as it was when the job began."""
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
