"""Finds out whether a backend works, by running a trivial command in it."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import one_line
from wakeful.sandbox import process
from wakeful.sandbox.mount_table import MountTable
from wakeful.sandbox.process import Launch
from wakeful.sandbox.system_files import script_files

PROBE_SECONDS = 30


class SlowStartError(WakefulError):
    """A sandbox did not start in time.

    This is an error, since mistaking a busy machine for one with no sandbox would confine nothing.
    """

    def __init__(self) -> None:
        super().__init__(f"The sandbox did not start within {PROBE_SECONDS} seconds.")


async def probe(
    confine: Callable[..., Awaitable[Launch]], table: MountTable, script: str = ":"
) -> str | None:
    """Run a script in a sandbox. Return the error if it fails, or None if it succeeds."""
    table.show(script_files())
    variables = {"PATH": os.environ.get("PATH", os.defpath)}
    launch = Launch(["/bin/sh", "-c", script], Path("/"), variables)
    try:
        confined = await confine(launch, table, network=False)
        result = await process.run(confined, timeout=PROBE_SECONDS)
    except process.StartError as error:
        return one_line(error.cause)
    if result.status is None:
        raise SlowStartError
    if result.status == 0:
        return None
    return one_line(result.output) or f"exit status {result.status}"
