"""`wakeful run`: check, import, activate, follow, report."""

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
from wakeful_cli.client.api import connect
from wakeful_cli.client.backlog_import import BacklogFile
from wakeful_cli.client.project import POLL_SECONDS, ProjectClient, chosen_repository, enter
from wakeful_cli.client.repository import Repository, unmerged
from wakeful_cli.commands.parsing.setting_flags import SettingsCommand, Written
from wakeful_cli.commands.run_progress import Progress
from wakeful_cli.launcher import attach
from wakeful_cli.launcher.keep_awake import stay_awake
from wakeful_cli.output import terminal
from wakeful_cli.output.document import for_terminal
from wakeful_cli.output.report import compose, unfinished
from wakeful_cli.output.settings import as_flags
from wakeful_cli.signals import StopRequested

if TYPE_CHECKING:
    from wakeful_cli.client.issue_import import Issues

NOTIFICATION_SECONDS = 30
REMOTE_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class RunResult:
    report: Report
    stop: StopRequested | None

    def show(self) -> None:
        document = compose(self.report, unmerged(self.report.overview))
        terminal.answer(self.report, "", *for_terminal(document))

    @property
    def exit_status(self) -> int:
        if self.stop:
            return self.stop.exit_status
        return 1 if unfinished(self.report) or self.report.overview.landing_waits else 0


@click.command(cls=SettingsCommand)
@click.argument("backlog", required=False, type=click.Path(path_type=Path, readable=False))
@click.option("--issues", metavar="LABEL", help="Work through the forge's issues with this label.")
@click.option("--watch", is_flag=True, help="Stay up for new tasks, until Ctrl-C.")
@click.option("--retry-blocked", is_flag=True, help="First unblock tasks and rearm agents.")
def run(
    backlog: Path | None, issues: str | None, watch: bool, retry_blocked: bool, written: Written
) -> None:
    """Work through BACKLOG until nothing more can happen without a person.

    Without BACKLOG, go on with the tasks that the project has. The exit status is 0 if no ready
    task is left to do or blocked, 1 if some are, and 2 if the run could not start.
    """
    if issues is not None and (backlog or not issues.strip()):
        raise InvalidError("Give --issues a label, and no backlog file with it.")
    label = issues and issues.strip()
    outcome = work_through(
        backlog, parse(written), label=label, watch=watch, retry_blocked=retry_blocked
    )
    outcome.show()
    click.get_current_context().exit(outcome.exit_status)


def work_through(
    backlog: Path | None,
    flags: Stored,
    *,
    label: str | None = None,
    watch: bool = False,
    retry_blocked: bool = False,
) -> RunResult:
    with ExitStack() as held, ExitStack() as working:
        with _before_anything_is_spent():
            repository = chosen_repository()
            preflight.check_git()
            file = repository.file_settings() if repository and repository.checkout else {}
            in_order = Layers(file=file, activation=flags).resolve().in_order
            tasks = BacklogFile(backlog, repository, in_order=in_order) if backlog else None

            api = held.enter_context(connect("bus"))
            held.enter_context(stay_awake())
            # The workers have a hold of their own, so that the api outlasts them and can say
            # what they saved as they stopped.
            workers = working.enter_context(attach("bus"))
            project, repository = enter(api, repository, flags, needs_forge=bool(label))
            project.workers = workers
            settings = project.settings_with(flags)
            if tasks:
                tasks.settle(project, repository, in_order=settings.in_order)
            issues = None
            if label and repository:
                # The forges' clients take a moment to import.
                from wakeful_cli.client.issue_import import labelled

                issues = held.enter_context(
                    labelled(project, repository, label, in_order=settings.in_order)
                )
            elif label:
                raise InvalidError(f"{project.view.repo} is a folder, and has no issues.")
            progress = Progress(project)
            terminal.say([(project.name, "strong"), f": {_destination(project, settings)}."])
            _check(project, repository, settings, flags, backlog)
        stop = None
        try:
            with _before_anything_is_spent():
                _activate(project, repository, issues or tasks, flags)
                progress.pass_over_import()
                if retry_blocked:
                    _retry_blocked(project)
                # Until here the gates only answered: a review left over is due tonight's settings.
                workers.start_worker("engine", project.name)
                workers.start_worker("gates", project.name)
            api.patience = math.inf if api.is_local else REMOTE_PATIENCE_SECONDS
            look_again = partial(issues.look_again, project) if issues and watch else list
            progress.follow(for_ever=watch, meanwhile=look_again)
        except StopRequested as stopped:
            stop = stopped
        api.patience = 5 if stop else NOTIFICATION_SECONDS
        if stop:
            _wind_down(project, working)
        else:
            _announce_end(project)
        progress.catch_up()
        return RunResult(project.report(), stop)


