"""The whole of a project in one answer, with what a person should know besides."""

from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter

from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful.schemas.api import AgentView, Report, Suggestion, TaskView
from wakeful_api.queries.projects import agent_views, approval_views, project_view
from wakeful_api.queries.tasks import list_task_views


async def report(db: Connection, project: Project) -> Report:
    tasks, agents = await list_task_views(db, project), await agent_views(db, project)
    return Report(
        project=project.name,
        target=project.settings.target,
        overview=await project_view(db, project),
        tasks=tasks,
        agents=agents,
        approvals=await approval_views(db, project, status="waiting"),
        suggestions=suggestions(tasks, agents),
        warnings=await warnings_of(db, project),
    )


def suggestions(tasks: Sequence[TaskView], agents: Sequence[AgentView]) -> list[Suggestion]:
    """Modules in which more tasks could run at once than there are agents.

    The tasks are taken in waves, each of all that the waves before it set free. One that waits for
    a blocked, cancelled or draft task is in no wave.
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
    staffed = Counter(agent.module for agent in agents)
    return [
        Suggestion(module=module, agents=staffed[module], width=width)
        for module, width in sorted(widths.items())
        if width > staffed[module] > 0
    ]


async def warnings_of(db: Connection, project: Project) -> list[str]:
    (row,) = await db.fetch(
        """SELECT warnings,
                  (SELECT count(*) FROM notifications WHERE project = $1 AND failed) AS unsent
           FROM projects WHERE id = $1""",
        project.id,
    )
    warnings = list(row["warnings"])
    if project.settings.test == "none":
        warnings.append("Tests are turned off (test = none), so no work here has been tested.")
    if project.settings.sandbox == "off":
        warnings.append("The sandbox is turned off, so coders and tests run unconfined.")
    if row["unsent"]:
        warnings.append(f"Notifications that could not be sent: {row['unsent']}. Check `notify`.")
    troubled = await db.fetch(
        """SELECT key, problem FROM pulls p JOIN tasks ON id = task
           WHERE p.project = $1 AND state = 'open' AND problem IS NOT NULL ORDER BY p.position""",
        project.id,
    )
    return [*warnings, *(f"The pull request of {key}: {problem}" for key, problem in troubled)]
