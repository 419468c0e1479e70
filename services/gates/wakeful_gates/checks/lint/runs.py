"""Runs a check in a checkout that has been set up, and caches its errors for each tree."""

import asyncio
import hashlib
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.text import counted, one_line, tail
from wakeful.git.command import split_fields
from wakeful.sandbox import Sandbox
from wakeful.sandbox.process import describe_ending
from wakeful.toolchain.lint import LintTool, find_hooks_not_run
from wakeful_gates.checks import suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import list_regular_files
from wakeful_gates.checks.lint.problems import LintProblem, read_problems

_CACHE_FORMAT = 1
"""Part of every key. Raise it when stored problems can no longer be compared with new ones."""
_MAX_OUTPUT = 20 * 1024 * 1024
_CANNOT_START = (126, 127)
_REWRITTEN = "The check rewrites this file. Run it yourself, and keep what it writes."


class LintRun(Struct, frozen=True):
    """How one check ended on one tree."""

    status: int | None
    """The exit status, or None if the check ran out of time or passed a limit."""
    problems: list[LintProblem] = []
    details: str = ""
    """A sentence that says how the command ended, followed by the end of its output."""

    @property
    def clean(self) -> bool:
        return self.status == 0 and not self.problems

    def gave_verdict(self, tool: LintTool) -> bool:
        """Return whether the check ran, as opposed to crashing or not being found.

        A detected check that fails must point at some line. One from the settings may fail as it
        likes.
        """
        if self.status is None or self.status in _CANNOT_START:
            return False
        located = any(p.line is not None or p.message == _REWRITTEN for p in self.problems)
        return self.status == 0 or located or tool.origin == "setting"


class BaseChecks(Struct, frozen=True):
    """What `try_on_base` found."""

    summary: str = ""
    warnings: list[str] = []
    refusal: str | None = None


def list_checks(context: CheckContext) -> list[LintTool]:
    return [tool for tool in context.toolchain.lint if not tool.formats]


async def run_check(
    context: CheckContext, sandbox: Sandbox, tool: LintTool, paths: list[str]
) -> LintRun:
    """Run a check in a checkout that has these files, and undo whatever it edits."""
    if tool.takes_files and not tool.covered(paths):
        return LintRun(0)
    pieces, size, timeout = list[str](), 0, context.settings.test_timeout

    def capture(text: str) -> None:
        nonlocal size
        if (size := size + len(text)) < _MAX_OUTPUT:
            pieces.append(text)

    if tool.may_write:
        await _git(sandbox, 'cp .git/index "$index" && GIT_INDEX_FILE="$index" git add -u')
    context.log(f"$ {tool.command}\n")
    command, stdin = tool.invocation(paths)
    ended = await sandbox.run(
        command, stdin=stdin, timeout=timeout, log=capture, variables={"NO_COLOR": "1"}
    )
    output, root = "".join(pieces), str(sandbox.tree)
    context.log(f"{tail(output)}\n" if output else "")
    problems = []
    if ended.status != 0:
        problems = await asyncio.to_thread(read_problems, output, set(paths), root, tool.folder)
    if tool.may_write:
        problems += [LintProblem(_REWRITTEN, path) for path in await _undo_edits(sandbox)]
    ending = describe_ending(ended.status, ended.limit, timeout)
    printed = tail(output.replace(f"{root}/", ""), 1000) or "It printed nothing."
    return LintRun(ended.status, problems, f"`{tool.command}` {ending}:\n{printed}")


class TargetRuns:
    """The checks' results on the target: from the cache, or else from one checkout of it."""

    def __init__(self, context: CheckContext, commit: Sha) -> None:
        self._context = suite_runs.without_log(context)
        self._commit = commit
        self._sandbox: Sandbox | None = None

    async def cached(self, tool: LintTool) -> LintRun | None:
        stored = await self._context.baselines.get(await _key(self._context, tool, self._commit))
        return msgspec.json.decode(stored, type=LintRun) if stored else None

    async def run(self, tool: LintTool) -> LintRun:
        """Run a check on the target, and cache its result. Raises GateFault if setup fails."""
        context = self._context
        if self._sandbox is None:
            self._sandbox = await context.clean_checkout(self._commit)
            if failed := await suite_runs.run_setup(context, self._sandbox):
                raise GateFault(f"Setup fails on the target: {failed.details}")
        paths = list(await list_regular_files(context.mirror, self._commit))
        run = await run_check(context, self._sandbox, tool, paths)
        await store(context, tool, self._commit, run)
        return run


