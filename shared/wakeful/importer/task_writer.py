"""Stores what tasks ask for: their text, order and dependencies. Transitions own their state."""

from collections.abc import Sequence

from wakeful.db import importing
from wakeful.db.importing import ResolvedTask
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import Event, Wake
from wakeful.importer import agent_pool


async def save_tasks(
    tx: UnitOfWork, new: Sequence[ResolvedTask], changed: Sequence[ResolvedTask] = ()
) -> None:
    """Add the new tasks, update the changed ones, and wake the agents that can claim them.

    The caller must have locked the changed tasks.
    """
    entries = [*new, *changed]
    if not entries:
        return
    modules = sorted({entry.task.module for entry in entries})
    await agent_pool.add_missing_agents(tx, modules)
    await importing.insert_tasks(tx.db, tx.project.id, new)
    keys = list({key for entry in entries for key in (entry.key, *entry.after)})
    ids = await importing.find_task_ids(tx.db, tx.project.id, keys)
    edges = {(ids[entry.key], ids[key]) for entry in entries for key in entry.after}
    if changed:
        await importing.update_tasks(tx.db, changed, ids)
        edges -= await importing.prune_dependencies(
            tx.db, [ids[entry.key] for entry in changed], edges
        )
    await importing.insert_dependencies(tx.db, edges)
    await tx.refresh_readiness(list(ids.values()))
    tx.record(*(Event("task.created", entry.task.title[:200], task=entry.key) for entry in new))
    tx.record(*(Event("task.updated", entry.task.title[:200], task=entry.key) for entry in changed))
    tx.wake(*(Wake("task.became_claimable", module=module) for module in modules))
