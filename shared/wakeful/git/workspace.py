"""The workspace: the folder in which a host keeps each project's mirror and checkouts."""

import socket
import uuid
from contextlib import suppress
from pathlib import Path

from wakeful.domain.model import Project, Sha
from wakeful.foundation.errors import WakefulError
from wakeful.git.mirror import Mirror
from wakeful.git.remote import find_base_problem
from wakeful.settings import Settings


class Workspace:
    """Creates the workspace folder, and locates each project's files in it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        # Making a link is atomic, so replicas that start together agree on the name.
        with suppress(FileExistsError):
            (folder / "host").symlink_to(f"{socket.gethostname()}/{uuid.uuid4().hex[:8]}")
        self.host = str((folder / "host").readlink())
        """Identifies the workspace to every process that uses its folder, across restarts."""

    def mirror(self, project: Project) -> Mirror:
        path = self.folder / str(project.id) / "mirror.git"
        settings = project.settings
        sources = (project.remote, project.forge, project.user_repository)
        base = settings.base or project.default_branch
        return Mirror(path, *sources, base=base, sandbox=settings.sandbox)

    def worktrees(self, project: uuid.UUID) -> Path:
        """Return the folder that holds the checkouts in which coders work."""
        return self.folder / str(project) / "worktrees"

    def checkouts(self, project: uuid.UUID) -> Path:
        """Return the folder that holds the checkouts in which gates run."""
        return self.folder / str(project) / "checkouts"

    def projects(self) -> list[uuid.UUID]:
        """Return the id of every project that has a folder here."""
        return [uuid.UUID(path.name) for path in self.folder.glob("????????-*-*-*-????????????")]


def resolve_base(project: Project, settings: Settings, heads: dict[str, Sha]) -> tuple[str, Sha]:
    """Return the name and tip of the project's base branch, given the remote's branch tips."""
    name = settings.base or project.default_branch
    name = name or next((usual for usual in ("main", "master") if usual in heads), None)
    if name is None:
        raise WakefulError(f"{project.remote} has no main or master branch. Set base to yours.")
    if name == settings.target:
        raise WakefulError(
            f"base and target are both {name}. They must differ, because Wakeful never moves base."
        )
    if problem := find_base_problem(project.remote, name, heads):
        raise WakefulError(problem)
    return name, heads[name]
