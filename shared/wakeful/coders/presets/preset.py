"""The base class of the presets, which runs a known program for one job."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.coders.logins import LoginCopy, LoginError, LoginFile
from wakeful.coders.presets.hooks import find_hidden_paths
from wakeful.coders.presets.transcript import StopCoderError, Transcript
from wakeful.coders.prices import load_prices
from wakeful.coders.program_lookup import find_program
from wakeful.coders.protocol import CoderJob, make_job_folder
from wakeful.coders.provider_errors import after_failed_renewal, is_refused_login
from wakeful.coders.providers import ModelName, likely_providers, provider_hosts
from wakeful.coders.result_file import HOW_TO_REPORT, read_result
from wakeful.coders.shell_commands import NOT_RUNNABLE
from wakeful.domain.round_results import Asked, CoderResult, Unavailable
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Grant, Sandbox
from wakeful.sandbox.program_folders import installation_paths
from wakeful.sandbox.variables import assigned_variables
from wakeful.settings import Settings

_POLL_SECONDS = 0.1
_PROBE_SECONDS = 120
_MAX_STARTS = 3


class Invocation(Struct, frozen=True):
    arguments: Sequence[str]
    variables: dict[str, str]
    stdin: bytes = b""
    login_link: Path | None = None
    """Where the program looks for its login file, if it is given a home of its own."""


class Login(Struct, frozen=True):
    """A program's login, for as long as the program runs."""

    grant: Grant
    folder: Path
    """Takes the place of the folder in which the user's own login is."""
    copy: LoginCopy | None

    @property
    def has_expired(self) -> bool:
        return self.copy is not None and self.copy.expires_within(0)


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
        self.shares_keys = settings.shares_keys
        self._assigned = assigned_variables(settings.env)

    @property
    def environment(self) -> dict[str, str]:
        """The variables in which the program may find a key, including those that `env` assigns."""
        return os.environ | self._assigned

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

        None may be writable. A writable settings file would let a coder plant a hook that later
        runs outside the sandbox.
        """

    def hosts(self) -> tuple[str, ...]:
        """Return the hosts and URLs of its provider, which `allow_hosts` need not list."""
        providers = likely_providers(self.model, self.environment)
        return provider_hosts(providers, self.url, self.environment)

    def login_file(self) -> LoginFile | None:
        """Describe the file of tokens that the program renews, of which it gets a copy."""
        return None

    @asynccontextmanager
    async def log_in(self, sandbox: Sandbox) -> AsyncIterator[Login]:
        """Lend the user's login for the length of the block, or raise LoginError."""
        grant, file = replace(self.login_grant(), hosts=self.hosts()), self.login_file()
        with sandbox.hidden_folder() as folder:
            if file is None or not file.path.parent.is_dir():
                yield Login(grant, folder, None)
                return
            copy = LoginCopy(file, folder)
            async with copy.kept_in_step():
                stand_ins = {file.path.parent: folder}
                yield Login(replace(grant, write=(folder,), stand_ins=stand_ins), folder, copy)

    @abstractmethod
    async def is_logged_in(self, sandbox: Sandbox, login: Login) -> bool: ...

    def commands_in_settings(self, tree: Path) -> list[str]:
        """Return the commands, such as hooks, that the program's settings have it run."""
        return []

    @abstractmethod
    def build_invocation(self, job: CoderJob, folder: Path) -> Invocation:
        """Return how to run the program for this job. `folder` is empty, and it may write there."""

    async def problem(self, sandbox: Sandbox) -> str | None:
        if find_program(self.name) is None:
            return self._explain_missing()
        try:
            async with self.log_in(sandbox) as login:
                version = await self.probe(sandbox, login, Invocation(["--version"], {}))
                if version.status != 0:
                    return self._explain_broken(version)
                if not await self.is_logged_in(sandbox, login):
                    why = " Its login has expired, and could not be renewed." * login.has_expired
                    return f"{self.name} is not logged in.{why} {self.login_hint}"
        except LoginError as error:
            return str(error)
        return None

    async def hidden_paths(self, sandbox: Sandbox) -> list[Path]:
        """Return the files that the commands in the program's settings name, and cannot see."""
        commands = self.commands_in_settings(sandbox.tree)
        return await find_hidden_paths(commands, sandbox, self.login_grant())

    async def probe(self, sandbox: Sandbox, login: Login, invocation: Invocation) -> Exit:
        """Run the program for a short check, such as `--version`."""
        command, grant = self._prepare_launch(invocation, login)
        return await sandbox.run(
            command,
            timeout=_PROBE_SECONDS,
            variables=invocation.variables,
            grant=grant,
        )

    async def run(self, job: CoderJob) -> CoderResult:
        if find_program(self.name) is None:
            return Unavailable(self._explain_missing())
        await asyncio.to_thread(load_prices)
        try:
            async with self.log_in(job.sandbox) as login:
                result = await self._run_logged_in(job, login)
        except LoginError as error:
            result = error.failure
        question = read_result(job).question
        return Asked(question) if question else result

    async def _run_logged_in(self, job: CoderJob, login: Login) -> CoderResult:
        """Run the program, and run it again if it was refused only for want of new tokens."""
        for retries_left in reversed(range(_MAX_STARTS)):
            transcript = self.transcript(job, make_job_folder(job.sandbox), self.login_hint)
            result = await self._run_program(job, login, transcript)
            may_retry = retries_left and is_refused_login(result)
            if not (may_retry and login.copy and await login.copy.deserves_retry()):
                break
            job.log("The login had to be renewed, so the coder starts again from its files.\n")
            job = _after_spending(job, transcript.spent_micros)
        return after_failed_renewal(result) if login.has_expired else result

    async def _run_program(
        self, job: CoderJob, login: Login, transcript: Transcript
    ) -> CoderResult:
        """Run the program, and feed its output to the transcript, which may stop it early."""
        invocation = self.build_invocation(job, transcript.folder)
        command, grant = self._prepare_launch(invocation, login)
        running = asyncio.create_task(
            job.sandbox.run(
                command,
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
                await transcript.check_extra_usage()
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

    def _prepare_launch(self, invocation: Invocation, login: Login) -> tuple[list[str], Grant]:
        """Return the command line, and a grant that covers the installation and the login."""
        if login.copy and invocation.login_link:
            login.copy.link_from(invocation.login_link)
        program = find_program(self.name)
        paths = [program, *installation_paths(program)] if program else []
        grant = replace(login.grant, read=(*paths, *login.grant.read))
        return [str(program or self.name), *invocation.arguments], grant

    def _explain_missing(self) -> str:
        return f"{self.name} is not on PATH. Install it with `{self.install_command}`."

    def _explain_broken(self, process: Exit) -> str:
        return (
            f"{self.name} does not start: {tail(process.output, 500) or 'it printed nothing'}. If "
            "it needs a folder that the sandbox hides, add it with --mount FOLDER."
        )


def _after_spending(job: CoderJob, micros: int) -> CoderJob:
    """Return the job for a second start of its program, which counts its costs from zero."""
    left = None if job.budget_micros is None else max(job.budget_micros - micros, 0)
    return replace(job, budget_micros=left, spent=lambda more: job.spent(micros + more))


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
