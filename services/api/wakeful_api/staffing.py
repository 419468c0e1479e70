"""Which agents a project has, and activating them."""

from collections.abc import Collection

from msgspec.structs import astuple, replace

from wakeful.backlog import quote
from wakeful.errors import ConflictError, InvalidError
from wakeful.machine import people
from wakeful.machine.change import WAKE_GATES, Event, Wake
from wakeful.model import Limits
from wakeful.settings import Layers, Settings
from wakeful.settings.reading import CHOICES_OF_CODER
from wakeful.store import agents
from wakeful.store.funnel import Transaction
from wakeful.text import storable

_PROVIDER = (*CHOICES_OF_CODER, "model", "model_url")


async def activate(tx: Transaction, layers: Layers, *, expecting: bool = False) -> None:
    """Harmless on an active project: it makes no second agent, and idle ones look again.

    A project with no tasks gets an agent for `main`, unless it is `expecting` some.
    """
    was_paused, before = tx.project.paused is not None, tx.project.settings
    checked(layers, tx.project.default_branch)
    await check_delivery(tx, layers)
    await tx.update_project(replace(tx.project, layers=layers, paused=None, gate_faults=0))
    if tx.project.settings.deliver == "pr" and tx.project.forge is None:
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
    if not await _restaff(tx, before, activating=True) and not expecting:
        await staff(tx, ["main"])


async def configure(tx: Transaction, layers: Layers) -> None:
    """Put changed settings in force, from each agent's next outcome on."""
    if checked(layers, tx.project.default_branch) != tx.project.layers:
        before = tx.project.settings
        await check_delivery(tx, layers)
        await tx.update_project(replace(tx.project, layers=layers))
        await _restaff(tx, before, activating=False)


async def staff(tx: Transaction, modules: Collection[str]) -> None:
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


async def parallelize(tx: Transaction, module: str) -> str:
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


async def _restaff(tx: Transaction, before: Settings, *, activating: bool) -> set[str]:
    """Returns the modules that have agents or tasks."""
    settings = tx.project.settings
    rows = await tx.db.fetch(
        "SELECT * FROM agents WHERE project = $1 ORDER BY id FOR UPDATE", tx.project.id
    )
    step = people.activate if activating else people.configure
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
        """SELECT DISTINCT module FROM tasks
           WHERE project = $1 AND status NOT IN ('done', 'cancelled', 'reverted')""",
        tx.project.id,
    )
    modules = {row["module"] for row in [*found, *rows]}
    await staff(tx, modules)
    return modules


async def _add(tx: Transaction, module: str, ordinal: int, limits: Limits, *, by_hand: bool) -> str:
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


async def check_delivery(tx: Transaction, layers: Layers) -> None:
    """Open pull requests hold base's commits, and work that the target would lack."""
    old, new, default = tx.project.settings, layers.resolve(), tx.project.default_branch
    same_base = (old.base or default) == (new.base or default)
    if old.deliver != "pr" or (new.deliver == "pr" and same_base):
        return
    query = """SELECT count(*) FROM pulls WHERE project = $1 AND state = 'open'
               AND (revision IS NOT NULL OR pushing IS NOT NULL)"""
    if count := await tx.db.fetchval(query, tx.project.id):
        raise ConflictError(
            f"{'deliver' if same_base else 'base'} cannot change while tasks have open pull "
            f"requests, as {count:,} do. Merge or close them, and run `wakeful sync`."
        )


def checked(layers: Layers, default_branch: str | None) -> Layers:
    settings = layers.resolve()
    if settings.target == (settings.base or default_branch):
        raise InvalidError(f"base and target are both {settings.target}. Only a person moves base.")
    return layers
