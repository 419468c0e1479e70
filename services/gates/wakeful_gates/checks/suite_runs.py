"""One run of setup and the tests in a checkout, and the stored run of a tree."""

import asyncio
import hashlib

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.text import duration, tail
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.output_excerpts import Excerpt
from wakeful_gates.checks.report_capture import RunPlan, plan_for, run_reported
from wakeful_gates.checks.report_parsers import Tests, having

_FORMAT = 2


class Run(Struct, frozen=True, kw_only=True):
    command: str
    status: int | None
    """None means that it ran out of time."""
    output: str = ""
    tests: Tests | None = None
    set_up: bool = True
    """False if setup failed. The other fields are then setup's."""
    stored: bool = False
    timeout: float | None = None

    @property
    def failed(self) -> bool:
        return self.status != 0 or bool(having("failed", self.tests))

    @property
    def counts(self) -> dict[str, int]:
        return {word: len(having(word, self.tests)) for word in ("passed", "failed", "skipped")}

    @property
    def tally(self) -> str:
        if self.tests is None:
            return f"`{self.command}` exited with status {self.status}, without per-test results"
        told = ", ".join(f"{count:,} {word}" for word, count in self.counts.items() if count)
        return f"`{self.command}`: {told or 'no tests'}"

    @property
    def ending(self) -> str:
        how = f"exited with status {self.status}"
        if self.status is None:
            how = f"ran out of time after {duration(self.timeout or 0)} (test_timeout)"
        said = f":\n{self.output}" if self.output else " and printed nothing."
        return f"`{self.command}` {how}{said}"


async def plan_at(context: CheckContext, commit: Sha, test: str) -> RunPlan:
    return plan_for(
        test, await file_kinds.scripts_of(context.mirror, commit, test), context.settings.junit
    )


async def set_up(context: CheckContext, sandbox: Sandbox, *, quiet: bool = False) -> Run | None:
    """Install the checkout's dependencies. Returns the run of a setup that failed."""
    if not (command := context.toolchain.setup):
        return None
    log = (lambda _: None) if quiet else context.log
    log(f"$ {command}\n")
    ended = await sandbox.set_up(context.toolchain, log=log)
    if ended.status == 0:
        return None
    return Run(
        command=command,
        status=ended.status,
        output=tail(ended.output),
        set_up=False,
        timeout=context.settings.test_timeout,
    )


async def run_command(
    context: CheckContext, sandbox: Sandbox, plan: RunPlan, *, quiet: bool = False
) -> Run:
    log = (lambda _: None) if quiet else context.log
    log(f"$ {plan.command}\n")
    excerpt = Excerpt()

    def keep(text: str) -> None:
        excerpt.feed(text)
        log(text)

    reported = await run_reported(sandbox, plan, context.settings, keep)
    status, end = reported.ended.status, reported.ended.output
    output = tail(end) if status == 0 else await asyncio.to_thread(excerpt.with_end, end)
    return Run(
        command=plan.command,
        status=status,
        output=output,
        tests=reported.tests,
        timeout=context.settings.test_timeout,
    )


async def run_tests(
    context: CheckContext, sandbox: Sandbox, plan: RunPlan, *, quiet: bool = False
) -> Run:
    return await set_up(context, sandbox, quiet=quiet) or await run_command(
        context, sandbox, plan, quiet=quiet
    )


async def baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> Run:
    """How the tests do on the target. Raises GateFault if it cannot be set up."""
    if stored := await context.baselines.get(await _key(context, plan, commit)):
        return msgspec.json.decode(stored, type=Run)
    return await fresh_baseline(context, plan, commit)


async def fresh_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> Run:
    context.log("Testing the target, to compare.\n")
    run = await run_tests(context, await context.clean_checkout(commit), plan, quiet=True)
    if not run.set_up:
        raise setup_fault(run)
    await remember(context, plan, commit, run)
    return run


def setup_fault(run: Run) -> GateFault:
    return GateFault(f"Setup fails on the target: {run.ending}")


async def remember(context: CheckContext, plan: RunPlan, commit: Sha, run: Run) -> None:
    # A run that broke off may have met a passing fault, and would hide the tests that exist.
    if run.status == 0 or (run.status is not None and run.tests is not None):
        tests = run.tests and {key: replace(case, message="") for key, case in run.tests.items()}
        kept = replace(run, output="", tests=tests, stored=True)
        await context.baselines.put(await _key(context, plan, commit), msgspec.json.encode(kept))


async def _key(context: CheckContext, plan: RunPlan, commit: Sha) -> str:
    settings = context.settings
    how = (
        _FORMAT,
        context.toolchain.setup,
        plan,
        settings.test_network,
        settings.env,
        settings.mount,
    )
    digest = hashlib.sha256(msgspec.json.encode(how)).hexdigest()[:16]
    return f"{await context.mirror.tree(commit)}-{digest}"
