"""`wakeful run`: checks the project, imports the backlog, follows the work and reports."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wakeful.domain.issues import ISSUE_SOURCE_PREFIX
from wakeful.foundation.errors import ConflictError, InvalidError, WakefulError
from wakeful.foundation.text import listed, one_line
from wakeful.schemas.api import Pause, Report
from wakeful.settings import Layers, Settings, Stored, parse
from wakeful_cli.client import preflight
from wakeful_cli.client.api import Query, connect
from wakeful_cli.client.backlog_file import BacklogFile
from wakeful_cli.client.backlog_import import column_option
from wakeful_cli.client.project import POLL_SECONDS, ProjectClient, get_repository, prepare_project
from wakeful_cli.client.repository import Repository, unmerged_commits
from wakeful_cli.client.working_folder import with_detected_folder
from wakeful_cli.commands.parsing.setting_flags import RawSettings, SettingsCommand
from wakeful_cli.commands.run_progress import RunProgress
from wakeful_cli.launcher import attach
from wakeful_cli.launcher.keep_awake import stay_awake
from wakeful_cli.output import formatting, hints, terminal
from wakeful_cli.output.document import as_lines
from wakeful_cli.output.report import build_report, unfinished_tasks
from wakeful_cli.output.settings import as_flags
from wakeful_cli.signals import StopRequested

if TYPE_CHECKING:
    from wakeful_cli.client.issue_import import IssueBacklog

NOTIFICATION_SECONDS = 30
REMOTE_RETRY_SECONDS = 600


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


@click.command(cls=SettingsCommand)
@click.argument("backlog", required=False, type=click.Path(path_type=Path, readable=False))
@click.option("--issues", metavar="LABEL", help="Work through the forge's issues with this label.")
@click.option("--watch", is_flag=True, help="Keep waiting for new tasks, until Ctrl-C.")
@click.option("--retry-blocked", is_flag=True, help="First unblock tasks and rearm agents.")
@column_option
def run(
    backlog: Path | None,
    issues: str | None,
    watch: bool,
    retry_blocked: bool,
    columns: tuple[str, ...],
    raw: RawSettings,
) -> None:
    """Work through BACKLOG until nothing more can happen without a person.

    BACKLOG is a file of tasks, such as TODO.md. Without it, continue with the tasks that the
    project already has. The exit status is 0 if no ready task is left to do, blocked or held, 1
    if some are, and 2 if the run could not start.
    """
    if issues is not None and (backlog or not issues.strip()):
        raise InvalidError("--issues needs a label, and cannot be combined with a backlog file.")
    flags, label = parse(raw), issues and issues.strip()
    outcome = run_backlog(
        backlog, flags, label=label, watch=watch, retry_blocked=retry_blocked, columns=columns
    )
    outcome.show()
    click.get_current_context().exit(outcome.exit_status)


def run_backlog(
    backlog: Path | None,
    flags: Stored,
    *,
    label: str | None = None,
    watch: bool = False,
    retry_blocked: bool = False,
    columns: tuple[str, ...] = (),
) -> RunResult:
    """Run the project until nothing more can happen, or until a signal stops the run.

    The tasks come from the `backlog` file or the issues with `label`. With neither, the run
    continues with the tasks that the project already has.
    """
    with ExitStack() as resources, ExitStack() as worker_scope:
        with _as_startup_error():
            repository = get_repository()
            preflight.check_git()
            file = repository.file_settings() if repository and repository.checkout else {}
            in_order = Layers(file=file, activation=flags).resolve().in_order
            tasks = (
                BacklogFile(backlog, repository, in_order=in_order, columns=columns)
                if backlog
                else None
            )

            api = resources.enter_context(connect("bus"))
            resources.enter_context(stay_awake())
            # Attach a second time for the workers, so that they can stop first. The api then
            # still runs, and can report the work that they saved as they stopped.
            workers = worker_scope.enter_context(attach("bus"))
            project, repository = prepare_project(api, repository, flags, needs_forge=bool(label))
            project.workers = workers
            flags = with_detected_folder(flags, repository, project.view)
            settings = project.settings_with(flags)
            if tasks:
                tasks.bind_to_project(project, repository, in_order=settings.in_order)
            issues = None
            if label and repository:
                # Imported late, because the forge clients are slow to import.
                from wakeful_cli.client.issue_import import open_issue_backlog

                reader = open_issue_backlog(project, repository, label, in_order=settings.in_order)
                issues = resources.enter_context(reader)
            elif label:
                raise InvalidError(f"{project.view.repo} is a folder, and has no issues.")
            progress = RunProgress(project)
            terminal.echo([(project.name, "strong"), f": {_destination(project, settings)}."])
            _check_before_run(project, repository, settings, flags, backlog, issues or tasks)
        stop = None
        try:
            with _as_startup_error():
                _import_and_activate(project, repository, issues or tasks, flags)
                progress.skip_import_events()
                if retry_blocked:
                    _retry_blocked(project)
                # Start full workers only now, so that a leftover review uses this run's settings.
                workers.start_worker("engine", project.name)
                workers.start_worker("gates", project.name)
            api.retry_seconds = math.inf if api.is_local else REMOTE_RETRY_SECONDS
            poll = partial(issues.poll, project) if issues and watch else list
            progress.follow(watch=watch, poll=poll)
        except StopRequested as stopped:
            stop = stopped
        api.retry_seconds = 5 if stop else NOTIFICATION_SECONDS
        if stop:
            _stop_workers(project, worker_scope)
        else:
            _announce_end(project)
        progress.print_new_events()
        return RunResult(project.report(), stop)


@contextmanager
def _as_startup_error() -> Iterator[None]:
    """Give every error in the block exit status 2, which means that the run could not start."""
    try:
        yield
    except WakefulError as error:
        raise InvalidError(str(error)) from None


def _destination(project: ProjectClient, settings: Settings) -> str:
    if settings.opens_pull_requests:
        return f"each task gets a pull request on {project.view.repo.removesuffix('.git')}"
    where = f" at {project.view.repo}" if settings.forge else ""
    return f"work lands on {settings.target}{where}"


def _check_before_run(
    project: ProjectClient,
    repository: Repository | None,
    settings: Settings,
    flags: Stored,
    backlog: Path | None,
    tasks: "BacklogFile | IssueBacklog | None",
) -> None:
    """Check the base branch, the sandbox and the coder, and that the tests pass on the target."""
    if settings.coder == "noop" and project.view.counts.keys() & {"in_progress", "in_review"}:
        raise InvalidError("Tasks are under way. Finish them with a real coder first.")
    if repository:
        base = repository.resolve_base(settings.base)
        terminal.warn(*preflight.check_checkout(repository, base, backlog))
        # Check the coder first, because that is quick and the tests may take minutes.
        if project.api.is_local and settings.coder != "noop":
            with ThreadPoolExecutor() as pool:
                # Start the gates meanwhile. If that fails, `ask_gates` retries and reports it.
                pool.submit(project.workers.start_worker, "gates", project.name, "requests")
                preflight.check_sandbox(settings)
                terminal.echo(f"Coder: {preflight.check_coder(repository, base, settings)}")
    if settings.coder != "noop" and settings.test != "none":
        terminal.echo("Checking that the tests pass before any change…")
    query: Query = {"tasks_have_checks": tasks.all_have_checks} if tasks else {}
    checked = project.ask_gates("check", body=flags, query={**query, "reuse": "true"})
    if checked.message and settings.test == "none" and settings.coder != "noop":
        terminal.warn(checked.message)
    elif checked.message:
        terminal.echo(*(f"  {one_line(line)}" for line in checked.message.splitlines()))
    terminal.warn(*checked.warnings)
    if settings.sandbox == "off":
        terminal.warn(preflight.SANDBOX_OFF)
    if settings.review == "off" and settings.coder != "noop":
        terminal.echo(
            "No reviewer is set, so nothing checks a change against its task. See `--review`."
        )


def _import_and_activate(
    project: ProjectClient,
    repository: Repository | None,
    tasks: "BacklogFile | IssueBacklog | None",
    flags: Stored,
) -> None:
    """Import the tasks, if there are any, and activate the project with the run's flags."""
    if tasks:
        imported = tasks.send(project, activate=flags)
        terminal.warn(*imported.warnings)
        terminal.echo(*tasks.summary(imported))
    else:
        project.api.request("POST", project.path("activate"), body=flags, query={"afresh": "true"})
        sources = project.api.each(project.path("backlogs"), str)
        commands = [hints.command("run", *_backlog_args(name, repository)) for name in sources]
        again = listed(commands, 3) or hints.command("run", "FILE")
        terminal.echo(f"Continuing with the tasks as last imported. To import edits: {again}")
    view = project.refresh()
    earlier = [name for name, origin in view.origins.items() if origin == "remembered"]
    if remembered := as_flags({name: view.settings[name] for name in earlier}):
        listing = " ".join(formatting.shorten(one_line(flag), 120) for flag in remembered)
        terminal.echo(f"Remembered from an earlier run: {listing}")


def _backlog_args(source: str, repository: Repository | None) -> list[str]:
    """Return the arguments of `wakeful run` that name this backlog from the current folder."""
    if source.startswith(ISSUE_SOURCE_PREFIX):
        return ["--issues", source.removeprefix(ISSUE_SOURCE_PREFIX)]
    checkout = repository.checkout if repository else None
    return [source if checkout is None or checkout == Path.cwd() else str(checkout / source)]


def _retry_blocked(project: ProjectClient) -> None:
    """Unblock every blocked task, and rearm every tripped agent."""
    # Another command may have done the same a moment ago.
    for task in project.tasks("blocked"):
        with suppress(ConflictError):
            project.post_action("tasks", task.key, "unblock")
    for agent in project.agents():
        if agent.state == "idle_tripped":
            with suppress(ConflictError):
                project.post_action("agents", agent.name, "rearm")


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
