"""Finds or creates the project that belongs to a repository."""

import re

from wakeful.db.connection import Connection
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.keys import reserve_unique_key
from wakeful_api.queries import registry


async def register(db: Connection, remote: str, wanted: str | None, alias: str | None) -> str:
    """Return the name of the repository's project, and create the project if there is none.

    `wanted` is the name that the user asked for. `alias` is another address of the same repository,
    such as a clone's folder. A project registered under it moves to `remote`.
    """
    entries = await registry.lock_registry(db)
    remotes = {entry.name: entry.remote for entry in entries}

    def find_name(address: str | None) -> str | None:
        return next((e.name for e in entries if address in (e.remote, *e.aliases)), None)

    name = find_name(remote)
    if (earlier := find_name(alias)) and name not in (None, earlier):
        raise ConflictError(
            f'{alias} is the project "{earlier}", and {remote} is "{name}". Remove one of the two, '
            "with `wakeful project remove NAME`."
        )
    name = name or earlier
    if name and wanted not in (None, name):
        raise ConflictError(f'{remote} is already the project "{name}".')
    if name is None and wanted in remotes:
        raise ConflictError(f'The project "{wanted}" is another repository: {remotes[wanted]}.')
    if name is None:
        folder = re.split(r"[/:]", remote.rstrip("/"))[-1].removesuffix(".git")
        slug = re.sub(r"[^a-z0-9_]+", "-", folder.lower())[:56].strip("-")
        name = wanted or reserve_unique_key(slug or "project", set(remotes))
        await registry.insert_project(db, name, remote, paused="It has not been activated yet.")
    if alias and not await registry.move_project(db, name, remote, alias):
        raise ConflictError(f"{name} has tasks under way. Let them end first.")
    return name
