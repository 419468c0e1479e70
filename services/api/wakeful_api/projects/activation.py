"""Puts a project's settings in force, and lets its agents claim tasks."""

from collections.abc import Mapping

from msgspec.structs import replace

from wakeful.db import outages, pulls, suite_locks, targets, task_sources
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.issues import followed_sources
from wakeful.domain.setting_problems import (
    find_replaced_coder,
    find_setting_problems,
)
from wakeful.domain.transitions import projects
from wakeful.domain.transitions.transition import WAKE_GATES, Event
from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.importer import agent_pool
from wakeful.settings import Layers
from wakeful.settings.parsing import find


async def activate(tx: UnitOfWork, layers: Layers, *, expecting: bool = False) -> None:
    """Activate the project with these settings.

    Repeating this is harmless: it adds no second agent, and idle agents check for tasks again. A
    project with no tasks gets an agent for `main`, unless it is `expecting` an import.
    """
    was_paused, before = tx.project.paused is not None, tx.project.settings
    await check(tx, layers)
    await tx.apply(projects.activate(replace(tx.project, layers=layers)))
    await suite_locks.forget_clash(tx.db, tx.project.id)
    if await targets.request_rebuild(tx.db, tx.project.id):
        tx.wake(WAKE_GATES)
    if tx.project.settings.opens_pull_requests and tx.project.forge is None:
        raise InvalidError(
            f"{tx.project.remote} is a folder, and pull requests need a forge."
        ).with_cli_hint("Register the forge's URL, as `wakeful run --deliver pr` does in a clone.")
    await _poll_sources(tx, reimport=True)
    expecting = expecting or bool(followed_sources(tx.project.settings))
    tx.record(Event("project.activated", "Activated." if was_paused else "Activated again."))
    if not await agent_pool.apply_settings(tx, before, activating=True) and not expecting:
        await agent_pool.add_missing_agents(tx, ["main"])
    await outages.forget_lasting(tx.db, tx.project.id)


async def configure(tx: UnitOfWork, layers: Layers) -> None:
    """Store changed settings. Each agent uses them from its next outcome on."""
    await check(tx, layers)
    if layers != tx.project.layers:
        before = tx.project.settings
        await tx.update_project(replace(tx.project, layers=layers))
        await agent_pool.apply_settings(tx, before, activating=False)
        await _poll_sources(tx, reimport=tx.project.settings.follow_issues)


async def change_settings(tx: UnitOfWork, written: Mapping[str, object]) -> list[str]:
    """Set these settings in every layer, and return what is wrong with them. None resets one."""
    before, names = tx.project.layers, sorted({find(name).name for name in written})
    await configure(tx, before.patch(written))
    if tx.project.layers != before:
        # Record only the names, because the values may be secret.
        tx.record(Event("project.configured", f"Set {', '.join(names)}.", data={"settings": names}))
    problems = find_setting_problems(tx.project, names, tx.now)
    return problems + find_replaced_coder(before, tx.project.layers, names)


async def _poll_sources(tx: UnitOfWork, *, reimport: bool) -> None:
    followed = followed_sources(tx.project.settings)
    if await task_sources.poll_at_once(tx.db, tx.project.id, followed, reimport=reimport):
        tx.wake(WAKE_GATES)


async def check(tx: UnitOfWork, layers: Layers, default_branch: str | None = None) -> None:
    """Raise an error if the project cannot change to these settings now."""
    check_branches(layers, default_branch or tx.project.default_branch)
    old, new, default = tx.project.settings, layers.resolve(), tx.project.default_branch
    same_base = (old.base or default) == (new.base or default)
    if not old.opens_pull_requests or (new.opens_pull_requests and same_base):
        return
    # Open pull requests contain base's commits, and work that the target would lack.
    if count := await pulls.count_pushed(tx.db, tx.project.id):
        raise ConflictError(
            f"{'deliver' if same_base else 'base'} cannot change while tasks have open pull "
            f"requests, as {count:,} do. Merge or close them."
        ).with_cli_hint("Then run `wakeful sync`.")


def check_branches(layers: Layers, default_branch: str | None) -> None:
    """Raise InvalidError if the settings name one branch as both base and target."""
    settings = layers.resolve()
    if settings.target == (settings.base or default_branch):
        raise InvalidError(f"base and target are both {settings.target}. Only a person moves base.")
