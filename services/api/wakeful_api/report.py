"""Builds a project's report: its whole state, with suggestions and warnings for the user."""

from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter

from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful.schemas.response_bodies import AgentView, Report, Suggestion, TaskView
from wakeful_api.queries.coder_results import list_coder_views
from wakeful_api.queries.projects import list_agent_views, list_approval_views, load_project_view
from wakeful_api.queries.report import list_pull_problems, load_warnings
from wakeful_api.queries.tasks import list_task_views
from wakeful_api.queries.waits import load_waits


async def build_report(db: Connection, project: Project) -> Report:
    tasks = await list_task_views(db, project.id, status=None)
    agents = await list_agent_views(db, project)
    return Report(
        project=project.name,
        target=project.settings.target,
        overview=await load_project_view(db, project),
        tasks=tasks,
        agents=agents,
        approvals=await list_approval_views(db, project, status="waiting"),
        suggestions=suggest_agents(tasks, agents),
        warnings=await collect_warnings(db, project),
        coders=await list_coder_views(db, project.id),
        waits=await load_waits(db, project),
    )


def suggest_agents(tasks: Sequence[TaskView], agents: Sequence[AgentView]) -> list[Suggestion]:
    """Return the modules in which more tasks could run at once than there are agents.

    Tasks are grouped in waves: each wave holds the tasks that can start once the earlier waves are
    done. A module's width is its largest share of any wave. A task that waits for a blocked,
    cancelled or draft task is in no wave.
    """
    runnable = {
        t.key: t for t in tasks if t.ready and t.status in ("todo", "in_progress", "in_review")
    }
    graph = TopologicalSorter({key: task.waiting_on for key, task in runnable.items()})
    widths: Counter[str] = Counter()
    graph.prepare()
    while wave := [key for key in graph.get_ready() if key in runnable]:
        widths |= Counter(runnable[key].module for key in wave)
        graph.done(*wave)
    pool_sizes = Counter(agent.module for agent in agents)
    return [
        Suggestion(module=module, agents=pool_sizes[module], width=width)
        for module, width in sorted(widths.items())
        if width > pool_sizes[module] > 0
    ]


async def collect_warnings(db: Connection, project: Project) -> list[str]:
    warnings, unsent = await load_warnings(db, project.id)
    if project.settings.test == "none":
        warnings.append("Tests are turned off (test = none), so no work here has been tested.")
    if project.settings.sandbox == "off":
        warnings.append("The sandbox is turned off, so coders and tests run unconfined.")
    if unsent:
        warnings.append(f"Notifications that could not be sent: {unsent}. Check `notify`.")
    problems = await list_pull_problems(db, project.id)
    return warnings + [f"The pull request of {key}: {problem}" for key, problem in problems.items()]
