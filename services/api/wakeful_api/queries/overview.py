"""Queries for the overview page. The records go straight to its template."""

from uuid import UUID

from asyncpg import Record

from wakeful.db.connection import Connection


async def list_blocked_tasks(db: Connection, project: UUID, limit: int) -> list[Record]:
    """Return blocked tasks, questions first, each with how many tasks come after it."""
    query = """SELECT key, title, question, block_origin, block_reason, rounds,
                      (SELECT sum(micros)::bigint FROM costs WHERE task = t.id) AS cost_micros,
                      (SELECT count(*) FROM dependencies WHERE after = t.id) AS dependents
               FROM (SELECT * FROM tasks WHERE project = $1 AND status = 'blocked'
                     ORDER BY question DESC, position LIMIT $2) t
               ORDER BY question DESC, position"""
    return await db.fetch(query, project, limit)


async def list_waiting_dependents(db: Connection, project: UUID, key: str) -> list[str]:
    """Return the keys of the tasks to do that come directly after this one."""
    query = """SELECT later.key FROM tasks t JOIN dependencies d ON d.after = t.id
               JOIN tasks later ON later.id = d.task AND later.status = 'todo'
               WHERE t.project = $1 AND t.key = $2 ORDER BY later.position"""
    return [row["key"] for row in await db.fetch(query, project, key)]


async def count_questions(db: Connection, project: UUID) -> int:
    query = "SELECT count(*) FROM tasks WHERE project = $1 AND status = 'blocked' AND question"
    return int(await db.fetchval(query, project))


async def load_current_work(db: Connection, project: UUID) -> dict[str, Record]:
    """Return the task that each busy agent is working on, by agent name."""
    query = """SELECT a.name AS agent, t.title, t.rounds, attempts.started_at,
                      (SELECT concat_ws(':', coder, model) FROM rounds WHERE task = t.id
                       ORDER BY started_at DESC LIMIT 1) AS coder
               FROM agents a JOIN tasks t ON t.id = a.task JOIN attempts ON attempts.id = a.attempt
               WHERE a.project = $1"""
    return {row["agent"]: row for row in await db.fetch(query, project)}


async def load_agent_spend(db: Connection, project: UUID) -> dict[str, Record]:
    """Return what each agent that has run a round has spent, by agent name.

    `unreported` counts the rounds that reported no cost, and so are missing from `micros`.
    """
    query = """SELECT agent, micros, unreported FROM (
               SELECT a.agent, count(r.ended_at) FILTER (WHERE c.id IS NULL) AS unreported
               FROM rounds r JOIN attempts a ON a.id = r.attempt JOIN tasks t ON t.id = r.task
               LEFT JOIN costs c ON c.id = r.id WHERE t.project = $1 GROUP BY 1) ran
           LEFT JOIN (
               SELECT a.agent, sum(micros)::bigint AS micros
               FROM costs c JOIN attempts a ON a.id = c.attempt WHERE c.project = $1 GROUP BY 1
           ) spent USING (agent)"""
    return {row["agent"]: row for row in await db.fetch(query, project)}
