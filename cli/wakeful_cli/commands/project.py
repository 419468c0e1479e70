"""`wakeful project`: register repositories and change their settings."""

import asyncio
import os
from collections.abc import Collection
from contextlib import suppress

import click

from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import listed
from wakeful.git.command import GitError
from wakeful.git.remote import find_base_problem, is_local, list_branches
from wakeful.schemas.request_bodies import Pause
from wakeful.schemas.response_bodies import ProjectView
from wakeful.settings import CATALOGUE, Layers, Stored, parse
from wakeful.settings.parsing import find
from wakeful_cli.client.api import connect, path
from wakeful_cli.client.current_project import get_repository, open_project, prepare_project
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import SETTINGS_FILE, Repository, locate
from wakeful_cli.client.working_folder import with_detected_folder
from wakeful_cli.commands.parsing.options import GlobalCommand, Group, complete_folder, require_name
from wakeful_cli.commands.parsing.setting_flags import (
    RawSettings,
    SettingsCommand,
    complete_setting,
)
from wakeful_cli.global_options import global_options
from wakeful_cli.output import hints, tables, terminal
from wakeful_cli.output.settings import format_setting
from wakeful_cli.output.terminal import Line, Span

_ORIGINS = {
    "activation": "a flag",
    "file": SETTINGS_FILE,
    "patch": "project set",
    "remembered": "an earlier run",
}


def _store_name(_: click.Context, __: click.Parameter, name: str | None) -> None:
    if name is not None:
        global_options().project = require_name(name)


_project_name = click.argument("name", required=False, expose_value=False, callback=_store_name)


@click.group(cls=Group)
def project() -> None:
    """Register repositories and change their settings."""


@project.command(cls=SettingsCommand)
@click.argument("place", metavar="[PATH|URL]", required=False, shell_complete=complete_folder)
def add(place: str | None, raw: RawSettings) -> None:
    """Register a repository. No task starts until the project is activated.

    The project is named after the repository's folder, unless you give --project.
    """
    options, settings = global_options(), parse(raw)
    if place is not None:
        options.repo = require_name(place)
    repository = locate(options.repo)
    with connect() as api:
        project, prepared = prepare_project(api, repository, settings)
        project.register(prepared)
        settings = with_detected_folder(settings, prepared, project.view)
        resolved = {"forge", "forge_url"} if prepared and prepared.forge else set()
        rest = {name: value for name, value in settings.items() if name not in resolved}
        view = api.patch(project.path(), ProjectView, rest)
        _warn_of_settings(view, rest, *project.view.setting_warnings)
    start = hints.hint("To start", hints.command("run", "TODO.md"))
    terminal.print_result(view, f"{view.repo} is the project {view.name}.", start)


@project.command("list", cls=GlobalCommand)
def list_projects() -> None:
    """List the projects."""
    with connect() as api:
        views = list(api.each(path("projects"), ProjectView))
    rows: list[list[Span]] = [
        [view.name, tables.styled(view.status), tables.tally(view), view.repo] for view in views
    ]
    table = terminal.table(["project", "status", "tasks", "repository"], rows)
    terminal.print_result(views, *(table if views else ["No projects."]))


@project.command()
@_project_name
def show() -> None:
    """Show the current settings, and where each comes from."""
    with open_project() as client:
        view, file = client.view, _file_settings(client)
        detected = {} if global_options().json else _detect_settings(client)

    def row(name: str, stored_as: str) -> list[Span]:
        if name in detected and view.settings[stored_as] is None:
            return [name, ("detected", "faint"), detected[name] or "nothing found"]
        origin = _ORIGINS.get(view.origins.get(stored_as, ""), "default")
        return [name, (origin, "faint"), format_setting(stored_as, view.settings[stored_as]) or "-"]

    rows = [row(setting.name, setting.stored_as) for setting in CATALOGUE]
    table = terminal.table(["setting", "from", "value"], rows)
    heading: Line = [(view.name, "strong"), f": {view.status}, {view.repo}"]
    terminal.print_result(view, heading, "", *table)
    if file is not None and (names := _changed_in_file(file, view)):
        terminal.warn(
            f"{SETTINGS_FILE} differs from the current settings in: {listed(names)}. "
            "The next run reads it again."
        )


@project.command("set", cls=SettingsCommand)
@click.argument("words", metavar="[SETTING=VALUE]...", nargs=-1, shell_complete=complete_setting)
@click.option(
    "--unset",
    multiple=True,
    metavar="SETTING",
    help="Reset a setting to its default. Repeatable.",
    shell_complete=complete_setting,
)
def set_settings(words: tuple[str, ...], unset: tuple[str, ...], raw: RawSettings) -> None:
    """Change settings, also while a run is under way.

    Write SETTING=VALUE, SETTING VALUE or --setting VALUE.
    """
    changes = parse(_parse_pairs(words) | raw)
    body = {**{find(name).stored_as: None for name in unset}, **changes}
    if not body:
        raise InvalidError("Name a setting and its value, such as: max_gate_corrections=1")
    with open_project(register_new=True) as client:
        view = client.api.patch(client.path(), ProjectView, body)
        _warn_of_settings(view, body)
        if also_in_file := [name for name in _file_settings(client) or {} if name in body]:
            names = listed([name.removesuffix("_micros") for name in also_in_file])
            terminal.warn(f"{SETTINGS_FILE} sets {names} too, and the next run reads it again.")
    values = {name: format_setting(name, view.settings[name]) or "(not set)" for name in body}
    lines = [f"{name.removesuffix('_micros')} = {value}" for name, value in values.items()]
    terminal.print_result(view, *lines)


