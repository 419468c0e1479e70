"""Decides which of the checks' errors reject a change, and which are only warnings."""

import re
from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, Flag
from wakeful.domain.model import TaskSpec
from wakeful.foundation.text import counted, listed, one_line
from wakeful.git.command import split_fields
from wakeful.sandbox import Sandbox
from wakeful.toolchain.commit_files import CommitFiles
from wakeful.toolchain.lint import LintTool, edited_configuration, find_lint_tools, task_is_about
from wakeful_gates.checks import file_kinds, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import Diff, list_regular_files, split_lines
from wakeful_gates.checks.lint import runs
from wakeful_gates.checks.lint.problems import LintProblem, find_new
from wakeful_gates.checks.lint.runs import LintRun
from wakeful_gates.checks.lint.suppressions import find_new_suppressions

_TOLERATED_OF_ONE_RULE = 10
_TOLERATED_IN_ALL = 50
"""With this many errors on the target, the project does not enforce the rules that they break."""
_MISSING_PACKAGE = re.compile(
    r"\[import(-untyped|-not-found)?\]|reportMissing(Imports|ModuleSource|TypeStubs)"
    r"|\bTS(7016|2307)\b(?!.*module '\.)"
)
"""An error that comes from our environment's lacking a package or its stubs."""
_UNKNOWN_TYPE = re.compile(r"\b(any|untyped)\b|unknown|unused-ignore|\bTS2578\b", re.I)
"""An error that can follow from that, because the package's names have no types."""
_NEEDLESS_SUPPRESSION = re.compile(r"\b(RUF100|TS2578)\b|unused-ignore|Unused eslint-disable")


class LintResult(Struct):
    """What the checks have to say about a change."""

    findings: list[Finding] = []
    warnings: list[Flag] = []
    notes: list[str] = []


class _Added(Struct, frozen=True):
    """The errors that one run has and the target lacks."""

    certain: list[Finding] = []
    doubtful: list[Finding] = []
    doubt: str = ""
    """Why the doubtful ones may not be errors for the project."""
    output: str = ""
    """The end of the check's output, if the coder may need it to understand the errors."""


def has_checks_for(context: CheckContext, diff: Diff) -> bool:
    """Return whether any check covers a changed file."""
    paths = [file.path for file in diff.files]
    return any(tool.covered(paths) for tool in runs.list_checks(context))


async def run_lint(
    context: CheckContext, sandbox: Sandbox, diff: Diff, spec: TaskSpec | None, *, is_merge: bool
) -> LintResult:
    """Run the checks in the change's checkout, after setup and before anything else runs there.

    A merge holds only changes whose warnings and edits of configuration were judged already.
    """
    if not (checks := runs.list_checks(context)):
        return LintResult()
    paths = list(await list_regular_files(context.mirror, diff.commit))
    review = _LintReview(context, sandbox, diff, paths)
    edits = {file.path: (file.old, file.new) for file in diff.files}
    task_alters_check = False
    async with runs.removing_new_files(sandbox, checks):
        for tool in checks:
            scripts = {} if tool.is_known else await _find_scripts(context, diff, tool)
            edited = edited_configuration(tool, edits, scripts)
            if not (edited or tool.covered(edits)):
                continue
            if await runs.timed_out_on_base(context, tool):
                review.result.notes.append(
                    f"Left out, because it runs out of time or passes a limit: {tool.name}"
                )
            elif edited:
                is_asked_for = is_merge or bool(spec and task_is_about(spec, tool, edited))
                task_alters_check |= is_asked_for
                # Any task may need to teach a spell checker a word.
                await review.check_both_ways(tool, edited, is_asked_for or tool.checks_spelling)
            else:
                await review.check(tool)
    result = review.result
    if passed := [name for name, is_clean in review.is_clean.items() if is_clean]:
        result.notes.insert(0, f"No new errors from: {', '.join(passed)}")
    # A new rule or version finds errors in old code, which the task need not fix.
    suppressions = [] if task_alters_check else find_new_suppressions(diff)
    result.warnings = [] if is_merge else result.warnings + suppressions
    return result


async def _find_scripts(context: CheckContext, diff: Diff, tool: LintTool) -> dict[str, str]:
    return await file_kinds.find_scripts(context.mirror, diff.base, tool.command, tool.folder)


