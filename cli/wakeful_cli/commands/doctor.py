"""`wakeful doctor`: the check before the night."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from typing import Literal, TypeVar

import click
from msgspec import Struct

from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.foundation.text import counted, plain
from wakeful.schemas.api import BusView
from wakeful.settings import Layers, Settings, Stored, environment, parse
from wakeful_cli.client import preflight
from wakeful_cli.client.api import ApiClient, connect, path
from wakeful_cli.client.forge_remote import on_forge, refuse_to_strand_work
from wakeful_cli.client.project import ProjectClient, chosen_repository, enter
from wakeful_cli.client.repository import Repository
from wakeful_cli.commands.parsing.setting_flags import SettingsCommand, Written
from wakeful_cli.global_options import global_options
from wakeful_cli.launcher import programs, remote_url
from wakeful_cli.output import terminal
from wakeful_cli.output.terminal import Tone

T = TypeVar("T")
Result = Literal["ok", "warning", "failed", "skipped"]

LEAST_FREE_BYTES = 500 * 10**6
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
    """Prints each check as it ends, since the tests may take minutes."""

    def __init__(self) -> None:
        self.checks: list[DoctorCheck] = []

    @property
    def failures(self) -> int:
        return sum(check.result == "failed" for check in self.checks)

    def note(self, name: str, result: Result, detail: str) -> None:
        self.checks.append(DoctorCheck(name, result, detail))
        first, _, rest = plain(detail).strip().partition("\n")
        line: terminal.Line = [(f"{result:<9}", _TONES[result]), f"{name:<13}", first]
        terminal.say(line, *terminal.indented(rest, " " * 22))

    def attempt(self, name: str, action: Callable[[], T]) -> T | None:
        """The action's result, or None after noting its failure."""
        try:
            return action()
        except WakefulError as error:
            self.note(name, "failed", str(error))
            return None


@click.command(cls=SettingsCommand)
@click.option("--install", is_flag=True, help="Install missing programs; check only the machine.")
@click.option("--issues", metavar="LABEL", help="Also read the forge's issues. None is imported.")
def doctor(install: bool, issues: str | None, written: Written) -> None:
    """Check that a run with these settings would work. No coder is given a task.

    It checks the programs, disk space, the stack, the sandbox, the coder and its login, and that
    setup and the tests pass. The exit status is 1 if a check fails.
    """
    if issues is not None and (install or not issues.strip()):
        raise InvalidError("Give --issues a label, and no --install with it.")
    flags, exam = parse(written), DoctorRun()
    if install:
        exam.attempt("install", lambda: programs.install(programs.missing()))
    is_local = not remote_url()
    complete = _check_programs(exam, is_local)
    if is_local:
        _check_disk(exam)
    with ExitStack() as held:
        api = exam.attempt("stack", lambda: _start_stack(exam, held)) if complete else None
        if not complete:
            exam.note("stack", "skipped", "It needs the programs above.")
        if api and not install:
            _check_project(exam, api, flags, issues and issues.strip())
        elif is_local:
            _check_sandbox(exam, Layers(activation=flags).resolve())
    failed = counted(exam.failures, "check")
    verdict: terminal.Line = (
        (f"{failed} failed.", "bad") if exam.failures else ("No check failed.", "good")
    )
    terminal.answer({"ok": not exam.failures, "checks": exam.checks}, "", verdict)
    click.get_current_context().exit(1 if exam.failures else 0)


def _check_programs(exam: DoctorRun, is_local: bool) -> bool:
    """Whether all that the stack cannot do without are there."""
    earlier = exam.failures
    for program in programs.needed() if is_local else [programs.GIT]:
        name = program.name.lower()
        if (found := program.find()) is None:
            how = f"Run `{terminal.bare_command('doctor', '--install')}`."
            if not programs.install_steps([program]):
                how = "Install it with your package manager."
            result: Result = "warning" if program.optional else "failed"
            exam.note(name, result, f"It {program.purpose}, and is missing. {how}")
        elif program is not programs.GIT:
            exam.note(name, "ok", str(found))
        elif version := exam.attempt("git", preflight.check_git):
            exam.note("git", "ok", version)
    return exam.failures == earlier


