"""Runs a known program for one job, and follows what it reports."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from wakeful.coders.installation import find_program
from wakeful.coders.presets.transcript import CutShortError, Transcript
from wakeful.coders.protocol import CoderJob, new_folder
from wakeful.coders.providers import ModelName, load_prices
from wakeful.coders.result_file import HOW_TO_ASK, read_result
from wakeful.coders.shell_commands import NOT_RUNNABLE
from wakeful.domain.round_results import Asked, CoderResult, Outage, Unavailable
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Grant, Sandbox
from wakeful.sandbox.program_folders import installation
from wakeful.settings import Settings

_POLL_SECONDS = 0.1
_PROBE_SECONDS = 120


class Call(Struct, frozen=True):
    arguments: Sequence[str]
    variables: dict[str, str]
    stdin: bytes = b""


class Preset(ABC):
    name: str
    install: str
    """The command that installs the program."""
    log_in: str
    """The sentence that mends a missing login."""
    transcript: type[Transcript]
    how_to_ask = HOW_TO_ASK
    url_needs_model = False
    """It takes a server's address only along with a model's name."""

    def __init__(self, settings: Settings) -> None:
        self.model = settings.model
        self.url = settings.model_url

    @staticmethod
    def runs(model: ModelName) -> bool:
        return True

    @property
    def prepaid(self) -> bool:
        return False

    @abstractmethod
    def login(self) -> Grant:
        """Only files of tokens may be written, since a program renews those.

        A writable settings file would let a coder plant a hook that later runs unconfined.
        """

    @abstractmethod
    async def logged_in(self, sandbox: Sandbox) -> bool: ...

    @abstractmethod
    def call(self, job: CoderJob, folder: Path) -> Call:
        """`folder` is empty, and the program can write to it."""

    async def problem(self, sandbox: Sandbox) -> str | None:
        if find_program(self.name) is None:
            return self._missing()
        started = await self.probe(sandbox, Call(["--version"], {}))
        if started.status != 0:
            return self._broken(started)
        return (
            None
            if await self.logged_in(sandbox)
            else f"{self.name} is not logged in. {self.log_in}"
        )

    async def probe(self, sandbox: Sandbox, call: Call) -> Exit:
        program, grant = self._located()
        return await sandbox.run(
            [program, *call.arguments],
            timeout=_PROBE_SECONDS,
            variables=call.variables,
            grant=grant,
        )

    async def run(self, job: CoderJob) -> CoderResult:
        if find_program(self.name) is None:
            return Unavailable(self._missing())
        await asyncio.to_thread(load_prices)
        tokens = self._token_files()
        ending = await self._follow(job)
        if question := read_result(job).question:
            return Asked(question)
        # The sandbox keeps showing a file that another session has replaced with a renewed one.
        if isinstance(ending, Unavailable) and self._token_files() != tokens:
            return Outage(f"The login of {self.name} was renewed while it worked.", 1)
        return ending

    async def _follow(self, job: CoderJob) -> CoderResult:
        folder = new_folder(job.sandbox)
        call, transcript = self.call(job, folder), self.transcript(job, folder, self.log_in)
        program, grant = self._located()
        running = asyncio.create_task(
            job.sandbox.run(
                [program, *call.arguments],
                timeout=None,
                stdin=call.stdin,
                variables=job.variables | call.variables,
                stdout=transcript.stdout.feed,
                log=transcript.stderr.feed,
                grant=grant,
            )
        )
        try:
            while not (await asyncio.wait([running], timeout=_POLL_SECONDS))[0]:
                transcript.poll()
            ended = running.result()
            transcript.stdout.feed("\n")
            transcript.stderr.feed("\n")
        except CutShortError as cut:
            return cut.ending
        finally:
            running.cancel()
            try:
                with suppress(CutShortError):
                    await running
            except asyncio.CancelledError:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
            finally:
                transcript.close()
        if ended.status in NOT_RUNNABLE:
            return Unavailable(self._broken(ended))
        return transcript.conclude(ended)

    def _located(self) -> tuple[str, Grant]:
        found, login = find_program(self.name), self.login()
        paths = [found, *installation(found)] if found else []
        return str(found or self.name), Grant(login.variables, (*paths, *login.read), login.write)

    def _token_files(self) -> list[int]:
        return [path.stat().st_ino for path in self.login().write if path.exists()]

    def _missing(self) -> str:
        return f"{self.name} is not on PATH. Install it with `{self.install}`."

    def _broken(self, ended: Exit) -> str:
        return (
            f"{self.name} does not start: {tail(ended.output, 500) or 'it printed nothing'}. If it "
            "needs a folder that the sandbox hides, show that with --mount FOLDER."
        )


def link_into(folder: Path, paths: Sequence[Path]) -> None:
    folder.mkdir(exist_ok=True)
    for path in paths:
        if path.exists():
            (folder / path.name).symlink_to(path)


def read_object(path: Path) -> dict[str, Any]:
    """One of a program's own JSON files. The program reports a damaged one better."""
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
    except (OSError, ValueError):
        return {}
