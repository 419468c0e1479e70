"""Which agents a project has."""

from collections.abc import Collection

from msgspec.structs import astuple

from wakeful.db import agents
from wakeful.db.tasks import IS_OVER
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Limits
from wakeful.domain.transitions import user_actions
from wakeful.domain.transitions.transition import Event, Wake
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.text import quote, storable
from wakeful.settings import Settings
from wakeful.settings.reading import CHOICES_OF_CODER

_PROVIDER = (*CHOICES_OF_CODER, "model", "model_url")


async def staff(tx: UnitOfWork, modules: Collection[str]) -> None:
    """Give these modules their agents, in an active project."""
    if tx.project.paused is not None:
        return
    settings = tx.project.settings
    missing = await tx.db.fetch(
        """SELECT module, ordinal FROM unnest($2::text[]) module, generate_series(1, $3) ordinal
           EXCEPT SELECT module, ordinal FROM agents WHERE project = $1 ORDER BY 1, 2""",
        tx.project.id,
        list(modules),
        settings.agents,
    )
    for module, ordinal in missing:
        await _add(tx, module, ordinal, Limits.of(settings), by_hand=False)


async def parallelize(tx: UnitOfWork, module: str) -> str:
    """Add an agent with its base agent's limits, and return its name."""
    rows = await tx.db.fetch(
        "SELECT * FROM agents WHERE project = $1 AND module = $2 ORDER BY ordinal",
        tx.project.id,
        storable(module),
    )
    if not rows:
        raise ConflictError(f"The module {quote(module)} has no agent yet. Activate the project.")
    limits = agents.of_row(rows[0]).limits
    return await _add(tx, module, rows[-1]["ordinal"] + 1, limits, by_hand=True)


async def restaff(tx: UnitOfWork, before: Settings, *, activating: bool) -> set[str]:
    """After a change of settings. Returns the modules that have agents or tasks."""
    settings = tx.project.settings
    rows = await tx.db.fetch(
        "SELECT * FROM agents WHERE project = $1 ORDER BY id FOR UPDATE", tx.project.id
    )
    step = user_actions.activate if activating else user_actions.configure
    limits = Limits.of(settings)
    new_provider = any(getattr(before, name) != getattr(settings, name) for name in _PROVIDER)
    changes = [
        step(
            agents.of_row(row),
            limits,
            surplus=row["ordinal"] > settings.agents and not row["by_hand"],
            new_provider=new_provider,
        )
        for row in rows
    ]
    await tx.apply(*changes)
    found = await tx.db.fetch(
        f"SELECT DISTINCT module FROM tasks WHERE project = $1 AND NOT {IS_OVER}", tx.project.id
    )
    modules = {row["module"] for row in [*found, *rows]}
    await staff(tx, modules)
    return modules


async def _add(tx: UnitOfWork, module: str, ordinal: int, limits: Limits, *, by_hand: bool) -> str:
    name = f"dev-{module}" if ordinal == 1 else f"dev-{module}-{ordinal}"
    # The module "web-2" and the second agent of "web" ask for the same name.
    while not await tx.db.fetchval(
        """INSERT INTO agents (project, name, module, ordinal, by_hand,
                               max_consecutive_blocked, max_gate_corrections, task_budget_micros)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
           ON CONFLICT (project, name) DO NOTHING RETURNING true""",
        *(tx.project.id, name, module, ordinal, by_hand, *astuple(limits)),
    ):
        name += "_"
    tx.record(Event("dev.started", f"Works on the module {module}.", name))
    tx.wake(Wake("agent.woken", name))
    return name
