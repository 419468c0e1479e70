"""Gets per-test results out of a test command, without the user having to ask for them."""

import asyncio
import os
import re
import shlex
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from wakeful.sandbox import Exit, Sandbox
from wakeful.sandbox.variables import inherited
from wakeful.settings import Settings
from wakeful_gates.checks.go_rust_results import parse_go_output, parse_rust_output, ran_no_test
from wakeful_gates.checks.report_parsers import (
    CaseResult,
    ResultsById,
    UnreadableReportError,
    index_by_id,
    parse_report,
)

_MAX_REPORT_BYTES = 200 * 1024 * 1024

# pytest expands variables in the report's path. This one is set only while a test runs, so a
# pytest that a test starts writes elsewhere, and its results are not taken for the suite's.
_PIPE = "${PYTEST_CURRENT_TEST}.xml"

_JUNIT_OPTION = re.compile(r"--junit-?xml[= ]([\w./-]+)")
# Only the last step can be given arguments, and only the root's package.json is known.
_PACKAGE_TEST = re.compile(
    r"(?!.*\b(?:cd|pushd) )(?:.*&& *)?(?:\w+=\S* )*(?:corepack |npx (?:--\S+ )*)?"
    r"(npm|pnpm|yarn)(?:@\S+)? (?:run )?test(?: --silent| -s)?"
)
_LAST_RUNNER = re.compile(r"(?:^|[\s/])(jest|vitest|mocha)(?:\.js)?(?: [^;&|<>]*)?$")
_REPORT_ARGUMENTS = {
    "jest": "--json --outputFile={}",
    "vitest": "--reporter=default --reporter=junit --outputFile.junit={}",
    "mocha": "--reporter xunit --reporter-option output={}",
}


class RunPlan(Struct, frozen=True):
    """A command, and how to learn its results. It comes from the target, never from a change."""

    command: str
    report: str | None = None
    """A file, folder or pattern in the checkout to which the command writes its results."""
    arguments: str = ""
    node: bool = False
    go: bool = False
    rust: bool = False


class Reported(Struct, frozen=True):
    ended: Exit
    tests: ResultsById | None
    """None where the command gave no per-test results."""


def make_plan(command: str, scripts: Mapping[str, str], junit: str | None) -> RunPlan:
    if junit:
        return RunPlan(command, junit)
    last_step, separator = command.strip(), " "
    if "package.json" in scripts:
        scripts = {**scripts, "package.json": _read_test_script(scripts["package.json"])}
        if package_test := _PACKAGE_TEST.fullmatch(last_step):
            last_step, separator = (
                scripts["package.json"],
                " -- " if package_test[1] == "npm" else " ",
            )
    all_text = "\n".join([command, *scripts.values()])
    junit_option, runner = _JUNIT_OPTION.search(all_text), _LAST_RUNNER.search(last_step)
    return RunPlan(
        command,
        report=junit_option[1] if junit_option else None,
        arguments=separator + _REPORT_ARGUMENTS[runner[1]] if runner else "",
        node=bool(re.search(r"\b(node|tsx)\b.* --test(?![\w-])", all_text))
        and "--test-reporter" not in all_text,
        go=bool(re.search(r"\b(go|GO[)}]) test\b", all_text)),
        rust=bool(re.search(r"\b(cargo|CARGO[)}])( \+\S+)? test\b", all_text)),
    )


async def run_with_reports(
    sandbox: Sandbox, plan: RunPlan, settings: Settings, log: Callable[[str], None]
) -> Reported:
    folder = Path(tempfile.mkdtemp(prefix="results-", dir=sandbox.scratch))
    report_file = folder / "report"
    command = plan.command
    if plan.arguments:
        command = command.strip() + plan.arguments.format(shlex.quote(str(report_file)))
    # A report that is there beforehand says nothing about this run.
    for stale in await asyncio.to_thread(_find_reports, sandbox.tree, plan.report):
        stale.unlink()
    printed = bytearray()

    def capture(text: str) -> None:
        if (plan.go or plan.rust) and len(printed) < _MAX_REPORT_BYTES:
            printed.extend(text.encode())
        log(text)

    with _read_pipe(folder / _PIPE) as piped:
        ended = await sandbox.run(
            command,
            timeout=settings.test_timeout,
            variables=_report_variables(plan, settings, folder / _PIPE, report_file),
            log=capture,
            network=settings.test_network,
        )

    def read() -> ResultsById | None:
        files = [
            *_find_reports(sandbox.tree, plan.report),
            *_find_reports(sandbox.scratch, f"{folder.name}/report"),
        ]
        documents = [bytes(piped)] if piped and not plan.report else []
        documents = [*documents, *(file.read_bytes() for file in files)] or [bytes(piped)]
        cases: list[CaseResult] = []
        try:
            for document in filter(None, documents):
                text = document.decode("utf-8-sig", "replace")
                cases += parse_report(text.replace(f"{sandbox.tree}/", ""))
        except UnreadableReportError as error:
            log(f"The test report cannot be read: {error}\n")
            return None
        output = printed.decode()
        cases += [
            *(parse_go_output(output) if plan.go else ()),
            *(parse_rust_output(output) if plan.rust else ()),
        ]
        return index_by_id(cases) if cases or any(documents) or ran_no_test(output) else None

    return Reported(ended, await asyncio.to_thread(read))


def _report_variables(
    plan: RunPlan, settings: Settings, pipe: Path, report_file: Path
) -> dict[str, str]:
    added = {
        "PYTEST_ADDOPTS": f"--junitxml={shlex.quote(str(pipe))} -o junit_family=xunit1"
        " --continue-on-collection-errors --maxfail=0 --tb=short"
    }
    if plan.node:
        added["NODE_OPTIONS"] = (
            "--test-reporter=spec --test-reporter-destination=stdout "
            f'--test-reporter=junit --test-reporter-destination="{report_file}"'
        )
    if plan.go:
        added["GOFLAGS"] = "-v -count=1"
    existing = inherited(settings.env, confined=True)
    return {name: f"{existing.get(name, '')} {value}".strip() for name, value in added.items()}


def _read_test_script(package: str) -> str:
    class Package(Struct):
        scripts: dict[str, str] = {}

    try:
        return msgspec.json.decode(package, type=Package).scripts.get("test", "").strip()
    except msgspec.DecodeError:
        return ""


def _find_reports(root: Path, pattern: str | None) -> list[Path]:
    """The tests own these paths and we are outside the sandbox, so no link is followed out."""
    if not pattern:
        return []
    found = [] if Path(pattern).is_absolute() else sorted(root.glob(pattern))
    files = [
        f for path in found for f in (sorted(path.rglob("*.xml")) if path.is_dir() else [path])
    ]
    return [
        file
        for file in dict.fromkeys(files)
        if stat.S_ISREG(file.lstat().st_mode)
        and file.resolve().is_relative_to(root.resolve())
        and file.stat().st_size <= _MAX_REPORT_BYTES
    ]


@contextmanager
def _read_pipe(pipe: Path) -> Iterator[bytearray]:
    """A named pipe keeps the report of every pytest that a command starts. None is rewritten."""
    os.mkfifo(pipe)
    descriptor = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
    loop, data = asyncio.get_running_loop(), bytearray()

    def read() -> None:
        with suppress(BlockingIOError):
            chunk = os.read(descriptor, 1024 * 1024)
            if len(data) < _MAX_REPORT_BYTES:
                data.extend(chunk)

    loop.add_reader(descriptor, read)
    try:
        yield data
        read()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)
