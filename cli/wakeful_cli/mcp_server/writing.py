"""The tools that give coders work. A tool's docstring is what the user's agent is told of it.

No person has read what these tools send, so none of them can give a check, a permission, a coder
or a budget.
"""

from collections.abc import Callable, Collection
from typing import Annotated

from pydantic import BaseModel, Field

from wakeful.foundation.errors import ConflictError, InvalidError, WakefulError, did_you_mean
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import counted, one_line, quote
from wakeful.schemas.backlog import BacklogTask, Priority
from wakeful.schemas.backlog_validation import validate_task
from wakeful.schemas.request_bodies import NewTask, Revise, Unblock
from wakeful.schemas.response_bodies import TaskDetail
from wakeful_cli.client.current_project import open_project, open_task
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.mcp_server.quoting import quote_as_data
from wakeful_cli.mcp_server.reading import Key
from wakeful_cli.output import hints

MAX_TASKS_PER_CALL = 100


class TaskToAdd(BaseModel, extra="forbid"):
    title: str = Field(description="One line that says what to do.")
    description: str = Field(
        "", description="Everything that the coder needs to know, with acceptance criteria."
    )
    key: str | None = Field(None, description="A short name with no spaces. Default: the title's.")
    after: list[str] = Field(
        [], description="The keys of tasks to finish first: existing ones, or earlier in this list."
    )
    priority: Priority = "normal"
    module: str = Field("main", description="Which agents take it. Most projects have only main.")


def add_tasks(
    tasks: Annotated[list[TaskToAdd], Field(min_length=1, max_length=MAX_TASKS_PER_CALL)],
) -> str:
    """Queue tasks that the user has asked for. Working on them will cost the user money.

    A coder sees the repository's committed files and its own task, but not this conversation. So
    make each task small and complete in itself. If any task is invalid, none is added.
    """
    fields = [task.model_dump() for task in tasks]
    for each in fields:
        each["title"] = one_line(each["title"])
        # With a key of its own, a task cannot be added twice by a call that is repeated.
        each["key"] = each["key"] or make_key(each["title"])
    checked = [BacklogTask(**each) for each in fields]
    for task in checked:
        validate_task(task, unread=True)
    added: list[str] = []
    with open_project(register_new=True) as project:
        _check_keys(checked, [task.key for task in project.tasks()])
        try:
            for each in fields:
                body = NewTask(**each, unread=True)
                added.append(project.api.post(project.path("tasks"), TaskDetail, body).key)
        except WakefulError as error:
            raise WakefulError(
                f"{error} Added before that: {', '.join(added) or 'none'}."
            ) from None
        return f"Added {counted(len(added), 'task')}: {', '.join(added)}. {_say_when(project)}"


def answer_question(key: Key, answer: str) -> str:
    """Give the user's answer to the question that a task's coder asked, and queue the task again.

    Ask the user first, unless they have already told you the answer.
    """
    if not answer.strip():
        raise InvalidError("The answer is empty.")
    with open_task(key) as project:
        if not (task := project.task(key)).question:
            raise ConflictError(
                f"This task is {task.status}, and has asked no question. show_task says what the "
                "user can do with it."
            )
        project.post_action("tasks", key, "unblock", body=Unblock(note=answer))
        return f"The task is back in the queue, with the answer. {_say_when(project)}"


def request_revision(key: Key, note: str) -> str:
    """Ask for a change that the user wants in a task that is done or waits for approval.

    The coder gets the task, its diff and the note. The new work is checked like any other.
    """
    with open_task(key, "bus") as project:
        request = project.ask_gates("tasks", key, "revise", body=Revise(note=note, unread=True))
        details = quote_as_data([request.message or "", *request.warnings])
        return f"The revision is queued. {_say_when(project)}\n\n{details}"


def _check_keys(tasks: list[BacklogTask], existing: Collection[str]) -> None:
    """Raise if a task's key is taken, or if it comes after a task that is not there before it."""
    known = set(existing)
    for task in tasks:
        if task.key in known:
            raise ConflictError(
                f"Nothing was added, because there is already a task {quote(task.key)}. "
                "If this is other work, give it another key."
            )
        if unknown := next((key for key in task.after if key not in known), None):
            raise InvalidError(
                f"Nothing was added, because {quote(task.key)} comes after {quote(unknown)}, which "
                f"is neither a task nor earlier in this list.{did_you_mean(unknown, known)}"
            )
        known.add(task.key)


def _say_when(project: ProjectClient) -> str:
    """Return a sentence that says when queued work will start."""
    if not project.resume_hint():
        return "Wakeful is running, so work can start at once."
    return (
        f"Unless a run is under way, nothing starts until the user types `{hints.command('run')}`."
    )


TOOLS: tuple[Callable[..., str], ...] = (add_tasks, answer_question, request_revision)
