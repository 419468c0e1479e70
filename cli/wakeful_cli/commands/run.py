"""`wakeful run`: checks the project, imports the backlog, and starts the work."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click

from wakeful.domain.issues import followed_sources, source_kind
from wakeful.domain.source_polls import failure_prefix
from wakeful.foundation.errors import ConflictError, InvalidError, WakefulError
from wakeful.foundation.text import listed, one_line
from wakeful.schemas.request_bodies import Prepare
from wakeful.schemas.response_bodies import RequestView
from wakeful.settings import Layers, Settings, Stored, parse
from wakeful_cli.client import preflight
from wakeful_cli.client.api import connect
from wakeful_cli.client.backlog_file import BacklogFile
from wakeful_cli.client.coder_checks import announce_coders, check_coders
from wakeful_cli.client.copy_advice import suggest_copy
from wakeful_cli.client.current_project import get_repository, prepare_project
from wakeful_cli.client.moves import following_moves
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository
from wakeful_cli.client.working_folder import with_detected_folder
from wakeful_cli.commands import detached
from wakeful_cli.commands.parsing.options import column_option
from wakeful_cli.commands.parsing.setting_flags import RawSettings, SettingsCommand
from wakeful_cli.commands.run_following import FollowOptions, RunResult, StartedRun
from wakeful_cli.commands.run_progress import RunProgress
from wakeful_cli.commands.run_resuming import offer_to_resume, try_to_unblock
from wakeful_cli.launcher import attach, lid
from wakeful_cli.launcher.detached_run import DetachedRun
from wakeful_cli.launcher.keep_awake import stay_awake
from wakeful_cli.launcher.login_session import leave_login_session
from wakeful_cli.output import formatting, hints, terminal
from wakeful_cli.output.settings import as_flags
from wakeful_cli.planning.goal import Goal, read_goal


@dataclass(frozen=True)
class RunOptions:
    """The tasks come from `backlog` or `goal` and any selected issues, or are the project's."""

    backlog: Path | None
    flags: Stored
    watch: bool = False
    retry_blocked: bool = False
    detach: bool = False
    columns: tuple[str, ...] = ()
    goal: Goal | None = None


@click.command(cls=SettingsCommand)
@click.argument("backlog", required=False, type=click.Path(path_type=Path, readable=False))
@click.option("--goal", metavar="TEXT", help="Plan this sentence or file, and run the plan unread.")
@click.option("--watch", is_flag=True, help="Keep waiting for new tasks, until Ctrl-C.")
@click.option("--detach", "-d", is_flag=True, help="After the checks, go on in the background.")
@click.option("--retry-blocked", is_flag=True, help="First unblock tasks and rearm agents.")
@column_option
def run(
    backlog: Path | None,
    goal: str | None,
    watch: bool,
    detach: bool,
    retry_blocked: bool,
    columns: tuple[str, ...],
    raw: RawSettings,
) -> None:
    """Work through BACKLOG until nothing more can happen without a person.

    BACKLOG is a file of tasks, such as TODO.md. --issues, --linear and --jira take tasks from
    issues. With none of these, continue with the tasks that the project already has.

    The exit status is 0 if no ready task is left to do, blocked or held, 1 if some are, and 2 if
    the run could not start. With --detach, it is 0 once the run has started, and `wakeful attach`
    gives the final one.
    """
    flags = parse(raw)
    if goal is not None and (backlog or followed_sources(Layers(activation=flags).resolve())):
        raise InvalidError("--goal cannot be combined with a backlog file or issues.")
    to_plan = None if goal is None else read_goal(goal)
    options = RunOptions(backlog, flags, watch, retry_blocked, detach, columns, to_plan)
    if detach:
        leave_login_session()
        with start_run(options) as started, _as_startup_error():
            detached.hand_over(started)
        return
    outcome = run_backlog(options)
    outcome.show()
    click.get_current_context().exit(outcome.exit_status)


