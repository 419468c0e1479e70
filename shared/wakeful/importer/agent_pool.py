"""Adds agents to a project's modules, and keeps them in line with its settings."""

from collections.abc import Collection

from wakeful.db import agent_pool as queries
from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Limits
from wakeful.domain.transitions import user_actions, verdicts
from wakeful.domain.transitions.transition import Event, Wake
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.text import quote
from wakeful.settings import Settings
from wakeful.settings.catalogue import CHOICES_OF_CODER

_PROVIDER_SETTINGS = (*CHOICES_OF_CODER, "model", "model_url", "fallback", "escalate")


async def add_missing_agents(tx: UnitOfWork, modules: Collection[str]) -> None:
    """Add the agents that these modules lack. A paused project gets none until it is activated."""
    if tx.project.paused is not None:
        return
    settings = tx.project.settings
    vacancies = await queries.list_vacancies(tx.db, tx.project.id, modules, settings.agents)
    for module, ordinal in vacancies:
        await _add_agent(tx, module, ordinal, Limits.of(settings), by_hand=False)


async def parallelize(tx: UnitOfWork, module: str) -> str:
    """Add an agent with the limits of the module's first agent, and return its name."""
    pool = await queries.list_module_agents(tx.db, tx.project.id, module)
    if not pool:
        raise ConflictError(f"The module {quote(module)} has no agent yet. Activate the project.")
    return await _add_agent(tx, module, pool[-1].ordinal + 1, pool[0].agent.limits, by_hand=True)


async def apply_settings(tx: UnitOfWork, before: Settings, *, activating: bool) -> set[str]:
    """Apply changed settings to every agent, and add the agents that are now missing.

    Return the modules that have agents or unfinished tasks.
    """
    settings = tx.project.settings
    pool = await queries.lock_agents(tx.db, tx.project.id)
    transition = user_actions.activate if activating else user_actions.configure
    new_provider = any(getattr(before, n) != getattr(settings, n) for n in _PROVIDER_SETTINGS)
    limits, changes = Limits.of(settings), []
    for member in pool:
        surplus = member.ordinal > settings.agents and not member.by_hand
        changes.append(transition(member.agent, limits, surplus=surplus, new_provider=new_provider))
    if new_provider or before.review != settings.review:
        postponed = await tasks.lock_postponed_reviews(tx.db, tx.project.id)
        changes += map(verdicts.resume_review, postponed)
    await tx.apply(*changes)
    modules = await queries.list_unfinished_modules(tx.db, tx.project.id)
    modules |= {member.agent.module for member in pool}
    await add_missing_agents(tx, modules)
    return modules


async def _add_agent(
    tx: UnitOfWork, module: str, ordinal: int, limits: Limits, *, by_hand: bool
) -> str:
    name = f"dev-{module}" if ordinal == 1 else f"dev-{module}-{ordinal}"
    slot = (module, ordinal)
    # The first agent of the module "web-2" and the second agent of "web" would share a name.
    while not await queries.insert_agent(tx.db, tx.project.id, name, slot, limits, by_hand):
        name += "_"
    tx.record(Event("dev.started", f"Works on the module {module}.", name))
    tx.wake(Wake("agent.woken", name))
    return name
