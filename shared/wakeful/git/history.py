"""Reads history, and lists the commits that the target has and base lacks."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.text import one_line
from wakeful.git.command import decode_line, split_fields
from wakeful.git.mirror import Mirror

LOG = ("log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%P%n%an%n%ae%n%aI%n%B")
"""The command whose output `parse_log` reads."""

# `git merge --squash` indents the messages that it quotes, and forges put bullets before them.
_TRAILER = re.compile(r"^[ \t*]*(Wakeful-(?:Task|Revert|Merge): \S+)[ \t\r]*$", re.MULTILINE)


class Commit(Struct, frozen=True):
    """A commit as `git log` reports it."""

    sha: Sha
    parents: list[Sha]
    author: dict[str, str]
    """The GIT_AUTHOR_ variables that give another commit the same author and date."""
    message: str

    @property
    def trailers(self) -> list[str]:
        """The Wakeful-Task, Wakeful-Revert and Wakeful-Merge lines of the message."""
        return _TRAILER.findall(self.message)

    @property
    def keys(self) -> list[str]:
        """The keys of the tasks whose work this commit holds."""
        return [t.split()[1] for t in self.trailers if t.startswith("Wakeful-Task:")]

    @property
    def task(self) -> str | None:
        """The task's key, if the commit holds the work of one task and nothing else."""
        return self.keys[0] if len(self.keys) == len(self.trailers) == 1 else None

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


async def own_commits(mirror: Mirror, tip: Sha, bases: Sequence[Sha]) -> list[Commit]:
    """Return the commits that `tip` has and none of `bases` has, oldest first.

    If a person has merged base into the target, only that merge records how its conflicts were
    resolved. So it replaces all the commits before it: it is returned as one change on top of the
    base that it merged, and it carries their trailers.
    """
    excluded = [f"^{base}" for base in bases]
    own: list[Commit] = []
    for commit in await log(mirror, "--first-parent", "--reverse", tip, *excluded):
        merged = commit.parents[1] if len(commit.parents) > 1 else None
        if merged and not await mirror.git("rev-list", "-n1", merged, *excluded):
            trailers = "\n".join(trailer for earlier in own for trailer in earlier.trailers)
            trailers = f"{trailers}\nWakeful-Merge: {commit.sha}".lstrip()
            message = f"{commit.message.rstrip()}\n\n{trailers}\n"
            own = [replace(commit, parents=[merged], message=message)]
        elif commit.parents:
            own.append(commit)
    return own


async def log(mirror: Mirror, *arguments: str) -> list[Commit]:
    """Return the commits that `git log` lists for these arguments."""
    return parse_log(await mirror.git(*LOG, *arguments, "--"))


def parse_log(listing: bytes) -> list[Commit]:
    commits = []
    for entry in split_fields(listing):
        sha, parents, name, email, date, message = entry.split("\n", 5)
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
        commits.append(Commit(sha, parents.split(), author, message))
    return commits


async def recent_commits(mirror: Mirror, tip: Sha, count: int) -> list[Commit]:
    """Return the latest commits that people wrote, newest first. Merges are left out."""
    commits = await log(mirror, "--no-merges", "-n200", tip)
    return [commit for commit in commits if not commit.trailers][:count]


async def recent_subjects(mirror: Mirror, tip: Sha, count: int = 8) -> list[str]:
    """Return a few subjects that show the project's convention, each as one short line."""
    return [one_line(c.subject)[:120] for c in await recent_commits(mirror, tip, count)]


async def merge_base(mirror: Mirror, one: Sha, other: Sha) -> Sha | None:
    """Return the best common ancestor of two commits, or None if they have none."""
    return decode_line(await mirror.git("merge-base", one, other, accept=(0, 1))) or None
