"""Puts a project's settings in force, and lets its agents claim."""

from msgspec.structs import replace

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import WAKE_GATES, Event
from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.settings import Layers
from wakeful_api.projects import agent_pool


async def activate(tx: UnitOfWork, layers: Layers, *, expecting: bool = False) -> None:
    """Harmless on an active project: it makes no second agent, and idle ones look again.

    A project with no tasks gets an agent for `main`, unless it is `expecting` some.
    """
    was_paused, before = tx.project.paused is not None, tx.project.settings
    await check(tx, layers)
    await tx.update_project(
        replace(tx.project, layers=layers, paused=None, cannot_follow=None, gate_faults=0)
    )
    if tx.project.settings.opens_pull_requests and tx.project.forge is None:
        raise InvalidError(
            f"{tx.project.remote} is a folder, and pull requests need a forge. Register the "
            "forge's URL, as `wakeful run --deliver pr` does in a clone."
        )
    if tx.project.forge:
        # Much may have been merged or reviewed since the last look, and the token may be new.
        query = "UPDATE projects SET forge_due = '-infinity', landing_waits = NULL WHERE id = $1"
        await tx.db.execute(query, tx.project.id)
        tx.wake(WAKE_GATES)
    tx.record(Event("project.activated", "Activated." if was_paused else "Activated again."))
    if not await agent_pool.restaff(tx, before, activating=True) and not expecting:
        await agent_pool.staff(tx, ["main"])


async def configure(tx: UnitOfWork, layers: Layers) -> None:
    """Put changed settings in force, from each agent's next outcome on."""
    await check(tx, layers)
    if layers != tx.project.layers:
        before = tx.project.settings
        await tx.update_project(replace(tx.project, layers=layers))
        await agent_pool.restaff(tx, before, activating=False)


async def check(tx: UnitOfWork, layers: Layers) -> None:
    """Refuse settings that the project cannot take on."""
    check_branches(layers, tx.project.default_branch)
    old, new, default = tx.project.settings, layers.resolve(), tx.project.default_branch
    same_base = (old.base or default) == (new.base or default)
    if not old.opens_pull_requests or (new.opens_pull_requests and same_base):
        return
    # Open pull requests hold base's commits, and work that the target would lack.
    query = """SELECT count(*) FROM pulls WHERE project = $1 AND state = 'open'
               AND (revision IS NOT NULL OR pushing IS NOT NULL)"""
    if count := await tx.db.fetchval(query, tx.project.id):
        raise ConflictError(
            f"{'deliver' if same_base else 'base'} cannot change while tasks have open pull "
            f"requests, as {count:,} do. Merge or close them, and run `wakeful sync`."
        )


def check_branches(layers: Layers, default_branch: str | None) -> None:
    settings = layers.resolve()
    if settings.target == (settings.base or default_branch):
        raise InvalidError(f"base and target are both {settings.target}. Only a person moves base.")
