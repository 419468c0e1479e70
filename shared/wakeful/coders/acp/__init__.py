"""Runs any Agent Client Protocol (ACP) agent as the coder.

In this package, "agent" is the protocol's word for the program that `acp_command` starts.
"""

import asyncio
import importlib
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec.structs import replace

from wakeful.coders.logins import LoginCopy, LoginError
from wakeful.coders.presets import PRESETS
from wakeful.coders.protocol import CoderJob
from wakeful.coders.provider_errors import is_refused_login
from wakeful.coders.providers import all_provider_variables, likely_providers, provider_hosts
from wakeful.coders.result_file import HOW_TO_REPORT, read_result
from wakeful.coders.shell_commands import check_program
from wakeful.domain.round_results import Asked, CoderResult, Outage
from wakeful.sandbox import Grant, Sandbox
from wakeful.settings import Settings


class AcpCoder:
    name = "acp"
    how_to_report = HOW_TO_REPORT

    def __init__(self, command: str, settings: Settings) -> None:
        self._command = command
        self._model = settings.model
        self._url = settings.model_url
        # A command such as `opencode acp` or `npx claude-agent-acp` uses that preset's login.
        # Only a preset that starts its own program can withhold a key from it.
        match = re.search(rf"(?<![\w.])({'|'.join(PRESETS)})\b(?!/)", command)
        self._preset = PRESETS[match[1]](replace(settings, shares_keys=False)) if match else None

    @property
    def prepaid(self) -> bool:
        return self._preset is not None and self._preset.prepaid

    async def problem(self, sandbox: Sandbox) -> str | None:
        await _import_session()
        from wakeful.coders.acp.session import probe

        try:
            async with self._log_in(sandbox) as (grant, _):
                missing = await check_program(
                    self._command, sandbox, setting="acp_command", grant=grant
                )
                return missing or await probe(self._command, sandbox, grant, self._model)
        except LoginError as error:
            return str(error)

    async def run(self, job: CoderJob) -> CoderResult:
        await _import_session()
        from wakeful.coders.acp.session import run_prompt

        try:
            async with self._log_in(job.sandbox) as (grant, copy):
                result = await run_prompt(self._command, job, grant)
                if copy and is_refused_login(result) and await copy.deserves_retry():
                    result = Outage("The coder's login had to be renewed during the round.", 1)
        except LoginError as error:
            result = error.failure
        question = read_result(job).question
        return Asked(question) if question else result

    @asynccontextmanager
    async def _log_in(self, sandbox: Sandbox) -> AsyncIterator[tuple[Grant, LoginCopy | None]]:
        """Yield the variables and files that the agent may use, and the copy of its login."""
        if self._preset is None:
            hosts = provider_hosts(likely_providers(self._model, os.environ), self._url, os.environ)
            yield Grant(all_provider_variables(self._model), hosts=hosts), None
            return
        async with self._preset.log_in(sandbox) as login:
            yield login.grant, login.copy


async def _import_session() -> None:
    """Import the slow `session` module in a thread, so that the event loop keeps running."""
    await asyncio.to_thread(importlib.import_module, "wakeful.coders.acp.session")
