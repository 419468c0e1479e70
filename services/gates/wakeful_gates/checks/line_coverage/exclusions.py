"""Reads what a project leaves out of its own coverage, going by the target and not the change."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import split_lines
from wakeful_gates.checks.statements import CodeChange, CodeStatement

CONFIG_FILES = (
    *(".coveragerc", "setup.cfg", "tox.ini", "pyproject.toml"),
    *("package.json", ".nycrc", ".nycrc.json", ".c8rc", ".c8rc.json"),
)
_MARKER = re.compile(
    r"(?i:pragma[:\s]?\s*no\s*cover)"
    r"|(?:istanbul|[cv]8|node:coverage) (?:ignore )?(next|if|else|file|start|stop|disable|enable)"
    r"(?: (\d+))?"
)
_PARTIAL_MARKER = re.compile(r"#\s*pragma[:\s]?\s*no\s*branch", re.IGNORECASE)


@dataclass
class Exclusions:
    """The settings of coverage.py, nyc, c8 and Jest that exclude files or lines."""

    globs: list[str] = field(default_factory=list)
    path_patterns: list[re.Pattern[str]] = field(default_factory=list)
    line_patterns: list[re.Pattern[str]] = field(default_factory=list)
    partial_patterns: list[re.Pattern[str]] = field(default_factory=list)

    @classmethod
    def read(cls, files: Mapping[str, str]) -> "Exclusions":
        """Gather the exclusions in these configuration files, skipping any that is not valid."""
        found = cls()
        for path, text in files.items():
            with suppress(ValueError, TypeError, AttributeError, configparser.Error, re.error):
                found._add(posixpath.basename(path), text)
        return found

    def _add(self, name: str, text: str) -> None:
        if name == "package.json":
            package = json.loads(text)
            for tool in ("nyc", "c8"):
                self.globs += _strings(package.get(tool, {}).get("exclude"))
            ignored = _strings(package.get("jest", {}).get("coveragePathIgnorePatterns"))
            self.path_patterns += [re.compile(p.replace("<rootDir>", "")) for p in ignored]
        elif name.startswith((".nycrc", ".c8rc")):
            self.globs += _strings(json.loads(text).get("exclude"))
        else:
            sections = _read_coverage_sections(name, text)
            run, report = sections.get("run", {}), sections.get("report", {})
            for entry in (*_strings(run.get("omit")), *_strings(report.get("omit"))):
                self.globs += [glob.strip() for glob in entry.split(",") if glob.strip()]
            for option in ("exclude_lines", "exclude_also"):
                self.line_patterns += map(re.compile, _strings(report.get(option)))
            for option in ("partial_branches", "partial_also"):
                self.partial_patterns += map(re.compile, _strings(report.get(option)))

    def excludes_file(self, path: str) -> bool:
        globs = [form for glob in self.globs for form in (glob, glob.removeprefix("*/"))]
        return any(file_kinds.matches(path, glob) for glob in globs) or any(
            pattern.search(f"/{path}") for pattern in self.path_patterns
        )

    def excluded_statements(self, change: CodeChange) -> set[CodeStatement]:
        """Return the statements that a pattern or a comment excludes, with those inside them."""
        marked = self._marked_lines(change)
        excluded: set[CodeStatement] = set()
        for statement in change.new.statements:
            body = statement.children[0].line - 1 if statement.children else statement.last_line
            own_lines = range(statement.line, max(body, statement.line) + 1)
            if statement.parent in excluded or not marked.isdisjoint(own_lines):
                excluded.add(statement)
        return excluded

    def partial_lines(self, change: CodeChange) -> set[int]:
        """Return the lines whose conditions need not be both true and false."""
        patterns = [_PARTIAL_MARKER, *self.partial_patterns]
        lines = enumerate(_without_added_markers(change, patterns), 1)
        return {number for number, line in lines if any(each.search(line) for each in patterns)}

    def _marked_lines(self, change: CodeChange) -> set[int]:
        patterns = [_MARKER, *(self.line_patterns if change.path.endswith(".py") else ())]
        lines = _without_added_markers(change, patterns)
        marked: set[int] = set()
        is_disabled = False
        for number, line in enumerate(lines, 1):
            marker = _MARKER.search(line)
            if marker and marker[1] == "file":
                return set(range(len(lines) + 1))
            if marker and marker[1] in ("start", "stop", "disable", "enable"):
                is_disabled = marker[1] in ("start", "disable")
            elif marker and marker[1]:
                marked.update(range(number, number + int(marker[2] or 1) + 1)[: len(lines)])
            elif is_disabled or any(pattern.search(line) for pattern in patterns):
                marked.add(number)
                if line.lstrip().startswith("else"):
                    marked.update(_indented_lines(lines, number))
        return marked


def _without_added_markers(change: CodeChange, patterns: list[re.Pattern[str]]) -> list[str]:
    """Return a file's lines. If the change adds matching comments, all that it adds are removed."""
    lines = split_lines(change.file.new or "")

    def count(comments: list[tuple[int, str]]) -> int:
        return sum(any(pattern.search(text) for pattern in patterns) for _, text in comments)

    if count(change.new.comments) > count(change.old.comments):
        added = {number for number, _ in change.file.added}
        for number, text in change.new.comments:
            if number in added:
                lines[number - 1] = lines[number - 1].replace(text.split("\n")[0], "")
    return lines


def _indented_lines(lines: list[str], number: int) -> range:
    """Return the lines of the block that this line opens. An `else` is not itself a statement."""
    depth = len(lines[number - 1]) - len(lines[number - 1].lstrip())
    rest = enumerate(lines[number:], number + 1)
    return range(number, next((n for n, line in rest if line[: depth + 1].strip()), len(lines) + 1))


def _read_coverage_sections(name: str, text: str) -> Any:
    if name == "pyproject.toml":
        return tomllib.loads(text).get("tool", {}).get("coverage", {})
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {section.removeprefix("coverage:"): parser[section] for section in parser.sections()}


def _strings(value: Any) -> list[str]:
    entries = value.splitlines() if isinstance(value, str) else value or []
    return [entry.strip() for entry in entries if entry.strip()]
