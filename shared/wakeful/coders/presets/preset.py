"""The base class of the presets, which runs a known program for one job."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from wakeful.coders.presets.transcript import StopCoderError, Transcript
from wakeful.coders.program_lookup import find_program
from wakeful.coders.protocol import CoderJob, make_job_folder
from wakeful.coders.providers import ModelName, load_prices
from wakeful.coders.result_file import HOW_TO_REPORT, read_result
from wakeful.coders.shell_commands import NOT_RUNNABLE
from wakeful.domain.round_results import Asked, CoderResult, Outage, Unavailable
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Grant, Sandbox
from wakeful.sandbox.program_folders import installation_paths
from wakeful.settings import Settings

_POLL_SECONDS = 0.1
_PROBE_SECONDS = 120


class Invocation(Struct, frozen=True):
    arguments: Sequence[str]
    variables: dict[str, str]
    stdin: bytes = b""


class Preset(ABC):
    """A coder that runs a known program. A subclass says how to log in and how to start it."""

    name: str
    install_command: str
    """The command that installs the program."""
    login_hint: str
    """The sentence that tells the user how to log in."""
    transcript: type[Transcript]
    how_to_report = HOW_TO_REPORT
    url_needs_model = False
    """Whether the program ignores `model_url` unless `model` is also set."""

    def __init__(self, settings: Settings) -> None:
        self.model = settings.model
        self.url = settings.model_url

    @staticmethod
    def supports(model: ModelName) -> bool:
        """Return whether this preset may be chosen for the model when no coder is named."""
        return True

    @property
    def prepaid(self) -> bool:
        return False

    @abstractmethod
    def login_grant(self) -> Grant:
        """Return the variables and files that the program needs in the sandbox to be logged in.

        Only token files may be writable, because the program renews its tokens. A writable settings
        file would let a coder plant a hook that later runs outside the sandbox.
        """

    @abstractmethod
    async def is_logged_in(self, sandbox: Sandbox) -> bool: ...

    @abstractmethod
    def build_invocation(self, job: CoderJob, folder: Path) -> Invocation:
        """Return how to run the program for this job. `folder` is empty, and it may write there."""

    async def problem(self, sandbox: Sandbox) -> str | None:
        if find_program(self.name) is None:
            return self._explain_missing()
        version = await self.probe(sandbox, Invocation(["--version"], {}))
        if version.status != 0:
            return self._explain_broken(version)
        if not await self.is_logged_in(sandbox):
            return f"{self.name} is not logged in. {self.login_hint}"
        return None

    async def probe(self, sandbox: Sandbox, invocation: Invocation) -> Exit:
        """Run the program for a short check, such as `--version`."""
        program, grant = self._locate()
        command = [program, *invocation.arguments]
        return await sandbox.run(
            command, timeout=_PROBE_SECONDS, variables=invocation.variables, grant=grant
        )

    async def run(self, job: CoderJob) -> CoderResult:
        if find_program(self.name) is None:
            return Unavailable(self._explain_missing())
        await asyncio.to_thread(load_prices)
        tokens = self._token_inodes()
        result = await self._run_program(job)
        if question := read_result(job).question:
            return Asked(question)
        # If another process renewed the login, the sandbox still had the old file, so try again.
        if isinstance(result, Unavailable) and self._token_inodes() != tokens:
            return Outage(f"The login of {self.name} was renewed during the round.", 1)
        return result

    async def _run_program(self, job: CoderJob) -> CoderResult:
        """Run the program, and feed its output to the transcript, which may stop it early."""
        folder = make_job_folder(job.sandbox)
        invocation = self.build_invocation(job, folder)
        transcript = self.transcript(job, folder, self.login_hint)
        program, grant = self._locate()
        running = asyncio.create_task(
            job.sandbox.run(
                [program, *invocation.arguments],
                timeout=None,
                stdin=invocation.stdin,
                variables=job.variables | invocation.variables,
                stdout=transcript.stdout.feed,
                log=transcript.stderr.feed,
                grant=grant,
            )
        )
        try:
            while not (await asyncio.wait([running], timeout=_POLL_SECONDS))[0]:
                transcript.poll()
            process = running.result()
            transcript.stdout.feed("\n")
            transcript.stderr.feed("\n")
        except StopCoderError as stop:
            return stop.result
        finally:
            running.cancel()
            try:
                with suppress(StopCoderError):
                    await running
            except asyncio.CancelledError:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
            finally:
                transcript.close()
        if process.status in NOT_RUNNABLE:
            return Unavailable(self._explain_broken(process))
        return transcript.conclude(process)

    def _locate(self) -> tuple[str, Grant]:
        """Return the program's path, and a grant that covers its installation and its login."""
        program, login = find_program(self.name), self.login_grant()
        paths = [program, *installation_paths(program)] if program else []
        return str(program or self.name), Grant(login.variables, (*paths, *login.read), login.write)

    def _token_inodes(self) -> list[int]:
        return [path.stat().st_ino for path in self.login_grant().write if path.exists()]

    def _explain_missing(self) -> str:
        return f"{self.name} is not on PATH. Install it with `{self.install_command}`."

    def _explain_broken(self, process: Exit) -> str:
        return (
            f"{self.name} does not start: {tail(process.output, 500) or 'it printed nothing'}. If "
            "it needs a folder that the sandbox hides, add it with --mount FOLDER."
        )


def link_into(folder: Path, paths: Sequence[Path]) -> None:
    """Create a symlink in `folder` to each of the paths that exists."""
    folder.mkdir(exist_ok=True)
    for path in paths:
        if path.exists():
            (folder / path.name).symlink_to(path)


def read_json_object(path: Path) -> dict[str, Any]:
    """Read one of a program's own JSON files, or return {} if it is missing or damaged.

    A damaged file is left for the program to report, since it can explain the problem better.
    """
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
    except (OSError, ValueError):
        return {}
