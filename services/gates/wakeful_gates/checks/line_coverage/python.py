"""Measures Python with coverage.py, which `python_recorder` starts in each process."""

import re
import shlex
import shutil
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path

from wakeful_gates.checks import python_startup
from wakeful_gates.checks.line_coverage.meter import (
    Executed,
    Meter,
    MeterRequest,
    NotMeasuredError,
    never_loaded,
    read_records,
)
from wakeful_gates.checks.statements import CodeChange, CodeStatement

_RECORDER = Path(__file__).with_name("recorders") / "python_recorder.py"
_ASSIGNMENT = re.compile(r"(?<![^\s;&(])PYTHONPATH=")


class PythonMeter(Meter):
    def __init__(self, request: MeterRequest) -> None:
        tree, folder, paths, branches = request
        self._folder, self._paths = folder, paths
        watched = {path: _import_path(tree, path) for path in paths}
        python_startup.write_hook(
            folder, "_wakeful_recorder", _RECORDER, str(tree.resolve()), watched, branches
        )
        lent = str(distribution("coverage").locate_file("coverage"))
        shutil.copytree(lent, folder / "lent/coverage")

    def wrap(self, command: str) -> str:
        folder = shlex.quote(str(self._folder))
        command = _ASSIGNMENT.sub(lambda match: f"{match[0]}{folder}:", command)
        return python_startup.with_hook(self._folder, command)

    def read(self, change: CodeChange) -> Executed:
        number = str(self._paths.index(change.path))
        lines: set[str] = set()
        is_shared = any(["shared", number] in records for records in self._processes)
        complete = ("ran", "shared", "yielded") if is_shared else ("ran",)
        for records in self._processes:
            own = [record for record in records if record[1:2] == [number]]
            if own and own[-1][0] not in complete:
                raise NotMeasuredError("coverage.py could not follow a process that ran the file")
            lines.update(line for record in own if record[0] == "ran" for line in record[2:])
        if not lines:
            facts = {record[0] for records in self._processes for record in records if record}
            return never_loaded("project" in facts and "hidden" not in facts)

        def executed(statement: CodeStatement) -> bool:
            span = range(statement.line, statement.last_line + 1)
            return any(str(line) in lines for line in span)

        return executed

    def read_jumps(self, change: CodeChange) -> set[tuple[int, int]]:
        key = ["arcs", str(self._paths.index(change.path))]
        records = (record for process in self._processes for record in process if record[:2] == key)
        arcs = (arc.split(",") for record in records for arc in record[2:])
        return {(int(start), int(end)) for start, end in arcs}

    @cached_property
    def _processes(self) -> list[list[list[str]]]:
        texts = (data.decode(errors="replace") for data in read_records(self._folder, "*.record"))
        return [[line.split() for line in text.splitlines()] for text in texts]


def _import_path(tree: Path, path: str) -> str:
    """Return the part of a path that an installed copy keeps, such as jwt/api.py."""
    root = Path(path).parent
    while root.name and (tree / root / "__init__.py").exists():
        root = root.parent
    return str(Path(path).relative_to(root))
