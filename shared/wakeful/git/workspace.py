"""One host's folder for git: a mirror, worktrees and checkouts for each project."""

import socket
import uuid
from contextlib import suppress
from pathlib import Path

from wakeful.domain.model import Project, Sha
from wakeful.foundation.errors import WakefulError, did_you_mean
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings


class Workspace:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        # A link is made whole or not at all, so replicas that start together agree on the name.
        with suppress(FileExistsError):
            (folder / "host").symlink_to(f"{socket.gethostname()}/{uuid.uuid4().hex[:8]}")
        self.host = str((folder / "host").readlink())
        """The same for all processes that share this folder, across restarts."""

    def mirror(self, project: Project) -> Mirror:
        return Mirror(self.folder / str(project.id) / "mirror.git", project.remote, project.forge)

    def worktrees(self, project: uuid.UUID) -> Path:
        return self.folder / str(project) / "worktrees"

    def checkouts(self, project: uuid.UUID) -> Path:
        return self.folder / str(project) / "checkouts"

    def projects(self) -> list[uuid.UUID]:
        return [uuid.UUID(path.name) for path in self.folder.glob("????????-*-*-*-????????????")]


def base_of(project: Project, settings: Settings, heads: dict[str, Sha]) -> tuple[str, Sha]:
    """Base's name and tip, among the remote's branches."""
    name = settings.base or project.default_branch
    name = name or next((usual for usual in ("main", "master") if usual in heads), None)
    if name is None:
        raise WakefulError(f"{project.remote} has no main or master branch. Name yours as base.")
    if name == settings.target:
        raise WakefulError(f"base and target are both {name}, and only a person may move base.")
    if name not in heads:
        advice = did_you_mean(name, heads)
        raise WakefulError(f'{project.remote} has no branch "{name}" to use as base.{advice}')
    return name, heads[name]
