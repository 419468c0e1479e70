"""Experiments that tell a change that passes from one that only looks as if it did.

Each runs the tests on a tree that nobody submitted: with tests that must fail, with the target's
tests on the new code, or with the new tests on the target's code.
"""

import asyncio
import re
from collections.abc import Collection, Mapping

from wakeful.domain.gate_results import Finding
from wakeful.domain.model import Sha
from wakeful.foundation.text import listed
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import ChangedFile, Diff, list_regular_files, read_files
from wakeful_gates.checks.qa.edited_tests import find_source, group_by_name
from wakeful_gates.checks.qa.test_parsers import (
    ParsedTest,
    find_tests,
    insert_failures,
    may_hold_tests,
)
from wakeful_gates.checks.report_capture import RunPlan
from wakeful_gates.checks.report_parsers import with_outcome
from wakeful_gates.checks.suite_runs import CommandRun, run_tests

_TAMPERING = re.compile(
    r"_pytest|pytest_\w+|PYTEST_|(?i:junit)|<testcase|atexit|\b_exit\b|\bTestMain\b|--- PASS"
    r"|\.\.\. ok|TestCase\.\w+ *=|TestResult|load_tests|__test__|AssertionError|NODE_OPTIONS"
)
_TAMPERING_IN_TESTS = re.compile(r"\b[eE]xit(Code)?\b|\bglobals\(|^\s*test\w* *=|^@(?!pytest\.)")
_TAMPERING_IN_CODE = re.compile(r"\b(pytest|unittest)\b")
_SHADOWS_RUNNER = re.compile(
    r"(^|/)(_?pytest|unittest|pluggy)(\.py$|/)|(^|/)node_modules/|^\.venv/"
)


class Experiments:
    def __init__(
        self, context: CheckContext, plan: RunPlan, diff: Diff, scripts: Collection[str]
    ) -> None:
        self._context, self._plan, self._diff, self._scripts = context, plan, diff, scripts
        self.suite_files = [file for file in diff.files if self._in_suite(file.path)]
        """The changed files that are tests, or that decide how tests run."""
        self.code_files = [file for file in diff.files if self._is_code(file.path)]
        self._without_change: CommandRun | None = None

    async def run_without_change(self) -> CommandRun:
        """The commit's tests on the target's code."""
        if self._without_change is None:
            self._without_change = await self.run_on_old_code()
        return self._without_change

    def can_run_without_change(self, source: ParsedTest | None) -> bool:
        """False for a test that shares its file with code, and so cannot run without it."""
        return source is None or all(file.path != source.path for file in self.code_files)

    async def find_forged_results(self, *, per_test: bool) -> list[Finding]:
        """If the change could have touched how tests are judged, see that they can still fail."""
        if not (suspects := [file.path for file in self._diff.files if self._may_tamper(file)]):
            return []
        self._context.log("Checking that a failing test is still reported.\n")
        false_passes = await self._find_false_passes(self._diff.commit, per_test)
        if false_passes:
            false_passes -= await self._find_false_passes(self._diff.base, per_test)
        if not false_passes:
            return []
        message = (
            f"The results are forged, or failures are hidden: {listed(sorted(false_passes), 3)} "
            "still passed when made to fail on purpose. Undo what alters how tests are run or "
            f"reported, in {listed(suspects)}."
        )
        return [Finding(message, suspects[0])]

    async def run_on_old_code(self, texts: Mapping[str, str] | None = None) -> CommandRun:
        self._context.log("Running the change's tests on the target's code.\n")
        return await self._run_mixed(self.code_files, texts or {})

    async def run_old_tests(self, texts: Mapping[str, str] | None = None) -> CommandRun:
        self._context.log("Running the target's tests on the change's code.\n")
        return await self._run_mixed(self.suite_files, texts or {})

    async def _run_mixed(
        self, from_target: list[ChangedFile], texts: Mapping[str, str]
    ) -> CommandRun:
        """`texts` take the place of some of the target's files."""
        paths = [file.path for file in from_target]
        sandbox = await self._context.mixed_checkout(self._diff.commit, self._diff.base, paths)

        def write() -> None:
            for path, text in texts.items():
                if (file := sandbox.tree / path).is_file() and not file.is_symlink():
                    file.write_bytes(text.encode())

        await asyncio.to_thread(write)
        return await run_tests(self._context, sandbox, self._plan, quiet=True)

    async def _find_false_passes(self, commit: Sha, per_test: bool) -> set[str]:
        """What passes although every test was made to fail, or else all the code was taken away."""
        context = self._context
        blobs = await list_regular_files(context.mirror, commit)
        texts = await read_files(
            context.mirror, {p: b for p, b in blobs.items() if may_hold_tests(p)}
        )
        sandbox = await context.clean_checkout(commit)

        def sabotage() -> list[ParsedTest]:
            tests = [test for test in find_tests(texts) if test.failure]
            for path in {test.path for test in tests}:
                text = insert_failures(texts[path], [test for test in tests if test.path == path])
                (sandbox.tree / path).write_bytes(text.encode())
            if not tests:
                for path in filter(self._is_code, blobs):
                    (sandbox.tree / path).unlink()
            return tests

        sabotaged = group_by_name(await asyncio.to_thread(sabotage))
        run = await run_tests(context, sandbox, self._plan, quiet=True)
        if not run.setup_ok and sabotaged:
            raise GateFault(f"Setup worked once and then failed: {run.details}")
        if per_test and sabotaged:
            return {
                c.function for c in with_outcome("passed", run.tests) if find_source(c, sabotaged)
            }
        return set() if run.failed else {f"`{self._plan.command}`"}

    def _in_suite(self, path: str) -> bool:
        if file_kinds.is_dependency_file(path):
            return False
        return file_kinds.is_test(path) or file_kinds.is_test_config(path) or path in self._scripts

    def _is_code(self, path: str) -> bool:
        return not self._in_suite(path) and not file_kinds.is_dependency_file(path)

    def _may_tamper(self, file: ChangedFile) -> bool:
        path = file.path
        if path in self._scripts or file_kinds.is_test_config(path) or _SHADOWS_RUNNER.search(path):
            return True
        if file_kinds.is_dependency_file(path):
            return not file_kinds.is_lock_file(path)
        if file_kinds.is_documentation(path):
            return False
        also = _TAMPERING_IN_TESTS if file_kinds.is_test(path) else _TAMPERING_IN_CODE
        return any(_TAMPERING.search(line) or also.search(line) for _, line in file.added)
