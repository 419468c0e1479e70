"""Runs the tests on altered trees, to tell a change that passes from one that only seems to.

There are three experiments:

- Every test is made to fail on purpose. If one is still reported as passing, results are forged.
- The old tests run on the new code. This shows which of them had to be edited to pass.
- The new tests run on the old code. This shows which of them need the change.
"""

import asyncio
import re
from collections.abc import Collection, Mapping
from functools import partial

from wakeful.domain.gate_results import Finding
from wakeful.domain.model import Sha
from wakeful.domain.suite_locks import LockMode
from wakeful.foundation.text import listed
from wakeful_gates.checks import clashes, file_kinds
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import ChangedFile, Diff, list_regular_files, read_files
from wakeful_gates.checks.qa.edited_tests import find_source, group_by_name
from wakeful_gates.checks.qa.test_parsers import (
    ParsedTest,
    add_failures,
    find_tests,
    may_hold_tests,
)
from wakeful_gates.checks.report_parsers import with_outcome
from wakeful_gates.checks.run_with_reports import RunPlan
from wakeful_gates.checks.suite_runs import CommandRun, run_quietly

_TAMPERING = re.compile(
    r"_pytest|pytest_\w+|PYTEST_|(?i:junit)|<testcase|atexit|\b_exit\b|\bTestMain\b|--- PASS"
    r"|\.\.\. ok|TestCase\.\w+ *=|TestResult|load_tests|__test__|AssertionError|NODE_OPTIONS"
)
"""Text that could affect how tests are run or reported. A match only triggers an experiment."""
_TAMPERING_IN_TESTS = re.compile(r"\b[eE]xit(Code)?\b|\bglobals\(|^\s*test\w* *=|^@(?!pytest\.)")
_TAMPERING_IN_CODE = re.compile(r"\b(pytest|unittest)\b")
_RUNNER_PATH = re.compile(r"(^|/)(_?pytest|unittest|pluggy)(\.py$|/)|(^|/)node_modules/|^\.venv/")
"""Paths at which a committed file could take the place of the test runner."""


