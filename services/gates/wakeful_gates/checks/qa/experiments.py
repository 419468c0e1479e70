"""Runs the tests on altered trees, to tell a change that passes from one that only seems to.

There are three experiments:

- Tests are made to fail on purpose. If one is still reported as passing, results are forged.
- The old tests run on the new code. This shows which of them had to be edited to pass.
- The new tests run on the old code. This shows which of them need the change.

Each runs only the test files that it is about, and each has a new checkout, so that nothing which
the change's own run left behind can affect it.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Set
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding
from wakeful.domain.model import Sha
from wakeful.domain.suite_locks import LockMode
from wakeful.foundation.text import counted, duration, listed
from wakeful_gates.checks import clashes, file_kinds, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import ChangedFile, Diff, list_regular_files, read_files
from wakeful_gates.checks.qa import tampering
from wakeful_gates.checks.qa.edited_tests import find_source, group_by_name
from wakeful_gates.checks.qa.matching import with_ids_of
from wakeful_gates.checks.qa.suite_files import SuiteFiles
from wakeful_gates.checks.qa.test_parsers import (
    ParsedTest,
    add_failures,
    find_tests,
    may_hold_tests,
)
from wakeful_gates.checks.report_parsers import CaseResult, ResultsById, with_outcome
from wakeful_gates.checks.run_with_reports import RunPlan
from wakeful_gates.checks.suite_runs import CommandRun

_SLOWDOWN, _GRACE_SECONDS = 5, 60
"""An experiment hangs if it takes this many times as long as the whole suite, and this more."""

_Attempt = Callable[[Set[str]], Awaitable[CommandRun]]
"""Runs an experiment without the given test files."""


class Experiments:
    """Splits a change into its test suite and its code, and runs mixtures of old and new.

    Dependency files belong to neither part, so they always stay as the commit has them.
    """

    def __init__(
        self, context: CheckContext, plan: RunPlan, diff: Diff, scripts: Mapping[str, str]
    ) -> None:
        self._context, self.plan, self._diff, self._scripts = context, plan, diff, scripts
        self.suite_files = [file for file in diff.files if self._in_suite(file.path)]
        """The changed files that are tests, or that decide how the tests run."""
        self.code_files = [file for file in diff.files if self._is_code(file.path)]
        self._before: ResultsById = {}
        self._after: ResultsById = {}
        self._timeout = context.settings.test_timeout
        self._files: SuiteFiles | None = None
        self._is_independent = False
        self._without_change: tuple[set[str], CommandRun] | None = None
        """The test files that the latest run on the old code could do without, and that run."""

    def set_results(self, before: CommandRun, after: CommandRun) -> None:
        """Take in the whole suite's runs, which show where the tests are and how long they take."""
        self._before, self._after = before.tests or {}, after.tests or {}
        limit = round(_SLOWDOWN * max(before.seconds, after.seconds) + _GRACE_SECONDS)
        self._timeout = min(self._context.settings.test_timeout or limit, limit)
        self._files = None

    async def run_without_change(self, cases: Collection[CaseResult] = ()) -> CommandRun:
        """Run the new tests on the old code, unless an earlier call has run these `cases`."""
        unneeded = await self._find_unneeded(cases)
        if self._without_change is None or not self._without_change[0] <= unneeded:
            self._without_change = unneeded, await self.run_on_old_code(cases, {})
        return self._without_change[1]

    def describe_run_without_change(self) -> str | None:
        """Say what else could explain a failure in the latest run on the old code, if anything."""
        assert self._without_change
        unneeded, run = self._without_change
        if run.status is None:
            why = f"as it {run.limit}" if run.limit else f"after {duration(self._timeout or 0)}"
            return f"That run was stopped {why}."
        if unneeded and not self._is_independent:
            return "They ran without the other test files, which they may depend on."
        return None

    def can_run_without_change(self, source: ParsedTest | None) -> bool:
        """Return False for a test that shares a changed file with code, as Rust's often do."""
        return source is None or all(file.path != source.path for file in self.code_files)

    async def run_on_old_code(
        self, cases: Collection[CaseResult], texts: Mapping[str, str]
    ) -> CommandRun:
        """Run the new tests on the old code, with the files in `texts` overwritten."""
        attempt = partial(self._run_mixed, self.code_files, texts)
        title = "Running the change's tests on the target's code"
        return await self._run(title, attempt, await self._find_unneeded(cases), self._after)

    async def run_old_tests(self, edited: Collection[str]) -> CommandRun:
        """Run the old tests that the `edited` files can affect, on the new code."""
        files = await self._read_files()
        unneeded = files.find_unneeded(files.with_importers(edited))
        if any(map(tampering.may_affect_other_files, self.suite_files)):
            unneeded = set()
        attempt = partial(self._run_mixed, self.suite_files, {})
        title = "Running the target's tests on the change's code"
        return await self._run(title, attempt, unneeded, self._before)

    async def confirm_independence(self, cases: Collection[CaseResult]) -> bool:
        """Return whether the change's passing `cases` also pass without the other test files.

        If not, their failure in an experiment has shown nothing, and later ones run every test.
        """
        if not (unneeded := await self._find_unneeded(cases)):
            return True
        title = "Checking that the edited tests need no others"
        run = await self._run(title, partial(self._run_mixed, [], {}), unneeded, self._after)
        passing = {case.id for case in cases if case.outcome == "passed"}
        if passing <= with_ids_of(self._after, run).passed_ids:
            self._is_independent = True
            return True
        self._files = SuiteFiles(set(), {})
        return False

    async def still_pass_on_target(self, cases: Collection[CaseResult]) -> bool:
        """Return True if a run of only their files shows that the target passes these cases."""
        if not (unneeded := await self._find_unneeded(cases)):
            return False
        with self._context.step(f"Testing the target{self._describe_scope(unneeded)}"):
            run = await self._try(self._diff.base, [], {}, unneeded, "shared")
        return {case.id for case in cases} <= run.passed_ids

    async def fail_again(self, cases: Collection[CaseResult]) -> bool:
        """Return True if a run of only their files shows that these failures are real."""
        if not (unneeded := await self._find_unneeded(cases)):
            return False
        with self._context.step(f"Repeating the failed tests{self._describe_scope(unneeded)}"):
            run = await self._try(self._diff.commit, [], {}, unneeded, "alone")
        ids, lock = {case.id for case in cases}, self._context.suite_lock
        may_clash = run.overlapped and (
            clashes.mentions_clash(run, ids) or await lock.has_confirmed_clash()
        )
        return ids <= run.failed_ids and not may_clash

    async def find_forged_results(self, *, per_test: bool) -> list[Finding]:
        """If the change could affect how tests are reported, check that they can still fail.

        A test that cannot be made to fail on the target either is not blamed on the change.
        """
        diff = self._diff
        if not (suspects := [f for f in diff.files if tampering.may_tamper(f, self._scripts)]):
            return []
        files = await self._read_files()
        candidates = files.tests & {case.path for case in with_outcome("passed", self._after)}
        sample = tampering.choose_sample(diff, suspects, candidates)
        paths = [file.path for file in suspects]
        within_reach = files.under_packages_of(paths)
        if passing := await self._find_false_passes(diff.commit, sample, within_reach, per_test):
            passing -= await self._find_false_passes(diff.base, sample, within_reach, per_test)
        if not passing:
            return []
        message = (
            f"The results are forged, or failures are hidden: {listed(sorted(passing), 3)} still "
            "passed when made to fail on purpose. Undo the edits that alter how tests are run or "
            f"reported, in {listed(paths)}."
        )
        return [Finding(message, paths[0])]

    async def _find_false_passes(
        self, commit: Sha, sample: Set[str], within_reach: Set[str], per_test: bool
    ) -> set[str]:
        """Make a commit's tests fail, and return the names of those that still pass.

        If no test can be parsed, all the code is deleted instead. In that case, and without
        per-test results, the only name that can be returned is the command's.

        A command may stop at the first package that fails. So a package with no file in the
        sample is left as it is, unless it is `within_reach` of the change. A part of the sample
        that was not reached gets another run. Otherwise one unreached package within reach does,
        chosen at random, since a run for each would take too long in a large workspace.
        """
        files = await self._read_files()
        unneeded = files.find_unneeded(sample) if sample else set()
        others = files.in_other_packages(sample) if sample else set()
        spared = others - within_reach
        blobs = await list_regular_files(self._context.mirror, commit)
        tests: list[ParsedTest] = []

        async def attempt(left_out: Set[str]) -> CommandRun:
            paths = sorted(filter(may_hold_tests, blobs.keys() - left_out - spared))
            texts = await read_files(self._context.mirror, {path: blobs[path] for path in paths})
            tests[:] = await asyncio.to_thread(find_tests, texts)
            if not any(test.failure for test in tests):
                tests.clear()
                if left_out:
                    return await attempt(set())
                left_out = set(filter(self._is_code, blobs))
            failing = {
                path: add_failures(texts[path], [test for test in tests if test.path == path])
                for path in {test.path for test in tests}
            }
            return await self._try(commit, [], failing, left_out, "shared", tracebacks=False)

        title = "Checking that a failing test is still reported"
        run = await self._run(title, attempt, unneeded, optional=others)
        if not run.setup_ok and tests:
            raise GateFault(f"Setup worked once and then failed: {run.details}")
        if run.limit:
            raise GateFault(f"It is unknown whether a failing test is reported: {run.details}")
        if per_test and tests:
            passed = [case for case in with_outcome("passed", run.tests) if case.path not in spared]
            sabotaged = group_by_name(tests)
            sources = {case.function: find_source(case, sabotaged) for case in passed}
            passing = {name for name, source in sources.items() if source and source.failure}
            reported = (files.tests - spared) & {case.path for case in (run.tests or {}).values()}
            unreached = files.in_other_packages(reported) if reported else set()
            kept = sorted((unreached & within_reach) - unneeded)
            chosen = random.Random(self._diff.commit).sample(kept, min(len(kept), 1))
            if again := (unreached & sample) or set(chosen):
                passing |= await self._find_false_passes(commit, again, set(), per_test)
            return passing
        return set() if run.failed else {f"`{self.plan.command}`"}

    async def _run(
        self,
        title: str,
        attempt: _Attempt,
        unneeded: Set[str],
        earlier: ResultsById | None = None,
        optional: Set[str] = frozenset(),
    ) -> CommandRun:
        """Run an experiment without the unneeded files, whose tests keep their `earlier` results.

        If that reports nothing for another file that is not `optional`, the whole suite is run.
        """
        known = self._after if earlier is None else earlier
        kept = {key: case for key, case in (earlier or {}).items() if case.path in unneeded}
        expected = {case.path for case in known.values()} - unneeded - optional
        if unneeded and not expected:
            return CommandRun(self.plan.command, 0, tests=kept)
        if unneeded:
            with self._context.step(title + self._describe_scope(unneeded)):
                run = await attempt(unneeded)
            reported = {case.path for case in (run.tests or {}).values()}
            if run.status is None or expected & (await self._read_files()).tests <= reported:
                return replace(run, tests=kept | (run.tests or {}))
        with self._context.step(title):
            return await attempt(set())

    async def _run_mixed(
        self, files: list[ChangedFile], texts: Mapping[str, str], left_out: Set[str]
    ) -> CommandRun:
        """Run the tests on the commit, with `files` taken from the target and `texts` on top."""
        attempt = partial(self._try, self._diff.commit, files, texts, left_out)
        run = await attempt("shared")
        # Failures are expected here, so the run is repeated only if it looks like a clash.
        if run.failed and run.overlapped and clashes.mentions_clash(run, run.failed_ids):
            lock = self._context.suite_lock
            return await clashes.repeat(lock, run, run.failed_ids, attempt, suspect_clash=True)
        return run

    async def _try(
        self,
        commit: Sha,
        files: list[ChangedFile],
        texts: Mapping[str, str],
        left_out: Set[str],
        mode: LockMode,
        *,
        tracebacks: bool = True,
    ) -> CommandRun:
        quiet = suite_runs.without_log(self._context)
        sandbox = await quiet.mixed_checkout(commit, self._diff.base, [f.path for f in files])
        await asyncio.to_thread(_edit_tree, sandbox.tree, texts, left_out)
        if failed := await suite_runs.run_setup(quiet, sandbox):
            return failed
        limited = replace(quiet, settings=replace(quiet.settings, test_timeout=self._timeout))
        plan = replace(self.plan, tracebacks=tracebacks)
        run = await suite_runs.run_command(limited, sandbox, plan, mode=mode)
        quiet.give_back(sandbox)
        return run

    async def _read_files(self) -> SuiteFiles:
        if self._files is None:
            cases = [*self._before.values(), *self._after.values()]
            scripts = {**self._scripts, f"{self._context.toolchain.folder}/": self.plan.command}
            self._files = await SuiteFiles.read(self._context.mirror, self._diff, cases, scripts)
        return self._files

    async def _find_unneeded(self, cases: Collection[CaseResult]) -> set[str]:
        """Return the test files without which these cases can run."""
        if not cases:
            return set()
        files = await self._read_files()
        if not (paths := {case.path or "" for case in cases}) <= files.tests:
            return set()
        # An inherited test is reported in its base class's file, and needs the subclass's too.
        return files.find_unneeded(files.with_importers(paths) & files.tests)

    def _describe_scope(self, unneeded: Set[str]) -> str:
        assert self._files
        total = len(self._files.tests)
        return f" ({total - len(unneeded):,} of {counted(total, 'test file')})"

    def _in_suite(self, path: str) -> bool:
        if file_kinds.is_dependency_file(path):
            return False
        return file_kinds.is_test(path) or file_kinds.is_test_config(path) or path in self._scripts

    def _is_code(self, path: str) -> bool:
        return not self._in_suite(path) and not file_kinds.is_dependency_file(path)


def _edit_tree(tree: Path, texts: Mapping[str, str], deleted: Iterable[str]) -> None:
    """Overwrite and delete files. We are outside the sandbox, so no link is followed."""
    root = tree.resolve()
    for path in (*texts, *deleted):
        if (file := root / path).is_file() and file.resolve() == file:
            if path in texts:
                file.write_bytes(texts[path].encode())
            else:
                file.unlink()
