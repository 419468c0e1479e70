"""`wakeful doctor`: checks that a run would work, before a night depends on it."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Literal, TypeVar

import click
from msgspec import Struct

from wakeful.domain.issues import followed_sources
from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.foundation.text import counted, plain
from wakeful.sandbox import choose_backend
from wakeful.schemas.response_bodies import BusView
from wakeful.settings import Layers, Settings, Stored, environment, parse
from wakeful_cli.client import preflight
from wakeful_cli.client.api import ApiClient, connect, path
from wakeful_cli.client.coder_checks import check_coders
from wakeful_cli.client.copy_advice import suggest_copy
from wakeful_cli.client.current_project import get_repository, prepare_project
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository
from wakeful_cli.client.snaps import warn_of_snaps
from wakeful_cli.client.working_folder import with_detected_folder
from wakeful_cli.commands.parsing.setting_flags import RawSettings, SettingsCommand
from wakeful_cli.global_options import global_options
from wakeful_cli.launcher import programs, remote_url
from wakeful_cli.output import hints, terminal
from wakeful_cli.output.terminal import Tone

T = TypeVar("T")
Result = Literal["ok", "warning", "failed", "skipped"]

MIN_FREE_BYTES = 500 * 10**6
LOW_FREE_BYTES = 5 * 10**9
_TONES: dict[Result, Tone] = {
    "ok": "good",
    "warning": "warning",
    "failed": "bad",
    "skipped": "faint",
}


class DoctorCheck(Struct):
    name: str
    result: Result
    detail: str


class DoctorRun:
    """Collects the results of the checks. Each is printed at once, as tests can take minutes."""

    def __init__(self, flags: Stored, try_coder: bool) -> None:
        self.flags = flags
        self.try_coder = try_coder
        self.checks: list[DoctorCheck] = []

    @property
    def failures(self) -> int:
        return sum(check.result == "failed" for check in self.checks)

    def record(self, name: str, result: Result, detail: str) -> None:
        self.checks.append(DoctorCheck(name, result, detail))
        first, _, rest = plain(detail).strip().partition("\n")
        line: terminal.Line = [(f"{result:<9}", _TONES[result]), f"{name:<13}", first]
        terminal.echo(line, *terminal.indent(rest, " " * 22))

    def attempt(self, name: str, action: Callable[[], T]) -> T | None:
        """Return the action's result. If it fails, record a failed check and return None."""
        try:
            return action()
        except WakefulError as error:
            self.record(name, "failed", str(error))
            return None


@click.command(cls=SettingsCommand)
@click.option("--install", is_flag=True, help="Set up programs and the sandbox. Check no project.")
@click.option("--try-coder", is_flag=True, help="Have each coder make a tiny edit. It costs money.")
def doctor(install: bool, try_coder: bool, raw: RawSettings) -> None:
    """Check that a run with these settings would work. No branch or setting is changed, and nothing
    is spent unless you give --try-coder, which may cost up to $1 for each coder.

    It checks the programs, disk space, the stack, the sandbox, each coder and its login, and that
    setup and the tests pass. The exit status is 1 if a check fails.
    """
    if try_coder and install:
        raise InvalidError("--try-coder cannot be combined with --install.")
    run = DoctorRun(parse(raw), try_coder)
    is_local = not remote_url()
    if install:
        run.attempt("install", lambda: programs.install(programs.missing()))
    if install and is_local:
        settings = Layers(activation=run.flags).resolve()
        run.attempt("install", lambda: programs.run_steps(preflight.sandbox_remedy(settings)))
    complete = _check_programs(run, is_local)
    if is_local:
        _check_disk(run)
        _check_workspace(run)
    with ExitStack() as resources:
        api = run.attempt("stack", lambda: _start_stack(run, resources)) if complete else None
        if not complete:
            run.record("stack", "skipped", "It needs the programs above.")
        if api and not install:
            _check_project(run, api)
        elif is_local:
            _check_sandbox(run, Layers(activation=run.flags).resolve())
    verdict: terminal.Line = ("No check failed.", "good")
    if run.failures:
        verdict = (f"{counted(run.failures, 'check')} failed.", "bad")
    terminal.print_result({"ok": not run.failures, "checks": run.checks}, "", verdict)
    click.get_current_context().exit(1 if run.failures else 0)


def _check_programs(run: DoctorRun, is_local: bool) -> bool:
    """Check for each program, and return whether all the required ones are usable."""
    failures_before = run.failures
    for program in programs.needed() if is_local else [programs.GIT]:
        name = program.name.lower()
        if (location := program.find()) is None:
            advice = f"Run `{hints.bare_command('doctor', '--install')}`."
            if not programs.install_steps([program]):
                advice = "Install it with your package manager."
            result: Result = "warning" if program.optional else "failed"
            run.record(name, result, f"Not installed. It {program.purpose}. {advice}")
        elif program is not programs.GIT:
            run.record(name, "ok", str(location))
        elif version := run.attempt("git", preflight.check_git):
            run.record("git", "ok", version)
    return run.failures == failures_before


