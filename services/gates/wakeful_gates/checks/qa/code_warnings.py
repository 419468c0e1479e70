"""Adds the warnings about a change's code: those read from its diff, and those from coverage."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wakeful.domain.model import TaskSpec
from wakeful.sandbox import Sandbox
from wakeful_gates.checks.diff_warnings import find_diff_warnings
from wakeful_gates.checks.line_coverage import Measurement
from wakeful_gates.checks.qa.context import QaContext
from wakeful_gates.checks.qa.task_wording import keeps_behaviour
from wakeful_gates.checks.statements import CodeChange, read_code_changes


async def warn_about_diff(qa: QaContext, spec: TaskSpec | None) -> list[CodeChange]:
    """Add the warnings that need no run, and return the code to measure.

    A merge of commits that have passed gets no warnings, and is not measured.
    """
    if not (qa.check_integrity and spec):
        return []
    changes = await asyncio.to_thread(read_code_changes, qa.diff)
    qa.warnings.extend(await asyncio.to_thread(find_diff_warnings, spec, qa.diff, changes))
    return changes


@asynccontextmanager
async def measure_coverage(
    qa: QaContext, sandbox: Sandbox, changes: list[CodeChange]
) -> AsyncIterator[None]:
    """Measure the commands that the block runs in this sandbox, and report if they pass."""
    measurement = Measurement(
        sandbox,
        is_refactor=bool(qa.spec and keeps_behaviour(qa.spec)),
        required=qa.context.toolchain.full_coverage,
    )
    if qa.check_integrity and (qa.context.toolchain.test or (qa.spec and qa.spec.check)):
        await measurement.prepare(qa.context, qa.diff, changes)
    with measurement.recording():
        yield
    result = await asyncio.to_thread(measurement.finish, not qa.figures.get("flaky"))
    qa.warnings.extend(result.warnings)
    qa.notes.extend(result.notes)
    qa.uncovered.update(result.uncovered)
