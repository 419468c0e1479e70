"""Read a service's configuration from the WAKEFUL_* environment variables."""

import math
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct
from platformdirs.unix import Unix

from wakeful.foundation.errors import InvalidError

Duties = Literal["requests", "landings", "all"]
"""Which work a gates replica does: only users' requests, landings too, or reviews as well."""
DUTIES: tuple[Duties, ...] = get_args(Duties)


class Environment(Struct, frozen=True, kw_only=True):
    database_url: str
    nats_url: str
    workspace: Path
    """The folder for this host's mirrors, worktrees and checkouts."""
    token: str | None = None
    listen: tuple[str, int] | None = None
    """The host and port on which the api serves, or another service answers health checks."""
    only_project: str | None = None
    """The only project that an engine or gates replica works on. `wakeful run` sets it."""
    duties: Duties = "all"
    lease_seconds: float = 15
    sweep_seconds: float | None = 30
    max_rounds: int = 32
    max_reviews: int = 4
    supervised: bool = False
    """Whether standard input is a pipe from the launcher. The service stops when it closes."""


def home(variables: Mapping[str, str] = os.environ) -> Path:
    """Return Wakeful's home, the folder that holds the local stack's state."""
    if chosen := variables.get("WAKEFUL_HOME"):
        return Path(chosen).expanduser().resolve()
    return _earlier_home() or _default_home()


def workspace(variables: Mapping[str, str] = os.environ) -> Path:
    """Return the folder for this host's mirrors and checkouts.

    An earlier home on macOS has a space in its path, so its checkouts lie outside it. They stay
    inside for as long as a coder's worktree is there, which may hold work that is not yet saved.
    """
    if chosen := variables.get("WAKEFUL_WORKSPACE"):
        return Path(chosen).resolve()
    inside = home(variables) / "workspace"
    worktrees = filter(Path.is_dir, inside.glob("*/worktrees/*"))
    if inside.parent == _earlier_home() and not any(worktrees):
        return _outside_workspace()
    return inside.resolve()


def private_folders(variables: Mapping[str, str] = os.environ) -> list[Path]:
    """Return every folder that may hold a home or checkouts. No sandbox may see them."""
    defaults = [home({}), _default_home(), _outside_workspace()]
    return list(dict.fromkeys([home(variables), workspace(variables), *defaults]))


def _default_home() -> Path:
    """Return the same folder on every system. macOS's usual one has a space, which fails builds."""
    return Unix("wakeful").user_data_path.resolve()


def _earlier_home() -> Path | None:
    """Return the home that release 0.1 made on macOS, if there is one."""
    folder = Path("~/Library/Application Support/wakeful")
    is_there = sys.platform == "darwin" and folder.expanduser().is_dir()
    return folder.expanduser().resolve() if is_there else None


def _outside_workspace() -> Path:
    return Unix("wakeful-workspace").user_data_path.resolve()


def read_environment(variables: Mapping[str, str] = os.environ) -> Environment:
    """Parse the variables. Raise `InvalidError` if one is missing or malformed."""

    def required(name: str) -> str:
        if not variables.get(name):
            raise InvalidError(f"{name} is not set. Set it, or start the stack with `wakeful up`.")
        return variables[name]

    duties = variables.get("WAKEFUL_DUTIES") or "all"
    if duties not in DUTIES:
        raise InvalidError(f'WAKEFUL_DUTIES must be one of {", ".join(DUTIES)}, not "{duties}".')
    sweeps = variables.get("WAKEFUL_SWEEP_SECONDS") != "off"
    return Environment(
        database_url=required("WAKEFUL_DATABASE_URL"),
        nats_url=required("WAKEFUL_NATS_URL"),
        workspace=workspace(variables),
        token=variables.get("WAKEFUL_TOKEN") or None,
        listen=_parse_address(variables.get("WAKEFUL_LISTEN")),
        only_project=variables.get("WAKEFUL_ONLY_PROJECT") or None,
        duties=duties,
        lease_seconds=_read_positive(variables, "WAKEFUL_LEASE_SECONDS", 15),
        sweep_seconds=_read_positive(variables, "WAKEFUL_SWEEP_SECONDS", 30) if sweeps else None,
        max_rounds=math.ceil(_read_positive(variables, "WAKEFUL_MAX_ROUNDS", 32)),
        max_reviews=math.ceil(_read_positive(variables, "WAKEFUL_MAX_REVIEWS", 4)),
        supervised=variables.get("WAKEFUL_SUPERVISED") == "1",
    )


def forge_poll_seconds(variables: Mapping[str, str] = os.environ) -> float:
    """Return the interval between polls of the forge.

    Like the forge's token, it is read at each use, because a later command may pass new variables
    to a running worker.
    """
    return _read_positive(variables, "WAKEFUL_FORGE_POLL_SECONDS", 30)


def _read_positive(variables: Mapping[str, str], name: str, default: float) -> float:
    try:
        number = float(variables.get(name) or default)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise InvalidError(f'{name} must be a number above zero, not "{variables[name]}".')
    return number


def _parse_address(text: str | None) -> tuple[str, int] | None:
    if not text:
        return None
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal():
        raise InvalidError(f'WAKEFUL_LISTEN must look like 127.0.0.1:8321, not "{text}".')
    return host.strip("[]"), int(port)
