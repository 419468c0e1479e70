"""Builds the overview page: what needs the user, what is running, and what it has cost."""

from itertools import groupby

from wakeful.db.connection import Connection
from wakeful.db.stories import list_story_progress
from wakeful.domain.model import Project
from wakeful_api.queries import overview as queries
from wakeful_api.queries.approvals import find_waiting_approvals
from wakeful_api.queries.events import list_latest_events
from wakeful_api.queries.projects import list_agent_views
from wakeful_api.queries.tasks import list_task_views
from wakeful_api.report import collect_warnings, suggest_agents

MAX_TASKS = 10
"""How many blocked tasks are shown, and how many approved ones. The board has the rest."""
MAX_AGENTS = 100
_LOOKAHEAD = 300
"""How many tasks of each status the suggestion to add an agent is based on."""


async def load_overview(db: Connection, project: Project) -> dict[str, object]:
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
    return {
        "agents": agents[:MAX_AGENTS],
        "agent_count": len(agents),
        "running": sum(agent.task is not None for agent in agents),
        "tripped": [agent for agent in agents if agent.state == "idle_tripped"],
        "current_work": await queries.load_current_work(db, project.id),
        "spend": await queries.load_agent_spend(db, project.id),
        "blocked": await queries.list_blocked_tasks(db, project.id, MAX_TASKS),
        "questions": await queries.count_questions(db, project.id),
        "approved": approved,
        "approvals": await find_waiting_approvals(db, project.id, [task.key for task in approved]),
        "suggestions": suggest_agents(upcoming, agents)[:5],
        "drafts": await list_story_progress(db, project.id, limit=3, only_drafts=True),
        "warnings": await collect_warnings(db, project),
        "events": [next(group) for _, group in repeats][:8],
        "daily_budget": project.settings.daily_budget_micros,
        "counts_prepaid": counts_prepaid,
    }