def _check_disk(exam: DoctorRun) -> None:
    home = environment.home()
    free = shutil.disk_usage(next(f for f in (home, *home.parents) if os.access(f, os.F_OK))).free
    said = f"{free / 10**9:,.1f} GB free for {home}."
    if free >= LOW_FREE_BYTES:
        exam.note("disk", "ok", said)
        return
    advice = "Each task has a checkout there. Free some space, or set WAKEFUL_HOME elsewhere."
    exam.note("disk", "failed" if free < LEAST_FREE_BYTES else "warning", f"{said} {advice}")


def _start_stack(exam: DoctorRun, held: ExitStack) -> ApiClient:
    api = held.enter_context(connect("bus"))
    if error := api.get(path("bus"), BusView).error:
        raise WakefulError(f"NATS does not answer: {error}")
    exam.note("stack", "ok", "Postgres, NATS and the api answer.")
    return api


def _check_sandbox(exam: DoctorRun, settings: Settings) -> None:
    def check() -> None:
        warning = preflight.check_sandbox(settings)
        exam.note("sandbox", "warning" if warning else "ok", warning or "bubblewrap works.")

    exam.attempt("sandbox", check)


def _check_project(exam: DoctorRun, api: ApiClient, flags: Stored, label: str | None) -> None:
    try:
        repository = chosen_repository()
    except WakefulError as error:
        exam.note(
            "repository", "failed" if global_options().repo or label else "skipped", str(error)
        )
        if api.is_local:
            _check_sandbox(exam, Layers(activation=flags).resolve())
        return
    if entered := exam.attempt("repository", lambda: enter(api, repository, flags)):
        exam.attempt("repository", lambda: _check_entered(exam, *entered, flags, label))


def _check_entered(
    exam: DoctorRun,
    project: ProjectClient,
    repository: Repository | None,
    flags: Stored,
    label: str | None,
) -> None:
    settings = project.settings_with(flags)
    base = repository.check_base(settings.base) if repository else project.view.base or "base"
    exam.note("repository", "ok", f"{project.view.repo}, from {base} to {settings.target}")
    if repository and project.api.is_local:
        for warning in preflight.unseen_work(repository, base):
            exam.note("repository", "warning", warning)
        _check_sandbox(exam, settings)
        if coder := exam.attempt(
            "coder", lambda: preflight.check_coder(repository, base, settings)
        ):
            exam.note("coder", "ok", coder)
    else:
        exam.note("coder", "skipped", "It runs on the engine's machine, as the sandbox does.")
    if label:
        exam.attempt("issues", lambda: _check_issues(exam, project, repository, settings, label))
    if settings.coder != "noop" and settings.test != "none":
        terminal.say(
            ("Installing the dependencies and running the tests. It may take minutes…", "faint")
        )
    if checked := exam.attempt("tests", lambda: project.ask_gates("check", body=flags)):
        is_off = settings.test == "none" and settings.coder != "noop"
        exam.note("tests", "warning" if is_off else "ok", checked.message or "")
        for warning in checked.warnings:
            if not (project.api.is_local and warning.startswith("There is no sandbox")):
                exam.note("tests", "warning", warning)


def _check_issues(
    exam: DoctorRun,
    project: ProjectClient,
    repository: Repository | None,
    settings: Settings,
    label: str,
) -> None:
    """Unlike a run, this leaves the project of a folder where it is."""
    # The forges' clients take a moment to import.
    from wakeful_cli.client.issue_import import labelled

    if repository is None:
        raise InvalidError(f"{project.view.repo} is a folder, and has no issues.")
    hosted = repository if repository.forge else on_forge(repository, settings, needed=True)
    exam.note("forge", "ok", f"{hosted.kind} accepts the token for {hosted.remote}")
    if hosted.remote != project.view.repo:
        refuse_to_strand_work(project.view)
    with labelled(project, hosted, label, in_order=settings.in_order) as issues:
        exam.note("issues", "ok" if issues.size else "warning", f"{issues.found}.")
