"""Finds or creates the project that belongs to a repository, and follows it when it moves."""

import re

from msgspec.structs import replace

from wakeful.db.connection import Connection
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.keys import reserve_unique_key
from wakeful.git.remote import check_address
from wakeful.schemas.request_bodies import NewProject
from wakeful.settings import Layers, parse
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


def apply_settings(layers: Layers, data: NewProject) -> Layers:
    """Return the layers with the registration's wakeful.toml and its other settings."""
    if data.file_settings is not None:
        layers = layers.with_file(parse(data.file_settings))
    return layers.patch(data.settings)


def preview(project: Project, data: NewProject) -> Project:
    """Return the project as this registration would leave it."""
    if data.default_branch:
        project = replace(project, default_branch=str(parse({"base": data.default_branch})["base"]))
    if data.alias:
        alias = check_address(data.alias)
        aliases = (*(other for other in project.aliases if other != alias), alias)
        project = replace(project, remote=check_address(data.repo), aliases=aliases)
    return replace(project, layers=apply_settings(project.layers, data))


async def move(tx: UnitOfWork, old: str, new: str) -> None:
    """Replace a folder among the project's addresses. Repeating this is harmless.

    The old path is forgotten, since another repository may take its place.
    """
    for entry in await registry.list_entries(tx.db):
        if new in (entry.remote, *entry.aliases):
            if entry.name == tx.project.name:
                return
            raise ConflictError(f'{new} is already the project "{entry.name}".')
    if old not in (tx.project.remote, *tx.project.aliases):
        raise ConflictError(f"{old} is not a folder of {tx.project.name}.")
    await registry.replace_address(tx.db, tx.project.id, old, new)
    message = f"The repository has moved from {old} to {new}."
    tx.record(Event("repository.moved", message, data={"old": old, "new": new}))
