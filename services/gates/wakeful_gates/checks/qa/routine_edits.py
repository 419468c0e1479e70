"""Tells a routine edit to a test from one that could weaken it.

An edit is routine if it leaves the test's assertions alone, adds no mock and no way around them,
and only adds input or follows a name that the change alters in the code. If the code is stricter on
purpose, it may replace the input too.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from wakeful_gates.checks import file_kinds, syntax
from wakeful_gates.checks.diff import ChangedFile, find_extra_lines
from wakeful_gates.checks.qa.edited_tests import SuiteEdits, count_matches
from wakeful_gates.checks.qa.test_parsers import ParsedTest
from wakeful_gates.checks.qa.test_parsers.parsed_test import find_values

Replaceable = Literal["nothing", "strings", "input"]
"""What an edit may take away outside the assertions."""

_REPLACES_CODE = re.compile(
    r"setattr\(|\bpatch(\.object)?\(|sys\.(modules|path)\b|__dict__|\b(vars|globals)\("
    r"|\.(mock|spyOn|stub)\("
    r"|^\s*(?!self\.|this\.|process\.env|module\.|exports\.)\w+(\.\w+)+ ?=(?!=)",
    re.M,
)
_BYPASS = re.compile(
    r"\b(return|continue|break|if|or|try|except|catch|suppress|skip\w*|xfail|\w*exit)\b|\|\|"
)
_BINDING = re.compile(
    r"^\s*(?:(?:const|let|var) )?(\w+)(?:\[.*\])? ?=(?![=>])|\b(?:def|class|function) (\w+)"
    r"|import .* as (\w+)",
    re.M,
)
_DEFINITION = re.compile(
    r"^([ \t]*)(?:async )?(?:def |class |func |function |(?=\w+\(.*\) \{))(?!if|for|while)(\w+).*"
    r"(?:\n\1[ \t].*)*",
    re.M,
)
"""A function, method or class, with the lines that are indented under it."""
_STRING = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_COMMENT_OR_IMPORT = re.compile(r"\s*(#|//|/?\*|import |from \S+ import |use )|.*= require\(")
_ENTRY = re.compile(r""", ?['"]?(\w+)['"]?: ?[^,{}]+""")
_NAMED_ARGUMENT = re.compile(r"(?:, ?|(?<=[({]))(\w+)(?:=(?!=)|:) ?[^,(){}\n]+")
_QUALIFIER = re.compile(r"""(?<![\w.'"])(?:[A-Za-z_]\w*\.)+(?=\w+\()""")
_ASSERTS = re.compile(r"assert|expect\(|\.(Fatal|Error)f?\(")
_ABOUT_WARNINGS = re.compile(r".*(Warning|\bwarns\(|deprecated_call).*")