@contextmanager
def _before_anything_is_spent() -> Iterator[None]:
    """Whatever goes wrong here has exit status 2."""
    try:
        yield
    except WakefulError as error:
        raise InvalidError(str(error)) from None


def _destination(project: ProjectClient, settings: Settings) -> str:
    if settings.opens_pull_requests:
        return f"each task gets a pull request on {project.view.repo.removesuffix('.git')}"
    return f"work lands on {settings.target}" + (
        f" at {project.view.repo}" if settings.forge else ""
    )


def _check(
    project: ProjectClient,
    repository: Repository | None,
    settings: Settings,
    flags: Stored,
    backlog: Path | None,
) -> None:
    if settings.coder == "noop" and project.view.counts.keys() & {"in_progress", "in_review"}:
        raise InvalidError("Tasks are under way. Let a run with a real coder end them first.")
    if repository:
        base = repository.check_base(settings.base)
        terminal.warn(*preflight.unseen_work(repository, base, backlog))
        # The coder is looked at first, because that takes a moment and the tests may take minutes.
        if project.api.is_local and settings.coder != "noop":
            with ThreadPoolExecutor() as meanwhile:
                # If they cannot start, `ask_gates` finds that out again.
                meanwhile.submit(project.workers.start_worker, "gates", project.name, "requests")
                preflight.check_sandbox(settings)
                terminal.say(f"Coder: {preflight.check_coder(repository, base, settings)}")
    if settings.coder != "noop" and settings.test != "none":
        terminal.say("Checking that the tests pass before any change…")
    checked = project.ask_gates("check", body=flags)
    if checked.message and settings.test == "none" and settings.coder != "noop":
        terminal.warn(checked.message)
    elif checked.message:
        terminal.say(f"  {one_line(checked.message)}")
    terminal.warn(*checked.warnings)
    if settings.sandbox == "off":
        terminal.warn(preflight.SANDBOX_OFF)


def _activate(
    project: ProjectClient,
    repository: Repository | None,
    tasks: "BacklogFile | Issues | None",
    flags: Stored,
) -> None:
    if tasks:
        imported = tasks.send(project, activate=flags)
        terminal.warn(*imported.warnings)
        terminal.say(*tasks.summary(imported))
    else:
        project.api.request("POST", project.path("activate"), body=flags, query={"afresh": "true"})
        sources = project.api.each(project.path("backlogs"), str)
        ways = [terminal.command("run", *_naming(source, repository)) for source in sources]
        again = listed(ways, 3) or terminal.command("run", "FILE")
        terminal.say(f"Going on with the tasks as last imported. To take in edits: {again}")
    view = project.look()
    earlier = [name for name, origin in view.origins.items() if origin == "remembered"]
    if remembered := as_flags({name: view.settings[name] for name in earlier}):
        said = " ".join(terminal.shortened(one_line(flag), 120) for flag in remembered)
        terminal.say(f"Remembered from an earlier run: {said}")


def _naming(source: str, repository: Repository | None) -> list[str]:
    """The arguments that name a backlog, from the current folder."""
    if source.startswith(ISSUE_SOURCE_PREFIX):
        return ["--issues", source.removeprefix(ISSUE_SOURCE_PREFIX)]
    checkout = repository.checkout if repository else None
    return [source if checkout is None or checkout == Path.cwd() else str(checkout / source)]


def _retry_blocked(project: ProjectClient) -> None:
    # Another command may have done the same a moment ago.
    for task in project.tasks("blocked"):
        with suppress(ConflictError):
            project.act("tasks", task.key, "unblock")
    for agent in project.agents():
        if agent.state == "idle_tripped":
            with suppress(ConflictError):
                project.act("agents", agent.name, "rearm")


def _wind_down(project: ProjectClient, working: ExitStack) -> None:
    if project.api.stack.shared:
        project.act("pause", body=Pause(reason="`wakeful run` was stopped."))
        terminal.say("", "Stopping. Nothing more is claimed; tasks under way go on in the stack.")
    else:
        terminal.say("", "Stopping, and saving the work under way.")
    working.close()


def _announce_end(project: ProjectClient) -> None:
    """The drain sends the notifications, so it must outlive them."""
    project.act("finish")
    deadline = time.monotonic() + NOTIFICATION_SECONDS
    while project.look().busy and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
