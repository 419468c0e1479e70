"""Gives a coder a private copy of its login file, and keeps that in step with the user's own.

A subscription's access token expires, and the coder's program then renews it with a refresh token.
The provider accepts each refresh token only once. So the user is logged out if the new tokens are
lost, or if two programs spend the same one. Three rules prevent that:

- Only the copy that holds a lock on this host has the refresh token.
- New tokens in that copy are written to the user's file at once. Nothing else in it is.
- New tokens in the user's file, whoever renewed them, are written to every copy.
"""

import asyncio
import errno
import json
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import msgspec
import structlog
from msgspec import Struct

from wakeful.coders.safe_open import open_regular
from wakeful.domain.round_results import Outage, Unavailable
from wakeful.foundation.locks import try_lock
from wakeful.foundation.secrets import known_secrets

log = structlog.get_logger()

Document = dict[str, Any]
Tokens = dict[tuple[str, ...], str | int | float]
"""The values that a renewal changes, each by the keys that lead to it."""

SYNC_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 120
"""How long a program waits for another to renew the login, which may be busy in a long command."""
_MAX_BYTES = 1024 * 1024
_TOKEN = re.compile(r"[\w.~+/=:;,|-]{1,16384}", re.ASCII)


class LoginError(Exception):
    """The coder cannot be logged in, and so must not start."""

    def __init__(self, failure: Outage | Unavailable) -> None:
        super().__init__(failure.reason)
        self.failure = failure


class LoginFile(Struct, frozen=True):
    """A JSON file in which a program keeps its tokens."""

    path: Path
    renewed: Mapping[tuple[str, ...], type] = {}
    """The fields that a renewal changes, with their types. Only these are ever written back."""
    refresh_token: tuple[str, ...] | None = None
    """The field that only one program at a time may have."""
    expiry: Callable[[Document], float | None] = lambda document: None
    """Returns when the access token expires, as a Unix time, if that is known."""
    in_use: bool = True
    """False if the program logs in by other means, and so would never renew the tokens."""