async def store(context: CheckContext, tool: LintTool, commit: Sha, run: LintRun) -> None:
    await context.baselines.put(await _key(context, tool, commit), msgspec.json.encode(run))


async def try_on_base(context: CheckContext, sandbox: Sandbox, commit: Sha) -> BaseChecks:
    """Run every check in a checkout of base that has been set up, and cache the results."""
    if not context.toolchain.lint:
        return BaseChecks()
    paths = list(await list_regular_files(context.mirror, commit))
    names, warnings = [], []
    async with removing_new_files(sandbox, checks := list_checks(context)):
        results = [await run_check(context, sandbox, tool, paths) for tool in checks]
    for tool, run in zip(checks, results, strict=True):
        await store(context, tool, commit, run)
        await context.baselines.put(_timeout_key(context, tool), b"%d" % (run.status is None))
        if run.gave_verdict(tool):
            old = f" ({counted(len(run.problems), 'old error')})" if run.problems else ""
            names.append(tool.name + (old if tool.origin == "detected" else ""))
        elif tool.origin == "setting":
            advice = "Fix it, or give another command with --lint."
            return BaseChecks(refusal=f"A lint command cannot run on base. {advice} {run.details}")
        else:
            warnings.append(
                f"A check cannot run on base, so it is left out: {tool.name}. To run it another "
                f"way, give --lint. {one_line(run.details)}"
            )
    formatters = [tool.name for tool in context.toolchain.lint if tool.formats]
    left = [] if context.settings.lint else await find_hooks_not_run(context.mirror, commit)
    parts = {"Checks": names, "Formatters": formatters, "Hooks that are left out": left}
    summary = " ".join(
        f"{title}: {one_line(', '.join(dict.fromkeys(found)))}."
        for title, found in parts.items()
        if found
    )
    return BaseChecks(summary, warnings)


async def timed_out_on_base(context: CheckContext, tool: LintTool) -> bool:
    """Return whether a detected check hung in `try_on_base`, and so would hold up every review."""
    stored = await context.baselines.get(_timeout_key(context, tool))
    return stored == b"1" and tool.origin != "setting"


@asynccontextmanager
async def removing_new_files(sandbox: Sandbox, checks: list[LintTool]) -> AsyncIterator[None]:
    """Remove what the checks build, once all have run, since one may read another's output."""
    if not any(tool.may_write for tool in checks):
        yield
        return

    async def list_untracked() -> set[str]:
        return set((await _git(sandbox, "git ls-files -z --others --directory")).split("\0"))

    before = await list_untracked()
    yield
    if new := await list_untracked() - before:
        listing = "".join(f"./{path}\0" for path in new).encode()
        await sandbox.run("xargs -0 rm -rf", stdin=listing, timeout=300, network=False)


async def _undo_edits(sandbox: Sandbox) -> list[str]:
    """Put back the tracked files that a check edited, and return their paths."""
    script = (
        'export GIT_INDEX_FILE="$index"; git update-index -q --refresh; '
        'git diff-files -z --name-only --ignore-submodules | tee "$index.edited" && '
        'git checkout-index --force -z --stdin < "$index.edited"'
    )
    return split_fields((await _git(sandbox, script)).encode())


async def _git(sandbox: Sandbox, script: str) -> str:
    """Run git on an index of our own. It is confined, since a check can edit git's settings."""
    printed: list[str] = []
    index = shlex.quote(str(sandbox.scratch / "lint-index"))
    await sandbox.run(f"index={index}; {script}", timeout=300, stdout=printed.append, network=False)
    return "".join(printed)


async def _key(context: CheckContext, tool: LintTool, commit: Sha) -> str:
    return f"{await context.mirror.tree(commit)}-lint-{_digest(context, tool)}"


def _timeout_key(context: CheckContext, tool: LintTool) -> str:
    return f"lint-timeout-{context.settings.test_timeout}-{_digest(context, tool)}"


def _digest(context: CheckContext, tool: LintTool) -> str:
    """Return a digest of all that can affect a check's result, apart from the tree."""
    settings = context.settings
    inputs = (_CACHE_FORMAT, tool, context.toolchain.setup, settings.env, settings.mount)
    return hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()[:16]
