"""Follows a run that has started, in the terminal or in the background, until it ends."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from msgspec import Struct

from wakeful.schemas.request_bodies import Pause
from wakeful.schemas.response_bodies import Report
from wakeful_cli.client.project import POLL_SECONDS, ProjectClient
from wakeful_cli.client.repository import Repository, unmerged_commits
from wakeful_cli.commands.run_progress import RunProgress
from wakeful_cli.commands.run_resuming import resume_rescued
from wakeful_cli.output import terminal
from wakeful_cli.output.document import as_lines
from wakeful_cli.output.report import build_report, unfinished_tasks
from wakeful_cli.signals import StopRequested

NOTIFICATION_SECONDS = 30
REMOTE_RETRY_SECONDS = 600


class FollowOptions(Struct, kw_only=True):
    """What a run has still to see to after its start."""

    watch: bool
    resumed: dict[str, int]
    """The interrupted round of each task that the user wants continued, until it is unblocked."""


@dataclass(frozen=True)
class RunResult:
    """The final report, and the signal that stopped the run, if one did."""

    report: Report
    stop: StopRequested | None

    def show(self) -> None:
        document = build_report(self.report, unmerged_commits(self.report.overview))
        terminal.print_result(self.report, "", *as_lines(document))

    @property
    def exit_status(self) -> int:
        if self.stop:
            return self.stop.exit_status
        report = self.report
        is_held = any(approval.reason for approval in report.approvals)
        return 1 if unfinished_tasks(report) or is_held or report.overview.landing_waits else 0


@dataclass
class StartedRun:
    """A run whose project is active."""

    project: ProjectClient
    repository: Repository | None
    options: FollowOptions
    progress: RunProgress
    worker_scope: ExitStack
    """Closing it stops the run's engine and gates."""
    report_move: Callable[[], None]
    stop: StopRequested | None = None

    @contextmanager
    def noting_stop(self) -> Iterator[None]:
        """End the block at a signal. `follow` then stops the workers, and reports."""
        try:
            yield
        except StopRequested as stop:
            self.stop = stop

    def start_workers(self) -> None:
        """Start them only after the activation, so that leftover work uses this run's settings."""
        self.project.workers.start_worker("engine", self.project.name)
        self.project.workers.start_worker("gates", self.project.name)

    def follow(self) -> RunResult:
        """Print progress until nothing more can happen, or until a signal stops the run."""
        project, api = self.project, self.project.api
        api.retry_seconds = math.inf if api.is_local else REMOTE_RETRY_SECONDS
        with self.noting_stop():
            while not self.stop:
                self.progress.follow(watch=self.options.watch, poll=self._poll)
                if not self.options.resumed:
                    break
                # A task may have been blocked since the last poll.
                terminal.warn(*resume_rescued(project, self.options.resumed))
        api.retry_seconds = 5 if self.stop else NOTIFICATION_SECONDS
        if self.stop:
            _stop_workers(project, self.worker_scope)
        else:
            _announce_end(project)
        self.progress.print_new_events()
        return RunResult(project.report(), self.stop)

    def _poll(self) -> list[str]:
        self.report_move()
        return resume_rescued(self.project, self.options.resumed)


def _stop_workers(project: ProjectClient, worker_scope: ExitStack) -> None:
    """Stop this run's workers. Shared workers keep running, so pause the project for them."""
    if project.api.stack.shared:
        project.post_action("pause", body=Pause(reason="`wakeful run` was stopped."))
        terminal.echo("", "Stopping. No new task starts. Those under way finish in the background.")
    else:
        terminal.echo("", "Stopping, and saving the work under way.")
    worker_scope.close()


def _announce_end(project: ProjectClient) -> None:
    """Tell the api that the run has ended, and wait for the drain to send the notifications."""
    project.post_action("finish")
    deadline = time.monotonic() + NOTIFICATION_SECONDS
    while project.refresh().busy and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