class LoginCopy:
    """One program's copy of a login file."""

    def __init__(self, file: LoginFile, folder: Path) -> None:
        self._file = file
        self._path = folder / file.path.name
        # The user's file may be a link into their dotfiles, which must stay a link.
        self._original = file.path.resolve()
        self._lock_path = self._original.with_name(f"{self._original.name}.wakeful-lock")
        self._lock = ExitStack()
        self._has_lock = self._has_warned = False
        self._given: Document = {}
        """The user's file, as it was when the copy last agreed with it."""
        self._past_tokens: set[str] = set()
        """The tokens that the user's file has had. Those that it no longer has are spent."""
        self._started_with: tuple[Tokens, bool] = ({}, False)

    @asynccontextmanager
    async def kept_in_step(self) -> AsyncIterator[None]:
        """Keep the copy for the length of the block, which must outlast the program."""

        async def keep_syncing() -> None:
            while True:
                await asyncio.sleep(SYNC_SECONDS)
                self._sync()

        with self._lock:
            self._sync()
            syncing = asyncio.create_task(keep_syncing())
            try:
                await self._wait_until(lambda: self._may_renew or not self.expires_within(0))
                self._started_with = (self._tokens(self._given), self._may_renew)
                yield
            finally:
                syncing.cancel()
                self._sync()

    def link_from(self, link: Path) -> None:
        """Make a link to the copy, for a program that is given another folder as its home."""
        link.symlink_to(self._path)

    def expires_within(self, seconds: float) -> bool:
        self._sync()
        expiry = self._file.expiry(self._given) if self._file.in_use else None
        return expiry is not None and expiry <= time.time() + seconds

    async def deserves_retry(self) -> bool:
        """Return whether the copy may be why the provider refused, once that is put right.

        That is so if the program could not renew the tokens, or if they changed under it.
        """
        tokens, could_renew = self._started_with
        if not tokens or not self._file.in_use:
            return False
        await self._wait_until(lambda: self._may_renew or self._tokens(self._given) != tokens)
        # The program may have discarded the tokens in its copy when it was refused.
        self._sync(afresh=True)
        self._started_with = (self._tokens(self._given), self._may_renew)
        return self._started_with != (tokens, could_renew)

    @property
    def _may_renew(self) -> bool:
        return self._has_lock or self._file.refresh_token is None

    async def _wait_until(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not is_ready():
            if not _is_replaceable(self._original):
                raise LoginError(
                    Unavailable(
                        f"The login in {self._file.path} must be renewed, and new tokens could "
                        "not be saved there. Make that file and its folder writable."
                    )
                )
            if time.monotonic() > deadline:
                raise LoginError(Outage("Another agent has yet to renew the coder's login.", 30))
            await asyncio.sleep(SYNC_SECONDS)

    def _sync(self, *, afresh: bool = False) -> None:
        try:
            if not self._write_back():
                return
            gained_lock = self._take_lock()
            current = _read(self._original)
            # An unreadable file is most likely being written. A missing one is a logout.
            if current is None and not self._original.exists():
                self._path.unlink(missing_ok=True)
                self._given = {}
            elif current is not None and (afresh or gained_lock or current != self._given):
                self._give(current)
        except OSError as error:
            if not self._has_warned:
                log.warning("the login could not be copied", path=self._original, error=str(error))
            self._has_warned = True

    def _take_lock(self) -> bool:
        """Try to become the one copy that may be renewed. Return whether that has just happened."""
        if self._may_renew or not self._file.in_use or not _is_replaceable(self._original):
            return False
        self._has_lock = self._lock.enter_context(try_lock(self._lock_path)) is not None
        if not self._has_lock:
            self._lock.close()
        return self._has_lock

    def _give(self, document: Document) -> None:
        tokens = self._tokens(document)
        known_secrets.add({t: "login" for t in tokens.values() if isinstance(t, str) and t[32:]})
        self._past_tokens |= {token for token in tokens.values() if isinstance(token, str)}
        refresh_token = self._file.refresh_token
        hidden = refresh_token in tokens and not self._may_renew
        blanks: Tokens = {refresh_token: ""} if refresh_token and hidden else {}
        _write(self._path, _updated(document, blanks))
        self._given = document

    def _write_back(self) -> bool:
        """Store the copy's tokens if they are new, unless the user's own have changed meanwhile.

        Return False if that must be tried again, so that the copy is not overwritten.
        """
        old = self._tokens(self._given)
        new = self._tokens(_read(self._path) or {}) if self._may_renew else {}
        changed = {
            keys: value
            for keys, value in new.items()
            if value != old.get(keys) and value not in self._past_tokens
        }
        # A program blanks or deletes tokens that it takes for dead, which is not for it to decide.
        is_whole = all(keys in new for keys, value in old.items() if isinstance(value, str))
        if not (old and is_whole and any(isinstance(value, str) for value in changed.values())):
            return True
        with ExitStack() as stack:
            if not self._has_lock and stack.enter_context(try_lock(self._lock_path)) is None:
                return False
            if (current := _read(self._original)) is None:
                return not self._original.exists()
            sections = {keys[0] for keys in changed}
            stored = self._tokens(current)
            if all(stored.get(keys) == old[keys] for keys in old if keys[0] in sections):
                self._store(_updated(current, changed))
        return True

    def _store(self, document: Document) -> None:
        try:
            _write(self._original, document)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            # The file is mounted into a container, so nothing can be renamed over it.
            self._original.write_text(json.dumps(document, indent=2))

    def _tokens(self, document: Document) -> Tokens:
        """Return those of the renewed fields that have a valid value."""
        tokens: Tokens = {}
        for keys, kind in self._file.renewed.items():
            match lookup(document, *keys):
                case str(text) if kind is str and _TOKEN.fullmatch(text):
                    tokens[keys] = text
                case int(number) | float(number) if kind is float and 0 <= number < 2**53:
                    tokens[keys] = number
        return tokens


def lookup(document: object, *keys: str) -> object:
    """Return the value that the keys lead to in nested objects, or None if there is none."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, without following a link, so that only the user can read it."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}-")
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _is_replaceable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _updated(document: Document, tokens: Tokens) -> Document:
    """Return the document with these values, in those of their objects that it has."""
    document = deepcopy(document)
    for (*keys, name), value in tokens.items():
        if isinstance(section := lookup(document, *keys), dict):
            section[name] = value
    return document


def _read(path: Path) -> Document | None:
    with suppress(OSError, ValueError, RecursionError), open_regular(path) as file:
        return msgspec.json.decode(file.read(_MAX_BYTES).decode("utf-8-sig"), type=Document)
    return None


def _write(path: Path, document: Document) -> None:
    write_private(path, json.dumps(document, indent=2))
