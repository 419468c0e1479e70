"""Signs commits in the user's terminal, where their key can ask for its passphrase."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.errors import ConflictError, WakefulError
from wakeful.foundation.text import tail
from wakeful.git.command import GitError, decode_line, git
from wakeful.git.committer import CommitConfig, signing_arguments
from wakeful.git.late_signing import sign_commits
from wakeful.settings import Settings
from wakeful_cli.client.repository import locate, run_git
from wakeful_cli.output.hints import command


def sign_target(repository: Path, settings: Settings, base: str, tip: Sha) -> bool:
    """Sign the target's unsigned commits, if commits are to be signed. Return whether it had any.

    The target is moved only if it is still at `tip`. The gates then adopt it, as they do whenever
    a person moves it.
    """
    config = asyncio.run(CommitConfig.read(repository, settings))
    if not config.signs:
        return False
    run = partial(git, cwd=repository, as_user=True)
    try:
        signed = asyncio.run(sign_commits(run, partial(_sign, config), tip, f"refs/heads/{base}"))
    except GitError as error:
        raise ConflictError(
            f"Nothing was merged, because the commits could not be signed. {error}\nUnlock your "
            f"key and try again. To merge them unsigned: {command('project', 'set', 'sign=false')}"
        ) from None
    if signed == tip:
        return False
    ref = f"refs/heads/{settings.target}"
    try:
        run_git(repository, "update-ref", "-m", "wakeful merge: sign", ref, signed, tip)
    except GitError:
        # If a task has landed meanwhile, the caller starts again from the new tip.
        if run_git(repository, "rev-parse", ref) == tip:
            raise
    return True


def unlock_key(settings: Settings) -> bool:
    """Sign a throwaway commit here, so that the key's agent can sign for the gates afterwards."""
    with suppress(WakefulError):
        config = asyncio.run(CommitConfig.read(locate(None).folder, settings))
        return bool(asyncio.run(_sign(config, "HEAD^{tree}", [], "Unlock the key\n", {})))
    return False


async def _sign(
    config: CommitConfig, tree: Sha, parents: Sequence[Sha], message: str, author: Mapping[str, str]
) -> Sha:
    # Git gives gpg a pipe for its input, so gpg cannot find the terminal by itself.
    terminal = {"GPG_TTY": os.ttyname(0)} if sys.stdin and os.isatty(0) else {}
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    done = subprocess.run(
        ["git", *signing_arguments(tree, parents)],
        cwd=config.user.repository,
        env={**terminal, **inherited, **config.variables, **author},
        input=os.fsencode(message),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        raise GitError(tail(done.stderr.decode(errors="replace")))
    return decode_line(done.stdout)
