"""Gets per-test results out of a test command, without the user having to configure anything.

`run_with_reports` asks the runners for reports through environment variables, which reach them
however they are started, and parses what they write or print.
"""

import asyncio
import glob
import os
import re
import shlex
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from wakeful.sandbox import Exit, Sandbox
from wakeful.sandbox.variables import inherited_variables
from wakeful.settings import Settings
from wakeful.toolchain import in_folder
from wakeful_gates.checks import node_hook, report_parsers, tap_results, unittest_hook
from wakeful_gates.checks.go_rust_results import parse_go_output, parse_rust_output, ran_no_test
from wakeful_gates.checks.report_parsers import CaseResult, ResultsById, UnreadableReportError

_MAX_BYTES = 200 * 1024 * 1024
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.02
"""The seconds between reads of the pipe, while a report arrives and while none does."""

_PIPE = "${PYTEST_CURRENT_TEST}.xml"
"""The literal name of the pipe to which pytest writes its report.

pytest expands variables in the path, and this one is set only while a test runs. So a pytest that
is started by a test writes elsewhere, and its results are not mistaken for the suite's.
"""

_JUNIT_OPTION = re.compile(r"--junit-?xml[= ]([\w./-]+)")


class RunPlan(Struct, frozen=True):
    """A command, and how to get its per-test results.

    It is made from the target's scripts, never from a change's. Its encoded form is part of a
    baseline's key, so a changed field invalidates every stored baseline.
    """

    command: str
    report: str | None = None
    """A file, folder or pattern to which the command writes its results, from where it runs."""
    node: bool = False
    """True if any JavaScript test runner that it starts is asked for a report."""
    unittest: bool = False
    """True if it may run Python's unittest, as Django does."""
    go: bool = False
    """True if it runs `go test`."""
    rust: bool = False
    """True if it runs `cargo test`."""
    tracebacks: bool = True
    """False if nobody reads why tests fail. Formatting that can take far longer than a test."""


def make_plan(command: str, scripts: Mapping[str, str], junit: str | None) -> RunPlan:
    """Work out how to get results from a command, given the text of the scripts that it runs.

    The `junit` setting, if it is given, takes the place of all detection.
    """
    if junit:
        return RunPlan(command, junit)
    all_text = "\n".join([command, *scripts.values()])
    junit_option = _JUNIT_OPTION.search(all_text)
    return RunPlan(
        command,
        report=junit_option[1] if junit_option else None,
        node=True,
        unittest=bool(
            re.search(r"\bunittest\b|\b(manage\.py|django(-admin)?) test\b|test\w*\.py", all_text)
        )
        and "pytest" not in all_text,
        go=bool(re.search(r"\b(go|GO[)}]) test\b", all_text)),
        rust=bool(re.search(r"\b(cargo|CARGO[)}])( \+\S+)? test\b", all_text)),
    )


async def run_with_reports(
    sandbox: Sandbox, plan: RunPlan, settings: Settings, log: Callable[[str], None]
) -> tuple[Exit, ResultsById | None]:
    """Run the plan's command. Return how it ended, and its per-test results if it gave any."""
    folder = Path(tempfile.mkdtemp(prefix="results-", dir=sandbox.scratch))
    where = Path(settings.folder or ".")
    report = plan.report and str(Path(glob.escape(str(where)), plan.report))
    command = in_folder(plan.command, settings.folder)
    if plan.node:
        command = node_hook.install(folder, command)
    if plan.unittest:
        command = unittest_hook.install(folder, command)
    # A report that exists before the run says nothing about it.
    for stale in await asyncio.to_thread(_find_reports, sandbox.tree, report):
        stale.unlink()
    printed = bytearray()

    def capture(text: str) -> None:
        if (plan.go or plan.rust) and len(printed) < _MAX_BYTES:
            printed.extend(text.encode())
        log(text)

    with _read_pipe(folder / _PIPE) as piped:
        ended = await sandbox.run(
            command,
            timeout=settings.test_timeout,
            variables=_report_variables(plan, settings, folder),
            log=capture,
            network=settings.test_network,
        )

    def parse(documents: list[bytes]) -> Iterator[CaseResult]:
        for document in filter(None, documents):
            text = document.decode("utf-8-sig", "replace")
            for root in (sandbox.tree.resolve(), sandbox.tree):
                text = text.replace(f"{root}/", "")
            tap = tap_results.HEADING.match(text)
            yield from tap_results.parse_tap(tap) if tap else report_parsers.parse_report(text)

    def parse_results() -> ResultsById | None:
        documents = [file.read_bytes() for file in _find_reports(sandbox.tree, report)]
        # If the command names its own report, pytest's piped one is only a fallback.
        documents = documents or [bytes(piped)]
        hooked = _find_reports(sandbox.scratch, f"{folder.name}/*.report")
        from_hooks = [file.read_bytes() for file in hooked]
        try:
            cases = [_with_path_from_root(case, sandbox.tree, where) for case in parse(documents)]
            cases += parse(from_hooks)
        except UnreadableReportError as error:
            log(f"The test report cannot be read: {error}\n")
            return None
        output = printed.decode()
        cases += parse_go_output(output) if plan.go else ()
        cases += parse_rust_output(output) if plan.rust else ()
        reported = cases or any(documents) or any(from_hooks) or ran_no_test(output)
        return report_parsers.index_by_id(cases) if reported else None

    return ended, await asyncio.to_thread(parse_results)


