"""Queries that keep a project's pool of agents the right size."""

from collections.abc import Collection
from uuid import UUID

from msgspec import Struct
from msgspec.structs import astuple

from wakeful.db import agents, tasks
from wakeful.db.connection import Connection
from wakeful.domain.model import Agent, Limits
from wakeful.foundation.text import storable


class PoolMember(Struct, frozen=True):
    agent: Agent
    ordinal: int
    """Its number within its module, from 1."""
    by_hand: bool
    """Whether the user added it with `parallelize`, rather than through the `agents` setting."""


async def list_vacancies(
    db: Connection, project: UUID, modules: Collection[str], size: int
) -> list[tuple[str, int]]:
    """Return the module and ordinal of each agent that is missing from a pool of this size."""
    query = """SELECT module, ordinal FROM unnest($2::text[]) module, generate_series(1, $3) ordinal
               EXCEPT SELECT module, ordinal FROM agents WHERE project = $1 ORDER BY 1, 2"""
    return [tuple(row) for row in await db.fetch(query, project, list(modules), size)]


async def list_module_agents(db: Connection, project: UUID, module: str) -> list[PoolMember]:
    query = "SELECT * FROM agents WHERE project = $1 AND module = $2 ORDER BY ordinal"
    rows = await db.fetch(query, project, storable(module))
    return [PoolMember(agents.of_row(row), row["ordinal"], row["by_hand"]) for row in rows]


async def lock_agents(db: Connection, project: UUID) -> list[PoolMember]:
    rows = await db.fetch("SELECT * FROM agents WHERE project = $1 ORDER BY id FOR UPDATE", project)
    return [PoolMember(agents.of_row(row), row["ordinal"], row["by_hand"]) for row in rows]


async def lock_agent_states(db: Connection, project: UUID) -> list[str]:
    """Lock all of the project's agents, and return the names of their states."""
    query = "SELECT state FROM agents WHERE project = $1 ORDER BY id FOR UPDATE"
    return [row["state"] for row in await db.fetch(query, project)]


async def insert_agent(
    db: Connection, project: UUID, name: str, slot: tuple[str, int], limits: Limits, by_hand: bool
) -> bool:
    """Add an agent, and return False if its name is taken. `slot` is its module and ordinal."""
    query = """INSERT INTO agents (project, name, module, ordinal, by_hand,
                   max_consecutive_blocked, max_gate_corrections, task_budget_micros)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
               ON CONFLICT (project, name) DO NOTHING RETURNING true"""
    return bool(await db.fetchval(query, project, name, *slot, by_hand, *astuple(limits)))


async def list_unfinished_modules(db: Connection, project: UUID) -> set[str]:
    query = f"SELECT DISTINCT module FROM tasks WHERE project = $1 AND NOT {tasks.IS_TERMINAL}"
    return {row["module"] for row in await db.fetch(query, project)}
