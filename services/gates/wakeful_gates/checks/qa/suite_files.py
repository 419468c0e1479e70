"""Works out which test files an experiment can leave out.

Runners have no common option that selects tests, and the test command may be any script. So an
experiment deletes the files that it does not need from its own checkout, and runs the usual
command.
"""

import asyncio
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Set
from pathlib import PurePosixPath

from wakeful.git.mirror import Mirror
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import Diff, list_regular_files, read_files
from wakeful_gates.checks.qa.test_parsers import may_hold_tests
from wakeful_gates.checks.report_parsers import CaseResult

_STANDS_ALONE = re.compile(r"(?<!__init__)\.(py|[cm]?[jt]sx?)$")
"""In Go and Rust, the files of a package are compiled together, so none can be left out."""
_PYTHON_NAME = re.compile(r"(?<!def )\b\w+")
_PATH = re.compile(r"[\w.@/-]+")


class SuiteFiles:
    """The files in which a runner has found tests, and which other files name them."""

    def __init__(
        self, tests: Set[str], texts: Mapping[str, str], changed: Collection[str] = ()
    ) -> None:
        self.tests = tests
        self._changed = changed
        self._by_name: dict[str, set[str]] = {}
        for path in tests:
            stem, suffix = posixpath.splitext(path)
            for name in [posixpath.basename(stem)] if suffix == ".py" else [path, stem]:
                self._by_name.setdefault(name, set()).add(path)
        self._named = {path: self._find_named(path, text) for path, text in texts.items()}
        self._packages: dict[str, set[str]] = {}
        for path in tests:
            self._packages.setdefault(self._find_package(path), set()).add(path)

    @classmethod
    async def read(
        cls, mirror: Mirror, diff: Diff, cases: Iterable[CaseResult], scripts: Mapping[str, str]
    ) -> "SuiteFiles":
        """Read the suite as both sides of a change have it. `cases` are the results of both."""
        blobs = await list_regular_files(mirror, diff.commit)
        old = {file.path: file.old for file in diff.files if file.old}
        reported = {case.path for case in cases}
        tests = {
            path
            for path in (*blobs, *old)
            if path in reported and _STANDS_ALONE.search(path)
            if file_kinds.is_test(path) and not file_kinds.is_test_config(path)
        }
        wanted = {path: blob for path, blob in blobs.items() if tests and _may_name_tests(path)}
        texts = await read_files(mirror, wanted)
        for path, text in [*scripts.items(), *old.items()]:
            if path in scripts or _may_name_tests(path):
                texts[path] = f"{texts.get(path, '')}\n{text}"
        return await asyncio.to_thread(cls, tests, texts, {file.path for file in diff.files})

    def with_importers(self, paths: Iterable[str]) -> set[str]:
        """Return these files, and the tests and helpers that name them, directly or not."""
        found = set(paths)
        while more := {
            path
            for path, named in self._named.items()
            if named & found and path not in found and may_hold_tests(path)
        }:
            found |= more
        return found

    def find_unneeded(self, wanted: Collection[str]) -> set[str]:
        """Return the test files that are not wanted, and that no file which stays names.

        There are none if something is wanted that is not a test file, such as a helper.
        """
        if not set(wanted) <= self.tests:
            return set()
        # A runner fails in a package that has no tests, and those after it may then not run. So
        # each keeps a file, if possible one that both sides of the change have.
        others = self._other_packages(wanted) if len(self._packages) > 1 else []
        kept = [min(paths, key=lambda path: (path in self._changed, path)) for paths in others]
        unneeded = set(self.tests).difference(wanted, kept)
        while named := unneeded.intersection(
            name for path, names in self._named.items() if path not in unneeded for name in names
        ):
            unneeded -= named
        return unneeded

    def in_other_packages(self, paths: Collection[str]) -> set[str]:
        """Return the test files of the packages that hold none of these files."""
        return {path for package in self._other_packages(paths) for path in package}

    def under_packages_of(self, paths: Iterable[str]) -> set[str]:
        """Return the test files in or below the Node packages that hold these files."""
        manifests = {self._find_package(path) for path in paths if not path.endswith(".py")}
        folders = {PurePosixPath(manifest).parent for manifest in manifests}
        return {path for path in self.tests if folders.intersection(PurePosixPath(path).parents)}

    def _other_packages(self, paths: Collection[str]) -> list[set[str]]:
        return [package for package in self._packages.values() if package.isdisjoint(paths)]

    def _find_package(self, path: str) -> str:
        """Return the manifest of a file's Node package. All Python files count as one package."""
        if path.endswith(".py"):
            return "python"
        manifests = (str(folder / "package.json") for folder in PurePosixPath(path).parents)
        return next((manifest for manifest in manifests if manifest in self._named), "")

    def _find_named(self, path: str, text: str) -> set[str]:
        """Return the test files that a text names: as a module in Python, and else by a path."""
        names = set(_PYTHON_NAME.findall(text))
        for word in set(_PATH.findall(text)):
            if "/" in word or "." in word:
                relative = posixpath.join(posixpath.dirname(path), word)
                names |= {posixpath.normpath(word), posixpath.normpath(relative)}
        return {test for name in names & self._by_name.keys() for test in self._by_name[name]}


def _may_name_tests(path: str) -> bool:
    is_manifest = file_kinds.is_dependency_file(path) and not file_kinds.is_lock_file(path)
    return may_hold_tests(path) or file_kinds.is_test_config(path) or is_manifest
