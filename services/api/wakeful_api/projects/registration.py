"""Which project a repository is."""

import re

from wakeful.db.connection import Connection
from wakeful.db.tasks import IS_UNDER_WAY
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.keys import free_key
from wakeful.settings import Layers


async def register(db: Connection, remote: str, wanted: str | None, alias: str | None) -> str:
    """The name of the repository's project, which is made if there is none."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('wakeful.register'))")
    rows = await db.fetch("SELECT name, remote, aliases FROM projects")
    remotes: dict[str, str] = {row["name"]: row["remote"] for row in rows}

    def at(place: str | None) -> str | None:
        found = (r["name"] for r in rows if place == r["remote"] or place in r["aliases"])
        return next(found, None)

    name = at(remote)
    if (earlier := at(alias)) and name not in (None, earlier):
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
        name = wanted or free_key(slug or "project", set(remotes))
        await db.execute(
            "INSERT INTO projects (name, remote, layers, paused) VALUES ($1, $2, $3, $4)",
            *(name, remote, Layers(), "It has not been activated yet."),
        )
    if alias:
        await _move(db, name, remote, alias)
    return name


async def _move(db: Connection, name: str, remote: str, alias: str) -> None:
    (moving,) = await db.fetch(
        f"""SELECT remote <> $2 AND EXISTS (
               SELECT FROM tasks WHERE project = p.id AND {IS_UNDER_WAY})
           FROM projects p WHERE name = $1 FOR NO KEY UPDATE""",
        *(name, remote),
    )
    if moving[0]:
        raise ConflictError(f"{name} has tasks under way. Let them end first.")
    await db.execute(
        """UPDATE projects SET remote = $2, aliases = array_remove(aliases, $3::text) || $3::text
           WHERE name = $1""",
        *(name, remote, alias),
    )
