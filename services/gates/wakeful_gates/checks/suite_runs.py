"""Runs setup and test commands in a checkout, and repeats a run that has failed."""

import asyncio
import time
from collections.abc import Set
from typing import get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.domain.suite_locks import LockMode
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Sandbox
from wakeful.sandbox.process import describe_ending
from wakeful.toolchain import with_setup_of
from wakeful_gates.checks import clashes, file_kinds
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.output_excerpts import FailureExcerpt
from wakeful_gates.checks.report_parsers import CaseResult, Outcome, ResultsById, with_outcome
from wakeful_gates.checks.reuse import Stamp
from wakeful_gates.checks.run_with_reports import RunPlan, make_plan, run_with_reports


class CommandRun(Struct, frozen=True):
    """The result of one command. Baselines store it as JSON, so the encoded names must stay."""

    command: str
    status: int | None
    """The exit status, or None if the command ran out of time or passed a limit."""
    output: str = ""
    tests: ResultsById | None = None
    """None if the command gave no per-test results."""
    setup_ok: bool = msgspec.field(default=True, name="set_up")
    """False if setup failed. The other fields then describe the setup command."""
    stored: bool = False
    """True if this came from the cache, and so may be out of date."""
    timeout: float | None = None
    overlapped: bool = False
    """True if a coder or another run of the project's tests was at work meanwhile."""
    seconds: float = 0
    stamp: Stamp | None = None
    """Is set on a stored run in which nothing failed, and which may stand in for a new run."""
    limit: str | None = None
    """What the command did to be stopped, unless it ran out of time."""

    @property
    def failed(self) -> bool:
        return self.status != 0 or bool(self.failures)

    @property
    def failures(self) -> list[CaseResult]:
        return with_outcome("failed", self.tests)

    @property
    def failed_ids(self) -> set[str]:
        """The tests that failed, or the command if it failed without naming any."""
        return {case.id for case in self.failures} or ({self.command} if self.failed else set())

    def still_failing(self, ids: Set[str]) -> set[str]:
        """Return those of an earlier run's `failed_ids` that this run does not clear."""
        return set(ids) - self.passed_ids if self.failed else set()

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
        ending = describe_ending(self.status, self.limit, self.timeout)
        output = f":\n{self.output}" if self.output else " and printed nothing."
        return f"`{self.command}` {ending}{output}"


async def load_plan(context: CheckContext, commit: Sha, test: str) -> RunPlan:
    """Return the plan for running the test command, going by the scripts in this commit."""
    scripts = await file_kinds.find_scripts(context.mirror, commit, test, context.toolchain.folder)
    return make_plan(test, scripts, context.settings.junit)


async def run_setup(context: CheckContext, sandbox: Sandbox) -> CommandRun | None:
    """Install the checkout's dependencies. Return the run if setup failed, and otherwise None."""
    toolchain = context.toolchain
    if sandbox.commit:
        toolchain = await with_setup_of(context.mirror, sandbox.commit, toolchain)
    if not (command := toolchain.setup):
        return None
    with context.step("Running setup"):
        context.log(f"$ {command}\n")
        ended = await sandbox.set_up(toolchain, log=context.log)
    if ended.status == 0:
        return None
    timeout = context.settings.test_timeout
    return CommandRun(
        command,
        ended.status,
        tail(ended.output),
        setup_ok=False,
        timeout=timeout,
        limit=ended.limit,
    )


async def set_up_checkout(context: CheckContext, commit: Sha) -> Sandbox | CommandRun:
    """Return a new checkout that has been set up, or else the run in which setup failed.

    A failure may come from the network, so setup gets a second try in another checkout.
    """
    sandbox = await context.clean_checkout(commit)
    failed = await run_setup(context, sandbox)
    if failed and failed.status is not None:
        context.log("Setup failed, and is tried once more.\n")
        sandbox = await context.clean_checkout(commit)
        failed = await run_setup(context, sandbox)
    return failed or sandbox


async def run_command(
    context: CheckContext, sandbox: Sandbox, plan: RunPlan, *, mode: LockMode = "shared"
) -> CommandRun:
    """Run the tests or a task's check in a checkout that has been set up."""
    context.log(f"$ {plan.command}\n")
    excerpt = FailureExcerpt()

    def capture(text: str) -> None:
        excerpt.feed(text)
        context.log(text)

    async def run() -> tuple[Exit, ResultsById | None, float]:
        began = time.monotonic()
        ended, tests = await run_with_reports(sandbox, plan, context.settings, capture)
        return ended, tests, time.monotonic() - began

    (ended, tests, seconds), overlapped = await context.suite_lock.run(mode, run)
    status, end = ended.status, ended.output
    output = tail(end) if status == 0 else await asyncio.to_thread(excerpt.build, end)
    timeout = context.settings.test_timeout
    return CommandRun(
        plan.command,
        status,
        output,
        tests,
        timeout=timeout,
        overlapped=overlapped,
        seconds=seconds,
        limit=ended.limit,
    )


async def run_quietly(
    context: CheckContext, sandbox: Sandbox, plan: RunPlan, *, mode: LockMode = "shared"
) -> CommandRun:
    """Run setup and then the command, keeping their output out of the task's log."""
    quiet = without_log(context)
    return await run_setup(quiet, sandbox) or await run_command(quiet, sandbox, plan, mode=mode)


async def repeat_alone(
    context: CheckContext,
    plan: RunPlan,
    failed: CommandRun,
    commit: Sha,
    ids: Set[str] | None = None,
    *,
    after: RunPlan | None = None,
    suspect_clash: bool = False,
) -> CommandRun:
    """Repeat a failed run while no other runs, and return the run that counts.

    `ids` are the failures that matter, if not all do. `after` is a command to run first. Each try
    has a new checkout, or a test could pass because of what its first run left behind.
    """
    if failed.limit or (failed.status is None and not failed.overlapped):
        return failed  # It would only reach the same limit again.
    quiet = without_log(context)

    async def run_again(mode: LockMode) -> CommandRun:
        with context.step("Repeating the failed run alone"):
            sandbox = await context.clean_checkout(commit)
            if await run_setup(quiet, sandbox):
                return failed
            if after:
                await run_command(quiet, sandbox, after, mode=mode)
            return await run_command(quiet, sandbox, plan, mode=mode)

    lock, ids = context.suite_lock, ids or failed.failed_ids
    return await clashes.repeat(lock, failed, ids, run_again, suspect_clash=suspect_clash)


def without_log(context: CheckContext) -> CheckContext:
    """Return a context whose output and steps the user does not see."""
    return replace(context, log=lambda _: None, steps=[])
