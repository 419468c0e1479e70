"""Finds the forge (GitHub, GitLab or Gitea) that hosts a repository, when a run needs one."""

import asyncio
from dataclasses import replace

from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.git.command import GitError
from wakeful.git.remote import is_local
from wakeful.schemas.response_bodies import ProjectView
from wakeful.settings import Settings
from wakeful.settings.forge_address import TOKEN_VARIABLE, ForgeAddress, ForgeKind, forge_token
from wakeful_cli.client.repository import Repository, run_git, unmerged_commits
from wakeful_cli.output import hints


def find_forge(repository: Repository, settings: Settings) -> Repository:
    """Return the repository with its forge's address and kind filled in, and check the token.

    If the settings need a forge, it is an error to find none. Otherwise a forge is only looked for
    when the repository is named by an HTTP URL and a token is set, and the repository is returned
    unchanged if there is none.
    """
    needed = settings.needs_forge
    named_by_url = repository.remote.startswith(("http://", "https://"))
    if not needed and not (named_by_url and forge_token()):
        return repository
    origin = _origin_url(repository) if is_local(repository.remote) else repository.remote
    try:
        address = ForgeAddress.of(origin, settings.forge_url)
    except InvalidError:
        if needed:
            raise
        return repository
    if not forge_token():
        raise InvalidError(
            f"{TOKEN_VARIABLE} is not set. Set it to a token of {address.root} that may write to "
            f"{address.repository}: its code, issues, pull requests and commit statuses."
        )
    kind = asyncio.run(_verify_forge(address, settings.forge))
    if kind is None and needed:
        raise InvalidError(
            f"{address.root} does not look like GitHub, GitLab or Gitea. Name its kind with "
            "--forge, or its front page with --forge-url."
        )
    if kind is None:
        return repository
    alias = repository.alias or repository.remote
    return replace(repository, remote=address.remote, forge=address, kind=kind, alias=alias)


def check_work_is_merged(project: ProjectView) -> None:
    """Raise if the project's target has unmerged commits.

    Call this before a project moves from a folder to its forge. The forge has no copy of the
    target, so that work would be left behind.
    """
    if unmerged_commits(project):
        raise ConflictError(
            f"{project.target} in {project.repo} has work that is not on the forge. Merge it with "
            f"`{hints.command('merge')}` and push it, or discard it with "
            f"`{hints.command('sync', '--reset')}`."
        )


async def _verify_forge(address: ForgeAddress, configured: ForgeKind | None) -> ForgeKind | None:
    """Check that the forge accepts the token, and return its kind, or None if it is unknown."""
    from wakeful import forges

    if kind := configured or await forges.detect(address.root):
        forge = forges.connect(kind, address, forge_token())
        try:
            await forge.verify()
        finally:
            await forge.close()
    return kind


def _origin_url(repository: Repository) -> str:
    """Return the URL of the repository's only remote, or else of the one named origin."""
    folder = repository.folder
    try:
        names = run_git(folder, "remote").split("\n")
        return run_git(folder, "remote", "get-url", "--", names[0] if len(names) == 1 else "origin")
    except GitError:
        raise InvalidError(
            f"{folder} has no remote named origin, so its forge is not known. Add one, or name "
            "the repository with --repo URL."
        ) from None
