"""`wakeful task`: add, inspect and steer tasks."""

import sys
import time
from pathlib import Path
from typing import Any, get_args

import click
from msgspec.structs import asdict

from wakeful.foundation.errors import InvalidError
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import counted, listed, one_line, plain
from wakeful.schemas.backlog import Backlog, BacklogTask, Permission, Priority
from wakeful.schemas.backlog_validation import validate_task
from wakeful.schemas.request_bodies import NewTask, Revert, Revise, Unblock
from wakeful.schemas.response_bodies import LogChunk, TaskDetail
from wakeful.settings import values
from wakeful_cli.client.current_project import (
    get_repository,
    get_repository_if_any,
    open_project,
    open_task,
)
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.commands.parsing.options import Group, column_option
from wakeful_cli.global_options import global_options
from wakeful_cli.output import formatting, hints, tables, terminal
from wakeful_cli.output.diff import diff_lines
from wakeful_cli.output.hints import command
from wakeful_cli.output.task import describe_task
from wakeful_cli.output.terminal import Line, Span

FOLLOW_SECONDS = 0.25
_allow_option = click.option(
    "--allow",
    multiple=True,
    type=click.Choice(get_args(Permission)),
    help="Allow the task to remove tests.",
)


@click.group(cls=Group)
def task() -> None:
    """Add, import, inspect, unblock, revise and revert tasks."""


@task.command()
@click.argument("title")
@click.option("--key", metavar="KEY", help="The task's id. Default: made from the title.")
@click.option("--description", default="", help="What the coder should know.")
@click.option("--module", default="main", metavar="NAME", help="The module whose agents take it.")
@click.option("--after", multiple=True, metavar="KEY", help="A task to finish first. Repeatable.")
@click.option("--story", metavar="STORY", help="The story to put it in, by key or title.")
@click.option(
    "--priority",
    type=click.Choice(get_args(Priority)),
    default="normal",
    help="Higher ones are claimed first.",
)
@click.option("--check", metavar="COMMAND", help="One more command that must pass.")
@click.option("--coder", metavar="NAME[:MODEL]", help="A coder for this task alone.")
@_allow_option
def add(after: tuple[str, ...], allow: tuple[Permission, ...], **fields: Any) -> None:
    """Add one task."""
    after_keys = [key for keys in after for key in keys.replace(",", " ").split()]
    fields |= {"after": after_keys, "allow": list(allow)}
    new = NewTask(**fields)
    fields["key"] = make_key(new.title) if new.key is None else new.key
    validate_task(BacklogTask(**fields))
    with open_project(register_new=True) as project:
        added = project.api.post(project.path("tasks"), TaskDetail, new)
        terminal.print_result(added, f"Added {added.key}.", *project.resume_hint())


@task.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Show how the file is read, and change nothing.")
@click.option(
    "--in-order/--no-in-order", default=None, help="Each task comes after the one before."
)
@column_option
def import_file(file: Path, dry_run: bool, in_order: bool | None, columns: tuple[str, ...]) -> None:
    """Import the tasks in a backlog file.

    New tasks are added, waiting ones are updated, and those that are no longer in FILE are
    cancelled.
    """
    # Imported late: the other task commands do not need the backlog readers.
    from wakeful_cli.client.backlog_file import BacklogFile

    repository = get_repository_if_any() if dry_run else get_repository()
    from_file = repository.file_settings() if repository else {}
    ordered = bool(from_file.get("in_order")) if in_order is None else in_order
    tasks = BacklogFile(file, repository, in_order=ordered, columns=columns)
    if dry_run:
        parsed = tasks.parse_for_dry_run()
        terminal.warn(*parsed.warnings)
        _print_preview(parsed.backlog)
        return
    with open_project(register_new=True) as project:
        if in_order is None and "in_order" not in from_file:
            ordered = project.view.settings["in_order"]
        tasks.bind_to_project(project, repository or project.repository(), in_order=ordered)
        imported = tasks.send(project)
        terminal.warn(*imported.warnings)
        terminal.print_result(imported, *tasks.summary(imported), *project.resume_hint())


