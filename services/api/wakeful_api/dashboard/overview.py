"""What needs a person, what is running, and what it has cost."""

from itertools import groupby

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful.foundation.text import storable
from wakeful_api.queries.projects import agent_views
from wakeful_api.queries.report import suggestions, warnings_of
from wakeful_api.queries.tasks import list_task_views

MOST = 10
"""Of each kind of thing that needs a person. The board has the rest."""
MOST_AGENTS = 100
_LOOKAHEAD = 300
"""How many waiting tasks the suggestion to add an agent looks at."""


async def overview(db: Connection, project: Project) -> dict[str, object]:
    agents = await agent_views(db, project)
    coming = [
        task
        for status in ("in_progress", "in_review", "todo")
        for task in await list_task_views(db, project, status=status, limit=_LOOKAHEAD)
    ]
    blocked = await db.fetch(
        """SELECT key, title, question, block_origin, block_reason, changed_at, rounds,
                  (SELECT count(*) FROM dependencies WHERE after = t.id) AS dependents
           FROM (SELECT * FROM tasks WHERE project = $1 AND status = 'blocked'
                 ORDER BY question DESC, position LIMIT $2) t
           ORDER BY question DESC, position""",
        *(project.id, MOST),
    )
    approved = await list_task_views(db, project, status="approved", limit=MOST)
    questions = await db.fetchval(
        "SELECT count(*) FROM tasks WHERE project = $1 AND status = 'blocked' AND question",
        project.id,
    )
    # A gate's last rejection and the block that follows it have the same words.
    latest = groupby(
        await events(db, project, limit=16, spec=True),
        lambda event: (event["task"] or event["id"], event["message"]),
    )
    return {
        "agents": agents[:MOST_AGENTS],
        "agent_count": len(agents),
        "running": sum(agent.task is not None for agent in agents),
        "tripped": [agent for agent in agents if agent.state == "idle_tripped"],
        "current_work": {row["agent"]: row for row in await _held(db, project)},
        "spend": {row["agent"]: row for row in await _spend(db, project)},
        "blocked": blocked,
        "questions": questions,
        "approved": approved,
        "approvals": await waiting_approvals(db, project, [task.key for task in approved]),
        "suggestions": suggestions(coming, agents)[:5],
        "drafts": await stories(db, project, limit=3, only_drafts=True),
        "warnings": await warnings_of(db, project),
        "events": [next(alike) for _, alike in latest][:8],
        "daily_budget": project.settings.daily_budget_micros,
        "prepaid": await _uncounted(db, project),
    }


async def waiting_approvals(db: Connection, project: Project, keys: list[str]) -> dict[str, int]:
    rows = await db.fetch(
        """SELECT t.key, a.id FROM tasks t JOIN approvals a ON a.task = t.id
           WHERE t.project = $1 AND t.key = ANY($2) AND a.status = 'waiting'""",
        *(project.id, keys),
    )
    return {row["key"]: row["id"] for row in rows}


async def stories(
    db: Connection, project: Project, *, limit: int, skip: int = 0, only_drafts: bool = False
) -> list[Record]:
    """Drafts come first."""
    return await db.fetch(
        """SELECT key, title, left(description, 300) AS description, ready, total, done FROM (
               SELECT * FROM stories WHERE project = $1 AND NOT (ready AND $4)
               ORDER BY ready, id OFFSET $2 LIMIT $3) s,
           LATERAL (SELECT count(*) AS total, count(*) FILTER (WHERE status = 'done') AS done
                    FROM tasks WHERE story = s.id) counted
           ORDER BY ready, id""",
        *(project.id, skip, limit, only_drafts),
    )


async def events(
    db: Connection,
    project: Project,
    *,
    limit: int,
    before: int | None = None,
    task: str = "",
    spec: bool = False,
) -> list[Record]:
    """The latest first. `brief` leaves out those that repeat what another one says."""
    echoes = ["task.claimed", "task.question", "dev.awaiting_gate", "dev.blocked", "dev.idle"]
    return await db.fetch(
        """SELECT id, at, type, agent, task, data->>'by' AS by,
                  coalesce(data->>'message', '') AS message
           FROM events WHERE project = $1 AND id < $2 AND ($3 = '' OR task = $3)
           AND type <> ALL($4) ORDER BY id DESC LIMIT $5""",
        *(project.id, before or 2**63 - 1, storable(task), echoes if spec else [], limit),
    )


async def _held(db: Connection, project: Project) -> list[Record]:
    return await db.fetch(
        """SELECT a.name AS agent, t.title, t.rounds, attempts.started_at
           FROM agents a JOIN tasks t ON t.id = a.task JOIN attempts ON attempts.id = a.attempt
           WHERE a.project = $1""",
        project.id,
    )


async def _uncounted(db: Connection, project: Project) -> int:
    """The day's prepaid costs, unless the daily budget counts them."""
    if "daily_budget_micros" in project.settings.given:
        return 0
    query = """SELECT coalesce(sum(micros), 0) FROM costs
               WHERE project = $1 AND at > now() - interval '24 hours' AND prepaid"""
    return int(await db.fetchval(query, project.id))


async def _spend(db: Connection, project: Project) -> list[Record]:
    """A row for each agent that has run a round. `unreported` ones are not in `micros`."""
    return await db.fetch(
        """SELECT agent, micros, unreported, unreported_today FROM (
               SELECT a.agent, count(r.ended_at) FILTER (WHERE c.id IS NULL) AS unreported,
                      count(*) FILTER (WHERE c.id IS NULL
                          AND r.ended_at > now() - interval '24 hours') AS unreported_today
               FROM rounds r JOIN attempts a ON a.id = r.attempt JOIN tasks t ON t.id = r.task
               LEFT JOIN costs c ON c.id = r.id WHERE t.project = $1 GROUP BY 1) ran
           LEFT JOIN (
               SELECT a.agent, sum(micros)::bigint AS micros
               FROM costs c JOIN attempts a ON a.id = c.attempt WHERE c.project = $1 GROUP BY 1
           ) spent USING (agent)""",
        project.id,
    )
