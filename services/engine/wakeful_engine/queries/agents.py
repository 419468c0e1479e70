"""Queries that find agents with something to do, and delete surplus ones."""

from wakeful.db.connection import Connection
from wakeful.db.tasks import CLAIMABLE

_HAS_CLAIMABLE_TASK = f"""p.paused IS NULL AND EXISTS (
    SELECT FROM tasks WHERE project = p.id AND module = {{}} AND {CLAIMABLE})"""
_REVIEW_IS_OVER = """a.state = 'awaiting_gate' AND NOT EXISTS (
    SELECT FROM tasks WHERE id = a.task AND attempt = a.attempt AND status = 'in_review')"""
_RUNNABLE = f"""{_REVIEW_IS_OVER}
    OR a.state = 'idle' AND (a.looking OR a.surplus OR {_HAS_CLAIMABLE_TASK.format("a.module")})
    OR a.state = 'paused' AND a.outage_since IS NULL AND {_HAS_CLAIMABLE_TASK.format("a.module")}"""
_DUE = "a.paused_until <= now() OR a.held_back = 'reserved'"


async def list_runnable_agents(db: Connection, only_project: str | None) -> list[tuple[str, str]]:
    """Return the project and name of each agent for which a wake may change something."""
    return await _list_agents(db, only_project, _RUNNABLE)


async def list_due_agents(db: Connection, only_project: str | None) -> list[tuple[str, str]]:
    """Return the project and name of each agent that no message will wake.

    Either its pause has ended, or it waits for money that other agents have reserved.
    """
    return await _list_agents(db, only_project, _DUE)


async def _list_agents(db: Connection, project: str | None, where: str) -> list[tuple[str, str]]:
    query = f"""SELECT p.name, a.name FROM agents a JOIN projects p ON p.id = a.project
                WHERE ($1::text IS NULL OR p.name = $1) AND ({where})"""
    return [(row[0], row[1]) for row in await db.fetch(query, project)]


async def list_free_agents(db: Connection, project: str, module: str, after: int) -> dict[int, str]:
    """Return the names, by ordinal, of the next agents that could claim one of the module's tasks.

    The result is empty if no task is claimable. It includes agents whose review or pause is over,
    because another transaction may be about to put them to sleep.
    """
    query = f"""
        SELECT ordinal, name FROM agents a
        WHERE project = (
            SELECT id FROM projects p WHERE name = $1 AND {_HAS_CLAIMABLE_TASK.format("$2")})
          AND module = $2 AND ordinal > $3
          AND (state = 'idle' OR paused_until <= now() OR {_REVIEW_IS_OVER})
        ORDER BY ordinal LIMIT 32"""
    return {row["ordinal"]: row["name"] for row in await db.fetch(query, project, module, after)}


async def delete_agent(db: Connection, agent: int) -> None:
    await db.execute("DELETE FROM agents WHERE id = $1", agent)