@task.command("list")
@click.option("--status", type=click.Choice(tables.STATUSES), help="Only tasks in this state.")
@click.option("--module", metavar="NAME", help="Only tasks in this module.")
def list_tasks(status: str | None, module: str | None) -> None:
    """List the tasks, in the backlog's order."""
    with open_project() as project:
        tasks = [task for task in project.tasks(status) if module in (None, task.module)]
    if global_options().json:
        terminal.print_json(tasks)
        return
    terminal.echo(*(tables.task_table(tasks) if tasks else ["No tasks."]))


@task.command()
@click.argument("key")
def show(key: str) -> None:
    """Show a task with its rounds, and the evidence for each verdict."""
    with open_task(key) as project:
        detail = project.task(key)
        approval = project.approval_of(detail.key) if detail.status == "approved" else None
    terminal.print_result(detail, *describe_task(detail, approval))


@task.command()
@click.argument("key")
def diff(key: str) -> None:
    """Show a task's latest saved work. In a pipe it is a patch that `git apply` takes."""
    with open_task(key) as project:
        patch = project.patch_of(key)
    text = patch.decode(errors="replace")
    if global_options().json:
        terminal.print_json({"key": key, "diff": text})
    elif not patch:
        click.echo(terminal.render(f"{key} has no saved change."), err=True)
    elif sys.stdout.isatty():
        terminal.echo(*diff_lines(text))
    else:
        click.echo(patch, nl=False)


@task.command()
@click.argument("key")
@click.option("--follow", "-f", is_flag=True, help="Follow until the task ends or needs you.")
def logs(key: str, follow: bool) -> None:
    """Show what the coder and the gates printed."""
    chunks: list[LogChunk] = []
    last = None
    with open_task(key) as project:
        while True:
            # Read the status before the log, so that the task's last lines are not missed.
            more = follow and project.task(key).status in ("todo", "in_progress", "in_review")
            query = {"after": last.id if last else 0}
            for chunk in project.api.each(project.path("tasks", key, "logs"), LogChunk, query):
                if global_options().json:
                    chunks.append(chunk)
                else:
                    _print_chunk(chunk, last)
                last = chunk
            if not more:
                break
            time.sleep(FOLLOW_SECONDS)
    if global_options().json:
        terminal.print_json(chunks)
    elif last is None:
        click.echo(terminal.render(f"{key} has no log."), err=True)
    elif not last.text.endswith("\n"):
        click.echo()


@task.command()
@click.argument("key")
@click.option("--note", help="Advice for the coder, or the answer to its question.")
@click.option("--fresh", is_flag=True, help="Start again without the saved work.")
@click.option(
    "--budget", metavar="DOLLARS", help="A new budget for the task, past rounds included."
)
@_allow_option
def unblock(
    key: str, note: str | None, fresh: bool, budget: str | None, allow: tuple[Permission, ...]
) -> None:
    """Put a blocked task back in the queue.

    It continues from its saved work. If it asked a question, answer that with --note.
    """
    try:
        micros = None if budget is None else values.micros_of_dollars(budget)
    except ValueError as expected:
        raise InvalidError(f"--budget must be {expected}, not {budget!r}.") from None
    with open_task(key) as project:
        # A queued task cannot be answered, so the coder would waste a round on asking again.
        if not (note or "").strip() and (question := project.task(key).question):
            answer = command("task", "unblock", key, "--note", "YOUR ANSWER")
            asked = formatting.shorten(one_line(question), 400)
            raise InvalidError(f"{key} asks: {asked}\nIt stays blocked until you answer: {answer}")
        body = Unblock(note=note, fresh=fresh, budget_micros=micros, allow=list(allow))
        _requeue(project, key, "unblock", body)


