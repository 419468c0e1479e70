"""Hands a run over to a background process. `wakeful attach` follows it, and `stop` ends it."""

import sys

import click
import msgspec

from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.settings import environment
from wakeful_cli.client.current_project import open_project
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.commands.background_run import Handover
from wakeful_cli.commands.parsing.options import ProjectCommand
from wakeful_cli.commands.run_following import RunResult, StartedRun
from wakeful_cli.commands.run_progress import RunProgress
from wakeful_cli.launcher.child_process import wait_for
from wakeful_cli.launcher.client import SHUTDOWN_SECONDS, absolute_variables, home_errors
from wakeful_cli.launcher.detached_run import DetachedRun, RunRecord
from wakeful_cli.launcher.home import Home
from wakeful_cli.output import formatting, hints, terminal
from wakeful_cli.signals import StopRequested


def refuse_second_run(project: str) -> None:
    if DetachedRun(project).process.pid:
        raise ConflictError(
            f"{project} has a detached run already. Follow it with `{hints.command('attach')}`, "
            f"give it tasks with `{hints.command('task', 'import', 'FILE')}`, or end it with "
            f"`{hints.command('stop')}`."
        )


def hand_over(started: StartedRun) -> None:
    """Start the background process, and return once its workers run."""
    if started.stop:
        started.follow()
        raise started.stop
    project, repository = started.project, started.repository
    run = DetachedRun(project.name)
    handover = Handover(
        project=project.name,
        repository=(repository.alias or repository.remote) if repository else None,
        options=started.options,
        record=started.progress.as_record(watch=started.options.watch),
    )
    with home_errors(Home(environment.home())), run.try_lock() as lock:
        refuse_second_run(project.name)
        if lock is None:
            raise ConflictError(f"Another command is starting a detached run of {project.name}.")
        run.forget()
        command = [sys.executable, "-P", "-m", "wakeful_cli.commands.background_run"]
        run.process.start(command, absolute_variables())
        try:
            run.process.send_line(msgspec.json.encode(handover).decode())
            run.process.wait_until_ready(lambda: run.read() is not None)
        except StopRequested:
            run.process.stop()
            raise
    terminal.print_result(
        {"project": project.name, "pid": run.process.last_pid, "log": str(run.process.log.path)},
        ("The run goes on in the background. You can close this terminal.", "good"),
        hints.hint("To follow it, or to see how it ended", hints.command("attach")),
        hints.hint("To stop it", hints.command("stop")),
    )
    run.process.detach()


@click.command(cls=ProjectCommand)
def attach() -> None:
    """Follow the run that `wakeful run --detach` started, and show its report.

    This also works after the run has ended. The exit status is that of the run. Ctrl-C leaves the
    run going.
    """
    with open_project() as project:
        run = DetachedRun(project.name)
        if (record := run.read()) is None:
            raise NotFoundError(
                f"{project.name} has no detached run. Start one with "
                f"`{hints.command('run', '--detach')}`, or see `{hints.command('report')}`."
            )
        progress = RunProgress(project, record)
        try:
            progress.follow(watch=record.watch, poll=list, has_ended=lambda: not run.process.pid)
        except StopRequested:
            terminal.echo("", hints.hint("The run goes on. To stop it", hints.command("stop")))
            raise
        record = run.read() or record
        _show_ending(project, record)
    click.get_current_context().exit(record.exit_status)


@click.command(cls=ProjectCommand)
def stop() -> None:
    """Stop the detached run as Ctrl-C would, and show its report. Work under way is saved."""
    with open_project() as project:
        run = DetachedRun(project.name)
        if not run.process.pid:
            terminal.print_result(project.report(), f"{project.name} has no detached run going.")
            return
        terminal.echo("Stopping the run.")
        run.process.request_stop()
        if not wait_for(lambda: not run.process.pid, SHUTDOWN_SECONDS):
            run.process.kill()
        if record := run.read():
            _show_ending(project, record)


def _show_ending(project: ProjectClient, record: RunRecord) -> None:
    """Print the report as it is now, and say how the run ended."""
    RunResult(project.report(), None).show()
    if record.ended_at is None:
        terminal.warn(
            "The run was cut short: its process was killed, or the machine restarted. "
            f"To continue: {hints.command('run')}"
        )
    elif record.error:
        terminal.print_error(record.error)
    else:
        how = "was stopped" if record.exit_status > 128 else "ended"
        terminal.echo("", f"The run {how} at {formatting.local_time(record.ended_at)}.")
