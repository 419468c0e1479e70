"""Decides which files the sandboxes of a project may see."""

import os
from pathlib import Path

from wakeful.foundation.errors import InvalidError
from wakeful.git.mirror import Mirror
from wakeful.sandbox.command_paths import find_command_paths
from wakeful.sandbox.editable_installs import is_user_source, local_checkout
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.package_indexes import mount_index_config
from wakeful.sandbox.program_folders import toolchain_paths
from wakeful.sandbox.system_files import script_files, system_mounts
from wakeful.sandbox.variables import paths_from_variables
from wakeful.settings import Settings, environment

PRIVATE_NAMES = ("var-tmp", "tmp", "home")
"""The names under which a sandbox's own folders are stored."""
_CREDENTIALS_IN_HOME = (
    *(".ssh", ".gnupg", ".aws", ".kube", ".docker", ".netrc", ".git-credentials", ".pypirc"),
    *(".config/gh", ".config/glab-cli", ".config/tea", ".config/gcloud", ".local/share/keyrings"),
    *(".cargo/credentials", ".cargo/credentials.toml", "Library/Keychains"),
)


def _configured_mounts(settings: Settings, mirror: Mirror) -> dict[Path, bool]:
    """Validate the `mount` setting, and return its paths with whether each is writable."""
    writable = {}
    for entry in settings.mount:
        name = entry[:-3] if entry.endswith((":ro", ":rw")) else entry
        path = Path(os.path.expanduser(name))  # noqa: PTH111
        if not path.is_absolute():
            checkout = local_checkout(mirror.remote)
            if checkout is None:
                raise InvalidError(f'mount: "{name}" must be an absolute path.')
            path = checkout / path
        if not os.access(path, os.F_OK):
            raise InvalidError(f"mount: {path} does not exist. Create it, or take it out of mount.")
        if path.resolve() == Path("/"):
            raise InvalidError("mount: / is the whole machine. Set sandbox to off instead.")
        if any(path.resolve().is_relative_to(folder) for folder in _wakeful_folders(mirror)):
            raise InvalidError(
                f"mount: {path} is among Wakeful's own files, which coders and tests may not see. "
                "Take it out of mount."
            )
        writable[path] = not entry.endswith(":ro")
    return writable


def script_paths(settings: Settings) -> list[Path]:
    """Return the programs and scripts that the configured commands name, and what those need."""
    commands = (settings.coder_command, settings.acp_command, settings.setup, settings.test)
    commands_given = filter(None, (*commands, settings.scanner, *settings.lint))
    return [path for command in commands_given for path in find_command_paths(command)]


def project_mounts(
    settings: Settings, mirror: Mirror, tools: MountTable, private: Path
) -> MountTable:
    """Return one sandbox's mounts, except for its checkout and the download cache.

    `tools` is the result of `tool_mounts`. The sandbox's home and /tmp are created under `private`.
    """
    table = tools.copy()
    for point, name in _private_folders(table).items():
        (private / name).mkdir(exist_ok=True)
        if point != Path("/"):
            table.put(point, Mount("private", private / name))
    mount_index_config(table, Path.home().resolve(), private)
    for path, writable in _configured_mounts(settings, mirror).items():
        real = table.resolve_links(path)
        table.put(real, Mount("write" if writable else "read", real))
    table.show(mirror.object_folders())
    return table


def secret_paths(mirror: Mirror) -> list[Path]:
    """Return the existing paths to hide: Wakeful's folders, credentials and the user's checkout."""
    home = Path.home().resolve()
    paths = [*_wakeful_folders(mirror), *(home / name for name in _CREDENTIALS_IN_HOME)]
    paths += filter(None, [local_checkout(mirror.remote), mirror.user_repository])
    return [path.resolve() for path in paths if os.access(path, os.F_OK)]


def tool_mounts(settings: Settings, mirror: Mirror, path_folders: list[Path]) -> MountTable:
    """Return the mounts that show the system and the user's tools, with the secrets hidden."""
    table = system_mounts()
    private_folders, checkout = _private_folders(table), local_checkout(mirror.remote)
    for point in private_folders.keys() - {Path("/")}:
        # This is a placeholder, which `project_mounts` replaces with the sandbox's own folder.
        table.put(point, Mount("private", Path(os.devnull)))
    table.hide(secret_paths(mirror))

    def is_safe_to_show(path: Path) -> bool:
        """Return whether a path holds none of the user's files, which nobody asked to show."""
        real = path.resolve()
        too_broad = any(point.is_relative_to(real) for point in private_folders)
        return not (too_broad or is_user_source(real, checkout))

    tools = [*toolchain_paths(path_folders), *paths_from_variables()]
    table.show(path for path in tools if os.access(path, os.F_OK) and is_safe_to_show(path))
    table.show([*script_files(), *script_paths(settings)])
    if settings.semgrep and settings.semgrep.startswith("/"):
        table.show(filter(is_safe_to_show, [Path(settings.semgrep)]))
    return table


def _private_folders(table: MountTable) -> dict[Path, str]:
    """Return the folders of which each sandbox has its own, with the name each is stored under."""
    points = map(table.resolve_links, (Path("/var/tmp"), Path("/tmp"), Path.home()))
    return dict(zip(points, PRIVATE_NAMES, strict=True))


def _wakeful_folders(mirror: Mirror) -> list[Path]:
    return [*environment.private_folders(), mirror.path.parent.resolve()]
