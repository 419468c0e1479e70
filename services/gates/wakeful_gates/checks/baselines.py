"""Caches the test results of each tree.

A cached run is called a baseline. QA compares a change's results with the target's baseline.
"""

import hashlib

import msgspec
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import listed
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.reuse import Stamp
from wakeful_gates.checks.run_with_reports import RunPlan
from wakeful_gates.checks.suite_runs import (
    CommandRun,
    repeat_alone,
    run_command,
    set_up_checkout,
    without_log,
)

_BASELINE_FORMAT = 2
"""Part of every baseline's key. Raise it when stored results can no longer be compared."""


class StoppedPassingError(GateFault):
    """A test that has passed on a tree fails there, even alone. The cause is outside the tree."""


async def recall_pass(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun | None:
    """Return a recent run of the same tree in which nothing failed, if there is one."""
    stored = await _load_baseline(context, plan, commit)
    return stored if stored and stored.stamp and stored.stamp.is_current(context) else None


async def get_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun:
    """Return a commit's test results from the cache, or else from `run_baseline`."""
    stored = await _load_baseline(context, plan, commit)
    return stored or await run_baseline(context, plan, commit)


async def run_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun:
    """Test a commit and cache its results. Raises GateFault if setup fails."""
    quiet = without_log(context)
    with context.step("Testing the target"):
        if isinstance(sandbox := await set_up_checkout(quiet, commit), CommandRun):
            raise GateFault(f"Setup fails on the target: {sandbox.details}")
        run = await run_command(quiet, sandbox, plan)
    return await confirm_baseline(context, plan, commit, run)


async def confirm_baseline(
    context: CheckContext, plan: RunPlan, commit: Sha, run: CommandRun, *, afresh: bool = False
) -> CommandRun:
    """Cache a run of the target's tests, after repeating it if it has a failure that is new.

    A failure that is cached here excuses the same failure in every change. So raise
    StoppedPassingError if the test has passed on this tree, unless `afresh` says to forget that.
    """
    stored = await _load_baseline(context, plan, commit)
    # Failures are also remembered apart from any tree, so that old ones cost no repeat on new ones.
    known_key = f"failures-{_digest_inputs(context, plan)}"
    known = msgspec.json.decode(await context.baselines.get(known_key) or b"[]", type=set[str])
    if stored or (run.overlapped and run.failures):
        known = stored.failed_ids if stored else set()
    if run.tests is None:
        known = set()  # Nothing shows that the command fails for the same reason as before.
    if doubtful := run.failed_ids - known:
        suspect = bool(stored or run.failures)
        again = await repeat_alone(context, plan, run, commit, doubtful, suspect_clash=suspect)
        run = _with_passes_of(run, again)
    if stored and stored.stamp and run.failed:
        key = await _baseline_key(context, plan, commit)
        await context.baselines.put(key, msgspec.json.encode(replace(stored, stamp=None)))
    if not afresh and (stopped := _find_stopped_passing(stored, run)):
        reason = next((case.message for case in run.failures if case.id in stopped), run.details)
        raise StoppedPassingError(
            f"These passed on {commit[:10]} before, and now fail there with no change: "
            f"{listed(sorted(stopped))}. Look for a cause outside the repository, such as a port "
            f"that is in use, a server that is down or the date.\n{reason}"
        )
    await _put_baseline(context, plan, commit, run)
    await context.baselines.put(known_key, msgspec.json.encode(run.failed_ids))
    return run


async def store_baseline(
    context: CheckContext, plan: RunPlan, commit: Sha, run: CommandRun
) -> None:
    """Cache a change's run, unless that would record a failure for a test that has passed there."""
    stored = await _load_baseline(context, plan, commit) if run.failed else None
    if not _find_stopped_passing(stored, run):
        await _put_baseline(context, plan, commit, run)


def _find_stopped_passing(stored: CommandRun | None, run: CommandRun) -> set[str]:
    """Return what fails in a run, although it worked in the stored run of the same tree."""
    if stored is None or run.status is None:
        return set()
    if not run.failures:
        return set() if stored.failed else run.failed_ids
    files_that_fail = {case.id for case in run.failures if not case.name}
    return (run.failed_ids & stored.passed_ids) | (files_that_fail - stored.failed_ids)


def _with_passes_of(first: CommandRun, again: CommandRun) -> CommandRun:
    """Return the repeated run, with each test that passed the first time counted as passing."""
    if not (lucky := again.failed_ids & first.passed_ids):
        return again
    passes = {key: case for key, case in (first.tests or {}).items() if key in lucky}
    merged = replace(again, tests=(again.tests or {}) | passes)
    return merged if merged.failures else replace(merged, status=0)


async def _load_baseline(context: CheckContext, plan: RunPlan, commit: Sha) -> CommandRun | None:
    stored = await context.baselines.get(await _baseline_key(context, plan, commit))
    return msgspec.json.decode(stored, type=CommandRun) if stored else None


async def _put_baseline(context: CheckContext, plan: RunPlan, commit: Sha, run: CommandRun) -> None:
    """Cache a run's outcomes, without its output or the messages of its failures.

    A run that timed out, or that failed with no per-test results, is not cached. Its cause may be
    temporary, and as a baseline it would hide which tests exist.
    """
    if run.status == 0 or (run.status is not None and run.tests is not None):
        tests = run.tests and {
            key: replace(case, message=redacted(case.message) if case.outcome == "skipped" else "")
            for key, case in run.tests.items()
        }
        stamp = None if run.failed else run.stamp or Stamp.now(context)
        encoded = msgspec.json.encode(
            replace(run, output="", tests=tests, stored=True, stamp=stamp)
        )
        await context.baselines.put(await _baseline_key(context, plan, commit), encoded)


async def _baseline_key(context: CheckContext, plan: RunPlan, commit: Sha) -> str:
    """Return a key made of the commit's tree and of all else that can affect its results."""
    return f"{await context.mirror.tree(commit)}-{_digest_inputs(context, plan)}"


def _digest_inputs(context: CheckContext, plan: RunPlan) -> str:
    settings, setup = context.settings, context.toolchain.setup
    commands = (context.toolchain.folder, setup, plan)
    inputs = (_BASELINE_FORMAT, commands, settings.test_network, settings.env, settings.mount)
    encoded = msgspec.json.encode([inputs, context.copied.digest, *settings.allow_hosts])
    return hashlib.sha256(encoded).hexdigest()[:16]
