"""Finds the tests in source files, and what each of them asserts."""

from collections.abc import Mapping

from wakeful_gates.checks import file_kinds, syntax
from wakeful_gates.checks.qa.test_parsers import python, syntax_trees
from wakeful_gates.checks.qa.test_parsers.parsed_test import ParsedTest

__all__ = ["ParsedTest", "add_failures", "find_tests", "may_hold_tests"]

_MAX_LENGTH = 1024 * 1024


def may_hold_tests(path: str) -> bool:
    """Return whether a file may hold tests that we can parse. In Rust, any source file may."""
    if path.endswith(".go"):
        return path.endswith("_test.go")
    parsable = path.endswith(".py") or syntax.has_grammar(path)
    return path.endswith(".rs") or (file_kinds.is_test(path) and parsable)


def find_tests(files: Mapping[str, str]) -> list[ParsedTest]:
    """Return the tests in the given files, which map a path to its text."""
    texts = {p: text for p, text in files.items() if may_hold_tests(p) and len(text) < _MAX_LENGTH}
    tests = python.parse_tests({path: text for path, text in texts.items() if path.endswith(".py")})
    for path, text in texts.items():
        tests += syntax_trees.parse_tests(path, text)
    return tests


def add_failures(text: str, tests: list[ParsedTest]) -> str:
    """Return a file's text with a failing assertion at the start of each of these tests."""
    for test in sorted(tests, key=lambda test: test.start, reverse=True):
        text = text[: test.start] + test.failure + text[test.start :]
    return text
