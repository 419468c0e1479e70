"""Makes the commits that reach the user: under their identity, and signed as their git signs."""

import asyncio
import os
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from uuid import uuid4

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.text import one_line
from wakeful.git.command import GitError, decode_line, git
from wakeful.git.mirror import Mirror
from wakeful.git.user_config import UserConfig, is_on, read_user_config
from wakeful.settings import Settings

SIGNING_SECONDS = 15
_STALL_SECONDS = 3600
_NO_PROMPT = {"SSH_ASKPASS_REQUIRE": "force", "SSH_ASKPASS": "false"}
_DEFAULT_PROGRAMS = {"openpgp": "gpg", "x509": "gpgsm"}

_stalled_until: dict[Path, float] = {}
"""The mirrors whose signing program did not answer. It probably shows a dialog on each try."""


class Identity(Struct, frozen=True):
    name: str
    email: str

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>"

    def variables(self, role: str) -> dict[str, str]:
        """Return the variables that make this git's "AUTHOR" or "COMMITTER"."""
        return {f"GIT_{role}_NAME": self.name, f"GIT_{role}_EMAIL": self.email}


WAKEFUL = Identity("Wakeful", "wakeful@localhost")


class CommitConfig(Struct, frozen=True):
    """How the user's git commits in one repository, with the project's settings applied."""

    user: UserConfig
    author: Identity
    committer: Identity
    signs: bool

    @classmethod
    async def read(cls, repository: Path | None, settings: Settings) -> Self:
        """Read it in the user's clone. Without one, this host's global configuration applies."""
        user = await read_user_config(repository)
        signs = is_on(user.get("commit.gpgsign")) if settings.sign is None else settings.sign
        author, committer = _identity(user, "author"), _identity(user, "committer")
        if settings.author:
            author = Identity(*settings.author.removesuffix(">").split(" <"))
            # Git picks the key by the committer, and a forge verifies it against the committer.
            committer = committer if signs else None
        author = author or WAKEFUL
        return cls(user, author, committer or author, signs)

    @property
    def variables(self) -> dict[str, str]:
        return self.author.variables("AUTHOR") | self.committer.variables("COMMITTER")


def _identity(user: UserConfig, role: str) -> Identity | None:
    """Return the identity that the user has given git. What git would guess does not count."""

    def find(part: str, default: str = "") -> str:
        given = os.environ.get(f"GIT_{role}_{part}".upper()) or user.get(f"{role}.{part}")
        text = given or user.get(f"user.{part}") or default
        return one_line(text.replace("<", "").replace(">", ""))

    name, email = find("name"), find("email", os.environ.get("EMAIL", ""))
    return Identity(name, email) if name and email else None


def signing_arguments(tree: Sha, parents: Sequence[Sha]) -> list[str]:
    """Return the arguments that make the user's git sign a commit, whose message is its input."""
    options = [option for parent in parents for option in ("-p", parent)]
    return ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-S", *options, tree]


@dataclass
class Committer:
    """Makes commits in the mirror. It never asks for a passphrase, and never waits long."""

    mirror: Mirror
    config: CommitConfig
    problem: str | None = None
    """Why a commit was left unsigned, if one was. No later commit is then tried."""

    async def commit(
        self,
        tree: Sha,
        parent: Sha,
        message: str,
        author: Mapping[str, str] | None = None,
        *,
        merging: Sha | None = None,
    ) -> Sha:
        """Make a commit, signed if that is wanted and possible. `author` is that of a `Commit`."""
        variables = self.config.variables | dict(author or {})
        if self.config.signs and not self.problem:
            try:
                return await self.sign(tree, [parent, *filter(None, [merging])], message, variables)
            except GitError as error:
                self.problem = one_line(str(error))
        return await self.mirror.commit(tree, parent, message, variables, merging=merging)

    def forget_failures(self) -> None:
        """Try the key again for the next commit, since a person may have unlocked it."""
        _stalled_until.pop(self.mirror.path, None)
        self.problem = None

    async def try_key(self, commit: Sha) -> str | None:
        """Sign a throwaway copy of the commit. Return why that fails, or None if it works."""
        self.forget_failures()
        await self.commit(await self.mirror.tree(commit), commit, "Try the key\n")
        return self.problem

    async def sign(
        self, tree: Sha, parents: Sequence[Sha], message: str, variables: Mapping[str, str]
    ) -> Sha:
        """Make a signed commit, or raise GitError.

        Git runs in the user's repository, so that all of its signing configuration applies. It
        reads and writes only the mirror's objects.
        """
        stalled = GitError(f"The signing program did not answer within {SIGNING_SECONDS} seconds.")
        if time.monotonic() < _stalled_until.get(self.mirror.path, 0):
            raise stalled
        objects = {"GIT_OBJECT_DIRECTORY": str(self.mirror.path / "objects")}
        try:
            async with asyncio.timeout(SIGNING_SECONDS):
                made = await git(
                    *self._quiet_gpg_options(),
                    *signing_arguments(tree, parents),
                    cwd=self.config.user.repository or self.mirror.path,
                    stdin=os.fsencode(message),
                    variables={**self.config.variables, **variables, **objects, **_NO_PROMPT},
                    as_user=True,
                )
        except TimeoutError:
            _stalled_until[self.mirror.path] = time.monotonic() + _STALL_SECONDS
            raise stalled from None
        except GitError as error:
            raise GitError(str(error).removeprefix("git -c: ")) from None
        return decode_line(made)

    def _quiet_gpg_options(self) -> list[str]:
        """Return the options that make GnuPG fail where its agent would ask for a passphrase.

        Git passes no options of ours to the signing program, so that takes a script.
        """
        user = self.config.user
        kind = user.get("gpg.format") or "openpgp"
        program = user.get(f"gpg.{kind}.program") or _DEFAULT_PROGRAMS.get(kind, "")
        if kind == "openpgp" and not user.get("gpg.openpgp.program"):
            program = user.get("gpg.program") or program
        if kind == "ssh" or "gpg" not in Path(program).name:
            return []
        # In loopback mode, gpg still reads a passphrase file that its own configuration names.
        mode = "loopback" if kind == "openpgp" else "error"
        command = [os.path.expanduser(program), "--batch", "--no-tty", f"--pinentry-mode={mode}"]  # noqa: PTH111
        draft = self.mirror.path / f"quiet-gpg.{uuid4().hex}"
        draft.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'))
        draft.chmod(0o700)
        return ["-c", f"gpg.{kind}.program={draft.replace(draft.with_suffix(''))}"]
