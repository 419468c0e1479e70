"""`wakeful project`: register repositories and change their settings."""

import os

import click

from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import listed
from wakeful.git.remote import is_local
from wakeful.schemas.api import Pause, ProjectView
from wakeful.settings import CATALOGUE, Layers, Stored, parse
from wakeful.settings.reading import find
from wakeful_cli.client.api import connect, path
from wakeful_cli.client.project import ProjectClient, chosen_repository, enter, open_project
from wakeful_cli.client.repository import SETTINGS_FILE, Repository, locate
from wakeful_cli.commands.parsing.options import Group, MachineCommand, complete_folder, filled
from wakeful_cli.commands.parsing.setting_flags import SettingsCommand, Written, complete_setting
from wakeful_cli.global_options import global_options
from wakeful_cli.output import tables, terminal
from wakeful_cli.output.settings import shown
from wakeful_cli.output.terminal import Line, Span

_ORIGINS = {
    "activation": "a flag",
    "file": SETTINGS_FILE,
    "patch": "project set",
    "remembered": "an earlier run",
}


def _name_project(_: click.Context, __: click.Parameter, name: str | None) -> None:
    if name is not None:
        global_options().project = filled(name)


_named = click.argument("name", required=False, expose_value=False, callback=_name_project)


@click.group(cls=Group)
def project() -> None:
    """Register repositories and change their settings."""


@project.command(cls=SettingsCommand)
@click.argument("place", metavar="[PATH|URL]", required=False, shell_complete=complete_folder)
def add(place: str | None, written: Written) -> None:
    """Register a repository. Nothing is claimed until it is activated.

    It is named by --project, or else after its folder.
    """
    options, settings = global_options(), parse(written)
    if place is not None:
        options.repo = filled(place)
    repository = locate(options.repo)
    with connect() as api:
        project, entered = enter(api, repository, settings)
        found = {"forge", "forge_url"} if entered and entered.forge else set()
        rest = {name: value for name, value in settings.items() if name not in found}
        view = api.patch(project.path(), ProjectView, rest)
    start = terminal.hint("To start", terminal.command("run", "TODO.md"))
    terminal.answer(view, f"{view.repo} is the project {view.name}.", start)


@project.command("list", cls=MachineCommand)
def list_projects() -> None:
    """List the projects."""
    with connect() as api:
        views = list(api.each(path("projects"), ProjectView))
    rows: list[list[Span]] = [
        [view.name, tables.toned(view.status), tables.tally(view), view.repo] for view in views
    ]
    table = terminal.table(["project", "status", "tasks", "repository"], rows)
    terminal.answer(views, *(table if views else ["No projects."]))


@project.command()
@_named
def show() -> None:
    """Show the settings in force, and where each comes from."""
    with open_project() as found:
        view, file = found.view, _in_file(found)
        detected = {} if global_options().json else _detected(found)

    def row(name: str, stored_as: str) -> list[Span]:
        if name in detected and view.settings[stored_as] is None:
            return [name, ("detected", "faint"), detected[name] or "nothing found"]
        origin = _ORIGINS.get(view.origins.get(stored_as, ""), "default")
        return [name, (origin, "faint"), shown(stored_as, view.settings[stored_as]) or "-"]

    table = terminal.table(
        ["setting", "from", "value"], [row(s.name, s.stored_as) for s in CATALOGUE]
    )
    terminal.answer(view, [(view.name, "strong"), f": {view.status}, {view.repo}"], "", *table)
    if file is not None and (names := _not_in_force(file, view)):
        terminal.warn(
            f"{SETTINGS_FILE} differs from what is in force in: {listed(names)}. "
            "The next run reads it again."
        )