class _LintReview:
    """Runs checks on one change, and gathers their result."""

    def __init__(
        self, context: CheckContext, sandbox: Sandbox, diff: Diff, paths: list[str]
    ) -> None:
        self._context = context
        self._sandbox = sandbox
        self._diff = diff
        self._paths = paths
        self._target = runs.TargetRuns(context, diff.base)
        self._restored: dict[frozenset[str], Sandbox | None] = {}
        self.result = LintResult()
        self.is_clean: dict[str, bool] = {}
        """Whether each tool found nothing new. Several checks can run the same tool."""

    async def check(self, tool: LintTool) -> None:
        if added := await self._run_and_compare(tool, tool):
            self._report(tool, added)

    async def check_both_ways(self, tool: LintTool, edited: list[str], is_asked_for: bool) -> None:
        """Run a check with the change's configuration, and again with the target's.

        An error is certain if both report it, or if an edit that nobody asked for hides it.
        """
        files = listed(edited)
        self.result.notes.append(f"Edits the configuration of {tool.name}: {files}")
        changed = await self._as_changed(tool)
        own = await self._run_and_compare(tool, changed) if changed else _Added()
        if own is None:
            return
        old = await self._with_old_configuration(tool, edited)
        if old is None:
            doubt = f"it could not run with the target's {files}"
            self._warn(f"The change edits the configuration of {tool.name}, and {doubt}.")
            self._report(tool, own)
            return
        places = {(finding.path, finding.line) for finding in own.certain + own.doubtful}
        hidden = [finding for finding in old.certain if (finding.path, finding.line) not in places]
        in_both = [finding for finding in old.certain if finding not in hidden]
        # The target's check has no use for a comment that silences a rule which it lacks.
        hidden = [each for each in hidden if not _NEEDLESS_SUPPRESSION.search(each.message)]
        places = {(finding.path, finding.line) for finding in in_both}
        only_own = [
            finding for finding in own.certain if (finding.path, finding.line) not in places
        ]
        if only_own:
            self._warn(f"With the change's {files}, there are new errors: {_quote(only_own)}")
        if hidden and is_asked_for:
            self._warn(f"The change's edit of {files} hides these new errors: {_quote(hidden)}")
        elif hidden:
            message = (
                f"The task does not ask to change {tool.name}, so the target's {files} counts."
            )
            in_both += [*hidden, Finding(f"{message} Fix the errors in the code.", edited[0])]
        if in_both or own.doubtful or not (hidden or only_own):
            self._report(tool, _Added(in_both, own.doubtful, own.doubt, own.output or old.output))

    async def _as_changed(self, tool: LintTool) -> LintTool | None:
        """Return the check as the change itself defines it, or None if the change drops it."""
        context = self._context
        source = await CommitFiles.load(context.mirror, self._diff.commit, context.toolchain.folder)
        found = await find_lint_tools(source, context.settings.lint)
        namesakes = [other for other in found if other.name == tool.name]
        words = set(tool.command.split())
        closest = min(namesakes, key=lambda t: len(words ^ set(t.command.split())), default=None)
        return tool if tool in found else closest

    async def _run_and_compare(self, tool: LintTool, as_run: LintTool) -> _Added | None:
        """Return the errors that the change adds, or None if the check is left out."""
        run = await runs.run_check(self._context, self._sandbox, as_run, self._paths)
        if as_run == tool and run.gave_verdict(tool):
            # If the change lands, its tree is the next target.
            await runs.store(self._context, tool, self._diff.commit, run)
        return await self._compare(tool, run)

    async def _with_old_configuration(self, tool: LintTool, edited: list[str]) -> _Added | None:
        """Return the errors that the change adds under the target's configuration and tools."""
        context, diff = suite_runs.without_log(self._context), self._diff
        restored = set(edited)
        edits_lock = any(file_kinds.is_lock_file(file.path) for file in diff.files)
        if edits_lock and any(map(file_kinds.is_dependency_file, edited)):
            # A manifest and its lock file must agree, or nothing can be installed.
            restored |= {f.path for f in diff.files if file_kinds.is_dependency_file(f.path)}
        if (key := frozenset(restored)) not in self._restored:
            sandbox = await context.mixed_checkout(diff.commit, diff.base, restored)
            sandbox.commit = diff.base  # So the target's versions of the tools are installed.
            self._restored[key] = None if await suite_runs.run_setup(context, sandbox) else sandbox
        if not (ready := self._restored[key]):
            return None
        added = {file.path for file in diff.files if file.old is None} & restored
        paths = [path for path in self._paths if path not in added]
        return await self._compare(tool, await runs.run_check(context, ready, tool, paths))

    async def _compare(self, tool: LintTool, run: LintRun) -> _Added | None:
        if run.clean:
            return _Added()
        ran, target = run.gave_verdict(tool), await self._target.cached(tool)
        # A failure to run can be a passing one, such as a registry that is down. It is blamed on
        # the change, or excuses its errors, only once the target has been tried at the same time.
        if target is None or target.gave_verdict(tool) != ran:
            target = await self._target.run(tool)
        if not target.gave_verdict(tool):
            if tool.origin == "setting":
                raise GateFault(f"A lint command cannot run on the target. {target.details}")
            note = f"Left out, because it cannot run on the target: {tool.name}. {target.details}"
            self.result.notes.append(one_line(note)[:400])
            return None
        if not ran or (target.clean and not any(problem.path for problem in run.problems)):
            return _Added([Finding(f"This check works on the target, but {run.details}")])
        changed = {
            file.path: (split_lines(file.old or ""), split_lines(file.new or ""))
            for file in self._diff.files
        }
        new = find_new(target.problems, run.problems, changed, await self._find_renames())
        added = _sort_by_certainty(tool, new, target.problems)
        needs_output = target.clean and not tool.explains_on_one_line
        return replace(added, output=run.details) if needs_output else added

    async def _find_renames(self) -> dict[str, str]:
        options = ("-r", "-z", "--name-status", "--find-renames=30%", "--diff-filter=R")
        diff = self._diff
        fields = split_fields(
            await self._context.mirror.git("diff-tree", *options, diff.base, diff.commit)
        )
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def _report(self, tool: LintTool, added: _Added) -> None:
        self.result.findings += added.certain
        if added.certain and added.output:
            self.result.findings.append(Finding(added.output))
        if added.doubtful:
            detail = f"The change adds these errors, though {added.doubt}: {_quote(added.doubtful)}"
            self.result.warnings.append(Flag("lint-error", detail))
        found = added.certain or added.doubtful
        self.is_clean[tool.name] = self.is_clean.get(tool.name, True) and not found

    def _warn(self, detail: str) -> None:
        self.result.warnings.append(Flag("lint-configuration", detail))