def _check_disk(run: DoctorRun) -> None:
    home = environment.home()
    free = shutil.disk_usage(next(f for f in (home, *home.parents) if os.access(f, os.F_OK))).free
    detail = f"{free / 10**9:,.1f} GB free for {home}."
    if free >= LOW_FREE_BYTES:
        run.record("disk", "ok", detail)
        return
    advice = "Each task has a checkout there. Free some space, or set WAKEFUL_HOME elsewhere."
    run.record("disk", "failed" if free < MIN_FREE_BYTES else "warning", f"{detail} {advice}")


def _check_workspace(run: DoctorRun) -> None:
    if " " in str(workspace := environment.workspace()):
        problem = f"Checkouts lie in {workspace}, and some builds fail on a path with a space."
        run.record("disk", "warning", f"{problem} Set WAKEFUL_WORKSPACE to a folder without one.")


def _start_stack(run: DoctorRun, resources: ExitStack) -> ApiClient:
    api = resources.enter_context(connect("bus"))
    if error := api.get(path("bus"), BusView).error:
        raise WakefulError(f"NATS does not answer: {error}")
    run.record("stack", "ok", "Postgres, NATS and the api answer.")
    return api


def _check_sandbox(run: DoctorRun, settings: Settings) -> bool:
    """Check the sandbox, and return whether commands will run in one."""

    def check() -> bool:
        warning = preflight.check_sandbox(settings)
        works = f"{choose_backend().NAME} works."
        run.record("sandbox", "warning" if warning else "ok", warning or works)
        return not warning

    return bool(run.attempt("sandbox", check))


def _check_project(run: DoctorRun, api: ApiClient) -> None:
    """Check the project, and change nothing in it. Outside a repository, check only the sandbox."""
    try:
        repository = get_repository()
    except WakefulError as error:
        is_needed = (
            run.try_coder
            or global_options().repo
            or followed_sources(Layers(activation=run.flags).resolve())
        )
        run.record("repository", "failed" if is_needed else "skipped", str(error))
        if api.is_local:
            _check_sandbox(run, Layers(activation=run.flags).resolve())
        return
    prepare = partial(prepare_project, api, repository, run.flags, only_trying=True)
    if prepared := run.attempt("repository", prepare):
        run.attempt("repository", lambda: _check_project_setup(run, *prepared))


def _check_project_setup(
    run: DoctorRun, project: ProjectClient, repository: Repository | None
) -> None:
    """Check the base branch, the sandbox, the coder, the issues and the tests."""
    run.flags = with_detected_folder(run.flags, repository, project.view)
    settings = project.settings_with(run.flags)
    base = repository.resolve_base(settings.base) if repository else project.view.base or "base"
    run.record("repository", "ok", f"{project.view.repo}, from {base} to {settings.target}")
    if repository and project.api.is_local:
        for warning in preflight.check_checkout(repository, base):
            run.record("repository", "warning", warning)
        if advice := suggest_copy(repository.checkout, settings):
            run.record("repository", "warning", advice)
        if _check_sandbox(run, settings) and (snaps := warn_of_snaps(repository, base, settings)):
            run.record("sandbox", "warning", snaps)
        of_tasks = [t.coder for status in ("todo", "blocked") for t in project.tasks(status)]
        if run.try_coder:
            terminal.echo(("Giving each coder a tiny edit. It may take a minute…", "faint"))
        for check in check_coders(repository, base, settings, of_tasks, try_edit=run.try_coder):
            run.record(check.role, "failed" if check.problem else "ok", check.detail)
            if check.warning:
                run.record(check.role, "warning", check.warning)
    else:
        result: Result = "failed" if run.try_coder else "skipped"
        run.record("coder", result, "The coder and its sandbox run on the remote stack.")
    if settings.issues and repository and repository.forge:
        run.record("forge", "ok", f"{repository.kind} accepts the token for {repository.remote}")
    if followed_sources(settings):
        run.attempt("issues", lambda: _check_issues(run, project))
    if settings.coder != "noop" and settings.test != "none":
        notice = "Installing the dependencies and running the tests. It may take minutes…"
        terminal.echo((notice, "faint"))
    if checked := run.attempt("tests", lambda: project.check(run.flags)):
        is_off = settings.test == "none" and settings.coder != "noop"
        run.record("tests", "warning" if is_off else "ok", checked.message or "")
        for warning in checked.warnings:
            # A missing local sandbox already has its own line above.
            if not (project.api.is_local and warning.startswith("There is no sandbox")):
                run.record("tests", "warning", warning)


def _check_issues(run: DoctorRun, project: ProjectClient) -> None:
    """Have the gates read the issues, with the tokens that they would use in a run."""
    found = project.check(run.flags, only_issues=True)
    for line in (found.message or "").splitlines():
        run.record("issues", "warning" if line.endswith(": 0 open issues.") else "ok", line)
    for warning in found.warnings:
        run.record("issues", "warning", warning)
