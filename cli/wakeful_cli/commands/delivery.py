"""`wakeful merge` brings the target into base, and `wakeful sync` rebuilds the target on base."""

import asyncio
import shlex
from collections.abc import Iterable
from pathlib import Path

import click

from wakeful.domain.model import Sha
from wakeful.foundation.errors import ConflictError, WakefulError
from wakeful.foundation.text import counted, listed
from wakeful.git.base_branch import fast_forward, require_clean_checkout
from wakeful.git.late_signing import UNSIGNED
from wakeful.git.remote import is_local
from wakeful.schemas.request_bodies import Sync
from wakeful.schemas.response_bodies import ProjectView, RequestView, TaskView
from wakeful.settings import Settings
from wakeful_cli.client import signing
from wakeful_cli.client.current_project import open_project
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.commands.parsing.options import ProjectCommand
from wakeful_cli.output import hints, terminal
from wakeful_cli.output.hints import command

_MAX_HINTS = 10
_MAX_SUBJECTS = 20

LandedWork = set[tuple[str, Sha | None]]
"""Each task's key with its saved work, or with None while a revision is pending."""


@click.command(cls=ProjectCommand)
@click.option("--reset", is_flag=True, help="Discard the work that is not merged into base.")
def sync(reset: bool) -> None:
    """Rebuild the target on the latest base, and test the result.

    The target is the branch on which finished work lands, and base is the branch that you work on.
    On a forge, also check for merged, closed and reviewed pull requests, and restack the others.
    """
    with open_project("bus") as project:
        before = {task.key for task in project.tasks("reverted")}
        request = project.ask_gates("sync", body=Sync(reset=reset))
        terminal.warn(*request.warnings)
        next_steps = [
            hints.hint(f"To have {task.key} done again", command("task", "reopen", task.key))
            for task in project.tasks("reverted")
            if task.key not in before
        ]
        if len(next_steps) > _MAX_HINTS:
            next_steps[_MAX_HINTS:] = [hints.hint("For the others", command("report", "--all"))]
        next_steps += project.resume_hint() if project.refresh().status == "paused" else []
    terminal.print_result(request, request.message or "", *next_steps)


@click.command(cls=ProjectCommand)
def merge() -> None:
    """Merge the finished work into your base branch.

    If base has moved, the target is first rebuilt on it and tested. Commits that a locked key
    left unsigned are signed. Base is then fast-forwarded.
    On a forge, one pull request from the target to base is opened or updated instead.
    """
    with open_project("bus") as project:
        merge_target(project)


def landed_work(tasks: Iterable[TaskView]) -> LandedWork:
    """Identify the work that has landed, in a way that a rebuild of the target does not change."""
    return {(t.key, None if t.revision_notes else t.saved_commit) for t in tasks if t.commit}


def merge_target(project: ProjectClient, offered: LandedWork | None = None) -> None:
    """Merge the target. If the user has agreed to what was `offered`, refuse any other work."""
    view = project.view
    if not (base := view.base):
        set_base = command("project", "set", "base=BRANCH")
        raise ConflictError(f"The base branch is not known. Set it: {set_base}")
    is_here = is_local(view.repo) and Path(view.repo).is_dir()
    if is_here:
        asyncio.run(require_clean_checkout(view.repo, base))
    request = _prepare_signed_target(project, base, is_here)
    result = {"base": base, "target": view.target, "commit": request.commit, "url": request.url}
    if view.settings["forge"] or request.url:
        terminal.print_result({**result, "merged": 0}, request.message or "")
        return
    if not is_here:
        raise ConflictError(_manual_merge_advice(view, base))
    assert request.commit
    # This is read after the commit is chosen, so it covers all that the commit holds.
    landed = landed_work(tasks := project.tasks())
    if offered is not None and (newer := sorted(key for key, _ in landed - offered)):
        raise ConflictError(
            f"Nothing was merged, because there is new work of {listed(newer, 5)}. "
            f"To read it: {command('review')}"
        )
    subjects = asyncio.run(fast_forward(view.repo, base, request.commit))
    if subjects:
        if offered is None and (revised := sorted(key for key, work in landed if not work)):
            terminal.warn(
                f"The merge took the old work of {listed(revised, 5)}. Each revision gets a commit "
                f"of its own, in the next {command('run')}"
            )
        if offered is None and (doubtful := [task.key for task in tasks if _is_doubtful(task)]):
            terminal.warn(
                f"The merge took flagged work that you had not accepted: {listed(doubtful, 5)}. "
                f"To see why, before you push: {command('task', 'show', doubtful[0])}"
            )
        try:
            project.ask_gates("sync")
        except WakefulError as error:
            terminal.warn(f"The work is merged, but the sync after it failed. {error}")
    headline = f"Nothing to merge: {base} already has everything on {view.target}."
    if subjects:
        headline = f"Merged {counted(len(subjects), 'commit')} into {base}:"
    lines = [f"  {subject}" for subject in subjects[:_MAX_SUBJECTS]]
    if rest := len(subjects) - len(lines):
        lines.append(f"  and {rest:,} more")
    terminal.print_result({**result, "merged": len(subjects)}, headline, *lines)


def _is_doubtful(task: TaskView) -> bool:
    is_new = task.commit and not (task.merged or task.accepted)
    return bool(is_new and (task.flags or task.changed_expectations))


def _prepare_signed_target(project: ProjectClient, base: str, is_here: bool) -> RequestView:
    """Have the gates prepare the target. What they cannot sign without a person is signed here."""
    view, repository = project.view, Path(project.view.repo)
    settings = Settings(
        author=view.settings["author"], sign=view.settings["sign"], target=view.target
    )
    may_unlock = not is_here
    while True:
        request = project.ask_gates("merge")
        unsigned = [warning for warning in request.warnings if warning.startswith(UNSIGNED)]
        terminal.warn(*(warning for warning in request.warnings if warning not in unsigned))
        assert request.commit
        if is_here and signing.sign_target(repository, settings, base, request.commit):
            continue
        if unsigned and may_unlock and signing.unlock_key(settings):
            may_unlock = False
            continue
        if unsigned:
            terminal.warn(*unsigned, "Unlock your key, as with ssh-add, and merge again.")
        return request


def _manual_merge_advice(view: ProjectView, base: str) -> str:
    steps = (["switch", base], ["pull", "--ff-only", view.repo, view.target], ["push"])
    commands = " && ".join(shlex.join(["git", *step]) for step in steps)
    return (
        f"{view.repo} is not a folder on this machine, so there is no checkout to merge in. "
        f"{view.target} is up to date with {base}. Open a pull request from it, or in a clone, run:"
        f"\n  {commands}"
    )
