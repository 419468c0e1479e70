"""The `bundles` table, which stores commits so that any host can restore them."""

from contextlib import suppress
from functools import partial
from uuid import UUID

from wakeful.db.connection import Connection, Database
from wakeful.domain import change_size
from wakeful.domain.model import Sha
from wakeful.git.command import GitError
from wakeful.git.mirror import Bundle, Mirror


async def save(db: Connection, project: UUID, bundle: Bundle, patch: bytes | None = None) -> None:
    await db.execute(
        "INSERT INTO bundles VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
        project,
        bundle.commit,
        bundle.prerequisite,
        bundle.data,
        patch,
        None if patch is None else change_size.measure(patch),
    )


async def restore(database: Database, project: UUID, mirror: Mirror, commit: Sha) -> None:
    """Make sure that the mirror has the commit.

    Each bundle needs an earlier commit, so this follows the chain back to one that the mirror or
    the remote has.
    """
    await mirror.ensure()
    chain: list[Bundle] = []
    fetched = False
    while not await mirror.has_commit(commit):
        if bundle := await database.read(partial(_load, project=project, commit=commit)):
            chain.append(bundle)
            commit = bundle.prerequisite
        elif not fetched:
            await mirror.fetch()
            fetched = True
        else:
            with suppress(GitError):
                await mirror.fetch_commit(commit)
                break
            raise GitError(
                f"The saved work builds on {commit[:10]}, which {mirror.remote} no longer has. "
                "`wakeful task diff` still shows it, and `task unblock --fresh` starts anew."
            )
    for bundle in reversed(chain):
        await mirror.unbundle(bundle)


async def _load(db: Connection, project: UUID, commit: Sha) -> Bundle | None:
    query = "SELECT commit, prerequisite, data FROM bundles WHERE project = $1 AND commit = $2"
    row = await db.fetchrow(query, project, commit)
    return Bundle(*row.values()) if row else None