def identifiers(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", text))


def replaces_code(file: ChangedFile) -> bool:
    """Return whether an added line mocks or overwrites a part of the code under test."""
    return any(_REPLACES_CODE.search(line) for _, line in file.added)


class EditClassifier:
    """Judges the edits to a test, together with those to the helpers and data that it may use."""

    def __init__(
        self, suite: Sequence[ChangedFile], code: Sequence[ChangedFile], edits: SuiteEdits
    ) -> None:
        self._suite, self._with_tests = suite, {test.path for test in (*edits.old, *edits.new)}
        self._old_names = identifiers("\n".join(file.old or "" for file in (*suite, *code)))
        self._altered_names: set[str] = set()
        kept_names: set[str] = set()
        for file in code:
            if not file_kinds.is_documentation(file.path):
                removed = find_extra_lines(file.old or "", file.new or "")
                self._altered_names |= identifiers("\n".join(line for _, line in removed))
                kept_names |= identifiers("\n".join(line for _, line in file.added))
        self._removed_names = self._altered_names - kept_names
        self._support = {
            file.path: (
                _outside(find_extra_lines(file.old or "", file.new or ""), file.path, edits.old),
                _outside(file.added, file.path, edits.new),
            )
            for file in suite
        }
        """The lines outside any test that each file loses and gains."""

    def is_routine(
        self, old: Sequence[ParsedTest], new: Sequence[ParsedTest], replaceable: Replaceable
    ) -> bool:
        """Return whether it is routine to turn `old` into `new`. Unchanged files have neither."""
        before, after = _join(old), _join(new)
        removed, added = self._support_of(old)
        if before == after and any(map(replaces_code, self._suite)):
            return False
        if count_matches(_REPLACES_CODE, f"{before}\n{removed}", f"{after}\n{added}") > 0:
            return False
        # A new helper, or a new method on a fake, cannot affect a test that does not call it.
        added = _DEFINITION.sub(lambda m: m[0] if m[2] in self._old_names else "", added)
        before, after = f"{before}\n{removed}", f"{after}\n{added}"
        used = identifiers(before) if old else self._old_names
        if (
            count_matches(_BYPASS, _STRING.sub("", before), _STRING.sub("", after)) > 0
            or used & (_bindings(after) - _bindings(before)).keys()
            or not self._keeps_assertions(old, new, removed, added)
        ):
            return False
        if replaceable == "input":
            return not self.loses_expected_values(old, new)
        lost = (self._terms(before) - self._terms(after)).keys() - self._altered_names
        return all(replaceable == "strings" and _STRING.fullmatch(term) for term in lost)

    def loses_expected_values(self, old: Sequence[ParsedTest], new: Sequence[ParsedTest]) -> bool:
        """Return whether a number is gone from the assertions, or from a constant in them."""
        expected = "\n".join(found for test in old for found in test.assertions)
        removed, added = self._support_of(old)
        names = identifiers(expected)
        constants = [line for line in removed.splitlines() if names & _bindings(line).keys()]
        return bool(
            _numbers("\n".join([expected, *constants])) - _numbers(f"{_join(new)}\n{added}")
        )

    def _support_of(self, tests: Sequence[ParsedTest]) -> tuple[str, str]:
        """Return the lost and gained lines in the tests' own files, and in files without tests."""
        others = self._with_tests - {test.path for test in tests} if tests else set()
        sides = [lines for path, lines in self._support.items() if path not in others]
        return "\n".join(side[0] for side in sides), "\n".join(side[1] for side in sides)

    def _keeps_assertions(
        self, old: Sequence[ParsedTest], new: Sequence[ParsedTest], removed: str, added: str
    ) -> bool:
        before, after = (
            [*(a for test in tests for a in test.assertions), *filter(_ASSERTS.search, lines)]
            for tests, lines in ((old, removed.splitlines()), (new, added.splitlines()))
        )
        known = identifiers("\n".join(before))

        def shape(assertion: str) -> str:
            # An extra argument could be a tolerance, but a new entry in a mapping is only input.
            assertion = _ENTRY.sub(lambda m: m[0] if m[1] in known else "", assertion)
            return re.sub(r"\s", "", self._simplify(assertion))

        shapes = {"", *map(shape, after)}
        for assertion in set(map(shape, before)) - shapes:
            # Any name may stand in the place of one that the change alters in the code.
            parts = re.split(rf"({_STRING.pattern}|\w+)", assertion)
            pattern = "".join(r"\w+" if p in self._altered_names else re.escape(p) for p in parts)
            if not any(re.fullmatch(pattern, other) for other in shapes):
                return False
        return True

    def _simplify(self, code: str) -> str:
        """Drop what may go with an old name: its warning, its value, and the module before it."""
        code = _ABOUT_WARNINGS.sub("", code)
        code = _NAMED_ARGUMENT.sub(lambda m: "" if m[1] in self._removed_names else m[0], code)
        return _QUALIFIER.sub("", code)

    def _terms(self, code: str) -> Counter[str]:
        """Return the strings, numbers, names and comparisons in some code."""
        code = self._simplify(code)
        return Counter(re.findall(rf"{_STRING.pattern}|\d[\w.]*|\w+|[=!<>]=+|[<>]", code))


def _outside(lines: Iterable[tuple[int, str]], path: str, tests: Iterable[ParsedTest]) -> str:
    """Return the lines that are in no test, without comments and plain imports."""
    own = (test for test in tests if test.path == path)
    inside = {number for test in own for number in range(test.line, test.last_line + 1)}
    is_source = path.endswith(".py") or syntax.has_grammar(path)
    return "\n".join(
        line
        for number, line in lines
        if number not in inside
        if not (is_source and _COMMENT_OR_IMPORT.match(line)) or " as " in line
    )


def _join(tests: Iterable[ParsedTest]) -> str:
    return "\n".join(test.text for test in tests)


def _bindings(code: str) -> Counter[str]:
    return Counter("".join(groups) for groups in _BINDING.findall(code))


def _numbers(code: str) -> set[str]:
    return find_values(_STRING.sub("", code))
