"""Offers to continue the tasks that a crash or a reboot interrupted, if a person is there."""

import os
import select
import termios

import click

from wakeful.foundation.errors import ConflictError
from wakeful.foundation.text import counted, listed
from wakeful.settings import Settings, environment
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.launcher.home import Home
from wakeful_cli.output import terminal

ANSWER_SECONDS = 60


def offer_to_resume(project: ProjectClient, settings: Settings) -> dict[str, int]:
    """Ask the user, and return the interrupted round of each task that is to continue."""
    if not _has_terminal() or not (rounds := _find_interrupted(project, settings)):
        return {}
    question = (
        f"A crash or a restart interrupted {counted(len(rounds), 'task')}: {listed(rounds)}.\n"
        f"Continue from the saved work? No answer in {ANSWER_SECONDS} s means no. [y/N] "
    )
    if _confirm(question):
        return rounds
    click.echo("They wait for `wakeful task unblock`.", err=True)
    return {}


def resume_rescued(project: ProjectClient, rounds: dict[str, int]) -> list[str]:
    """Unblock each task once an engine has saved its interrupted round, and return any warnings.

    A task is removed from `rounds` when that round has ended, in whatever way.
    """
    warnings = []
    for key, number in list(rounds.items()):
        task = project.task(key)
        latest = task.history[-1]
        if latest.number == number and latest.ended_at is None:
            continue
        del rounds[key]
        if task.blocked and (latest.number, latest.ending) == (number, "interrupted"):
            warnings += try_to_unblock(project, key)
    return warnings


def try_to_unblock(project: ProjectClient, key: str) -> list[str]:
    """Unblock the task. Return the refusal as a warning, such as for a budget that is used up."""
    try:
        project.post_action("tasks", key, "unblock")
    except ConflictError as refusal:
        return [str(refusal)]
    return []


def _find_interrupted(project: ProjectClient, settings: Settings) -> dict[str, int]:
    """Find the rounds that have ended as interrupted, and those that no engine is running."""
    counts, rounds = project.view.counts, {}
    blocked = project.tasks("blocked") if counts.get("blocked") else []
    keys = [task.key for task in blocked if task.blocked and task.blocked.origin == "infra"]
    is_abandoned = project.api.is_local and not Home(environment.home()).runs_engine()
    if counts.get("in_progress") and is_abandoned and settings.on_interrupt != "retry":
        keys += [task.key for task in project.tasks("in_progress")]
    for key in keys:
        for latest in project.task(key).history[-1:]:
            if latest.ending in (None, "interrupted"):
                rounds[key] = latest.number
    return rounds


def _has_terminal() -> bool:
    """Return whether we can ask. A job that the shell runs with `&` would be suspended for it."""
    try:
        return os.isatty(2) and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def _confirm(question: str) -> bool:
    # What was typed before the question is no answer to it.
    termios.tcflush(0, termios.TCIFLUSH)
    click.echo(terminal.render(question), nl=False, err=True)
    answer = os.read(0, 1024) if select.select([0], [], [], ANSWER_SECONDS)[0] else b""
    if not answer.endswith(b"\n"):
        click.echo(err=True)
    return answer.strip().lower() in (b"y", b"yes")