def run_backlog(options: RunOptions) -> RunResult:
    """Run the project until nothing more can happen, or until a signal stops the run."""
    with start_run(options) as started:
        DetachedRun(started.project.name).forget()
        return started.follow()


@contextmanager
def start_run(options: RunOptions) -> Iterator[StartedRun]:
    """Check the project, import its tasks and activate it. The stack stays up during the block.

    No branch or stored setting changes until the checks have passed.
    """
    backlog, flags = options.backlog, options.flags
    with ExitStack() as resources, ExitStack() as worker_scope:
        with _as_startup_error():
            repository = get_repository()
            preflight.check_git()
            file = repository.file_settings() if repository and repository.checkout else {}
            in_order = Layers(file=file, activation=flags).resolve().in_order
            tasks = (
                BacklogFile(backlog, repository, in_order=in_order, columns=options.columns)
                if backlog
                else None
            )

            api = resources.enter_context(connect("bus"))
            if api.is_local and lid.closing_stops_work():
                terminal.warn(lid.WARNING)
            resources.enter_context(stay_awake())
            # Attach a second time for the workers, so that they can stop first. The api then
            # still runs, and can report the work that they saved as they stopped.
            workers = worker_scope.enter_context(attach("bus"))
            project, repository = prepare_project(api, repository, flags)
            project.workers = workers
            if options.detach:
                detached.refuse_second_run(project.name)
            report_move = resources.enter_context(following_moves(api, repository))
            flags = with_detected_folder(flags, repository, project.view)
            if "issues" in flags and not options.watch:
                flags = _reading_issues_once(project, flags)
            settings = project.settings_with(flags)
            if tasks:
                tasks.bind_to_project(project, repository, in_order=settings.in_order)
            progress = RunProgress(project)
            terminal.echo([(project.name, "strong"), f": {_destination(project, settings)}."])
            resumed = {} if options.retry_blocked else offer_to_resume(project, settings)
            shown = _check_issues(project, flags) if followed_sources(settings) else []
            checked = _check_before_run(project, repository, settings, flags, options, tasks)
        if options.goal:
            # This follows the checks, so that a run that cannot start spends nothing.
            tasks = _plan_unread(project, repository, settings, options.goal)
        following = FollowOptions(watch=options.watch, resumed=resumed)
        started = StartedRun(project, repository, following, progress, worker_scope, report_move)
        with started.noting_stop(), _as_startup_error():
            project.register(repository)
            _import_and_activate(project, repository, tasks, flags, settings)
            _prepare_target(project, settings, checked, shown)
            progress.skip_import_events()
            if options.retry_blocked:
                _retry_blocked(project)
            if not options.detach:
                started.start_workers()
        yield started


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


def _reading_issues_once(project: ProjectClient, flags: Stored) -> Stored:
    """Turn `follow_issues` off unless the user has set it, so that later edits reach no coder."""
    is_set = "follow_issues" in project.settings_with(flags).given
    return flags if is_set else flags | {"follow_issues": False}


def _check_issues(project: ProjectClient, flags: Stored) -> list[str]:
    """Have the gates read the issues, and show what they found. Return the warnings."""
    found = project.check(flags, only_issues=True)
    terminal.warn(*found.warnings)
    terminal.echo(*map(one_line, (found.message or "").splitlines()))
    return found.warnings