@project.command("set", cls=SettingsCommand)
@click.argument("words", metavar="[SETTING=VALUE]...", nargs=-1, shell_complete=complete_setting)
@click.option(
    "--unset",
    multiple=True,
    metavar="SETTING",
    help="Back to its default. Repeatable.",
    shell_complete=complete_setting,
)
def set_settings(words: tuple[str, ...], unset: tuple[str, ...], written: Written) -> None:
    """Change settings, also while a run is under way.

    Write SETTING=VALUE, SETTING VALUE or --setting VALUE.
    """
    changes = parse(_paired(words) | written)
    body = {**{find(name).stored_as: None for name in unset}, **changes}
    if not body:
        raise InvalidError("Name a setting and its value, such as: max_gate_corrections=1")
    with open_project(register_new=True) as found:
        view = found.api.patch(found.path(), ProjectView, body)
        if overruled := [name for name in _in_file(found) or {} if name in body]:
            names = listed([name.removesuffix("_micros") for name in overruled])
            terminal.warn(f"{SETTINGS_FILE} sets {names} too, and the next run reads it again.")
    lines: list[Line] = [
        f"{name.removesuffix('_micros')} = {shown(name, view.settings[name]) or '(not set)'}"
        for name in body
    ]
    terminal.answer(view, *lines)


@project.command(cls=SettingsCommand)
@_named
def activate(written: Written) -> None:
    """Let agents claim, whenever an engine runs. This command starts none."""
    flags = parse(written)
    with open_project(register_new=True) as found:
        found.view = found.api.post(found.path("activate"), ProjectView, flags)
        terminal.answer(found.view, f"{found.name} is active.", *found.idle_hint())


@project.command()
@_named
@click.option("--reason", default=Pause().reason, help="Shown by status and report.")
def pause(reason: str) -> None:
    """Stop claims. Tasks under way go on."""
    with open_project() as found:
        view = found.api.post(found.path("pause"), ProjectView, Pause(reason=reason))
    resume = terminal.hint("To resume", terminal.command("project", "activate"))
    terminal.answer(view, f"{view.name} is paused.", resume)


@project.command()
@_named
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even at a terminal.")
def remove(yes: bool) -> None:
    """Forget a project, with its tasks and saved work. Its repository is not touched."""
    with open_project() as found:
        if not yes and os.isatty(0) and os.isatty(2):
            question = f"Forget {found.name} ({tables.tally(found.view)}) and its saved work?"
            click.confirm(question, abort=True, err=True)
        found.api.request("DELETE", found.path())
    terminal.answer({"removed": found.name}, f"Removed {found.name}.")


def _paired(words: tuple[str, ...]) -> Written:
    written: Written = {}
    rest = iter(words)
    for word in rest:
        name, equals, attached = word.partition("=")
        find(name)
        value = attached if equals else next(rest, None)
        if value is None:
            raise InvalidError(f"{name} needs a value: {name}=VALUE")
        earlier = written.get(name)
        # A setting that takes a list is named once for each item. Any other refuses the list.
        items = earlier if isinstance(earlier, list) else [earlier]
        written[name] = value if earlier is None else [*items, value]
    return written


def _repository_here(found: ProjectClient) -> Repository | None:
    try:
        return chosen_repository() or found.repository()
    except InvalidError:
        return None


def _in_file(found: ProjectClient) -> Stored | None:
    """The settings in the checkout's file, if there is one here that can be read."""
    repository = _repository_here(found)
    try:
        return repository.file_settings() if repository and repository.checkout else None
    except InvalidError as error:
        terminal.warn(str(error))
        return None


def _detected(found: ProjectClient) -> dict[str, str | None]:
    """What a run would find today, as far as this machine can tell without the network."""
    # The other project commands need neither the coders nor the toolchains.
    from wakeful_cli.client import detected_settings

    settings = Layers(patched=found.view.settings).resolve()
    detected = {"base": found.view.base}
    if found.api.is_local and not (settings.coder_command or settings.acp_command):
        detected["coder"] = detected_settings.coder(settings)
    repository = _repository_here(found)
    if repository and is_local(repository.remote) and None in (settings.setup, settings.test):
        toolchain = detected_settings.toolchain(repository, settings)
        detected["test"] = toolchain.test if toolchain else None
        if toolchain:
            detected["setup"] = toolchain.setup or "none"
    return detected


def _not_in_force(file: Stored, view: ProjectView) -> list[str]:
    was_read = {name for name, origin in view.origins.items() if origin == "file"}
    changed = {name for name, value in file.items() if view.settings[name] != value}
    # A time of day means another moment at each reading.
    changed -= was_read & {"until"}
    return sorted(name.removesuffix("_micros") for name in changed | (was_read - file.keys()))
