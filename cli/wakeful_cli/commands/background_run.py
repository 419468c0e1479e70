"""The process that keeps a detached run going. It does what `wakeful run` does after its start."""

import sys
from contextlib import ExitStack
from datetime import UTC, datetime

import click
import msgspec
from msgspec import Struct

from wakeful.foundation.errors import WakefulError
from wakeful.schemas.response_bodies import ProjectView
from wakeful_cli.client.api import connect, path
from wakeful_cli.client.moves import following_moves
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import locate
from wakeful_cli.commands.run_following import FollowOptions, StartedRun
from wakeful_cli.commands.run_progress import RunProgress
from wakeful_cli.global_options import global_options
from wakeful_cli.launcher import attach
from wakeful_cli.launcher.detached_run import DetachedRun, RunRecord
from wakeful_cli.launcher.keep_awake import stay_awake
from wakeful_cli.signals import StopRequested, stop_on_signals


class Handover(Struct, kw_only=True):
    """What `wakeful run --detach` writes to this process's standard input."""

    project: str
    repository: str | None
    options: FollowOptions
    record: RunRecord


@click.command()
def main() -> None:
    stop_on_signals()
    handover = msgspec.json.decode(sys.stdin.buffer.readline(), type=Handover)
    global_options().project = handover.project
    run, record = DetachedRun(handover.project), handover.record
    with ExitStack() as resources:
        try:
            started = _take_over(handover, resources)
        except WakefulError as error:
            # With no record, the command that waits for us fails, and quotes this.
            sys.exit(str(error))
        try:
            run.write(record)
            outcome = started.follow()
            record.exit_status = outcome.exit_status
            outcome.show()
        except StopRequested as stop:
            record.exit_status = stop.exit_status
        except WakefulError as error:
            record.error = str(error)
        record.ended_at = datetime.now(UTC)
        run.write(record)


def _take_over(handover: Handover, resources: ExitStack) -> StartedRun:
    """Attach to the stack, keep the machine awake, and start the workers."""
    api = resources.enter_context(connect("bus"))
    resources.enter_context(stay_awake())
    worker_scope = resources.enter_context(ExitStack())
    project = ProjectClient(api, api.get(path("projects", handover.project), ProjectView))
    project.workers = worker_scope.enter_context(attach("bus"))
    repository = locate(handover.repository) if handover.repository else None
    report_move = resources.enter_context(following_moves(api, repository))
    progress = RunProgress(project, handover.record)
    started = StartedRun(project, repository, handover.options, progress, worker_scope, report_move)
    started.start_workers()
    return started


if __name__ == "__main__":
    main()
