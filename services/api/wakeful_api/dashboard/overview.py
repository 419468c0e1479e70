"""Builds the overview page: what needs the user, what is running, and what it has cost."""

from collections.abc import Sequence
from itertools import groupby, islice

from wakeful.db.connection import Connection
from wakeful.domain.model import Block, Project
from wakeful.domain.waits import HELD_BACK_REASONS, Wait
from wakeful_api.queries import overview as queries
from wakeful_api.queries.approvals import find_waiting_approvals
from wakeful_api.queries.events import list_latest_events
from wakeful_api.queries.projects import list_agent_views
from wakeful_api.queries.stories import load_drafts
from wakeful_api.queries.task_spending import count_unreported_today
from wakeful_api.queries.tasks import list_task_views
from wakeful_api.report import collect_warnings, suggest_agents

MAX_TASKS = 10
"""How many blocked tasks are shown, how many approved ones, and how many of each obstacle."""
MAX_AGENTS = 100
_LOOKAHEAD = 300
"""How many tasks of each status the suggestion to add an agent is based on."""


async def load_overview(
    db: Connection, project: Project, obstacles: Sequence[Wait]
) -> dict[str, object]:
    """Return the template's values."""
    agents = await list_agent_views(db, project)
    upcoming = []
    for status in ("in_progress", "in_review", "todo"):
        upcoming += await list_task_views(db, project.id, status, limit=_LOOKAHEAD)
    approved = await list_task_views(db, project.id, "approved", limit=MAX_TASKS)
    # A gate's last rejection and the block that follows it have the same message, so show one.
    events = await list_latest_events(db, project.id, limit=16, brief=True)
    repeats = groupby(events, lambda event: (event.task or event.id, event.message))
    # The daily budget counts prepaid costs only if the user has set it. Otherwise they show apart.
    counts_prepaid = "daily_budget_micros" in project.settings.given
    causes = groupby(obstacles, lambda obstacle: obstacle.cause)
    shown = [obstacle for _, group in causes for obstacle in islice(group, MAX_TASKS)]

    def subjects(cause: str) -> list[str]:
        return [each.subject for each in shown if each.cause == cause and each.subject]

    return {
        "agents": agents[:MAX_AGENTS],
        "agent_count": len(agents),
        "running": sum(agent.task is not None for agent in agents),
        "obstacles": shown,
        "hold_reasons": HELD_BACK_REASONS,
        "agent_reasons": {agent.name: agent.reason for agent in agents},
        "held_up": {
            key: await queries.list_waiting_dependents(db, project.id, key)
            for key in subjects("task")
        },
        "current_work": await queries.load_current_work(db, project.id),
        "spend": await queries.load_agent_spend(db, project.id),
        "unreported_today": await count_unreported_today(db, project.id),
        "blocked": [
            {**row, "blocked": Block(row["block_origin"], row["block_reason"])}
            for row in await queries.list_blocked_tasks(db, project.id, MAX_TASKS)
        ],
        "questions": await queries.count_questions(db, project.id),
        "approved": approved,
        "approvals": await find_waiting_approvals(db, project.id, [task.key for task in approved]),
        "suggestions": suggest_agents(upcoming, agents)[:5],
        "drafts": await load_drafts(db, project.id, subjects("draft")),
        "warnings": await collect_warnings(db, project),
        "events": [next(group) for _, group in repeats][:8],
        "daily_budget": project.settings.daily_budget_micros,
        "counts_prepaid": counts_prepaid,
    }
