"""`wakeful approval`: the user decides on held commits, and with manual autonomy on all."""

import time
from contextlib import suppress

import click

from wakeful.foundation.errors import ConflictError, NotFoundError, WakefulError
from wakeful.schemas.request_bodies import Deny
from wakeful.schemas.response_bodies import ApprovalView, TaskDetail
from wakeful_cli.client.current_project import open_project
from wakeful_cli.client.project import POLL_SECONDS, ProjectClient
from wakeful_cli.commands.parsing.options import Group
from wakeful_cli.global_options import global_options
from wakeful_cli.output import formatting, hints, terminal
from wakeful_cli.output.hints import command


@click.group(cls=Group)
def approval() -> None:
    """Approve or deny commits that are waiting for you."""


@approval.command("list")
@click.option("--all", "everything", is_flag=True, help="Include those that no longer wait.")
def list_approvals(everything: bool) -> None:
    """List the commits that wait for approval."""
    with open_project() as project:
        approvals = project.approvals(everything=everything)
    rows = [
        [str(a.id), a.task, _status(a), a.commit[:10], formatting.local_time(a.at), a.title]
        for a in approvals
    ]
    table = terminal.table(["id", "task", "status", "commit", "since", "title"], rows)
    terminal.print_result(approvals, *(table if approvals else ["Nothing waits for approval."]))


@approval.command()
@click.argument("name", metavar="ID")
def approve(name: str) -> None:
    """Approve a commit, and wait until it has landed. ID may also be the task's key."""
    with open_project("bus") as project:
        id = _resolve_id(project, name)
        project.workers.start_worker("gates", project.name, "landings")
        if project.view.landing_waits:
            # The reason may be out of date. A sync clears it if it no longer holds.
            with suppress(WakefulError):
                project.ask_gates("sync")
        granted = project.api.post(project.path("approvals", id, "approve"), ApprovalView)
        task = _wait_for_delivery(project, granted.task)
        if task.pull_request and task.status == "approved":
            terminal.print_result(granted, f"{task.key} is published: {task.pull_request.url}")
            return
        if task.status == "done":
            landed = f"{task.key} landed on {project.view.target} as {(task.commit or '')[:10]}."
            resume = project.resume_hint() if project.view.counts.get("todo") else []
            terminal.print_result(granted, landed, *resume)
            return
    if global_options().json:
        terminal.print_json(granted)
    why = task.blocked.reason if task.blocked else task.feedback or f"It is {task.status}."
    if task.status == "in_review":
        why = project.view.landing_waits or why
    raise ConflictError(
        f"{task.key} is approved, but did not land. {why}\nTo continue: {command('run')}"
    )


@approval.command()
@click.argument("name", metavar="ID")
@click.option("--note", help="Your reason. The coder reads it if the task is unblocked.")
def deny(name: str, note: str | None) -> None:
    """Deny a commit, which blocks its task. ID may also be the task's key."""
    with open_project() as project:
        route = project.path("approvals", _resolve_id(project, name), "deny")
        denied = project.api.post(route, ApprovalView, Deny(note=note))
    rework = hints.hint("To have it reworked", command("task", "unblock", denied.task))
    terminal.print_result(denied, f"Denied. {denied.task} is blocked.", rework)


def _status(approval: ApprovalView) -> str:
    return "held" if approval.reason and approval.status == "waiting" else approval.status


def _resolve_id(project: ProjectClient, name: str) -> int:
    """Return the id of the approval that `name` means: an id, or a waiting task's key.

    A number is always read as an id, even if some task has it as its key.
    """
    if name.isascii() and name.isdecimal() and len(name) < 19:
        return int(name)
    if match := project.approval_of(name):
        return match.id
    raise NotFoundError(f'"{name}" is not waiting for approval. See: {command("approval", "list")}')


def _wait_for_delivery(project: ProjectClient, key: str) -> TaskDetail:
    """Wait until the task has landed, got its pull request or been stopped, and return it."""
    while True:
        view = project.refresh()
        task = project.task(key)
        opening = task.status == "approved" and not task.pull_request and view.busy
        folding = task.status == "done" and task.revision_notes and not view.cannot_follow
        if view.landing_waits or not (task.status == "in_review" or opening or folding):
            return task
        time.sleep(POLL_SECONDS)
