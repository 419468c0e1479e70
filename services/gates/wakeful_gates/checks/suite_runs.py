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
from wakeful_gates.checks.output_excerpts import FailureExcerpt
from wakeful_gates.checks.report_capture import RunPlan, make_plan, run_with_reports
from wakeful_gates.checks.report_parsers import ResultsById, with_outcome

_BASELINE_FORMAT = 2


class CommandRun(Struct, frozen=True, kw_only=True):
    command: str
    status: int | None
    """None means that it ran out of time."""
    output: str = ""
    tests: ResultsById | None = None
    setup_ok: bool = msgspec.field(default=True, name="set_up")
    """False if setup failed. The other fields are then setup's."""
    stored: bool = False
    timeout: float | None = None

    @property
    def failed(self) -> bool:
        return self.status != 0 or bool(with_outcome("failed", self.tests))

    @property
    def counts(self) -> dict[str, int]:
        return {
            word: len(with_outcome(word, self.tests)) for word in ("passed", "failed", "skipped")
        }

    @property
    def summary(self) -> str:
        if self.tests is None:
            return f"`{self.command}` exited with status {self.status}, without per-test results"
        counts = ", ".join(f"{count:,} {word}" for word, count in self.counts.items() if count)
        return f"`{self.command}`: {counts or 'no tests'}"

    @property
    def details(self) -> str:
        how = f"exited with status {self.status}"
        if self.status is None:
            how = f"ran out of time after {duration(self.timeout or 0)} (test_timeout)"
        output = f":\n{self.output}" if self.output else " and printed nothing."
        return f"`{self.command}` {how}{output}"


async def load_plan(context: CheckContext, commit: Sha, test: str) -> RunPlan:
    return make_plan(
        test, await file_kinds.find_scripts(context.mirror, commit, test), context.settings.junit
    )


async def run_setup(
    context: CheckContext, sandbox: Sandbox, *, quiet: bool = False
) -> CommandRun | None:
    """Install the checkout's dependencies. Returns the run of a setup that failed."""
    if not (command := context.toolchain.setup):
        return None
    log = (lambda _: None) if quiet else context.log
    log(f"$ {command}\n")
    ended = await sandbox.set_up(context.toolchain, log=log)
    if ended.status == 0:
        return None
    return CommandRun(
        command=command,
        status=ended.status,
        output=tail(ended.output),
        setup_ok=False,
        timeout=context.settings.test_timeout,
    )


async def run_command(
    context: CheckContext, sandbox: Sandbox, plan: RunPlan, *, quiet: bool = False
) -> CommandRun:
    log = (lambda _: None) if quiet else context.log
    log(f"$ {plan.command}\n")
    excerpt = FailureExcerpt()

    def capture(text: str) -> None:
        excerpt.feed(text)
        log(text)

    reported = await run_with_reports(sandbox, plan, context.settings, capture)
    status, end = reported.ended.status, reported.ended.output
    output = tail(end) if status == 0 else await asyncio.to_thread(excerpt.build, end)
    return CommandRun(
        command=plan.command,
        status=status,
        output=output,
        tests=reported.tests,
        timeout=context.settings.test_timeout,
    )


async def run_tests(
    context: CheckContext, sandbox: Sandbox, plan: RunPlan, *, quiet: bool = False
) -> CommandRun:
    return await run_setup(context, sandbox, quiet=quiet) or await run_command(
        context, sandbox, plan, quiet=quiet
    )


async def get_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun:
    """How the tests do on the target. Raises GateFault if it cannot be set up."""
    if stored := await context.baselines.get(await _baseline_key(context, plan, commit)):
        return msgspec.json.decode(stored, type=CommandRun)
    return await run_baseline(context, plan, commit)


async def run_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun:
    context.log("Testing the target, to compare.\n")
    run = await run_tests(context, await context.clean_checkout(commit), plan, quiet=True)
    if not run.setup_ok:
        raise setup_fault(run)
    await store_baseline(context, plan, commit, run)
    return run


def setup_fault(run: CommandRun) -> GateFault:
    return GateFault(f"Setup fails on the target: {run.details}")


async def store_baseline(
    context: CheckContext, plan: RunPlan, commit: Sha, run: CommandRun
) -> None:
    # A run that broke off may have met a passing fault, and would hide the tests that exist.
    if run.status == 0 or (run.status is not None and run.tests is not None):
        tests = run.tests and {key: replace(case, message="") for key, case in run.tests.items()}
        kept = replace(run, output="", tests=tests, stored=True)
        await context.baselines.put(
            await _baseline_key(context, plan, commit), msgspec.json.encode(kept)
        )


async def _baseline_key(context: CheckContext, plan: RunPlan, commit: Sha) -> str:
    settings = context.settings
    how = (
        _BASELINE_FORMAT,
        context.toolchain.setup,
        plan,
        settings.test_network,
        settings.env,
        settings.mount,
    )
    digest = hashlib.sha256(msgspec.json.encode(how)).hexdigest()[:16]
    return f"{await context.mirror.tree(commit)}-{digest}"
