"""Keeps the machine from falling asleep during a run."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wakeful_cli.output import terminal


@contextmanager
def stay_awake() -> Iterator[None]:
    """Prevent sleep during the block, with caffeinate or systemd-inhibit if there is one.

    The inhibitor runs a shell that reads from our pipe, so it exits even if we are killed.
    """
    inhibitor = _inhibitor_command()
    if not inhibitor or shutil.which(inhibitor[0]) is None:
        yield
        return
    with subprocess.Popen(
        [*inhibitor, "/bin/sh", "-c", "echo held; read -r _"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as holder:
        assert holder.stdout
        if not holder.stdout.readline():
            terminal.warn(f"{inhibitor[0]} was refused, so this machine may sleep during the run.")
        yield


def _inhibitor_command() -> list[str]:
    if sys.platform == "darwin":
        return ["caffeinate", "-i", "-s"]
    if Path("/run/systemd/system").is_dir():
        return ["systemd-inhibit", "--what=idle:sleep", "--who=Wakeful", "--why=A run is under way"]
    return []
