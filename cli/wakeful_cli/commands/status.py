"""`wakeful status`, `report` and `events`, which show what has happened in a project."""

import time

import click

from wakeful.schemas.response_bodies import EventView
from wakeful_cli.client.current_project import open_project
from wakeful_cli.client.repository import unmerged_commits
from wakeful_cli.commands.parsing.options import ProjectCommand
from wakeful_cli.global_options import global_options
from wakeful_cli.output import hints, tables, terminal
from wakeful_cli.output.document import as_lines, as_markdown
from wakeful_cli.output.events import log_line
from wakeful_cli.output.hints import command
from wakeful_cli.output.report import build_report
from wakeful_cli.output.terminal import Line

FOLLOW_SECONDS = 0.25
_MAX_TASKS = 40
_BY_URGENCY = ("in_progress", "in_review", "blocked", "approved", "todo", "done")


@click.command(cls=ProjectCommand)
def status() -> None:
    """Show the agents and the tasks."""
    with open_project() as project:
        state = project.report()
    view = state.overview
    lines: list[Line] = [
        [(view.name, "strong"), f": {tables.tally(view)}"],
        f"{view.repo}, from {view.base} to {view.target}",
    ]
    if view.reason:
        lines += [("Paused:", "warning"), *terminal.indent(view.reason, "  ")]
    if view.cannot_follow:
        lines += [("The target is behind base:", "bad"), *terminal.indent(view.cannot_follow, "  ")]
    if view.landing_waits:
        lines += [("Landing is on hold:", "bad"), *terminal.indent(view.landing_waits, "  ")]
    if state.agents:
        lines += ["", *tables.agent_table(state.agents)]
    tasks = state.tasks
    if len(tasks) > _MAX_TASKS:
        tasks = [task for s in _BY_URGENCY for task in tasks if task.status == s][:_MAX_TASKS]
    if tasks:
        lines += ["", *tables.task_table(tasks)]
    if rest := len(state.tasks) - len(tasks):
        lines.append(hints.hint(f"And {rest:,} more", command("task", "list")))
    terminal.print_result(state, *lines, "", hints.hint("What to do next", command("report")))


@click.command(cls=ProjectCommand)
@click.option("--markdown", is_flag=True, help="Print Markdown.")
@click.option("--all", "full", is_flag=True, help="List every task in full, merged ones too.")
def report(markdown: bool, full: bool) -> None:
    """Show what landed, what is blocked and why, and the command for each next step."""
    if markdown and global_options().json:
        raise click.UsageError("Give --markdown or --json, not both.")
    with open_project() as project:
        state = project.report()
    document = build_report(state, unmerged_commits(state.overview), full=full)
    terminal.print_result(state, *(as_markdown(document) if markdown else as_lines(document)))


@click.command(cls=ProjectCommand)
@click.option("--follow", "-f", is_flag=True, help="Wait for new events. --json prints one a line.")
@click.option("--task", metavar="KEY", help="Show only this task's events.")
@click.option(
    "--after", type=click.IntRange(0, 2**63 - 1), default=0, metavar="ID", help="Start after ID."
)
def events(follow: bool, task: str | None, after: int) -> None:
    """Show the event log, oldest first."""

    def matching(batch: list[EventView]) -> list[EventView]:
        return [event for event in batch if task in (None, event.task)]

    with open_project() as project:
        if task:
            with project.suggest_task_key(task):
                project.task(task)
        if not follow:
            batch = matching(list(project.events(after)))
            terminal.print_result(batch, *([] if global_options().json else map(log_line, batch)))
            return
        while True:
            batch = list(project.events(after))
            after = batch[-1].id if batch else after
            for event in matching(batch):
                if global_options().json:
                    terminal.print_json(event, indent=-1)
                else:
                    terminal.echo(log_line(event))
            time.sleep(FOLLOW_SECONDS)
