"""A project at a glance, and its agents and approvals."""

from wakeful.db.connection import Connection
from wakeful.db.projects import FORGE_UNTOLD
from wakeful.db.tasks import CLAIMABLE
from wakeful.domain.model import Project
from wakeful.schemas.api import AgentView, ApprovalView, ProjectView

_BUSY = f"""
    EXISTS (SELECT FROM requests WHERE project = p.id AND status = 'pending')
    OR EXISTS (SELECT FROM notifications WHERE project = p.id AND NOT failed)
    OR EXISTS (SELECT FROM tasks WHERE project = p.id AND stage = 'review')
    OR landing_waits IS NULL AND (
        EXISTS (SELECT FROM tasks WHERE project = p.id AND stage IS NOT NULL)
        OR EXISTS (SELECT FROM landings WHERE project = p.id)
        OR (forge_due = '-infinity') IS TRUE OR forge_away_since IS NOT NULL OR {FORGE_UNTOLD}
        OR EXISTS (SELECT FROM pulls WHERE project = p.id AND state = 'open' AND unsettled))
    OR EXISTS (SELECT FROM agents a WHERE project = p.id AND CASE state
        WHEN 'working' THEN true
        WHEN 'awaiting_gate' THEN NOT EXISTS (
            SELECT FROM tasks WHERE id = a.task AND attempt = a.attempt AND status = 'in_review')
        WHEN 'idle_tripped' THEN false
        ELSE looking OR (
            p.paused IS NULL AND (noop_due OR NOT $2)
            AND (held_back IS NULL OR held_back = 'reserved' AND landing_waits IS NULL)
            AND coalesce(paused_until < $3, true)
            AND EXISTS (
                SELECT FROM tasks WHERE project = p.id AND module = a.module AND {CLAIMABLE}))
        END)"""


async def project_view(db: Connection, project: Project) -> ProjectView:
    settings, layers = project.settings, project.layers
    (row,) = await db.fetch(
        f"""SELECT landing_waits, {_BUSY} AS busy,
                   (SELECT sum(micros)::bigint FROM costs WHERE project = p.id) AS cost,
                   (SELECT sum(micros)::bigint FROM costs
                    WHERE project = p.id AND at > now() - interval '24 hours') AS day_cost,
                   (SELECT coalesce(max(id), 0) FROM events WHERE project = p.id) AS last_event,
                   (SELECT jsonb_object_agg(status, count) FROM (
                        SELECT status, count(*) FROM tasks WHERE project = p.id GROUP BY status
                   ) counted) AS counts
            FROM projects p WHERE id = $1""",
        project.id,
        settings.coder == "noop",
        settings.until,
    )
    return ProjectView(
        name=project.name,
        repo=project.remote,
        base=settings.base or project.default_branch,
        target=settings.target,
        status="active" if project.paused is None else "paused",
        reason=project.paused,
        landing_waits=row["landing_waits"],
        cannot_follow=project.cannot_follow,
        busy=row["busy"],
        counts=row["counts"] or {},
        settings=layers.in_force(),
        origins=layers.origins(),
        lasting=layers.activate({}).merged(),
        cost_micros=row["cost"],
        day_cost_micros=row["day_cost"],
        last_event=row["last_event"],
    )


async def agent_views(db: Connection, project: Project, name: str | None = None) -> list[AgentView]:
    rows = await db.fetch(
        """SELECT name, module, state, (SELECT key FROM tasks WHERE id = a.task) AS task,
                  consecutive_blocked, reason, paused_until, held_back,
                  max_consecutive_blocked, max_gate_corrections, task_budget_micros
           FROM agents a WHERE project = $1 AND ($2::text IS NULL OR name = $2)
           ORDER BY module, ordinal""",
        project.id,
        name,
    )
    return [AgentView(**row) for row in rows]


async def approval_views(
    db: Connection, project: Project, *, status: str | None = None, id: int | None = None
) -> list[ApprovalView]:
    rows = await db.fetch(
        """SELECT a.id, t.key AS task, t.title, a.commit, a.status, a.at
           FROM approvals a JOIN tasks t ON t.id = a.task
           WHERE a.project = $1 AND ($2::text IS NULL OR a.status = $2)
             AND ($3::bigint IS NULL OR a.id = $3)
           ORDER BY a.id""",
        project.id,
        status,
        id,
    )
    return [ApprovalView(**row) for row in rows]