@project.command(cls=SettingsCommand)
@_project_name
def activate(raw: RawSettings) -> None:
    """Allow agents to take tasks. They work only while `wakeful run` or `wakeful up` is running."""
    flags = parse(raw)
    with open_project(register_new=True) as client:
        client.view = client.api.post(client.path("activate"), ProjectView, flags)
        _warn_of_settings(client.view, flags)
        terminal.print_result(client.view, f"{client.name} is active.", *client.resume_hint())


@project.command()
@_project_name
@click.option("--reason", default=Pause().reason, help="Shown by status and report.")
def pause(reason: str) -> None:
    """Stop agents from taking new tasks. Tasks that are under way continue."""
    with open_project() as client:
        view = client.api.post(client.path("pause"), ProjectView, Pause(reason=reason))
    resume = hints.hint("To resume", hints.command("project", "activate"))
    terminal.print_result(view, f"{view.name} is paused.", resume)


@project.command()
@_project_name
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even at a terminal.")
def remove(yes: bool) -> None:
    """Forget a project, with its tasks and saved work. Its repository is not touched."""
    with open_project() as client:
        if not yes and os.isatty(0) and os.isatty(2):
            question = f"Forget {client.name} ({tables.tally(client.view)}) and its saved work?"
            click.confirm(question, abort=True, err=True)
        client.api.request("DELETE", client.path())
    terminal.print_result({"removed": client.name}, f"Removed {client.name}.")


def _warn_of_settings(view: ProjectView, names: Collection[str], *earlier: str) -> None:
    """Print the api's warnings, and one for a base that does not exist, which it cannot know."""
    terminal.warn(*dict.fromkeys([*earlier, *view.setting_warnings]))
    if "base" in names and view.base and is_local(view.repo):
        with suppress(GitError):
            branches = asyncio.run(list_branches(view.repo))
            if problem := find_base_problem(view.repo, view.base, branches):
                terminal.warn(problem)


def _parse_pairs(words: tuple[str, ...]) -> RawSettings:
    """Parse SETTING=VALUE and SETTING VALUE arguments into raw settings."""
    raw: RawSettings = {}
    rest = iter(words)
    for word in rest:
        name, equals, attached = word.partition("=")
        find(name)
        value = attached if equals else next(rest, None)
        if value is None:
            raise InvalidError(f"{name} needs a value: {name}=VALUE")
        earlier = raw.get(name)
        # A repeated setting becomes a list, which `parse` refuses unless the setting takes one.
        items = earlier if isinstance(earlier, list) else [earlier]
        raw[name] = value if earlier is None else [*items, value]
    return raw


def _local_repository(client: ProjectClient) -> Repository | None:
    try:
        return get_repository() or client.repository()
    except InvalidError:
        return None


def _file_settings(client: ProjectClient) -> Stored | None:
    """Return the settings in the local checkout's wakeful.toml, or None if it cannot be read."""
    repository = _local_repository(client)
    try:
        return repository.file_settings() if repository and repository.checkout else None
    except InvalidError as error:
        terminal.warn(str(error))
        return None


def _detect_settings(client: ProjectClient) -> dict[str, str | None]:
    """Return the values that a run would detect now, as far as is known without the network."""
    # Imported late: the other project commands need neither the coders nor the toolchains.
    from wakeful_cli.client import detected_settings

    settings = Layers(patched=client.view.settings).resolve()
    detected = {"base": client.view.base}
    if client.api.is_local and not (settings.coder_command or settings.acp_command):
        detected["coder"] = detected_settings.detect_coder(settings)
    repository = _local_repository(client)
    if repository and is_local(repository.remote) and None in (settings.setup, settings.test):
        toolchain = detected_settings.detect_toolchain(repository, settings)
        detected["test"] = toolchain.test if toolchain else None
        if toolchain:
            detected["setup"] = toolchain.setup or "none"
    return detected


def _changed_in_file(file: Stored, view: ProjectView) -> list[str]:
    """Return the settings for which wakeful.toml differs from what the project is using."""
    was_read = {name for name, origin in view.origins.items() if origin == "file"}
    changed = {name for name, value in file.items() if view.settings[name] != value}
    # A time of day resolves to a different moment each time that the file is read.
    changed -= was_read & {"until"}
    return sorted(name.removesuffix("_micros") for name in changed | (was_read - file.keys()))