def _sort_by_certainty(tool: LintTool, new: list[LintProblem], old: list[LintProblem]) -> _Added:
    """Set apart the errors that the project's own CI may well not report, or not enforce."""
    rules, messages = Counter(problem.rule for problem in old), {problem.message for problem in old}
    lacks_package = any(_MISSING_PACKAGE.search(problem.message) for problem in old)

    def find_doubt(problem: LintProblem) -> str:
        if tool.origin == "setting":
            return ""
        is_known = problem.rule in rules
        may_follow = lacks_package and (is_known or _UNKNOWN_TYPE.search(problem.message))
        if may_follow or _MISSING_PACKAGE.search(problem.message):
            return f"{tool.name} cannot find some packages or their stubs here"
        if tool.origin == "built in" and problem.rule != "F821":
            return "the syntax may be wrong on purpose, or newer than Wakeful knows"
        if tool.origin == "built in":
            return "the target uses the same undefined name" if problem.message in messages else ""
        is_common = len(old) >= _TOLERATED_IN_ALL or rules[problem.rule] >= _TOLERATED_OF_ONE_RULE
        if is_known and is_common:
            return f"the target already has {counted(len(old), 'error')} from {tool.name}"
        return ""

    if tool.origin == "built in":
        # ruff also reports a file that is not UTF-8, which Python may well read.
        new = [problem for problem in new if problem.rule != "E902"]
    doubts = {problem: find_doubt(problem) for problem in new}
    label = "" if tool.origin == "built in" else f"{tool.name}: "
    findings = {p: Finding(f"{label}{p.message}", p.path, p.line) for p in doubts}
    return _Added(
        [findings[problem] for problem, doubt in doubts.items() if not doubt],
        [findings[problem] for problem, doubt in doubts.items() if doubt],
        next(filter(None, doubts.values()), ""),
    )


def _quote(findings: list[Finding]) -> str:
    shown = "; ".join(one_line(str(finding))[:300] for finding in findings[:5])
    return shown + (f"; and {len(findings) - 5:,} more" if len(findings) > 5 else "")
