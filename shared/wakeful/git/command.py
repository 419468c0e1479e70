"""Runs git so that the user's hooks, commit signing and password prompts cannot interfere."""

import asyncio
import os
import signal
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from msgspec.structs import replace

from wakeful.foundation.errors import WakefulError
from wakeful.foundation.service_user import private_group
from wakeful.foundation.text import tail
from wakeful.git.private_runs import GitCall, made_private
from wakeful.settings.forge_address import TOKEN_VARIABLE, ForgeAddress, forge_token

TIMEOUT_SECONDS = 1800

_CONFIG: tuple[str, ...] = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.fsync=committed",
    "gc.auto=0",
    "maintenance.auto=false",
    "push.gpgSign=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
_TOKEN_HELPER = f"""!printf 'username=x-access-token\\npassword=%s\\n' "${TOKEN_VARIABLE}"; :"""
"""A credential helper that reads the token from a variable, to keep it off the command line."""
_URL_RULES = ("insteadOf", "pushInsteadOf")
_FOR_REMOTES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_", "GIT_PROXY", "GIT_EXEC_PATH")
"""The prefixes of the user's GIT_ variables that reaching a remote may need."""
_ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
"""The variables that make git ignore the user's and the system's configuration."""
_NO_USER_RULES = (("core.excludesFile", os.devnull), ("core.attributesFile", os.devnull))
"""Git reads these two files from the user's home even where no setting names them."""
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
    """A git command failed. The message usually quotes what git printed."""


class NoFileError(GitError):
    """A commit has no file at the requested path."""


class RemoteError(GitError):
    """The remote could not be reached, or it denied access."""


class PushRefusedError(GitError):
    """The remote was reached, but one of its rules or hooks refused the push."""


async def git(
    *arguments: str,
    cwd: Path,
    stdin: bytes = b"",
    variables: Mapping[str, str] | None = None,
    accept: Collection[int] = (0,),
    as_user: bool = False,
    forge: ForgeAddress | None = None,
    inherit: Sequence[int] = (),
    config: Sequence[tuple[str, str]] = (),
    wrapper: Sequence[str] = (),
) -> bytes:
    """Run git and return its output. Raise GitError if its exit status is not in `accept`.

    `as_user` lets git read the user's configuration, which remotes need. With `forge`, git sends
    the forge's token when that host, and no other, asks for a password. `inherit` lists file
    descriptors that git keeps open, such as that of a lock. `config` holds further settings, which
    stay off the command line, and `wrapper` is a command that starts git.
    """
    call = GitCall(arguments, cwd, variables or {}, config)
    options, group = _CONFIG, None
    if forge and (token := forge_token()):
        # Clear the user's credential helpers, or git would ask them to store the token.
        options += ("credential.helper=", f"credential.{forge.root}.helper={_TOKEN_HELPER}")
        # The longest rule wins, so none of the user's for the whole host can switch to SSH.
        options += tuple(f"url.{forge.remote}.{rule}={forge.remote}" for rule in _URL_RULES)
        call = replace(call, variables={**call.variables, TOKEN_VARIABLE: token})
        group = private_group()
    async with made_private(call, group) if group else nullcontext(call) as call:
        # In its own session git survives a killed service, so it can finish and remove its locks.
        process = await asyncio.create_subprocess_exec(
            *wrapper,
            "git",
            *(part for setting in options for part in ("-c", setting)),
            *call.arguments,
            cwd=call.cwd,
            env=_environment(call, as_user=as_user),
            stdin=asyncio.subprocess.PIPE if stdin else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
            pass_fds=inherit,
            preexec_fn=group.join if group else None,
        )
        return await _wait_for_output(process, arguments[0], stdin, accept)


def _environment(call: GitCall, *, as_user: bool) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "WAKEFUL_")) or (as_user and name.startswith(_FOR_REMOTES))
    }
    count = int(inherited.get("GIT_CONFIG_COUNT") or 0)
    for name, value in call.config if as_user else (*_NO_USER_RULES, *call.config):
        inherited |= {f"GIT_CONFIG_KEY_{count}": name, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    inherited["GIT_CONFIG_COUNT"] = str(count)
    return {**inherited, **({} if as_user else _ISOLATED), **_ALWAYS, **call.variables}


async def _wait_for_output(
    process: asyncio.subprocess.Process, name: str, stdin: bytes, accept: Collection[int]
) -> bytes:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            output, stderr = await process.communicate(stdin or None)
    except TimeoutError:
        raise GitError(f"git {name} did not finish in {TIMEOUT_SECONDS} seconds") from None
    finally:
        if process.returncode is None:
            # macOS refuses to signal a group whose members have all just exited.
            with suppress(ProcessLookupError, PermissionError):
                # Signal the whole group, so that a signing program that hangs ends too.
                os.killpg(process.pid, signal.SIGTERM)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 2)
    if process.returncode not in accept:
        message = tail((stderr or output).decode(errors="replace"))
        raise GitError(f"git {name}: {message or f'exit status {process.returncode}'}")
    return output


def decode_line(output: bytes) -> str:
    """Decode git's output, and strip the whitespace around it."""
    return os.fsdecode(output).strip()


def split_fields(output: bytes) -> list[str]:
    """Split the output of a command that was run with -z."""
    return [os.fsdecode(field) for field in output.split(b"\0") if field]