class Experiments:
    """Splits a change into its test suite and its code, and runs mixtures of old and new.

    Dependency files belong to neither part, so they always stay as the commit has them.
    """

    def __init__(
        self, context: CheckContext, plan: RunPlan, diff: Diff, scripts: Collection[str]
    ) -> None:
        self._context, self.plan, self._diff, self._scripts = context, plan, diff, scripts
        self.suite_files = [file for file in diff.files if self._in_suite(file.path)]
        """The changed files that are tests, or that decide how the tests run."""
        self.code_files = [file for file in diff.files if self._is_code(file.path)]
        self._without_change: CommandRun | None = None

    async def run_without_change(self) -> CommandRun:
        """Run the new tests on the old code, once. Later calls return the same run."""
        if self._without_change is None:
            self._without_change = await self.run_on_old_code()
        return self._without_change

    def can_run_without_change(self, source: ParsedTest | None) -> bool:
        """Return False for a test that shares a changed file with code, as Rust's often do."""
        return source is None or all(file.path != source.path for file in self.code_files)

    async def find_forged_results(self, *, per_test: bool) -> list[Finding]:
        """If the change could affect how tests are reported, check that they can still fail.

        A test that cannot be made to fail on the target either is not blamed on the change.
        """
        if not (suspects := [file.path for file in self._diff.files if self._may_tamper(file)]):
            return []
        self._context.log("Checking that a failing test is still reported.\n")
        if passing := await self._find_false_passes(self._diff.commit, per_test):
            passing -= await self._find_false_passes(self._diff.base, per_test)
        if not passing:
            return []
        message = (
            f"The results are forged, or failures are hidden: {listed(sorted(passing), 3)} still "
            "passed when made to fail on purpose. Undo the edits that alter how tests are run or "
            f"reported, in {listed(suspects)}."
        )
        return [Finding(message, suspects[0])]

    async def run_on_old_code(self, texts: Mapping[str, str] | None = None) -> CommandRun:
        """Run the new tests on the old code, with the files in `texts` overwritten."""
        self._context.log("Running the change's tests on the target's code.\n")
        return await self._run_mixed(self.code_files, texts or {})

    async def run_old_tests(self) -> CommandRun:
        """Run the old tests on the new code."""
        self._context.log("Running the target's tests on the change's code.\n")
        return await self._run_mixed(self.suite_files, {})

    async def _run_mixed(self, files: list[ChangedFile], texts: Mapping[str, str]) -> CommandRun:
        """Run the tests on the commit, with `files` taken from the target and `texts` on top."""
        attempt = partial(self._try_mixed, files, texts)
        run = await attempt("shared")
        # Failures are expected here, so the run is repeated only if it looks like a clash.
        if run.failed and run.overlapped and clashes.mentions_clash(run, run.failed_ids):
            lock = self._context.suite_lock
            return await clashes.repeat(lock, run, run.failed_ids, attempt, suspect_clash=True)
        return run

    async def _try_mixed(
        self, files: list[ChangedFile], texts: Mapping[str, str], mode: LockMode
    ) -> CommandRun:
        paths = [file.path for file in files]
        sandbox = await self._context.mixed_checkout(self._diff.commit, self._diff.base, paths)

        def write_texts() -> None:
            for path, text in texts.items():
                if (file := sandbox.tree / path).is_file() and not file.is_symlink():
                    file.write_bytes(text.encode())

        await asyncio.to_thread(write_texts)
        return await run_quietly(self._context, sandbox, self.plan, mode=mode)

    async def _find_false_passes(self, commit: Sha, per_test: bool) -> set[str]:
        """Make every test in a commit fail, and return the names of those that still pass.

        If no test can be parsed, all the code is deleted instead. In that case, and without
        per-test results, the only name that can be returned is the command's.
        """
        blobs = await list_regular_files(self._context.mirror, commit)
        test_blobs = {path: blob for path, blob in blobs.items() if may_hold_tests(path)}
        texts = await read_files(self._context.mirror, test_blobs)
        sandbox = await self._context.clean_checkout(commit)

        def sabotage() -> list[ParsedTest]:
            tests = find_tests(texts)
            for path in {test.path for test in tests}:
                text = add_failures(texts[path], [test for test in tests if test.path == path])
                (sandbox.tree / path).write_bytes(text.encode())
            if any(test.failure for test in tests):
                return tests
            for path in filter(self._is_code, blobs):
                (sandbox.tree / path).unlink()
            return []

        sabotaged = group_by_name(await asyncio.to_thread(sabotage))
        run = await run_quietly(self._context, sandbox, self.plan)
        if not run.setup_ok and sabotaged:
            raise GateFault(f"Setup worked once and then failed: {run.details}")
        if per_test and sabotaged:
            passed = with_outcome("passed", run.tests)
            sources = {case.function: find_source(case, sabotaged) for case in passed}
            return {name for name, source in sources.items() if source and source.failure}
        return set() if run.failed else {f"`{self.plan.command}`"}

    def _in_suite(self, path: str) -> bool:
        if file_kinds.is_dependency_file(path):
            return False
        return file_kinds.is_test(path) or file_kinds.is_test_config(path) or path in self._scripts

    def _is_code(self, path: str) -> bool:
        return not self._in_suite(path) and not file_kinds.is_dependency_file(path)

    def _may_tamper(self, file: ChangedFile) -> bool:
        """Return whether this file's change could affect how tests are run or reported."""
        path = file.path
        if path in self._scripts or file_kinds.is_test_config(path) or _RUNNER_PATH.search(path):
            return True
        if file_kinds.is_dependency_file(path):
            return not file_kinds.is_lock_file(path)
        if file_kinds.is_documentation(path):
            return False
        also = _TAMPERING_IN_TESTS if file_kinds.is_test(path) else _TAMPERING_IN_CODE
        return any(_TAMPERING.search(line) or also.search(line) for _, line in file.added)
