"""Runs git, out of reach of the user's hooks, signing and prompts."""

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import tail
from wakeful.settings.forge_address import TOKEN_VARIABLE, ForgeAddress, forge_token

TIMEOUT_SECONDS = 1800

_CONFIG: tuple[str, ...] = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.attributesFile=/dev/null",
    "core.quotePath=false",
    "core.fsync=committed",
    "gc.auto=0",
    "maintenance.auto=false",
    "push.gpgSign=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
_TOKEN_HELPER = f"""!printf 'username=x-access-token\\npassword=%s\\n' "${TOKEN_VARIABLE}"; :"""
_FOR_REMOTES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_", "GIT_PROXY", "GIT_EXEC_PATH")
_ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "core.excludesFile",
    "GIT_CONFIG_VALUE_0": os.devnull,
}
_ALWAYS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_AUTHOR_NAME": "Wakeful",
    "GIT_AUTHOR_EMAIL": "wakeful@localhost",
    "GIT_COMMITTER_NAME": "Wakeful",
    "GIT_COMMITTER_EMAIL": "wakeful@localhost",
    "LC_ALL": "C",
}


class GitError(WakefulError):
    """Git failed. The message is in git's own words."""


class NoFileError(GitError):
    """A commit has no file at this path."""


class RemoteError(GitError):
    """The remote could not be reached, or would not let us in."""


class PushRefusedError(GitError):
    """The remote was reached, and a rule or a hook of its own refused the push."""


async def git(
    *arguments: str,
    cwd: Path,
    stdin: bytes = b"",
    variables: Mapping[str, str] | None = None,
    accept: Collection[int] = (0,),
    as_user: bool = False,
    forge: ForgeAddress | None = None,
    inherit: Sequence[int] = (),
) -> bytes:
    """Return git's output. `as_user` lets it read the user's config, which remotes need.

    The `forge`, and no other host, is given the forge's token when it asks for a password.
    """
    config = _CONFIG
    if forge and (token := forge_token()):
        # The user's own helpers are cleared, because git would have them store the token.
        config += ("credential.helper=", f"credential.{forge.root}.helper={_TOKEN_HELPER}")
        variables = {**(variables or {}), TOKEN_VARIABLE: token}
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "WAKEFUL_")) or (as_user and name.startswith(_FOR_REMOTES))
    }
    # In a session of its own, git outlives a killed service and so leaves no lock file behind.
    process = await asyncio.create_subprocess_exec(
        "git",
        *(part for setting in config for part in ("-c", setting)),
        *arguments,
        cwd=cwd,
        env={**inherited, **({} if as_user else _ISOLATED), **_ALWAYS, **(variables or {})},
        stdin=asyncio.subprocess.PIPE if stdin else asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
        pass_fds=inherit,
    )
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            output, stderr = await process.communicate(stdin or None)
    except TimeoutError:
        raise GitError(f"git {arguments[0]} did not finish in {TIMEOUT_SECONDS} seconds") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.terminate()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 2)
    if process.returncode not in accept:
        message = tail((stderr or output).decode(errors="replace"))
        raise GitError(f"git {arguments[0]}: {message or f'exit status {process.returncode}'}")
    return output


def line(output: bytes) -> str:
    return os.fsdecode(output).strip()


def fields(output: bytes) -> list[str]:
    """Split the output of a command that was run with -z."""
    return [os.fsdecode(field) for field in output.split(b"\0") if field]
