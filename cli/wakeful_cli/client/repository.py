"""Locates the user's repository and reads from it with git, without the stack."""

import asyncio
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import is_storable, storable
from wakeful.git import remote as remotes
from wakeful.git.command import GitError, decode_line, git
from wakeful.schemas.response_bodies import ProjectView
from wakeful.settings import Layers, Stored, read_file
from wakeful.settings.forge_address import ForgeAddress, ForgeKind
from wakeful_cli.launcher import programs
from wakeful_cli.output.hints import bare_command

if TYPE_CHECKING:
    from wakeful.git.mirror import Mirror

SETTINGS_FILE = "wakeful.toml"


def run_git(folder: Path, *arguments: str) -> str:
    """Run git with the user's own configuration, and return its output."""
    return decode_line(asyncio.run(git(*arguments, cwd=folder, as_user=True)))


@dataclass(frozen=True)
class Repository:
    """A repository that the user named, or the one around the current folder."""

    remote: str
    """What the services fetch from: an absolute path, or a URL."""
    checkout: Path | None = None
    """The root of the user's working tree, if there is one."""
    forge: ForgeAddress | None = None
    kind: ForgeKind | None = None
    alias: str | None = None
    """How the user named a repository on a forge: a clone's path, or another form of its URL."""
    git_directory: Path | None = None
    """The git directory that all its worktrees share, if the repository is a folder."""

    @property
    def folder(self) -> Path:
        return self.checkout or Path(self.remote)

    @cached_property
    def default_branch(self) -> str:
        try:
            return asyncio.run(remotes.default_branch(self.remote, self.forge))
        except GitError as error:
            raise InvalidError(str(error)) from None

    def branches(self) -> list[str]:
        """Return the names of the branches, or raise if there are none."""
        try:
            branches = asyncio.run(remotes.list_branches(self.remote, self.forge))
        except GitError as error:
            raise InvalidError(str(error)) from None
        if not branches:
            raise InvalidError(f"{self.remote} has no commits on any branch. Make a first commit.")
        return branches

    def resolve_base(self, base: str | None) -> str:
        """Return the base branch: the given one if it exists, or the default branch for None."""
        if base is None:
            return self.default_branch
        if problem := remotes.find_base_problem(self.remote, base, self.branches()):
            raise InvalidError(problem)
        return base

    def validate_for_run(self, flags: Stored) -> Stored:
        """Check the branches and settings for a run with these flags, and return wakeful.toml's."""
        self.branches()
        file = self.file_settings(Layers(activation=flags).resolve().base)
        if base := Layers(file=file, activation=flags).resolve().base:
            self.resolve_base(base)
        return file

    def file_settings(self, base: str | None = None) -> Stored:
        """Read wakeful.toml from the checkout, or from the base branch if there is no checkout."""
        if self.checkout is None:
            with self.shallow_mirror(self.resolve_base(base)) as (mirror, commit):
                if SETTINGS_FILE not in asyncio.run(mirror.files(commit)):
                    return {}
                return read_file(asyncio.run(mirror.read(commit, SETTINGS_FILE)))
        try:
            return read_file((self.checkout / SETTINGS_FILE).read_bytes())
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise InvalidError(f"Cannot read {error.filename}: {error.strerror}.") from None

    @contextmanager
    def shallow_mirror(self, branch: str) -> Iterator[tuple["Mirror", Sha]]:
        """Clone the branch's tip into a temporary folder, and yield that mirror and the commit.

        The caller may put other files beside the mirror. They are deleted with it.
        """
        # Imported late: it loads the services' logging, which most commands do not need.
        from wakeful.git.mirror import Mirror

        with tempfile.TemporaryDirectory(prefix="wakeful-", ignore_cleanup_errors=True) as folder:
            mirror = Mirror(Path(folder).resolve() / "mirror.git", self.remote, self.forge)
            yield mirror, asyncio.run(mirror.clone_tip(branch))

    def source_name(self, file: Path) -> str:
        """Return the name that identifies a backlog file, whatever the current folder is.

        It is the path from the checkout's root, or the absolute path of a file outside the
        checkout.
        """
        absolute = file.resolve()
        inside = self.checkout is not None and absolute.is_relative_to(self.checkout)
        return storable(str(absolute.relative_to(str(self.checkout)) if inside else absolute))


def locate(place: str | None, *, suggest_init: bool = False) -> Repository:
    """Return the repository at a path or URL, or the one around the current folder.

    With `suggest_init`, the error for a folder that is no repository suggests `git init`.
    """
    if shutil.which("git") is None:
        programs.ensure_installed([programs.GIT])
    if place and remotes.URL.match(place) and not Path(place).exists():
        return Repository(remotes.check_address(place))
    try:
        folder = Path(place or ".").expanduser().resolve(strict=True)
    except (OSError, RuntimeError):
        raise InvalidError(f"{place or 'The current folder'} does not exist.") from None
    if not folder.is_dir():
        raise InvalidError(f"{folder} is a file. --repo takes a git repository's folder or URL.")
    if not is_storable(str(folder)):
        raise InvalidError(f"The path {folder} is not UTF-8. Rename the folder.")
    try:
        return _enclosing_repository(folder)
    except GitError as error:
        if "not a git repository" not in str(error):
            raise InvalidError(str(error)) from None
        listing = bare_command("project", "list")
        advice = f"name a project with --project. For their names, run: {listing}"
        if suggest_init:
            advice = f"run: {shlex.join(['git', 'init', str(folder)])}"
        raise InvalidError(
            f"{folder} is not a git repository. Go to one, name one with --repo, or {advice}"
        ) from None


def unmerged_commits(project: ProjectView) -> set[Sha] | None:
    """Return the target's commits that are not on base, or None if git cannot tell locally."""
    if not remotes.is_local(project.repo) or not Path(project.repo).is_dir():
        return None
    span = f"refs/heads/{project.base}..refs/heads/{project.target}"
    try:
        return set(run_git(Path(project.repo), "rev-list", span, "--").split())
    except GitError:
        return None


def _enclosing_repository(folder: Path) -> Repository:
    options = ("--is-inside-work-tree", "--path-format=absolute", "--git-dir", "--git-common-dir")
    inside, git_dir, common = run_git(folder, "rev-parse", *options).split("\n")[-3:]
    main = Path(common).parent if Path(common).name == ".git" else Path(common)
    if inside != "true":
        return Repository(str(main), git_directory=Path(common))
    checkout = Path(run_git(folder, "rev-parse", "--show-toplevel"))
    # Linked worktrees share their branches, the target among them, and so are one project.
    remote = checkout if git_dir == common else main
    return Repository(str(remote), checkout, git_directory=Path(common))
