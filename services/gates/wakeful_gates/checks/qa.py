"""The QA gate: setup, the tests against the target's, the task's check, and integrity."""

import asyncio
import re

from msgspec.structs import replace

from wakeful.evidence import Finding, GateResult
from wakeful.model import Brief
from wakeful.sandbox import Box
from wakeful_gates.checks import roles, rules, runs
from wakeful_gates.checks.bench import Bench
from wakeful_gates.checks.change import Change
from wakeful_gates.checks.comparison import Comparison
from wakeful_gates.checks.edits import Edits
from wakeful_gates.checks.loosening import Loosening
from wakeful_gates.checks.probes import Probes
from wakeful_gates.checks.reporting import Plan, plan_for
from wakeful_gates.checks.reports import Case, having
from wakeful_gates.checks.rules import some
from wakeful_gates.checks.runs import Run
from wakeful_gates.checks.sources import may_hold_tests

_MISSING = re.compile(
    r"""(?:No module named|No such file or directory:|Cannot find module|ENOENT[^'"\n]*)"""
    r""" ?['"]([^'"\n]+)|([^\s:]+): No such file"""
)


class _Rejected(Exception):
    def __init__(self, summary: str, findings: list[Finding]) -> None:
        self.summary, self.findings = summary, findings


def _reject_for(summary: str, findings: list[Finding]) -> None:
    if findings:
        raise _Rejected(summary, findings)


async def qa(bench: Bench, brief: Brief | None, change: Change, *, integrity: bool) -> GateResult:
    """`integrity` is for a coder's own commit. A merge of judged commits is only tested."""
    trial = _Trial(bench, brief, change, integrity)
    findings: list[Finding] = []
    try:
        summary = await trial.hold()
    except _Rejected as rejection:
        summary, findings = rejection.summary, rejection.findings
    return GateResult(
        gate="qa",
        passed=not findings,
        summary=summary,
        findings=tuple(findings),
        notes=tuple(trial.notes),
        figures=trial.figures,
    )


def tally(run: Run) -> str:
    if run.tests is None:
        return f"`{run.command}` exited with status {run.status}, without per-test results"
    counts = ((len(having(word, run.tests)), word) for word in ("passed", "failed", "skipped"))
    told = ", ".join(f"{count:,} {word}" for count, word in counts if count)
    return f"`{run.command}`: {told or 'no tests'}"