def _report_variables(plan: RunPlan, settings: Settings, folder: Path) -> dict[str, str]:
    """Return the variables that make runners report each test, keeping the user's own options."""
    pipe = folder / _PIPE
    added = {
        "PYTEST_ADDOPTS": f"--junitxml={shlex.quote(str(pipe))} -o junit_family=xunit1"
        f" --continue-on-collection-errors --maxfail=0 --tb={'short' if plan.tracebacks else 'no'}"
    }
    if plan.go:
        added["GOFLAGS"] = "-v -count=1"
    existing = inherited_variables(settings.env, confined=True)
    return {name: f"{existing.get(name, '')} {value}".strip() for name, value in added.items()}


def _with_path_from_root(case: CaseResult, tree: Path, folder: Path) -> CaseResult:
    """Return the case with its path and id counted from the repository's root.

    A runner counts from the folder in which it ran, or from one above that has its configuration.
    """
    if case.path is None or folder == Path():
        return case
    places = (
        place for place in (folder, *folder.parents) if os.path.lexists(tree / place / case.path)
    )
    path = str(next(places, Path()) / case.path)
    suite = path + case.suite.removeprefix(case.path)
    return replace(case, path=path, suite=suite if case.suite.startswith(case.path) else case.suite)


def _find_reports(root: Path, pattern: str | None) -> list[Path]:
    """Return the files that match a pattern, and the XML files in the folders that match it.

    The tests control these paths and we are outside the sandbox, so no link is followed out.
    """
    if not pattern or Path(pattern).is_absolute():
        return []
    files = []
    for path in sorted(root.glob(pattern)):
        files += sorted(path.rglob("*.xml")) if path.is_dir() else [path]
    return [
        file
        for file in dict.fromkeys(files)
        if stat.S_ISREG(file.lstat().st_mode)
        and file.resolve().is_relative_to(root.resolve())
        and file.stat().st_size <= _MAX_BYTES
    ]


@contextmanager
def _read_pipe(pipe: Path) -> Iterator[bytearray]:
    """Make a named pipe, and yield a buffer that collects all that is written to it.

    Unlike a file, a pipe keeps the report of every pytest that a command starts, and a report
    cannot be rewritten afterwards.

    It is read on a timer. macOS reports a named pipe as readable only once a write has returned,
    and a write that is larger than the pipe's buffer does not return until it is read.
    """
    os.mkfifo(pipe)
    descriptor = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
    loop, data = asyncio.get_running_loop(), bytearray()

    def read() -> bool:
        """Empty the pipe's buffer, and return whether it held anything."""
        try:
            chunk = os.read(descriptor, 1024 * 1024)
        except BlockingIOError:
            return False
        if len(data) < _MAX_BYTES:
            data.extend(chunk)
        return bool(chunk)

    timer: asyncio.TimerHandle

    def poll(last_pause: float) -> None:
        nonlocal timer
        pause = _SHORTEST_PAUSE if read() else min(2 * last_pause, _LONGEST_PAUSE)
        timer = loop.call_later(pause, poll, pause)

    timer = loop.call_later(_LONGEST_PAUSE, poll, _LONGEST_PAUSE)
    try:
        yield data
        read()
    finally:
        timer.cancel()
        os.close(descriptor)
