"""Measures Go with the coverage profile that `go test` writes."""

import posixpath
import re
import shlex
from pathlib import Path

from wakeful_gates.checks.line_coverage.meter import (
    Executed,
    Meter,
    MeterRequest,
    NotMeasuredError,
    read_records,
)
from wakeful_gates.checks.statements import CodeChange, CodeStatement

_MODULE = re.compile(rb'^module\s+"?([\w./~-]+)', re.M)
_BLOCK = re.compile(r"^(.+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$", re.M)
_GO_TEST = re.compile(r"\bgo test\b")


class GoMeter(Meter):
    def __init__(self, request: MeterRequest) -> None:
        self._folder = request.folder
        self._names = {path: _import_path(request.tree, path) for path in request.paths}
        self._profiles = 0
        self._is_complete = True

    def wrap(self, command: str) -> str:
        """Add flags to each `go test` in the command, unless it measures coverage itself.

        GOFLAGS would also reach a `go test` in a script. But it would instrument the programs that
        tests build, alter the project's own figures, and make each run overwrite the last profile.
        """
        packages = ",".join({posixpath.dirname(name) for name in self._names.values() if name})
        if re.search(r"-cover|go test -C", command) or not packages:
            self._is_complete = False
            return command
        if not self._profiles and not _GO_TEST.search(command):
            self._is_complete = False

        def add_flags(match: re.Match[str]) -> str:
            self._profiles += 1
            profile = self._folder / f"{self._profiles}.record"
            return f"{match[0]} {shlex.join([f'-coverpkg={packages}', f'-coverprofile={profile}'])}"

        # Inside quotes, the flags' own quotes would not be read as we mean them.
        parts = re.split(r"""("[^"]*"|'[^']*')""", command)
        parts[::2] = [_GO_TEST.sub(add_flags, part) for part in parts[::2]]
        return "".join(parts)

    def read(self, change: CodeChange) -> Executed:
        if not self._is_complete:
            raise NotMeasuredError("the test command is not a plain `go test`")
        profiles = b"\n".join(read_records(self._folder, "*.record")).decode(errors="replace")
        blocks = {
            ((int(line), int(column)), (int(end_line), int(end_column)), count != "0")
            for name, line, column, end_line, end_column, count in _BLOCK.findall(profiles)
            if name == self._names[change.path]
        }
        if not blocks:
            raise NotMeasuredError("the tests did not compile the file")

        def executed(statement: CodeStatement) -> bool | None:
            place = (statement.line, statement.column + 1)
            results = [ran for start, end, ran in blocks if start <= place < end]
            return any(results) if results else None

        return executed


def _import_path(tree: Path, path: str) -> str | None:
    """Return a file's name in a profile, which starts with the name of its module."""
    for folder in Path(path).parents:
        for manifest in read_records(tree / folder, "go.mod"):
            if module := _MODULE.search(manifest):
                return f"{module[1].decode()}/{Path(path).relative_to(folder)}"
    return None
