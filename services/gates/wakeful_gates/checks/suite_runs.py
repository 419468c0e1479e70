"""Runs setup and test commands in a checkout, and caches the test results of each tree.

A cached run is called a baseline. QA compares a change's results with the target's baseline.
"""

import asyncio
import hashlib
from typing import get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.text import duration, tail
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.output_excerpts import FailureExcerpt
from wakeful_gates.checks.report_parsers import CaseResult, Outcome, ResultsById, with_outcome
from wakeful_gates.checks.run_with_reports import RunPlan, make_plan, run_with_reports

_BASELINE_FORMAT = 2
"""Part of every baseline's key. Raise it when stored results can no longer be compared."""


class CommandRun(Struct, frozen=True):
    """The result of one command. Baselines store it as JSON, so the encoded names must stay."""

    command: str
    status: int | None
    """The exit status, or None if the command ran out of time."""
    output: str = ""
    tests: ResultsById | None = None
    """None if the command gave no per-test results."""
    setup_ok: bool = msgspec.field(default=True, name="set_up")
    """False if setup failed. The other fields then describe the setup command."""
    stored: bool = False
    """True if this came from the cache, and so may be out of date."""
    timeout: float | None = None

    @property
    def failed(self) -> bool:
        return self.status != 0 or bool(self.failures)

    @property
    def failures(self) -> list[CaseResult]:
        return with_outcome("failed", self.tests)

    @property
    def passed_ids(self) -> set[str]:
        return {case.id for case in with_outcome("passed", self.tests)}

    @property
    def counts(self) -> dict[str, int]:
        return {outcome: len(with_outcome(outcome, self.tests)) for outcome in get_args(Outcome)}

    @property
    def summary(self) -> str:
        """One line for the user, such as "`pytest`: 12 passed, 1 failed"."""
        if self.tests is None:
            return f"`{self.command}` exited with status {self.status}, without per-test results"
        counts = ", ".join(f"{count:,} {word}" for word, count in self.counts.items() if count)
        return f"`{self.command}`: {counts or 'no tests'}"

    @property
    def details(self) -> str:
        """A sentence that says how the command ended, followed by its output."""
        ending = f"exited with status {self.status}"
        if self.status is None:
            ending = f"ran out of time after {duration(self.timeout or 0)} (test_timeout)"
        output = f":\n{self.output}" if self.output else " and printed nothing."
        return f"`{self.command}` {ending}{output}"


async def load_plan(context: CheckContext, commit: Sha, test: str) -> RunPlan:
    """Return the plan for running the test command, going by the scripts in this commit."""
    scripts = await file_kinds.find_scripts(context.mirror, commit, test)
    return make_plan(test, scripts, context.settings.junit)


async def run_setup(context: CheckContext, sandbox: Sandbox) -> CommandRun | None:
    """Install the checkout's dependencies. Return the run if setup failed, and otherwise None."""
    if not (command := context.toolchain.setup):
        return None
    context.log(f"$ {command}\n")
    ended = await sandbox.set_up(context.toolchain, log=context.log)
    if ended.status == 0:
        return None
    timeout = context.settings.test_timeout
    return CommandRun(command, ended.status, tail(ended.output), setup_ok=False, timeout=timeout)


async def run_command(context: CheckContext, sandbox: Sandbox, plan: RunPlan) -> CommandRun:
    """Run the tests or a task's check in a checkout that has been set up."""
    context.log(f"$ {plan.command}\n")
    excerpt = FailureExcerpt()

    def capture(text: str) -> None:
        excerpt.feed(text)
        context.log(text)

    ended, tests = await run_with_reports(sandbox, plan, context.settings, capture)
    status, end = ended.status, ended.output
    output = tail(end) if status == 0 else await asyncio.to_thread(excerpt.build, end)
    return CommandRun(plan.command, status, output, tests, timeout=context.settings.test_timeout)


async def run_quietly(context: CheckContext, sandbox: Sandbox, plan: RunPlan) -> CommandRun:
    """Run setup and then the command, keeping their output out of the task's log."""
    quiet = without_log(context)
    return await run_setup(quiet, sandbox) or await run_command(quiet, sandbox, plan)


def without_log(context: CheckContext) -> CheckContext:
    return replace(context, log=lambda _: None)


async def get_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun:
    """Return a commit's test results from the cache, or else from `run_baseline`."""
    if stored := await context.baselines.get(await _baseline_key(context, plan, commit)):
        return msgspec.json.decode(stored, type=CommandRun)
    return await run_baseline(context, plan, commit)


async def run_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun:
    """Test a commit and cache its results. Raises GateFault if setup fails."""
    context.log("Testing the target, to compare.\n")
    run = await run_quietly(context, await context.clean_checkout(commit), plan)
    if not run.setup_ok:
        raise GateFault(f"Setup fails on the target: {run.details}")
    await store_baseline(context, plan, commit, run)
    return run


async def store_baseline(
    context: CheckContext, plan: RunPlan, commit: Sha, run: CommandRun
) -> None:
    """Cache a run's outcomes, without its output or messages.

    A run that timed out, or that failed with no per-test results, is not cached. Its cause may be
    temporary, and as a baseline it would hide which tests exist.
    """
    if run.status == 0 or (run.status is not None and run.tests is not None):
        tests = run.tests and {key: replace(case, message="") for key, case in run.tests.items()}
        encoded = msgspec.json.encode(replace(run, output="", tests=tests, stored=True))
        await context.baselines.put(await _baseline_key(context, plan, commit), encoded)


async def _baseline_key(context: CheckContext, plan: RunPlan, commit: Sha) -> str:
    """Return a key made of the commit's tree and of all else that can affect its results."""
    settings, setup = context.settings, context.toolchain.setup
    inputs = (_BASELINE_FORMAT, setup, plan, settings.test_network, settings.env, settings.mount)
    digest = hashlib.sha256(msgspec.json.encode([inputs, context.copied.digest])).hexdigest()[:16]
    return f"{await context.mirror.tree(commit)}-{digest}"
