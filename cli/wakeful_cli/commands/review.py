"""`wakeful review`: goes through the night's tasks in a terminal, and then offers the merge."""

import os
from collections.abc import Sequence
from contextlib import suppress

import click

from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.foundation.text import counted, listed
from wakeful.schemas.response_bodies import Report, TaskView
from wakeful.schemas.review_order import concern_of, tasks_to_review
from wakeful_cli.client.current_project import open_project
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import unmerged_commits
from wakeful_cli.commands.delivery import landed_work, merge_target
from wakeful_cli.commands.parsing.options import ProjectCommand
from wakeful_cli.commands.review_actions import TaskActions
from wakeful_cli.global_options import global_options
from wakeful_cli.output import hints, keyboard, tables, terminal
from wakeful_cli.output.diff import diff_lines
from wakeful_cli.output.hints import command
from wakeful_cli.output.report import has_work_to_merge, with_latest_merges
from wakeful_cli.output.review_card import review_card
from wakeful_cli.output.task import describe_task
from wakeful_cli.output.terminal import Line, Span

_ALWAYS = {"d": "diff", "i": "info", "s": "skip", "b": "back", "q": "quit"}


@click.command(cls=ProjectCommand)
def review() -> None:
    """Go through the night's tasks one at a time, each with its summary, flags and diff.

    One key accepts, revises, reverts, answers or approves. What needs a decision comes first, and
    then flagged work. It goes on where you last stopped, and ends by offering the merge.
    """
    if global_options().json:
        with open_project() as project:
            terminal.print_json(_left_to_review(project.report()))
        return
    if not (os.isatty(0) and os.isatty(1)):
        raise InvalidError(f"The review needs a terminal. To read instead: {command('report')}")
    with open_project("bus") as project:
        is_complete = False
        try:
            with suppress(EOFError):
                keys = [task.key for task in _left_to_review(project.report())]
                if is_complete := _go_through(project, keys):
                    _finish(project)
        finally:
            if not is_complete:
                terminal.echo("", hints.hint("To go on where you stopped", command("review")))


def _left_to_review(report: Report) -> list[TaskView]:
    report = with_latest_merges(report, unmerged_commits(report.overview))
    return tasks_to_review(report.tasks, report.approvals)


def _go_through(project: ProjectClient, keys: Sequence[str]) -> bool:
    """Show each task until the user has dealt with it. Return False if they quit."""
    index, step = 0, 1
    while index < len(keys):
        # The approval is read before the diff, so that it cannot be for newer work than is shown.
        approval = project.approval_of(keys[index])
        task = project.task(keys[index])
        concern = concern_of(task, approval)
        # An earlier decision may have settled it, as a revert does the tasks that come after it.
        if concern or step < 0:
            patch = project.patch_of(task.key).decode(errors="replace")
            position = f"{index + 1} of {len(keys)}"
            terminal.echo(*review_card(position, task, concern, approval, patch))
            if not (step := _ask(TaskActions(project, task, approval), patch)):
                return False
        index = max(index + step, 0)
    return True


def _ask(actions: TaskActions, patch: str) -> int:
    """Take keys until one leaves the task. Return 1 for the next, -1 for back, and 0 to quit."""
    offered = actions.offered()
    labels = {key: label for key, (label, _) in offered.items()} | _ALWAYS
    while True:
        key = keyboard.read_key(_prompt(labels), labels)
        if key in "sbq":
            return {"s": 1, "b": -1, "q": 0}[key]
        if key == "d":
            _page(list(diff_lines(patch)) or ["It has no saved change."])
        elif key == "i":
            _page(list(describe_task(actions.task, actions.approval)))
        else:
            try:
                if offered[key][1]():
                    return 1
            except WakefulError as error:
                terminal.print_error(str(error))


def _prompt(labels: dict[str, str]) -> Line:
    """Return a line such as "[a]ccept  re[v]ert > "."""
    spans: list[Span] = []
    for key, label in labels.items():
        before, _, after = label.partition(key)
        spans += [before, (f"[{key}]", "command"), f"{after}  "]
    return [*spans, "> "]


def _page(lines: Sequence[Line]) -> None:
    click.echo_via_pager("\n".join(map(terminal.render, lines)))


def _finish(project: ProjectClient) -> None:
    """Say what is left, and offer the merge if there is work to merge."""
    report = project.report()
    view, left = report.overview, _left_to_review(report)
    skipped = f"Skipped: {listed([task.key for task in left], 5)}."
    terminal.echo("", skipped if left else ("Nothing is left to review.", "good"))
    queued = [t for t in report.tasks if t.status == "todo" and t.ready and not t.waiting_on]
    if queued:
        terminal.echo(
            f"In the queue: {listed([t.key for t in queued], 5)}.", *project.resume_hint()
        )
    if view.cannot_follow:
        terminal.echo(("Nothing can be merged yet.", "bad"), *terminal.indent(view.cannot_follow))
    if tables.delivers_pulls(view) and view.counts.get("approved"):
        terminal.echo(hints.hint("Merge the pull requests in this order", command("report")))
    unmerged = unmerged_commits(view)
    if not has_work_to_merge(report, unmerged):
        return
    landed = [t for t in with_latest_merges(report, unmerged).tasks if t.commit and not t.merged]
    if revised := [task.key for task in landed if task.revision_notes]:
        terminal.warn(
            f"Still to be revised: {listed(revised, 5)}. A merge now takes the old work, and each "
            "revision then gets a commit of its own."
        )
    if unread := [task.key for task in landed if not task.accepted and not task.revision_notes]:
        terminal.warn(f"A merge also takes what you have not accepted: {listed(unread, 5)}.")
    what = counted(len(landed), "task") if landed else view.target
    question = f"Merge {what} into {view.base}?"
    if view.settings["forge"]:
        question = f"Open a pull request to {view.base}, with {what}?"
    if keyboard.confirm(question):
        project.refresh()
        merge_target(project, offered=landed_work(report.tasks))
    else:
        terminal.echo(hints.hint("To merge later", command("merge")))
