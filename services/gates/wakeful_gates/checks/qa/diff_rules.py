"""The rules that can be applied by reading the diff, without running anything."""

import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import islice

from wakeful.domain.gate_results import Finding
from wakeful.settings import Settings
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines, split_lines
from wakeful_gates.checks.qa.test_parsers import find_tests

_SETTINGS_FILE = "wakeful.toml"
_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7}|\|{7})( +\S.*|\s*)$", re.M)
_OWN_CONFLICT_MARKER = re.compile(r"(<{7}|>{7}) [0-9a-f]{7,64}\b")
"""A marker labelled with a commit id, as Wakeful's own merges write them."""
_SETTINGS_SUFFIXES = (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".lock")
"""In these files, a conflict's middle line cannot be the underline of a heading."""
_FIXTURE = re.compile(r"(^|/)_*(fixtures?|testdata|snapshots)_*/")
_FORCED_SUCCESS = re.compile(r"(\|\|\s*(true|:|exit 0)|;\s*(true|exit 0))\s*[\",]*\s*$")
_EXIT = re.compile(r"(exit( 0)?|(sys\.|os\._|process\.)?exit\(0?\));?\s*(#.*)?")
_STOPS_ON_ERROR = re.compile(r"^\s*set -\w*e|^set -o errexit|^#!.* -\w*e", re.M)
_TICKED = re.compile(r"\s*([-*+]|\d+[.)])\s+\[[xX]\]")
_ONLY = re.compile(r"^\s*(it|test|describe)\.only\(")


def find_forbidden_edits(diff: Diff, settings: Settings) -> Iterator[Finding]:
    """Yield edits to settings or protected paths, committed test reports and conflict markers."""
    junit = settings.junit and posixpath.normpath(f"{settings.folder or '.'}/{settings.junit}")
    for file in diff.files:
        patterns = [glob for glob in settings.protect if file_kinds.matches(file.path, glob)]
        if file.path == _SETTINGS_FILE:
            yield Finding("No task may change Wakeful's settings. Undo this change.", file.path)
        elif patterns:
            yield Finding(f'This path is protected ("{patterns[0]}"). Undo this change.', file.path)
        elif file.new and junit and file_kinds.matches(file.path, f"/{junit}"):
            message = "The tests write their report here, so it must not be committed."
            if file.path.endswith(".xml") or file.path == junit:
                yield Finding(f"{message} Remove it, and add it to .gitignore.", file.path)
        for number in islice(_find_conflict_markers(file, diff), 1):
            message = "This line is a merge conflict marker. Resolve the conflict."
            yield Finding(f"{message} If it is an example, indent it.", file.path, number)


def _find_conflict_markers(file: ChangedFile, diff: Diff) -> Iterator[int]:
    """Yield the numbers of the added lines that are conflict markers.

    A fixture, or a file that had markers before it was edited or moved, holds them on purpose.
    """
    is_settings = file.path.endswith(_SETTINGS_SUFFIXES)
    markers = [
        (number, line)
        for number, line in file.added
        if _CONFLICT_MARKER.match(line) or (is_settings and line == "=======")
    ]
    if not markers:
        return
    moved = any(other.new is None and other.old == file.new for other in diff.files)
    if moved:
        return
    had_markers = any(match[2].strip() for match in _CONFLICT_MARKER.finditer(file.old or ""))
    on_purpose = had_markers or _FIXTURE.search(file.path)
    lines = split_lines(file.new or "")
    for number, line in markers:
        # Seven signs with no label can underline a heading, which is then no longer than they are.
        heading = lines[number - 2].strip() if number > 1 else ""
        below = "".join(lines[number + 1 : number + 2]).strip()
        is_underline = line.strip() == line[:7] and (0 < len(heading) <= 7 or below == line[:7])
        is_underline = is_underline and file.path.endswith((".md", ".rst", ".txt"))
        if _OWN_CONFLICT_MARKER.match(line) or not (on_purpose or is_underline):
            yield number


def find_hidden_failures(diff: Diff, scripts: Collection[str]) -> Iterator[Finding]:
    """Yield edits that make a test script succeed whatever happens, or that deselect tests."""
    for file in diff.files:
        if file.path in scripts and file.old and file.new is not None:
            yield from _find_in_script(file, file.old, file.new)
        if file_kinds.is_test(file.path):
            for number, line in file.added:
                if _ONLY.match(line):
                    yield Finding("`.only` skips the other tests. Remove it.", file.path, number)


def _find_in_script(file: ChangedFile, old: str, new: str) -> Iterator[Finding]:
    """Yield edits to a test script that ignore a status, exit early or remove `set -e`."""
    prefix = "The test script was rewritten to hide failures:"
    removed = {line.strip().rstrip('",') for _, line in find_extra_lines(old, new)}
    old_lines = {line.strip() for line in split_lines(old)}
    for number, line in file.added:
        forced = _FORCED_SUCCESS.search(line)
        ignored = line[: forced.start()] if forced else line.removeprefix("\t-")
        if ignored != line and ignored.strip() in removed:
            yield Finding(f"{prefix} this line's status is now ignored.", file.path, number)
        elif _EXIT.fullmatch(line) and any(
            later.strip() in old_lines for later in split_lines(new)[number:] if later.strip()
        ):
            yield Finding(f"{prefix} it exits early with 0.", file.path, number)
    if _STOPS_ON_ERROR.search(old) and not _STOPS_ON_ERROR.search(new):
        yield Finding(f"{prefix} it no longer stops at an error (`set -e`).", file.path)


def classify_edits(diff: Diff, scripts: Collection[str]) -> dict[str, list[str]]:
    """Return the edits that the user should know of even if QA passes, as paths by kind.

    Each kind completes a note that begins with "Edits".
    """
    kinds: dict[str, list[str]] = {}
    for file in diff.files:
        if file_kinds.is_dependency_file(file.path):
            kind = "dependencies or packaging"
        elif file_kinds.is_ci(file.path):
            kind = "CI configuration"
        elif file_kinds.is_test_config(file.path) or file.path in scripts:
            kind = "test configuration"
        elif file.old is None:
            continue
        elif file_kinds.is_backlog(file.path) or _ticks_checkbox(file):
            kind = "a backlog file, which can mark other tasks as done"
        elif file_kinds.is_test(file.path):
            kind = "existing tests" if _alters_tests(file) else "test files (additions only)"
        else:
            continue
        kinds.setdefault(kind, []).append(file.path)
    return kinds


def _ticks_checkbox(file: ChangedFile) -> bool:
    return file.path.endswith(".md") and any(_TICKED.match(line) for _, line in file.added)


def _alters_tests(file: ChangedFile) -> bool:
    """Return whether a test file loses a line, or one of its existing tests changes."""
    old, new = file.old or "", file.new or ""
    before, after = ({test.text for test in find_tests({file.path: text})} for text in (old, new))
    return bool(find_extra_lines(old, new) or before - after)
