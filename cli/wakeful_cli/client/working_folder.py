"""Chooses the `folder` setting from where the user is, in a repository of several projects."""

import asyncio
import re
import shlex
from pathlib import Path

from wakeful.foundation.text import one_line
from wakeful.schemas.response_bodies import ProjectView
from wakeful.settings import Layers, Stored, parse
from wakeful_cli.client.repository import Repository
from wakeful_cli.global_options import global_options
from wakeful_cli.output import terminal


def with_detected_folder(
    flags: Stored, repository: Repository | None, project: ProjectView | None = None
) -> Stored:
    """Return the flags, with `folder` added if the user is in a project below the root.

    A run remembers it like any flag. It is not added where it would change the meaning of what
    is already there: commands that were given for the root, or a project that has begun its work.
    The user is then warned instead.
    """
    if repository is None or repository.checkout is None or "folder" in flags:
        return flags
    stored = project.lasting if project else repository.file_settings()
    settings = Layers(remembered=stored, activation=flags).resolve()
    here = _find_project_here(repository, repository.checkout, settings.base)
    if here is None or Path(settings.folder or ".").is_relative_to(here):
        return flags
    has_begun = project is not None and bool(project.counts.keys() - {"todo"})
    commands = f"{settings.setup or ''} {settings.test or ''}"
    names_folder = re.search(rf"(?<![\w-]){re.escape(here)}(?![\w-])", commands)
    is_for_root = "setup" in stored or "test" in stored or names_folder
    if settings.folder is None and not has_begun and not is_for_root:
        terminal.echo(f"Setup and tests run in {one_line(here)}, since the root is no project.")
        return flags | parse({"folder": here})
    where = "the repository's root" if settings.folder in (None, ".") else settings.folder
    terminal.warn(
        f"You are in {here}, but setup and tests run in {where}. "
        f"To change that, give --folder {shlex.quote(here)}"
    )
    return flags


def _find_project_here(repository: Repository, checkout: Path, base: str | None) -> str | None:
    """Return the project that the user is in, as base has it, unless that is the root."""
    place = Path(global_options().repo or ".").expanduser().resolve()
    if place == checkout or not place.is_relative_to(checkout):
        return None
    # Imported late, because most commands are typed at the root.
    from wakeful.toolchain import find_project_folder

    with repository.shallow_mirror(repository.resolve_base(base)) as (mirror, commit):
        found = asyncio.run(find_project_folder(mirror, commit, str(place.relative_to(checkout))))
    return None if found == "." else found
