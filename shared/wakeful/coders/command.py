"""Runs any shell command as the coder.

The command gets the prompt on standard input. Its exit status says how the round ended, and it may
report on its work, its cost, a time to wait or a question in the result file.
"""

import os

from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import likely_providers, provider_hosts
from wakeful.coders.result_file import HOW_TO_REPORT, read_result
from wakeful.coders.shell_commands import NOT_RUNNABLE, check_program, explain_not_runnable
from wakeful.domain.round_results import Asked, CoderResult, Finished, GaveUp, Outage, Unavailable
from wakeful.foundation.text import tail
from wakeful.sandbox import Grant, Sandbox


class CommandCoder:
    name = "command"
    prepaid = False
    how_to_report = HOW_TO_REPORT

    def __init__(self, command: str) -> None:
        self._command = command

    async def problem(self, sandbox: Sandbox) -> str | None:
        return await check_program(self._command, sandbox, setting="coder_command")

    async def run(self, job: CoderJob) -> CoderResult:
        variables, providers = dict(job.variables), likely_providers(job.settings.model, {})
        if job.budget_micros is not None:
            variables["WAKEFUL_BUDGET_MICROS"] = str(job.budget_micros)
        try:
            process = await job.sandbox.run(
                self._command,
                timeout=None,
                stdin=job.prompt.encode(errors="replace"),
                variables=variables,
                log=job.log,
                grant=Grant(hosts=provider_hosts(providers, job.settings.model_url, {})),
            )
        finally:
            # Record the cost even if the round is cancelled, because the money is already spent.
            reported = read_result(job)
            if reported.cost_micros is not None:
                job.spent(reported.cost_micros)

        output = tail(process.output)
        if reported.question:
            return Asked(reported.question)
        if process.status == 0:
            return Finished()
        if process.status == os.EX_TEMPFAIL:
            return Outage(output or "The coder reported an outage.", reported.retry_after_seconds)
        if process.status in NOT_RUNNABLE:
            return Unavailable(explain_not_runnable("coder_command", process))
        reason = f"The coder exited with status {process.status}"
        return GaveUp("code", f"{reason}: {output}" if output else f"{reason} and printed nothing.")
