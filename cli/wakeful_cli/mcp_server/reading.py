"""The tools that change nothing. A tool's docstring is what the user's agent is told of it."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from wakeful.domain.model import Status
from wakeful_cli.client.api import connect
from wakeful_cli.client.current_project import find_project, get_repository, open_task
from wakeful_cli.client.repository import unmerged_commits
from wakeful_cli.mcp_server.quoting import quote_as_data
from wakeful_cli.output import tables
from wakeful_cli.output.document import as_lines
from wakeful_cli.output.report import build_report
from wakeful_cli.output.task import describe_task

Key = Annotated[str, Field(description="The task's key, as list_tasks shows it.")]
Page = Annotated[int, Field(ge=1, description="The page of a long result.")]


def show_report(page: Page = 1) -> str:
    """Show what happened: what needs the user, what landed, what is blocked, and what it cost."""
    repository = get_repository()
    with connect() as api:
        if (project := find_project(api, repository)) is None:
            return "Wakeful has not worked in this repository yet, so there is nothing to report."
        report = project.report()
    return quote_as_data(as_lines(build_report(report, unmerged_commits(report.overview))), page)


def list_tasks(status: Status | None = None, page: Page = 1) -> str:
    """List the tasks in the backlog's order, with the key, status, cost and title of each.

    Give a status to list only those tasks. A task whose coder has asked a question is "blocked".
    One that is "approved" has passed Wakeful's checks, and waits for the user to approve or merge.
    """
    repository = get_repository()
    with connect() as api:
        project = find_project(api, repository)
        tasks = project.tasks(status) if project else []
    return quote_as_data(tables.task_table(tasks), page) if tasks else "No tasks."


def show_task(key: Key, page: Page = 1) -> str:
    """Show one task: its description, its coder's summary or question, and the checks' results."""
    with open_task(key) as project:
        task = project.task(key)
        approval = project.approval_of(task.key) if task.status == "approved" else None
    return quote_as_data(describe_task(task, approval), page)


def show_diff(key: Key, page: Page = 1) -> str:
    """Show the change that a task's coder has made, as a diff, whether or not it is finished."""
    with open_task(key) as project:
        patch = project.patch_of(key)
    if not patch:
        return "This task has no saved change."
    return quote_as_data([patch.decode(errors="replace")], page)


TOOLS: tuple[Callable[..., str], ...] = (show_report, list_tasks, show_task, show_diff)