def _check_before_run(
    project: ProjectClient,
    repository: Repository | None,
    settings: Settings,
    flags: Stored,
    options: RunOptions,
    tasks: BacklogFile | None,
) -> RequestView:
    """Check the base branch, the sandbox and the coder, and that the tests pass on the target."""
    if settings.coder == "noop" and project.view.counts.keys() & {"in_progress", "in_review"}:
        raise InvalidError("Tasks are under way. Finish them with a real coder first.")
    if repository:
        base = repository.resolve_base(settings.base)
        terminal.warn(*preflight.check_checkout(repository, base, options.backlog))
        # Check the coder first, because that is quick and the tests may take minutes.
        if project.api.is_local and settings.coder != "noop":
            with ThreadPoolExecutor() as pool:
                # Start the gates meanwhile. If that fails, `ask_gates` retries and reports it.
                pool.submit(project.workers.start_worker, "gates", project.name, "requests")
                preflight.check_sandbox(settings)
                of_tasks = tasks.coders if tasks else []
                announce_coders(check_coders(repository, base, settings, of_tasks))
    if settings.coder != "noop" and settings.test != "none":
        terminal.echo("Checking that the tests pass before any change…")
    have_checks = tasks.all_have_checks if tasks else None
    # The checks of a plan that no person has read do not make up for failing tests.
    try:
        checked = project.check(flags, False if options.goal else have_checks, reuse=True)
    except WakefulError:
        if advice := suggest_copy(repository.checkout if repository else None, settings):
            terminal.warn(advice)
        raise
    if checked.message and settings.test == "none" and settings.coder != "noop":
        terminal.warn(checked.message)
    elif checked.message:
        terminal.echo(*(f"  {one_line(line)}" for line in checked.message.splitlines()))
    terminal.warn(*checked.warnings)
    if settings.sandbox == "off":
        terminal.warn(str(preflight.check_sandbox(settings)))
    if settings.review == "off" and settings.coder != "noop":
        terminal.echo(
            "No reviewer is set, so nothing checks a change against its task. See `--review`."
        )
    return checked


def _plan_unread(
    project: ProjectClient, repository: Repository | None, settings: Settings, goal: Goal
) -> BacklogFile:
    """Have the coder plan the goal, and return the plan as a backlog that no person has read."""
    # Imported late, because most runs plan nothing.
    from wakeful_cli.planning import summary, workflows

    if repository is None:
        raise InvalidError(f"Planning needs the repository, and {project.view.repo} is not here.")
    saved = workflows.make_plan(project, repository, settings, goal, unread=True)
    terminal.echo(*summary.describe_plan(saved, settings), "")
    tasks = BacklogFile(saved.path, repository, in_order=settings.in_order, unread=True)
    tasks.bind_to_project(project, repository, in_order=settings.in_order)
    return tasks


def _prepare_target(
    project: ProjectClient, settings: Settings, checked: RequestView, shown: list[str]
) -> None:
    """Have the issues imported and the target rebuilt.

    A run without its issues would end as if all were done, so it does not start. If the rebuild
    fails, the gates try again later.
    """
    try:
        warnings = project.ask_gates("prepare", body=Prepare(check=checked.id)).warnings
    except WakefulError as error:
        warnings = [str(error)]
    prefixes = tuple(map(failure_prefix, followed_sources(settings)))
    if failures := [warning for warning in warnings if warning.startswith(prefixes)]:
        raise WakefulError("\n".join(failures))
    terminal.warn(*(warning for warning in warnings if warning not in checked.warnings + shown))


def _import_and_activate(
    project: ProjectClient,
    repository: Repository | None,
    tasks: BacklogFile | None,
    flags: Stored,
    settings: Settings,
) -> None:
    """Import the tasks, if there are any, and activate the project with the run's flags."""
    if tasks:
        imported = tasks.send(project, activate=flags)
        terminal.warn(*imported.warnings)
        terminal.echo(*tasks.summary(imported))
    else:
        project.api.request("POST", project.path("activate"), body=flags, query={"afresh": "true"})
    if not (tasks or followed_sources(settings)):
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
    if kind := source_kind(source):
        return [f"--{kind}", source.partition(":")[2]]
    checkout = repository.checkout if repository else None
    return [source if checkout is None or checkout == Path.cwd() else str(checkout / source)]


def _retry_blocked(project: ProjectClient) -> None:
    """Unblock every blocked task, and rearm every tripped agent."""
    for task in project.tasks("blocked"):
        terminal.warn(*try_to_unblock(project, task.key))
    for agent in project.agents():
        if agent.state == "idle_tripped":
            # Another command may have done the same a moment ago.
            with suppress(ConflictError):
                project.post_action("agents", agent.name, "rearm")
