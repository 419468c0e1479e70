"""Tries a backend out with a command that does next to nothing."""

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
        # Raise, since mistaking a busy machine for one with no sandbox would confine nothing.
        raise WakefulError(f"The sandbox did not start within {PROBE_SECONDS} seconds.")
    return one_line(result.output) or f"exit status {result.status}" if result.status else None