@task.command()
@click.argument("key")
def reopen(key: str) -> None:
    """Put a cancelled or reverted task back in the queue."""
    with open_task(key) as project:
        _requeue(project, key, "reopen")


@task.command()
@click.argument("key")
def cancel(key: str) -> None:
    """Cancel a task. Its coder is stopped, and its work is saved."""
    with open_task(key) as project:
        cancelled = project.api.post(project.path("tasks", key, "cancel"), TaskDetail)
    if cancelled.status == "done":
        kept = f"Stopped the new work on {key}. It keeps the commit that had landed."
        terminal.print_result(cancelled, kept)
        return
    undo = hints.hint("To bring it back", command("task", "reopen", key))
    terminal.print_result(cancelled, f"Cancelled {key}.", undo)


@task.command()
@click.argument("key")
@click.option("--cascade", is_flag=True, help="Also revert the landed tasks that come after it.")
def revert(key: str, cascade: bool) -> None:
    """Take a done task off the target, if the tests pass without it."""
    with open_task(key, "bus") as project:
        project.task(key)
        request = project.ask_gates("tasks", key, "revert", body=Revert(cascade=cascade))
    terminal.warn(*request.warnings)
    redo = hints.hint("To have it done again", command("task", "reopen", key))
    terminal.print_result(request, request.message or "", redo)


@task.command()
@click.argument("key")
@click.option("--note", required=True, help="What the coder should change.")
@_allow_option
def revise(key: str, note: str, allow: tuple[Permission, ...]) -> None:
    """Ask for a change to a task that is done, or that waits for your approval or merge.

    The result is folded into the task's commit, or updates its pull request. If the work is merged
    already, or later work is in the way, the change becomes a linked task with its own commit.
    """
    with open_task(key, "bus") as project:
        project.task(key)
        body = Revise(note=note, allow=list(allow))
        request = project.ask_gates("tasks", key, "revise", body=body)
        terminal.warn(*request.warnings)
        terminal.print_result(request, request.message or "", *project.resume_hint())


def _requeue(project: ProjectClient, key: str, action: str, body: object = None) -> None:
    """Unblock or reopen a task, and say so if its module has no agent that can claim it."""
    detail = project.api.post(project.path("tasks", key, action), TaskDetail, body)
    lines: list[Line] = [f"{key} is back in the queue."]
    agents = [agent for agent in project.agents() if agent.module == detail.module]
    if agents and all(agent.state == "idle_tripped" for agent in agents):
        rearm = command("agent", "rearm", agents[0].name)
        lines.append(hints.hint(f"{agents[0].name} is tripped. To let it take tasks", rearm))
    terminal.print_result(detail, *lines, *project.resume_hint())


def _print_preview(backlog: Backlog) -> None:
    drafts = {story.key for story in backlog.stories if not story.ready}
    if global_options().json:
        shown = [asdict(task) | {"ready": task.story not in drafts} for task in backlog.tasks]
        for fields in shown:
            del fields["place"]
        terminal.print_json(shown)
        return

    def row(task: BacklogTask) -> list[Span]:
        story = f"{task.story or '-'}{' (draft)' if task.story in drafts else ''}"
        after = listed(task.after, 3) or "-"
        coder = [task.coder or "-"] if has_coders else []
        return [str(task.line or "-"), task.key, task.module, story, after, *coder, task.title]

    has_coders = any(task.coder for task in backlog.tasks)
    header = ["line", "task", "module", "story", "after", *["coder"] * has_coders, "title"]
    total = f"{counted(len(backlog.tasks), 'open task')}. Nothing was imported."
    terminal.echo(*terminal.table(header, map(row, backlog.tasks)), total)


def _print_chunk(chunk: LogChunk, previous: LogChunk | None) -> None:
    if previous is None or previous.round != chunk.round:
        needs_newline = previous is not None and not previous.text.endswith("\n")
        terminal.echo(*([""] if needs_newline else []), (f"── round {chunk.round} ──", "strong"))
    click.echo(plain(chunk.text), nl=False)
