"""Runs any Agent Client Protocol (ACP) agent as the coder.

In this package, "agent" is the protocol's word for the program that `acp_command` starts.
"""

import asyncio
import importlib
import re

from wakeful.coders.presets import PRESETS
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import provider_variables
from wakeful.coders.result_file import HOW_TO_REPORT, read_result
from wakeful.coders.shell_commands import check_program
from wakeful.domain.round_results import Asked, CoderResult
from wakeful.sandbox import Grant, Sandbox
from wakeful.settings import Settings


class AcpCoder:
    name = "acp"
    how_to_report = HOW_TO_REPORT

    def __init__(self, command: str, settings: Settings) -> None:
        self._command = command
        self._model = settings.model
        # A command such as `opencode acp` or `npx claude-agent-acp` uses that preset's login.
        match = re.search(rf"(?<![\w.])({'|'.join(PRESETS)})\b(?!/)", command)
        self._preset = PRESETS[match[1]](settings) if match else None

    @property
    def prepaid(self) -> bool:
        return self._preset is not None and self._preset.prepaid

    async def problem(self, sandbox: Sandbox) -> str | None:
        grant = self._grant()
        missing = await check_program(self._command, sandbox, setting="acp_command", grant=grant)
        if missing:
            return missing
        await _import_session()
        from wakeful.coders.acp.session import probe

        return await probe(self._command, sandbox, grant, self._model)

    async def run(self, job: CoderJob) -> CoderResult:
        await _import_session()
        from wakeful.coders.acp.session import run_prompt

        result = await run_prompt(self._command, job, self._grant())
        question = read_result(job).question
        return Asked(question) if question else result

    def _grant(self) -> Grant:
        """Return the variables and files that the agent may use inside the sandbox."""
        return (
            self._preset.login_grant() if self._preset else Grant(provider_variables(self._model))
        )


async def _import_session() -> None:
    """Import the slow `session` module in a thread, so that the event loop keeps running."""
    await asyncio.to_thread(importlib.import_module, "wakeful.coders.acp.session")
