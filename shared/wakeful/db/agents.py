"""The `agents` table."""

from collections.abc import Collection, Iterable
from uuid import UUID

from asyncpg import Record

from wakeful.db import bulk
from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Connection
from wakeful.domain.model import (
    Agent,
    AgentState,
    AwaitingGate,
    Idle,
    IdleTripped,
    Limits,
    Paused,
    Working,
)
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import storable

_SAVE = bulk.update(
    "agents",
    """state text, task bigint, attempt uuid, looking boolean, held_back text,
       paused_until timestamptz, reason text, consecutive_blocked integer,
       outage_since timestamptz, noop_due boolean, surplus boolean,
       max_consecutive_blocked integer, max_gate_corrections integer, task_budget_micros bigint""",
)


async def lock(db: Connection, project: UUID, which: str | int) -> Agent | None:
    """Read an agent by name or id, and lock it."""
    column, value = ("id", which) if isinstance(which, int) else ("name", storable(which))
    row = await db.fetchrow(
        f"SELECT * FROM agents WHERE project = $1 AND {column} = $2 FOR UPDATE", project, value
    )
    return of_row(row) if row else None


async def lock_named(db: Connection, project: str, names: Collection[str]) -> list[Agent]:
    rows = await db.fetch(
        """SELECT * FROM agents WHERE project = (SELECT id FROM projects WHERE name = $1)
           AND name = ANY($2) ORDER BY id FOR UPDATE""",
        storable(project),
        [storable(name) for name in names],
    )
    return list(map(of_row, rows))


async def lock_all(db: Connection, ids: Collection[int]) -> dict[int, Agent]:
    rows = await db.fetch("SELECT * FROM agents WHERE id = ANY($1) ORDER BY id FOR UPDATE", ids)
    return {row["id"]: of_row(row) for row in rows}


def of_row(row: Record) -> Agent:
    return Agent(
        id=row["id"],
        name=row["name"],
        module=row["module"],
        limits=Limits(
            row["max_consecutive_blocked"], row["max_gate_corrections"], row["task_budget_micros"]
        ),
        state=_state(row),
        consecutive_blocked=row["consecutive_blocked"],
        outage_since=row["outage_since"],
        noop_due=row["noop_due"],
        surplus=row["surplus"],
    )


def save(agents: Iterable[Agent]) -> BulkWrite | None:
    """Return the write that stores these agents. Only the unit of work calls this."""
    return bulk.of_rows(_SAVE, map(_columns, agents))


def _state(row: Record) -> AgentState:
    match row["state"]:
        case "idle":
            return Idle(row["looking"], row["held_back"])
        case "working":
            return Working(row["task"], row["attempt"])
        case "awaiting_gate":
            return AwaitingGate(row["task"], row["attempt"])
        case "paused":
            return Paused(row["paused_until"], row["reason"])
    return IdleTripped(row["reason"])


def _columns(agent: Agent) -> tuple[object, ...]:
    state = agent.state
    own = ("task", "attempt", "looking", "held_back", "until")
    return (
        agent.id,
        state.__struct_config__.tag,
        *(getattr(state, field, None) for field in own),
        redacted(state.reason) if isinstance(state, IdleTripped | Paused) else None,
        agent.consecutive_blocked,
        agent.outage_since,
        agent.noop_due,
        agent.surplus,
        agent.limits.max_consecutive_blocked,
        agent.limits.max_gate_corrections,
        agent.limits.task_budget_micros,
    )
