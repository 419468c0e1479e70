"""Decides what every sandbox of a project may see."""

import os
from pathlib import Path

from wakeful.foundation.errors import InvalidError
from wakeful.git.mirror import Mirror
from wakeful.sandbox import bubblewrap
from wakeful.sandbox.command_paths import named_in
from wakeful.sandbox.editable_installs import is_users_work, local_checkout
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.package_indexes import show_indexes
from wakeful.sandbox.program_folders import toolchains
from wakeful.sandbox.variables import named_paths
from wakeful.settings import Settings
from wakeful.settings.environment import home as wakeful_home

_LOGINS_IN_HOME = (
    *(".ssh", ".gnupg", ".aws", ".kube", ".docker", ".netrc", ".git-credentials", ".pypirc"),
    *(".config/gh", ".config/glab-cli", ".config/tea", ".config/gcloud", ".local/share/keyrings"),
    *(".cargo/credentials", ".cargo/credentials.toml"),
)


def mounts(settings: Settings, mirror: Mirror) -> dict[Path, bool]:
    """The paths of the `mount` setting, and whether each may be written."""
    found = {}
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
            raise InvalidError("mount: / is the whole machine. For that, set sandbox to off.")
        if any(path.resolve().is_relative_to(own) for own in _wakefuls_own(mirror)):
            raise InvalidError(
                f"mount: {path} is Wakeful's own, which coders and tests may not see."
            )
        found[path] = not entry.endswith(":ro")
    return found


def scripts(settings: Settings) -> list[Path]:
    commands = (settings.coder_command, settings.acp_command, settings.setup, settings.test)
    return [path for text in (*commands, settings.scanner) if text for path in named_in(text)]


def project_view(
    settings: Settings, mirror: Mirror, tools: MountTable, private: Path
) -> MountTable:
    """All but the checkout and the cache. `tools` is from `tools_view`."""
    view = tools.copy()
    for place, name in _own_folders(view).items():
        (private / name).mkdir(exist_ok=True)
        if place != Path("/"):
            view.put(place, Mount("private", private / name))
    show_indexes(view, Path.home().resolve(), private)
    for path, writable in mounts(settings, mirror).items():
        real = view.follow(path)
        view.put(real, Mount("write" if writable else "read", real))
    view.show([mirror.path / "objects"])
    return view


def secrets(mirror: Mirror) -> list[Path]:
    """What there is to hide just now."""
    home = Path.home().resolve()
    paths = [*_wakefuls_own(mirror), *(home / name for name in _LOGINS_IN_HOME)]
    paths += filter(None, [local_checkout(mirror.remote)])
    return [path.resolve() for path in paths if os.access(path, os.F_OK)]


def tools_view(settings: Settings, mirror: Mirror, programs: list[Path]) -> MountTable:
    """The system and its toolchains, less the secrets. `programs` are the folders of PATH."""
    view = bubblewrap.system_view()
    own_folders, checkout = _own_folders(view), local_checkout(mirror.remote)
    for place in own_folders.keys() - {Path("/")}:
        # Each sandbox puts a folder of its own here.
        view.put(place, Mount("private", Path(os.devnull)))
    view.hide(secrets(mirror))

    def is_only_a_tool(path: Path) -> bool:
        # Nobody asked for these, so none may open a folder that holds the user's files.
        real = path.resolve()
        wide = any(place.is_relative_to(real) for place in own_folders)
        return not (wide or is_users_work(real, checkout))

    tools = [path for path in [*toolchains(programs), *named_paths()] if os.access(path, os.F_OK)]
    view.show(filter(is_only_a_tool, tools))
    view.show(bubblewrap.guard_files())
    view.show(path for path in scripts(settings) if os.access(path, os.F_OK))
    if settings.semgrep and settings.semgrep.startswith("/"):
        view.show(filter(is_only_a_tool, [Path(settings.semgrep)]))
    return view


def _own_folders(view: MountTable) -> dict[Path, str]:
    return {Path("/tmp"): "tmp", Path("/var/tmp"): "var-tmp", view.follow(Path.home()): "home"}


def _wakefuls_own(mirror: Mirror) -> list[Path]:
    workspace = os.environ.get("WAKEFUL_WORKSPACE")
    folders = [wakeful_home(), wakeful_home({}), mirror.path.parent]
    return [folder.resolve() for folder in [*folders, *([Path(workspace)] if workspace else [])]]