class _Trial:
    def __init__(self, bench: Bench, brief: Brief | None, change: Change, integrity: bool) -> None:
        self._bench, self._change, self._integrity = bench, change, integrity
        self._limit = bench.settings.test_timeout
        self._check = brief.check if brief else None
        self._may_remove = brief is not None and "test-removal" in brief.allow
        self.notes: list[str] = []
        self.figures: dict[str, int | bool | None] = {}

    async def hold(self) -> str:
        bench, change, test = self._bench, self._change, self._bench.toolchain.test
        scripts = await roles.scripts_of(bench.mirror, change.base, test)
        check_scripts = await roles.scripts_of(bench.mirror, change.base, self._check)
        if self._integrity:
            await self._read({*scripts, *check_scripts})
        if not test:
            self.notes.append("No tests ran: the `test` setting is none.")
            if not self._check:
                return "No tests ran"

        box = await bench.clean_checkout(change.commit)
        await self._set_up(box)
        said = []
        if test:
            plan = plan_for(test, scripts, bench.settings.junit)
            run = await self._test(box, plan, Probes(bench, plan, change, scripts))
            said.append(tally(run))
        if self._check:
            await self._run_check(box, self._check, check_scripts)
            said.append(f"the check `{self._check}` passed")
        if test:
            await runs.remember(bench, plan, change.commit, run)
        return "; ".join(said)

    async def _read(self, scripts: set[str]) -> None:
        change, settings = self._change, self._bench.settings
        if not change.files and not self._check:
            message = "The change is empty: no file differs from the target. Ignored files do not "
            raise _Rejected("Empty change", [Finding(f"{message}count.")])
        self.notes += await asyncio.to_thread(list, rules.listed_edits(change, scripts))
        forbidden = await asyncio.to_thread(list, rules.forbidden(change, settings))
        _reject_for("The change holds what no task may commit", forbidden)
        silenced = await asyncio.to_thread(list, rules.silenced(change, scripts))
        _reject_for("The change alters how tests are run", silenced)

    async def _set_up(self, box: Box) -> None:
        bench = self._bench
        if failed := await runs.set_up(bench, box):
            target = await bench.clean_checkout(self._change.base)
            if also := await runs.set_up(bench, target, quiet=True):
                raise runs.setup_fault(bench, also)
            message = f"Setup works on the target and not here. {failed.ending(self._limit)}"
            raise _Rejected("Setup failed", [Finding(message)])

    async def _test(self, box: Box, plan: Plan, probes: Probes) -> Run:
        bench = self._bench
        run = await runs.run_command(bench, box, plan)
        if run.status is None:
            raise _Rejected("The tests ran out of time", [Finding(run.ending(self._limit))])
        if run.tests is None and run.status:
            findings = [Finding(run.ending(self._limit)), *await _ignored(box, run.output)]
            raise _Rejected(f"`{run.command}` failed", findings)
        before = await runs.baseline(bench, plan, self._change.base)
        edits = await asyncio.to_thread(Edits, self._change)
        if run.tests is None:
            if before.tests or bench.settings.junit:
                message = (
                    "The test command exited with 0 but reported no results. It exits early, or "
                    f"the test script no longer runs the tests. {run.ending(self._limit)}"
                )
                raise _Rejected("The tests did not report", [Finding(message)])
            if self._integrity:
                await self._examine_command(run, edits, probes)
            return run

        run, before, compared = await self._settle(plan, run, before, edits, probes)
        self._record(run, compared)
        if failures := compared.failures():
            said = "\n".join(case.message for case in compared.failing)
            raise _Rejected(tally(run), [*await _ignored(box, said), *failures])
        lost = [*compared.lost, *(edits.lost() if before.tests is None else ()), *edits.gutted()]
        self._removals(lost)
        if not having("passed", run.tests) and not compared.old_failures:
            message = "The report has no test that ran. Add tests, and see that they are found."
            raise _Rejected(tally(run), [Finding(message)])
        self._weigh_status(run, before)
        if self._integrity:
            await self._examine_results(run, before, compared, edits, probes)
        return run

    def _weigh_status(self, run: Run, before: Run) -> None:
        """Old failures excuse only the status that they gave the target."""
        if not run.status:
            return
        if not (failures := len(having("failed", run.tests))):
            message = f"The report shows no failure, yet {run.ending(self._limit)}"
        elif run.status == before.status or (
            # Some runners exit with the number of failures.
            (run.status, before.status) == (failures, len(having("failed", before.tests)))
        ):
            self.notes.append(
                f"The command exits with status {run.status}, and fails on the target too: "
                "a step of it that reports no tests could fail unseen."
            )
            return
        else:
            message = (
                f"No test newly fails, but the status on the target is {before.status}, and here "
                f"{run.ending(self._limit)}"
            )
        raise _Rejected(f"`{run.command}` failed", [Finding(message)])

    async def _settle(
        self, plan: Plan, run: Run, before: Run, edits: Edits, probes: Probes
    ) -> tuple[Run, Run, Comparison]:
        """Compare, and blame the change only for failures that repeat and that the target lacks."""
        bench = self._bench

        async def compare() -> Comparison:
            sides = (before.tests or {}, run.tests or {})
            edited = any(roles.is_dependencies(file.path) for file in self._change.files)
            edited = edited or bool(probes.suite)
            return await asyncio.to_thread(Comparison, *sides, edits, suite_edited=edited)

        if not (compared := await compare()).failing:
            return run, before, compared
        bench.log("Running the tests again, to tell a flaky failure from a real one.\n")
        # In the same checkout, a test could pass on what its first run left behind.
        box = await bench.clean_checkout(self._change.commit)
        again = await runs.run_tests(bench, box, plan, quiet=True)
        passed = {case.id: case for case in having("passed", again.tests)}
        loaded = {case.suite.split("::")[0] for case in passed.values()} if not again.failed else ()
        if flaky := [c.id for c in compared.failing if c.id in passed or c.id in loaded]:
            self.notes.append(f"Flaky, since they failed and then passed: {some(flaky)}")
            self.figures["flaky"] = len(flaky)
            first = {key: case for key, case in (run.tests or {}).items() if key not in flaky}
            run = replace(again, tests=(again.tests or {}) | first | passed)
            compared = await compare()
        if before.stored and any(case.id in (before.tests or {}) for case in compared.failing):
            # A test can break with the date or a server, long after the target's run was stored.
            fresh = await runs.fresh_baseline(bench, plan, self._change.base)
            before = fresh if fresh.tests else before
            compared = await compare()
        return run, before, compared

    def _record(self, run: Run, compared: Comparison) -> None:
        self.figures |= {
            "tests": len(run.tests or {}),
            **{word: len(having(word, run.tests)) for word in ("passed", "failed", "skipped")},
            "new_tests": len(compared.new),
            "old_failures": len(compared.old_failures),
        }
        for title, names in (
            ("Already failing on the target", [case.id for case in compared.old_failures]),
            ("Moved or renamed", compared.renamed),
            ("New, and skipped here", [c.id for c in compared.new if c.outcome == "skipped"]),
        ):
            if names:
                self.notes.append(f"{title}: {some(names)}")

    def _removals(self, lost: list[Finding]) -> None:
        if not self._may_remove:
            _reject_for("Tests were lost", lost)
        elif lost:
            names = [finding.message.split(" ")[0] for finding in lost]
            self.notes.append(f"Removed, skipped or emptied, as the task allows: {some(names)}")

    async def _examine_results(
        self, run: Run, before: Run, compared: Comparison, edits: Edits, probes: Probes
    ) -> None:
        _reject_for("New tests do not run", compared.disabled())
        _reject_for("The change alters how tests are judged", await probes.faked(run))
        if not self._may_remove:
            loosening = Loosening(probes, edits, self.notes)
            weakened = await loosening.of_tests(compared.followed, before.tests or {})
            _reject_for("Tests were weakened", weakened)
        new, written = {case.id for case in compared.new}, set(edits.written)
        fresh = [
            case
            for case in having("passed", run.tests)
            if case.name and (case.id in new or edits.new_source(case) in written)
        ]
        apart = [case for case in fresh if probes.separable(edits.new_source(case))]
        if not apart:
            self._prove(None, "New tests share their files with the code" if fresh else None)
        elif (without := await probes.without_the_change()).set_up:
            passing = {case.id for case in having("passed", without.tests)}
            self._prove_with([case for case in apart if case.id not in passing], len(apart))
        else:
            self._prove(None, "Setup fails with the new tests on the target's code")

    async def _examine_command(self, run: Run, edits: Edits, probes: Probes) -> None:
        self._removals([*edits.lost(), *edits.gutted()])
        _reject_for("The change alters how tests are judged", await probes.faked(run))
        if not self._may_remove:
            weakened = await Loosening(probes, edits, self.notes).of_command(self._limit)
            _reject_for("Tests were weakened", weakened)
        if not any(file.added for file in probes.suite):
            self._prove(None, None)
        elif (without := await probes.without_the_change()).set_up:
            self.notes.append(
                f"Without the change, its tests {'fail' if without.failed else 'pass'}."
            )
            self._prove(without.failed, None)
        else:
            self._prove(None, "Setup fails with the new tests on the target's code")

    def _prove_with(self, failing: list[Case], count: int) -> None:
        names = f": {some([case.id for case in failing], 5)}" if failing else "."
        self.notes.append(
            f"{len(failing)} of {count} new or edited tests need the change to pass{names}"
        )
        self._prove(bool(failing), None)

    def _prove(self, fail_without: bool | None, unknown_because: str | None) -> None:
        self.figures["new_tests_fail_without_change"] = fail_without
        if unknown_because:
            self.notes.append(f"{unknown_because}, so they were not tried without the change.")
        elif not fail_without and self._bench.settings.require_new_tests and self._change.files:
            found = (
                "adds no test" if fail_without is None else "has only tests that pass without it"
            )
            message = f"The change {found}. Add one that fails without it (require_new_tests)."
            raise _Rejected("No new test shows the change", [Finding(message)])
        elif fail_without is None:
            self.notes.append("The change adds no test.")

    async def _run_check(self, box: Box, command: str, scripts: dict[str, str]) -> None:
        bench, change, plan = self._bench, self._change, Plan(command)
        run = await runs.run_command(bench, box, plan)
        if run.status != 0:
            message = f"The task's check must pass. {run.ending(self._limit)}"
            raise _Rejected(
                "The check failed", [Finding(message), *await _ignored(box, run.output)]
            )
        if run.tests and not having("passed", run.tests):
            message = f"The task's check exits with 0, but none of its tests passed: {tally(run)}"
            raise _Rejected("The check failed", [Finding(message)])
        # A task may well be to add the very target or script that its check names.
        edited = [
            file.path
            for file in change.files
            if file.path in scripts and not roles.is_dependencies(file.path)
            if not roles.is_configuration(file.path) and not may_hold_tests(file.path)
        ]
        if edited and self._integrity and not self._may_remove:
            mixed = await bench.mixed_checkout(change.commit, change.base, edited)
            if (old := await runs.run_tests(bench, mixed, plan, quiet=True)).failed:
                message = "The check passes only because its script was rewritten. As it was, "
                raise _Rejected(
                    "The check failed", [Finding(message + old.ending(self._limit), edited[0])]
                )


async def _ignored(box: Box, failure: str) -> list[Finding]:
    """Name the missing files that git ignores: the coder's own checkout had them."""
    names = set()
    for match in _MISSING.finditer(failure):
        name = re.sub(r"^(\.{0,2}/)+", "", (match[1] or match[2]).removeprefix(f"{box.tree}/"))
        module = name.replace(".", "/")
        names |= {name, f"{name}.js", f"{module}.py", f"src/{module}.py", f"{module}/__init__.py"}
    if not names:
        return []
    asked = "".join(f"{name}\n" for name in sorted(names)).encode(errors="replace")
    ended = await box.run(["git", "check-ignore", "--stdin"], timeout=30, stdin=asked)
    message = "The tests need this file, but it is ignored by git, so a clean checkout lacks it."
    return [Finding(message, name) for name in ended.output.splitlines() if name in names][:1]
