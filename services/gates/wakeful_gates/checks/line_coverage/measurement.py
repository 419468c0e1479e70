"""Measures a change while its tests run, and reports the lines that they did not execute."""

import asyncio
import posixpath
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from wakeful.domain.gate_results import Flag
from wakeful.foundation.text import listed
from wakeful.sandbox import Sandbox
from wakeful.toolchain.coverage_threshold import FullCoverage
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.diff import Diff, list_regular_files, read_files
from wakeful_gates.checks.line_coverage.branches import find_always_true
from wakeful_gates.checks.line_coverage.exclusions import CONFIG_FILES, Exclusions
from wakeful_gates.checks.line_coverage.go import GoMeter
from wakeful_gates.checks.line_coverage.meter import Meter, MeterRequest, NotMeasuredError
from wakeful_gates.checks.line_coverage.node import NodeMeter
from wakeful_gates.checks.line_coverage.python import PythonMeter
from wakeful_gates.checks.line_coverage.selection import deserves_warning, select_statements
from wakeful_gates.checks.statements import CodeChange, CodeStatement, is_product_code, is_source

_METERS: dict[str, type[Meter]] = {
    ".py": PythonMeter,
    ".go": GoMeter,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), NodeMeter),
}
_NOT_PRODUCT = "the file looks like a script, an example, configuration or generated code"


@dataclass
class CoverageResult:
    uncovered: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """For each file, the first line of each changed statement that did not run."""
    warnings: list[Flag] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Measurement:
    """The coverage of one change: `prepare` it, run commands while `recording`, and `finish`."""

    def __init__(
        self, sandbox: Sandbox, *, is_refactor: bool, required: FullCoverage | None
    ) -> None:
        """If the project has `required` full coverage, nothing that did not run is excused."""
        self._sandbox = sandbox
        self._is_refactor = is_refactor
        self._required = required
        self._exclusions = Exclusions()
        self._selected: list[tuple[CodeChange, list[CodeStatement], Meter]] = []
        self._unmeasured: dict[str, list[str]] = defaultdict(list)

    async def prepare(self, context: CheckContext, diff: Diff, changes: list[CodeChange]) -> None:
        """Choose what to measure, and put the recorders that it needs into the sandbox."""
        parsed = {change.path for change in changes}
        for file in diff.files:
            if file.added and is_source(file.path) and not file_kinds.is_test(file.path):
                if not _meter_for(file.path):
                    self._unmeasured["only Python, Node and Go are measured"].append(file.path)
                elif not is_product_code(file):
                    self._unmeasured[_NOT_PRODUCT].append(file.path)
                elif file.path not in parsed:
                    self._unmeasured["Wakeful cannot parse the file"].append(file.path)
        changes = [
            c for c in changes if c.changed and is_product_code(c.file) and _meter_for(c.path)
        ]
        if changes:
            folders = {".", context.toolchain.folder}
            paths = [posixpath.normpath(f"{f}/{name}") for f in folders for name in CONFIG_FILES]
            blobs = await list_regular_files(context.mirror, diff.base, *paths)
            self._exclusions = Exclusions.read(await read_files(context.mirror, blobs))
            await asyncio.to_thread(self._install_meters, changes)

    def _install_meters(self, changes: list[CodeChange]) -> None:
        exclusions = self._exclusions
        for change in changes:
            if exclusions.excludes_file(change.path):
                self._unmeasured["the project's settings exclude the file"].append(change.path)
        selected = {change.path: select_statements(change, exclusions) for change in changes}
        for kind in dict.fromkeys(_METERS.values()):
            if own := [c for c in changes if selected[c.path] and _meter_for(c.path) is kind]:
                folder = Path(tempfile.mkdtemp(prefix="coverage-", dir=self._sandbox.scratch))
                paths, branches = [change.path for change in own], self._required == "branches"
                meter = kind(MeterRequest(self._sandbox.tree, folder, paths, branches))
                self._selected += [(change, selected[change.path], meter) for change in own]

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Measure the shell commands that the sandbox runs within the block."""
        self._sandbox.wrappers += dict.fromkeys(meter.wrap for _, _, meter in self._selected)
        try:
            yield
        finally:
            self._sandbox.wrappers.clear()

    def finish(self, is_complete: bool) -> CoverageResult:
        """Read what was recorded. `is_complete` is false if the run was not the one that passed."""
        result = CoverageResult()
        ran: dict[CodeStatement, bool] = {}
        places, always_true = [], []
        for change, statements, meter in self._selected:
            try:
                own, jumps = _read(meter, change, statements, is_complete)
            except NotMeasuredError as reason:
                self._unmeasured[str(reason)].append(change.path)
                continue
            ran |= own
            if jumps and self._required == "branches":
                found = find_always_true(change, statements, jumps, self._exclusions)
                always_true += [f"{change.path}:{line}" for line in found]
            if lines := sorted({statement.line for statement in own if not own[statement]}):
                result.uncovered[change.path] = tuple(lines)
                places += [f"{change.path}:{span}" for span in dict.fromkeys(_spans(own))]
        if ran:
            note = (
                f"Changed statements that the tests executed: {sum(ran.values()):,} of {len(ran):,}"
            )
            result.notes.append(f"{note}. Not executed: {listed(places)}" if places else note)
        changes = [change for change, _, _ in self._selected]
        gaps = []
        if (places and self._required) or deserves_warning(ran, changes, self._is_refactor):
            gaps.append(f"No test executes these new or changed lines: {listed(places, 20)}.")
        if always_true:
            gaps.append(f"No test makes these conditions false: {listed(always_true, 20)}.")
        if gaps:
            advice = "Add tests that run them, or remove code that is not needed."
            result.warnings.append(Flag("untested-lines", " ".join([*gaps, advice])))
        for why, paths in self._unmeasured.items():
            result.notes.append(f"Coverage was not measured, because {why}: {listed(paths)}")
        return result


def _meter_for(path: str) -> type[Meter] | None:
    return _METERS.get(posixpath.splitext(path)[1])


def _read(
    meter: Meter, change: CodeChange, statements: list[CodeStatement], is_complete: bool
) -> tuple[dict[CodeStatement, bool], set[tuple[int, int]]]:
    """Return whether each statement ran, and the jumps between the file's lines."""
    if not is_complete:
        raise NotMeasuredError("the tests passed only when they were run again")
    try:
        executed = meter.read(change)
        results = {s: ran for s in statements if (ran := executed(s)) is not None}
        return results, meter.read_jumps(change)
    except (OSError, ValueError, LookupError) as error:
        raise NotMeasuredError("its records cannot be read") from error


def _spans(results: dict[CodeStatement, bool]) -> Iterator[str]:
    """Yield "4" or "7-9" for each run of neighbouring statements that were not executed."""
    for (ran, _), group in groupby(results, lambda s: (results[s], s.function)):
        lines = [statement.line for statement in group]
        if not ran:
            yield f"{lines[0]}-{lines[-1]}" if lines[-1] > lines[0] else str(lines[0])
