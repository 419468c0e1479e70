"""Reads a project's summary, its agents and its approvals."""

from wakeful.db import gate_steps, pending_work
from wakeful.db.connection import Connection
from wakeful.db.tasks import CLAIMABLE
from wakeful.domain.delivery import keeps_run_going
from wakeful.domain.model import Project
from wakeful.schemas.response_bodies import AgentView, ApprovalView, ProjectView

_HAS_NOTIFICATIONS = "EXISTS (SELECT FROM notifications WHERE project = p.id AND NOT failed)"
# $2 is whether the coder is noop, $3 is `until`, and $4 is whether delivery can go on.
_HAS_BUSY_AGENT = f"""
    EXISTS (SELECT FROM agents a WHERE project = p.id AND CASE state
        WHEN 'working' THEN true
        WHEN 'awaiting_gate' THEN NOT EXISTS (
            SELECT FROM tasks WHERE id = a.task AND attempt = a.attempt AND status = 'in_review')
        WHEN 'idle_tripped' THEN false
        ELSE looking OR (
            p.paused IS NULL AND (noop_due OR NOT $2)
            AND (held_back IS NULL OR held_back = 'reserved' AND $4)
            AND coalesce(paused_until < $3, true)
            AND EXISTS (
                SELECT FROM tasks WHERE project = p.id AND module = a.module AND {CLAIMABLE}))
        END)"""
_TODAY = "at > now() - interval '24 hours'"
_SPENT = f"""(
    SELECT sum(micros)::bigint AS cost,
           sum(micros) FILTER (WHERE {_TODAY})::bigint AS day_cost,
           sum(micros - paid) FILTER (WHERE {_TODAY})::bigint AS day_prepaid,
           sum(micros) FILTER (WHERE planning)::bigint AS planning_cost
    FROM costs WHERE project = $1) spent"""


async def load_project_view(db: Connection, project: Project) -> ProjectView:
    """Summarise a project that was read in the same snapshot, or is locked."""
    settings, layers = project.settings, project.layers
    (row,) = await db.fetch(
        f"""SELECT {pending_work.COLUMNS}, {_HAS_NOTIFICATIONS} OR {_HAS_BUSY_AGENT} AS busy,
                   spent.*,
                   (SELECT coalesce(max(id), 0) FROM events WHERE project = p.id) AS last_event,
                   (SELECT jsonb_object_agg(status, count) FROM (
                        SELECT status, count(*) FROM tasks WHERE project = p.id GROUP BY status
                   ) counted) AS counts
            FROM projects p, {_SPENT} WHERE id = $1""",
        project.id,
        settings.coder == "noop",
        settings.until,
        project.landing_waits is None,
    )
    return ProjectView(
        name=project.name,
        repo=project.remote,
        base=settings.base or project.default_branch,
        target=settings.target,
        status="active" if project.paused is None else "paused",
        reason=project.paused,
        landing_waits=project.landing_waits,
        cannot_follow=project.cannot_follow,
        busy=row["busy"] or keeps_run_going(project, pending_work.of_row(row)),
        counts=row["counts"] or {},
        settings=layers.effective(),
        origins=layers.origins(),
        lasting=layers.activate({}).merged(),
        cost_micros=row["cost"],
        day_cost_micros=row["day_cost"],
        day_prepaid_micros=row["day_prepaid"] or 0,
        planning_cost_micros=row["planning_cost"],
        last_event=row["last_event"],
        gate_activity=await gate_steps.list_activities(db, project.id),
    )


async def list_agent_views(
    db: Connection, project: Project, name: str | None = None
) -> list[AgentView]:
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


async def list_approval_views(
    db: Connection, project: Project, *, status: str | None = None, id: int | None = None
) -> list[ApprovalView]:
    rows = await db.fetch(
        """SELECT a.id, t.key AS task, t.title, a.commit, a.status, a.reason, a.at
           FROM approvals a JOIN tasks t ON t.id = a.task
           WHERE a.project = $1 AND ($2::text IS NULL OR a.status = $2)
             AND ($3::bigint IS NULL OR a.id = $3)
           ORDER BY a.id""",
        project.id,
        status,
        id,
    )
    return [ApprovalView(**row) for row in rows]
