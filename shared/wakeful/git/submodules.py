"""Finds a commit's submodules, and keeps a mirror of each inside the project's mirror.

A submodule comes from the user's copy of it where there is one, and else from its URL.
"""

import hashlib
import os
import re
import shlex
from pathlib import Path

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.lru_cache import LruCache
from wakeful.git.command import GitError, split_fields
from wakeful.git.mirror import Mirror
from wakeful.git.remote import URL, is_local
from wakeful.git.user_config import UserConfig

_UNAVAILABLE = "unavailable"
"""The suffix of a file that says why a submodule is left empty."""


class Submodule(Struct, frozen=True):
    """A submodule of one commit."""

    path: str
    commit: Sha
    settings: dict[str, str]
    """Its name, and its settings in .gitmodules."""


_listings: LruCache[Sha, list[Submodule]] = LruCache()


async def list_submodules(mirror: Mirror, commit: Sha) -> list[Submodule]:
    """Return the commit's submodules. One that .gitmodules does not name has no settings."""

    async def find() -> list[Submodule]:
        entries = await mirror.store.entries(commit)
        by_name: dict[str, dict[str, str]] = {}
        if file := entries.get(".gitmodules"):
            query = ("config", f"--blob={file.id}", "--no-includes", "-z", "--list")
            # A file that git cannot read names no submodule, so they stay empty, as for the user.
            for entry in split_fields(await mirror.git(*query, accept=(0, 1, 128))):
                if match := re.fullmatch(r"submodule\.(.+)\.(path|url|update)\n(.*)", entry):
                    by_name.setdefault(match[1], {"name": match[1]})[match[2]] = match[3]
        by_path = {settings.get("path"): settings for settings in by_name.values()}
        links = {path: entry.id for path, entry in entries.items() if entry.mode == "160000"}
        return [Submodule(path, pinned, by_path.get(path, {})) for path, pinned in links.items()]

    return await _listings.get(commit, find)


async def mirror_submodule(parent: Mirror, submodule: Submodule) -> Mirror | None:
    """Return a mirror that has the submodule's commit, or None if its folder stays empty.

    It stays empty as it is in the user's clone, if they have not initialised it and it either has
    `update = none` or cannot be fetched.
    """
    if not (name := submodule.settings.get("name")):
        return None
    user = await parent.store.user_config()
    copy, url = _user_copy(user, submodule), _url(parent, user, submodule)
    update = user.get(f"submodule.{name}.update") or submodule.settings.get("update")
    if not copy and update == "none":
        return None
    (folder := parent.path / "modules").mkdir(exist_ok=True)
    unavailable = folder / f"{submodule.commit}.{_UNAVAILABLE}"
    if not copy and unavailable.exists():
        return None
    cause = "It has no URL that git may use."
    mirrors = []
    for source in filter(None, (copy, url)):
        path = folder / f"{hashlib.sha256(os.fsencode(source)).hexdigest()[:16]}.git"
        mirrors.append(Mirror(path, source, parent.forge, copy, sandbox=parent.sandbox))
        # A submodule has no base, and no task can move it.
        mirrors[-1].pinned = submodule.commit
        if await mirrors[-1].has_commit(submodule.commit):
            return mirrors[-1]
    for mirror in mirrors:
        try:
            await mirror.ensure()
            await mirror.fetch_commit(submodule.commit)
            await mirror.fetch()
            return mirror
        except WakefulError as error:
            cause = str(error)
    problem = f"The submodule {submodule.path} could not be fetched at {submodule.commit[:10]}"
    advice = "Run `git submodule update --init --recursive` in your clone."
    if not user.repository:
        opt_out = shlex.join(["git", "config", "--global", f"submodule.{name}.update", "none"])
        advice = f"Give this machine access to it, or leave it empty with `{opt_out}`."
    if copy or not user.repository:
        raise GitError(f"{problem}. {advice} {cause}")
    unavailable.write_bytes(os.fsencode(f"{problem}, so it stays empty. {advice} {cause}"))
    return None


def unavailable_files(mirror: Mirror) -> list[Path]:
    """Return the file for each submodule that is left empty. Deleting one has it fetched again."""
    return sorted(
        file
        for objects in mirror.object_folders()
        for file in objects.parent.glob(f"modules/*.{_UNAVAILABLE}")
    )


def resolve_url(url: str, parent_url: str) -> str:
    """Resolve a URL that starts with ./ or ../ against that of the repository around it."""
    if not url.startswith(("./", "../")):
        return url
    root, separator = parent_url.rstrip("/"), "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == ".." and (match := re.fullmatch(r"(.*)([/:])[^/:]*", root)):
            root, separator = match[1], match[2]
    return f"{root}{separator}{url}"


def _user_copy(user: UserConfig, submodule: Submodule) -> str | None:
    """Return the user's checkout of the submodule, or the git directory that one has left."""
    if not user.repository or not user.git_directory:
        return None
    if (user.repository / submodule.path / ".git").exists():
        return str(user.repository / submodule.path)
    name = submodule.settings["name"]
    kept = Path(f"{user.git_directory}/modules/{name}")
    return str(kept) if ".." not in Path(name).parts and (kept / "HEAD").exists() else None


def _url(parent: Mirror, user: UserConfig, submodule: Submodule) -> str | None:
    if configured := user.get(f"submodule.{submodule.settings['name']}.url"):
        return configured
    parent_url = (is_local(parent.remote) and user.remote_url()) or parent.remote
    url = resolve_url(submodule.settings.get("url", ""), parent_url)
    if is_local(url) or url.startswith("file:"):
        # As in git, a committed file cannot by itself have another folder of this machine read.
        return url if user.get("protocol.file.allow") == "always" else None
    return url if URL.match(url) and not re.match(r"[\w+.-]+::", url) else None
