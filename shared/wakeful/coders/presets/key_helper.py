"""Runs Claude Code's `apiKeyHelper` outside the sandbox, and passes in only the key that it prints.

Such a command usually asks a password manager or a cloud login, which a coder must not reach.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from wakeful.coders.logins import LoginError, write_private
from wakeful.domain.round_results import Outage
from wakeful.foundation.secrets import known_secrets
from wakeful.foundation.text import tail
from wakeful.sandbox import process
from wakeful.sandbox.variables import inherited_variables

_TIMEOUT_SECONDS = 60
_DEFAULT_LIFETIME_SECONDS = 300


@asynccontextmanager
async def keep_key_fresh(
    command: str, variables: dict[str, str], file: Path
) -> AsyncIterator[None]:
    """Keep the command's output in the file, running it as often as Claude Code would."""
    milliseconds = (os.environ | variables).get("CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "")
    lifetime = int(milliseconds) / 1000 if milliseconds.isdecimal() else _DEFAULT_LIFETIME_SECONDS

    async def renew() -> None:
        while True:
            # Claude Code keeps what it reads for the whole lifetime, so the file must be fresher.
            await asyncio.sleep(max(lifetime / 2, 1))
            with suppress(LoginError, OSError):
                write_private(file, await _fetch_key(command, variables))

    write_private(file, await _fetch_key(command, variables))
    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
        await asyncio.wait([renewing])


async def _fetch_key(command: str, variables: dict[str, str]) -> str:
    output: list[str] = []
    # It runs in the home folder, so that a relative path cannot lead to a file that a coder wrote.
    everything = inherited_variables([], confined=False) | variables
    launch = process.Launch(["/bin/sh", "-c", command], Path.home(), everything)
    result = await process.run(launch, timeout=_TIMEOUT_SECONDS, stdout=output.append)
    key = "".join(output).strip()
    if result.status == 0 and key:
        known_secrets.add({line: "apiKeyHelper" for line in key.splitlines() if line[5:]})
        return key
    how = {None: f"took more than {_TIMEOUT_SECONDS} s", 0: "printed no key"}.get(
        result.status, f"exited with status {result.status}"
    )
    # A password manager may be locked or offline only for a while.
    reason = f"The apiKeyHelper in Claude Code's settings {how}. {tail(result.output, 300)}"
    raise LoginError(Outage(reason.strip()))
